"""Rates a commit: signals say whether it may hold a decision, and a priority ranks those that may."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from historian.git.commits import Commit
from historian.git.kinds import kind_of
from historian.git.patches import FileChange
from historian.mining import message
from historian.mining.dependencies import DependencyChanges

WEIGHTS = {
    "keyword": 0.40,
    "cross-module-diff": 0.25,
    "new-directory": 0.30,
    "dep-change": 0.15,
    "import-pattern-change": 0.25,
}
# Signs that something was undone. They add nothing to the sum, but each sets a minimum confidence.
_MINIMUMS = {"revert": 0.40, "dependency-removed": 0.30, "module-removed": 0.30}
KEYWORDS = (
    *("refactor", "switch", "migrate", "chose", "decided", "architecture", "replace", "rewrite", "adopt"),
    *("move to", "shift", "transition", "upgrade", "downgrade", "extract", "consolidate"),
    *("standardise", "standardize"),
)

_MANY_LINES = 100
_MANY_IMPORTERS = 5
_MIN_MODULE_LINES = 10
_MANIFESTS = ("package.json", "Cargo.toml", "go.mod", "pyproject.toml")
_MODULE = re.compile(r"(?:(?:src|lib|pkg|internal|packages|crates|apps)/)?[^/]+/")
_KEYWORD = re.compile(
    r"\b(?:{})\b".format(
        "|".join(f"{word}(?:e?[sd]|n|ment|ion)?|{word.removesuffix('e')}ings?" for word in KEYWORDS)
    ),
    re.I,
)
REVERT = re.compile(
    r"(?:[\w()/, .-]{1,30}: )?(?:revert(?:s|ed|ing)?|roll(?:ed)? ?back|back(?:ed)? out)\b", re.I
)
REVERTED = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
_IMPORT = (
    rb"[ \t]*(?:(?:import|export|\}|(?:const|let|var) )[^\n'\"]{0,300}?(?:from |require\()['\"]([^'\"\n]+)"
    rb"|(?:import |require(?:_relative)? |#include )['\"<]([^'\">\n]+)|from ([\w.]+) import"
    rb"|(?:import|using|(?:pub )?use) (?:static |type )?([\w.:\\]+)[^\n{(]*(?=\n|\Z|(?<=::)\{))"
)
_GO_IMPORT = rb"(?:import |\t)(?:[\w.]+ )?\"([\w./-]+)\"(?=\n|\Z)"
# Each maps whether the file is in Go to the pattern for its imports.
_ADDED, _REMOVED = (
    {False: re.compile(sign + _IMPORT), True: re.compile(sign + _GO_IMPORT)} for sign in (rb"\n\+", rb"\n-")
)

# For the priority.
_CHORE_PRIORITY = -100.0  # below that of any other commit
_BOT = re.compile(r"\[bot\]|\b(?:dependabot|renovate|greenkeeper|pyup|snyk)\b|[ -]bot\b|^bot\b", re.I)
_BUMP = re.compile(
    r"(?:bump\w*|release[sd]?\b(?! \w+ \w+ \w+)|prepare\w* (?:for )?(?:release|v?\d)"
    r"|publish|(?:\S+[ @-])?v?\d+\.\d+\S*$"
    r"|(?:start |new )?version v?\d|use v\d|lock ?file|(?:up(?:date|grade)[sd]?|refresh|pin) (?:\S+ ){0,3}"
    r"(?:dep(?:endenc)?\w*|requirements|packages|lock\w*|versions?|to v?\d\S*)$)",
    re.I,
)
_MINOR_KIND = re.compile(
    r"\W*(?:docs?|tests?|style|ci|changelog|readme|examples?|bench\w*|fuzz\w*)\b[^:]{0,40}:", re.I
)
_FIX = re.compile(r"(?:^|: )(?:(?:bug ?)?fix|prevent|ensure|correct)|\bfix(?:e[sd])?:? #\d", re.I)
_TRIVIA = re.compile(
    r"\b(?:typos?|lint\w*|clippy|format(?:ting)?|whitespace|clean ?up|tidy|unused"
    r"|dead code|renam\w+|comments?"
    r"|docs?|docstrings?|documentation|readme|changelog|tests?|warnings?|wip|minor"
    r"|small|misc|various|some|stuff|old"
    r"|tweak\w*|polish|temporar\w+|for now|accidental\w*|mistake|imports|guides?"
    r"|initial commit|helpers?)\b",
    re.I,
)
_REPLACEMENT = re.compile(
    r"\b(?:replac\w+ .+ (?:with|by)|instead of|rather than|in favou?r of|swap\w* .+ (?:for|with)"
    r"|(?:switch|migrat|port)(?:e|es|ed|ing)? (?:.+ )?(?:to|from)|mov\w+ (?:to|off|away)|adopt\w*|chose)\b",
    re.I,
)
_DECISIVE = re.compile(
    r"^(?:drop|remov|deprecat|stop|rewrit|redesign|rework|overhaul|introduc|requir"
    r"|use |no longer|split|vendor)"
    r"|\b(?:by default|architecture|rewrite)\b",
    re.I,
)
_PLAIN_FEATURE = re.compile(
    r"(?:add|new |allow|improv|updat|implement|support|expos|simplif|handl|extract|tweak|optimi[sz])", re.I
)
_TRADE_OFF = re.compile(
    r"\b(?:instead|rather than|in favou?r of|trade.?offs?|downsides?|alternative\w*|decided?|decision|chose"
    r"|previously|originally|used to|design|approach|considered|we (?:now|no longer)"
    r"|at the (?:cost|expense))\b",
    re.I,
)
_SETS_POLICY = re.compile(r"^deprecate |^(?:drop|remov)\w* .*\bsupport\b|\bby default\b", re.I)
_PLANNED_REMOVAL = re.compile(r"^(?:drop|remov)\w* .*(?:deprecated|compat|leftover)", re.I)
_IDENTIFIER = re.compile(r"[a-z][A-Z][a-z]|[a-z]\.[A-Z]|\w\(")
_BREAKING = re.compile(r"^\S+!:|BREAKING[ -]CHANGE")


def confidence(signals: Collection[str]) -> float:
    total = sum(WEIGHTS.get(signal, 0) for signal in signals)
    return round(min(1.0, max([total, *(_MINIMUMS.get(signal, 0) for signal in signals)])), 2)


def signals_of(commit: Commit, dependencies: DependencyChanges, gone_modules: Collection[str]) -> list[str]:
    fired = {
        "keyword": _KEYWORD.search(commit.subject),
        "cross-module-diff": _crosses_modules(commit.changes),
        "new-directory": any(each.rpartition("/")[0] == "src" for each in commit.added_folders),
        "dep-change": any(file.path.rpartition("/")[2] in _MANIFESTS for file in commit.changes),
        "import-pattern-change": _adds_import_widely(commit.changes),
        "revert": REVERT.match(commit.subject) or REVERTED.search(commit.body),
        "dependency-removed": dependencies.removed,
        "module-removed": gone_modules,
    }
    return [name for name, found in fired.items() if found]


def removed_modules(commit: Commit) -> list[str]:
    """Source folders and files that were deleted and not moved. A deleted folder's files are not listed."""
    deleted = [file for file in commit.changes if file.status == "D" and kind_of(file.path) == "source"]
    if not deleted:
        return []
    added = {_stem(file.path) for file in commit.changes if file.status == "A"}
    moved = [file.old_path for file in commit.changes if file.status == "R"]
    folders = [
        f"{folder}/"
        for folder in sorted(commit.deleted_folders)
        if not any(path.startswith(f"{folder}/") for path in moved)
    ]
    found = (
        next(filter(file.path.startswith, folders), file.path if file.size >= _MIN_MODULE_LINES else "")
        for file in deleted
        if _stem(file.path) not in added
    )
    return list(dict.fromkeys(filter(None, found)))


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _crosses_modules(files: list[FileChange]) -> bool:
    files = [file for file in files if kind_of(file.path) not in ("log", "lock")]
    modules = {found[0] for file in files if (found := _MODULE.match(file.path))}
    return len(modules) > 1 and sum(file.size for file in files) > _MANY_LINES


def _adds_import_widely(files: list[FileChange]) -> bool:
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


def priority_of(commit: Commit, signals: Collection[str], dependencies: DependencyChanges) -> float:
    """How likely the commit is to hold a decision. Its message counts for more than its size."""
    kinds = {kind_of(file.path) for file in commit.changes}
    subject = commit.subject[:300]
    title = message.title_of(message.without_prefix(subject))
    if _is_routine(commit, title, kinds, dependencies):
        return _CHORE_PRIORITY
    prose = message.paragraphs(commit.body) if commit.body else []
    body = " ".join(prose)
    drops_library = any(message.mentions(subject, name) for name in dependencies.removed[:50])
    size = sum(file.size for file in commit.changes if kind_of(file.path) == "source")
    replaces, decisive = _REPLACEMENT.search(title), _DECISIVE.search(title)
    weighted = (
        (3.0, message.reason_in(subject, prose)),
        (2.5, replaces),
        (1.5, decisive),
        (1.5, _SETS_POLICY.search(title)),
        (-1.5, _PLANNED_REMOVAL.search(title)),  # decided by an earlier commit
        # Careful authors explain their fixes and features too.
        (-1.5, not (replaces or decisive or drops_library or "revert" in signals)),
        (0.5, min(len({each.lower() for each in _TRADE_OFF.findall(body)}), 3)),
        (1.0, min(len(body) / 400, 1)),
        (1.0, _BREAKING.search(subject) or _BREAKING.search(body)),
        (1.5, drops_library),
        (1.0, drops_library and dependencies.removed_at_run_time),
        (1.0, replaces and dependencies.removed and not drops_library),
        # Replacing one function with another is mostly tidying.
        (-1.5, _IDENTIFIER.search(title) and not dependencies.removed),
        (1.0, "revert" in signals),
        (0.5, dependencies.added and dependencies.removed),
        (0.5, "module-removed" in signals),
        (0.5, "new-directory" in signals or "import-pattern-change" in signals),
        (1.0, min(size / 200, 1)),
        (-1.5, size < 10 and not drops_library),
        (-3.0, _MINOR_KIND.match(subject) or (kinds and kinds <= {"prose", "test"})),
        (-1.5, _PLAIN_FEATURE.match(title)),
        (-2.0, _FIX.search(subject)),
        (-2.5, _TRIVIA.search(title)),
        (-2.0, len(commit.parents) != 1),
    )
    total = sum(w * (found if isinstance(found, int | float) else bool(found)) for w, found in weighted)
    return round(total, 2)


def is_chore(priority: float) -> bool:
    return priority <= _CHORE_PRIORITY


def _is_routine(commit: Commit, title: str, kinds: Collection[str], dependencies: DependencyChanges) -> bool:
    """Whether the commit is a bot's, a release, or only an update of versions."""
    if _BOT.search(f"{commit.author} <{commit.email}>") or _BUMP.match(title):
        return True
    only_versions = not (dependencies.added or dependencies.removed or commit.body)
    return bool(kinds) and all(kind == "lock" or (kind == "manifest" and only_versions) for kind in kinds)
