"""What waits for the user's review, and their verdicts."""

from historian.commits import pending
from historian.entries.writer import Writer
from historian.protocols.errors import HistorianError
from historian.protocols.tools import Correction
from historian.storage.drafts import Draft
from historian.verify import proof
from historian.verify.proof import Proof
from historian.view.catalogue import Catalogue
from historian.view.pages import evidence, written
from historian.view.rows import Json, Row, gist

_ELSEWHERE = "It is on another branch or work tree. Review it there."
_DOUBTED = "The code no longer bears it out."


class Outdated(HistorianError):
    """The verdict was given on a revision that is no longer the current one."""


class Review:
    """A snapshot of what waits for review. `Api` makes a new one whenever something changes."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._workspace = workspace = catalogue.workspace
        repository, ledger = workspace.repository, workspace.ledger
        self._writable = not repository.is_copy
        self.drafts: list[Draft] = []
        self._here: set[str] = set()
        self._stranded: set[str] = set()
        self._doubts: dict[str, Proof] = {}  # of entries that the code deviates from, or that are stale
        if self._writable:
            self.drafts = ledger.drafts.waiting()
            self._here = {entry.key for entry in pending.here(repository, ledger)}
            self._stranded = {stored.entry.key for stored in pending.stranded(repository, ledger)}
            questioned = proof.questioned_entries(workspace.history, workspace.proofs)
            self._doubts = {each.record.entry.key: each.proof for each in questioned}
        keys = {*self._here, *self._stranded, *self._doubts}
        rows = [row for row in catalogue.rows if row.heading.key in keys]
        # Oldest first, so that a new entry moves nothing under the mouse pointer.
        self.rows = [row for row in reversed(rows) if {"confirm", "uphold"} & set(self.actions(row)["can"])]

    def items(self, limit: int, only: str = "") -> list[Json]:
        """`only` is the name of one draft."""
        if only:
            return [draft_card(each) for each in self.drafts if each.name == only]
        rows = self.rows[:limit]
        shown = zip(rows, self._catalogue.cards(rows), self._catalogue.entries(rows), strict=True)
        entries = [
            card | written(entry) | self.actions(row) | {"proof": evidence(self._doubts.get(entry.key))}
            for row, card, entry in shown
        ]
        return [*entries, *map(draft_card, self.drafts[: limit - len(rows)])]

    def actions(self, row: Row) -> Json:
        """What the user may do with an entry, and the revision that they would do it to."""
        entry = self._catalogue.entry(row)
        kind, stranded = row.place.kind, entry.key in self._stranded
        if not self._writable or kind in ("team", "external"):
            return {"can": []}
        if not stranded and (row.heading.branch or (kind == "pending" and entry.key not in self._here)):
            return {"can": [], "note": _ELSEWHERE}
        target = {"key": entry.key, "revision": entry.revision}
        if entry.key in self._doubts and not stranded:
            return target | {"can": ["uphold", "correct", "retire"], "note": _DOUBTED}
        reviewed = entry.confirmed or (entry.retired and entry.author == "user")
        allowed = {"confirm": stranded or not reviewed, "correct": True, "drop": kind == "pending"}
        can = [verb for verb, may in allowed.items() if may]
        return target | {"can": can, "note": pending.STRANDED if stranded else ""}

    def correct(self, writer: Writer, key: str, revision: str, correction: Correction) -> str:
        self._check(key, revision, "correct")
        before = self._workspace.history.by_key(key)
        entry = writer.correct(key, correction)
        if not before:
            return f"Accepted {key} as {entry.id}."
        said = f"{'Corrected' if correction.model_fields_set else 'Confirmed'} {entry.id}."
        if (link := before.entry.replaced_by) and not entry.replaced_by:
            said += f" {link.id}, which had replaced it, is unchanged."
        return said

    def drop(self, writer: Writer, key: str, revision: str) -> str:
        self._check(key, revision, "drop")
        name = writer.drop(key)
        return f"Dropped {'the change to ' if self._workspace.history.by_key(key) else ''}{name}."

    def uphold(self, writer: Writer, key: str, revision: str) -> str:
        self._check(key, revision, "uphold")
        return f"{writer.uphold(key, self._doubts[key].finding).id} stands, despite the code."

    def retire(self, writer: Writer, key: str, revision: str) -> str:
        self._check(key, revision, "retire")
        return f"Retired {writer.retire(key).id}."

    def _check(self, key: str, revision: str, verb: str) -> None:
        if verb in ("correct", "drop") and any(draft.name == key for draft in self.drafts):
            return
        if not (row := self._catalogue.row(key)) or row.heading.key != key:
            raise HistorianError("That entry is no longer in the log.")
        offer = self.actions(row)
        if offer.get("revision", revision) != revision:
            raise Outdated(f"{row.heading.id} has changed since it was shown.")
        if verb not in offer["can"]:
            raise HistorianError(f"You cannot {verb} {row.heading.id} here. {offer.get('note', '')}".strip())


def draft_card(draft: Draft) -> Json:
    proposal = draft.proposal
    own = {"ref": draft.name, "id": draft.name, "key": draft.name, "revision": "", "draft": True}
    origin = {"quotes": proposal.quotes, "source": proposal.source, "describes": proposal.describes}
    return gist(proposal) | written(proposal) | own | origin | {"can": ["confirm", "drop"]}
