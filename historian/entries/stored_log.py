"""The log as the agents see it: the `Notebook` port, over a workspace."""

from historian.commits import pending
from historian.protocols.entry import Entry
from historian.protocols.errors import HistorianError
from historian.protocols.proposal import Proposal
from historian.workspace import Workspace

_NEAREST = 8
_NEWEST_PENDING = 40
_QUERY_LENGTH = 600


class StoredLog:
    def __init__(self, workspace: Workspace, session: str = "") -> None:
        self._workspace = workspace
        self._session = session

    def get(self, reference: str) -> Entry:
        self._workspace.history.refresh_pending()
        record = self._workspace.history.get(reference)
        if record.state == "global":
            raise HistorianError(f"{record.entry.id} is personal, so this project's log cannot revise it.")
        return record.entry

    def related(self, text: str) -> list[Entry]:
        history = self._workspace.history
        history.refresh_pending()
        nearest = [hit.record for hit in history.search(text[:_QUERY_LENGTH], _NEAREST)]
        entries = {entry.key: entry for entry in reversed(self.pending()[-_NEWEST_PENDING:])}
        for record in nearest:
            if record.state in ("pending", "committed"):
                entries.setdefault(record.entry.key, record.entry)
        return list(entries.values())

    def pending(self) -> list[Entry]:
        return pending.here(self._workspace)

    def areas(self) -> list[str]:
        return self._workspace.history.areas()

    def new_id(self, area: str) -> str:
        return self._workspace.ledger.next_id(area, self._workspace.history.highest_number(area))

    def save(self, *entries: Entry) -> None:
        ledger, owner = self._workspace.ledger, self._workspace.owner(self._session)
        with ledger.transaction():
            for entry in entries:
                ledger.add(self._with_own_files(entry), owner)

    def save_draft(self, proposal: Proposal, fingerprint: str) -> None:
        self._workspace.drafts.add(proposal, fingerprint)

    def has_seen(self, fingerprint: str) -> bool:
        return self._workspace.drafts.has_seen(fingerprint)

    def mark_seen(self, fingerprint: str) -> None:
        self._workspace.drafts.mark_seen(fingerprint)

    def _with_own_files(self, entry: Entry) -> Entry:
        files = filter(None, map(self._workspace.repository.relative, entry.files))
        return entry.model_copy(update={"files": tuple(dict.fromkeys(files))})


class BlankLog:
    """For a dry run: it holds nothing and keeps nothing."""

    def get(self, reference: str) -> Entry:
        raise HistorianError(f"There is no entry {reference}.")

    def related(self, text: str) -> list[Entry]:
        return []

    def pending(self) -> list[Entry]:
        return []

    def areas(self) -> list[str]:
        return []

    def new_id(self, area: str) -> str:
        return f"{area}-000"

    def save(self, *entries: Entry) -> None:
        pass

    def save_draft(self, proposal: Proposal, fingerprint: str) -> None:
        pass

    def has_seen(self, fingerprint: str) -> bool:
        return False

    def mark_seen(self, fingerprint: str) -> None:
        pass
