"""Takes a live session's turns to the graph, and keeps its questions until they are answered."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Literal

from historian.agents.interviewer import about_pick, aside, with_next_prompt
from historian.agents.ports import Exchange, Judge
from historian.agents.rules.chat_filter import REMEMBERED, typed_into
from historian.agents.rules.signals import chosen_by
from historian.agents.state import Answer, Context, State
from historian.commits import pending
from historian.git.repository import Repository
from historian.protocols.entry import Entry, new_token, newest_revisions, now
from historian.protocols.events import Question
from historian.protocols.text.shell import makes_commit
from historian.protocols.turns import Turn
from historian.storage.jobs import Job
from historian.storage.journal import Journal, Mark, OpenQuestion, Session
from historian.wiring import git_setup
from historian.workspace import Workspace

if TYPE_CHECKING:
    from historian.entries.graph_runner import GraphRunner

_CALLS_SEARCHED = 200  # for what the user typed into a tool's dialog
_EVENTS_RECALLED = 16  # prompts and replies, in which a menu may still be open


@dataclass
class TurnRunner:
    """For one event of one session."""

    workspace: Workspace
    journal: Journal
    runner: Callable[[], "GraphRunner"]
    session: Session
    seq: int
    attended: bool  # a person is present
    live: bool  # the hook is still waiting
    began: Mark | None = None  # of the turn, if that is no longer the session's current one

    def __post_init__(self) -> None:
        self._began, self._settings = (
            self.began or self.session.turn_began,
            self.workspace.repository.settings,
        )

    def mark(self) -> Mark:
        return Mark(self.seq, self.workspace.ledger.last_change(), now())

    def read_turn(
        self, turn: Turn, moment: Literal["turn", "commit"], may_stop: bool = True, asks: bool = True
    ) -> Question | None:
        """Run a turn through the graph. Returns a question that is worth stopping the agent for."""
        context = self._turn_context(turn, moment, commit_just_made(self.workspace.repository, turn))
        thread = new_token()
        context.may_prolong, context.asks = may_stop and self._may_prolong(), asks
        return self._follow_up(self.runner().start(context, thread), context, thread, self.session.inquired)

    def judge_turn(
        self, job: Job, judge: Judge, lock: AbstractContextManager[object], can_ask_aside: bool
    ) -> tuple[OpenQuestion | None, str]:
        """The same with a model, by a caller that does not hold `lock`.

        Returns a question to put to the main model outside the conversation, and why the judge failed.
        """
        with lock:
            context, thread = self._turn_context(job.turn, job.moment, job.describes), new_token()
            context.judge, context.lock = judge, lock
            context.may_prolong = can_ask_aside and self._is_rested()
            runner, already_asked = self.runner(), self.session.inquired
        state = runner.start(context, thread)
        with lock:
            inquiry = state.get("inquiry")
            if not (inquiry and can_ask_aside and inquiry.entry and not inquiry.nomination):
                context.may_prolong = False
                self._follow_up(state, context, thread, already_asked)
            elif context.may_prolong:
                question = OpenQuestion(id=thread, text=aside(context.log.get(inquiry.entry)), aside=True)
                self.session.questions.append(question)
                self.session.last_prolonged = self.session.turns
                return question, ""
            else:
                runner.discard(thread)
        return None, state.get("unjudged", "")

    def _turn_context(self, turn: Turn, moment: Literal["turn", "commit"], describes: str) -> Context:
        context = self._context(turn.id)
        context.turn, context.moment, context.describes = turn, moment, describes
        return context

    def _follow_up(self, state: State, context: Context, thread: str, already_asked: bool) -> Question | None:
        inquiry = state.get("inquiry")
        if not inquiry:
            return None
        stops = inquiry.urgent and context.may_prolong
        later = context.moment == "commit" and not stops
        if already_asked or (later and (inquiry.nomination or inquiry.urgent)):
            self.runner().discard(thread)  # asked already, or the end of the turn will raise it again
            return None
        if later:  # the entry is written by now, so the end of the turn will not miss its reason
            self.session.questions.append(OpenQuestion(id=thread, text=inquiry.text))
            return None
        return self._open(OpenQuestion(id=thread, text=inquiry.text), stops)

    def ask(self, text: str) -> Question | None:
        """Put a question whose answer needs no handling."""
        return self._open(OpenQuestion(id=new_token(), text=text), self._may_prolong())

    def take_waiting(self, is_judged: bool) -> str:
        """The questions that go to the agent with the next prompt, instead of stopping it."""
        waiting = [question for question in self.session.questions if not (question.asked or question.aside)]
        for question in waiting:
            question.asked = self.mark()
        notes = [] if is_judged else self._about_pick()
        return "\n".join([*(with_next_prompt(question.text) for question in waiting), *notes])

    def close_questions(
        self, which: Callable[[OpenQuestion], object], answer: str = "", check_in: bool = False
    ) -> list[str]:
        """Resume the threads of these questions with whatever answer there is. Returns the ids written."""
        written = []
        for question in [each for each in self.session.questions if which(each)]:
            context = self._context()
            context.turn = Turn(session=self.session.id)
            context.chat = context.chat if check_in else None
            try:
                state = self.runner().resume(context, question.id, self._answer(question, answer))
            finally:
                self.session.questions.remove(question)
            written += state.get("written", [])
        return written

    def commit_check_in(self) -> str:
        if not git_setup.is_installed(self.workspace.repository):
            return ""  # the plugin without `init`: the commit will carry no section
        context = self._context()
        if not self._settings.confirmed_only:
            # Nothing is staged yet when the agent runs `git add . && git commit`, so all pending is shown.
            context.committing = pending.committable(self.workspace.repository, self.workspace.ledger)
        if not context.committing or not context.chat or not self.live:
            return ""
        return self.runner().start(context, new_token()).get("confirm", "")

    def _about_pick(self) -> list[str]:
        """A note if this prompt picks from a menu and may say why."""
        prompts = self.journal.before(self.session.id, self.seq + 1, ["prompt"], 1)
        earlier = self._earlier(self.session.turn_id)
        previous, log = earlier[-1].reply if earlier else "", self.workspace.writer("model").log
        picks = (chosen_by(event.text, previous, log.exploring(), lambda: earlier) for event in prompts)
        return [about_pick(chosen.pick.option.name) for chosen in picks if chosen and chosen.pick.says_more]

    def _earlier(self, turn_id: str) -> list[Exchange]:
        """The turns before this one. What the agent said to Historian is no reply to the user."""
        exchanges: list[Exchange] = []
        for event in self.journal.before(self.session.id, self.seq, ["prompt", "turn_end"], _EVENTS_RECALLED):
            if event.id == turn_id:
                break
            if event.id in self.session.rewound:
                continue
            if event.type == "prompt":
                exchanges.append(Exchange(event.text, ""))
            elif not event.continued:
                exchanges[-1:] = [Exchange(exchanges[-1].prompt if exchanges else "", event.text)]
        return exchanges

    def _said_before(self, turn_id: str) -> list[str]:
        prompts = self.journal.before(self.session.id, self.seq, ["prompt"], REMEMBERED)
        calls = self.journal.before(self.session.id, self.seq, ["tool_end"], _CALLS_SEARCHED)
        typed = [text for event in calls if event.call for text in typed_into(event.call)]
        return [*(event.text for event in prompts if event.id != turn_id), *typed]

    def _open(self, question: OpenQuestion, stops: bool) -> Question | None:
        self.session.questions.append(question)
        if self._began == self.session.turn_began:  # a judge's verdict can arrive turns later
            self.session.inquired = True
        if not stops:
            return None
        question.asked, question.direct = self.mark(), True
        self.session.last_prolonged = self.session.turns
        return Question(id=question.id, text=question.text)

    def _may_prolong(self) -> bool:
        return self.attended and self.live and self._is_rested() and not self.session.inquired

    def _is_rested(self) -> bool:
        session, every = self.session, self._settings.question_every
        return every > 0 and (
            session.last_prolonged is None or session.turns - session.last_prolonged >= every
        )

    def _answer(self, question: OpenQuestion, given: str) -> Answer:
        if given or not question.asked:
            return Answer(text=given, direct=bool(given))
        if self._written_since(question.asked):
            return Answer(recorded=True)
        if not question.direct:
            return Answer(declined=True)  # it saw the note, and has the last word
        later = self.journal.between(self.session.id, question.asked.seq, self.seq)[1:]
        said = [
            each.event for each in later if each.event.type in ("message", "turn_end") and each.event.text
        ]
        first = min(said, key=lambda event: event.time, default=None)
        only_talk = not any(each.event.type in ("tool_start", "tool_end") for each in later)
        return Answer(text=first.text if first else "", direct=only_talk)

    def _written_since(self, mark: Mark) -> list[Entry]:
        return newest_revisions(
            stored.entry
            for stored in self.workspace.ledger.changed_since(mark.change)
            # A tool call that no hook reported has no session.
            if stored.entry.revised >= mark.time and stored.owner.session in (self.session.id, "")
            if stored.state != "dropped"
        )

    def _context(self, turn_id: str = "") -> Context:
        return Context(
            log=self.workspace.writer("model", self.session.id, turn_id or self.session.turn_id).log,
            settings=self._settings,
            chat=self.session.chat if self.attended and self._settings.check_ins else None,
            recorded=self._written_since(self._began) if self._began else [],
            said_before=cache(partial(self._said_before, turn_id)),
            earlier=cache(partial(self._earlier, turn_id)) if turn_id else tuple,
        )


def commit_just_made(repository: Repository, turn: Turn) -> str:
    """The commit that already holds this turn's work, if one does."""
    acts = [call for call in turn.calls if call.ok and (call.kind == "edit" or makes_commit(call.command))]
    return repository.head()[:12] if acts and acts[-1].kind != "edit" else ""
