"""The packages that a manifest declares or a source file imports, each with its line.

It goes line by line, because an agent's edit is only a fragment of a file.
"""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from historian.protocols.text import shell
from historian.protocols.text.code import MAX_CODE, without_comments

_LONGEST_LINE = 2000
_REQUIREMENT = r"([A-Za-z][\w.-]*)(?:\[[\w, -]*\])?\s*(?:[<>=!~;@(][^\n]*?)?"
_QUOTED_REQUIREMENT = re.compile(rf"""(["']){_REQUIREMENT}\1(?!\s*[:=])""")
_ARGUMENT = re.compile(r"[(,]\s*(?=\w+=[^=])")
_VERSION = r"[\^~<>=*v ]*[\d*]|(?:latest|next)\"|workspace:|catalog:|npm:|git|file:"
_MAVEN = r"""["']([\w.-]+:[\w.-]+)[:"']"""
_NOT_PACKAGES = {"version", "node", "npm", "python", "php", "edition", "rust-version", "requires-python"}
_HOLDS_PACKAGES = re.compile(r"dependenc|require|^(?:dev-)?packages $|^libraries ", re.I)

# By file name: what declares a package on one line.
_MANIFESTS = {
    r"(?:package|composer|deno)\.json": rf'"(@?[\w./-]+)"\s*:\s*"(?:{_VERSION})',
    r"(?:.*[-_.])?requirements.*\.(?:txt|in|pip)": rf"^\s*{_REQUIREMENT}\s*$",
    r"(?:environment\.ya?ml|setup\.cfg)": rf"^\s+(?:- )?{_REQUIREMENT}\s*$",
    r"pubspec\.yaml": r"""^\s*(?!sdk:|flutter:)(\w+):\s*["']?(?:[\^<>=]*\d+\.\d|any\b)""",
    r"go\.mod": r"^\s*(?:require\s+)?([\w.~-]+(?:/[\w.~-]+)+) v\d",
    r"Gemfile|.*\.gemspec": r"""(?:^\s*gem|\.add_\w*dependency)[ (]*["']([\w.-]+)""",
    r"pom\.xml": r"<(?:artifactId|groupId)>\s*([\w.-]+)",
    r".*\.gradle(?:\.kts)?": rf"""^(?!\s*exclude).*?(?:{_MAVEN}|\bname\s*[:=]\s*["']([\w.-]+)["']\s*,)""",
    r".*\.versions\.toml": _MAVEN,
    r".*\.(?:[cf]sproj|vbproj|props)|packages\.config": (
        r"""<(?:PackageReference|PackageVersion|package)\b[^>]*?\b(?:Include|id)=["']([\w.-]+)"""
    ),
}
# The Go modules that only other modules need, and what Maven is told to leave out.
_NOT_DECLARED = re.compile(r"^.*// indirect|<exclusion>[\s\S]{0,500}?</exclusion>", re.M)
_DOCKERFILE = re.compile(r"(?:Docker|Container)file.*|.*\.[Dd]ockerfile")
_BUILT_IN = """
    std core java javax System assert child_process crypto events fs http https net os path stream url util
    worker_threads zlib csv digest json logger openssl securerandom set socket tempfile time yaml
"""
_TABLES = re.compile(r"pyproject\.toml|Pipfile|Cargo\.toml|setup\.py")

# By file ending: what imports a package on one line.
_IMPORTS = {
    r"py|pyi|pyx": r"^\s*from\s+(\w[\w.]*)\s+import\b|^\s*import\s+(\w[\w., ]*)",
    r"[cm]?[jt]sx?|vue|svelte|astro": (
        r"""(?:^\s*(?:import|export)\b[^"'=]*?|^\s*\}\s*from\s*|\b(?:require|import)\(\s*)"""
        r"""["'](?:node:|npm:)?(@?\w[\w@/.-]*)["']"""
    ),
    r"go": r'^\s*(?:import\s+\(?\s*)?(?:(?!return|case)[\w.]+\s+)?"([\w.~/-]+)"\s*\)?\s*$',
    r"rs": r"^\s*(?:pub\S*\s+)?(?:use|extern crate)\s+(?:::)?(?!(?:crate|self|super)\b)(\w+(?:::\w+)*)",
    r"rb|rake": r"""^\s*require[ (]+["']([\w/.-]+)["']""",
    r"java|kt|kts|scala|groovy": r"^\s*import\s+(?:static\s+)?(\w+(?:\.\w+)*)",
    r"cs|fs|vb|razor|cshtml": (
        r"^\s*(?:global\s+)?(?:@?using|open|Imports)\s+(?:static\s+)?(?:\w+\s*=\s*)?([A-Z][\w.]*)\s*;?\s*$"
    ),
    r"php": r"^\s*use\s+\\?(\w+)\\",
    r"swift": r"^\s*import\s+(\w+)",
    r"dart": r"""^\s*import\s+["']package:(\w+)""",
    r"c|h|cc|cpp|hpp|m": r"^\s*#include\s*<(\w+)",
}


class Package(NamedTuple):
    name: str  # as it is written
    line: int


def is_manifest(path: str) -> bool:
    name = _file_name(path)
    return bool(_TABLES.fullmatch(name) or _DOCKERFILE.fullmatch(name) or _pattern(_MANIFESTS, name))


def is_built_in(package: str, path: str) -> bool:
    """Whether it comes with the language, so that any file may use it some day."""
    first = re.split(r"[./:]", package)[0]
    if path.endswith(".go"):
        return "." not in package.partition("/")[0]
    if path.endswith(".py"):
        return first in sys.stdlib_module_names
    return not is_manifest(path) and first in _BUILT_IN.split()


def packages_in(path: str, text: str) -> list[Package]:
    name = _file_name(path)
    if _TABLES.fullmatch(name):
        lines = _lines(without_comments(text))
        if name == "setup.py":  # each argument is read as a line of its own
            lines = ((at, part) for at, line in lines for part in _ARGUMENT.split(line))
        found = _in_tables(lines)
    elif _DOCKERFILE.fullmatch(name):
        runs = re.finditer(r"(?m)^RUN ((?:.*\\\n)*.*)", text[:MAX_CODE])
        commands = ((run.start(), each) for run in runs for each in shell.commands(run[1]))
        found = (
            Package(n, text.count("\n", 0, at) + 1) for at, each in commands for n in shell.installed(each)
        )
    elif pattern := _pattern(_MANIFESTS, name):
        direct = _NOT_DECLARED.sub(lambda each: "\n" * each[0].count("\n"), text[:MAX_CODE])
        found = _matches(pattern, _lines(without_comments(direct)))
    elif pattern := _pattern(_IMPORTS, name.rpartition(".")[2]):
        found = _matches(pattern, _lines(without_comments(text)))
    else:
        return []
    return [each for each in found if each.name not in _NOT_PACKAGES]


def _file_name(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"requirements-{name}" if folder.rpartition("/")[2] == "requirements" else name


def _pattern(patterns: dict[str, str], name: str) -> str:
    return next((pattern for names, pattern in patterns.items() if re.fullmatch(names, name)), "")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return enumerate((line[:_LONGEST_LINE].rstrip() for line in text.removeprefix("\ufeff").split("\n")), 1)


def _matches(pattern: str, lines: Iterator[tuple[int, str]]) -> Iterator[Package]:
    find = re.compile(pattern).finditer
    for number, line in lines:
        for found in find(line):
            for listed in found[found.lastindex or 0].split(","):  # `import a as b, c`
                yield from (Package(name, number) for name in listed.split()[:1])


def _in_tables(lines: Iterator[tuple[int, str]]) -> Iterator[Package]:
    """TOML, and the lists in setup.py. A fragment with no heading or key is taken to list packages."""
    table = key = ""
    for number, line in lines:
        if heading := re.fullmatch(r"\s*\[+([\w.'\"()=, -]+)\]+", line):
            table, key = heading[1], ""
            if own_table := re.search(r"dependencies\.([\w-]+)$", table):
                yield Package(own_table[1], number)
                table = "one package's options"
            continue
        assigned = re.match(r"""\s*["']?([\w-]+)["']?(\.\w+)?\s*=\s*(.*)""", line)
        key = assigned[1] if assigned else key
        if assigned and not assigned[3].startswith("["):
            is_versioned = re.match(rf"""\{{|true|["'](?:{_VERSION})""", assigned[3])
            if (
                is_versioned
                and not key.endswith("require")
                and (not table or _HOLDS_PACKAGES.search(f"{table} "))
            ):
                yield Package(key, number)
        elif not (table or key) or _HOLDS_PACKAGES.search(f"{table} {key}"):
            yield from (Package(found[2], number) for found in _QUOTED_REQUIREMENT.finditer(line))
