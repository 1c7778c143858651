"""Which of an entry's dead ends still hold, and since which commit."""

from collections.abc import Callable

from historian.agents.rules.dead_ends import DeadEnd, chosen_by, dead_ends, is_revived
from historian.agents.rules.named import Name, is_adopted_by, named_by
from historian.protocols.entry import Entry, Record, is_after
from historian.protocols.text.words import all_terms
from historian.search.copies import mark_of
from historian.search.history import History

_MOST_RIVALS = 20


def guarded(record: Record) -> list[DeadEnd]:
    """Nothing of a reverted entry. Of another branch's, what failed there, but not the options that lost."""
    entry = record.entry
    if record.reverted_by or (record.branch and entry.status not in ("BACKTRACKED", "REJECTED")):
        return []
    return [end for end in dead_ends(entry) if not record.branch or end.name == entry.title]


def exception_to(end: DeadEnd) -> str:
    """What an entry that knowingly tries it again has in its `despite`."""
    return f"“{end.name}” of {end.key}"


class Rulings:
    """As HEAD has them, unless `standing` gives each entry as other commits have it."""

    def __init__(self, history: History, standing: Callable[[Record], Record | None] = lambda r: r) -> None:
        self.history, self._standing = history, standing

    def records(self, keys: list[str]) -> list[Record]:
        """In the order of the keys."""
        found = {each.entry.key: each for each in self.history.by_keys(keys)} if keys else {}
        return [record for key in keys if key in found and (record := self._standing(found[key]))]

    def holds(self, record: Record, end: DeadEnd) -> bool:
        """False if a later decision took the approach up again. It searches, so ask only about a match."""
        entry = record.entry
        if end.kind == "constraint" and entry.status == "BACKTRACKED" and self._served_it(entry, end):
            return False
        successors = [each.entry for each in map(self._standing, self.history.successors(entry)) if each]
        if mark_of(entry) and (not successors or is_revived(end, successors)):
            return False
        hits = (self._standing(hit.record) for hit in self.history.search(end.name, _MOST_RIVALS))
        others = [each.entry for each in hits if each and each.applies and each.entry.key != entry.key]
        in_force = [e for e in (*successors, *others) if e.status == "ACTIVE" and not mark_of(e)]
        if any(exception_to(end) in each.despite for each in in_force):
            return False
        if record.branch:
            return not any(is_revived(end, [each]) for each in in_force)
        later = (each for each in in_force if _is_later(each, entry) and not each.despite)
        return not any(_revives(each, end, entry, each in successors) for each in later)

    def first(self, record: Record) -> Record:
        """The entry with the commit that ruled it out, which a later correction does not change."""
        commit = None
        for each in self.history.life(record.entry.key):
            if each.state != "dropped" and each.branch in ("", record.branch) and not each.reverted_by:
                commit = (commit or each.commit) if each.entry.status == record.entry.status else None
        return record.model_copy(update={"commit": commit}) if commit else record

    def _served_it(self, entry: Entry, constraint: DeadEnd) -> bool:
        """A constraint that the entry had before it was backtracked went with the approach."""
        earlier = (each.entry for each in self.history.life(entry.key) if each.entry.status != "BACKTRACKED")
        return any(constraint.name in each.constraints for each in earlier)


def _is_later(one: Entry, other: Entry) -> bool:
    if one.timestamp == other.timestamp:  # headers give only the minute
        return one.order > other.order
    return is_after(one.timestamp, other.timestamp) or one.replaces == other.link


def _revives(later: Entry, end: DeadEnd, entry: Entry, is_linked: bool) -> bool:
    """Without a link, it must choose the same thing for the same purpose."""
    chosen = all_terms(chosen_by(later))
    if end.kind == "constraint":
        return is_linked and end.terms <= chosen
    names = [name for name in named_by(end, entry).ruled_out if name.is_adopted and name.kind != "identifier"]
    adopts = any(is_adopted_by(later, name) for name in names)
    if is_linked:
        return adopts or 2 * len(end.own & chosen) > len(end.own)
    purpose = (end.terms | end.topic) - end.names
    if adopts:
        return bool(purpose & all_terms(f"{later.title} {later.question} {later.decided}") - _terms_of(names))
    return len(end.terms) > 1 and end.own <= chosen and len(end.terms & chosen) >= end.needed


def _terms_of(names: list[Name]) -> set[str]:
    return all_terms(" ".join(name.text for name in names))
