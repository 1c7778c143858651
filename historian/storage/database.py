"""The one way to open, migrate and recover an SQLite database. `schemas` describes each of them."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from historian import hook_client, locate
from historian.protocols.errors import HistorianError
from historian.storage.faults import Faults
from historian.storage.files import locked
from historian.storage.mounts import is_on_local_disk

BUSY_SECONDS = 5
# How SQLite fails where it cannot map or lock the memory that users of a write-ahead log (WAL) share.
_NO_SHARED_MEMORY = (
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMMAP,
    sqlite3.SQLITE_IOERR_SHMLOCK,
    sqlite3.SQLITE_PROTOCOL,
)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_TEMPORARY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_INTERRUPT)
AMONG = "IN (SELECT value FROM json_each(?))"


def among(values: Iterable[str]) -> str:
    """The parameter for AMONG."""
    return json.dumps(list(values))


class Schema(NamedTuple):
    file: str
    # What becomes of a damaged file: `kept` waits for `doctor --fix`, `expires` is set aside, and `fetched`
    # is deleted. `rebuilt` is deleted on any lasting error, and if another release wrote it.
    lifetime: Literal["kept", "expires", "fetched", "rebuilt"]
    migrations: Sequence[str]  # the nth takes version n to n + 1
    version: int = 0  # if given, a file of any other version is rebuilt instead of migrated
    earlier_files: Mapping[str, Mapping[str, str]] = {}  # that it replaces, with each table's name here
    pragmas: Sequence[str] = ()

    @property
    def latest(self) -> int:
        return self.version or len(self.migrations)


class Database:
    """Connects on first use. Each thread needs its own. With no folder, it lasts only for the process."""

    def __init__(self, folder: Path | None, schema: Schema) -> None:
        self.path = folder / schema.file if folder else Path(":memory:")
        self._schema = schema
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def execute(self, query: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
        return (self._connection or self._open()).execute(query, values)

    def executemany(self, query: str, rows: Iterable[Sequence[Any]]) -> sqlite3.Cursor:
        return (self._connection or self._open()).executemany(query, rows)

    def column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.execute(query, values)]

    def set_columns(self, table: str, values: Mapping[str, Any]) -> None:
        """For a table of one row."""
        self.execute(f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in values)}", [*values.values()])

    def erase_deleted(self) -> None:
        """Empty the write-ahead log, which still holds the text of deleted rows."""
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing, holding the write lock from the start. An inner one joins the outer."""
        return _transaction(self._connection or self._open())

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def reopen_if_replaced(self) -> "Database":
        """For long-lived holders: the user or another process may have deleted the file."""
        if self._connection and not self._connection.in_transaction and self._inode != _inode(self.path):
            self.close()
        return self

    def recover(self, error: sqlite3.Error) -> bool:
        """Discard the file if `error` shows damage, so that the next use starts afresh. False if not."""
        lifetime, code = self._schema.lifetime, getattr(error, "sqlite_errorcode", 0) & 0xFF
        if lifetime == "kept" or (code in _TEMPORARY if lifetime == "rebuilt" else code not in _DAMAGED):
            return False
        self._discard()
        return True

    @contextmanager
    def recovering(self) -> Iterator["Database"]:
        """Damage that shows within the block is raised once, and the next use starts afresh."""
        try:
            yield self.reopen_if_replaced()
        except sqlite3.DatabaseError as error:
            if not self.recover(error):
                raise
            raise HistorianError(f"{self.path} was damaged and has been removed. Try again.") from None

    def check(self) -> None:
        """Read the whole file, and discard it if it is damaged."""
        self.close()
        self._inode = _inode(self.path)
        if is_damaged(self.path):
            self._discard()

    def _discard(self) -> None:
        with self._lock():
            if self._inode == _inode(self.path):  # or another process has replaced it already
                if self._schema.lifetime == "expires":
                    Faults(self.path.parent).report(
                        f"its {self.path.stem} was damaged and has been set aside as {set_aside(self.path)};"
                        " no entry was lost"
                    )
                else:
                    delete(self.path)
        self.close()

    def _lock(self) -> AbstractContextManager[None]:
        """Keeps one process from deleting a database's files while another is making them."""
        return locked(self.path.with_name("open.lock"), 10) if self.path.is_absolute() else nullcontext()

    def _open(self) -> sqlite3.Connection:
        try:
            self._connection = self._up_to_date()
        except sqlite3.DatabaseError as error:
            if not self.recover(error):
                raise
            self._connection = self._up_to_date()
        return self._connection

    def _up_to_date(self) -> sqlite3.Connection:
        path, schema = self.path, self._schema
        deletable = schema.lifetime in ("fetched", "rebuilt")
        with self._lock() if deletable else nullcontext():
            if deletable and not path.exists():
                delete(path)  # a deleted file's write-ahead log must not be played into the new one
            try:
                db = _connect(path, schema.pragmas)
            finally:
                self._inode = _inode(path)
        try:
            if db.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
                # Survives any crash of a process. A power cut can cost the last writes, but not the file.
                db.execute("PRAGMA synchronous = NORMAL")
            else:
                db.execute("PRAGMA cache_spill = OFF")  # or a long write would shut readers out until its end
            db.execute("PRAGMA secure_delete = ON")
            if _version(db) != schema.latest:
                _migrate(db, path, schema)
            for name, tables in schema.earlier_files.items():
                if path.is_absolute() and path.with_name(name).exists():
                    with self._lock():
                        _take_over(db, path.with_name(name), tables)
        except BaseException:
            db.close()
            raise
        return db


def is_damaged(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as db:
            return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode & 0xFF in _DAMAGED


def set_aside(path: Path) -> Path:
    """Rename a damaged database, so that a new one can take its place and this one can still be salvaged."""
    for each in list(path.parent.glob(f"{path.name}*")):
        each.replace(each.with_name(f"damaged-{each.name}"))
    return path.with_name(f"damaged-{path.name}")


def delete(path: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)


@contextmanager
def _transaction(db: sqlite3.Connection) -> Iterator[None]:
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        db.rollback()


def _connect(path: Path, pragmas: Sequence[str] = ()) -> sqlite3.Connection:
    """In WAL mode on a local disk. On a network mount that mode can seem to work, and corrupt the file."""
    wal = is_on_local_disk(path.parent)
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        if not wal:
            _leave_wal(path)
        db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            for pragma in pragmas:
                db.execute(f"PRAGMA {pragma}")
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


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except OSError:
        return 0


def _migrate(db: sqlite3.Connection, path: Path, schema: Schema) -> None:
    latest = schema.latest
    if 0 < _version(db) < latest and schema.lifetime in ("kept", "expires"):
        _stop_older_sidecar(path.parent)
    with _transaction(db):
        found = _version(db)
        if found > latest or (schema.version and 0 < found < latest):
            if schema.lifetime == "rebuilt":
                raise sqlite3.DatabaseError("another release wrote it")
            raise HistorianError(f"{path} was written by a newer Historian. Upgrade to open it.")
        # executescript would commit first, and let another process in half-way.
        for statement in ";".join(schema.migrations[found:]).split(";"):
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {latest}")


def _stop_older_sidecar(state_dir: Path) -> None:
    """It would go on using the tables that are about to change. The next hook starts a new one."""
    with suppress(OSError, ValueError, IndexError):
        if int(locate.read(f"{state_dir}/address").split(b"\n")[1]) != os.getpid():
            hook_client.exchange(str(state_dir), [b"stop"], 4)


def _take_over(db: sqlite3.Connection, old_file: Path, tables: Mapping[str, str]) -> None:
    """Copy the rows of an earlier release's file, and delete it. It is safe to repeat after a crash."""
    if not old_file.exists():  # another process was first
        return
    if is_damaged(old_file):
        Faults(old_file.parent).report(f"a damaged database was set aside as {set_aside(old_file)}")
        return
    with closing(_connect(old_file)) as old, _transaction(db):
        for table, new_name in tables.items():
            query = "SELECT name FROM pragma_table_info(?)"
            shared = {*old.execute(query, (table,))} & {*db.execute(query, (new_name,))}
            if not (columns := [name for (name,) in shared]):
                continue
            rows = old.execute(f"SELECT {', '.join(columns)} FROM {table} NOT INDEXED")
            into = f"{new_name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
            db.executemany(f"INSERT OR IGNORE INTO {into}", rows)
    db.execute("PRAGMA wal_checkpoint(FULL)")  # on the disk before the only other copy goes
    delete(old_file)
