"""Journals each event, acts on it, and sees that a failure costs no more than that event."""

import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import structlog

from historian.advice import related
from historian.agents.interviewer import with_next_prompt
from historian.entries import working_log
from historian.git.repository import Repository
from historian.install import own_settings
from historian.protocols import holds
from historian.protocols.clients.registry import ADAPTERS
from historian.protocols.errors import HistorianError, in_words
from historian.protocols.events import Event, Reply, decode_event
from historian.protocols.text import redaction
from historian.sidecar import control, left_pending, log_edits, rewinds
from historian.sidecar.advice import advise, is_advised, joined
from historian.sidecar.background import Worker, check_after_commit
from historian.sidecar.chat_commands import off_the_record
from historian.sidecar.conversation import Conversation, needs_session
from historian.sidecar.intake import redacted
from historian.sidecar.judging import Judging
from historian.sidecar.turn_runner import TurnRunner
from historian.sidecar.worktrees import Worktrees
from historian.storage.faults import Faults
from historian.storage.journal import Journal, Session
from historian.storage.ledger import Ledger
from historian.storage.pauses import Pauses
from historian.storage.spool import Spool
from historian.storage.told import Owed, Words
from historian.workspace import Workspace

if TYPE_CHECKING:
    from historian.entries.graph_runner import GraphRunner

MAX_TURN_EVENTS_A_MINUTE = 3000
_PRUNE_EVERY = 1000

log = structlog.get_logger()


class Service:
    """Callers hold `lock`."""

    def __init__(self, repository: Repository) -> None:
        self.state_dir = repository.state_dir
        self.build = control.build()
        self.lock = threading.Lock()
        self.faults = Faults(self.state_dir)
        self.worktrees = Worktrees(repository)
        self.journal = Journal(self.state_dir)
        self._pauses = Pauses(self.state_dir)
        self._spool = Spool(self.state_dir)
        self._sessions: WeakValueDictionary[str, Session] = WeakValueDictionary()
        self._rate: Counter[tuple[str, int]] = Counter()
        self._prune_at = 0
        self._has_libraries = threading.Event()
        self._runner = cache(self._load_runner)
        self.judging = Judging(
            self.journal, self.worktrees, self.lock, self._runner, self.session, self.report
        )
        self._updater = Worker("update", self.report)
        self._syncer = Worker("sync", self.report)  # a dead network must not hold up the index
        self._updater_worktrees = Worktrees(repository)

    @property
    def busy(self) -> bool:
        workers = (self.judging.worker, self.judging.quick_worker, self._updater, self._syncer)
        return any(worker.backlog for worker in workers)

    def recover(self) -> None:
        """Finish what an earlier sidecar left, and start loading what the first turn will need."""
        repository = self.worktrees.around("").repository
        related.start_loading(repository)
        self.update_in_background(repository.root)
        self._updater.submit("libraries", partial(_load_libraries, self._has_libraries))
        for seq, event in self.journal.unfinished():
            self._act(event, seq, live=False)
        self.deliver_spool()
        self._prune()
        self.judging.start(self.worktrees.around(""))

    def deliver_spool(self) -> None:
        for data in self._spool.drain():
            try:
                self._store_and_act([decode_event(data)], live=False)
            except HistorianError as error:
                self.report(error)

    def handle(self, events: Sequence[Event], live: bool = True) -> list[Reply]:
        """Raises sqlite3.Error or OSError only if the events could not be stored.

        All are stored before any is acted on, so one that `needs_session` must come alone.
        """
        for event in events:
            if live or event.type != "tool_start":  # or the command may have run already
                self._watch_log(event)
        refusals = list(map(self._refusal, events))
        kept = [redacted(event) for event, refusal in zip(events, refusals, strict=True) if not refusal]
        stored = iter(self._store_and_act(kept, live))
        replies = [refusal or next(stored) for refusal in refusals]
        if live and events and left_pending.is_due(events[-1]):
            replies[-1] = left_pending.added_to(replies[-1], self.worktrees.around(events[-1].cwd))
        return replies

    def tell_later(self, session: str, reply: Reply) -> None:
        """For a reply whose hook has stopped waiting."""
        question = with_next_prompt(holds.request_in(reply.question.text)) if reply.question else ""
        words = Words(joined(reply.context, question), joined(reply.notice, reply.confirm))
        Owed(self.journal.db).add_words(session, words)

    def has_graph(self) -> bool:
        """If not, it is loaded now, and not after the first update, which can take long."""
        if not self._has_libraries.is_set():
            self.judging.quick_worker.submit("libraries", partial(_load_libraries, self._has_libraries))
        return self._has_libraries.is_set()

    def update_in_background(self, root: Path) -> None:
        """The index, the vectors, proofs, mining, the team's copy and the agents' settings files."""

        def update() -> None:
            self._updater_worktrees.reload()
            workspace = self._updater_worktrees.around(str(root))
            workspace.history.refresh()
            more_to_embed = workspace.advisor.warm()
            if check_after_commit(workspace) or more_to_embed:
                self._updater.submit(root, update)  # each works a few seconds at a time
            self._syncer.submit(root, partial(_sync, workspace.repository))

        def remember_settings() -> None:
            own_settings.remember(self._updater_worktrees.around(str(root)).repository)

        self._updater.submit((root, "settings"), remember_settings)
        self._updater.submit(root, update)

    def reopen_journal(self) -> None:
        """After a database error. A damaged journal is set aside; a read-only one may be writable again."""
        with suppress(sqlite3.Error, OSError):
            self.journal.db.check()
            self._runner.cache_clear()

    def report(self, error: Exception) -> None:
        expected = isinstance(error, HistorianError | OSError | sqlite3.Error)
        log.error("fault", error=str(error), exc_info=None if expected else error)
        summary = in_words(error) if expected else "an unexpected error; the sidecar's log has the details"
        self.faults.report(redaction.redact(summary))

    def _watch_log(self, event: Event) -> None:
        """Also during a pause, since it stores nothing of the chat."""
        if (folder := log_edits.folder_to_watch(event)) is not None:
            try:
                log_edits.watch(event, self.worktrees.around(folder))
            except (HistorianError, OSError, sqlite3.Error) as error:
                self.report(error)

    def _refusal(self, event: Event) -> Reply | None:
        if reply := off_the_record(event, self._pauses):
            return reply
        if needs_session(event) and self._too_fast(event.session):
            return Reply(
                id=event.id, error=f"over {MAX_TURN_EVENTS_A_MINUTE} turns and decisions in a minute"
            )
        return None

    def _store_and_act(self, events: Sequence[Event], live: bool) -> list[Reply]:
        if not events:
            return []
        with self.journal.db.reopen_if_replaced().transaction():
            places = [
                0 if _is_only_advised(e) else self.journal.append(e, done=not needs_session(e))
                for e in events
            ]
        replies = [
            Reply(id=event.id) if seq is None else self._act(event, seq, live)
            for event, seq in zip(events, places, strict=True)
        ]
        if any(seq and seq >= self._prune_at for seq in places):
            self._prune()
        return replies

    def _act(self, event: Event, seq: int, live: bool) -> Reply:
        reply = Reply(id=event.id)
        try:
            if needs_session(event):
                self.worktrees.reload()
                reply = self._converse(event, seq, live).model_copy(update={"id": event.id})
            if live and event.type != "message":
                reply = self._with_advice(reply, event)
            elif is_advised(event):
                Owed(self.journal.db).add_event(event)
        except Exception as error:
            if isinstance(error, HistorianError) and event.type in ("decision", "answer") and live:
                reply = Reply(id=event.id, error=str(error))
            else:
                self.report(error)
            if isinstance(error, sqlite3.OperationalError | OSError):
                return reply  # a full disk or a held lock: the next sidecar tries again
            if isinstance(error, sqlite3.DatabaseError):
                self.reopen_journal()
        if needs_session(event):
            self.journal.finish(seq)
        return reply

    def _converse(self, event: Event, seq: int, live: bool) -> Reply:
        workspace = self.worktrees.around(event.cwd)
        session = self.session(event.session)
        session.root = str(workspace.repository.root)
        self.with_log(working_log.read_back, workspace)
        rewinds.follow(self.journal, workspace.ledger, session, event, seq, live)
        workspace.history.refresh_pending()
        turns = TurnRunner(workspace, self.journal, self._runner, session, seq, event.attended, live)
        conversation = Conversation(event, seq, live, session, workspace, self.journal, turns, self.judging)
        try:
            reply = conversation.respond()
            rewinds.settle(workspace.ledger, session)
        finally:
            self.journal.save_session(session, workspace.repository.worktree)
        if live:  # writing the file takes git's lock, which is safe only while a hook is waiting
            self.with_log(working_log.refresh, workspace)
        log.info(event.type, session=session.id, live=live, asked=bool(reply.question))
        return reply

    def session(self, id_: str) -> Session:
        """The one that the judge's thread may still hold, so that neither overwrites the other's changes."""
        session = self._sessions[id_] = self._sessions.get(id_) or self.journal.session(id_)
        return session

    def _with_advice(self, reply: Reply, event: Event) -> Reply:
        workspace = self.worktrees.around(event.cwd)
        advice = advise(event, workspace, partial(self.judging.doubt, workspace))
        talking = event.attended and event.type in ("session_start", "prompt", "turn_end")
        fault = self.faults.take_unshown() if talking else ""
        notice = joined(reply.notice, advice.notice, fault and f"Historian had a problem: {fault}")
        if not (notice or advice.context):
            return reply
        context = joined(reply.context, advice.context)
        return reply.model_copy(update={"context": context, "notice": notice if event.attended else ""})

    def with_log(self, action: Callable[[Repository, Ledger], object], workspace: Workspace) -> None:
        """A log that cannot be read or written must not stop the recording."""
        try:
            action(workspace.repository, workspace.ledger)
        except (HistorianError, OSError) as error:
            self.report(error)

    def _too_fast(self, session: str) -> bool:
        minute = int(time.monotonic() // 60)
        if (session, minute) not in self._rate:
            self._rate = Counter({key: count for key, count in self._rate.items() if key[1] == minute})
        self._rate[session, minute] += 1
        return self._rate[session, minute] > MAX_TURN_EVENTS_A_MINUTE

    def _prune(self) -> None:
        """Also ends the sessions that left a question open, which frees their checkpoints."""
        self._prune_at = self.journal.last() + _PRUNE_EVERY
        for session in self.journal.abandoned_sessions():
            ending = Event(type="session_end", session=session.id, cwd=session.root)
            self._store_and_act([ending], live=False)
        self.journal.prune(self.worktrees.around("").repository.settings.keep_turns_days)

    def _load_runner(self) -> "GraphRunner":
        from historian.entries.graph_runner import GraphRunner  # late: LangGraph is slow to load

        return GraphRunner(self.state_dir, self.journal.open_questions())


def _sync(repository: Repository) -> None:
    from historian.team.background import sync_if_due  # late, for start-up time

    workspace = Workspace(repository)
    sync_if_due(workspace.repository, workspace.ledger, workspace.history)


def _load_libraries(done: threading.Event) -> None:
    try:
        import historian.entries.graph_runner  # noqa: F401

        redaction.warm()
    finally:
        done.set()


def _is_only_advised(event: Event) -> bool:
    """An agent reads many files. Stored, they would crowd its edits out of the turn."""
    is_read = event.type == "tool_end" and event.call and event.call.kind == "read"
    return event.type == "subagent_start" or bool(is_read and event.client in ADAPTERS)
