"""Databases that are derived from the index. Each can be deleted at any time, and is then filled again."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakKeyDictionary

from historian.protocols.errors import HistorianError
from historian.search.keeper import calls_for_rebuild, inode_of, remove_database
from historian.storage.database import connect
from historian.workspace import Workspace

_connections: WeakKeyDictionary[Workspace, dict[str, tuple[sqlite3.Connection, int]]] = WeakKeyDictionary()


@contextmanager
def database(ws: Workspace, name: str, migrations: Sequence[str]) -> Iterator[sqlite3.Connection]:
    """Damage that shows half-way is raised once, and the next opening starts afresh."""
    path = Path(":memory:") if ws.history.read_only else ws.repository.state_dir / name
    connections = _connections.setdefault(ws, {})
    db, inode = connections.get(name, (None, 0))
    if not db or inode != inode_of(path):
        if not path.exists():
            remove_database(path)  # the log of a deleted file must not be played into its successor
        try:
            db = connect(path, migrations)
        except (sqlite3.DatabaseError, HistorianError) as error:
            _discard(path, error)
            db = connect(path, migrations)
        db.execute("PRAGMA cache_size = -256")  # in kB; the system caches the file anyway
        connections[name] = db, inode_of(path)
    try:
        yield db
    except sqlite3.DatabaseError as error:
        _discard(path, error)
        raise HistorianError(f"{path} was damaged and has been removed. Try again.") from None


def _discard(path: Path, error: Exception) -> None:
    if isinstance(error, sqlite3.DatabaseError) and not calls_for_rebuild(error):
        raise error
    remove_database(path)
