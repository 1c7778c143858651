"""Past turns, through the same graph as live ones."""

from collections import deque

from historian.agents.state import Context, Finding
from historian.agents.user_words import REMEMBERED, said_in
from historian.git import working_log
from historian.graph_runner import GraphRunner
from historian.judges.factory import make_judge
from historian.notebook import BlankNotebook, WorkspaceNotebook
from historian.protocols.redaction import redact_model
from historian.protocols.turns import Turn
from historian.storage.pauses import Pauses
from historian.workspace import Workspace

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
            notebook=BlankNotebook() if self._dry_run else WorkspaceNotebook(self._workspace),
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
