"""Keeps proofs current: an entry is checked again when it, or the code that it rests on, changes."""

import time
from collections.abc import Iterable
from functools import cached_property

from historian.commits import pending
from historian.git.repository import Repository
from historian.protocols.entry import Record
from historian.search.filters import Filter
from historian.search.history import History
from historian.storage.ledger import Ledger
from historian.verify.promotion import verdict_of
from historian.verify.proof import Position, Proof, Proofs, position_now
from historian.verify.reconciler import check


class Branch:
    """The entries as this branch has them; the history knows every branch's. Refresh the history first."""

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

    def records(self) -> list[Record]:
        """Each entry's newest revision here, the oldest decision first."""
        found = []
        for record in self._history.records(Filter(state=("pending", "committed"))):
            revisions = [record] if self.has(record) else self._history.life(record.entry.key)
            found += [each for each in revisions if self.has(each)][-1:]
        return sorted(found, key=lambda each: (each.entry.timestamp, each.entry.id, each.entry.key))


class ProofUpdater:
    """Refresh the history first."""

    def __init__(self, repository: Repository, ledger: Ledger, history: History, proofs: Proofs) -> None:
        self._repository = repository
        self._ledger = ledger
        self._history = history
        self._proofs = proofs
        before = self._proofs.position()
        after, changed = position_now(repository, history, before)
        if after != before:
            self._proofs.advance(after, [*self._affected(before, after), *self._oldest_first(changed)])
        self._head = after.head
        self._due = dict.fromkeys(self._proofs.due())

    def most_pressing(self, count: int) -> list[str]:
        """The keys to check next. In a backlog, half are the latest, and promoted ones come next."""
        due = list(self._due)
        latest, others = due[: count // 2], due[count // 2 : count * 10]
        promoted = {r.entry.key for r in self._history.by_keys(others) if verdict_of(r.entry).promoted}
        return [*latest, *sorted(others, key=lambda key: key not in promoted)][:count]

    @cached_property
    def branch(self) -> Branch:
        return Branch(self._repository, self._ledger, self._history)

    def current(self, record: Record) -> Proof | None:
        known = self._proofs.of(record)
        return known if known and record.entry.key not in self._due else self.recheck(record.entry.key)

    def recheck(self, key: str) -> Proof | None:
        self._due.pop(key, None)
        whole = [each for each in self._history.life(key) if each.state in ("pending", "committed")]
        life = (whole[1:] and [each for each in whole if self.branch.has(each)]) or whole
        before = self._proofs.get(life[-1].entry) if life else None
        checked = check(self._repository, life, self._head, before) if life else None
        if not checked:
            self._proofs.remove(key)
            return None
        self._proofs.put(life[-1].entry, *checked)
        return checked.proof

    def work_off(self, seconds: float) -> bool:
        """Whether some are still due."""
        deadline = time.monotonic() + seconds
        while self._due and time.monotonic() < deadline:
            self.recheck(next(iter(self._due)))
        return bool(self._due)

    def _oldest_first(self, keys: list[str]) -> list[str]:
        moments = {each.key: each.moment for each in self._history.headings(Filter(keys=keys))}
        return sorted(keys, key=lambda key: moments.get(key, "~"))  # removed entries sort as the newest

    def _affected(self, before: Position, after: Position) -> Iterable[str]:
        if (before.head, before.edge) == (after.head, after.edge) or not (watched := self._proofs.watched()):
            return []
        repository, heads = self._repository, (before.head, after.head)
        diff = repository.run("diff-tree", "-r", "-z", "--name-only", *heads, "--", check=False)
        if diff.returncode or before.edge != after.edge:
            return watched
        changed = diff.stdout.decode(errors="replace").split("\0")
        places = {path.rsplit("/", depth)[0] for path in changed for depth in range(path.count("/") + 1)}
        # After a switch or a merge, these have another revision on this branch.
        moved = self._history.keys_in(repository.git("rev-list", f"{before.head}...{after.head}").split())
        return [
            key
            for key, paths in watched.items()
            if key in moved or any(path.rstrip("/") in places for path in paths)
        ]
