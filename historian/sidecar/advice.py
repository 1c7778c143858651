"""The briefing, context or warning that an event calls for."""

from typing import TYPE_CHECKING

from historian.agents.prompts import AGENT_INSTRUCTIONS
from historian.protocols.events import Event, Reply
from historian.sidecar.chat_commands import on_the_record

if TYPE_CHECKING:
    from historian.advice.advisor import Advisor

_ADVISED = {"tool_start": ("plan",), "tool_end": ("edit", "shell")}


def advise(event: Event, advisor: "Advisor") -> Reply:
    """Needs no session and no graph, so a hook with no sidecar can ask too."""
    if event.type == "session_start":
        advice = advisor.briefing(event.session, again=event.compacted)
        return Reply(context=joined(AGENT_INSTRUCTIONS, advice.for_agent), notice=advice.for_user)
    if event.type == "prompt" and event.text:
        answer, advice = on_the_record(event), advisor.on_prompt(event.session, event.text)
        return Reply(
            context=joined(answer.context, advice.for_agent), notice=joined(answer.notice, advice.for_user)
        )
    if event.call and event.call.ok and event.call.kind in _ADVISED.get(event.type, ()):
        advice = advisor.on_tool(event.session, event.call)
        return Reply(context=advice.for_agent, notice=advice.for_user)
    return Reply()


def joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
