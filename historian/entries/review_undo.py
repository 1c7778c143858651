"""A writer for the user's reviews, which notes what each one changes and can take that back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

from historian.entries.writer import Writer
from historian.protocols.entry import Entry, Record, new_token
from historian.storage.ledger import Stored
from historian.storage.reviews import Change


class Undone(NamedTuple):
    restored: list[str]  # the names of entries and drafts that are as they were before
    kept: list[str]  # a sentence for each change that could not be taken back


@dataclass
class UndoableWriter(Writer):
    review: str = field(default_factory=new_token)  # changes made under one name are undone together

    @classmethod
    def like(cls, writer: Writer) -> Self:
        return cls(**{each.name: getattr(writer, each.name) for each in fields(writer)})

    def start_review(self) -> None:
        self.review = new_token()

    def undo(self, review: str = "") -> Undone:
        """Take back a review, by default the latest on this branch. What has changed since is kept."""
        restored: list[str] = []
        kept: list[str] = []
        with super()._writing():
            changes = self.ledger.reviews.take(review or self.ledger.reviews.latest(self._branch_name()))
            for change in changes:
                if obstacle := self._obstacle(change):
                    kept.append(obstacle)
                    continue
                with self.ledger.transaction():
                    restored += self._take_back(change)
                self.history.refresh_pending()
        return Undone(list(dict.fromkeys(reversed(restored))), list(dict.fromkeys(reversed(kept))))

    @contextmanager
    def _writing(self, despite_broken_log: bool = False) -> Iterator[None]:
        with super()._writing(despite_broken_log):
            ledger = self.ledger
            start, was_pending, drafts = ledger.last_change(), ledger.pending_names(), ledger.drafts.stored()
            yield
            changed, still_waiting = ledger.changed_since(start), set(ledger.drafts.numbers())
            change = Change(
                added=_by_key(
                    s for s in changed if s.state == "pending" and s.entry.revision not in was_pending
                ),
                dropped=_by_key(s for s in changed if s.state == "dropped"),
                closed_drafts={
                    number: body for number, body in drafts.items() if number not in still_waiting
                },
            )
            if change.added or change.dropped or change.closed_drafts:
                ledger.reviews.add(self.review, self._branch_name(), change)

    def _branch_name(self) -> str:
        return f"{self.repository.worktree} {self.repository.branch}"

    def _obstacle(self, change: Change) -> str:
        for key, revisions in change.added.items():
            ours, before, now = self._stages(key, revisions)
            name = next((s.entry.id for s in self.ledger.revisions(key)), "An entry")
            if not (ours and now and _words(now.entry) == _words(ours[-1].entry)):
                return f"{name} has changed since, so it stays as it is."
            if not before and (ours[0].entry.parent or ours[0].state != "pending"):
                return f"{name} has been committed since. `historian retire {name}` puts it out of force."
        for key, revisions in change.dropped.items():
            life = self.history.life(key)
            if life and (life[-1].state != "dropped" or life[-1].entry.revision not in revisions):
                return f"{life[-1].entry.id} has changed since, so it stays as it is."
        return ""

    def _take_back(self, change: Change) -> list[str]:
        names = [f"draft:{number}" for number in change.closed_drafts]
        for key, revisions in change.added.items():
            ours, before, now = self._stages(key, revisions)
            assert now
            if not before:
                self.ledger.discard(key)
                continue
            names.append(now.entry.id)
            if before.state != "pending" and ours[0].state == "pending":
                # Another revision would make the next commit repeat what is committed already.
                since = (
                    each for each in self.history.life(key) if each.state == "pending" and not each.branch
                )
                self.ledger.set_state([each.entry.revision for each in since], "dropped")
            else:
                self.log.save(now.entry.revise(**_words(before.entry)))
        for key, revisions in change.dropped.items():
            self.ledger.set_state(revisions, "pending")
            names += (stored.entry.id for stored in self.ledger.revisions(key)[-1:])
        self.ledger.drafts.reopen(change.closed_drafts)
        return names

    def _stages(
        self, key: str, revisions: tuple[str, ...]
    ) -> tuple[list[Record], Record | None, Record | None]:
        """These revisions of an entry, the one before them, and the current one."""
        life = [each for each in self.history.life(key) if each.state != "dropped"]
        ours = [each for each in life if each.entry.revision in revisions]
        parent = ours[0].entry.parent if ours else None
        before = next((each for each in life if each.entry.revision == parent), None)
        return ours, before, self.history.by_key(key)


def _by_key(revisions: Iterable[Stored]) -> dict[str, tuple[str, ...]]:
    grouped: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for stored in revisions:
        grouped[stored.entry.key] += (stored.entry.revision,)
    return grouped


def _words(entry: Entry) -> dict[str, Any]:
    """All but its place in the chain of revisions."""
    return {name: value for name, value in entry if name not in ("revision", "parent", "revised")}
