"""What the model judge has spent in this repository, by local day."""

from contextlib import closing
from datetime import date
from pathlib import Path
from typing import NamedTuple

from historian.storage.database import Database
from historian.storage.schemas import LEDGER

_READ = "SELECT calls, input_tokens, output_tokens, max(round(cost, 9), 0.0) FROM usage WHERE day = ?"
SHARE_FOR_QUESTIONS = 0.7  # of the daily budget, so that turns can still be read after them
_APART = " catch-up"  # after the day, for what the user allowed beyond the daily budget
_ADD = """
    INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (day) DO UPDATE SET calls = calls + ?2,
    input_tokens = input_tokens + ?3, output_tokens = output_tokens + ?4, cost = cost + ?5
"""


class Usage(NamedTuple):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0  # US dollars

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))  # type: ignore[arg-type]


class Reservation(NamedTuple):
    day: str
    cost: float


class Budget:
    """A call's highest possible cost is set aside first, so processes cannot overspend between them."""

    def __init__(self, state_dir: Path, limit: float, apart: bool = False) -> None:
        """What is spent `apart` has a limit of its own, and leaves the daily budget whole."""
        self._apart = apart
        self._state_dir = state_dir
        self.limit = limit

    def reserve(self, cost: float) -> Reservation | None:
        """None if the day's budget cannot cover `cost`. What is never settled stays spent."""
        day = _day(self._apart)
        with closing(Database(self._state_dir, LEDGER)) as db, db.transaction():
            if cost and today(db, self._apart).cost + cost > self.limit:
                return None
            db.execute(_ADD, (day, *Usage(calls=1, cost=cost)))
        return Reservation(day, cost)

    def settle(self, reservation: Reservation, used: Usage) -> None:
        difference = used._replace(calls=0, cost=used.cost - reservation.cost)
        with closing(Database(self._state_dir, LEDGER)) as db:
            db.execute(_ADD, (reservation.day, *difference))


def today(db: Database, apart: bool = False) -> Usage:
    """`db` is the ledger's."""
    return Usage(*db.execute(_READ, (_day(apart),)).fetchone() or ())


def _day(apart: bool) -> str:
    return date.today().isoformat() + _APART * apart
