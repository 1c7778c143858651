"""SQLite connections with versioned schemas."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from historian.protocols.errors import HistorianError
from historian.storage.mounts import is_on_local_disk

BUSY_SECONDS = 5
# How SQLite fails where it cannot map or lock the memory that users of a write-ahead log (WAL) share.
_NO_SHARED_MEMORY = (
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMMAP,
    sqlite3.SQLITE_IOERR_SHMLOCK,
    sqlite3.SQLITE_PROTOCOL,
)


def connect(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    """Open `path` and bring it up to date. `migrations[n]` takes version n to n + 1; only append."""
    db = _open(path)
    try:
        if db.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
            # Survives any crash of a process. A power cut can cost the last writes, but not the file.
            db.execute("PRAGMA synchronous = NORMAL")
        else:
            db.execute("PRAGMA cache_spill = OFF")  # or a long write would shut readers out until its end
        db.execute("PRAGMA secure_delete = ON")
        if _version(db) != len(migrations):
            _migrate(db, path, migrations)
    except BaseException:
        db.close()
        raise
    return db


def open_cache(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    """As `connect`, for contents that can all be worked out again: a damaged file gives way to a new one."""
    try:
        return connect(path, migrations)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    set_aside(path)
    return connect(path, migrations)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing, holding the write lock from the start. An inner one joins the outer."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        db.rollback()


def _open(path: Path) -> sqlite3.Connection:
    """In WAL mode on a local disk. On a network mount that mode can seem to work, and corrupt the file."""
    wal = is_on_local_disk(path.parent)
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        if not wal:
            _leave_wal(path)
        db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            # The file remembers its mode, so only a new one is switched: an older one has left for a reason.
            if _version(db) == 0 and wal:
                db.execute("PRAGMA journal_mode = WAL")
                _version(db)  # the first read is what needs the shared memory
            return db
        except sqlite3.Error as error:
            db.close()
            code = getattr(error, "sqlite_errorcode", 0)
            if wal and code in _NO_SHARED_MEMORY:
                wal = False
            # Changing the mode ignores the busy timeout, so two first openers need a retry of our own.
            elif code not in (sqlite3.SQLITE_BUSY, *_NO_SHARED_MEMORY) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _leave_wal(path: Path) -> None:
    """Move the log's contents into the file. While another process has it open, a later opener does that."""
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, timeout=0)) as db:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")  # with which a log is read without shared memory
        db.execute("PRAGMA journal_mode = DELETE")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    with transaction(db):
        if _version(db) > len(migrations):
            raise HistorianError(f"{path} was written by a newer Historian. Upgrade to open it.")
        for script in migrations[_version(db) :]:
            # executescript would commit first, and let another process in half-way.
            statement = ""
            for piece in script.split(";"):
                statement += f"{piece};"
                if sqlite3.complete_statement(statement):
                    db.execute(statement)
                    statement = ""
        db.execute(f"PRAGMA user_version = {len(migrations)}")


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(path: Path) -> Path:
    """Rename a damaged database, so that a new one can take its place and this one can still be salvaged."""
    for each in list(path.parent.glob(f"{path.name}*")):
        each.replace(each.with_name(f"damaged-{each.name}"))
    return path.with_name(f"damaged-{path.name}")
