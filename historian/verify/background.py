"""What the sidecar does after a commit: it sees whether there is work, and leaves that to a process."""

import subprocess
from pathlib import Path

from historian import launcher
from historian.mining.recent import made_here
from historian.protocols.errors import HistorianError
from historian.verify.proof import position_now, proofs
from historian.workspace import Workspace

_WAIT_SECONDS = 2

_running: dict[Path, subprocess.Popen[bytes]] = {}


def after_commit(ws: Workspace) -> bool:
    """Call it on a refreshed history. True if work may be left: then call it again."""
    root = ws.repository.root
    if root not in _running:
        if not _has_work(ws):
            return False
        _running[root] = subprocess.Popen(
            [*launcher.python("historian.verify.background_check"), str(root)],
            cwd="/",
            env=ws.repository.env,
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


def _has_work(ws: Workspace) -> bool:
    before = proofs(ws).position()
    after, _ = position_now(ws, before)
    has_entries = after.cursor > 0
    return (has_entries and after != before) or bool(made_here(ws))
