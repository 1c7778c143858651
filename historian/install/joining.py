"""Sets a clone up when the team's wiring first calls Historian there, as `init` would but with no model.

The user has installed Historian and let their client run this project's hooks. No file that git tracks is
changed, and without git's hooks the entries of a short-lived clone would be lost with it.
"""

import sqlite3

from historian.git.repository import Repository
from historian.install import clone_state, git, shared, welcome
from historian.protocols.errors import HistorianError
from historian.protocols.text.redaction import redact
from historian.storage import files
from historian.storage.faults import Faults
from historian.storage.ledger import Ledger
from historian.storage.receipts import Receipts
from historian.wiring import git_setup

_LOCK_SECONDS = 5  # a client may run two hooks at once


def awaited(repository: Repository) -> str:
    """Says so if the team's wiring will set this clone up, and has not yet."""
    names = clone_state.not_off(repository, shared.clients(repository))
    if not names or git_setup.is_installed(repository):
        return ""
    return f"The team's wiring for {', '.join(names)} sets this clone up at your first coding session"


def join(repository: Repository, ledger: Ledger, client: str) -> None:
    with files.locked(repository.state_dir / "joining.lock", _LOCK_SECONDS):
        if client in Receipts.load(repository.state_dir).clients or not clone_state.not_off(
            repository, [client]
        ):
            return clone_state.write_script(repository)
        joining = clone_state.not_off(repository, [client, *shared.clients(repository)])
        try:
            if not git_setup.is_installed(repository):
                git.install(repository, ledger)
                welcome.mark_due(repository.state_dir)
        except (HistorianError, OSError, sqlite3.Error) as error:  # each turn tries again
            Faults(repository.state_dir).report(redact(str(error)))
        clone_state.turn_on(repository, joining, clone_state.wired_clients(repository))
