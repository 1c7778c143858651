"""The dead ends and broken constraints that a range of commits brings back."""

import re
from functools import cache
from typing import NamedTuple

from historian.advice import changes, lookup
from historian.advice.evidence import Evidence, Search
from historian.advice.project import Project
from historian.advice.rulings import Rulings
from historian.git.commits import is_ancestor, resolve, shallow_boundary
from historian.git.repository import Repository
from historian.protocols.entry import Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.search.filters import Filter
from historian.search.history import History


class Span(NamedTuple):
    target: str  # what the changes would be merged into
    base: str  # where they left it
    tip: str
    with_work_tree: bool


class Outcome(NamedTuple):
    findings: list[Evidence]
    files: int


def span_of(repository: Repository, text: str) -> Span:
    """`A..B` and `A...B` are what B adds to A, `A^!` one commit, and `A` all since, committed or not."""
    if text.endswith("^!"):
        names = [f"{text[:-2]}^", text[:-2]]
    else:
        names = [name or "HEAD" for name in re.split(r"\.\.\.?", text, maxsplit=1)] if text else [""]
    ids = [resolve(repository, name) for name in (*names, "HEAD")[:2]]
    remedy = " This clone is shallow: run `git fetch --unshallow`." * bool(shallow_boundary(repository))
    for name, id_ in zip((*names, "HEAD"), ids, strict=False):
        if not id_:
            raise HistorianError(
                f"{shorten(name, 80)!r} is not a branch or commit of this repository.{remedy}"
            )
    if not (base := repository.git("merge-base", *ids, check=False)):
        raise HistorianError(f"The two ends of {shorten(text, 80)} have no commit in common.{remedy}")
    return Span(ids[0], base, ids[1], len(names) == 1)


def run(repository: Repository, history: History, span: Span) -> Outcome:
    """Refresh the history first."""
    edits = changes.between(repository, span.base, "" if span.with_work_tree else span.tip)
    is_here = span.tip == repository.head()

    @cache
    def is_reached(commit: str) -> bool:
        return any(is_ancestor(repository, commit, tip) for tip in (span.tip, span.target))

    def counts(record: Record) -> bool:
        if record.commit:
            return is_reached(record.commit) and not (record.reverted_by and is_reached(record.reverted_by))
        return record.state == "external" or (record.state == "pending" and is_here and record.applies)

    def standing(record: Record) -> Record | None:
        """As it would be once the two ends are merged, wherever HEAD is."""
        last = [each for each in history.life(record.entry.key) or [record] if counts(each)][-1:]
        return last[0].model_copy(update={"branch": "", "reverted_by": ""}) if last else None

    with lookup.opened(repository, history) as index:
        index.update()
        index.recheck_recent_code()
        index.update_code()
        search = Search(Project(repository, span.base), Rulings(history, standing), index, edits)
        search.only_committed = not span.with_work_tree
        found = list(search.run())
    boundary = shallow_boundary(repository)
    if not found and _lacks_abandoned_code(history, boundary):
        raise HistorianError(
            "This clone is too shallow to show the code that was abandoned, so that could not be checked."
            " Run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
        )
    # A replacement lists the same rejected options as the entry that it replaced.
    distinct = {
        (e.path, e.line, e.end.name, e.end.reason): e
        for e in sorted(found, key=lambda e: e.record.entry.id, reverse=True)
    }
    # The oldest commit of a shallow clone only seems to have brought the entries that it holds.
    findings = [
        e._replace(record=e.record.model_copy(update={"commit": None})) if e.record.commit in boundary else e
        for e in (distinct[place] for place in sorted(distinct))
    ]
    return Outcome(findings, len(edits))


def _lacks_abandoned_code(history: History, boundary: set[str]) -> bool:
    return bool(
        boundary and history.headings(Filter(status="BACKTRACKED", in_force=True, commits=boundary, limit=1))
    )
