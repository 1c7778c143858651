"""What the sidecar does after a commit: it sees whether there is work, and leaves that to a process."""

import subprocess
from pathlib import Path

from historian import launcher
from historian.git.repository import Repository
from historian.mining.recent import made_here
from historian.protocols.errors import HistorianError
from historian.search.history import History
from historian.storage.ledger import Ledger
from historian.verify.proof import Proofs, position_now

_WAIT_SECONDS = 2

_running: dict[Path, subprocess.Popen[bytes]] = {}


def check_after_commit(repository: Repository, ledger: Ledger, history: History, proofs: Proofs) -> bool:
    """Call it on a refreshed history. True if work may be left: then call it again."""
    root = repository.root
    if root not in _running:
        if not _has_work(repository, ledger, history, proofs):
            return False
        _running[root] = subprocess.Popen(
            [*launcher.python("historian.sidecar.background_check"), str(root)],
            cwd="/",
            env=repository.env,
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
