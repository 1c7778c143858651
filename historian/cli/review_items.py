"""What `review` goes through: entries and drafts that are named, that wait, or that filters pick."""

import argparse
import math
from datetime import UTC, datetime
from typing import NamedTuple

from historian.cli import filters
from historian.commits import pending
from historian.git.commits import read_headers
from historian.mining.drafting import ORIGIN, draft_recent
from historian.protocols.entry import Content, Record, header_time
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.proposal import as_entry
from historian.search.filters import Filter
from historian.storage.drafts import Draft
from historian.verify import proof
from historian.verify.proof import Proof
from historian.workspace import Workspace

FILTERS = ("drafts", "pending", "match", "status", "area", "type", "tag", "path", "session", "since", "until")
_CHECKING_SECONDS = 2


class Item(NamedTuple):
    name: str
    reference: str
    subject: Record | Draft
    note: str = ""
    doubt: Proof | None = None  # set if the code deviates from it, or it is stale

    @property
    def content(self) -> Content:
        return self.subject.proposal if isinstance(self.subject, Draft) else self.subject.entry

    @property
    def is_mined(self) -> bool:
        return isinstance(self.subject, Draft) and self.content.origin == ORIGIN


def named(workspace: Workspace, names: list[str]) -> list[Item]:
    """All are looked up before any is changed."""
    drafts, items = {item.name: item for item in _drafts(workspace)}, []
    for name in names:
        if name in drafts:
            items.append(drafts[name])
        elif name.startswith("draft:"):
            raise HistorianError(f"There is no {shorten(name, 40)}. `historian review` lists the drafts.")
        else:
            record = workspace.history.get(name)
            workspace.proof_updater().current(record)
            items.append(_item(workspace, record))
    return list({item.reference: item for item in items}.values())


def _drafts(workspace: Workspace) -> list[Item]:
    """Those from sessions in the order that they were found, and then the mined ones, the best first."""
    drafts = sorted(
        workspace.ledger.drafts.waiting(),
        key=lambda draft: math.inf if draft.proposal.origin == ORIGIN else draft.number,
    )
    return [Item(draft.name, draft.name, draft) for draft in drafts]


def waiting(workspace: Workspace) -> list[Item]:
    repository, ledger, history = workspace.repository, workspace.ledger, workspace.history
    draft_recent(repository, ledger, history)  # the sidecar does this, but a commit does not start it
    workspace.proof_updater().work_off(_CHECKING_SECONDS)
    items = [_item(workspace, each.record) for each in proof.questioned_entries(history, workspace.proofs)]
    for entry in pending.here(repository, ledger):
        if not entry.confirmed:
            items.append(_item(workspace, Record(entry=entry, state="pending")))
    for stored in pending.stranded(repository, ledger):
        items.append(_item(workspace, Record(entry=stored.entry, state="pending"), pending.STRANDED))
    return [*{item.reference: item for item in items}.values(), *_drafts(workspace)]


def _item(workspace: Workspace, record: Record, note: str = "") -> Item:
    proof = workspace.proofs.of(record)
    return Item(record.entry.id, record.entry.key, record, note, proof if proof and proof.finding else None)


def matching(workspace: Workspace, items: list[Item], options: argparse.Namespace) -> list[Item]:
    path = filters.path_in(workspace.repository, options.path) if options.path else ""
    wanted = Filter(type=options.type or "", tag=options.tag, path=path, session=options.session)
    words = (options.match or "").casefold().split()
    times = _times(workspace, items) if options.since or options.until else None

    def fits(item: Item) -> bool:
        content, subject = item.content, item.subject
        is_draft = isinstance(subject, Draft)
        area = subject.proposal.area if isinstance(subject, Draft) else subject.entry.area
        quotes = subject.proposal.quotes if isinstance(subject, Draft) and not item.is_mined else ()
        text = " ".join([content.title, *content.texts(), *quotes]).casefold()
        return (
            not (options.pending if is_draft else options.drafts)
            and options.status in (None, content.status)
            and options.area.upper() in ("", area.upper())
            and wanted.accepts(as_entry(content))
            and all(word in text for word in words)
            and (times is None or _is_within(times[item.reference], options.since, options.until))
        )

    return list(filter(fits, items))


def _times(workspace: Workspace, items: list[Item]) -> dict[str, str]:
    """A mined draft has the time of its commit. A draft from a session may have none."""
    commits = read_headers(workspace.repository, [item.content.describes for item in items if item.is_mined])
    made = {each.id: header_time(datetime.fromtimestamp(each.authored, UTC)) for each in commits}
    return {
        reference: subject.entry.timestamp
        if isinstance(subject, Record)
        else subject.proposal.timestamp or made.get(subject.proposal.describes, "")
        for _, reference, subject, *_ in items
    }


def _is_within(time: str, since: str | None, until: str | None) -> bool:
    """`until` includes its whole day or month."""
    return time[:1].isdigit() and time >= (since or "") and time[: len(until or "")] <= (until or "")
