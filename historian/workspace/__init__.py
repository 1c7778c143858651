"""A work tree with everything Historian keeps for it, each part opened on first use."""

from collections.abc import Mapping
from contextvars import ContextVar
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from historian.git.local_paths import LocalPaths
from historian.git.repository import Repository
from historian.protocols.settings import Settings, load_settings
from historian.storage.drafts import Drafts
from historian.storage.ledger import Ledger, Owner

if TYPE_CHECKING:
    from historian.search.history import History

# Set while a command works on a temporary copy, because the git directory is read-only.
stand_in: "ContextVar[Workspace | None]" = ContextVar("stand_in", default=None)


class Workspace:
    """Holds database connections, so each thread needs its own."""

    def __init__(self, repository: Repository, is_copy: bool = False) -> None:
        self.repository = repository
        # A copy's git directory is a temporary one, so it must leave the log and the hooks alone.
        self.is_copy = is_copy

    @classmethod
    def discover(cls, start: Path | None = None) -> "Workspace":
        return (None if start else stand_in.get()) or cls(Repository.discover(start))

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.repository)

    @cached_property
    def local_paths(self) -> LocalPaths:
        return LocalPaths(self.repository)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.repository.state_dir, self.local_paths)

    @cached_property
    def drafts(self) -> Drafts:
        return Drafts(self.repository.state_dir)

    @cached_property
    def history(self) -> "History":
        from historian.search.history import History

        return History(self)

    def with_environment(self, env: Mapping[str, str]) -> "Workspace":
        """The same work tree as a git hook sees it, sharing what is already open."""
        twin = copy(self)
        twin.ledger, twin.settings, twin.local_paths = self.ledger, self.settings, self.local_paths
        twin.repository = replace(self.repository, env=env)
        return twin

    def owner(self, session: str = "") -> Owner:
        return Owner(self.repository.worktree, self.repository.branch, session)
