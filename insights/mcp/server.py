"""Speak MCP on standard input and output, through the SDK.

Its low-level server lists the tools as they are written. The other adds titles and output schemas to each.
"""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from ingest.redact import redact_text
from insights.mcp.api import PATIENCE_SECONDS, Api, Unanswered
from insights.mcp.quoting import NOTICE, has_quotes, quote
from insights.mcp.tools import TOOLS

# Claude Code shows a model only this and the tools' names, until it asks for more.
_INSTRUCTIONS = "Past agent runs, their costs and their fixes. When a command fails, try known_fix."
_CAUSE_TOKENS = 200
_READ_ONLY = types.ToolAnnotations(read_only_hint=True)


def server_for(api: Api) -> Server[Any]:
    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=name, description=tool.description, input_schema=tool.schema(), annotations=_READ_ONLY
            )
            for name, tool in TOOLS.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        _: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        with anyio.move_on_after(PATIENCE_SECONDS):
            return await anyio.to_thread.run_sync(
                _result, api, call.name, call.arguments or {}, abandon_on_cancel=True
            )
        return _refusal(f"Wheelspin gave no answer within {PATIENCE_SECONDS} seconds. Try again later.")

    return Server(
        "wheelspin",
        version=version("wheelspin"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve(api: Api) -> None:
    """Answer until standard input ends. Meanwhile the SDK leads all other output to standard error."""
    server = server_for(api)

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def _result(api: Api, name: str, sent: Mapping[str, Any]) -> types.CallToolResult:
    if not (tool := TOOLS.get(name)):
        return _refusal(f"There is no such tool. The tools are {', '.join(TOOLS)}.")
    try:
        text = tool.answer(api, tool.read(sent))
    except Unanswered as reason:
        return _refusal(str(reason))
    except Exception as error:  # such as an answer of another shape, from a server that is no Wheelspin
        cause = quote(redact_text(repr(error)), _CAUSE_TOKENS)
        return _refusal(f"Wheelspin could not make an answer of what it read: {cause}")
    text = f"{NOTICE}\n{text}" if has_quotes(text) else text
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)])


def _refusal(reason: str) -> types.CallToolResult:
    text = f"{reason}\n{NOTICE}" if has_quotes(reason) else reason
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=True)
