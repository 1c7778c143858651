"""Finds the commits that were just made in this work tree. Those that were pulled are left to `mine`."""

import re
import time

from historian.git.repository import Repository
from historian.storage.ledger import Ledger

_MOST = 20
_RECENT_SECONDS = 24 * 3600
_MADE_HERE = re.compile(r"^(\w+) \S*@\{(\d+)\} (?:commit(?: \(amend\))?|revert):", re.M)


def made_here(repository: Repository, ledger: Ledger) -> list[str]:
    """Empty once the newest is mined. The reflog also has the commits made while the sidecar was down."""
    if not repository.settings.mine_commits:
        return []
    log = ("-c", "log.showSignature=false", "log", "-g", f"-{_MOST}", "--date=unix", "--format=%H %gd %gs")
    made = _MADE_HERE.findall(repository.git(*log, "HEAD", "--", check=False))
    ids = list(dict.fromkeys(id_ for id_, when in made if time.time() - int(when) < _RECENT_SECONDS))
    return [] if ids[:1] == [ledger.seen.work_tree(repository.worktree).mined] else ids
