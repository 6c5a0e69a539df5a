"""Chat messages in the OpenAI protocol: as servers send them, and as they take them back."""

import json
import re
import secrets
from typing import Any

from attrs import frozen

Message = dict[str, Any]

REASONING_KEYS = ("reasoning", "reasoning_content")  # a server takes back the one that it sends
NOTHING = "(nothing)"


@frozen
class Completion:
    message: Message  # the assistant's
    cut_short: bool  # by the cap on tokens, or by the end of the context
    prompt_tokens: int | None  # None where the server does not count
    completion_tokens: int | None

    @property
    def text(self) -> str:
        return str(self.message["content"])


def read_completion(reply: Any) -> Completion | None:
    """None if the reply is no chat completion, or one that the server gave up on."""
    try:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        if choice.get("finish_reason") in ("abort", "error"):
            return None
        prompt, completion = (
            int(usage[key]) if usage.get(key) else None
            for key in ("prompt_tokens", "completion_tokens")
        )
        cut_short = choice.get("finish_reason") == "length"
        return Completion(_read_message(choice["message"]), cut_short, prompt, completion)
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def _read_message(sent: Any) -> Message:
    content = sent.get("content") or sent.get("refusal") or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    message: Message = {"role": "assistant", "content": content}
    message |= {key: str(sent[key]) for key in REASONING_KEYS if sent.get(key)}
    if calls := sent.get("tool_calls"):
        message["tool_calls"] = [_read_call(call) for call in calls]
    return message


def _read_call(call: Any) -> dict[str, Any]:
    name, arguments = call["function"].get("name"), call["function"].get("arguments")
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments)
    return {
        **call,  # some providers sign a call, and want the signature back
        "id": str(call.get("id") or f"call_{secrets.token_hex(8)}"),
        "type": "function",
        "function": {"name": str(name or ""), "arguments": arguments},
    }


def sendable(message: Message) -> Message:
    """Servers refuse a history with an empty turn, a tool's name of any shape, or broken JSON.

    That would turn the model's mistake into a server's failure, which no mean counts.
    """
    if calls := message.get("tool_calls"):
        return message | {"tool_calls": [_sendable_call(call) for call in calls]}
    return message if message["content"].strip() else message | {"content": NOTHING}


def _sendable_call(call: dict[str, Any]) -> dict[str, Any]:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    try:
        is_object = isinstance(json.loads(arguments, parse_constant=int), dict)
    except (ValueError, RecursionError):
        is_object = False
    name = re.sub(r"[^\w-]", "_", name.strip()[:64], flags=re.ASCII) or "_"
    return call | {"function": {"name": name, "arguments": arguments if is_object else "{}"}}


def one_line(text: str) -> str:
    """A model's or a server's words, with nothing that a terminal would obey."""
    return "".join(filter(str.isprintable, " ".join(text.split())))
