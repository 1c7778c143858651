"""How a decision stands, for those who rank it or tell of it. Nothing here runs git, so hooks may call it."""

import sqlite3
from contextlib import suppress
from typing import NamedTuple

from historian.protocols.entry import Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.verify.promotion import verdict_of
from historian.verify.proof import Proof, proof_of, proofs
from historian.workspace import Workspace


class Question(NamedTuple):
    """A decision that the code has gone against, or has lost."""

    record: Record
    proof: Proof


def weight(ws: Workspace, record: Record) -> float:
    """From -1 to 3: a point each for promoted, proven, and recorded or confirmed by the user."""
    entry, proof = record.entry, proof_of(ws, record)
    by_code = 0 if not proof else -1 if proof.finding else proof.holds
    return verdict_of(entry).promoted + by_code + entry.confirmed


def caveat(ws: Workspace, record: Record) -> tuple[str, str] | None:
    """`Stale` or `[DEVIATION]`, with the evidence. That holds text from the repository, so quote it."""
    proof = proof_of(ws, record)
    if not (proof and proof.finding):
        return None
    return "Stale" if proof.stale else proof.mark, proof.summary


def questions(ws: Workspace) -> list[Question]:
    records = sorted(ws.history.by_keys(proofs(ws).questioned()), key=lambda record: record.entry.order)
    return [Question(record, proof) for record in records if (proof := proof_of(ws, record))]


def take_notice(ws: Workspace) -> str:
    """Asks the user about one deviation, once. Stale decisions only wait in `review`."""
    with suppress(sqlite3.Error, OSError, HistorianError):
        for record, proof in questions(ws):
            entry = record.entry
            note = f"asked:{entry.key}:{proof.finding}"
            if proof.state == "deviation" and not ws.ledger.note(note):
                ws.ledger.set_note(note, "1")
                return (
                    f"Historian: [DEVIATION] {entry.id} “{shorten(entry.title, 70)}”: {proof.reason}. "
                    f"Does the decision still stand? `historian review {entry.id}` takes your answer."
                )
    return ""
