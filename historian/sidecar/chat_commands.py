"""Obeys or answers the `/historian` lines of a prompt, and keeps a paused chat out of the journal."""

from historian.protocols.events import Event, Reply
from historian.protocols.slash_command import FOR_THE_AGENT, Request, request_in
from historian.storage.pauses import PAUSED, RESUMED, Pauses

_STILL_PAUSED = (
    "Historian is still paused. To record again, begin a message with the line `/historian resume`."
)
_RECORDING = "Historian is recording. `/historian pause` goes off the record."
_PASSED_ON: dict[Request, str] = {
    "review": "Historian asked the agent to show what is pending.",
    "why": "Historian asked the agent to look that up.",
    "correction": "Historian gave that to the agent as a correction. Its commands are review, why, dismiss,"
    " retry, pause and resume.",
}


def off_the_record(event: Event, pauses: Pauses) -> Reply | None:
    """The whole reply to an event that must not be stored; None for any other."""
    request = _request(event)
    if request == "pause":
        try:
            pauses.pause()
        except OSError as error:
            return told_to_both(
                event, f"Historian could NOT pause ({error.strerror}). Only this message is off the record."
            )
        return told_to_both(event, PAUSED)
    if not pauses.covers(event.time):
        return None
    if request == "resume":
        pauses.resume()
        return told_to_both(event, RESUMED)
    if request:
        return _answer(event, request, _STILL_PAUSED)
    return Reply(id=event.id, notice=PAUSED if event.type == "session_start" and event.attended else "")


def on_the_record(event: Event) -> Reply:
    """The answer to a command in a prompt that is stored; empty if it holds none."""
    request = _request(event)
    return _answer(event, request, _RECORDING) if request else Reply(id=event.id)


def _request(event: Event) -> Request | None:
    return request_in(event.text) if event.type == "prompt" else None


def _answer(event: Event, request: Request, state: str) -> Reply:
    if request not in FOR_THE_AGENT:
        return told_to_both(event, state)
    # A client expands the command only at the start of a prompt, and some have no such command.
    context = f"Historian: if the user's `/historian` line is meant as a command, {FOR_THE_AGENT[request]}"
    says_state = request == "correction" or state == _STILL_PAUSED
    return Reply(id=event.id, context=context, notice=f"{_PASSED_ON[request]} {state * says_state}".strip())


def told_to_both(event: Event, state: str) -> Reply:
    """The agent hears it too, since not every client shows a notice."""
    return Reply(id=event.id, notice=state, context=f"{state} The user is to hear this in a few words.")
