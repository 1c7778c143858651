"""Working where the git directory cannot be written to, as in a coding agent's sandbox.

Commands run on a temporary copy of Historian's state. A new record is left in the working log, from
which the next hook or command outside the sandbox reads it. Where the git directory is writable,
nothing here has any effect.
"""

import errno
import fcntl
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from historian import locate
from historian.commits.working_copy import holds_foreign
from historian.entries import working_log
from historian.git.repository import GitError, Repository
from historian.protocols.errors import HistorianError
from historian.wiring import git_setup
from historian.workspace import Workspace, current_repository, temporary_copy

_DENIED = (errno.EROFS, errno.EACCES, errno.EPERM)
_REFUSE = "CREATE TEMP TRIGGER {name} BEFORE {change} BEGIN SELECT RAISE(ABORT, 'read-only'); END"


def locked_repository() -> Repository | None:
    """The repository around the current folder, if Historian may not write to its git directory."""
    try:
        repository = current_repository()
    except (HistorianError, OSError):
        return None
    state = repository.state_file("")
    if not os.access(state if state.exists() else state.parent, os.W_OK):
        return repository
    try:
        (state / "writer.lock").open("a").close()  # some sandboxes refuse only the real attempt
    except OSError as error:
        return repository if error.errno in _DENIED else None
    return None


def refusal(repository: Repository) -> HistorianError:
    return HistorianError(
        f"{repository.common_dir} is read-only here, as it is in a coding agent's sandbox, so nothing was"
        " changed. Run this outside the sandbox, or use Historian's MCP tools."
    )


def explained(error: Exception) -> Exception:
    """In place of an error that comes only of the read-only git directory, one that says so."""
    repository = locked_repository()
    if isinstance(error, OSError) and error.errno in _DENIED:
        if repository and Path(error.filename or "").is_relative_to(repository.common_dir):
            return refusal(repository)
        if error.errno == errno.EROFS:
            return HistorianError(
                f"{error.filename} is read-only here, as it can be in a sandbox. Run this outside it."
            )
    return refusal(repository) if repository and isinstance(error, sqlite3.Error | GitError) else error


@contextmanager
def reading() -> Iterator[None]:
    """`Workspace.discover` gives the copy. It refuses a change to an entry or draft, which would be lost."""
    if not (repository := locked_repository()):
        yield
        return
    with _copy(repository) as workspace:
        ledger = workspace.ledger.db
        ledger.execute(_REFUSE.format(name="added", change="INSERT ON revisions"))
        ledger.execute(_REFUSE.format(name="changed", change="UPDATE ON revisions"))
        ledger.execute(_REFUSE.format(name="closed", change="UPDATE OF body ON drafts"))
        yield


@contextmanager
def recording() -> Iterator[str]:
    """What is recorded on the copy goes into the working log. Yields the words that say so."""
    if not (repository := locked_repository()):
        yield ""
        return
    with _one_at_a_time(repository), _copy(repository) as workspace:
        log = workspace.repository.log_file
        writable = os.access(log if log.exists() else log.parent, os.W_OK)
        if not git_setup.is_installed(repository) or not writable or holds_foreign(log):
            raise refusal(repository)
        before = workspace.ledger.last_change()
        yield (
            f"The git directory is read-only here, as it is in a sandbox, so this is kept in {log.name}."
            " Historian takes it from there at its next hook, or its next command outside the sandbox."
        )
        if written := [each.entry for each in workspace.ledger.changed_since(before)]:
            working_log.add_by_hand(log, written)


@contextmanager
def _one_at_a_time(repository: Repository) -> Iterator[None]:
    """Or two records could take one id. The work tree's folder is locked, as it needs no new file."""
    folder = os.open(repository.root, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


@contextmanager
def _copy(repository: Repository) -> Iterator[Workspace]:
    try:
        scratch = TemporaryDirectory(prefix="historian-")
    except OSError:
        raise HistorianError(
            f"{repository.common_dir} is read-only here, and so is every temporary folder. Run this outside"
            " the sandbox, or use Historian's MCP tools."
        ) from None
    with scratch:
        common_dir = git_dir = _mirror(repository.common_dir, Path(scratch.name, "common"))
        if repository.worktree:
            git_dir = _mirror(repository.git_dir, Path(scratch.name, "own", repository.worktree))
        _copy_files(repository.state_file(""), common_dir / locate.STATE_FOLDER)
        for real, copy in {repository.common_dir: common_dir, repository.git_dir: git_dir}.items():
            _copy_files(real / locate.SCRATCH, copy / locate.SCRATCH)
        workspace = Workspace(replace(repository, git_dir=git_dir, common_dir=common_dir, is_copy=True))
        working_log.read_despite_errors(workspace.repository, workspace.ledger)
        token = temporary_copy.set(workspace)
        try:
            yield workspace
        finally:
            temporary_copy.reset(token)


def _mirror(git_dir: Path, mirror: Path) -> Path:
    """Links to git's own files, which Historian reads directly."""
    mirror.mkdir(parents=True)
    for path in git_dir.iterdir():
        if not path.name.startswith(locate.STATE_FOLDER):
            (mirror / path.name).symlink_to(path)
    return mirror


def _copy_files(folder: Path, copy: Path) -> None:
    """Without their modes. SQLite rebuilds a `-shm` file, and another process's would mislead it."""
    copy.mkdir()
    for path in folder.rglob("*"):
        if path.is_file() and not path.name.endswith("-shm"):
            target = copy / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # a running sidecar has just removed it
                shutil.copyfile(path, target)
