"""What the latest reviews changed, so that they can be undone."""

from historian.protocols.model import Model
from historian.storage.database import Database

KEPT = 20  # reviews


class Change(Model):
    """One verdict on an entry or a draft, with all that followed from it."""

    added: dict[str, tuple[str, ...]]  # revisions, by their entry's key
    dropped: dict[str, tuple[str, ...]]
    closed_drafts: dict[int, str]  # as they were stored, by number


class Reviews:
    """A review is a name for one or more changes. `place` is its work tree and branch."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, review: str, place: str, change: Change) -> None:
        latest = f"SELECT review FROM reviews GROUP BY review ORDER BY max(number) DESC LIMIT {KEPT}"
        with self._db.transaction():
            self._db.execute(
                "INSERT INTO reviews (review, place, body) VALUES (?, ?, ?)",
                (review, place, change.model_dump_json()),
            )
            self._db.execute(f"DELETE FROM reviews WHERE review NOT IN ({latest})")

    def latest(self, place: str) -> str:
        query = "SELECT review FROM reviews WHERE place = ? ORDER BY number DESC LIMIT 1"
        return str(next(iter(self._db.column(query, place)), ""))

    def take(self, review: str) -> list[Change]:
        """Its changes, the last first. They are then no longer kept."""
        bodies = self._db.column("SELECT body FROM reviews WHERE review = ? ORDER BY number DESC", review)
        self._db.execute("DELETE FROM reviews WHERE review = ?", (review,))
        return [Change.model_validate_json(body) for body in bodies]

    def forget(self, key: str) -> None:
        """A change holds the words of the draft that became this entry."""
        self._db.execute("DELETE FROM reviews WHERE instr(body, ?)", (f'"{key}"',))
