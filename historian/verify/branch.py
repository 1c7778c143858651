"""The project's own entries as this branch has them. The history also knows those of every other branch."""

from historian.commits import pending
from historian.git.repository import Repository
from historian.protocols.entry import Record
from historian.search.filters import Filter
from historian.search.history import History
from historian.storage.ledger import Ledger


class Branch:
    """Refresh the history first."""

    def __init__(self, repository: Repository, ledger: Ledger, history: History) -> None:
        self._history = history
        self._pending = {entry.key for entry in pending.here(repository, ledger)}
        head = repository.head()
        others = repository.git("rev-list", "--all", *(["--not", head] if head else []), "--", check=False)
        self._elsewhere = set(others.split())

    def has(self, record: Record) -> bool:
        if record.state == "pending":
            return record.entry.key in self._pending
        return record.state == "committed" and record.commit not in self._elsewhere

    def life(self, key: str) -> list[Record]:
        return [record for record in self._history.life(key) if self.has(record)]

    def records(self) -> list[Record]:
        """Each entry's newest revision here, the oldest decision first."""
        current = self._history.records(Filter(state=("pending", "committed")))
        found = [
            r for each in current for r in ([each] if self.has(each) else self.life(each.entry.key)[-1:])
        ]
        return sorted(found, key=lambda each: (each.entry.timestamp, each.entry.id, each.entry.key))
