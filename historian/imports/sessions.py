"""Running past sessions through the agent graph."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from historian.agents import scout
from historian.agents.rules.chat_filter import REMEMBERED, said_in
from historian.agents.state import Context, Finding
from historian.entries import working_log
from historian.entries.graph_runner import GraphRunner
from historian.entries.stored_log import BlankLog, StoredLog
from historian.imports.transcripts import Transcript
from historian.judges import usage
from historian.judges.factory import make_judge
from historian.protocols.text.redaction import redact_model
from historian.protocols.transcripts.records import Skipped
from historian.protocols.turns import Turn
from historian.storage.imports import ImportedTurns
from historian.storage.pauses import Pauses
from historian.workspace import Workspace

if TYPE_CHECKING:
    pass


class Importer:
    def __init__(self, ws: Workspace, transcripts: Sequence[Transcript], dry_run: bool) -> None:
        self.ws = ws
        self.transcripts = transcripts
        self.dry_run = dry_run
        self.has_judge = ws.settings.judge != "agent"
        self.done = None if dry_run else ImportedTurns(ws.repository.state_dir)
        self.pauses = Pauses(ws.repository.state_dir)
        self.skipped = Skipped()
        self.read = 0
        self.seen_before = 0
        self.unjudged = 0
        self.why_unjudged = ""

    def estimate(self) -> usage.Usage:
        """What the model judge would use on the turns that it has not read yet."""
        from historian.judges.factory import estimate

        turns = (turn for each in self.transcripts for turn, _ in each.turns(Skipped()))
        return estimate(
            self.ws, (turn for turn in turns if self._is_for_judge(turn) and not self._is_done(turn))
        )

    def findings(self, on_progress: Callable[[int], None]) -> Iterator[tuple[str, Turn, "Finding"]]:
        """Each finding with its source and turn. `on_progress` is told the bytes read so far."""
        pass

        pipeline = Pipeline(self.ws, dry_run=self.dry_run)
        judge = pipeline.judge
        try:
            for source, turn in self._new_turns(on_progress):
                before = judge.turns_read if judge else 0
                found = pipeline.import_turn(turn, self._lasting_path(source))
                judged = judge is not None and judge.turns_read > before
                self.why_unjudged = judge.why_unread if judge else ""
                self._finish(turn, judged=judged or not self._is_for_judge(turn))
                yield from ((source, turn, finding) for finding in found)
        finally:
            pipeline.finish()

    def _new_turns(self, on_progress: Callable[[int], None]) -> Iterator[tuple[str, Turn]]:
        finished = 0
        for transcript in self.transcripts:
            for turn, position in transcript.turns(self.skipped):
                if self._is_done(turn):
                    self.seen_before += 1
                else:
                    yield transcript.source, turn
                on_progress(finished + position)
            finished += transcript.size
            on_progress(finished)

    def _lasting_path(self, source: str) -> str:
        """A path by which `show --source` finds the transcript from any folder."""
        path = Path(source).resolve()
        for folder, prefix in ((self.ws.repository.root, ""), (Path.home(), "~/")):
            if path.is_relative_to(folder.resolve()):
                return f"{prefix}{path.relative_to(folder.resolve())}"
        return str(path)

    def _is_done(self, turn: Turn) -> bool:
        return self.done is not None and self.done.has(turn, judged=self.has_judge)

    def _is_for_judge(self, turn: Turn) -> bool:
        return not (scout.is_empty(turn) or (turn.started and self.pauses.covers(turn.started)))

    def _finish(self, turn: Turn, judged: bool) -> None:
        self.read += 1
        self.unjudged += self.has_judge and not judged
        if self.done:
            self.done.add(turn, judged)


__all__ = ["Finding", "Pipeline"]


class Pipeline:
    def __init__(self, workspace: Workspace, dry_run: bool = False) -> None:
        self._workspace = workspace
        self._dry_run = dry_run
        self.judge = make_judge(workspace)
        self._runner = GraphRunner()
        self._pauses = Pauses(workspace.repository.state_dir)
        self._said: deque[str] = deque(maxlen=REMEMBERED)
        if not dry_run:
            working_log.read_back(workspace)
            workspace.history.refresh()

    def import_turn(self, turn: Turn, source: str) -> list[Finding]:
        said_before = tuple(self._said)
        self._said += said_in(turn)
        if turn.started and self._pauses.covers(turn.started):
            return []
        context = Context(
            log=BlankLog() if self._dry_run else StoredLog(self._workspace),
            policy=self._workspace.settings,
            turn=redact_model(turn),
            moment="import",
            judge=self.judge,
            said_before=lambda: said_before,
            source=source,
        )
        return self._runner.start(context)["findings"]

    def finish(self) -> None:
        if not self._dry_run:
            working_log.refresh(self._workspace)
