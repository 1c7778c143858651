"""Puts together the parts that serve one work tree.

Only the ways in import this, and they hand each function the parts that it uses. It may import all below.
"""

import sqlite3
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from historian.git.local_paths import LocalPaths
from historian.git.repository import Repository
from historian.protocols.entry import Author
from historian.storage.ledger import Ledger

# These are imported on first use, for the start-up time of the hooks and commands that need none of them.
if TYPE_CHECKING:
    from historian.advice.advisor import Advisor
    from historian.agents.ports import Judge
    from historian.entries.writer import Writer
    from historian.search.history import History
    from historian.verify.proof import Proofs
    from historian.verify.proof_updates import ProofUpdater


class Caller(NamedTuple):
    """Where an agent stood when it called a tool."""

    root: Path
    session: str
    turn: str


# Set while the MCP server answers a call that a hook has reported.
caller: ContextVar[Caller | None] = ContextVar("caller", default=None)
# Set while a command works on a temporary copy, because the git directory is read-only.
temporary_copy: "ContextVar[Workspace | None]" = ContextVar("temporary_copy", default=None)
_RECENT_SECONDS = 600


def current_repository() -> Repository:
    """The work tree of the agent whose call is being answered, or else the one around this process."""
    calling = caller.get()
    return Repository.discover(calling.root if calling else None)


class Workspace:
    """Holds database connections, so each thread needs its own."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    @classmethod
    def discover(cls, start: Path | None = None) -> "Workspace":
        return cls(Repository.discover(start)) if start else temporary_copy.get() or cls(current_repository())

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.repository.state_dir, LocalPaths(self.repository))

    @cached_property
    def history(self) -> "History":
        from historian.search.history import History

        return History(self.repository, self.ledger)

    @cached_property
    def proofs(self) -> "Proofs":
        from historian.verify.proof import Proofs

        return Proofs(self.repository)

    @cached_property
    def advisor(self) -> "Advisor":
        from historian.advice.advisor import Advisor

        return Advisor(self.repository, self.ledger, self.history, self.proofs)

    @cached_property
    def judge(self) -> "Judge | None":
        from historian.judges.model_judge import make_judge

        return make_judge(self.repository)

    def proof_updater(self) -> "ProofUpdater":
        from historian.verify.proof_updates import ProofUpdater

        return ProofUpdater(self.repository, self.history, self.proofs)

    def writer(self, author: Author, session: str = "", turn: str = "", in_hook: bool = False) -> "Writer":
        from historian.entries.writer import Writer

        return Writer(self.repository, self.ledger, self.history, author, session, turn, in_hook)

    def agent_writer(self, for_user: bool = False) -> "Writer":
        """A hook reports an agent's call beforehand, so an unknown caller is the session last heard from."""
        from historian.storage.journal import Journal

        author: Author = "user" if for_user else "agent"
        if calling := caller.get():
            return self.writer(author, calling.session, calling.turn)
        session, turn, repository = "", "", self.repository
        with suppress(sqlite3.Error):  # a damaged journal costs the pointer to the turn, not the entry
            session, turn = Journal(repository.state_dir).working_session(
                repository.worktree, _RECENT_SECONDS
            )
        return self.writer(author, session, turn)

    def command_writer(self) -> "Writer":
        """For a command, which the user or a coding agent may have run."""
        from historian.protocols.clients.registry import run_by_agent

        return self.agent_writer() if run_by_agent(self.repository.env) else self.writer("user")
