"""Work that no hook may wait for: a thread for it, and the process that checks a new commit."""

import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

from historian import launcher
from historian.git.repository import Repository
from historian.mining.recent import made_here
from historian.protocols.errors import HistorianError
from historian.search.history import History
from historian.storage.ledger import Ledger
from historian.verify.proof import Proofs, position_now
from historian.workspace import Workspace

_WAIT_SECONDS = 2
_running: dict[Path, subprocess.Popen[bytes]] = {}


class Worker:
    def __init__(self, name: str, on_error: Callable[[Exception], None]) -> None:
        self._jobs: SimpleQueue[tuple[object, Callable[[], object]]] = SimpleQueue()
        self._queued: set[object] = set()
        self._working = False
        self._on_error = on_error
        threading.Thread(target=self._work, name=name, daemon=True).start()

    @property
    def backlog(self) -> int:
        return len(self._queued) + self._working

    def submit(self, key: object, job: Callable[[], object]) -> None:
        """Queue a job, unless one with the same key is still waiting."""
        if key not in self._queued:
            self._queued.add(key)
            self._jobs.put((key, job))

    def _work(self) -> None:
        while True:
            key, job = self._jobs.get()
            self._working = True
            self._queued.discard(key)
            try:
                job()
            except Exception as error:
                self._on_error(error)
            self._working = False


def check_after_commit(workspace: Workspace) -> bool:
    """Call it on a refreshed history. True if work may be left: then call it again."""
    root = workspace.repository.root
    if root not in _running:
        if not _has_work(workspace.repository, workspace.ledger, workspace.history, workspace.proofs):
            return False
        _running[root] = subprocess.Popen(
            [*launcher.python("historian.sidecar.background_check"), str(root)],
            cwd="/",
            env=workspace.repository.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
    try:
        _, complaint = _running[root].communicate(timeout=_WAIT_SECONDS)
    except subprocess.TimeoutExpired:
        return True
    if code := _running.pop(root).returncode:
        cause = complaint.decode(errors="replace").strip().rpartition("\n")[2] or f"exit code {code}"
        raise HistorianError(f"Checking the last commit failed: {cause}")
    return True


def _has_work(repository: Repository, ledger: Ledger, history: History, proofs: Proofs) -> bool:
    before = proofs.position()
    after, _ = position_now(repository, history, before)
    has_entries = after.cursor > 0
    return (has_entries and after != before) or bool(made_here(repository, ledger))
