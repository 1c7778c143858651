"""Finds the ADR folders and decision logs that a repository tracks and this clone has not imported."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import PurePosixPath

from historian.git.kinds import kind_of
from historian.git.paths import FOLDER
from historian.git.repository import Repository
from historian.protocols.documents.titles import is_log_title
from historian.protocols.documents.vocabulary import phrases
from historian.protocols.errors import HistorianError
from historian.search import document_files, document_registry
from historian.storage import export_marks

_DOCUMENTS = ("*.md", "*.mdx", "*.markdown", "*.rst", "*.adoc", "*.asciidoc")
_NOT_THE_PROJECTS = re.compile(
    r"(?:\b|_)(?:tests?|testdata|fixtures?|examples?|samples?|templates?)_*/", re.I
)
_MOST_PLACES = 20
_SAMPLED_FILES = 8


def places(repository: Repository) -> list[str]:
    """Those with the most documents first. A name only nominates a place; a decision must be read in it."""
    imported = document_registry.load(repository).paths
    files: defaultdict[str, list[str]] = defaultdict(list)
    for path in filter(None, repository.git("ls-files", "-z", "--", *_DOCUMENTS).split("\0")):
        is_imported = any(PurePosixPath(path).is_relative_to(each) for each in imported)
        if not is_imported and (place := _place_of(path)):
            files[place].append(path)
    largest = sorted(files, key=lambda place: -len(files[place]))[:_MOST_PLACES]
    return [place for place in largest if _holds_decisions(repository, files[place])]


def _place_of(path: str) -> str:
    """The outermost folder that is named for decisions, or the file if it is; else nothing."""
    file = PurePosixPath(path)
    if kind_of(path) == "vendored" or path.startswith(f"{FOLDER}/") or _NOT_THE_PROJECTS.search(path):
        return ""
    named = (each for each in reversed(file.parents) if phrases("record").find(each.name))
    return str(next(named, file if is_log_title(file.stem) else ""))


def _holds_decisions(repository: Repository, paths: list[str]) -> bool:
    for path in paths[:: max(len(paths) // _SAMPLED_FILES, 1)]:
        file = repository.root / path
        with suppress(HistorianError, OSError):
            if file.is_symlink() or export_marks.key_in(export_marks.read(file)):
                continue
            if any(each.decisions for each in document_files.read_files(repository, file, ())):
                return True
    return False
