"""What each event of a coding session leads to, and what is said in reply."""

from collections.abc import Callable
from dataclasses import dataclass

from historian.agents import reviewer
from historian.commits import pull_request
from historian.imports.source_turns import journal_turn
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, Question, Reply
from historian.protocols.text.shell import makes_commit, opens_pull_request
from historian.protocols.turns import Turn
from historian.sidecar import transcript_tail
from historian.sidecar.advice import joined
from historian.sidecar.intake import redacted
from historian.sidecar.turn_runner import TurnRunner
from historian.storage.journal import Journal, Session
from historian.storage.pauses import Pauses
from historian.verify import proof
from historian.workspace import Workspace

_RETRY = " Then run the same commit again: it will not be held a second time."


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
        found = map(self.workspace.history.find, session.chat.awaiting)
        unseen = self._notices()
        reminder = (
            reviewer.remind(session.chat, [record.entry for record in found if record]) if not unseen else ""
        )
        if not unseen and self.event.attended and self.workspace.repository.settings.check_ins:
            unseen = proof.take_notice(self.workspace.ledger, self.workspace.history, self.workspace.proofs)
        return Reply(context=joined(reminder, self.turns.take_waiting()), notice=unseen)

    def _close_interrupted_turn(self) -> None:
        """Esc ends a turn without any hook."""
        if self.session.turn_open:
            self.session.turn_open = False
            self._read_turn(self._turn(), may_stop=False)

    def _before_command(self, command: str) -> Reply:
        event, heard = self.event, self.live and self.event.attended
        if heard and (
            section := pull_request.refusal(
                self.workspace.repository, self.workspace.ledger, command, event.cwd, event.session
            )
        ):
            return Reply(question=Question(id=event.id, text=section))  # its answer is the retry
        return self._before_commit() if makes_commit(command) else Reply()

    def _before_commit(self) -> Reply:
        if self.live:
            self.event = transcript_tail.caught_up(self.event)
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
            said, session.transcript_offset = transcript_tail.read_new_messages(
                self.event, session.transcript_offset
            )
            pauses = Pauses(self.workspace.repository.state_dir)
            # The transcript lags, so its first new lines may belong to the turn before.
            began = session.turn_began.time if session.turn_began else self.event.time
            with self.journal.transaction():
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
