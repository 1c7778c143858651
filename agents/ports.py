"""What the agents need from the world. `historian` hands these in."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from historian.protocols.entry import Entry
from historian.protocols.errors import HistorianError
from historian.protocols.proposal import Proposal
from historian.protocols.turns import Turn


class JudgeUnavailable(HistorianError):
    """The model gave no usable answer, or the day's budget is spent."""


class Exchange(NamedTuple):
    """An earlier turn of the session: the prompt, and the agent's last message."""

    prompt: str
    reply: str


class Judge(Protocol):
    def read(self, turn: Turn, known: Sequence[Entry], areas: Sequence[str]) -> list[Proposal]:
        """What the turn decided, each claim checked against its words. Raises JudgeUnavailable.

        `known` are the entries that the turn may be about; `areas` are those already in use.
        """


class Log(Protocol):
    """The log, as one work tree sees it."""

    def get(self, reference: str) -> Entry:
        """An entry's current revision. Raises HistorianError if there is none."""

    def related(self, text: str) -> list[Entry]:
        """The project's own entries that `text` may be about: those pending, and the nearest committed."""

    def open_to(self, turn: Turn) -> list[Entry]:
        """The entries that a turn may settle, add to or abandon, the likeliest first."""

    def pending(self) -> list[Entry]: ...

    def exploring(self) -> list[Entry]:
        """The newest entries whose options are open, pending or committed."""

    def areas(self) -> list[str]: ...

    def own_files(self, paths: Sequence[str]) -> tuple[str, ...]:
        """Those that lie in the repository, as git names them."""

    def new_id(self, area: str) -> str: ...

    def save(self, *entries: Entry) -> None:
        """All or none, so that a link never points at an entry that was not stored."""

    def drop(self, entry: Entry) -> None:
        """Take a pending entry out of the log. The user can restore it."""

    def save_draft(self, proposal: Proposal, fingerprint: str) -> None: ...

    def has_seen(self, fingerprint: str) -> bool:
        """Whether a finding was placed before, even if the user has dropped it since."""

    def mark_seen(self, fingerprint: str) -> None: ...
