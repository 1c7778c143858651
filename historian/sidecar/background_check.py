"""A short-lived process of low priority, which mines new commits and checks the entries that they touch.

It writes no revision, so the log stays empty. What it does not get to waits for the next commit.
"""

import os
import sys
import time
from pathlib import Path

MOST_CHECKS = 100
_MOST_SECONDS = 30
_NICENESS = 10


def main() -> None:
    sidecar, deadline = os.getppid(), time.monotonic() + _MOST_SECONDS
    os.nice(_NICENESS)  # before the imports, which are most of the work after a small commit
    from historian.mining.drafting import draft_recent
    from historian.workspace import Workspace

    if not (root := Path(sys.argv[1])).exists():  # the work tree has just been removed
        return
    ws = Workspace.discover(root)
    draft_recent(ws.repository, ws.ledger, ws.history)
    updater = ws.proof_updater()
    for key in updater.most_pressing(MOST_CHECKS):
        if os.getppid() != sidecar or time.monotonic() > deadline:
            break
        updater.recheck(key)


if __name__ == "__main__":
    main()
