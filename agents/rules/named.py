"""The dependencies and identifiers that a dead end names, and whether a package is one of them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from historian.agents.rules.dead_ends import DeadEnd, chosen_by
from historian.agents.rules.intent import without_removals
from historian.protocols.entry import Entry
from historian.protocols.text.words import COMMON, everyday_terms, proper_names, whole_terms

_WORD = re.compile(r"@?\w(?:(?:[\w@/+-]|[.:]+(?=\w))*[\w+])?")
_FILE = re.compile(r"\.(?:py|[jt]sx?|go|rs|rb|java|cs|md|txt|json|ya?ml|toml|sh|db|log|lock|html|css)$")
_AFTER_A_CUE = re.compile(
    r"(?:^|[(,]|\b(?:us(?:e|es|ing)|adopt\w*|with|via|on|in|into|to|through|call(?:s|ing)?|import\w*"
    r"|add(?:ing)?|install\w*|or|and))\W*(?:(?:the|a|an) )?`?$",
    re.I,
)
# "Use click" names a library. "In the log" does not.
_NAMES_A_TOOL = re.compile(r"(?:^|\b(?:use|using|adopt|with|import|install|or) )$", re.I)
_STANDS_ALONE = re.compile(
    r"`?(?:\(\))?`?\s*(?:$|[,.;:()]|(?:for|as|in|on|to|with|from|or|and|anywhere|directly|here|again|library"
    r"|package|crate|gem|module|client|sdk|framework|driver|orm|dependency)\b)",
    re.I,
)
_AS_CODE = re.compile(r"[a-z][A-Z]|\w_\w|\w\.\w|::")
# Parts of many packages' names that tell none of them apart.
_PLATFORMS = """
    amazon android apache apple aws azure cli com db dev dotnet git github go golang google io java
    javascript js linux microsoft net node npm org os py python rb rs ruby rust sdk sql std system ts
    typescript ui windows
"""
_WIDESPREAD = frozenset(_PLATFORMS.split())
_KINDS_OF_PRODUCT = "cloud cluster connector driver framework platform queue"
# Packages whose names do not hold their product's.
_PRODUCTS = {
    "postgres": "postgresql psycopg asyncpg pg pgx pq npgsql",
    "mongo": "mongodb mongoose mongoid motor",
    "redis": "ioredis aioredis jedis lettuce redigo redisson",
    "mysql": "mysqlclient mysqldb mysqlconnector aiomysql",
    "sqlite": "rusqlite aiosqlite",
    "rabbitmq": "pika amqplib lapin bunny",
    "kafka": "rdkafka sarama aiokafka",
    "beautifulsoup": "bs",
    "pillow": "pil",
    "scikitlearn": "sklearn",
    "opencv": "cv",
    "entityframework": "entityframeworkcore efcore",
    "jwt": "jsonwebtoken jjwt",
    "tailwind": "tailwindcss",
    "websocket": "websockets ws",
}
_PRODUCT_OF = {name: product for product, names in _PRODUCTS.items() for name in names.split()}
_MOST_PARTS = 12


class Name(NamedTuple):
    """A `path` is spelt as it is imported. A `product` may be a part of a package's name; a `word` not."""

    kind: Literal["path", "product", "word", "identifier"]
    text: str
    is_adopted: bool  # as Redis is, and Flask is not, in "Limit Flask requests with Redis"

    @property
    def term(self) -> str:
        """What it is looked up by: one of `terms_of` a package, or else a word of the code."""
        if self.kind == "identifier":
            return re.split(r"\W+", self.text)[-1]
        if self.kind == "path":
            return _plain(_segments(_without_host(self.text))[0])
        return _plain("".join(word for word in self.text.split() if word.lower() not in _WIDESPREAD))

    def is_package(self, package: str) -> bool:
        if self.kind == "path":
            own, other = (_segments(_without_host(each)) for each in (self.text, package))
            # A module holds the packages under it, but `System` or `os` is not what was ruled out.
            shared = min(len(own), max(len(other), 2 if package.islower() else len(own)))
            return own[:shared] == other[:shared]
        if self.kind == "product":
            # Another's add-on, such as `@testing-library/jest-dom`, can be used without the product.
            add_on = re.match(r"(@[\w.-]+)/(\w+)-", package)
            is_add_on = add_on and _plain(add_on[2]) == self.term and self.term not in terms_of(add_on[1])
            return self.term in terms_of(package) and not is_add_on
        return self.kind == "word" and self.term in _whole_names(package)

    def is_in(self, line: str) -> bool:
        return self.kind == "identifier" and bool(re.search(rf"(?<!\w){re.escape(self.text)}(?!\w)", line))


class Named(NamedTuple):
    ruled_out: list[Name]
    chosen: list[Name]

    def for_package(self, package: str) -> Name | None:
        found = [name for name in self.ruled_out if name.is_package(package)]
        spelt_out = any(name.kind == "path" for name in found)
        if not found or (not spelt_out and any(name.is_package(package) for name in self.chosen)):
            return None
        return max(found, key=lambda name: name.is_adopted)


def named_by(end: DeadEnd, entry: Entry) -> Named:
    prose = f"{entry.context} {entry.decided} {entry.reason} {entry.revised_approach}"[:2000]
    kept = chosen_by(entry)
    chosen = list(_names(kept, prose))
    taken = {_plain(word) for word in _WORD.findall(kept)} | {
        name.term for name in chosen if name.kind != "path"
    }
    # A scoped constraint is about something that may stay in use elsewhere.
    if end.kind == "constraint" and entry.status == "ACTIVE":
        chosen, taken = [], set()
    # An account of what was tried mentions much code that stayed.
    is_account = end.kind != "constraint" and end.approach != end.name
    ruled_out = [
        name
        for name in _names(without_removals(end.approach), prose)
        if _plain(name.text) not in taken and (name.kind in ("path", "identifier") or name.term not in taken)
        if not (is_account and name.kind == "identifier")
    ]
    return Named(ruled_out, chosen)


def adopts_any(entry: Entry, names: list[Name]) -> bool:
    chosen = chosen_by(entry)
    spelt = {term for word in _WORD.findall(chosen) for term in terms_of(word)}
    if not (names := [name for name in names if not spelt.isdisjoint(terms_of(name.text))]):
        return False
    adopted = [each for each in _names(chosen, entry.why[:2000]) if each.is_adopted]
    return any(
        one.is_package(other.text) or other.is_package(one.text) or one == other
        for one in adopted
        for other in names
    )


@lru_cache(maxsize=4096)
def terms_of(package: str) -> frozenset[str]:
    """Every run of neighbouring parts of its name, joined: `entityframework` and `core` among others."""
    own = package if _without_host(package) == package else "/".join(package.split("/")[:4])
    parts = re.findall(r"[A-Za-z0-9]+", _without_host(own))[:_MOST_PARTS]
    runs = ("".join(parts[start : start + size]) for start in range(len(parts)) for size in (1, 2, 3))
    return frozenset({*map(_plain, runs), *_whole_names(package)})


def _whole_names(package: str) -> set[str]:
    """The package without its owner, its submodule, or an ending that only names the language."""
    segments = _segments(_without_host(package))
    if _without_host(package) != package or package.startswith("@"):
        names = [segments[min(1, len(segments) - 1)], *segments[:1] * package.startswith("@")]
    elif segments[0] in ("com", "org", "io", "net"):
        names = segments[1:3] + segments[-1:] * (":" in package)
    else:
        names = segments[:1] + segments[-1:] * (":" in package.replace("::", ""))
    return {_plain(re.sub(r"^(?:python|go|node)-|-(?:go|rs|rb|ruby|python|js|es)$", "", n)) for n in names}


def _names(text: str, prose: str) -> Iterator[Name]:
    text = re.sub(r"\b([A-Z]\w+)/(?=[A-Z])", r"\1 or ", text)
    capitalised = {word for each in text.split(". ") for word in proper_names(each, prose, shortest_title=4)}
    words = list(_WORD.finditer(text))
    if (
        words[1:]
        and words[0][0].istitle()
        and words[1][0] in capitalised
        and not text[words[0].end() : words[1].start()].strip()
    ):
        capitalised.add(words[0][0])
    for at, found in enumerate(words):
        word, before, after = found[0], text[: found.start()].rpartition(". ")[2], text[found.end() :]
        is_quoted, is_cued = before.endswith("`"), bool(_AFTER_A_CUE.search(before))
        is_adopted = is_cued and (is_quoted or bool(_STANDS_ALONE.match(after)))
        is_everyday = whole_terms(word) <= everyday_terms()
        if word.lower() in COMMON or word.lower() in _WIDESPREAD or not re.search("[A-Za-z]{2}", word):
            continue
        if word.endswith(".js") and (word[0].isupper() or is_adopted):
            yield Name("word", word.removesuffix(".js"), is_cued)
        elif _FILE.search(word) and "/" not in word.partition(".")[2]:
            continue
        elif coordinate := re.fullmatch(r"[\w.-]+:([\w-]+)(?::[\w.]+)?", word):  # Maven's
            yield Name("product", coordinate[1], is_cued)
        elif re.search(r"[./:]", word):
            yield Name("path", word, is_cued)
        elif word in capitalised or (not word.istitle() and not word.islower() and "_" not in word):
            yield from _product(words, at, capitalised, is_cued, is_adopted)
        elif is_everyday and not is_quoted and not _NAMES_A_TOOL.search(before):
            continue
        elif is_quoted or is_adopted or not (before or is_everyday or word.endswith(("ing", "ed"))):
            yield Name("word", word, is_cued)
        is_code = _AS_CODE.search(word) or (is_quoted and not is_everyday) or after.startswith("()")
        if is_code and is_adopted and "/" not in word and (word[0].islower() or is_quoted or "." in word):
            yield Name("identifier", word, True)


def _product(
    words: list[re.Match[str]], at: int, capitalised: set[str], is_cued: bool, is_adopted: bool
) -> Iterator[Name]:
    """Capitalised neighbours are one name, as in Entity Framework. It is given at its first word."""

    def joins(index: int) -> bool:
        one, other = words[index : index + 2]
        is_name = other[0] in capitalised or (other[0].istitle() and index == 0)
        return one[0][0].isupper() and one.end() + 1 == other.start() and is_name

    last = at
    while last + 1 < len(words) and joins(last):
        last += 1
    first, text = words[at][0], " ".join(each[0] for each in words[at : last + 1])
    if last > at:
        yield Name("product", text, is_cued)
    if not whole_terms(first) <= everyday_terms() | whole_terms(_KINDS_OF_PRODUCT):
        yield Name("product", first, is_cued or (at == 1 and words[0][0] in capitalised))
    elif is_adopted:
        yield Name("word", first, True)


def _without_host(package: str) -> str:
    return re.sub(r"^[\w-]+(?:\.[\w-]+)+/", "", package)


def _segments(package: str) -> list[str]:
    found = re.findall(r"[\w-]+", package.lower().replace("_", "-"))
    return [each for each in found if not re.fullmatch(r"v\d+", each)] or [package]


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    """One spelling for PyYAML and yaml, psycopg2 and PostgreSQL, or serde_json and serde-json."""
    bare = re.sub(r"(?<=[a-z]{2})\d$", "", re.sub(r"[\W_]+", "", name.lower()))
    bare = re.sub(r"^py(?=(?:mongo|mysql|yaml|jwt|zmq|arrow|spark|torch)$)|(?<=[a-z]{3})js$", "", bare)
    return _PRODUCT_OF.get(bare, bare)
