"""What each event of a coding session leads to, and what is said in reply."""

from dataclasses import dataclass

from historian.agents import reviewer
from historian.commits import pull_request
from historian.protocols import holds
from historian.protocols.clients.amending import AmendableEvent, AmendingReply
from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, Question, Reply
from historian.protocols.text.shell import makes_commit, opens_pull_request
from historian.sidecar.advice import joined
from historian.sidecar.judging import Judging
from historian.sidecar.live_turns import LiveTurn, once_in_transcript, turn_so_far
from historian.sidecar.turn_runner import TurnRunner
from historian.storage.journal import Journal, Session
from historian.storage.pauses import Pauses
from historian.verify import proof
from historian.workspace import Workspace


def needs_session(event: Event) -> bool:
    """False for the bulk of events, which are only stored and perhaps advised on."""
    if event.type == "tool_start" and event.call:
        command = event.call.command
        ours = event.call.kind == "historian" or "historian" in command
        return bool(ours or makes_commit(command) or opens_pull_request(command))
    return event.type not in ("message", "tool_end", "subagent_start")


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
    judging: Judging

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
        return Reply(context=joined(reminder, self.turns.take_waiting(self._is_judged())), notice=unseen)

    def _close_interrupted_turn(self) -> None:
        """Esc ends a turn without any hook."""
        if self.session.turn_open:
            self.session.turn_open = False
            self._read_turn(self._turn(), may_stop=False)

    def _before_command(self, command: str) -> Reply:
        """The question comes first, since its answer may add an entry to the pull request's section."""
        event, repository, ledger = self.event, self.workspace.repository, self.workspace.ledger
        commits, heard = makes_commit(command), self.live and event.attended
        if commits and (question := self._question_before_commit()):
            text = holds.held(command, "bring the decision log up to date for the commit", question.text)
            return Reply(question=question.model_copy(update={"text": text}))
        section = ""
        if heard and isinstance(event, AmendableEvent):
            section = pull_request.lacking(repository, ledger, command, event.cwd)
        elif heard and (text := pull_request.refusal(repository, ledger, command, event.cwd, event.session)):
            return Reply(question=Question(id=event.id, text=text))  # its answer is the retry
        reply = self._commit_check_in(command) if commits else Reply()
        return AmendingReply(**dict(reply), section=section) if section else reply

    def _question_before_commit(self) -> Question | None:
        if self.live:
            self.event = once_in_transcript(self.event)
        turn = self._turn().turn
        self.turns.close_questions(lambda question: question.direct)
        return self.turns.read_turn(turn, "commit", asks=not self._is_judged())

    def _commit_check_in(self, command: str) -> Reply:
        check_in = self.turns.commit_check_in()
        if self.event.can_confirm and self.workspace.repository.settings.commit_check_in == "ask":
            return Reply(confirm=holds.with_scope(command, check_in))
        return Reply(notice=check_in)

    def _turn_end(self) -> Reply:
        turn = self._turn()
        self.session.turn_open = False
        replying = self.event.continued and any(question.direct for question in self.session.questions)
        self.turns.close_questions(lambda question: question.asked, check_in=replying)
        if replying:
            return Reply(notice=self._notices())
        question = self._read_turn(turn, may_stop=not self.event.continued)
        if not question and (text := self.workspace.advisor.guard.at_turn_end(self.session.id, turn.turn)):
            question = self.turns.ask(text)
        return Reply(question=question, notice=self._notices())

    def _read_turn(self, turn: LiveTurn, may_stop: bool) -> Question | None:
        """The rules read it at once, and leave the asking to a judge that is keeping up."""
        asks = not self._is_judged()
        self.judging.add(self.workspace, self.session, self.event, turn)
        return self.turns.read_turn(turn.turn, "turn", may_stop, asks)

    def _is_judged(self) -> bool:
        return self.judging.is_keeping_up(self.workspace, self.session.id)

    def _turn(self) -> LiveTurn:
        pauses = Pauses(self.workspace.repository.state_dir)
        return turn_so_far(self.journal, pauses, self.session, self.event, self.seq)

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

    def _notices(self) -> str:
        if not (self.live and self.event.attended):
            return ""
        return joined(*self.session.chat.take_notices())
