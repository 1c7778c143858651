"""What a prompt, a plan or a tool call brings in, as opposed to what it removes or only mentions."""

import re
from typing import Literal, NamedTuple

from historian.protocols.text import shell
from historian.protocols.text.words import all_terms, everyday_terms, joined_terms, wrapped_products
from historian.protocols.turns import ToolCall

MAX_TEXT = 20_000

Kind = Literal["prose", "code", "package"]

_ONLY_ASKS = re.compile(
    r"\W*(?:(?:so|and|but|ok|also|please|can you|could you|remind me)\W+)*"
    r"(?:why(?! not| don['’]?t we| can['’]?t we)|what(?! about| if)|how(?! about)|where|when did|who|which"
    r"|did|do we|does|was|were|is there|are there|have we|explain|describe|summari[sz]e|tell me|show me"
    r"|read (?:up|about|through|the)|look (?:at|for|into)|find|search for|grep|review|document|compare"
    r"|list (?:all|the|every)|check (?:if|whether))\b|为什么|解释",
    re.I,
)
_AGAINST = (
    r"\b(?:remov(?:e|ing|al)|delet(?:e|ing)|drop(?:ping)?|uninstall|rip(?:ping)? out|strip|rid of|take out"
    r"|clean up|revert|undo|disable|stop|avoid(?:ing)?|without|never|no(?= \w)|(?<!why )not|instead of"
    r"|rather than|away from|(?:migrate|move) off|rejected|abandoned|ruled out|already tried|we tried)\b"
    r"|(?<!why )\b(?:do|does|did|wo|ca|should|must)n['’]?t\b|删除|移除|不要|不用"
)
_NEXT_REQUEST = (
    r"(?:[,，:]|\b(?:and|but|then|so)\b)\s*(?:use|add|switch|go|just|put|install|let|store|keep|make)\b"
    r"|\bin favou?r of\b|$"
)
_REMOVING = re.compile(
    rf"(?:{_AGAINST}).*?(?={_NEXT_REQUEST})"
    r"|\b(?:replac(?:e|ing)|swap(?:ping)?)\b.*?\b(?:with|for|by)\b"
    r"|\b(?:switch|migrat|mov)\w*(?: \w+){0,3} from\b.*?\bto\b"
    r"|^.*\b(?:was|were|is|are|been) (?:rejected|abandoned|removed|dropped|ruled out)\b.*",
    re.I,
)
_PROSE_FILE = re.compile(
    r"\.(?:md|mdx|markdown|rst|adoc|lock|log|snap)$|(?<!requirements)(?<!dev)\.txt$|-lock\.\w+$|(?:^|/)\.gitignore$",
    re.I,
)
_MANIFEST = re.compile(
    r"(?:^|/)(?:package\.json|pyproject\.toml|requirements[^/]*|Pipfile|Cargo\.toml|go\.mod|Gemfile|composer\.json|"
    r"pom\.xml|build\.gradle[^/]*|[^/]*\.csproj|pubspec\.yaml)$"
)
_COMMENT = re.compile(
    r"^\s*(?:#(?!include)|//|/?\*|--\s|<!--|;).*|\s(?:#|//) .*|(\"\"\"|''')(?s:.*?)\1", re.M
)
_SENTENCE_IN_QUOTES = re.compile(r"([\"'`])(?:[^\s\"'`]+ ){3}[^\n\"'`]*\1")
_IMPORT = re.compile(r"^\s*(?:import|from|use|using|require|#include|extern crate)\b|\brequire\(|\} from ")


class Piece(NamedTuple):
    """A sentence, a line of code or a package's name."""

    kind: Kind
    text: str

    @property
    def terms(self) -> set[str]:
        found = all_terms(self.text)
        if self.kind == "package":
            return found | (wrapped_products(self.text) - everyday_terms())
        return found | joined_terms(self.text) if self.kind == "prose" else found


class Effect(NamedTuple):
    added: list[Piece]
    removed: list[Piece]


def wanted(text: str) -> list[Piece]:
    """The sentences that ask for something, each without what it asks to remove or to avoid."""
    prose = re.sub(r"```.*?(?:```|\Z)", "", text[:MAX_TEXT], flags=re.S)
    sentences = (each[:500] for each in re.split(r"(?<=[.?!;])\s+|[\n。？！；]", prose))
    kept = (_REMOVING.sub(" ", each).strip() for each in sentences if not _ONLY_ASKS.match(each))
    return [Piece("prose", each) for each in kept if re.search(r"\w", each)]


def effect_of(call: ToolCall) -> Effect:
    if call.kind == "plan":
        return Effect(wanted(call.after), [])
    if call.kind == "edit" and call.ok:
        return Effect(_code(call.path, call.after), _code(call.path, call.before))
    if call.kind == "shell" and call.ok:
        return _shell(call.command)
    return Effect([], [])


def _code(path: str, text: str) -> list[Piece]:
    if _PROSE_FILE.search(path):
        return []
    code = _SENTENCE_IN_QUOTES.sub("", _COMMENT.sub("", text[:MAX_TEXT]))
    if _MANIFEST.search(path):
        return [
            Piece("package", name) for name in dict.fromkeys(re.findall(r"@?[A-Za-z][\w/.-]{0,80}", code))
        ]
    lines = [line[:300] for line in dict.fromkeys(code.split("\n")) if line.strip()]
    return [*(Piece("code", line) for line in lines), *map(_package, filter(None, map(_imported, lines)))]


def _imported(line: str) -> str:
    """The outside library that a line imports, or an empty string."""
    found = _IMPORT.search(line)
    if not found:
        return ""
    if quoted := re.search(r"[\"'<]([^\"'<>\s]+)[\"'>]", line):
        return "" if quoted[1].startswith((".", "/", "@/", "~")) else quoted[1]
    first = re.match(r"\s*(?:static )?((?:(?:org|com|io|net)\.(?:\w+\.)?)?\w+)", line[found.end() :])
    return first[1] if first else ""


def _shell(line: str) -> Effect:
    change = Effect([], [])
    for command in shell.commands(line):
        files = command.outputs if command.program == "cat" else []
        files += shell.operands(command.arguments_of("tee"))
        if command.here_document and files:
            change.added.extend(_code(files[0], command.here_document))
        change.added.extend(map(_package, shell.installed(command)))
        change.removed.extend(map(_package, shell.uninstalled(command)))
    return change


def _package(name: str) -> Piece:
    """Without the host, as in Go's `github.com/lib/pq`."""
    return Piece("package", re.sub(r"^[\w.]+\.\w+/", "", name))
