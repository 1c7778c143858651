"""The signals by which a commit is suspected of holding a decision."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from historian.git.commits import Commit
from historian.git.patches import FileChange
from historian.mining.kinds import kind_of

WEIGHTS = {
    "keyword": 0.40,
    "cross-module-diff": 0.25,
    "new-directory": 0.30,
    "dep-change": 0.15,
    "import-pattern-change": 0.25,
}
# What was undone. These add nothing to the sum, but lift a commit that scores less.
FLOORS = {"revert": 0.40, "dependency-removed": 0.30, "module-removed": 0.30}
KEYWORDS = (
    *("refactor", "switch", "migrate", "chose", "decided", "architecture", "replace", "rewrite", "adopt"),
    *("move to", "shift", "transition", "upgrade", "downgrade", "extract", "consolidate"),
    *("standardise", "standardize"),
)

_MANY_LINES = 100
_MANY_IMPORTERS = 5
_LEAST_MODULE = 10  # lines
_MANIFESTS = ("package.json", "Cargo.toml", "go.mod", "pyproject.toml")
_MODULE = re.compile(r"(?:(?:src|lib|pkg|internal|packages|crates|apps)/)?[^/]+/")
_KEYWORD = re.compile(
    r"\b(?:{})\b".format(
        "|".join(f"{word}(?:e?[sd]|n|ment|ion)?|{word.removesuffix('e')}ings?" for word in KEYWORDS)
    ),
    re.I,
)
_REVERT = re.compile(
    r"(?:[\w()/, .-]{1,30}: )?(?:revert(?:s|ed|ing)?|roll(?:ed)? ?back|back(?:ed)? out)\b", re.I
)
REVERTED = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
_IMPORT = (
    rb"[ \t]*(?:(?:import|export|\}|(?:const|let|var) )[^\n'\"]{0,300}?(?:from |require\()['\"]([^'\"\n]+)"
    rb"|(?:import |require(?:_relative)? |#include )['\"<]([^'\">\n]+)|from ([\w.]+) import"
    rb"|(?:import|using|(?:pub )?use) (?:static |type )?([\w.:\\]+)[^\n{(]*(?=\n|\Z|(?<=::)\{))"
)
_GO_IMPORT = rb"(?:import |\t)(?:[\w.]+ )?\"([\w./-]+)\"(?=\n|\Z)"
_ADDED, _REMOVED = (
    {False: re.compile(sign + _IMPORT), True: re.compile(sign + _GO_IMPORT)} for sign in (rb"\n\+", rb"\n-")
)


def confidence(signals: Collection[str]) -> float:
    total = sum(WEIGHTS.get(signal, 0) for signal in signals)
    return round(min(1.0, max([total, *(FLOORS.get(signal, 0) for signal in signals)])), 2)


def signals_of(
    commit: Commit, lost_dependencies: Collection[str], lost_modules: Collection[str]
) -> list[str]:
    fired = {
        "keyword": _KEYWORD.search(commit.subject),
        "cross-module-diff": _crosses_modules(commit.changes),
        "new-directory": any(each.rpartition("/")[0] == "src" for each in commit.added_folders),
        "dep-change": any(file.path.rpartition("/")[2] in _MANIFESTS for file in commit.changes),
        "import-pattern-change": _spreads_an_import(commit.changes),
        "revert": is_revert(commit),
        "dependency-removed": lost_dependencies,
        "module-removed": lost_modules,
    }
    return [name for name, found in fired.items() if found]


def is_revert(commit: Commit) -> bool:
    return bool(_REVERT.match(commit.subject) or REVERTED.search(commit.body))


def removed_modules(commit: Commit) -> list[str]:
    """Source folders and files that were deleted, and not moved. A folder stands for its files."""
    deleted = [file for file in commit.changes if file.status == "D" and kind_of(file.path) == "source"]
    if not deleted:
        return []
    arrived = {_stem(file.path) for file in commit.changes if file.status == "A"}
    moved = [file.old_path for file in commit.changes if file.status == "R"]
    folders = [
        f"{folder}/"
        for folder in sorted(commit.deleted_folders)
        if not any(path.startswith(f"{folder}/") for path in moved)
    ]
    found = (
        next(filter(file.path.startswith, folders), file.path if file.size >= _LEAST_MODULE else "")
        for file in deleted
        if _stem(file.path) not in arrived
    )
    return list(dict.fromkeys(filter(None, found)))


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _crosses_modules(files: list[FileChange]) -> bool:
    if len(files) < 2:
        return False
    files = [file for file in files if kind_of(file.path) not in ("log", "lock")]
    modules = {found[0] for file in files if (found := _MODULE.match(file.path))}
    return len(modules) > 1 and sum(file.size for file in files) > _MANY_LINES


def _spreads_an_import(files: list[FileChange]) -> bool:
    if len(files) < _MANY_IMPORTERS:
        return False
    code = [file for file in files if kind_of(file.path) in ("source", "test") and file.status != "D"]
    if len(code) < _MANY_IMPORTERS:
        return False
    return max(Counter(_new_imports(code)).values(), default=0) >= _MANY_IMPORTERS


def _new_imports(files: Iterable[FileChange]) -> Iterator[bytes]:
    for file in files:
        is_go = file.path.endswith(".go")
        if added := _imported(_ADDED[is_go], file):
            yield from added - _imported(_REMOVED[is_go], file)


def _imported(pattern: re.Pattern[bytes], file: FileChange) -> set[bytes]:
    return {found[found.lastindex or 0] for found in pattern.finditer(file.hunks)}
