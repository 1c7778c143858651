"""What Historian tells a coding session: the briefing, related decisions and dead-end warnings."""

from pathlib import Path
from typing import Literal, NamedTuple

from historian.advice import guard, related, wording
from historian.advice.briefing import brief
from historian.agents.rules.dead_ends import DeadEnd, added, is_revived
from historian.agents.rules.intent import MAX_TEXT, Effect, effect_of, wanted
from historian.agents.rules.undoing import undoes
from historian.git.repository import Repository
from historian.protocols.entry import Record
from historian.protocols.turns import ToolCall, Turn
from historian.search import ranking
from historian.search.copies import mark_of
from historian.search.filters import Filter
from historian.search.history import History
from historian.storage.database import Database
from historian.storage.ledger import Ledger
from historian.storage.schemas import JOURNAL
from historian.verify import proof
from historian.verify.proof import Proofs

MOST_WARNINGS = 2
WARMING_SECONDS = 3.0
MODEL_WAIT_SECONDS = 0.8
_MOST_WAITING = 16
Kind = Literal["shown", "warned", "asked", "noted"]
MAX_ROWS = 20_000


class Advice(NamedTuple):
    for_agent: str = ""
    for_user: str = ""


class Told:
    """What each coding session has been told, so that nothing is said twice, even across a restart."""

    def __init__(self, state_dir: Path) -> None:
        self._db = Database(state_dir, JOURNAL)

    def keys(self, session: str, what: Kind) -> set[str]:
        query = "SELECT key FROM told WHERE session = ? AND what = ?"
        return set(self._db.reopen_if_replaced().column(query, session, what))

    def add(self, session: str, what: Kind, keys: list[str]) -> None:
        if not keys:
            return
        with self._db.transaction():
            rows = [(session, what, key) for key in keys]
            self._db.executemany("INSERT OR IGNORE INTO told VALUES (NULL, ?, ?, ?)", rows)
            prune = "DELETE FROM told WHERE number <= (SELECT max(number) FROM told) - ?"
            self._db.execute(prune, (MAX_ROWS,))

    def remove(self, session: str, what: Kind, key: str) -> bool:
        query = "DELETE FROM told WHERE session = ? AND what = ? AND key = ?"
        return key in self.keys(session, what) and bool(self._db.execute(query, (session, what, key)))

    def forget_shown(self, session: str) -> None:
        self._db.execute("DELETE FROM told WHERE session = ? AND what = 'shown'", (session,))


class Advisor:
    """One for each work tree and thread. Only `warm` is slow; the rest read what is ready."""

    def __init__(self, repository: Repository, ledger: Ledger, history: History, proofs: Proofs) -> None:
        self._repository = repository
        self._ledger = ledger
        self._history = history
        self._proofs = proofs
        self._told = Told(repository.state_dir)
        self._awaiting_model: dict[str, str] = {}  # by session, a prompt that was matched by words only

    def warm(self) -> bool:
        """Load the model and index what is new. True if embedding is left to do: then call it again."""
        related.warm(self._repository)
        guard.warm(self._history)
        return ranking.embed_new(self._repository, self._history, WARMING_SECONDS) > 0

    def load_model(self) -> None:
        """For a hook that has no sidecar and half a second to spare: load the model, if there is one."""
        if self._history.headings(Filter(limit=1)):
            related.warm(self._repository)

    def briefing(self, session: str, again: bool = False) -> Advice:
        """With `again`, the session has lost its context, and nothing counts as shown."""
        if again:
            self._told.forget_shown(session)
        self._history.refresh_pending()
        shown = self._told.keys(session, "shown")
        briefing = brief(self._repository, self._ledger, self._history, self._proofs, shown)
        self._told.add(session, "shown", briefing.keys)
        return Advice(briefing.text, briefing.summary)

    def note(self, session: str, topic: str) -> None:
        self._told.add(session, "noted", [topic])

    def take_note(self, session: str, topic: str) -> bool:
        """True once after each `note`."""
        return self._told.remove(session, "noted", topic)

    def on_prompt(self, session: str, text: str) -> Advice:
        repository, waiting = self._repository, self._awaiting_model
        text = text[:MAX_TEXT]
        self._history.refresh_pending()
        related.await_model(MODEL_WAIT_SECONDS)
        request, about = wanted(text), related.find(repository, self._history, text)
        waiting.pop(session, None)
        if not about.by_meaning and len(waiting) < _MOST_WAITING and ranking.is_ready(repository):
            waiting[session] = text
        ends = guard.brought_back(self._history, Effect(request, []))
        known = {end.key for end in ends}
        others = [each for each in about.records if each.entry.key not in known]
        ends += related.in_other_words(repository, request, others)
        warning = self._warn(session, ends, "this request")
        reminder = self._recall(session, about.records, wording.BUDGET - len(warning.for_agent.encode()))
        for_agent = "\n".join(filter(None, [warning.for_agent, reminder.for_agent]))
        return Advice(for_agent, warning.for_user or reminder.for_user)

    def on_tool(self, session: str, call: ToolCall) -> Advice:
        change = effect_of(call)
        if change.added:  # the agent may have switched branches within its turn
            self._history.refresh_pending()
        ends = guard.brought_back(self._history, change)
        if call.kind == "plan" and change.added:
            about = related.find(self._repository, self._history, " ".join(p.text for p in change.added))
            ends += related.in_other_words(self._repository, change.added, about.records)
        subject = {"plan": "this plan", "edit": "that edit"}.get(call.kind, "that command")
        warning = self._warn(session, ends, subject)
        # A session's first prompt can arrive before the model has loaded. So it is read again now.
        prompt = self._awaiting_model.get(session)
        if not warning.for_agent and prompt is not None and related.ready_model(self._repository):
            return self.on_prompt(session, prompt)
        return warning

    def at_turn_end(self, session: str, turn: Turn) -> str:
        """A question for the agent, if the turn left in place something that it was warned about."""
        warned = self._told.keys(session, "warned")
        keys = {each.partition(" ")[0] for each in warned} - self._told.keys(session, "asked")
        for record in self._history.by_keys(keys) if keys else []:
            if record.branch or self._is_answered(record, session):
                continue
            if end := _left_in_place([e for e in guard.guarded(record) if e.identity in warned], turn):
                self._told.add(session, "asked", [end.key])
                return wording.question(record, end)
        return ""

    def _is_answered(self, record: Record, session: str) -> bool:
        later = self._history.successors(record.entry)
        return bool(mark_of(record.entry)) or any(each.entry.session == session for each in later)

    def _is_revived(self, record: Record, end: DeadEnd) -> bool:
        if record.branch and guard.is_chosen_here(self._history, end):
            return True
        if not mark_of(record.entry):
            return False
        later = [each.entry for each in self._history.successors(record.entry)]
        return record.entry.retired or not later or is_revived(end, later)

    def _card(self, record: Record) -> wording.Card:
        return wording.Card(record, proof.caveat(self._proofs, record))

    def _warn(self, session: str, ends: list[DeadEnd], subject: str) -> Advice:
        warned = self._told.keys(session, "warned") if ends else set()
        fresh = list({end.identity: end for end in ends if end.identity not in warned}.values())[:50]
        if not fresh:
            return Advice()
        records = {each.entry.key: each for each in self._history.by_keys({e.key for e in fresh[:5]})}
        new: dict[str, DeadEnd] = {}
        for end in fresh:
            # A replacement lists the same rejected options as the entry that it replaced.
            repeats = any((each.name, each.reason) == (end.name, end.reason) for each in new.values())
            if end.key in records and not repeats and not self._is_revived(records[end.key], end):
                new.setdefault(end.key, end)
        ordered = sorted((records[key] for key in new), key=lambda r: (not r.applies, not r.entry.confirmed))
        warnings = (wording.warning(self._card(r), new[r.entry.key]) for r in ordered[:MOST_WARNINGS])
        lines = wording.within(wording.BUDGET - 300, warnings)
        if not lines:
            return Advice()
        # Matches that were not shown count as warned too, or each following edit would raise one.
        self._told.add(session, "warned", [end.identity for end in fresh])
        self._told.add(session, "shown", [each.entry.key for each in ordered[: len(lines)]])
        opening = (
            f"Historian warning: {subject} may bring back something that was ruled out. {wording.RECORDS}"
        )
        closing = "This forbids nothing. Tell the user, and go ahead if the reason no longer applies."
        first = wording.warning_for_user(ordered[0], new[ordered[0].entry.key])
        return Advice("\n".join([opening, *lines, closing]), f"Historian: {first}")

    def _recall(self, session: str, records: list[Record], budget: int) -> Advice:
        shown = self._told.keys(session, "shown") if records else set()
        unseen = (each for each in records if each.entry.key not in shown)
        new = [each for each in unseen if not (session and each.entry.session == session)]
        opening = f"Historian: past decisions that may bear on this. {wording.RECORDS}"
        cards = (self._card(each)._replace(departures=self._history.departures(each)) for each in new)
        lines = wording.within(budget - len(opening) - 2, (card.line(180) for card in cards))
        if not lines:
            return Advice()
        told = [each.entry for each in new[: len(lines)]]
        self._told.add(session, "shown", [entry.key for entry in told])
        more = f" and {len(told) - 1} more" if told[1:] else ""
        first = told[0].id[:40] if new[0].applies else wording.label(new[0])
        notice = f"Historian recalled {first}, {wording.quoted(told[0].title, 80)}{more}."
        return Advice("\n".join([opening, *lines]), notice)


def _left_in_place(ends: list[DeadEnd], turn: Turn) -> DeadEnd | None:
    held: dict[str, DeadEnd] = {}  # by the edited file, or under "" for an installed package
    for call in turn.calls:
        if call.kind == "plan":
            continue
        change = effect_of(call)
        if added(Effect(change.removed, change.added), ends):
            held.pop(call.path, None)
        held = {path: end for path, end in held.items() if not undoes(call, path)}
        for end in added(change, ends)[:1]:
            held[call.path] = end
    return next(iter(held.values()), None)
