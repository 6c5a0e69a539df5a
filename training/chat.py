"""A model's chat format, as pieces of token ids that are joined and never tokenized again."""

import copy
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from trl.chat_template_utils import (
    add_response_schema,
    get_training_chat_template,
    is_chat_template_prefix_preserving,
    parse_response,
    supports_tool_calling,
)

from vhd.compiler.errors import DataError, did_you_mean
from vhd.runtime.files import read_text

Call = tuple[str, object]
Message = dict[str, Any]

_USER = {"role": "user", "content": "Play."}
_FIX = 'set model.chat_template to one that can, such as "qwen2_5", and add a [warm_start]'


def template_named(name: str) -> str:
    """The chat template in a `.jinja` file, or the one that TRL ships under this name."""
    if name.endswith(".jinja"):
        return read_text(Path(name))
    folder = Path(str(files("trl"))) / "chat_templates"
    known = {path.stem: path for path in folder.glob("*.jinja")}
    if name not in known:
        hint = did_you_mean(name, known, f"give a .jinja file, or the name of one in {folder}")
        raise DataError(f"unknown chat template {name!r}; {hint}")
    return read_text(known[name])


class Chat:
    def __init__(self, tokenizer: Any, options: Mapping[str, Any] | None = None) -> None:
        self.tokenizer = tokenizer = copy.deepcopy(getattr(tokenizer, "tokenizer", tokenizer))
        self._options = dict(options or {})
        marks = [mark for mark in tokenizer.get_added_vocab() if len(mark.strip()) > 1]
        self._marks = re.compile("|".join(map(re.escape, marks)) or "(?!)")
        try:
            self._prepare_template()
        except (TemplateError, TypeError, ValueError) as error:
            cause = str(error).split(". ")[0].rstrip(".")
            raise DataError(f"the chat template cannot call tools ({cause}): {_FIX}") from None

    def _prepare_template(self) -> None:
        tokenizer = self.tokenizer
        if not supports_tool_calling(tokenizer):
            raise ValueError("it leaves out calls or their replies")
        if getattr(tokenizer, "response_template", None) is None:
            add_response_schema(tokenizer)
        if not is_chat_template_prefix_preserving(tokenizer):
            tokenizer.chat_template = get_training_chat_template(tokenizer)
        self._before_turn = self._encode(self._render([_USER], opens_turn=True))
        name, arguments = "look_inside", {"box": "first"}
        schema = {"type": "object", "properties": {"box": {"type": "string"}}}
        function = {"name": name, "description": "Look.", "parameters": schema}
        tools = [{"type": "function", "function": function}]
        if name not in self._render([_USER], tools):
            raise ValueError("it does not list the tools")
        if self.read(self.turn((name, arguments)), tools)[1] != [(name, arguments)]:
            raise ValueError("a call that it writes is not read back")
        self.replies([(name, "Empty.")], stop=tokenizer.eos_token_id)

    def prompt(self, system: str | None, text: str, tools: list[Message]) -> list[int]:
        messages = [{"role": "system", "content": system}] if system else []
        messages.append({"role": "user", "content": self._as_text(text)})
        return self._encode(self._render(messages, self._as_text(tools), opens_turn=True))

    def turn(self, call: Call) -> list[int]:
        """What the model would write to make this call."""
        return self._encode(
            _after(
                self._render([_USER], opens_turn=True),
                self._render([_USER, _calling(call)]).rstrip(),
            )
        )

    def replies(self, named: Sequence[tuple[str, str]], stop: int) -> list[int]:
        """From just after `stop`, the token that ended a turn, to the start of the next turn."""
        named = [(self._as_text(name), self._as_text(text)) for name, text in named]
        before = [_USER, _calling((named[0][0], {}))]
        replies = [
            {"role": "tool", "tool_call_id": f"call_{k}", "name": name, "content": text}
            for k, (name, text) in enumerate(named)
        ]
        after = self._render(before + replies, opens_turn=True)
        ids = self._encode(_after(self._render(before).rstrip(), after))
        return ids[1:] if ids[0] == stop else ids  # some formats stop on the token that opens it

    def read(self, turn: list[int], tools: list[Message]) -> tuple[str, list[Call]]:
        """A turn's text, without its reasoning, and its calls."""
        try:
            message = parse_response(self.tokenizer, turn, prefix=self._before_turn, tools=[*tools])
        except RecursionError:
            return "", []
        functions = [call.get("function", call) for call in message.get("tool_calls") or ()]
        return message["content"], [(each["name"], each["arguments"]) for each in functions]

    def _as_text(self, value: Any) -> Any:
        """Breaks each control token with a zero-width space, so that no text can forge a turn."""
        if isinstance(value, str):
            whole = value.encode(errors="replace").decode()  # JSON can spell half a character
            return self._marks.sub(lambda mark: f"{mark[0][0]}\u200b{mark[0][1:]}", whole)
        if isinstance(value, dict):
            return {key: self._as_text(item) for key, item in value.items()}
        return [self._as_text(item) for item in value] if isinstance(value, list) else value

    def _render(
        self, messages: list[Message], tools: list[Message] | None = None, opens_turn: bool = False
    ) -> str:
        text: str = self.tokenizer.apply_chat_template(
            messages,
            tools=tools or None,
            add_generation_prompt=opens_turn,
            tokenize=False,
            **self._options,
        )
        return text

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))


def _calling(call: Call) -> Message:
    function = {"name": call[0], "arguments": call[1]}
    tool_call = {"id": "call_0", "type": "function", "function": function}
    return {"role": "assistant", "content": "", "tool_calls": [tool_call]}


def _after(start: str, whole: str) -> str:
    if not whole.startswith(start):
        raise ValueError("it rewrites earlier turns")
    return whole[len(start) :]
