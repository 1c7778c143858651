"""Queues running sessions' turns for a model judge, and takes what it finds to the graph."""

import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from historian.agents import scout
from historian.agents.ports import Judge, JudgeUnavailable
from historian.git import worktree
from historian.git.commits import is_ancestor, read_log, resolve
from historian.git.repository import Repository
from historian.imports.past_turns import mark_judged_live
from historian.imports.source_turns import journal_turn, said_before
from historian.judges import doubts
from historian.judges.reading import Reader
from historian.judges.usage import SHARE_FOR_QUESTIONS
from historian.mining import drafting
from historian.protocols.entry import now
from historian.protocols.events import Event
from historian.protocols.text.redaction import redact_model
from historian.protocols.turns import Turn
from historian.sidecar import rewinds
from historian.sidecar.advice import request_of
from historian.sidecar.background import Worker
from historian.sidecar.live_turns import LiveTurn, once_in_transcript, turn_so_far
from historian.sidecar.turn_runner import TurnRunner, commit_just_made
from historian.sidecar.worktrees import Worktrees
from historian.storage.jobs import MAX_LIVE_JOBS, Job, Jobs, Lane
from historian.storage.journal import Journal, Session
from historian.storage.mod_state import ModState, call_mod
from historian.storage.pauses import Pauses
from historian.storage.told import Words
from historian.workspace import Workspace

if TYPE_CHECKING:
    from historian.entries.graph_runner import GraphRunner

MAX_BACKLOG = 20
_OVERDUE_SECONDS = 300
_COMMITS_SEARCHED = 50
Lock = AbstractContextManager[object]


@dataclass
class Judging:
    """Callers hold `lock`. The judge's thread takes it for each step but the call to the model."""

    journal: Journal
    worktrees: Worktrees
    lock: Lock
    runner: Callable[[], "GraphRunner"]
    session: Callable[[str], Session]
    report: Callable[[Exception], None]

    def __post_init__(self) -> None:
        self.jobs = Jobs(self.journal.db)
        self.worker = Worker("judge", self.report)
        self.quick_worker = Worker("doubts", self.report)  # a doubt must not wait behind a long turn

    def reads(self, workspace: Workspace, session: str) -> bool:
        repository = workspace.repository
        if repository.settings.judge == "client":
            return session in ModState.load(repository.state_dir).sessions
        return repository.settings.calls_model

    def is_keeping_up(self, workspace: Workspace, session: str) -> bool:
        """If not, the coding agent is asked as it would be with no judge."""
        repository = workspace.repository
        if not self.reads(workspace, session) or self.jobs.count("live", session) >= MAX_BACKLOG:
            return False
        is_held = repository.settings.judge == "client" and ModState.load(repository.state_dir).hold
        return not is_held and not self.jobs.count("live", session, _OVERDUE_SECONDS)

    def add(self, workspace: Workspace, session: Session, event: Event, live: LiveTurn) -> None:
        """Queue the turn, or what has followed the part that was queued before a commit."""
        repository, (turn, first, last) = workspace.repository, live
        if not self.reads(workspace, session.id) or self.jobs.count("live") >= MAX_LIVE_JOBS:
            return
        if session.judged_to >= max(first, 1):
            first = session.judged_to + 1
            rest = journal_turn(self.journal, session.id, first, last)
            turn = turn.model_copy(update={"previous": "", "prompt": "", "steps": rest.steps})
        commit = event.call if event.type == "tool_start" else None
        if commit:
            session.judged_to = last
        if scout.is_empty(turn):
            return
        steps = (*turn.steps, redact_model(commit)) if commit else turn.steps  # its message may say why
        before = said_before(self.journal, session, first)
        # A turn that was interrupted had no final message.
        said = (each.text for each in reversed(before) if turn.prompt and each.speaker == "agent")
        story = {"steps": steps, "before": before, "previous": next(said, turn.previous)}
        has_just_ended = commit or event.type == "turn_end"  # else it was cut off, perhaps long ago
        job = Job(
            kind="turn",
            root=str(repository.root),
            turn=turn.model_copy(update=story),
            describes="" if commit else commit_just_made(repository, turn),
            moment="commit" if commit else "turn",
            seq=last,
            began=session.turn_began,
            attended=event.attended,
            head=repository.head() if commit else "",
            since=int((event.time if has_just_ended else turn.started or event.time).timestamp()),
            branch=repository.branch,
        )
        self.jobs.add(f"turn {event.id}", job)
        self.start(workspace)

    def before_commit(self, workspace: Workspace, event: Event) -> bool:
        """Queue the turn so far, ahead of the hook that announces its commit. True if that should wait."""
        session, pauses = self.session(event.session), Pauses(workspace.repository.state_dir)
        if not (session.turn_open and self.reads(workspace, session.id)) or pauses.covers(event.time):
            return False
        worth_waiting = self.is_keeping_up(workspace, session.id)
        turn = turn_so_far(self.journal, pauses, session, once_in_transcript(event), self.journal.last() + 1)
        with self.journal.db.transaction():
            self.add(workspace, session, event, turn._replace(last=self.journal.last()))
            self.journal.save_session(session, workspace.repository.worktree)
        return worth_waiting and self.jobs.count("live", session.id) > 0

    def doubt(self, workspace: Workspace, event: Event, revisions: Sequence[str]) -> None:
        """Ask whether a prompt or plan brings back a dead end of these entries, if a user is there."""
        repository, told = workspace.repository, workspace.advisor.told
        is_heard = event.attended and self.reads(workspace, event.session)
        if not is_heard or event.id in told.keys(event.session, "doubted"):
            return
        told.add(event.session, "doubted", [event.id])
        turn = Turn(session=event.session, prompt=request_of(event), started=event.time)
        job = Job(kind="doubt", root=str(repository.root), turn=turn, doubted=tuple(revisions))
        self.jobs.add(f"doubt {event.id}", job)
        if repository.settings.calls_model:
            self.quick_worker.submit("quick", partial(self._work, "quick"))
        else:
            call_mod(repository.state_dir)

    def settle_doubt(self, job: Job, judge: Reader, workspace: Workspace) -> None:
        """Raises JudgeUnavailable. A warning that comes long after its prompt would only puzzle."""
        advisor, session = workspace.advisor, job.turn.session
        if job.kind == "pick":
            advisor.owed.add_words(session, Words(json.dumps(doubts.pick(judge, job.question))))
        elif job.turn.started and (now() - job.turn.started).total_seconds() < _OVERDUE_SECONDS:
            advisor.owed.add_words(
                session, advisor.guard.confirm(session, job.turn.prompt, job.doubted, judge)
            )

    def start(self, workspace: Workspace) -> None:
        """Have the judge's thread work through the queue, if Historian calls the model itself."""
        if workspace.repository.settings.calls_model:
            self.worker.submit("live", partial(self._work, "live"))

    def read(self, job: Job, judge: Judge, lock: Lock | None = None) -> None:
        """Raises JudgeUnavailable. With no `lock`, the caller holds it, and the mod can put a question."""
        with lock or nullcontext():
            workspace, session = self.worktrees.around(job.root), self.session(job.turn.session)
            repository, ledger = workspace.repository, workspace.ledger
            job = job.model_copy(update={"describes": job.describes or _commit_since(repository, job)})
            turns, change = self._turns(job, session), ledger.last_change()
        question, failure = turns.judge_turn(job, judge, lock or nullcontext(), can_ask_aside=not lock)
        with lock or nullcontext():
            if question:
                asked = {"kind": "question", "thread": question.id, "question": question.text}
                asked_of = job.turn.model_copy(update={"steps": (), "before": (), "earlier_edits": ()})
                self.jobs.add(f"question {question.id}", job.model_copy(update=asked | {"turn": asked_of}))
            if job.turn.started and not failure:
                mark_judged_live(ledger, session.id, job.turn.started)
            self._settle(workspace, session, job, change)
        if failure:
            raise JudgeUnavailable(failure)

    def is_open(self, question: Job) -> bool:
        return any(each.id == question.thread for each in self.session(question.turn.session).questions)

    def answer(self, question: Job, text: str) -> None:
        workspace, session = self.worktrees.around(question.root), self.session(question.turn.session)
        turns, change = self._turns(question, session), workspace.ledger.last_change()
        turns.close_questions(
            lambda each: each.id == question.thread, text, check_in=question.moment == "turn"
        )
        self._settle(workspace, session, question, change)

    def _turns(self, job: Job, session: Session) -> TurnRunner:
        workspace = self.worktrees.around(job.root)
        return TurnRunner(
            workspace, self.journal, self.runner, session, job.seq, job.attended, False, job.began
        )

    def _settle(self, workspace: Workspace, session: Session, job: Job, change: int) -> None:
        """The user may have rewound the turn, or left its branch, while the model was reading."""
        repository, ledger = workspace.repository, workspace.ledger
        if repository.branch != job.branch and _has_left(repository, job):
            made = (each for each in ledger.changed_since(change) if each.owner.session == session.id)
            ledger.move([each.entry.revision for each in made], repository.worktree, job.branch)
        if job.describes and ledger.last_change() != change:  # the commit has its entry after all
            ledger.drafts.withdraw(drafting.ORIGIN, [resolve(repository, job.describes)])
        rewinds.settle(ledger, session)
        workspace.history.refresh_pending()
        self.journal.save_session(session, repository.worktree)

    def _work(self, lane: Lane) -> None:
        while True:
            with self.lock:
                queued = next(iter(self.jobs.due(lane)), None)
                job = queued and self.jobs.job(queued)
                judge = job and self.worktrees.around(job.root).judge
            if not (queued and job and judge):
                return
            try:
                if job.kind == "turn":
                    self.read(job, judge, self.lock)
                elif lane == "quick":
                    self._settle_alone(job)
            except Exception as error:
                with self.lock:
                    self.report(error)  # before the job is finished, so that the next hook shows it
            with self.lock:
                self.jobs.finish(queued)

    def _settle_alone(self, job: Job) -> None:
        """With a workspace of its own, it needs no lock. A fault shows when the turn is read."""
        from historian.judges.model_judge import make_judge  # late, for start-up time

        workspace = Workspace.discover(Path(job.root))
        with suppress(JudgeUnavailable):
            if judge := make_judge(workspace.repository, SHARE_FOR_QUESTIONS):
                self.settle_doubt(job, judge, workspace)


def _commit_since(repository: Repository, job: Job) -> str:
    """The commit that took the turn's work before the judge had answered, if there is one."""
    files = [] if job.moment == "commit" else [*filter(None, map(repository.relative, job.turn.edited))]
    if job.moment == "turn" and not files:
        return ""
    span = [
        f"-{_COMMITS_SEARCHED}",
        f"--since=@{job.since}",
        "--ignore-missing",
        "HEAD",
    ]
    span += [f"refs/heads/{job.branch}"] * bool(job.branch) + [f"^{job.head}"] * bool(job.head)
    made = read_log(repository, span, [f":(literal){file}" for file in files])
    return made[-1].id[:12] if made else ""


def _has_left(repository: Repository, job: Job) -> bool:
    """Whether the turn's work stayed on its branch. A branch that was made from there has it too."""
    work = job.describes or f"refs/heads/{job.branch}"
    if job.branch not in worktree.branches(repository):
        return False
    return not is_ancestor(repository, work, "HEAD")
