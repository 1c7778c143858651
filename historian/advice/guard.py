"""Warns the agent and the user of a dead end, on evidence, once in a session."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from historian.advice import changes, feedback, lookup, wording
from historian.advice.evidence import Evidence, Search
from historian.advice.project import Project
from historian.advice.rulings import Rulings, guarded
from historian.agents.rules.dead_ends import DeadEnd, added
from historian.agents.rules.intent import Effect, effect_of, typed, written_by
from historian.agents.rules.named import named_by, terms_of
from historian.agents.rules.undoing import undoes
from historian.git.repository import Repository
from historian.judges import doubts
from historian.judges.reading import Reader
from historian.protocols.entry import Record
from historian.protocols.text import shell
from historian.protocols.text.packages import packages_in
from historian.protocols.turns import ToolCall, Turn
from historian.search.copies import mark_of
from historian.search.history import History
from historian.storage.told import Told, Words
from historian.verify import proof
from historian.verify.proof import Proofs

MOST_WARNINGS = 3
MOST_DOUBTED = 8


class _Step(NamedTuple):
    call: ToolCall
    change: Effect
    added: list[str]  # packages, as are the next
    removed: list[str]


@dataclass
class Guard:
    repository: Repository
    history: History
    proofs: Proofs
    told: Told

    def in_call(self, listener: str, call: ToolCall, cwd: str) -> tuple[list[Evidence], bool]:
        """What this listener was not warned of yet, and whether the search was complete."""
        (edits, base), installed = changes.of_call(self.repository, call, cwd), _packages(call)[0]
        if not (edits or installed):
            return [], True
        self.history.refresh_pending()  # the agent may have switched branches within its turn
        project = Project(self.repository, base, {edit.path for edit in edits})
        with lookup.opened(self.repository, self.history) as index:
            if not index.update(lookup.QUICK_CHANGES):
                return [], False
            is_complete = not edits or index.update_code(lookup.QUICK_BACKTRACKS, undo=edits)
            warned = self.told.keys(listener, "warned")
            found = Search(project, Rulings(self.history), index, edits, installed, warned).run()
            wanted = (each for each in found if not feedback.is_dismissed(self.told, each))
            return list(islice(wanted, 2 * MOST_WARNINGS)), is_complete

    def doubted(self, session: str, records: Sequence[Record]) -> list[str]:
        """The key and revision of those with a dead end that the session was not warned of."""
        warned = self.told.keys(session, "warned") if records else set()
        unwarned = (r.entry for r in records if any(end.identity not in warned for end in guarded(r)))
        return list(dict.fromkeys(f"{each.key} {each.revision}" for each in unwarned))[:MOST_DOUBTED]

    def confirm(self, session: str, request: str, doubted: Sequence[str], judge: Reader) -> Words:
        """The warning, if the judge finds that the request brings back a dead end of these entries."""
        rulings = Rulings(self.history)
        records = {r.entry.key: r for r in rulings.records([each.partition(" ")[0] for each in doubted])}
        # The judge names a dead end by its number, which a change to an entry could shift.
        if [f"{key} {each.entry.revision}" for key, each in records.items()] != list(doubted):
            return Words()
        ends = {end.identity: end for record in records.values() for end in guarded(record)}
        listed = [(records[end.key].entry, end) for end in ends.values()]
        found = [
            Evidence(rulings.first(records[end.key]), end, "request", request)
            for end in doubts.brought_back(judge, typed(request), listed)
            if rulings.holds(records[end.key], end)
        ]
        found = [each for each in found if not feedback.is_dismissed(self.told, each)]
        return self.warn(session, session, found, "the last request or plan")

    def warn(self, session: str, listener: str, found: list[Evidence], subject: str) -> Words:
        """A subagent is a `listener` of its own, but the user hears of each dead end once."""
        known = self.told.keys(listener, "warned") if found else set()
        new: dict[object, Evidence] = {}
        for each in sorted(found, key=lambda e: (not e.record.applies, not e.record.entry.confirmed)):
            # A replacement lists the same rejected options as the entry that it replaced.
            repeats = any(
                (e.end.name, e.end.reason) == (each.end.name, each.end.reason) for e in new.values()
            )
            if each.end.identity not in known and not repeats:
                new[each.end.identity] = each
        shown = list(new.values())[:MOST_WARNINGS]
        cards = ((wording.Card(e.record, proof.caveat(self.proofs, e.record)), e) for e in shown)
        lines = wording.within(wording.BUDGET - 500, (wording.warning(card, e) for card, e in cards))
        if not lines:
            return Words()
        is_news = not {f"user {each.end.identity}" for each in shown} <= self.told.keys(session, "noted")
        # Matches that were not shown count as warned too, or each following edit would raise one.
        self.told.add(listener, "warned", [each.end.identity for each in found])
        self.told.add(listener, "shown", [each.end.key for each in shown])
        self.told.add(session, "noted", [f"user {each.end.identity}" for each in found])
        feedback.remember(self.told, session, shown)
        opening = f"Historian warning: {subject} brings back something that was ruled out. {wording.RECORDS}"
        for_user = wording.warning_for_user(shown[0], list(new.values())[1:]) if is_news else ""
        return Words("\n".join([opening, *lines, wording.AFTER_A_WARNING]), for_user)

    def at_turn_end(self, session: str, turn: Turn) -> str:
        """A question for the agent, if the turn left in place something that it was warned about."""
        warned, rulings = self.told.keys(session, "warned"), Rulings(self.history)
        keys = {each.partition(" ")[0] for each in warned} - self.told.keys(session, "asked")
        steps = [_step(call) for call in turn.calls if keys and call.kind in ("edit", "shell")]
        if not (pieces := [piece for step in steps for piece in step.change.added]):
            return ""
        with lookup.opened(self.repository, self.history) as index:
            terms = {term for step in steps for name in step.added for term in terms_of(name)}
            keys &= {*index.by_words(pieces), *index.by_names(terms, ())}
        for record in rulings.records(sorted(keys)):
            later = self.history.successors(record.entry)
            if record.branch or mark_of(record.entry) or any(each.entry.session == session for each in later):
                continue
            for end in (each for each in guarded(record) if each.identity in warned):
                if _is_left_in_place(record, end, steps) and rulings.holds(record, end):
                    self.told.add(session, "asked", [end.key])
                    return wording.question(record, end)
        return ""


def _packages(call: ToolCall) -> tuple[list[str], list[str]]:
    """Those that a command installed, and those that it removed."""
    commands = shell.commands(call.command) if call.kind == "shell" and call.ok else ()
    removed = [name for each in commands for name in shell.uninstalled(each)]
    return [name for each in commands for name in shell.installed(each)], removed


def _step(call: ToolCall) -> _Step:
    new, old = _packages(call)
    for path, before, after in written_by(call):
        new += (each.name for each in packages_in(path, after))
        old += (each.name for each in packages_in(path, before))
    return _Step(call, effect_of(call), new, old)


def _is_left_in_place(record: Record, end: DeadEnd, steps: list[_Step]) -> bool:
    named = named_by(end, record.entry)
    held: set[str] = set()  # the edited files, and "" for an installed package
    for call, change, new, old in steps:
        has, had = (any(map(named.for_package, names)) for names in (new, old))
        if had > has or added(Effect(change.removed, change.added), [end]):
            held.discard(call.path)
        held = {path for path in held if not undoes(call, path)}
        if has > had or added(change, [end]):
            held.add(call.path)
    return bool(held)
