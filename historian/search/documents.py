"""ADR folders and older decision files, read in place. Only their paths and ids are kept."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from historian.git.paths import FOLDER, LOG_PATHS
from historian.git.repository import Repository
from historian.protocols.entry import Entry, Link
from historian.protocols.errors import FormatError, HistorianError
from historian.protocols.model import Model, decode_file
from historian.search.copies import digest
from historian.storage import export_marks
from historian.storage.files import locked, read_state, write_atomically

if TYPE_CHECKING:
    from historian.protocols.documents.decision import Decision

FORMAT = 1
MAX_BYTES = 2_000_000
MAX_FILES = 10_000
BY_NAME = "To have plain bullets or paragraphs read as decisions, name the file: `historian import FILE`."
_MAX_PER_NUMBER = 30  # how many decisions with the same number one reference can match
_REGISTRY = "documents.json"
_MARKDOWN = (".md", ".markdown", ".mdx")
_SUFFIXES = ("", *_MARKDOWN, ".txt")
_NOT_A_RECORD = re.compile(
    r"(?:readme|index|toc|licen[cs]e|changelog|contributing)$|(?:\d+\W|adr\W)*template$|.*\b0+\Wtemplate$",
    re.I,
)
_NUMBERED = re.compile(r"(?:\b(?:ADR|DEC|D|decision)[ #-]?|#|\b(?=0\d\d)|\[(?=\d+\.))(\d{1,4})\b", re.I)

_Label = tuple[str, str | int]  # a folder or a file, and a name or a number in it


class Registry(Model):
    format: int = FORMAT
    paths: tuple[str, ...] = ()
    ids: dict[str, str] = {}  # noqa: RUF012  by key; an id is never given out again


class Found(NamedTuple):
    decision: "Decision"
    source: str
    key: str


def import_documents(repository: Repository, path: Path | str, dry_run: bool = False) -> list[Entry]:
    """The decisions in a file or folder. Unless this is a dry run, the next refresh indexes them."""
    place = Path(path).absolute()
    if not place.exists():
        raise HistorianError(f"{path} does not exist.")
    name = _name(repository, place)
    if _is_own_log(repository, name):
        raise HistorianError(f"{path} is Historian's own log, which is searchable already.")
    found = list(_read(repository, place, strict=True))
    if not found:
        hint = f" {BY_NAME}" if place.is_dir() else ""
        raise HistorianError(
            f"No decisions were found in {path}. Historian reads Markdown ADRs and decision logs.{hint}"
        )
    if dry_run:
        return _entries(found, _numbered(_load(repository), found))
    return _entries(found, _register(repository, found, name))


def passed_over(repository: Repository, folder: Path, sources: Collection[str]) -> list[str]:
    """The Markdown files of a folder that are not among the `sources`, and were not imported by name."""
    files = _files(folder.absolute()) if folder.is_dir() else []
    names = (_name(repository, file) for file in files if file.suffix.lower() in _MARKDOWN)
    known = {*sources, *_load(repository).paths}
    return [name for name in names if name not in known and not _is_own_log(repository, name)]


def external_entries(repository: Repository) -> list[Entry]:
    """What the imported paths hold now. A file that is gone or unreadable adds nothing."""
    found: dict[str, Found] = {}
    for path in _load(repository).paths:
        with suppress(HistorianError):
            found |= {each.key: each for each in _read(repository, repository.root / path, strict=False)}
    entries = _entries(list(found.values()), _register(repository, list(found.values()))) if found else []
    # An import reads its documents to check them, to number them and, here, to index them.
    _parse.cache_clear()
    _entry.cache_clear()
    return entries


def signature(repository: Repository) -> str:
    """Changes when `external_entries` may have. It reads no document."""
    if not (repository.state_dir / _REGISTRY).exists():
        return ""
    marks = []
    for path in _load(repository).paths:
        with suppress(HistorianError):
            for file in _files(repository.root / path):
                with suppress(OSError):
                    stat = file.stat()
                    marks.append(f"{file} {stat.st_size} {stat.st_mtime_ns}")
    return digest("\n".join(marks)) if marks else ""


def _is_own_log(repository: Repository, name: str) -> bool:
    """The working log, or a snapshot that the index reads from git."""
    from historian.protocols.documents.reader import is_own_format  # late, for start-up time

    git, file = repository.git, repository.root / name
    if name == repository.settings.log_path and git("config", "--local", "historian.log-path", check=False):
        return True
    if (name not in LOG_PATHS and not name.startswith(f"{FOLDER}/")) or not file.is_file():
        return False
    return is_own_format(git("cat-file", "blob", f"HEAD:{name}", check=False))


def _load(repository: Repository) -> Registry:
    remedy = "It is damaged. Delete it, and import the documents again."
    return read_state(repository.state_dir / _REGISTRY, Registry, remedy) or Registry()


def _register(repository: Repository, found: list[Found], *paths: str) -> dict[str, str]:
    with locked(repository.state_dir / "documents.lock", 10):
        before = _load(repository)
        all_paths = tuple(dict.fromkeys(before.paths + paths))
        after = before.model_copy(update={"paths": all_paths, "ids": _numbered(before, found)})
        if after != before:
            write_atomically(repository.state_dir / _REGISTRY, after.model_dump_json().encode())
    return after.ids


def _numbered(registry: Registry, found: list[Found]) -> dict[str, str]:
    """A document keeps its own number where that is free. All have four digits, so none begins another."""
    ids = dict(registry.ids)
    taken = set(ids.values())
    new = [(each, "ADR" if each.decision.record else "DOC") for each in found if each.key not in ids]
    for each, area in new:
        number = each.decision.number
        if number is not None and number < 10_000 and (own := f"{area}-{number:04}") not in taken:
            ids[each.key] = own
            taken.add(own)
    highest = {
        area: max((int(id_[4:]) for id_ in taken if id_[:3] == area), default=0) for area in ("ADR", "DOC")
    }
    for each, area in new:
        if each.key not in ids:
            highest[area] += 1
            ids[each.key] = f"{area}-{highest[area]:04}"
    return ids


def _files(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place] if place.is_file() else []
    files: list[Path] = []
    for folder, folders, names in os.walk(place):
        folders[:] = sorted(name for name in folders if name not in (".git", "node_modules"))
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        # A clone's link could lead to any file of the user's, whose text would then reach a model.
        files += (path for path in paths if _may_be_record(path) and path.is_file() and not path.is_symlink())
        if len(files) > MAX_FILES:
            raise HistorianError(
                f"{place} holds more than {MAX_FILES:,} documents. Name the folder with the decisions."
            )
    return files


def _may_be_record(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not _NOT_A_RECORD.match(path.stem)


def _read(repository: Repository, place: Path, strict: bool) -> Iterator[Found]:
    for file in _files(place):
        source = _name(repository, file)
        if _is_own_log(repository, source):
            continue
        try:
            decisions = _decisions(file, named=file == place)
        except HistorianError:
            # In a folder, a file without an extension can be anything.
            if strict and (file == place or file.suffix):
                raise
            continue
        seen: dict[str, int] = {}
        for decision in decisions:
            anchor = "" if decision.record else decision.content.title
            seen[anchor] = seen.get(anchor, 0) + 1
            yield Found(decision, source, digest(f"{source}\n{anchor}\n{seen[anchor]}"))


def _decisions(file: Path, named: bool) -> list["Decision"]:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise HistorianError(f"{file} is larger than {MAX_BYTES // 10**6} MB, the limit for a document.")
        return _parse(file.read_bytes(), file, named)
    except OSError as error:
        raise HistorianError(f"Cannot read {file}: {error.strerror}.") from None
    except FormatError as error:
        raise FormatError(error.problem, error.line, str(file)) from None


@cache
def _parse(data: bytes, file: Path, named: bool) -> list["Decision"]:
    from historian.protocols.documents.reader import read_decisions  # late, for start-up time

    if (text := decode_file(data)) is None:
        raise HistorianError(f"{file} is not UTF-8 text. Save it as UTF-8 and import it again.")
    return read_decisions(text, file.name, named)


def _name(repository: Repository, path: Path) -> str:
    return repository.relative(str(path)) or os.path.normpath(path)


def _entries(found: list[Found], ids: dict[str, str]) -> list[Entry]:
    def link(key: str | None) -> Link | None:
        return Link(id=ids[key], key=key) if key else None

    references = _References(found)
    successors: dict[str, str] = {}
    predecessors: dict[str, str] = {}
    for each in found:
        for old in references.keys(each.decision.supersedes, each):
            successors[old], predecessors[each.key] = each.key, old
        for new in references.keys(each.decision.superseded_by or "", each)[:1]:
            successors[each.key], predecessors[new] = new, each.key
    return [
        _entry(each, ids[each.key], link(predecessors.get(each.key)), link(successors.get(each.key)))
        for each in found
    ]


@cache
def _entry(found: Found, id_: str, replaces: Link | None, replaced_by: Link | None) -> Entry:
    from historian.protocols.text.redaction import redact_model  # late, for start-up time

    decision, source, key = found
    day = decision.day
    fields = vars(redact_model(decision.content)) | {
        "id": id_,
        "key": key,
        "source": source,
        "timestamp": f"{day} 00:00" if day else "undated",
        "revised": datetime.combine(day or date(1970, 1, 1), time(), UTC),
        "replaces": replaces,
        "replaced_by": replaced_by,
        "retired": decision.deprecated or (decision.superseded_by is not None and not replaced_by),
    }
    return Entry(**fields, revision=digest(repr(fields)))


class _References:
    """Finds the decisions that a decision refers to: by file name in its folder, or else by number."""

    def __init__(self, found: list[Found]) -> None:
        self._found = found

    def keys(self, words: str, origin: Found) -> list[str]:
        if not words:
            return []
        folder = origin.source.rpartition("/")[0]
        names = {(folder, name.removesuffix(".md")) for name in re.findall(r"[\w.-]*\w", words)}
        numbers = {(_series(origin), int(digits)) for digits in _NUMBERED.findall(words)}
        return self._look_up(names, origin) or self._look_up(numbers, origin)

    def _look_up(self, labels: Iterable[_Label], origin: Found) -> list[str]:
        places = sorted(at for label in labels for at in self._places.get(label, [])[:_MAX_PER_NUMBER])
        return [key for at in places if (key := self._found[at].key) != origin.key]

    @cached_property
    def _places(self) -> dict[_Label, list[int]]:
        places: dict[_Label, list[int]] = {}
        for at, each in enumerate(self._found):
            if each.decision.record:
                places.setdefault((_series(each), Path(each.source).stem), []).append(at)
            if each.decision.number is not None:
                places.setdefault((_series(each), each.decision.number), []).append(at)
        return places


def _series(found: Found) -> str:
    """Records are numbered through their folder, and a log's entries through its file."""
    return found.source.rpartition("/")[0] if found.decision.record else found.source


def without_own_exports(
    repository: Repository, documents: list[Entry], is_known: Callable[[str], bool]
) -> list[Entry]:
    """Skip documents that Historian itself exported from an entry whose key `is_known`."""

    @cache
    def is_own(source: str) -> bool:
        with suppress(OSError):
            key = export_marks.key_in(export_marks.read(repository.root / source))
            return bool(key) and is_known(key)
        return False

    return [each for each in documents if not is_own(each.source)]
