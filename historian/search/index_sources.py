"""Brings the index up to date with what lies outside git: the two ledgers and imported documents."""

import json
from typing import TYPE_CHECKING

from historian.search.copies import Located, from_entry
from historian.search.index import Index
from historian.storage.ledger import Ledger

if TYPE_CHECKING:
    from historian.workspace import Workspace

# A note in the ledger, so that it outlives the index.
FORGOTTEN = "forgotten"


def forgotten(ledger: Ledger) -> list[str]:
    return list(json.loads(ledger.note(FORGOTTEN) or "[]"))


def read_ledger(index: Index, ledger: Ledger | None) -> None:
    latest, hidden = (ledger.last_change(), ledger.note(FORGOTTEN) or "") if ledger else (0, "")
    if (str(latest), hidden) == (index.note("ledger") or "0", index.note("forgotten")):
        return
    with index.transaction():
        # Read again under the lock, or a slower process could put back an older state.
        latest, hidden = (ledger.last_change(), ledger.note(FORGOTTEN) or "") if ledger else (0, "")
        seen = int(index.note("ledger") or 0)
        toggled = index.forgotten() ^ set(json.loads(hidden or "[]"))
        index.set_note("forgotten", hidden)
        keys = set(toggled)
        if latest < seen:  # the ledger was deleted or restored
            keys, seen = keys.union(index.kept_in("ledger")), 0
        keys.update(stored.entry.key for stored in (ledger.changed_since(seen) if ledger else []))
        rows = [stored for key in keys for stored in ledger.revisions(key)] if ledger else []
        index.replace("ledger", keys, [from_entry(s.entry, "ledger", s.state, s.commit) for s in rows])
        index.update(also=toggled)
        index.set_note("ledger", str(latest))


def claims(index: Index) -> list[Located]:
    """The ledger's copies that name a commit, which is taken on trust until git has been read."""
    keys = index.kept_in("ledger", "commit_id IS NOT NULL")
    return [e for e in index.located(keys) if e.copy.place == "ledger" and e.copy.commit] if keys else []


def settle(index: Index, checked: list[Located]) -> None:
    """From now on only git says which commit holds these, so one that is rewritten away is not named."""
    if checked:
        with index.transaction():
            still = list(set(checked).intersection(claims(index)))
            index.update([each.copy._replace(commit=None) for each in still], still)


def read_personal(index: Index, ledger: Ledger | None) -> None:
    latest = str(ledger.last_change()) if ledger else ""
    if latest != index.note("personal"):
        rows = ledger.changed_since(0) if ledger else []
        copies = [
            from_entry(s.entry, "global", "dropped" if s.state == "dropped" else "global") for s in rows
        ]
        with index.transaction():
            index.replace("global", {*index.kept_in("global"), *(copy.key for copy in copies)}, copies)
            index.set_note("personal", latest)


def read_documents(index: Index, workspace: "Workspace") -> None:
    from historian.search import documents

    signature = documents.signature(workspace)
    if signature != index.note("documents"):
        paths, copies = workspace.local_paths, []
        for entry in documents.external_entries(workspace):
            # The reader needs the way to the document. The ledger and the exports cut that to a name.
            source = {"source": paths.clean(entry.source)}
            clean = paths.clean_entry(entry).model_copy(update=source)
            copies.append(from_entry(clean, "external", "external"))
        with index.transaction():
            index.replace("external", {*index.kept_in("external"), *(copy.key for copy in copies)}, copies)
            index.set_note("documents", signature)
