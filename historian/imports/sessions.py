"""Running past sessions through the agent graph."""

import hashlib
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from historian.agents import scout
from historian.agents.rules.chat_filter import REMEMBERED, said_in
from historian.agents.state import Context, Finding, State
from historian.entries import rewinds, working_log
from historian.entries.stored_log import BlankLog
from historian.entries.writer import Writer
from historian.git.repository import Repository
from historian.imports.transcripts import Transcript
from historian.judges import model_judge, usage
from historian.protocols.entry import header_time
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
        self.has_judge = self.repository.settings.judge != "agent"
        self.pauses, self.skipped = Pauses(self.repository.state_dir), Skipped()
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
            for source, turn in self._new_turns(on_progress):
                state: State = {}
                if not self._is_paused(turn):
                    writer = Writer(repository, ledger, self.history, "model", turn.session, turn.id)
                    log = BlankLog() if self.dry_run else writer.log
                    context = Context(log, repository.settings, redact_model(turn), "import", judge)
                    context.said_before, context.source = partial(tuple, said), self._portable_path(source)
                    context.timestamp = _timestamp(turn, source)
                    state = graph.start(context)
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

    def _new_turns(self, on_progress: Callable[[int], None]) -> Iterator[tuple[str, Turn]]:
        finished = 0
        for transcript in self.transcripts:
            for turn, position in transcript.turns(self.skipped):
                if turn.rewound:
                    self._rewound.setdefault(turn.session, set()).add(turn.id)
                elif self._rewound:
                    self._take_back()
                if self._is_done(turn):
                    self.seen_before += 1
                else:
                    yield transcript.source, turn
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

    def _portable_path(self, source: str) -> str:
        """A path by which `show --source` finds the transcript from any folder."""
        path = Path(source).resolve()
        for folder, prefix in ((self.repository.root, ""), (Path.home(), "~/")):
            if path.is_relative_to(folder.resolve()):
                return f"{prefix}{path.relative_to(folder.resolve())}"
        return str(path)

    def _is_done(self, turn: Turn) -> bool:
        """With a model as the judge, a turn that only the rules have read does not count."""
        query = "SELECT 1 FROM imported_turns WHERE digest = ? AND judged >= ?"
        return not self.dry_run and bool(self.ledger.db.column(query, _digest(turn), self.has_judge))

    def _is_for_judge(self, turn: Turn) -> bool:
        return not (scout.is_empty(turn) or self._is_paused(turn))

    def _is_paused(self, turn: Turn) -> bool:
        return turn.started is not None and self.pauses.covers(turn.started)

    def _finish(self, turn: Turn, judged: bool) -> None:
        self.read += 1
        self.unjudged += self.has_judge and not judged
        if not self.dry_run:
            query = "INSERT OR REPLACE INTO imported_turns VALUES (?, ?)"
            self.ledger.db.execute(query, (_digest(turn), judged))


def _timestamp(turn: Turn, source: str) -> str:
    """Older SpecStory histories have a date only in their names."""
    if turn.started:
        return header_time(turn.started)
    day = re.match(r"\d{4}-\d\d-\d\d", Path(source).name)
    return f"{day[0]} 00:00" if day else "undated"


def _as_rewound(finding: Finding) -> Finding:
    if finding.kind == "exploring" or finding.state == "unchanged":
        return finding.model_copy(update={"state": "unchanged", "interrupts": False})
    quotes = (rewinds.question(finding.title), *finding.quotes)
    return Finding(kind="backtrack", interrupts=False, title=finding.title, quotes=quotes, state="draft")


def _digest(turn: Turn) -> bytes:
    """Turns are known by content, so a moved or copied transcript is not read twice, and one that grew is."""
    # Tool calls are only counted, or a release that parsed them differently would import every turn again.
    start = turn.started.isoformat() if turn.started else turn.session
    words = "\0".join([start, turn.prompt, *turn.messages])
    return hashlib.sha256(f"{len(turn.calls)}\0{words}".encode(errors="replace")).digest()[:16]
