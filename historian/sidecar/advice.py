"""The briefing, context or warning that an event calls for."""

from historian.agents.prompts import AGENT_INSTRUCTIONS, RECORDING_INSTRUCTIONS
from historian.protocols.clients import claude_code
from historian.protocols.events import Event, Reply
from historian.sidecar.chat_commands import on_the_record
from historian.storage.mod_state import ModState
from historian.workspace import Workspace

_WITHHELD = "the recording instructions were withheld"
_ADVISED = {"tool_start": ("plan",), "tool_end": ("edit", "shell")}


def advise(event: Event, workspace: Workspace) -> Reply:
    """Needs no session and no graph, so a hook with no sidecar can ask too."""
    advisor = workspace.advisor
    if event.type == "session_start":
        advice = advisor.briefing(event.session, again=event.compacted)
        instructions = f"{AGENT_INSTRUCTIONS} {_about_recording(event, workspace)}".strip()
        return Reply(context=joined(instructions, advice.for_agent), notice=advice.for_user)
    if event.type == "prompt" and event.text:
        answer, advice = on_the_record(event), advisor.on_prompt(event.session, event.text)
        context = joined(_about_recording(event, workspace), answer.context, advice.for_agent)
        return Reply(context=context, notice=joined(answer.notice, advice.for_user))
    if event.call and event.call.ok and event.call.kind in _ADVISED.get(event.type, ()):
        advice = advisor.on_tool(event.session, event.call)
        return Reply(context=advice.for_agent, notice=advice.for_user)
    return Reply()


def _about_recording(event: Event, workspace: Workspace) -> str:
    """The mod's heartbeat comes with the prompt, so a session is expected to go as the last one did."""
    repository, advisor = workspace.repository, workspace.advisor
    has_mod = repository.settings.judge == "client" and event.client == claude_code.NAME
    mod = ModState.load(repository.state_dir) if has_mod else ModState()
    if event.type == "session_start":
        if not mod.heard:
            return RECORDING_INSTRUCTIONS
        advisor.note(event.session, _WITHHELD)
    elif has_mod and (mod.hold or not mod.heard) and advisor.take_note(event.session, _WITHHELD):
        return f"Historian: {RECORDING_INSTRUCTIONS}"
    return ""


def joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
