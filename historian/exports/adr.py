"""A folder of ADRs, one for each promoted decision. A record keeps its number and its file for good."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from historian.git.patches import GIT
from historian.git.repository import Repository
from historian.protocols.entry import NO_REASON, Entry, Link, Record
from historian.protocols.model import shorten
from historian.protocols.text.words import COMMON
from historian.search.history import History
from historian.storage import export_marks
from historian.storage.ledger import Ledger
from historian.verify.promotion import verdict_of
from historian.verify.proof import Proof
from historian.verify.proof_updates import ProofUpdater

_USUAL_FOLDERS = ("docs/decisions", "docs/adr", "doc/adr")
_NUMBER = re.compile(r"(?:adr[-_]?)?(\d{1,5})[-_.](?!\d\d-\d\d)", re.I)  # but not a date
_INLINE = re.compile(r"(?<!`)(`[^`\n]+`)(?!`)|([\\`*\[\]<{~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_]))")
_BLOCK = re.compile(r"^[ \t]*(?=\S)(?:(#|>|[-=+_](?=[-=+_ ]*$)|\|)|(?=(?:import|export) )(.))?", re.M)


def default_folder(repository: Repository) -> Path:
    folders = [repository.root / name for name in _USUAL_FOLDERS]
    return next(filter(Path.is_dir, folders), folders[0])


def export(
    repository: Repository, ledger: Ledger, history: History, updater: ProofUpdater, folder: Path
) -> Iterator[tuple[Path, str]]:
    """Each record's file, and what became of it: written, unchanged, edited or removed."""
    place = repository.relative(str(folder)) or str(folder)
    present = {key: path.name for path in sorted(folder.glob("*.md")) if (key := _key_of(path))}
    names = dict(ledger.db.execute("SELECT key, name FROM exported_adrs WHERE folder = ?", (place,)))
    highest = max(map(_number, [*names.values(), *_names_ever(repository, folder)]), default=0)
    # A name that was remembered here may since have gone to a file of someone else's.
    in_use = {_number(path.name): path for path in folder.glob("*.md")}
    names = {k: name for k, name in names.items() if _is_free(name, in_use.get(_number(name)))} | present
    records = _wanted(
        {record.entry.key: record for record in updater.branch.records(reverted=True)}, set(present)
    )
    for key, record in records.items():
        if key not in names:
            highest += 1
            names[key] = f"{highest:04}-{_slug(record.entry.title) or record.entry.id.lower()}.md"
    gone = [key for key in names if key not in records and _was_deleted(ledger, history, key)]
    # A dropped or forgotten entry keeps its number, but its title must not stay in the ledger.
    remembered = names | {key: f"{_number(names[key]):04}-decision.md" for key in gone}
    with ledger.transaction():
        ledger.db.execute("DELETE FROM exported_adrs WHERE folder = ?", (place,))
        rows = [(place, *pair) for pair in remembered.items()]
        ledger.db.executemany("INSERT INTO exported_adrs VALUES (?, ?, ?)", rows)
    linkable = {key: name for key, name in names.items() if key in records}
    for key, record in records.items():
        path = folder / names[key]
        yield path, export_marks.write(path, _render(record, updater.current(record), linkable), key)
    for path in (folder / present[key] for key in gone if key in present):
        if untouched := export_marks.is_untouched(path):
            path.unlink()
        yield path, "removed" if untouched else "edited"


def _wanted(records: dict[str, Record], exported: set[str]) -> dict[str, Record]:
    """The exported and the promoted entries, and their successors, so that the ADRs can link to them."""
    keys = [key for key, record in records.items() if key in exported or _is_promoted(record)]
    for key in keys:
        if (link := records[key].entry.replaced_by) and link.key in records and link.key not in keys:
            keys.append(link.key)
    return {key: record for key, record in records.items() if key in keys}


def _is_promoted(record: Record) -> bool:
    return verdict_of(record.entry).promoted and not record.entry.retired and record.applies


def _is_free(name: str, holder: Path | None) -> bool:
    """`holder` is the file with that number. With the same name and no mark, it is our ADR, rewritten."""
    return not holder or (holder.name == name and not _key_of(holder))


def _was_deleted(ledger: Ledger, history: History, key: str) -> bool:
    life = history.life(key)
    return ledger.is_forgotten(key) or (bool(life) and all(each.state == "dropped" for each in life))


def _key_of(path: Path) -> str:
    return export_marks.key_in(export_marks.read(path)) if path.is_file() else ""


def _names_ever(repository: Repository, folder: Path) -> list[str]:
    """Deleted files and other branches' files too, since their numbers have been cited."""
    names = [path.name for path in folder.glob("*")]
    if place := repository.relative(str(folder)):
        log = ("log", "--all", "--full-history", "--no-follow", "--no-renames", "--format=", "--name-only")
        listing = repository.git(*GIT, *log, "-z", "--", place, check=False)
        paths = (Path(each.strip()) for each in listing.split("\0"))
        names += [path.name for path in paths if path.parent == Path(place)]
    return names


def _number(name: str) -> int:
    found = _NUMBER.match(name)
    return int(found[1]) if found else 0


def _slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    words = " ".join(re.findall(r"[a-z0-9]+", plain)).lstrip("0123456789 ")
    return shorten(words, 60).rstrip("…").replace(" ", "-")


def _render(record: Record, proof: Proof | None, names: Mapping[str, str]) -> str:
    """`names` are the records' file names, by key."""
    entry = record.entry
    metadata = {
        "Status": "deprecated" if record.reverted_by else _status(entry, names),
        "Reverted by": record.reverted_by and f"commit {record.reverted_by[:7]}",
        "Date": entry.timestamp[:10] if re.match(r"\d{4}-\d\d-\d\d", entry.timestamp) else "",
        "Tags": ", ".join(entry.tags),
    }
    blocks = [
        f"# {_escape(entry.title)}".removesuffix("#") + "\\#" * entry.title.endswith("#"),
        "\n".join(f"- {name}: {value}" for name, value in metadata.items() if value),
        *(f"{heading}\n\n{text}" for heading, text in _sections(entry)),
        f"## Reconciliation\n\n{_reconciliation(proof)}",
        "## Links\n\n" + "\n".join(f"- {line}" for line in _links(entry, names)),
    ]
    return "\n\n".join(blocks)


def _escape(words: str) -> str:
    """Escapes users' text so that it forms no heading, link or HTML. Lists and code spans are kept."""
    inline = _INLINE.sub(lambda found: found[1] or f"\\{found[2]}", words)
    # log4brains reads a record as MDX, where a line that starts with `import` is a program.
    return _BLOCK.sub(lambda m: f"\\{m[1]}" if m[1] else f"&#{ord(m[2])};" if m[2] else "", inline)


def _item(words: str) -> str:
    return f"- {_escape(' '.join(words.split()))}"


def _status(entry: Entry, names: Mapping[str, str]) -> str:
    if entry.replaced_by and entry.replaced_by.key in names:
        return f"superseded by {_link(entry.replaced_by, names)}"
    if entry.retired or entry.replaced_by or entry.status == "BACKTRACKED":
        return "deprecated"
    return {"REJECTED": "rejected", "EXPLORING": "proposed"}.get(entry.status, "accepted")


def _sections(entry: Entry) -> Iterator[tuple[str, str]]:
    context = _paragraphs(entry.question, entry.context)
    yield "## Context and Problem Statement", context or "No context was recorded."
    offered = [option.name for option in entry.options] or [entry.title]
    options = [*offered, *(each.name for each in entry.alternatives)]
    yield "## Considered Options", "\n".join(map(_item, options))
    yield "## Decision Outcome", _outcome(entry)
    yield "### Consequences", "\n".join(map(_item, _consequences(entry))) or "None were recorded."
    lost = [f"### {_escape(each.name)}\n\n{_escape(each.reason) or NO_REASON}" for each in entry.alternatives]
    if lost:
        yield "## Pros and Cons of the Options", "\n\n".join(lost)
    if notes := [f"### {_escape(note.heading)}\n\n{_escape(note.text)}" for note in entry.notes if note.text]:
        yield "## More Information", "\n\n".join(notes)


def _outcome(entry: Entry) -> str:
    if entry.status == "EXPLORING":
        return _paragraphs("Nothing is decided yet.", entry.current_thinking)
    verdict = f'{"Rejected" if entry.status == "REJECTED" else "Chosen"} option: "{entry.title}"'
    why = f", because {_as_clause(entry.why)}" if entry.why else "." if entry.went_wrong else f". {NO_REASON}"
    ending = f"It was abandoned: {entry.went_wrong or NO_REASON}" if entry.status == "BACKTRACKED" else ""
    instead = entry.revised_approach and f"Instead: {entry.revised_approach}"
    return _paragraphs(verdict + why, "" if entry.decided == entry.title else entry.decided, ending, instead)


def _as_clause(sentence: str) -> str:
    first = sentence.split()[0]
    if first.lower() == "because":
        return sentence[len(first) :].lstrip()
    return sentence[0].lower() + sentence[1:] if first != "I" and first.lower() in COMMON else sentence


def _consequences(entry: Entry) -> Iterator[str]:
    yield from entry.constraints
    if entry.lessons:
        yield f"Lesson: {entry.lessons}"
    yield from (f"Still open: {question}" for question in entry.open_questions)


def _reconciliation(proof: Proof | None) -> str:
    """Cites only evidence from git, so that every clone writes the same file. Sessions are local to one."""
    if not proof:
        return "Not checked against the code, as it is not in force."
    if proof.state == "deviation":
        return f"[DEVIATION] {_escape(proof.reason)}."
    if proof.state != "proven":
        return f"{proof.state.capitalize()}: {_escape(proof.reason)}."
    cited = "; ".join(each.text for each in proof.evidence if each.kind == "diff")
    return _paragraphs(f"Proven: {cited}.", proof.stale and f"Stale: {proof.stale}.")


def _links(entry: Entry, names: Mapping[str, str]) -> Iterator[str]:
    if entry.replaces:
        yield f"Supersedes {_link(entry.replaces, names)}"
    if entry.replaced_by:
        yield f"Superseded by {_link(entry.replaced_by, names)}"
    yield f"Entry {entry.id} in Historian's log: `historian show {entry.id}`"


def _link(link: Link, names: Mapping[str, str]) -> str:
    name = names.get(link.key)
    return f"[{_escape(name.removesuffix('.md'))}]({quote(name)})" if name else _escape(link.id)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(map(_escape, filter(None, texts)))
