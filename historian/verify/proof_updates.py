"""Keeps proofs current: an entry is checked again when it, or the code that it rests on, changes."""

import time
from collections.abc import Iterable
from itertools import takewhile

from historian.git.repository import Repository
from historian.protocols.entry import Record
from historian.search.filters import Filter
from historian.search.history import History
from historian.verify.promotion import verdict_of
from historian.verify.proof import Position, Proof, Proofs, position_now
from historian.verify.reconciler import check


class Branch:
    """The entries that this branch has. Refresh the history first."""

    def __init__(self, history: History) -> None:
        self._history = history

    def records(self, reverted: bool = False) -> list[Record]:
        """The oldest decision first. With `reverted`, those are included."""
        records = self._history.records(Filter(state=("pending", "committed")))
        found = [each for each in records if each.applies or (reverted and not each.branch)]
        return sorted(found, key=lambda each: (each.entry.timestamp, each.entry.id, each.entry.key))


class ProofUpdater:
    """Refresh the history first."""

    def __init__(self, repository: Repository, history: History, proofs: Proofs) -> None:
        self._repository = repository
        self._history = history
        self._proofs = proofs
        self.branch = Branch(history)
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

    def current(self, record: Record) -> Proof | None:
        known = self._proofs.of(record)
        return known if known and record.entry.key not in self._due else self.recheck(record.entry.key)

    def recheck(self, key: str) -> Proof | None:
        self._due.pop(key, None)
        life = self._leading_to(self._history.by_key(key))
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

    def _leading_to(self, current: Record | None) -> list[Record]:
        """The revisions that an entry's branch has of it, ending with the current one."""
        if not current or current.reverted_by:
            return []
        before = takewhile(lambda each: each.entry != current.entry, self._history.life(current.entry.key))
        kept = (each for each in before if each.state in ("pending", "committed") and not each.reverted_by)
        return [*(each for each in kept if each.branch in ("", current.branch)), current]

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
        return [key for key, paths in watched.items() if any(path.rstrip("/") in places for path in paths)]
