"""Takes a live session's turns to the graph, and keeps its questions until they are answered."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Literal

from historian.agents.interviewer import about_pick, with_next_prompt
from historian.agents.ports import Exchange, Judge, JudgeUnavailable
from historian.agents.rules.chat_filter import REMEMBERED, typed_into
from historian.agents.rules.signals import chosen_by
from historian.agents.state import Answer, Context, State
from historian.commits import pending
from historian.protocols.entry import Entry, new_token, newest_revisions, now
from historian.protocols.events import Question
from historian.protocols.text.shell import makes_commit
from historian.protocols.turns import Turn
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

    def __post_init__(self) -> None:
        self._began, self._settings = self.session.turn_began, self.workspace.repository.settings

    def mark(self) -> Mark:
        return Mark(self.seq, self.workspace.ledger.last_change(), now())

    def read_turn(
        self, turn: Turn, moment: Literal["turn", "commit"], may_stop: bool = True
    ) -> Question | None:
        """Run a turn through the graph. Returns a question that is worth stopping the agent for."""
        context, thread = self._turn_context(turn, moment), new_token()
        context.may_prolong = may_stop and self._may_prolong()
        return self._follow_up(self.runner().start(context, thread), context, thread, self.session.inquired)

    def judge_turn(self, turn: Turn, judge: Judge, lock: AbstractContextManager[object]) -> None:
        """The same with a model, from a thread that does not hold `lock`. Raises JudgeUnavailable."""
        with lock:
            context, thread = self._turn_context(turn, "turn"), new_token()
            context.judge, context.lock = judge, lock
            runner, already_asked = self.runner(), self.session.inquired
        state = runner.start(context, thread)
        with lock:
            self._follow_up(state, context, thread, already_asked)
        if "unjudged" in state:
            raise JudgeUnavailable(state["unjudged"])

    def _turn_context(self, turn: Turn, moment: Literal["turn", "commit"]) -> Context:
        context = self._context(turn.id)
        context.turn, context.moment, context.describes = turn, moment, self._commit_just_made(turn)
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

    def take_waiting(self) -> str:
        """The questions that go to the agent with the next prompt, instead of stopping it."""
        waiting = [question for question in self.session.questions if not question.asked]
        for question in waiting:
            question.asked = self.mark()
        return "\n".join([*(with_next_prompt(question.text) for question in waiting), *self._about_pick()])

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
            context.committing = pending.here(self.workspace.repository, self.workspace.ledger)
        if not context.committing or not context.chat or not self.live:
            return ""
        return self.runner().start(context, new_token()).get("confirm", "")

    def _about_pick(self) -> list[str]:
        """A note if this prompt picks from a menu and may say why. A model judge needs none."""
        if self._settings.judge != "agent":
            return []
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
        session, every = self.session, self._settings.question_every
        rested = session.last_prolonged is None or session.turns - session.last_prolonged >= every
        return self.attended and self.live and every > 0 and rested and not session.inquired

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

    def _commit_just_made(self, turn: Turn) -> str:
        """The commit that already holds this turn's work, if one does."""
        acts = [
            call for call in turn.calls if call.ok and (call.kind == "edit" or makes_commit(call.command))
        ]
        return self.workspace.repository.head()[:12] if acts and acts[-1].kind != "edit" else ""
