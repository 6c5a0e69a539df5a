"""What a player reaches over MCP: one episode's prompt, its tools and their replies."""

import asyncio
import logging
import signal
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from vhd.compiler.errors import VhdError
from vhd.runtime.evaluation.transcripts import text_message
from vhd.runtime.messages import Message
from vhd.runtime.presentation import to_json
from vhd.serving.sessions import Gone, Session, Sessions

PROMPT = "task"
RESULT = "vhd-play/result"  # a key of `_meta`, which clients do not show to a model
SUBMIT = {
    "name": "submit_answer",
    "description": "Give your answer, the whole plan, as text. It ends the episode.",
    "parameters": {
        "type": "object",
        "properties": {"answer": {"type": "string"}},
        "required": ["answer"],
    },
}

Context = ServerRequestContext[Any, Any]


def mcp_server(
    sessions: Sessions, id_in: Callable[[Context], str], instructions: str
) -> Server[Any]:
    def session_of(context: Context) -> Session:
        try:
            return sessions[id_in(context)]
        except Gone as gone:
            raise MCPError(types.INVALID_REQUEST, str(gone)) from None

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        episode = session_of(context).transcript.episode
        functions = [tool["function"] for tool in episode.tools]
        tools = [
            types.Tool(name=f["name"], description=f["description"], input_schema=f["parameters"])
            for f in functions + [SUBMIT] * (episode.form == "written")
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        session = session_of(context)
        try:
            reply = await sessions.play(session, lambda: _message(session, params))
        except VhdError as error:  # such as a full disk, which is the host's business
            logging.getLogger(__name__).error("error: %s", error)
            raise MCPError(types.INTERNAL_ERROR, "the server has failed: see its log") from None
        transcript = session.transcript
        result = {RESULT: {"reward": transcript.reward, "ending": transcript.ending}}
        return types.CallToolResult(
            content=[_text(reply.text)],
            is_error=not reply.ok,
            _meta=result if transcript.ending else None,
        )

    async def list_prompts(context: Context, params: object) -> types.ListPromptsResult:
        task = types.Prompt(name=PROMPT, description="What to do, and what is known at the start.")
        return types.ListPromptsResult(prompts=[task])

    async def get_prompt(
        context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if params.name != PROMPT:
            raise MCPError(types.INVALID_PARAMS, f"the only prompt is `{PROMPT}`")
        content = _text(session_of(context).transcript.episode.prompt)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    return Server(
        "vhd-play",
        version=version("vhd-play"),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


def serve_stdio(sessions: Sessions, key: str | None) -> None:
    """Serves one episode, until the client closes its end or sends a signal."""
    session = sessions.open(key)
    server = mcp_server(sessions, lambda context: session.id, session.transcript.episode.prompt)

    def leave(number: int) -> None:
        try:
            sessions.end(session)
        finally:  # an orderly exit would wait for the thread that reads stdin
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    async def serve() -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, frame: loop.call_soon_threadsafe(leave, number))
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
        await sessions.close(session)

    asyncio.run(serve())


def _message(session: Session, params: types.CallToolRequestParams) -> Message:
    transcript, arguments = session.transcript, params.arguments or {}
    if transcript.episode.form == "written" and params.name == SUBMIT["name"]:
        answer = arguments.get("answer", arguments)
        return text_message(answer if isinstance(answer, str) else to_json(answer))
    return transcript.message_for(params.name, arguments)


def _text(text: str) -> types.TextContent:
    # A reply can quote a lone surrogate that the player sent, and the SDK cannot encode one.
    return types.TextContent(text=text.encode(errors="replace").decode())
