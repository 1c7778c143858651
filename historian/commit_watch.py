"""Unstages a commit's entries when git gives the commit up without running another hook.

That happens when the editor, the signature or a hook from git's configuration fails. The hook client
forks this watcher, so it uses only built-in modules, and it acts within microseconds of git's exit so
that the user's next command finds the index as it was.
"""

import fcntl
import marshal
import posix
import select
import sys


def describe(process: int, index: str, earlier: str, head_files: list[str], new_files: list[str]) -> bytes:
    """`earlier` is the index as it was before staging. `head_files` change if the commit is made."""
    head = {path: _stamp(path) for path in head_files}
    return marshal.dumps((process, index, _stamp(index), earlier, head, new_files))


def watch(undo_file: str, lock_file: str) -> int:
    """Returns 0 at once. A forked child returns git's process id if it could not undo the staging itself."""
    undo = _read(undo_file)
    try:
        process, index, staged, earlier, head, new_files = marshal.loads(undo)
    except (ValueError, EOFError):
        return 0
    sys.stderr.flush()
    if posix.fork():
        return 0
    posix.setsid()  # Ctrl-C ends git, and must not end this
    nowhere = posix.open("/dev/null", posix.O_RDWR)
    for stream in (0, 1, 2):
        posix.dup2(nowhere, stream)
    # Git waits for its filters, such as git-lfs, and they wait until nobody holds the pipes to them.
    posix.closerange(3, min(posix.sysconf("SC_OPEN_MAX"), 65536))
    _wait_for_exit(process)
    # On a busy machine the next commit may have begun by now. The lock ends with this program.
    fcntl.flock(posix.open(lock_file, posix.O_WRONLY), fcntl.LOCK_EX)
    if _read(undo_file) == undo and all(_stamp(path) == was for path, was in head.items()):
        if not _put_back(index, staged, earlier):
            return int(process)
        for path in new_files:
            posix.unlink(path)
    posix._exit(0)


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read()
    except OSError:
        return b""


def _wait_for_exit(process: int) -> None:
    try:
        if sys.platform == "linux":
            select.select([posix.pidfd_open(process)], [], [])
        else:
            ended = select.kevent(process, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)
            select.kqueue().control([ended], 1)
    except ProcessLookupError:
        pass


def _put_back(index: str, staged: tuple[int, ...], earlier: str) -> bool:
    """By git's own protocol: make the lock file, then rename it. False if the index has changed since."""
    if _stamp(earlier) == staged:  # renaming a file onto its other name would leave the lock behind
        return True
    if _stamp(index) != staged:  # another command is at work, and would fail if it met the lock
        return False
    lock = f"{index}.lock"
    try:
        posix.link(earlier, lock)
    except OSError:
        return False
    if _stamp(index) != staged:
        posix.unlink(lock)
        return False
    posix.rename(lock, index)
    return True


def _stamp(path: str) -> tuple[int, ...]:
    try:
        found = posix.stat(path)
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns
