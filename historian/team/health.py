"""What `status` and `doctor` say about the team store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Any

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.protocols.problem import Problem
from historian.team import membership
from historian.team.membership import Unavailable
from historian.team.replica import Replica


def summary(repository: Repository) -> dict[str, Any] | None:
    """None while syncing is off. It reads only what the last sync left."""
    try:
        joined = membership.load(repository)
    except HistorianError as error:
        return {"repository": None, "synced": None, "problem": str(error)}
    if not joined:
        return None
    synced, problem = 0, ""
    with suppress(sqlite3.Error, HistorianError), closing(Replica(repository.state_dir)) as copy:
        synced, problem = copy.progress.synced, copy.progress.problem
    moment = datetime.fromtimestamp(synced, UTC).isoformat() if synced else None
    return {"repository": joined.repository, "synced": moment, "problem": problem or None}


def diagnose(repository: Repository) -> Iterator[Problem]:
    joined = membership.load(repository)
    if not joined:
        return
    path = repository.state_dir / membership.FILE
    if path.stat().st_mode & 0o077:
        yield Problem(f"Other users may read {path}.", f"chmod 600 {path}", lambda: path.chmod(0o600))
    try:
        yield from _store_problems(joined.url)
    except HistorianError as error:
        remedy = "Run `historian sync` once that has changed, or `historian sync --off` to stop syncing."
        yield Problem(str(error), remedy, advice=isinstance(error, Unavailable))


def _store_problems(url: str) -> list[Problem]:
    # Late: the driver is slow to load, and may be absent.
    from historian.team.store import exposed_to, is_owner, opened, set_privileges

    def close_schema() -> None:
        with opened(url) as store:
            set_privileges(store.connection)

    with opened(url) as store:
        store.head()
        roles, owner = exposed_to(store.connection), is_owner(store.connection)
    description = f"The team store's schema is open to these API roles: {', '.join(roles)}."
    remedy = "The store's owner runs `historian doctor --fix`, which revokes their privileges."
    return [Problem(description, remedy, close_schema if owner else None)] if roles else []
