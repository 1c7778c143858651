"""Findings that wait for `review`. A draft has no id, and neither commits nor agents see it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from historian.protocols.proposal import Proposal
from historian.storage.database import AMONG, Database, among


class Draft(NamedTuple):
    number: int
    proposal: Proposal

    @property
    def name(self) -> str:
        return f"draft:{self.number}"


class Drafts:
    def __init__(self, db: Database) -> None:
        self.db = db

    def add(self, proposal: Proposal, fingerprint: str, rank: float | None = None) -> bool:
        """False if a draft with this fingerprint was ever added, so what was dismissed stays dismissed."""
        cursor = self.db.execute(
            "INSERT OR IGNORE INTO drafts (fingerprint, body, rank) VALUES (?, ?, ?)",
            (fingerprint, _redacted(proposal).model_dump_json(exclude_defaults=True), rank),
        )
        return cursor.rowcount == 1

    def waiting(self) -> list[Draft]:
        """Those from sessions, the most confident first, and then the mined ones by their rank."""
        rows = self.db.execute(
            "SELECT number, body FROM drafts WHERE body IS NOT NULL"
            " ORDER BY rank IS NOT NULL, rank DESC, json_extract(body, '$.confidence') DESC, number"
        )
        # Redacted again, since an earlier release knew fewer secrets.
        return [Draft(number, _redacted(Proposal.model_validate_json(body))) for number, body in rows]

    def numbers(self) -> list[int]:
        """Of those that are waiting. A draft never changes, and its number is never given out again."""
        return self.db.column("SELECT number FROM drafts WHERE body IS NOT NULL ORDER BY number")

    def close(self, number: int) -> None:
        self.db.execute("UPDATE drafts SET body = NULL WHERE number = ?", (number,))

    def stored(self) -> dict[int, str]:
        """Those that are waiting, in the form that `reopen` takes."""
        return dict(self.db.execute("SELECT number, body FROM drafts WHERE body IS NOT NULL"))

    def reopen(self, drafts: dict[int, str]) -> None:
        self.db.executemany("UPDATE drafts SET body = ?2 WHERE number = ?1", list(drafts.items()))

    def settle(self, fingerprint: str) -> None:
        """Close the draft with this fingerprint, or keep one from being added."""
        query = "INSERT INTO drafts (fingerprint) VALUES (?) ON CONFLICT DO UPDATE SET body = NULL"
        self.db.execute(query, (fingerprint,))

    def withdraw(self, origin: str, commits: Collection[str]) -> None:
        """Forget the waiting drafts about commits that were rewritten, so that their successors get one."""
        self.db.executemany(
            "DELETE FROM drafts WHERE json_extract(body, '$.origin') = ?"
            " AND json_extract(body, '$.describes') = ?",
            [(origin, commit) for commit in commits],
        )

    def of_session(self, session: str) -> list[Draft]:
        query = "SELECT number, body FROM drafts WHERE json_extract(body, '$.session') = ? ORDER BY number"
        rows = self.db.execute(query, (session,))
        return [Draft(number, Proposal.model_validate_json(body)) for number, body in rows]

    def delete(self, numbers: Iterable[int]) -> None:
        """Unlike a closed draft, the same may be added again."""
        self.db.executemany("DELETE FROM drafts WHERE number = ?", [(number,) for number in numbers])

    def take_from_turns(self, session: str, turns: Collection[str], other_than: str) -> list[Proposal]:
        """Forget what was found in these turns, so that it can be found again. Returns what was waiting.

        Drafts of the origin `other_than` stay.
        """
        self.db.execute(
            f"DELETE FROM drafts WHERE seen_in {AMONG}", (among(f"{session} {t}" for t in turns),)
        )
        found = [
            d
            for d in self.of_session(session)
            if d.proposal.turn in turns and d.proposal.origin != other_than
        ]
        self.delete(draft.number for draft in found)
        return [draft.proposal for draft in found]

    def has_seen(self, fingerprint: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM drafts WHERE fingerprint = ?", (fingerprint,)).fetchone())

    def mark_seen(self, fingerprint: str, session: str = "", turn: str = "") -> None:
        """Remember a finding that went straight to the log, so that it is never drafted as well."""
        query = "INSERT OR IGNORE INTO drafts (fingerprint, seen_in) VALUES (?, ?)"
        self.db.execute(query, (fingerprint, f"{session} {turn}"))


def _redacted(proposal: Proposal) -> Proposal:
    from historian.protocols.text.redaction import redact_model  # late: most commands meet no draft

    return redact_model(proposal)
