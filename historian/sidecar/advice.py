"""The briefing, context or warning that an event calls for, and what earlier events are still owed."""

from collections.abc import Callable, Sequence

from historian.advice import feedback
from historian.advice.advisor import MODEL_WAIT_SECONDS
from historian.agents.prompts import AGENT_INSTRUCTIONS, RECORDING_INSTRUCTIONS
from historian.protocols import slash_command
from historian.protocols.clients import claude_code
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, Reply
from historian.sidecar.chat_commands import on_the_record, told_to_both
from historian.storage.mod_state import ModState
from historian.storage.told import Words
from historian.workspace import Workspace

_WITHHELD = "the recording instructions were withheld"
_ADVISED = {"tool_start": ("plan",), "tool_end": ("edit", "shell", "read")}
_LATE = "Historian: this is about an earlier step, and was not ready in time."
Doubt = Callable[[Event, Sequence[str]], None]


def advise(
    event: Event, workspace: Workspace, doubt: Doubt | None = None, seconds: float = MODEL_WAIT_SECONDS
) -> Reply:
    """Needs no session and no graph, so a hook with no sidecar can ask too. `doubt` calls on a judge."""
    advisor = workspace.advisor
    if event.type == "session_start":
        # A hook that gave up on a slow sidecar asks again.
        if f"briefed {event.id}" in advisor.told.keys(event.session, "noted"):
            return _reply(*advisor.owed.take_words(event.session))
        advice = advisor.briefing(event.session, again=event.compacted)
        advisor.told.add(event.session, "noted", [f"briefed {event.id}"])
        instructions = f"{AGENT_INSTRUCTIONS} {_about_recording(event, workspace)}".strip()
        return Reply(context=joined(instructions, advice.for_agent), notice=advice.for_user)
    if event.type == "subagent_start":
        return Reply(context=advisor.on_subagent(event.session).for_agent)
    words = []
    if event.type == "prompt" and event.text:
        answer = _feedback(event, workspace) or on_the_record(event)
        words = [Words(_about_recording(event, workspace)), Words(answer.context, answer.notice)]
    own = [_on_event(event, workspace, doubt, seconds)] if is_advised(event) else []
    return _reply(*words, *_owed(event, workspace, doubt), *own)


def is_advised(event: Event) -> bool:
    if event.type == "prompt":
        return bool(event.text) and slash_command.request_in(event.text) not in ("dismiss", "retry")
    return bool(event.call and event.call.ok and event.call.kind in _ADVISED.get(event.type, ()))


def request_of(event: Event) -> str:
    """The prompt or the plan."""
    return event.call.after if event.call else event.text


def joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _on_event(event: Event, workspace: Workspace, doubt: Doubt | None, seconds: float) -> Words:
    advisor = workspace.advisor
    if event.call:
        advice = advisor.on_tool(event.session, event.call, event.cwd, _listener(event))
    else:
        advice = advisor.on_prompt(event.session, event.text, seconds)
    if not advice.is_complete:
        advisor.owed.add_event(event)
    elif advice.doubted and doubt:
        doubt(event, advice.doubted)
    return Words(advice.for_agent, advice.for_user)


def _owed(event: Event, workspace: Workspace, doubt: Doubt | None) -> list[Words]:
    """At the end of a turn only the user is listening."""
    advisor = workspace.advisor
    is_heard = event.type in ("prompt", "turn_end") or (
        event.type == "tool_end" and event.call and event.call.ok
    )
    if not is_heard or event.subagent or not advisor.owed.exists(event.session):
        return []
    if doubt and advisor.is_ready():
        for earlier in advisor.owed.take_events(event.session):
            for_agent, for_user = _on_event(earlier, workspace, doubt, 0)
            advisor.owed.add_words(event.session, Words(for_agent and f"{_LATE}\n{for_agent}", for_user))
    return advisor.owed.take_words(event.session, for_agent=event.type != "turn_end")


def _feedback(event: Event, workspace: Workspace) -> Reply | None:
    """A reason without `--why` is left to the agent, since chat is never committed."""
    request = slash_command.request_in(event.text)
    if request not in ("dismiss", "retry"):
        return None
    advisor, reference = workspace.advisor, slash_command.entry_named(event.text)
    if f"answered {event.id}" in advisor.told.keys(event.session, "noted"):
        return Reply()
    why = slash_command.reason_given(event.text)
    writer = workspace.writer("user", event.session, event.id, in_hook=True)
    try:
        if request == "dismiss":
            said = feedback.dismiss(writer, advisor.told, reference, session=event.session)
        else:
            said = feedback.retry(writer, advisor.told, reference, why, session=event.session)
    except HistorianError as error:
        return told_to_both(event, f"Historian: {error}")
    advisor.told.add(event.session, "noted", [f"answered {event.id}"])
    if request == "dismiss" or why:
        return told_to_both(event, f"Historian: {said}")
    reply = told_to_both(event, f"Historian: {said} The agent is to add your reason, if you gave one.")
    return reply.model_copy(update={"context": f"{reply.context} correct_decision adds it."})


def _about_recording(event: Event, workspace: Workspace) -> str:
    """The mod's heartbeat comes with the prompt, so a session is expected to go as the last one did."""
    repository, told = workspace.repository, workspace.advisor.told
    has_mod = repository.settings.judge == "client" and event.client == claude_code.NAME
    mod = ModState.load(repository.state_dir) if has_mod else ModState()
    if event.type == "session_start":
        if not mod.heard:
            return RECORDING_INSTRUCTIONS
        told.add(event.session, "noted", [_WITHHELD])
    elif has_mod and (mod.hold or not mod.heard) and told.remove(event.session, "noted", _WITHHELD):
        return f"Historian: {RECORDING_INSTRUCTIONS}"
    return ""


def _listener(event: Event) -> str:
    return f"{event.session}/{event.agent}" if event.agent else event.session


def _reply(*words: Words) -> Reply:
    return Reply(
        context=joined(*(each.for_agent for each in words)), notice=joined(*(each.for_user for each in words))
    )
