"""What each event of a coding session leads to, and what is said in reply."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from historian.agents import reviewer
from historian.commits import pull_request
from historian.imports.source_turns import journal_turn
from historian.protocols.clients.registry import ADAPTERS
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, Question, Reply
from historian.protocols.text.shell import makes_commit, opens_pull_request
from historian.protocols.turns import Turn
from historian.sidecar.advice import joined
from historian.sidecar.intake import redacted
from historian.sidecar.turn_runner import TurnRunner
from historian.storage.journal import Journal, Session
from historian.storage.pauses import Pauses
from historian.verify import proof
from historian.workspace import Workspace

_RETRY = " Then run the same commit again: it will not be held a second time."
_MAX_TRANSCRIPT_BYTES = 2 * 1024 * 1024
_TRANSCRIPT_WAIT_SECONDS = 0.3


def needs_session(event: Event) -> bool:
    """False for the bulk of events, which are only stored and perhaps advised on."""
    if event.type == "tool_start" and event.call:
        command = event.call.command
        ours = event.call.kind == "historian" or "historian" in command
        return bool(ours or makes_commit(command) or opens_pull_request(command))
    return event.type not in ("message", "tool_end")


@dataclass
class Conversation:
    """One event, in its session. `live` is false when no hook is waiting for the reply."""

    event: Event
    seq: int
    live: bool
    session: Session
    workspace: Workspace
    journal: Journal
    turns: TurnRunner
    # False if there is no judge, or it is too far behind.
    judge_later: Callable[[Turn], bool]

    def respond(self) -> Reply:
        match self.event.type:
            case "prompt":
                return self._prompt()
            case "tool_start" if self.event.call:
                return self._before_command(self.event.call.command)
            case "turn_end":
                return self._turn_end()
            case "session_end":
                self._close_interrupted_turn()
                self.turns.close_questions(lambda question: True)
            case "decision":
                return self._decision()
            case "answer":
                return self._answer()
        return Reply()

    def _prompt(self) -> Reply:
        session = self.session
        self._close_interrupted_turn()
        self.turns.close_questions(lambda question: question.asked)
        session.turns += 1
        session.turn_id, session.turn_open, session.inquired = self.event.id, True, False
        session.turn_began = self.turns.mark()._replace(time=self.event.time)
        session.transcript_offset = self.event.transcript_size
        if not self.live or not self.event.text:
            return Reply()
        awaiting = [
            record.entry for record in map(self.workspace.history.find, session.chat.awaiting) if record
        ]
        unseen = self._notices()
        reminder = "" if unseen else reviewer.remind(session.chat, awaiting)
        if not unseen and self.event.attended and self.workspace.repository.settings.check_ins:
            unseen = proof.take_notice(self.workspace.ledger, self.workspace.history, self.workspace.proofs)
        return Reply(context=joined(reminder, self.turns.take_waiting()), notice=unseen)

    def _close_interrupted_turn(self) -> None:
        """Esc ends a turn without any hook."""
        if self.session.turn_open:
            self.session.turn_open = False
            self._read_turn(self._turn(), may_stop=False)

    def _before_command(self, command: str) -> Reply:
        event, repository, ledger = self.event, self.workspace.repository, self.workspace.ledger
        heard = self.live and event.attended
        if heard and (section := pull_request.refusal(repository, ledger, command, event.cwd, event.session)):
            return Reply(question=Question(id=event.id, text=section))  # its answer is the retry
        return self._before_commit() if makes_commit(command) else Reply()

    def _before_commit(self) -> Reply:
        if self.live:
            self.event = _once_in_transcript(self.event)
        turn = self._turn()
        self.turns.close_questions(lambda question: question.direct)
        if question := self.turns.read_turn(turn, "commit"):
            return Reply(question=question.model_copy(update={"text": question.text + _RETRY}))
        check_in = self.turns.commit_check_in()
        if self.event.can_confirm and self.workspace.repository.settings.commit_check_in == "ask":
            return Reply(confirm=check_in)
        return Reply(notice=check_in)

    def _turn_end(self) -> Reply:
        turn = self._turn()
        self.session.turn_open = False
        replying = self.event.continued and any(question.direct for question in self.session.questions)
        self.turns.close_questions(lambda question: question.asked, check_in=replying)
        if replying:
            return Reply(notice=self._notices())
        question = self._read_turn(turn, may_stop=not self.event.continued)
        if not question and (text := self.workspace.advisor.at_turn_end(self.session.id, turn)):
            question = self.turns.ask(text)
        return Reply(question=question, notice=self._notices())

    def _read_turn(self, turn: Turn, may_stop: bool) -> Question | None:
        if self.judge_later(turn):
            return None
        return self.turns.read_turn(turn, "turn", may_stop)

    def _decision(self) -> Reply:
        assert self.event.decision
        writer = self.workspace.writer("agent", self.session.id, self.session.turn_id, in_hook=True)
        outcome = writer.record(self.event.decision)
        return Reply(entries=tuple(entry.id for entry in (outcome.entry, outcome.linked) if entry))

    def _answer(self) -> Reply:
        if not any(question.id == self.event.question for question in self.session.questions):
            raise HistorianError(f"session {self.session.id} has no open question {self.event.question[:40]}")
        written = self.turns.close_questions(
            lambda each: each.id == self.event.question, self.event.text, check_in=True
        )
        return Reply(entries=tuple(written), notice=self._notices())

    def _turn(self) -> Turn:
        session, last = self.session, self.seq
        if session.transcript_offset is not None:
            said, session.transcript_offset = _read_new_messages(self.event, session.transcript_offset)
            pauses = Pauses(self.workspace.repository.state_dir)
            # The transcript lags, so its first new lines may belong to the turn before.
            began = session.turn_began.time if session.turn_began else self.event.time
            with self.journal.db.transaction():
                for message in said:
                    if message.time >= began and not pauses.covers(message.time):
                        last = self.journal.append(redacted(message), done=True) or last
        first = self.journal.turn_start(session.id, self.seq, self.event.continued)
        return journal_turn(self.journal, session.id, first, last)

    def _notices(self) -> str:
        if not (self.live and self.event.attended):
            return ""
        notices, self.session.chat.notices = self.session.chat.notices[-2:], []
        return joined(*notices)


def _read_new_messages(event: Event, offset: int) -> tuple[list[Event], int]:
    """Hooks do not carry what the agent says between tool calls, so it is read from the transcript.

    Returns events for the whole lines from `offset` until `event`, and the offset after them.
    """
    adapter = ADAPTERS.get(event.client)
    if not adapter or not adapter.read_messages or not Path(event.transcript).is_file():
        return [], offset
    start = max(offset, event.transcript_size - _MAX_TRANSCRIPT_BYTES)
    with Path(event.transcript).open("rb") as file:
        file.seek(start)
        data = file.read(max(event.transcript_size - start, 0))
    whole = data[: data.rfind(b"\n") + 1]
    said = adapter.read_messages(whole.split(b"\n"))
    return list(_as_events(said, event)), start + len(whole)


def _as_events(said: Iterator[tuple[datetime | None, str]], event: Event) -> Iterator[Event]:
    for number, (moment, text) in enumerate(said):
        when = moment if moment and moment.tzinfo else event.time - timedelta(milliseconds=1)
        yield Event(
            type="message", id=f"{event.id[:180]}-said-{number}", session=event.session, time=when, text=text
        )


def _once_in_transcript(event: Event) -> Event:
    """The event, once the transcript has reached its tool call: the file lags the hooks."""
    path, deadline = Path(event.transcript), time.monotonic() + _TRANSCRIPT_WAIT_SECONDS
    if not event.call_id or not path.is_file():
        return event
    with path.open("rb") as file:
        file.seek(max(event.transcript_size - _MAX_TRANSCRIPT_BYTES // 8, 0))
        seen = file.read(_MAX_TRANSCRIPT_BYTES)
        while event.call_id.encode() not in seen and time.monotonic() < deadline:
            time.sleep(0.02)
            seen += file.read(_MAX_TRANSCRIPT_BYTES)
        return event.model_copy(update={"transcript_size": file.tell()})
