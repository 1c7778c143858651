"""What git is doing in a work tree, read from its files where a subprocess would cost too much."""

import os
import time
from pathlib import Path

from historian.git.repository import Repository
from historian.locate import SCRATCH

_REPLAYING = ("rebase-merge", "rebase-apply", "sequencer")
# A file that changed more recently could change again and keep its time, since some clocks tick slowly.
_SETTLED_NANOSECONDS = 2 * 10**9


def scratch(repository: Repository) -> Path:
    path = repository.git_dir / SCRATCH
    path.mkdir(exist_ok=True)
    return path


def is_rebasing(repository: Repository) -> bool:
    return any((repository.git_dir / name).exists() for name in _REPLAYING[:2])


def is_replaying(repository: Repository) -> bool:
    """Whether git is part of the way through a series of commits."""
    return any((repository.git_dir / name).exists() for name in _REPLAYING)


def is_busy(repository: Repository) -> bool:
    """Whether the next commit belongs to a merge, rebase, cherry-pick or revert."""
    if is_replaying(repository) or (repository.git_dir / "MERGE_HEAD").exists():
        return True
    return any(special_ref(repository, name) for name in ("CHERRY_PICK_HEAD", "REVERT_HEAD"))


def special_ref(repository: Repository, name: str) -> str:
    """The commit of a ref such as REVERT_HEAD, which is no file in a reftable repository. Empty if unset."""
    if (repository.common_dir / "reftable").exists():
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
    for folder in _REPLAYING[:2]:
        name = read_text(repository.git_dir / folder / "head-name").strip()
        if name.startswith("refs/heads/"):
            return name.removeprefix("refs/heads/")
    return repository.branch


def last_move(repository: Repository) -> str:
    """Git's own words for what last moved HEAD."""
    return repository.git("reflog", "-1", "--no-show-signature", "--format=%gs", check=False)


def branches(repository: Repository) -> set[str]:
    return set(repository.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines())


def changed_files(repository: Repository) -> set[str]:
    """Staged, unstaged and untracked files."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    listing = repository.git("--no-optional-locks", "status", *options)
    return {line[3:] for line in listing.split("\0") if line}


def touches(files: tuple[str, ...], changed: set[str]) -> bool:
    """Whether any of an entry's files, or anything in a folder that it names, is among `changed`."""
    folders = tuple(f"{file.rstrip('/')}/" for file in files)
    return not changed.isdisjoint(files) or any(path.startswith(folders) for path in changed)


def read_text(path: Path) -> str:
    """Empty if there is no such file."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""


def stamp(*paths: Path) -> str:
    """Changes whenever one of the files does."""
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
