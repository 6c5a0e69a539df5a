"""Many episodes over HTTP: the host's routes, behind a token, and an MCP URL for each player.

A player who could open episodes could read an environment's hidden values in a spare one.
"""

import asyncio
import json
import secrets
import socket
from collections.abc import Awaitable, Callable
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from vhd.compiler.errors import DataError, VhdError
from vhd.serving.mcp_server import PROMPT, Context, mcp_server
from vhd.serving.sessions import Full, Gone, Session, Sessions

INSTRUCTIONS = f"These tools play one episode. The prompt `{PROMPT}` says what to do."
STATUSES = {Full: 429, Gone: 404}

Handler = Callable[[Request], Awaitable[object]]


def application(sessions: Sessions, token: str, address: str = "127.0.0.1") -> Starlette:
    def for_host(path: str, method: str, handle: Handler, status: int = 200) -> Route:
        async def endpoint(request: Request) -> JSONResponse:
            given = request.headers.get("authorization", "").encode()
            if not secrets.compare_digest(given, f"Bearer {token}".encode()):
                refusal = {"error": "send the server's token, as `Authorization: Bearer TOKEN`"}
                return JSONResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})
            try:
                return JSONResponse(await handle(request), status)
            except VhdError as error:
                return JSONResponse({"error": str(error)}, STATUSES.get(type(error), 400))

        return Route(path, endpoint, methods=[method])

    async def list_environments(request: Request) -> object:
        listed = sessions.environments.values()
        return [
            {"id": e.id, "family": e.family, "split": e.split, "level": e.level} for e in listed
        ]

    async def open_episode(request: Request) -> object:
        asked = _asked(await request.body())
        session = sessions.open(asked.get("id"), asked.get("form"))
        prompt = session.transcript.episode.prompt
        return _state(session) | {"url": f"{request.base_url}mcp/{session.id}", "prompt": prompt}

    async def read_episode(request: Request) -> object:
        return _state(sessions[request.path_params["episode"]])

    async def close_episode(request: Request) -> object:
        session = sessions[request.path_params["episode"]]
        await sessions.close(session)
        return _state(session)

    def id_in(context: Context) -> str:
        assert context.request
        return str(context.request.path_params["episode"])

    return mcp_server(sessions, id_in, INSTRUCTIONS).streamable_http_app(
        streamable_http_path="/mcp/{episode}",
        stateless_http=True,  # the URL names the episode, so the transport has nothing to hold
        json_response=True,
        host=address,  # on loopback, the SDK refuses DNS rebinding
        custom_starlette_routes=[
            for_host("/environments", "GET", list_environments),
            for_host("/episodes", "POST", open_episode, 201),
            for_host("/episodes/{episode}", "GET", read_episode),
            for_host("/episodes/{episode}", "DELETE", close_episode),
        ],
    )


def serve_http(
    sessions: Sessions, host: str, port: int, token: str, on_start: Callable[[str], None]
) -> None:
    """Serves until it is interrupted. `on_start` is given the address."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise VhdError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # Accepted connections inherit this. Without it each reply waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    app = application(sessions, token, address)
    # No access log, since a URL is the key to its episode.
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False))

    async def serve() -> None:
        serving = asyncio.ensure_future(server.serve([listener]))
        while not serving.done():
            await asyncio.wait([serving], timeout=1)
            sessions.expire()
        await serving

    with listener:
        on_start(f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}")
        asyncio.run(serve())


def _asked(body: bytes) -> dict[str, Any]:
    try:
        asked = json.loads(body.strip() or b"{}")
    except (ValueError, RecursionError):
        asked = None
    if not isinstance(asked, dict) or not all(
        key in ("id", "form") and isinstance(value, str | None) for key, value in asked.items()
    ):
        raise DataError('send a JSON object with an optional "id" and "form", both text')
    return asked


def _state(session: Session) -> dict[str, object]:
    transcript = session.transcript
    return {
        "episode": session.id,
        "id": session.job.environment.id,
        "form": session.job.form,
        "done": bool(transcript.ending),
        "ending": transcript.ending,
        "reward": transcript.reward if transcript.ending else None,
    }
