"""Opens the index, keeps it current, and replaces it when it is damaged."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from historian import locate
from historian.git.paths import FOLDER, LOG_PATHS
from historian.git.worktree import refs_stamp
from historian.protocols.errors import HistorianError
from historian.search import index_sources
from historian.search.index import Index
from historian.storage.files import locked
from historian.storage.ledger import Ledger
from historian.storage.personal import personal_dir

if TYPE_CHECKING:
    from historian.workspace import Workspace

WALK_WAIT_SECONDS = 300
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_INTERRUPT)


def calls_for_rebuild(error: sqlite3.DatabaseError) -> bool:
    """Wider than damage: a missing table or another release's file counts too."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF not in _PASSING


class Keeper:
    def __init__(self, workspace: "Workspace") -> None:
        self._workspace = workspace
        self._repository = workspace.repository
        self._state = Path(locate.state_dir(str(self._repository.common_dir)))
        self.read_only = not os.access(self._state if self._state.exists() else self._state.parent, os.W_OK)
        self._index: Index | None = None
        self._inode = 0
        self._personal: Ledger | None = None
        self._walks = False

    @property
    def index(self) -> Index:
        if self._index is None:
            try:
                self._index = self._open()
            except (sqlite3.DatabaseError, HistorianError) as error:
                if isinstance(error, sqlite3.DatabaseError) and not calls_for_rebuild(error):
                    raise
                self._delete()
                self._index = self._open()
        return self._index

    @property
    def personal(self) -> Ledger | None:
        if self._personal is None and os.access(personal_dir() / "ledger.db", os.R_OK):
            self._personal = self._ledger_in(personal_dir(), "personal")
        return self._personal

    def refresh_pending(self) -> None:
        if self._index and self._inode != inode_of(self._path):
            self._close()
        index_sources.read_ledger(self.index, self._ledger())
        index_sources.read_personal(self.index, self.personal)

    def refresh(self) -> None:
        self._walks = True
        self.refresh_pending()
        claims = index_sources.claims(self.index)
        self._read_git()
        index_sources.settle(self.index, claims)
        if self._state.exists():
            index_sources.read_documents(self.index, self._workspace)

    def rebuild(self) -> None:
        """A holder that has never walked history serves hooks, and must not begin to now."""
        if self._inode == inode_of(self._path):  # or another process has replaced it already
            self._delete()
        self._close()
        if self._walks:
            self.refresh()
        else:
            self.refresh_pending()

    def _read_git(self) -> None:
        stamp = refs_stamp(self._repository)
        stamp = stamp and f"{stamp} {self._repository.env.get('HISTORIAN_LOG_PATH', '')}"
        if stamp and stamp == self.index.note("refs"):
            return
        from historian.search.index_commits import read_new_commits

        own = self._repository.relative(self._workspace.settings.log_path)
        paths = sorted({*LOG_PATHS, FOLDER, own or FOLDER} - {"."})
        with locked(self._path.with_suffix(".lock"), WALK_WAIT_SECONDS):
            read_new_commits(self.index, self._repository, paths)
            if stamp != self.index.note("refs"):
                self.index.set_note("refs", stamp)

    def _ledger(self) -> Ledger | None:
        if not os.access(self._state / "ledger.db", os.R_OK):
            return None
        if self.read_only and "ledger" not in vars(self._workspace):
            self._workspace.ledger = self._ledger_in(self._state, "ledger")
        return self._workspace.ledger

    def _ledger_in(self, folder: Path, name: str) -> Ledger:
        paths = None if name == "personal" else self._workspace.local_paths
        if os.access(folder, os.W_OK):
            return Ledger(folder, paths)
        # SQLite cannot read a database with a write-ahead log without writing beside it.
        spare = Path(self._scratch.name, name)
        spare.mkdir()
        for file in ("ledger.db", "ledger.db-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(folder / file, spare / file)
        return Ledger(spare, paths)

    @cached_property
    def _scratch(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="historian-")

    @cached_property
    def _path(self) -> Path:
        return (Path(self._scratch.name) if self.read_only else self._state) / "index.db"

    def _open(self) -> Index:
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        with locked(self._path.with_suffix(".open.lock"), 10):
            if not self._path.exists():
                remove_database(self._path)  # another process may still be using the deleted file's log
            index = Index(self._path, self._workspace.local_paths)
            self._inode = inode_of(self._path)
        return index

    def _close(self) -> None:
        if self._index:
            self._index.db.close()
        self._index = None

    def _delete(self) -> None:
        with locked(self._path.with_suffix(".open.lock"), 10):
            remove_database(self._path)


def remove_database(path: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)


def inode_of(path: Path) -> int:
    try:
        return path.stat().st_ino
    except OSError:
        return 0
