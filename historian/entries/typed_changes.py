"""Stores what was typed into a copy of one entry, as `historian edit` makes it."""

from typing import Any

from historian.entries import agent_edits
from historian.entries.review_undo import UndoableWriter
from historian.protocols.entry import Entry, Record
from historian.protocols.errors import HistorianError
from historian.protocols.log_format import render_visible
from historian.protocols.log_parser import parse_log
from historian.protocols.model import explaining, shorten
from historian.protocols.side_effects import with_side_effects
from historian.protocols.tools import Correction

MAX_CHARACTERS = 100_000
_NOT_TYPED = ("key", "revision", "parent", "revised", "author", "confirmed")


class TypedChanges(UndoableWriter):
    def current(self, reference: str) -> Record:
        """Raises if the entry cannot be changed on this branch."""
        with self._writing():
            return self._own(reference)

    def store(self, shown: Entry, text: str) -> Entry | None:
        """None if `text` says what `shown` does. A field that was left alone keeps any newer value."""
        if not (changes := _changes(shown, text)):
            return None
        with self._writing():
            record = self._own(shown.key)
            if any(getattr(record.entry, name) != getattr(shown, name) for name in changes):
                raise HistorianError(f"The same part of {shown.id} was changed while you were editing it.")
            for name in ("replaces", "replaced_by"):
                if link := changes.get(name):
                    changes[name] = self._other(link.id, shown).link
            with explaining():
                entry = record.entry.revise(self.author, confirmed=self.author == "user", **changes)
            entry = with_side_effects(record.entry, entry)
            if self.author != "user":
                entry = agent_edits.as_agents(entry, record.entry)
            self._save(entry, record)
        if changes.keys() & {"status", "revised_approach"}:
            return self.correct(entry.key, Correction())  # which makes the entry for a replacement
        return entry

    def _other(self, reference: str, entry: Entry) -> Entry:
        other = self.history.get(reference).entry
        if other.key == entry.key:
            raise HistorianError(f"{entry.id} cannot replace itself.")
        return other


def _changes(shown: Entry, text: str) -> dict[str, Any]:
    """Both texts are parsed, so that what the format does not keep is not taken for a change."""
    if len(text) > max(MAX_CHARACTERS, len(render_visible(shown))):
        raise HistorianError(f"An entry can have {MAX_CHARACTERS:,} characters.")
    above, entries = parse_log(text)
    if len(entries) != 1:
        raise HistorianError(
            f"The text must hold one entry, under its line `[DECISION] {shown.id} | STATUS | DATE`."
            " `historian record` adds another."
        )
    if above:
        raise HistorianError(f"“{shorten(above, 60)}” is above the header, so it belongs to no section.")
    (before,), (after,) = parse_log(render_visible(shown)).entries, entries
    if after.id != shown.id:
        raise HistorianError(f"An id cannot be changed. Put {shown.id} back.")
    return {name: value for name, value in after if name not in _NOT_TYPED and value != getattr(before, name)}
