"""What `import` and `catch-up` share: which turns have been read, and what may be read of one."""

import hashlib
import re
from collections import deque
from datetime import datetime
from pathlib import Path

from historian.git.repository import Repository
from historian.protocols.entry import header_time
from historian.protocols.turns import MESSAGES_BEFORE, Message, Turn
from historian.storage.ledger import Ledger
from historian.storage.pauses import Pauses

_SAME_MOMENT_SECONDS = 2  # between a prompt's hook and its line in the transcript


class OnTheRecord:
    """Keeps paused turns, which it must be shown in order, out of what a later turn recalls."""

    def __init__(self, pauses: Pauses) -> None:
        self._pauses = pauses
        self._hidden: deque[str] = deque(maxlen=2 * MESSAGES_BEFORE)

    def covers(self, turn: Turn) -> bool:
        return turn.started is None or not self._pauses.covers(turn.started)

    def part_of(self, turn: Turn) -> Turn | None:
        if not self.covers(turn):
            self._hidden += [turn.prompt, *(step.text for step in turn.steps if isinstance(step, Message))]
            return None
        before = tuple(each for each in turn.before if each.text not in self._hidden)
        previous = "" if turn.previous in self._hidden else turn.previous
        return turn.model_copy(update={"before": before, "previous": previous})


def was_read(ledger: Ledger, digest: bytes, by_judge: bool) -> bool:
    query = "SELECT 1 FROM imported_turns WHERE digest = ? AND judged >= ?"
    return bool(ledger.db.column(query, digest, by_judge))


def has_caught_up(ledger: Ledger) -> bool:
    """Whether a model has read anything of the past."""
    return bool(ledger.db.column("SELECT 1 FROM imported_turns WHERE judged LIMIT 1"))


def mark_read(ledger: Ledger, digest: bytes, judged: bool) -> None:
    ledger.db.execute("INSERT OR REPLACE INTO imported_turns VALUES (?, ?)", (digest, judged))


def was_judged_live(ledger: Ledger, turn: Turn) -> bool:
    query = "SELECT 1 FROM judged_turns WHERE session = ? AND abs(began - ?) < ?"
    began = turn.started.timestamp() if turn.started else 0
    return bool(ledger.db.column(query, turn.session, began, _SAME_MOMENT_SECONDS))


def mark_judged_live(ledger: Ledger, session: str, began: datetime) -> None:
    ledger.db.execute("INSERT OR IGNORE INTO judged_turns VALUES (?, ?)", (session, began.timestamp()))


def rules_drafts(ledger: Ledger, turn: Turn) -> list[int]:
    """The drafts that an import without a judge left for this turn. A judge's reading replaces them."""
    drafts = ledger.drafts.of_session(turn.session)
    return [
        number
        for number, each in drafts
        if each.turn == turn.id and each.origin in ("import", "choice", "plan")
    ]


def portable_path(repository: Repository, source: str) -> str:
    """A path by which `show --source` finds the transcript from any folder."""
    path = Path(source).resolve()
    for folder, prefix in ((repository.root, ""), (Path.home(), "~/")):
        if path.is_relative_to(folder.resolve()):
            return f"{prefix}{path.relative_to(folder.resolve())}"
    return str(path)


def timestamp_of(turn: Turn, source: str) -> str:
    """Older SpecStory histories have a date only in their names."""
    if turn.started:
        return header_time(turn.started)
    day = re.match(r"\d{4}-\d\d-\d\d", Path(source).name)
    return f"{day[0]} 00:00" if day else "undated"


def digest_of(turn: Turn) -> bytes:
    """Turns are known by content, so a moved or copied transcript is not read twice, and one that grew is."""
    # Tool calls are only counted, or a release that parsed them differently would import every turn again.
    start = turn.started.isoformat() if turn.started else turn.session
    words = "\0".join([start, turn.prompt, *turn.messages])
    return hashlib.sha256(f"{len(turn.calls)}\0{words}".encode(errors="replace")).digest()[:16]
