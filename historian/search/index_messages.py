"""Entries as commit messages sum them up, which is all that some squashes leave of them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import ValidationError

from historian.git.commits import Commit
from historian.protocols.commit_section import HEADING, TRAILER, SectionItem, parse_section
from historian.protocols.entry import Entry, header_time
from historian.search.copies import Copy, digest, from_entry, load
from historian.search.index import Index

_TRAILER = re.compile(rf"{TRAILER}: (\S+)")


def copies_in(index: Index, commits: Iterable[Commit], snapshots: Iterable[Copy]) -> list[Copy]:
    """What each message tells that the commit's own snapshot does not."""
    whole = {(copy.commit, copy.id) for copy in snapshots}
    copies = []
    for commit in commits:
        named = _TRAILER.findall(commit.message)
        if HEADING not in commit.message or (named and all((commit.id, id_) in whole for id_ in named)):
            continue
        for item in parse_section(commit.message):
            if (commit.id, item.id) not in whole and (entry := _entry(index, item, commit)):
                copies.append(from_entry(entry, "message", "committed", commit.id))
    return copies


def adopt_keyless(index: Index) -> None:
    """Join a summary that had no key with its entry, once that turns up in full."""
    joins = index.db.execute(
        "SELECT copies.key, entries.key, copies.title, entries.title"
        " FROM copies CROSS JOIN entries USING (id)"
        " WHERE place != 'snapshot' AND place = 'message' AND copies.key != entries.key"
    ).fetchall()
    for stand_in, key, summary, title in joins:
        held = index.located([stand_in])
        if held and stand_in == digest(held[0].copy.id, summary) and _same_title(summary, title):
            for each in (each for each in held if each.time is not None and each.copy.place == "message"):
                entry = load(each.copy)
                entry = entry.model_copy(
                    update={"key": key, "revision": digest(key, entry.status, entry.reason)}
                )
                moved = from_entry(entry, "message", "committed", each.copy.commit)
                index.update(removed=[each])
                index.add_commits({str(moved.commit): each.time or 0}, [moved], ())


def _entry(index: Index, item: SectionItem, commit: Commit) -> Entry | None:
    # Cleaned first, because the key and the revision are digests of these words.
    item = item._replace(title=index.paths.clean(item.title), reason=index.paths.clean(item.reason))
    # Git's times are whole seconds, and a commit comes after the revisions that it sums up.
    moment = datetime.fromtimestamp(max(commit.authored, 0), UTC) + timedelta(milliseconds=999)
    key = item.key or _known_key(index, item) or digest(item.id, item.title)
    fields: dict[str, Any] = {"title": item.title, "origin": "message", "author": "agent"}
    earlier = [load(each.copy) for each in index.located([key]) if each.copy.place == "snapshot"]
    if base := max((e for e in earlier if e.revised <= moment), key=lambda e: e.order, default=None):
        fields = dict(base) | {"parent": base.revision, "confirmed": False}
    fields |= {"id": item.id, "key": key, "status": item.status, "revised": moment}
    fields |= {"revision": digest(key, item.status, item.reason), "timestamp": header_time(moment)}
    fields["went_wrong" if item.status == "BACKTRACKED" else "why"] = item.reason
    try:
        return None if item.id.startswith("global:") else Entry.model_validate(fields)
    except ValidationError:
        return None


def _known_key(index: Index, item: SectionItem) -> str:
    namesakes = index.located(index.column("SELECT key FROM entries WHERE id = ?", item.id))
    return next((each.copy.key for each in namesakes if _same_title(item.title, each.copy.title)), "")


def _same_title(summary: str, title: str) -> bool:
    return summary == title or (summary.endswith("…") and title.startswith(summary[:-1]))
