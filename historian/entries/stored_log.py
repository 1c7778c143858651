"""The log as the agents see it: `agents.ports.Log`, over the ledger and the index."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from historian.commits import pending
from historian.git.repository import Repository
from historian.protocols.entry import Entry, Record
from historian.protocols.errors import HistorianError
from historian.protocols.proposal import Proposal
from historian.protocols.turns import Turn
from historian.search.filters import Filter
from historian.search.history import History
from historian.storage.ledger import Ledger, Owner

_NEAREST = 8
_NEWEST_PENDING = 40
_QUERY_LENGTH = 600


@dataclass
class StoredLog:
    repository: Repository
    ledger: Ledger
    history: History
    session: str = ""
    turn: str = ""
    past: bool = False  # what it saves is about earlier work, and waits for `historian commit`

    def get(self, reference: str) -> Entry:
        self.history.refresh_pending()
        record = self.history.get(reference)
        if record.state == "global":
            raise HistorianError(f"{record.entry.id} is personal, so this project's log cannot revise it.")
        return record.entry

    def related(self, text: str) -> list[Entry]:
        """Likeness never leads to another branch's entry or a reverted one. Only naming it does."""
        self.history.refresh_pending()
        hits = self.history.search(text[:_QUERY_LENGTH], _NEAREST * 3)
        entries = {entry.key: entry for entry in reversed(self.pending()[-_NEWEST_PENDING:])}
        for each in self.history.headings(Filter(keys=entries)):
            if each.reverted_by:
                del entries[each.key]
        for entry in _standing([hit.record for hit in hits if hit.record.applies][:_NEAREST]):
            entries.setdefault(entry.key, entry)
        return list(entries.values())

    def open_to(self, turn: Turn) -> list[Entry]:
        """A few of each kind in turn, so that many pending entries cannot crowd out the others."""
        self.history.refresh_pending()
        files = self.own_files(turn.edited)
        texts = (turn.prompt or turn.previous, *turn.messages[-1:], " ".join(files))
        hits = (self.history.search(text[:_QUERY_LENGTH], _NEAREST) for text in texts if text)
        of_session = self.history.by_keys(self.ledger.session_keys(turn.session, _NEAREST))
        kinds = [
            sorted(_standing(of_session), key=lambda entry: entry.order, reverse=True),
            *(_standing(hit.record for hit in each) for each in hits),
            self.exploring()[:3],
            self.pending()[::-1][:3],
        ]
        return list({entry.key: entry for row in zip_longest(*kinds) for entry in row if entry}.values())

    def pending(self) -> list[Entry]:
        return pending.here(self.repository, self.ledger)

    def exploring(self) -> list[Entry]:
        self.history.refresh_pending()
        wanted = Filter(status="EXPLORING", state=("pending", "committed"), in_force=True, limit=_NEAREST)
        return [record.entry for record in self.history.records(wanted)]

    def own_files(self, paths: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.repository.relative, paths))))

    def areas(self) -> list[str]:
        return self.history.areas()

    def new_id(self, area: str) -> str:
        return self.ledger.next_id(area, self.history.highest_number(area))

    def save(self, *entries: Entry) -> None:
        owner = Owner.here(self.repository, self.session, self.turn)._replace(past=self.past)
        with self.ledger.transaction():
            for entry in entries:
                self.ledger.add(entry.model_copy(update={"files": self.own_files(entry.files)}), owner)

    def drop(self, entry: Entry) -> None:
        self.ledger.drop(entry.key)

    def save_draft(self, proposal: Proposal, fingerprint: str) -> None:
        self.ledger.drafts.add(proposal, fingerprint)

    def has_seen(self, fingerprint: str) -> bool:
        return self.ledger.drafts.has_seen(fingerprint)

    def mark_seen(self, fingerprint: str) -> None:
        self.ledger.drafts.mark_seen(fingerprint, self.session, self.turn)


def _standing(records: Iterable[Record]) -> list[Entry]:
    return [each.entry for each in records if each.applies and each.state in ("pending", "committed")]


class BlankLog:
    """For a dry run: it holds nothing and keeps nothing."""

    def get(self, reference: str) -> Entry:
        raise HistorianError(f"There is no entry {reference}.")

    def related(self, text: str) -> list[Entry]:
        return []

    def open_to(self, turn: Turn) -> list[Entry]:
        return []

    def pending(self) -> list[Entry]:
        return []

    def exploring(self) -> list[Entry]:
        return []

    def own_files(self, paths: Sequence[str]) -> tuple[str, ...]:
        return tuple(paths)

    def areas(self) -> list[str]:
        return []

    def new_id(self, area: str) -> str:
        return f"{area}-000"

    def save(self, *entries: Entry) -> None:
        pass

    def drop(self, entry: Entry) -> None:
        pass

    def save_draft(self, proposal: Proposal, fingerprint: str) -> None:
        pass

    def has_seen(self, fingerprint: str) -> bool:
        return False

    def mark_seen(self, fingerprint: str) -> None:
        pass
