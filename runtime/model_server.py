"""Chat completions from any server that speaks the OpenAI protocol."""

import asyncio
import json
import os
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, TypeVar

from vhd.compiler.errors import DataError, VhdError
from vhd.runtime.messages import Completion, Message, one_line, read_completion, sendable

Job = TypeVar("Job")

API_KEY_VARIABLE = "OPENAI_API_KEY"
CONCURRENCY = 32
RETRIES = 5
TIMEOUT = 1800.0  # replies are not streamed, so this covers the queue and a whole turn
FAILURES_IN_A_ROW = 8  # beyond those in flight together, after which the server is taken as down

# The protocol has no status for a full context, so each server's wording is matched.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum model length|max_model_len|(prompt|input) is too long"
    r"|max_tokens must be at least 1|max_(completion_)?tokens\W* is too large"
    r"|exceeds the maximum (allowed length|number of tokens)",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"--enable-auto-tool-choice|--jinja|does not support tools")


class ServerError(VhdError):
    """The server gave no usable reply to one request, retries included."""


class ServerUnusable(ServerError):
    """No request will succeed: the address, the model, the key or the server's flags are wrong."""


class ContextOverflow(ServerError):
    """The conversation does not fit the model's context."""


class ModelServer:
    """`options` go into every request, as `{"temperature": 0.6}` would."""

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
            url = httpx2.URL(base_url.strip())
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
            raise DataError(f"{base_url!r} is not a base URL, such as http://localhost:8000/v1")
        self._key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise DataError(f"${API_KEY_VARIABLE} has a character that no key has: set it again")
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        base = url.copy_with(path=path, query=None)
        self.address = str(base.copy_with(userinfo=b""))  # fit to be shown
        self.model, self.concurrency, self.options = model, concurrency, dict(options or {})
        self._retries, self._has_answered = retries, False
        # A client scans all its connections on every request, so each request has one to itself.
        self._idle_clients: list[openai.AsyncOpenAI] = []
        certificates = httpx2.create_ssl_context()  # slow to load, and so shared
        self._new_client: Callable[[], Any] = lambda: openai.AsyncOpenAI(
            base_url=base,
            default_query=dict(url.params),  # the client would append its path to a query
            api_key=self._key or "none",  # the client insists on one; local servers do not
            max_retries=retries,  # with back-off, on 408, 409, 429, 5xx and lost connections
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            http_client=openai.DefaultAsyncHttpxClient(verify=certificates),
        )

    def work_through(self, jobs: Iterable[Job], do: Callable[[Job], Awaitable[None]]) -> None:
        """Does the jobs, `concurrency` at a time, and passes over one that raises `ServerError`.

        Once the server seems down, the jobs in hand are finished and that error is raised.
        """
        from anyio.from_thread import start_blocking_portal

        # The event loop has a thread of its own, since the caller's may run one, as in a notebook.
        with start_blocking_portal() as portal:
            work = portal.start_task_soon(self._work_through, iter(jobs), do)
            while not work.done():
                wait([work], timeout=1)  # Windows lets no Ctrl-C into an endless wait
            work.result()

    async def _work_through(
        self, jobs: Iterator[Job], do: Callable[[Job], Awaitable[None]]
    ) -> None:
        import anyio

        failures = 0
        halts: list[ServerError] = []

        async def work() -> None:
            nonlocal failures
            while not halts and (job := next(jobs, None)) is not None:
                try:
                    await do(job)
                    failures = 0
                except ServerUnusable as error:
                    halts.append(error)
                except ServerError as error:
                    if (failures := failures + 1) >= self.concurrency + FAILURES_IN_A_ROW:
                        halts.append(ServerError(f"{failures} failures in a row: {error}"))

        try:
            async with anyio.create_task_group() as group:
                for _ in range(self.concurrency):
                    group.start_soon(work)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            with anyio.CancelScope(shield=True):
                while self._idle_clients:
                    await self._idle_clients.pop().close()
        if halts:
            raise halts[0]

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[Mapping[str, Any]] = (),
        max_tokens: int | None = None,
        schema: Mapping[str, Any] | None = None,
        seed: int | None = None,
    ) -> Completion:
        """One assistant turn, for a job of `work_through`. `schema` asks for JSON that fits it."""
        body = {**self.options, "model": self.model, "messages": list(map(sendable, messages))}
        if tools:  # servers refuse an empty list
            body["tools"] = tools
        if schema is not None:
            named = {"name": "reply", "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        if seed is not None:
            body["seed"] = seed
        if max_tokens is not None:
            # vLLM refuses a cap above the room that is left. With none, it uses that room.
            with suppress(ContextOverflow):
                return await self._request(body | {"max_completion_tokens": max_tokens})
        return await self._request(body)

    async def _request(self, body: Mapping[str, object]) -> Completion:
        # The client's typed `create` walks every message on every turn, which costs more than
        # all the rest of a turn. A lone surrogate from a model would make llama.cpp fail.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        for attempt in range(self._retries + 1):
            if attempt:
                await asyncio.sleep(min(0.25 * 2**attempt, 8))
            received = await self._post(content)
            # The client retries on statuses. A body that is no completion came with a 200.
            with suppress(ValueError, RecursionError):
                if completion := read_completion(json.loads(received, parse_constant=str)):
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
        return one_line(text)[:500].rstrip(".")
