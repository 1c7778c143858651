"""The JSON export: every revision of every entry, whole or a file for each area."""

import json
from pathlib import Path
from typing import Any

from historian.git.local_paths import portable_source
from historian.protocols.entry import Entry
from historian.protocols.errors import HistorianError
from historian.protocols.model import Line, Model
from historian.search.history import History
from historian.storage.files import write_atomically
from historian.storage.ledger import Ledger

FORMAT = 1
MARK = "historian_export"  # the first key, whose value is the format's version

Json = dict[str, Any]


class Revision(Entry):
    commit: Line | None = None

    @property
    def entry(self) -> Entry:
        return Entry.model_construct(**{name: getattr(self, name) for name in Entry.model_fields})


class Archived(Revision):
    """An entry's current revision, and its others, oldest first."""

    earlier: tuple[Revision, ...] = ()


class Archive(Model):
    entries: tuple[Archived, ...]


def entries(ledger: Ledger, history: History) -> list[Json]:
    """Personal and dropped entries stay out, as they do out of commits."""
    found = []
    for record in history.records():
        life = [each for each in history.life(record.entry.key) if each.state not in ("dropped", "global")]
        revisions = [
            each.entry.model_dump(mode="json")
            | {"source": portable_source(each.entry.source)}
            | {"commit": each.commit or ledger.exported_from(each.entry.revision)}
            | each.model_dump(include={"branch", "reverted_by"}, exclude_defaults=True)
            for each in sorted(life, key=lambda each: each.entry.revision == record.entry.revision)
        ]
        if revisions:
            found.append({"id": revisions[-1]["id"], **revisions[-1], "earlier": revisions[:-1]})
    return sorted(found, key=lambda each: (_area(each), len(each["id"]), each["id"], each["key"]))


def render(listed: list[Json]) -> str:
    return json.dumps({MARK: FORMAT, "entries": listed}, indent=2, ensure_ascii=False) + "\n"


def by_area(listed: list[Json], folder: Path) -> dict[Path, list[Json]]:
    """The file of an area that has no entry left is emptied, so that an import cannot bring one back."""
    files: dict[Path, list[Json]] = {path: [] for path in sorted(folder.glob("*.json")) if is_export(path)}
    for each in listed:
        files.setdefault(folder / f"{_area(each).lower()}.json", []).append(each)
    return files


def write(files: dict[Path, list[Json]]) -> list[Path]:
    """Returns those that changed."""
    for path in files:
        if path.exists() and path.stat().st_size and not is_export(path):
            raise HistorianError(
                f"{path} is no export of Historian's, so it is left alone. Name another path."
            )
    texts = {path: render(listed).encode() for path, listed in files.items()}
    changed = [path for path, text in texts.items() if not path.exists() or path.read_bytes() != text]
    for path in changed:
        write_atomically(path, texts[path])
    return changed


def is_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f'"{MARK}"'.encode() in file.read(200)


def _area(entry: Json) -> str:
    return str(entry["id"]).rpartition("-")[0]
