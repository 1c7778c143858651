"""From what a hook forwarded to redacted events. The sidecar and the fallback share it."""

import json
import os
import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from historian import locate
from historian.hook_client import DEADLINE_SECONDS, MAX_PAYLOAD
from historian.install import welcome
from historian.protocols.clients import claude_code, claude_mod
from historian.protocols.clients.adapter import Adapter, Json
from historian.protocols.clients.amending import AmendableEvent
from historian.protocols.clients.hook import Hook
from historian.protocols.clients.registry import ADAPTERS, sender
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, Reply
from historian.protocols.text.redaction import redact, redact_model
from historian.protocols.text.shell import makes_commit
from historian.protocols.transcripts.records import clip
from historian.sidecar.surroundings import Surroundings
from historian.storage.faults import unread_payloads
from historian.storage.mod_state import note_heartbeat
from historian.storage.receipts import Receipts

MAX_TEXT = 32_000


class UnreadablePayload(HistorianError):
    pass


@dataclass(frozen=True)
class HookRequest:
    stamp: str  # the time it was sent, and a random part
    root: Path
    arguments: list[str]
    env: dict[str, str]
    payload: bytes

    @classmethod
    def decode(cls, frames: list[bytes]) -> "HookRequest":
        _, stamp, where, environment, payload = frames
        root, *arguments = os.fsdecode(where).split("\0")
        pairs = (pair.partition("=") for pair in os.fsdecode(environment).split("\0") if pair)
        return cls(stamp.decode(), Path(root), arguments, {name: value for name, _, value in pairs}, payload)

    @property
    def token(self) -> str:
        return self.stamp.partition("-")[2]

    @property
    def sent(self) -> float:
        return int(self.stamp.partition("-")[0]) / 1e9

    @property
    def parent(self) -> int:
        """The id of the process that ran the hook; 0 if it was not given."""
        last = self.arguments[-1]
        return int(last) if last.isascii() and last.isdigit() and len(last) < 10 else 0

    def is_awaited(self) -> bool:
        """Whether a reply would still reach the hook. What can be said only once must not go to nobody."""
        return time.time() - self.sent < DEADLINE_SECONDS * 0.8


@dataclass(frozen=True)
class Translation:
    adapter: Adapter
    hook: Hook
    events: list[Event]
    root: Path

    def output(self, replies: list[Reply]) -> bytes:
        reply = _as_one(replies)
        talking = any(e.attended and e.type in ("session_start", "prompt", "turn_end") for e in self.events)
        state_dir = _state_dir(self.root) if replies and talking else None
        if not (state_dir and welcome.is_due(state_dir)):
            return self._answer(reply)
        notice = f"{welcome.TEXT}\n\n{reply.notice}".strip()
        answer = self._answer(reply.model_copy(update={"notice": notice}))
        if welcome.TEXT.encode() in answer:  # not every hook of every client can speak to the user
            welcome.mark_done(state_dir)
        return answer

    def _answer(self, reply: Reply) -> bytes:
        if reply.question:
            self.hook.memory["asked"] = reply.question.text
        if reply.notice and self.adapter.is_exiting(self.hook.payload):
            self.hook.around.print_on_terminal(reply.notice)
        answers = self.adapter.answer(self.hook, reply)
        return b"".join(json.dumps(answer).encode() + b"\n" for answer in answers if answer)


def _as_one(replies: list[Reply]) -> Reply:
    """A patch makes one event for each file, and the hook has one answer."""
    if len(replies) < 2:
        return replies[0] if replies else Reply()
    texts = {
        field: "\n\n".join(dict.fromkeys(text for reply in replies if (text := getattr(reply, field))))
        for field in ("context", "notice")
    }
    return replies[-1].model_copy(update=texts)


def translate(request: HookRequest) -> Translation:
    """The ids depend only on the request, so one that is both sent and spooled counts once."""
    client = request.arguments[0]
    if client not in ADAPTERS:
        raise UnreadablePayload(f"`{client[:40]}` is not one of the clients: {', '.join(ADAPTERS)}")
    if len(request.payload) > MAX_PAYLOAD:
        raise UnreadablePayload(f"a payload from {client} was over {MAX_PAYLOAD >> 20} MB")
    try:
        payload = _well_formed(request.payload)
        adapter = sender(client, payload)
        around = Surroundings(adapter.name, request.arguments)
        hook = Hook(payload, request.env, around, borrowed=adapter.name != client)
        events = adapter.events(hook)
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        raise UnreadablePayload(f"a payload from {client} was not understood") from None
    if hook.gaps and (state_dir := _state_dir(request.root)):
        unread_payloads(state_dir).report(f"a payload from {adapter.name} {hook.gaps[-1]}")
    if (
        hook.borrowed
        and events
        and events[0].type in ("session_start", "session_end")
        and _has_own_hooks(adapter, request.root)
    ):
        events = []  # often no sidecar runs yet, and nothing else would keep the answer from coming twice
    for event in events:
        is_due = event.client == claude_code.NAME and event.type in ("prompt", "turn_end")
        if is_due and (state_dir := _state_dir(request.root)):
            beats = request.env.get(claude_mod.HEARTBEAT) == event.session
            note_heartbeat(state_dir, event.session, request.parent if beats else None)
    sent = datetime.fromtimestamp(request.sent, UTC)
    stamped = [
        event.model_copy(
            update={
                "id": event.id if "id" in event.model_fields_set else f"{request.token}{number or ''}",
                "time": sent,
                "cwd": event.cwd or str(request.root),
                "transcript_size": size_of(event.transcript),
            }
        )
        for number, event in enumerate(events)
    ]
    # The agent may have changed to another repository, whose pull request must not get these entries.
    if adapter.can_amend(payload) and _state_dir(Path(stamped[0].cwd)) == _state_dir(request.root):
        stamped = [AmendableEvent(**dict(event)) for event in stamped]
    return Translation(adapter, hook, stamped, request.root)


def _state_dir(root: Path) -> Path | None:
    found = locate.git_dirs(str(root))
    return Path(locate.state_dir(found[2])) if found else None


def _has_own_hooks(adapter: Adapter, root: Path) -> bool:
    state_dir = _state_dir(root)
    return bool(state_dir and adapter.name in Receipts.load(state_dir).clients)


def _well_formed(data: bytes) -> Json:
    payload = json.loads(data.decode("utf-8-sig", errors="replace"))
    if re.search(rb"\\u[dD][89a-fA-F]", data):  # half an emoji, cut by the client, cannot be stored
        payload = json.loads(json.dumps(payload, ensure_ascii=False).encode(errors="replace"))
    if not isinstance(payload, dict):
        raise TypeError
    return payload


def announces_commit(event: Event) -> bool:
    return bool(event.type == "tool_start" and event.call and makes_commit(event.call.command))


def size_of(path: str) -> int:
    try:
        return Path(path).stat().st_size if path else 0  # a pipe has none, and so is never opened
    except (OSError, ValueError):
        return 0


def redacted(event: Event) -> Event:
    """Safe to store. Ids and the transcript's path are left alone, since they must still match."""
    safe = {
        "text": clip(redact(clip(event.text, 2 * MAX_TEXT)), MAX_TEXT),
        "call": event.call and redact_model(event.call),
        "decision": event.decision and redact_model(event.decision),
    }
    return event if safe.items() <= vars(event).items() else event.model_copy(update=safe)
