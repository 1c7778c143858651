"""Running past sessions through the agent graph."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from historian.agents import scout
from historian.agents.rules.chat_filter import REMEMBERED, said_in
from historian.agents.state import Context, Finding, State
from historian.entries import rewinds, working_log
from historian.entries.stored_log import BlankLog, StoredLog
from historian.git.repository import Repository
from historian.imports.past_turns import (
    OnTheRecord,
    digest_of,
    mark_read,
    portable_path,
    rules_drafts,
    timestamp_of,
    was_judged_live,
    was_read,
)
from historian.imports.transcripts import Transcript
from historian.judges import model_judge, usage
from historian.protocols.text.redaction import redact_model
from historian.protocols.transcripts.records import Skipped
from historian.protocols.turns import Turn
from historian.search.history import History
from historian.storage.ledger import Ledger
from historian.storage.pauses import Pauses


@dataclass
class Importer:
    repository: Repository
    ledger: Ledger
    history: History
    transcripts: Sequence[Transcript]
    dry_run: bool

    def __post_init__(self) -> None:
        self.has_judge = self.repository.settings.calls_model
        self.record, self.skipped = OnTheRecord(Pauses(self.repository.state_dir)), Skipped()
        self.read = self.seen_before = self.unjudged = 0
        self.why_unjudged = ""
        self.taken_back = 0
        self._rewound: dict[str, set[str]] = {}  # by session, the turns of the stretch being read
        self._rewound_sessions: set[str] = set()

    def estimate(self) -> usage.Usage:
        """What the model judge would use on the turns that it has not read yet."""
        turns = (turn for each in self.transcripts for turn, _ in each.turns(Skipped()))
        unread = (turn for turn in turns if self._is_for_judge(turn) and not self._is_done(turn))
        return model_judge.estimate(self.repository, unread)

    def findings(self, on_progress: Callable[[int], None]) -> Iterator[tuple[str, Turn, Finding]]:
        """Each finding with its source and turn. `on_progress` is told the bytes read so far."""
        from historian.entries.graph_runner import GraphRunner  # late: importing documents needs no graph

        repository, ledger = self.repository, self.ledger
        graph, judge = GraphRunner(), model_judge.make_judge(repository)
        said: deque[str] = deque(maxlen=REMEMBERED)
        if not self.dry_run:
            working_log.read_back(repository, ledger)
            self.history.refresh()
        try:
            for source, turn, shown in self._new_turns(on_progress):
                state: State = {}
                if shown:
                    stored = StoredLog(repository, ledger, self.history, turn.session, turn.id, past=True)
                    log = BlankLog() if self.dry_run else stored
                    shown = redact_model(shown if judge else shown.model_copy(update={"before": ()}))
                    context = Context(log, repository.settings, shown, "import", judge)
                    context.said_before, context.source = (
                        partial(tuple, said),
                        portable_path(repository, source),
                    )
                    context.timestamp = timestamp_of(turn, source)
                    replaced = rules_drafts(ledger, turn) if judge and not self.dry_run else []
                    state = graph.start(context)
                    ledger.drafts.delete([] if state.get("unjudged") else replaced)
                said += said_in(turn)
                self.why_unjudged = state.get("unjudged") or self.why_unjudged
                unjudged = state.get("unjudged") or (self._is_for_judge(turn) and not judge)
                self._finish(turn, judged=not unjudged)
                for finding in state.get("findings", []):
                    yield source, turn, _as_rewound(finding) if turn.rewound else finding
        finally:
            self._take_back()
            for session in self._rewound_sessions:
                rewinds.withdraw_repeated(ledger, session)
            if not self.dry_run:
                working_log.refresh(repository, ledger)

    def _new_turns(self, on_progress: Callable[[int], None]) -> Iterator[tuple[str, Turn, Turn | None]]:
        """Each with what is on the record of it."""
        finished = 0
        for transcript in self.transcripts:
            for turn, position in transcript.turns(self.skipped):
                if turn.rewound:
                    self._rewound.setdefault(turn.session, set()).add(turn.id)
                elif self._rewound:
                    self._take_back()
                shown = self.record.part_of(turn)
                if self._is_done(turn):
                    self.seen_before += 1
                else:
                    yield transcript.source, turn, shown
                on_progress(finished + position)
            finished += transcript.size
            on_progress(finished)

    def _take_back(self) -> None:
        """Rewound turns are read like any other, maybe by an earlier import, and undone before the next."""
        while self._rewound and not self.dry_run:
            session, turns = self._rewound.popitem()
            self.taken_back += len(rewinds.take_back(self.ledger, session, turns))
            self._rewound_sessions.add(session)
        self._rewound.clear()

    def _is_done(self, turn: Turn) -> bool:
        """With a model as the judge, a turn that only the rules have read does not count."""
        if self.dry_run:
            return False
        return was_read(self.ledger, digest_of(turn), self.has_judge) or was_judged_live(self.ledger, turn)

    def _is_for_judge(self, turn: Turn) -> bool:
        return self.record.covers(turn) and not scout.is_empty(turn)

    def _finish(self, turn: Turn, judged: bool) -> None:
        self.read += 1
        self.unjudged += self.has_judge and not judged
        if not self.dry_run:
            mark_read(self.ledger, digest_of(turn), judged)


def _as_rewound(finding: Finding) -> Finding:
    if finding.kind == "exploring" or finding.state == "unchanged":
        return finding.model_copy(update={"state": "unchanged", "interrupts": False})
    quotes = (rewinds.question(finding.title), *finding.quotes)
    return Finding(kind="backtrack", interrupts=False, title=finding.title, quotes=quotes, state="draft")
