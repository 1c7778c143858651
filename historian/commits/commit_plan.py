"""What pre-commit did, kept for the hooks that follow it. It lasts for one commit."""

import time
from pathlib import Path

from pydantic import Field, ValidationError

from historian import commit_watch
from historian.git import worktree
from historian.git.commit_command import CommitCommand
from historian.git.paths import PLAN
from historian.git.repository import Repository
from historian.locate import UNDO
from historian.protocols.entry import Entry
from historian.protocols.model import Model
from historian.storage.files import hard_link, is_running, write_atomically

_UNWATCHED_SECONDS = 3600  # a message can take long to write
_EARLIER_INDEX = "index-before"


class Plan(Model):
    command: CommitCommand
    entries: tuple[Entry, ...]  # those that the message lists
    more: int = 0  # how many others the commit holds
    new: frozenset[str] = frozenset()  # the keys of those whose item in the message must be written afresh
    forgotten: tuple[Entry, ...] = ()  # taken out of the commit; only their names
    added: tuple[str, ...] = ()  # the paths that were staged
    removed: tuple[str, ...] = ()
    before: dict[str, str] = Field(default_factory=dict)  # what the user had staged there
    moved: bool = False  # the commit moves the project to the folder layout
    preamble: str = ""
    partial: bool = False  # `git commit PATH` commits from an index of its own
    started: float = Field(default_factory=time.time)
    message: str | None = None  # what the editor would have shown without the section
    preview: str = ""

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.added, *self.removed)

    @property
    def abandoned(self) -> bool:
        if not self.command.process:
            return time.time() - self.started > _UNWATCHED_SECONDS
        return not is_running(self.command.process)

    def save(self, repository: Repository) -> None:
        write_atomically(worktree.scratch(repository) / PLAN, self.model_dump_json().encode())


def load(repository: Repository) -> Plan | None:
    try:
        return Plan.model_validate_json((worktree.scratch(repository) / PLAN).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        discard(repository)
        return None


def discard(repository: Repository) -> None:
    scratch = worktree.scratch(repository)
    for name in (UNDO, _EARLIER_INDEX, PLAN):
        (scratch / name).unlink(missing_ok=True)


def keep_index(repository: Repository) -> None:
    """Before staging. Git replaces its index with a new file, so a hard link keeps the old one."""
    if repository.root / repository.env.get("GIT_INDEX_FILE", "") == repository.git_dir / "index":
        hard_link(repository.git_dir / "index", worktree.scratch(repository) / _EARLIER_INDEX)


def prepare_undo(repository: Repository, process: int, new_files: list[Path]) -> None:
    """After staging: tell `commit_watch` what to put back if git gives the commit up."""
    scratch = worktree.scratch(repository)
    files = [str(path) for path in worktree.head_files(repository)]
    index, earlier = str(repository.git_dir / "index"), str(scratch / _EARLIER_INDEX)
    undo = commit_watch.describe(process, index, earlier, files, list(map(str, new_files)))
    (scratch / UNDO).write_bytes(undo)
