"""What kind of file a path names."""

import re
from functools import lru_cache
from typing import Literal

from historian.git.paths import FOLDER, LOG_PATHS

Kind = Literal["log", "lock", "vendored", "manifest", "test", "prose", "source", "other"]

_SOURCE = (
    "py|pyi|pyx|js|jsx|mjs|cjs|ts|tsx|mts|vue|svelte|go|rs|java|kt|scala|swift|c|h|cc|cpp|hpp|m|cs|rb|php"
    "|ex|exs|erl|hs|ml|clj|dart|lua|zig|sh|sql"
)
_PATTERNS: dict[Kind, str] = {
    "log": "^(?:" + "|".join(map(re.escape, LOG_PATHS)) + rf")$|^{re.escape(FOLDER)}/",
    "lock": r"\.lock[b]?$|-lock\.(?:json|yaml)$|(?:^|/)(?:go\.sum|npm-shrinkwrap\.json)$",
    "vendored": r"(?:^|/)(?:_?vendor(?:ed)?|node_modules|third[_-]party|dist)/|\.min\.\w+$|\.(?:snap|map)$",
    "test": r"(?:^|/)(?:tests?|testing|testdata|__tests__|specs?|e2e|fixtures|bench\w*|examples?|demos?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py)$|[._-](?:tests?|spec)\.\w+$",
    "prose": r"(?:^|/)(?:docs?|changelog|website)/|\.(?:mdx?|markdown|rst|adoc)$"
    r"|(?:^|/)(?:CHANGE|HISTORY|NEWS|README|LICEN[CS]E|AUTHORS)[A-Z]*(?:\.txt)?$",
    "manifest": r"(?:^|/)(?:package\.json|composer\.json|Cargo\.toml|go\.mod"
    r"|pyproject\.toml|setup\.py|Gemfile"
    r"|requirements[^/]*\.txt)$",
    "source": rf"\.(?:{_SOURCE})$",
}
_KINDS = [(kind, re.compile(pattern)) for kind, pattern in _PATTERNS.items()]


def is_source(path: str) -> bool:
    """By its ending alone, so also a test or an example."""
    return bool(re.search(_PATTERNS["source"], path))


@lru_cache(maxsize=50_000)
def kind_of(path: str) -> Kind:
    return next((kind for kind, pattern in _KINDS if pattern.search(path)), "other")
