"""The MCP server, on the official SDK."""

import asyncio
import sqlite3
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from historian.mcp.tools import TOOLS
from historian.protocols.errors import HistorianError
from historian.protocols.model import explain
from historian.workspace import Workspace, read_only

# Without this, Claude Code shows the model only a tool's name until it is searched for.
_ALWAYS_LOAD = {"anthropic/alwaysLoad": True}


def serve() -> None:
    async def run() -> None:
        server: Server[Any] = Server("historian", on_list_tools=_list_tools, on_call_tool=_call_tool)
        async with stdio_server() as (read, write):
            # A client whose probe timed out falls back to the handshake, which `server.run` would refuse.
            await serve_loop(server, read, write, lifespan_state=None)

    asyncio.run(run())


async def _list_tools(_context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=plain_schema(tool.arguments.model_json_schema()),
            annotations=types.ToolAnnotations(
                read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False
            ),
            _meta=_ALWAYS_LOAD,
        )
        for name, tool in TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)


async def _call_tool(
    _context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    try:
        text, failed = await asyncio.to_thread(_run, params.name, params.arguments or {}), False
    except ValidationError as error:
        text, failed = explain(error), True
    except (HistorianError, OSError, sqlite3.Error) as error:
        text, failed = str(read_only.explained(error)), True
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)


def _run(name: str, arguments: dict[str, Any]) -> str:
    if name not in TOOLS:
        raise HistorianError(f"There is no such tool. The tools are {', '.join(TOOLS)}.")
    given = {field: value for field, value in arguments.items() if value is not None}
    tool = TOOLS[name]
    # A misspelt `reason` must not be dropped in silence.
    if unknown := sorted(given.keys() - tool.arguments.model_fields.keys()):
        raise HistorianError(
            f"Unknown argument {unknown[0][:40]}. Known: {', '.join(tool.arguments.model_fields)}."
        )
    checked = tool.arguments.model_validate(given)
    with read_only.recording() if name == "record_decision" else read_only.reading() as kept_where:
        answer = tool.run(Workspace.discover(), checked)
    return f"{answer} {kept_where}" if kept_where else answer


def plain_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Without references, nullable unions, titles or empty defaults: it is short, and all clients read it."""

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        inner = (
            schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node.get("anyOf", [{}])[0]
        )
        merged = {**inner, **node}
        kept = {
            k: v
            for k, v in merged.items()
            if k not in ("$ref", "$defs", "anyOf", "title") and (k != "default" or v)
        }
        if "properties" in kept:
            kept["properties"] = {name: plain(each) for name, each in kept["properties"].items()}
            kept.pop("description", None)
        return kept | ({"items": plain(kept["items"])} if "items" in kept else {})

    return plain(schema)
