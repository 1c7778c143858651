"""Report a coding agent's session to Historian, and ask it about the past. See docs/sdk.md.

It is the only public package. It may import `mcp`, `sidecar` and all below.
"""

from historian.protocols.entry import Alternative, Option
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, Question, Reply
from historian.protocols.tools import RecordArguments as Decision
from historian.protocols.turns import ToolCall
from historian.sdk.async_session import AsyncSession
from historian.sdk.session import Found, Session, ToolResult, tool_definitions

__all__ = [
    "Alternative",
    "AsyncSession",
    "Decision",
    "Event",
    "Found",
    "HistorianError",
    "Option",
    "Question",
    "Reply",
    "Session",
    "ToolCall",
    "ToolResult",
    "tool_definitions",
]
