"""The state of a work tree: its branch, its changed and stashed files, and any operation under way.

Git's own files are read where that is enough, because hooks cannot afford many processes.
"""

import os
import time
from pathlib import Path
from typing import NamedTuple

from historian.git.repository import Repository
from historian.locate import SCRATCH
from historian.protocols.entry import Entry

_REBASE_FOLDERS = ("rebase-merge", "rebase-apply")
_RECENT_STASHES = 5
# A file that changed more recently could change again and keep its time, since some clocks tick slowly.
_SETTLED_NANOSECONDS = 2 * 10**9


class Stash(NamedTuple):
    id: str
    time: int
    files: set[str]


def scratch(repository: Repository) -> Path:
    """The folder for this work tree's temporary files."""
    path = repository.git_dir / SCRATCH
    path.mkdir(exist_ok=True)
    return path


def is_rebasing(repository: Repository) -> bool:
    return any((repository.git_dir / name).exists() for name in _REBASE_FOLDERS)


def is_replaying(repository: Repository) -> bool:
    """Whether a rebase, or a series of cherry-picks or reverts, is under way."""
    return is_rebasing(repository) or (repository.git_dir / "sequencer").exists()


def is_busy(repository: Repository) -> bool:
    """Whether the next commit belongs to a merge, rebase, cherry-pick or revert."""
    if is_replaying(repository) or (repository.git_dir / "MERGE_HEAD").exists():
        return True
    return any(special_ref(repository, name) for name in ("CHERRY_PICK_HEAD", "REVERT_HEAD"))


def special_ref(repository: Repository, name: str) -> str:
    """The commit of a ref such as REVERT_HEAD; empty if it is not set."""
    if (repository.common_dir / "reftable").exists():  # that backend keeps no file for the ref
        return repository.git("rev-parse", "-q", "--verify", name, check=False)
    return read_text(repository.git_dir / name).strip()


def head_files(repository: Repository) -> list[Path]:
    """At least one of these files changes whenever HEAD moves."""
    own, common = repository.git_dir, repository.common_dir
    if (common / "reftable").exists():
        return [folder / "reftable/tables.list" for folder in (own, common)]
    return [own / "HEAD", own / "logs/HEAD", common / "refs/heads" / repository.branch]


def branch(repository: Repository) -> str:
    """The checked-out branch, or the one that a rebase will return to."""
    for folder in _REBASE_FOLDERS:
        name = read_text(repository.git_dir / folder / "head-name").strip()
        if name.startswith("refs/heads/"):
            return name.removeprefix("refs/heads/")
    return repository.branch


def last_move(repository: Repository) -> str:
    """The newest line of HEAD's reflog, such as `reset: moving to HEAD~`."""
    return repository.git("reflog", "-1", "--no-show-signature", "--format=%gs", check=False)


def branches(repository: Repository) -> set[str]:
    return set(repository.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines())


def changed_files(repository: Repository) -> set[str]:
    """Staged, unstaged and untracked files."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    listing = repository.git("--no-optional-locks", "status", *options)
    return {line[3:] for line in listing.split("\0") if line}


def untracked_files(repository: Repository) -> list[str]:
    """Without those that git ignores."""
    listing = repository.git("ls-files", "-z", "--others", "--exclude-standard")
    return [path for path in listing.split("\0") if path]


def touches(files: tuple[str, ...], changed: set[str]) -> bool:
    """Whether any of an entry's files, or anything in a folder that it names, is among `changed`."""
    folders = tuple(f"{file.rstrip('/')}/" for file in files)
    return not changed.isdisjoint(files) or any(path.startswith(folders) for path in changed)


def stash_ids(repository: Repository) -> list[str]:
    return repository.git("rev-list", "-g", "--ignore-missing", "refs/stash", "--", check=False).split()


def recent_stashes(repository: Repository) -> list[Stash]:
    options = ("-g", f"-{_RECENT_STASHES}", "--ignore-missing", "--timestamp", "refs/stash", "--")
    rows = (line.split() for line in repository.git("rev-list", *options, check=False).splitlines())
    return [Stash(id_, int(time), _stashed_files(repository, id_)) for time, id_ in rows]


def stash_of(entry: Entry, stashes: list[Stash]) -> str:
    """The id of a stash that took some of an entry's files after it was written; empty if none did."""
    since = int(entry.revised.timestamp())
    return next((each.id for each in stashes if each.time >= since and touches(entry.files, each.files)), "")


def _stashed_files(repository: Repository, stash: str) -> set[str]:
    options = ("--include-untracked", "--name-only", "--no-renames", "-z")
    return set(repository.git("stash", "show", *options, stash, check=False).split("\0")) - {""}


def read_text(path: Path) -> str:
    """The file's text; empty if there is no such file."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""


def stamp(*paths: Path) -> str:
    """A string that changes whenever one of the files does."""
    return " ".join(map(_stamp, paths))


def refs_stamp(repository: Repository) -> str:
    """A string that changes whenever a ref or a setting does. Empty if one changed a moment ago."""
    common = repository.common_dir
    paths = [common / name for name in ("HEAD", "packed-refs", "reftable", "shallow", "config", "worktrees")]
    paths += [*common.glob("worktrees/*/HEAD"), *common.glob("worktrees/*/reftable")]
    # Git renames each new value of a ref into place, which changes the folder's time.
    paths += [Path(folder) for folder, _, _ in os.walk(common / "refs")]
    times = [_change_time(path) for path in paths]
    settled = time.time_ns() - max(times) > _SETTLED_NANOSECONDS
    return f"{repository.worktree} {hash(tuple(times))}" if settled else ""


def _change_time(path: Path) -> int:
    try:
        return path.stat().st_ctime_ns
    except OSError:
        return 0


def _stamp(path: Path) -> str:
    try:
        found = path.stat()
    except OSError:
        return "-"
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"
