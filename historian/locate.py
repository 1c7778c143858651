"""Finds a repository's private state. Every hook loads this, so it imports only built-in modules."""

import posix

STATE_FOLDER = "historian"
SCRATCH = "historian-git"  # Historian's folder in each work tree's git directory
LOCK = "lock"  # in it: held by whichever process is changing the log or staging it
UNDO = "undo"  # in it: how to unstage a commit's entries if git gives the commit up


def read(path: str) -> bytes:
    descriptor = posix.open(path, posix.O_RDONLY)
    try:
        return posix.read(descriptor, 16384)
    finally:
        posix.close(descriptor)


def git_dirs(start: str) -> tuple[str, str, str] | None:
    """The work tree around `start`, its git directory and the common one, without running git."""
    root = start
    while not posix.access(f"{root}/.git", posix.F_OK):
        if "/" not in root:
            return None
        root = root.rpartition("/")[0]
    git_dir = _follow(f"{root}/.git", root) or f"{root}/.git"
    return root or "/", git_dir, _follow(f"{git_dir}/commondir", git_dir) or git_dir


def state_dir(common_dir: str) -> str:
    """The first user of a clone gets the plain name; anyone who shares it gets a folder of their own."""
    path, user = f"{common_dir}/{STATE_FOLDER}", posix.getuid()
    try:
        return path if user in (0, posix.stat(path).st_uid) else f"{path}-{user}"
    except OSError:
        return path


def _follow(pointer: str, base: str) -> str | None:
    try:
        target = read(pointer).decode(errors="surrogateescape").removeprefix("gitdir: ").rstrip("\r\n")
    except OSError:
        return None
    return target if target.startswith("/") else f"{base}/{target}"
