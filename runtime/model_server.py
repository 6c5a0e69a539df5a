"""Chat completions from any server that speaks the OpenAI protocol."""

import asyncio
import json
import os
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from attrs import frozen

from vhd.compiler.errors import DataError, VhdError

Message = dict[str, Any]

API_KEY_VARIABLE = "OPENAI_API_KEY"
REASONING_KEYS = ("reasoning", "reasoning_content")  # a server takes back the one that it sends
CONCURRENCY = 32
RETRIES = 5
TIMEOUT = 1800.0  # replies are not streamed, so this covers the queue and a whole turn

# The protocol has no status for a full context, so each server's wording is matched.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum model length|max_model_len|(prompt|input) is too long"
    r"|max_tokens must be at least 1|max_(completion_)?tokens\W* is too large",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"--enable-auto-tool-choice|--jinja|does not support tools")


class ServerError(VhdError):
    """The server gave no usable reply to one request, retries included."""


class ServerUnusable(ServerError):
    """No request will succeed: the address, the model, the key or the server's flags are wrong."""


class ContextOverflow(VhdError):
    """The conversation no longer fits the model's context. The server is sound."""


@frozen
class Completion:
    message: Message  # the assistant's, in the protocol's shape, to be sent back as it is
    cut_short: bool  # by the cap on tokens, or by the end of the context
    prompt_tokens: int | None  # None where the server does not count
    completion_tokens: int | None

    @property
    def text(self) -> str:
        return str(self.message["content"])


class ModelServer:
    """Use it in `async with`. `options` go into every request, as `{"temperature": 0.6}` would."""

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        concurrency: int = CONCURRENCY,
        retries: int = RETRIES,
        timeout: float = TIMEOUT,
        options: Mapping[str, object] | None = None,
    ) -> None:
        import httpx2
        import openai

        try:
            url = httpx2.URL(base_url.strip().rstrip("/").removesuffix("/chat/completions"))
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
            raise DataError(f"{base_url!r} is not a base URL, such as http://localhost:8000/v1")
        self._key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise DataError(f"${API_KEY_VARIABLE} has a character that no key has: set it again")
        self.address = str(url.copy_with(userinfo=b"", query=None))  # fit to be shown
        self.model, self.concurrency, self.options = model, concurrency, dict(options or {})
        self._retries, self._slots = retries, asyncio.Semaphore(concurrency)
        self._has_answered = False
        # A client scans all its connections on every request, so each request has one to itself.
        self._idle_clients: list[openai.AsyncOpenAI] = []
        certificates = httpx2.create_ssl_context()  # slow to load, and so shared
        self._new_client: Callable[[], Any] = lambda: openai.AsyncOpenAI(
            base_url=url,
            api_key=self._key or "none",  # the client insists on one; local servers do not
            max_retries=retries,  # with back-off, on 408, 409, 429, 5xx and lost connections
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            http_client=openai.DefaultAsyncHttpxClient(verify=certificates),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        while self._idle_clients:
            await self._idle_clients.pop().close()

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[Mapping[str, Any]] = (),
        max_tokens: int | None = None,
        schema: Mapping[str, Any] | None = None,
        seed: int | None = None,
    ) -> Completion:
        """One assistant turn. With `schema`, the server is asked for JSON that fits it."""
        body = {**self.options, "model": self.model, "messages": list(map(_sendable, messages))}
        if tools:  # servers refuse an empty list
            body["tools"] = tools
        if schema is not None:
            named = {"name": "reply", "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        if seed is not None:
            body["seed"] = seed
        async with self._slots:
            if max_tokens is not None:
                try:
                    return await self._request(body | {"max_completion_tokens": max_tokens})
                except ContextOverflow:
                    # vLLM refuses a cap above the room that is left. With none, it uses that room.
                    pass
            return await self._request(body)

    async def _request(self, body: Mapping[str, object]) -> Completion:
        # The client's typed `create` walks every message on every turn, which costs more than
        # all the rest of a turn. A lone surrogate from a model would make llama.cpp fail.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        for attempt in range(self._retries + 1):
            if attempt:
                await asyncio.sleep(min(0.25 * 2**attempt, 8))
            received = await self._post(content)
            try:
                completion = _read(json.loads(received))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                continue  # the client retries on statuses, and this came with a 200
            self._has_answered = True
            return completion
        shown = self._shown(received.decode(errors="replace")) or "an empty body"
        raise ServerError(f"{self.address} sent no chat completion, but {shown}")

    async def _post(self, content: bytes) -> bytes:
        import openai

        client = self._idle_clients.pop() if self._idle_clients else self._new_client()
        try:
            return await client.post("/chat/completions", cast_to=bytes, content=content)
        except openai.APIStatusError as error:
            status, body = error.status_code, error.body
            said = body.get("message", body) if isinstance(body, dict) else body
            failure = f"{self.address} answered {status}: {self._shown(str(said))}"
            if status in (400, 413, 422) and _OVERFLOW.search(str(body)):
                raise ContextOverflow(failure) from None
            if _NO_TOOLS.search(failure):
                raise ServerUnusable(failure) from None
            if status in (401, 403):
                raise ServerUnusable(
                    f"{failure}. The key is read from ${API_KEY_VARIABLE}"
                ) from None
            if status in (404, 405):
                hint = "Check the model's name, and that the base URL ends as in /v1"
                raise ServerUnusable(f"{failure}. {hint}") from None
            raise ServerError(failure) from None
        except openai.APITimeoutError:
            raise ServerError(f"{self.address} did not answer in time") from None
        except openai.APIConnectionError as error:
            cause = self._shown(str(error.__cause__ or "")) or "the connection was lost"
            kind = ServerError if self._has_answered else ServerUnusable
            raise kind(f"no reply from {self.address}: {cause}") from None
        finally:
            self._idle_clients.append(client)

    def _shown(self, text: str) -> str:
        """A server's words on one line. They end up in files, and some servers quote the key."""
        if self._key:
            text = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", "[key]", text)
        return "".join(filter(str.isprintable, " ".join(text.split())[:500])).rstrip(".")


def _read(reply: Any) -> Completion:
    choice = reply["choices"][0]
    if choice.get("finish_reason") in ("abort", "error"):
        raise ValueError("the server gave up")
    sent = choice["message"]
    content = sent.get("content") or sent.get("refusal") or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    message: Message = {"role": "assistant", "content": content}
    message |= {key: str(sent[key]) for key in REASONING_KEYS if sent.get(key)}
    if calls := sent.get("tool_calls"):
        message["tool_calls"] = [_read_call(call) for call in calls]
    usage = reply.get("usage") or {}
    prompt, completion = (
        int(usage[key]) if usage.get(key) else None
        for key in ("prompt_tokens", "completion_tokens")
    )
    return Completion(message, choice.get("finish_reason") == "length", prompt, completion)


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


def _sendable(message: Message) -> Message:
    calls = message.get("tool_calls")
    return message | {"tool_calls": [_sendable_call(call) for call in calls]} if calls else message


def _sendable_call(call: dict[str, Any]) -> dict[str, Any]:
    """Some servers parse earlier calls for the chat template, and fail on a model's broken JSON.

    That would turn the model's mistake into a server's failure, which no mean counts.
    """
    try:
        if isinstance(json.loads(call["function"]["arguments"], parse_constant=int), dict):
            return call
    except (ValueError, RecursionError):
        pass
    return call | {"function": call["function"] | {"arguments": "{}"}}
