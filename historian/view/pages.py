"""What the pages show beyond a card: the overview, the map's outline, an entry in full and its turn."""

import re
from collections.abc import Iterable, Iterator, Sequence

from historian.git.local_paths import portable_source
from historian.protocols.entry import Content, Entry, Record, header_time
from historian.protocols.entry_story import changes_in, who_said_what
from historian.protocols.model import clean_text
from historian.protocols.turns import Turn
from historian.search.copies import is_summary
from historian.search.teammates import Teammates
from historian.team.membership import default_name
from historian.verify.promotion import verdict_of
from historian.verify.proof import Proof
from historian.view import documents, facets
from historian.view.catalogue import Catalogue
from historian.view.rows import Json, Row

_FIELDS = {
    *("context", "decided", "why", "went_wrong", "revised_approach", "lessons", "current_thinking"),
    *("alternatives", "options", "open_questions", "notes", "constraints", "type", "files"),
}
_MOST_STEPS = 200
_LONGEST_MESSAGE = 20_000


def overview(catalogue: Catalogue) -> Json:
    name = default_name(catalogue.workspace.repository)
    return {
        # Without a remote it ends in a commit's hash, which only tells folders of the same name apart.
        "name": name if "/" in name else re.sub(r"-[0-9a-f]{7}$", "", name),
        "total": len(catalogue.rows),
        "facets": {facet: catalogue.count(facet, catalogue.rows) for facet in facets.FACETS},
    }


def outline(catalogue: Catalogue, threads: Iterable[Sequence[Row]]) -> list[Json]:
    """Just enough of each thread to draw the whole map."""
    drawn = []
    for thread in threads:
        entries = catalogue.entries(thread)
        stops = [
            [
                row.ref,
                entry.status,
                row.mark or (row.heading.branch and "elsewhere"),
                len(entry.alternatives),
                entry.title,
            ]
            for row, entry in zip(thread, entries, strict=True)
        ]
        drawn.append({"area": entries[-1].area, "repository": thread[-1].place.repository, "stops": stops})
    return drawn


def written(content: Content) -> Json:
    return content.model_dump(mode="json", include=_FIELDS)


def entry_page(catalogue: Catalogue, row: Row, public: bool = False) -> Json:
    """With `public`, nothing that was taken from a coding session or dropped from the log is included."""
    entry = catalogue.entry(row)
    life = [each for each in _life(catalogue, row) if not (public and each.state == "dropped")]
    public_source = portable_source(entry.source) if row.place.kind == "external" else ""
    page = written(entry) | {
        "author": "" if is_summary(entry) else entry.author,
        "summary": is_summary(entry),
        # A person's own text may give its reason anywhere, so it is not said to lack one.
        "freeform": entry.origin in ("file", "document"),
        "describes": entry.describes,
        "source": public_source if public else entry.source,
        "life": list(_revisions(catalogue, life, shared=row.place.kind == "team")),
    }
    page |= documents.rendered(catalogue, row, entry)
    if record := own_record(row, entry):
        page["proof"] = evidence(catalogue.workspace.proofs.of(record), public)
        page["gate"] = verdict_of(entry).model_dump()
    return page if public else page | {"turn": bool(entry.turn) and row.place.kind != "team"}


def own_record(row: Row, entry: Entry) -> Record | None:
    """None unless the entry is in this project's log, which is what the code is checked against."""
    kind = row.place.kind
    if kind == "pending" or kind == "committed":
        return Record(
            entry=entry, state=kind, commit=row.place.commit or None, reverted_by=row.heading.reverted_by
        )
    return None


def evidence(proof: Proof | None, public: bool = False) -> Json | None:
    if not proof:
        return None
    found = [each.model_dump() for each in proof.evidence if each.kind == "diff" or not public]
    state = "stale" if proof.stale and proof.state != "deviation" else proof.state
    return {"state": state, "reason": proof.stale or proof.reason, "evidence": found}


def turn_lines(turn: Turn) -> list[Json]:
    said = [(who, text) for who, text in who_said_what(turn) if text]
    if len(said) > _MOST_STEPS:
        half = _MOST_STEPS // 2
        said[half:-half] = [("", f"{len(said) - _MOST_STEPS} steps are left out here.")]
    return [{"who": who, "text": _cut(clean_text(text))} for who, text in said]


def _life(catalogue: Catalogue, row: Row) -> list[Record]:
    if row.place.kind == "team":
        team = Teammates(catalogue.workspace.repository.state_dir)
        return [each.record for each in team.life(catalogue.shared[row.ref])]
    return [] if row.place.kind == "external" else catalogue.workspace.history.life(row.heading.key)


def _revisions(catalogue: Catalogue, life: list[Record], shared: bool) -> Iterator[Json]:
    if not shared:
        catalogue.commits.read(record.commit for record in life if record.commit)
    for record, changes in zip(life, changes_in(life), strict=True):
        entry = record.entry
        yield {
            "when": header_time(entry.revised),
            "author": "" if is_summary(entry) else entry.author,
            "status": entry.status,
            "changes": changes,
            "dropped": record.state == "dropped",
            "commit": record.commit or "",
            "reverted": record.reverted_by,
            "elsewhere": record.branch,
            "subject": catalogue.commits.get(record.commit or "").subject,
        }


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}…"
