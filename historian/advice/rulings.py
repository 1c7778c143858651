"""Which of an entry's dead ends still hold, and since which commit."""

from collections.abc import Callable

from historian.agents.rules.dead_ends import DeadEnd, chosen_by, dead_ends, is_revived
from historian.agents.rules.named import Name, adopts_any, named_by
from historian.protocols.entry import Entry, Record, is_after
from historian.protocols.text.words import all_terms, whole_terms, words
from historian.search.copies import mark_of
from historian.search.history import History

_MOST_RIVALS = 12


def guarded(record: Record) -> list[DeadEnd]:
    """Nothing of a reverted entry. Of another branch's, what failed there, but not the options that lost."""
    entry = record.entry
    if record.reverted_by or (record.branch and entry.status not in ("BACKTRACKED", "REJECTED")):
        return []
    return [end for end in dead_ends(entry) if not record.branch or end.name == entry.title]


def exception_to(end: DeadEnd) -> str:
    """What an entry that knowingly tries it again has in its `despite`."""
    return f"the dead end “{end.name}”"


class Rulings:
    """As HEAD has them, unless `standing` gives each entry as other commits have it."""

    def __init__(self, history: History, standing: Callable[[Record], Record | None] = lambda r: r) -> None:
        self.history, self._standing = history, standing

    def records(self, keys: list[str]) -> list[Record]:
        """In the order of the keys."""
        found = {each.entry.key: each for each in self.history.by_keys(keys)} if keys else {}
        return [record for key in keys if key in found and (record := self._standing(found[key]))]

    def holds(self, record: Record, end: DeadEnd, as_dependency: bool = False) -> bool:
        """False if a later decision took the approach up again. It searches, so ask only about a match.

        With `as_dependency`, it is enough that the later decision chose the same library, for any purpose.
        """
        entry = record.entry
        if end.kind == "constraint" and entry.status == "BACKTRACKED" and self._served_it(entry, end):
            return False
        successors = [each.entry for each in map(self._standing, self.history.successors(entry)) if each]
        if mark_of(entry) and (not successors or is_revived(end, successors)):
            return False
        wordings = [each for each in dead_ends(entry) if each.name == end.name] or [end]
        names = [name for each in wordings for name in named_by(each, entry).ruled_out if name.is_adopted]
        phrases = {*(name.text for name in names), *map(_own_words, wordings)}
        rivals = [key for key in self.history.newest_with(phrases, _MOST_RIVALS) if key != entry.key]
        others = [each.entry for each in self.records(rivals) if each.applies]
        in_force = [e for e in (*successors, *others) if e.status == "ACTIVE" and not mark_of(e)]
        if record.branch and any(is_revived(end, [each]) for each in in_force):
            return False

        def takes_it_up(other: Entry) -> bool:
            if exception_to(end) in other.despite or (as_dependency and adopts_any(other, names)):
                return True
            return any(_revives(other, each, names, other in successors) for each in wordings)

        return not any(takes_it_up(each) and self._is_later(each, record) for each in in_force)

    def first(self, record: Record) -> Record:
        """The entry with the commit that ruled it out, which a later correction does not change."""
        commit = next((each.commit for each in self._since_ruling(record) if each.commit), None)
        return record.model_copy(update={"commit": commit}) if commit else record

    def _since_ruling(self, record: Record) -> list[Record]:
        """Its revisions since it got its status, oldest first."""
        revisions: list[Record] = []
        for each in self.history.life(record.entry.key):
            if each.state != "dropped" and each.branch in ("", record.branch) and not each.reverted_by:
                revisions = [*revisions, each] if each.entry.status == record.entry.status else []
        return revisions or [record]

    def _is_later(self, one: Entry, ruling: Record) -> bool:
        """A header's time is local, so it counts only for an entry that was written about the past."""
        other = ruling.entry
        if one.replaces == other.link:
            return True
        if one.source or one.describes:
            return is_after(one.timestamp, other.timestamp)
        if other.source or other.describes:
            return not is_after(other.timestamp, one.timestamp)
        return one.order > self._since_ruling(ruling)[0].entry.order

    def _served_it(self, entry: Entry, constraint: DeadEnd) -> bool:
        """A constraint that the entry had before it was backtracked went with the approach."""
        earlier = (each.entry for each in self.history.life(entry.key) if each.entry.status != "BACKTRACKED")
        return any(constraint.name in each.constraints for each in earlier)


def _own_words(end: DeadEnd) -> str:
    return " ".join(word for word in words(end.approach) if whole_terms(word) & end.own)


def _revives(later: Entry, end: DeadEnd, names: list[Name], is_linked: bool) -> bool:
    """Without a link, it must choose the same thing for the same purpose."""
    chosen = all_terms(chosen_by(later))
    if end.kind == "constraint":
        return is_linked and end.terms <= chosen
    adopts = adopts_any(later, names)
    if is_linked:
        return adopts or 2 * len(end.own & chosen) > len(end.own)
    purpose = (end.terms | end.topic) - end.names
    if adopts:
        return bool(purpose & all_terms(f"{later.title} {later.question} {later.decided}") - _terms_of(names))
    return len(end.terms) > 1 and end.own <= chosen and len(end.terms & chosen) >= end.needed


def _terms_of(names: list[Name]) -> set[str]:
    return all_terms(" ".join(name.text for name in names))
