"""The filters beside the timeline. Search reads the same values, so a count is the length of its list."""

from collections import Counter
from collections.abc import Iterable

from historian.protocols.entry import Entry
from historian.protocols.text.words import without_accents
from historian.search.copies import UNCLEAR
from historian.view.rows import Row

FACETS = ("status", "branch", "area", "repo")
_MOST_VALUES = 14


def values(facet: str, row: Row, entry: Entry | None = None) -> list[str]:
    """Without `entry`, open questions are not seen."""
    if facet == "status":
        return _statuses(row, entry)
    if facet == "area":
        return [row.heading.id.removeprefix("global:").rpartition("-")[0]]
    value = row.place.branch if facet == "branch" else row.place.repository
    return [value] if value else []


def counted(found: Iterable[str]) -> list[tuple[str, int]]:
    """The commonest values. Those that search cannot tell apart count as one."""
    totals, spelling = Counter[str](), dict[str, str]()
    for value, count in Counter(found).items():
        totals[spelling.setdefault(without_accents(value), value)] += count
    return totals.most_common(_MOST_VALUES)


def _statuses(row: Row, entry: Entry | None) -> list[str]:
    status, mark = row.heading.status.lower(), row.heading.mark
    reverted = ["reverted"] if row.heading.reverted_by else []
    if mark == UNCLEAR:
        return ["unknown", *reverted]
    if ended := [mark, *reverted] if mark else reverted:
        return ended if status == "active" else [status, *ended]
    return [status, "open"] if entry and (entry.open_questions or status == "exploring") else [status]
