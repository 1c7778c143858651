"""The MCP server's tools, for an agent that does not speak MCP. The sidecar's questions name them."""

import sqlite3
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.protocols.model import explain


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False


def tool_definitions() -> list[Any]:
    """A dict for each tool: `name`, `description` and `input_schema`, as the Anthropic API takes them."""
    from historian.mcp.server import plain_schema
    from historian.mcp.tools import TOOLS

    return [
        {
            "name": name,
            "description": tool.description,
            "input_schema": plain_schema(tool.arguments.model_json_schema()),
        }
        for name, tool in TOOLS.items()
    ]


def run_tool(repository: Repository, name: str, arguments: Mapping[str, Any]) -> ToolResult:
    from historian.mcp.tools import TOOLS
    from historian.workspace import Workspace

    if not (tool := TOOLS.get(name)):
        return ToolResult(f"There is no such tool. Historian's are {', '.join(TOOLS)}.", is_error=True)
    given, known = {key: value for key, value in arguments.items() if value is not None}, tool.arguments
    if unknown := sorted(given.keys() - known.model_fields.keys()):
        return ToolResult(
            f"Unknown argument {unknown[0][:40]}. Known: {', '.join(known.model_fields)}.", True
        )
    try:
        return ToolResult(tool.run(Workspace(repository), known.model_validate(given)))
    except ValidationError as error:
        return ToolResult(explain(error), is_error=True)
    except (HistorianError, OSError, sqlite3.Error) as error:
        return ToolResult(str(error), is_error=True)
