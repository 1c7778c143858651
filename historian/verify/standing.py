"""How a decision stands, for those who rank it or tell of it. Nothing here runs git, so hooks may call it."""

import sqlite3
from contextlib import suppress
from typing import NamedTuple

from historian.protocols.entry import Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.search.history import History
from historian.storage.ledger import Ledger
from historian.verify.promotion import verdict_of
from historian.verify.proof import Proof, Proofs


class Question(NamedTuple):
    """A decision that the code has gone against, or has lost."""

    record: Record
    proof: Proof


def weight(proofs: Proofs, record: Record) -> float:
    """From -1 to 3: a point each for promoted, proven, and recorded or confirmed by the user."""
    entry, proof = record.entry, proofs.of(record)
    by_code = 0 if not proof else -1 if proof.finding else proof.holds
    return verdict_of(entry).promoted + by_code + entry.confirmed


def caveat(proofs: Proofs, record: Record) -> tuple[str, str] | None:
    """`Stale` or `[DEVIATION]`, with the evidence. That holds text from the repository, so quote it."""
    proof = proofs.of(record)
    if not (proof and proof.finding):
        return None
    return "Stale" if proof.stale else proof.mark, proof.summary


def questions(history: History, proofs: Proofs) -> list[Question]:
    records = sorted(history.by_keys(proofs.questioned()), key=lambda record: record.entry.order)
    return [Question(record, proof) for record in records if (proof := proofs.of(record))]


def take_notice(ledger: Ledger, history: History, proofs: Proofs) -> str:
    """Asks the user about one deviation, once. Stale decisions only wait in `review`."""
    with suppress(sqlite3.Error, OSError, HistorianError):
        for record, proof in questions(history, proofs):
            entry = record.entry
            query, asked = "INSERT OR IGNORE INTO asked_deviations VALUES (?, ?)", (entry.key, proof.finding)
            if proof.state == "deviation" and ledger.db.execute(query, asked).rowcount:
                return (
                    f"Historian: [DEVIATION] {entry.id} “{shorten(entry.title, 70)}”: {proof.reason}. "
                    f"Does the decision still stand? `historian review {entry.id}` takes your answer."
                )
    return ""
