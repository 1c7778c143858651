"""The MCP server, on the official SDK."""

import asyncio
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server

from historian.mcp import catch_up
from historian.mcp.tools import TOOLS, run_tool
from historian.workspace import caller
from historian.workspace.calls import find_caller

# Without this, Claude Code shows the model only a tool's name until it is searched for.
_ALWAYS_LOAD = {"anthropic/alwaysLoad": True}
_CALL_ID = "claudecode/toolUseId"


async def serve() -> None:
    server: Server[Any] = Server(
        "historian",
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
        on_list_prompts=catch_up.list_prompts,
        on_get_prompt=catch_up.get_prompt,
    )
    async with stdio_server() as (read, write):
        # A client whose probe timed out falls back to the handshake, which `server.run` would refuse.
        await serve_loop(server, read, write, lifespan_state=None)


async def _list_tools(context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=tool.input_schema(),
            annotations=types.ToolAnnotations(
                read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False
            ),
            _meta=_ALWAYS_LOAD,
        )
        for name, tool in TOOLS.items()
    ]
    return types.ListToolsResult(tools=[*tools, *catch_up.tools_for(context)])


async def _call_tool(
    _context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    text, failed = await asyncio.to_thread(_run, params)
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)


def _run(params: types.CallToolRequestParams) -> tuple[str, bool]:
    """`to_thread` gives each call a context of its own, so the caller is not kept for the next."""
    call_id = (params.meta or {}).get(_CALL_ID)
    if call_id and isinstance(call_id, str):
        caller.set(find_caller(call_id))
    if params.name == catch_up.NAME:
        return catch_up.run(params.arguments or {})
    return run_tool(params.name, params.arguments or {})
