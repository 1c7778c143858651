"""The few lines that the agent reads and the user never sees: on a request, on a file, and for a subagent."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from historian.advice import lookup, related, wording
from historian.advice.rulings import Rulings, guarded
from historian.agents.rules.dead_ends import DeadEnd, added
from historian.agents.rules.intent import Effect
from historian.git.repository import Repository
from historian.protocols.entry import Record
from historian.search.copies import mark_of
from historian.search.filters import Filter
from historian.search.history import History
from historian.storage.told import Told
from historian.verify import proof
from historian.verify.proof import Proofs

_STRONGER = 0.1  # than an earlier match, for an entry to be told again
_BY_ITS_WORDS = 1.0  # added for a match with a dead end's own words
_RECENT = 30


class Worded(NamedTuple):
    """A dead end whose words a request or a change has."""

    record: Record
    end: DeadEnd


@dataclass
class Context:
    repository: Repository
    history: History
    proofs: Proofs
    told: Told

    def __post_init__(self) -> None:
        self._rulings = Rulings(self.history)

    def by_words(self, change: Effect) -> list[Worded] | None:
        """The closest first. None while the dead ends are still being indexed."""
        if not change.added:
            return []
        with lookup.opened(self.repository, self.history) as index:
            if not index.update(lookup.QUICK_CHANGES):
                return None
            keys = index.by_words(change.added)
        records = {each.entry.key: each for each in self._rulings.records(keys)}
        ends = added(change, [end for record in records.values() for end in guarded(record)])
        found = (Worded(records[end.key], end) for end in ends[: related.MOST])
        return [each for each in found if self._is_meant(change, each.end) and self._rulings.holds(*each)]

    def on_matches(self, listener: str, worded: list[Worded], near: list[related.Match], subject: str) -> str:
        """An entry is told once. One with a dead end is told again if a request comes clearly closer."""
        if not (worded or near):
            return ""
        shown, warned = self.told.keys(listener, "shown"), self.told.keys(listener, "warned")
        before = self._strengths(listener)
        margins = {each.record.entry.key: each.margin for each in near}
        lines: dict[str, tuple[float, str]] = {}
        # A replacement lists the same rejected options as the entry that it replaced.
        for record, end in {(e.end.name, e.end.reason): e for e in worded}.values():
            strength = _BY_ITS_WORDS + margins.get(end.key, 0)
            if strength > before.get(end.key, 0) + _STRONGER and end.identity not in warned:
                card = self._card(self._rulings.first(record))
                lines.setdefault(end.key, (strength, wording.ruling(card, end)))
        for record, margin in near:
            key, is_own = record.entry.key, record.entry.session == listener
            is_closer = margin > before.get(key, 0) + _STRONGER and guarded(record)
            if is_closer or not (key in shown or is_own):
                card = self._card(record)._replace(departures=self.history.departures(record))
                lines.setdefault(key, (margin, card.line(180)))
        return self._tell(listener, f"past decisions that may bear on {subject}", lines, wording.BUDGET)

    def on_file(self, listener: str, path: str) -> str | None:
        """The decisions and constraints on it, once. None while they are still being indexed."""
        with lookup.opened(self.repository, self.history) as index:
            if not index.update(lookup.QUICK_CHANGES):
                return None
            keys = index.by_file(path)
        if not keys or f"file {path}" in self.told.keys(listener, "shown"):
            return ""
        self.told.add(listener, "shown", [f"file {path}"])
        # What the briefing named may have come without its constraints.
        before = self._strengths(listener)
        records = self._rulings.records([key for key in keys if key not in before][: lookup.MOST_CANDIDATES])
        records = [each for each in records if each.applies and not mark_of(each.entry)]
        records.sort(key=lambda each: (not each.entry.constraints, path not in each.entry.files))
        lines = {e.entry.key: (0.0, self._card(e).line(120, most=3)) for e in records[: related.MOST]}
        return self._tell(listener, f"decisions on {wording.quoted(path, 120)}", lines, wording.FILE_BUDGET)

    def for_subagent(self, session: str) -> str:
        """The dead ends that its session has met, then the newest."""
        met = {*self._strengths(session), *(e.partition(" ")[0] for e in self.told.keys(session, "warned"))}
        groups = [Filter(keys=met, limit=_RECENT)] if met else []
        groups += [
            Filter(status=each, in_force=True, limit=_RECENT)
            for each in (("BACKTRACKED", "REJECTED"), "ACTIVE")
        ]
        keys = (heading.key for wanted in groups for heading in self.history.headings(wanted))
        opening = f"Historian: what was ruled out in this repository. {wording.RECORDS}"
        lines = (wording.dead_end(*each) for each in self._dead_ends_of(keys))
        kept = wording.within(wording.SUBAGENT_BUDGET - len(opening), lines)
        return "\n".join([opening, *kept]) if kept else ""

    def _dead_ends_of(self, keys: Iterable[str]) -> Iterator[Worded]:
        """Each once. An entry is parsed only when its turn comes."""
        seen = set[tuple[str, str]]()
        for record in (each for key in keys for each in self._rulings.records([key]) if each.applies):
            for end in guarded(record):
                if (end.name, end.reason) not in seen and self._rulings.holds(record, end):
                    yield Worded(record, end)
                seen.add((end.name, end.reason))

    def _is_meant(self, change: Effect, end: DeadEnd) -> bool:
        """Everyday words meet by chance in a sentence. A product's name does not."""
        if change.added[0].kind != "prose" or len(end.terms) == 1:
            return True
        sentences = [each.text for each in change.added if added(Effect([each], []), [end])][:2]
        return any(related.means_it(self.repository, self.history, each, end.key) for each in sentences)

    def _tell(self, listener: str, heading: str, lines: dict[str, tuple[float, str]], budget: int) -> str:
        """`lines` has, by each entry's key, how strongly it matched and what to say."""
        opening, keys = f"Historian: {heading}. {wording.RECORDS}", list(lines)[: related.MOST]
        kept = wording.within(budget - len(opening.encode()) - 2, (lines[key][1] for key in keys))
        self.told.add(listener, "matched", [f"{key} {lines[key][0]:.3f}" for key in keys[: len(kept)]])
        self.told.add(listener, "shown", keys[: len(kept)])
        return "\n".join([opening, *kept]) if kept else ""

    def _strengths(self, listener: str) -> dict[str, float]:
        """Of the best match for which each entry was told."""
        pairs = (each.partition(" ") for each in self.told.keys(listener, "matched"))
        return dict(sorted((key, float(strength)) for key, _, strength in pairs))

    def _card(self, record: Record) -> wording.Card:
        return wording.Card(record, proof.caveat(self.proofs, record))
