"""The MCP server's tools, for an agent that does not speak MCP. The sidecar's questions name them."""

from typing import Any, NamedTuple


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False


def tool_definitions() -> list[Any]:
    """A dict for each tool: `name`, `description` and `input_schema`, as the Anthropic API takes them."""
    from historian.mcp.tools import TOOLS, plain_schema

    return [
        {
            "name": name,
            "description": tool.description,
            "input_schema": plain_schema(tool.arguments.model_json_schema()),
        }
        for name, tool in TOOLS.items()
    ]
