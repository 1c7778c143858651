"""Changes git's index. Any other git command, even an editor's `git status`, may hold its lock briefly."""

import time

from historian.git.repository import GitError, Repository

_WAIT_SECONDS = 1.0


class IndexLocked(GitError):
    pass


def change(
    repository: Repository, *args: str, input: bytes | None = None, seconds: float = _WAIT_SECONDS
) -> None:
    """Run a git command that writes the index. Git itself does not wait for the lock."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            repository.git(*args, input=input)
            return
        except GitError as error:
            if ".lock" not in str(error):  # only the file's name is the same in every language
                raise
        if time.monotonic() >= deadline:
            raise IndexLocked("Another git command holds index.lock, so the entries stay pending.")
        time.sleep(0.02)
