"""A folder of ADRs, one for each promoted decision. A record keeps its number and its file for good."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from historian.exports import madr
from historian.git.patches import GIT
from historian.git.repository import Repository
from historian.protocols.entry import Record
from historian.protocols.model import shorten
from historian.search.history import History
from historian.storage import export_marks
from historian.storage.ledger import Ledger
from historian.verify.promotion import verdict_of
from historian.verify.proof_updates import ProofUpdater

_USUAL_FOLDERS = ("docs/decisions", "docs/adr", "doc/adr")
_NUMBER = re.compile(r"(?:adr[-_]?)?(\d{1,5})[-_.](?!\d\d-\d\d)", re.I)  # but not a date


def default_folder(repository: Repository) -> Path:
    folders = [repository.root / name for name in _USUAL_FOLDERS]
    return next(filter(Path.is_dir, folders), folders[0])


def export(
    repository: Repository, ledger: Ledger, history: History, updater: ProofUpdater, folder: Path
) -> Iterator[tuple[Path, str]]:
    """Each record's file, and what became of it: written, unchanged, edited or removed."""
    place = repository.relative(str(folder)) or str(folder)
    present = {key: path.name for path in sorted(folder.glob("*.md")) if (key := _key_of(path))}
    names: dict[str, str] = dict(
        ledger.db.execute("SELECT key, name FROM exported_adrs WHERE folder = ?", (place,))
    )
    highest = max(map(_number, [*names.values(), *_names_ever(repository, folder)]), default=0)
    # A name that was remembered here may since have gone to a file of someone else's.
    in_use = {_number(path.name): path for path in folder.glob("*.md")}
    names = {k: name for k, name in names.items() if _is_free(name, in_use.get(_number(name)))} | present
    records = _wanted({record.entry.key: record for record in updater.branch.records()}, set(present))
    for key, record in records.items():
        if key not in names:
            highest += 1
            names[key] = f"{highest:04}-{_slug(record.entry.title) or record.entry.id.lower()}.md"
    gone = [key for key in names if key not in records and _was_taken_back(ledger, history, key)]
    # Of one that was taken back, only the number is remembered.
    remembered = names | {key: f"{_number(names[key]):04}-decision.md" for key in gone}
    with ledger.transaction():
        ledger.db.execute("DELETE FROM exported_adrs WHERE folder = ?", (place,))
        rows = [(place, *pair) for pair in remembered.items()]
        ledger.db.executemany("INSERT INTO exported_adrs VALUES (?, ?, ?)", rows)
    linkable = {key: name for key, name in names.items() if key in records}
    for key, record in records.items():
        path = folder / names[key]
        yield path, export_marks.write(path, madr.render(record, updater.current(record), linkable), key)
    for path in (folder / present[key] for key in gone if key in present):
        if untouched := export_marks.is_untouched(path):
            path.unlink()
        yield path, "removed" if untouched else "edited"


def _wanted(records: dict[str, Record], exported: set[str]) -> dict[str, Record]:
    """What takes a record's place gets one too, so that the two can link to each other."""
    keys = [
        k
        for k, r in records.items()
        if k in exported or (verdict_of(r.entry).promoted and not r.entry.retired)
    ]
    for key in keys:
        if (link := records[key].entry.replaced_by) and link.key in records and link.key not in keys:
            keys.append(link.key)
    return {key: record for key, record in records.items() if key in keys}


def _is_free(name: str, holder: Path | None) -> bool:
    """A file of the same name that has lost its mark is still the record, as a person has rewritten it."""
    return not holder or (holder.name == name and not _key_of(holder))


def _was_taken_back(ledger: Ledger, history: History, key: str) -> bool:
    life = history.life(key)
    return ledger.is_forgotten(key) or (bool(life) and all(each.state == "dropped" for each in life))


def _key_of(path: Path) -> str:
    return export_marks.key_in(export_marks.read(path)) if path.is_file() else ""


def _names_ever(repository: Repository, folder: Path) -> list[str]:
    """Deleted files and other branches' files too, since their numbers have been cited."""
    names = [path.name for path in folder.glob("*")]
    if place := repository.relative(str(folder)):
        log = (
            "log",
            "--all",
            "--full-history",
            "--no-follow",
            "--no-renames",
            "--format=",
            "--name-only",
            "-z",
        )
        paths = (
            Path(each.strip()) for each in repository.git(*GIT, *log, "--", place, check=False).split("\0")
        )
        names += [path.name for path in paths if path.parent == Path(place)]
    return names


def _number(name: str) -> int:
    found = _NUMBER.match(name)
    return int(found[1]) if found else 0


def _slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    words = " ".join(re.findall(r"[a-z0-9]+", plain)).lstrip("0123456789 ")
    return shorten(words, 60).rstrip("…").replace(" ", "-")
