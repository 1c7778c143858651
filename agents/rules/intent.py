"""What a prompt, a plan or a tool call brings in, as opposed to what it removes or only mentions."""

import re
import shlex
from typing import Literal, NamedTuple

from historian.protocols.text.words import all_terms, everyday_terms, joined_terms, wrapped_products
from historian.protocols.turns import ToolCall

MAX_TEXT = 20_000

Kind = Literal["prose", "code", "package"]

_READING = re.compile(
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
_AFTER_ALL = (
    r"(?:[,，:]|\b(?:and|but|then|so)\b)\s*(?:use|add|switch|go|just|put|install|let|store|keep|make)\b"
    r"|\bin favou?r of\b|$"
)
_REMOVING = re.compile(
    rf"(?:{_AGAINST}).*?(?={_AFTER_ALL})"
    r"|\b(?:replac(?:e|ing)|swap(?:ping)?)\b.*?\b(?:with|for|by)\b"
    r"|\b(?:switch|migrat|mov)\w*(?: \w+){0,3} from\b.*?\bto\b"
    r"|^.*\b(?:was|were|is|are|been) (?:rejected|abandoned|removed|dropped|ruled out)\b.*",
    re.I,
)
_INSTALL = re.compile(
    r"(?:^|[\s/])(?:pip[\d.]*|pipx|uv|poetry|pdm|pipenv|conda|mamba|micromamba|npm|pnpm|yarn|bun|deno|cargo|go|gem|"
    r"bundle|composer|dotnet|brew|apt|apt-get|apk|dnf|yum|pub|expo)\s+(?:-\S+\s+(?:[^-\s]\S*\s+)??)*"
    r"(?:(install|add|i|get|require)|uninstall|remove|rm|un|del|purge)\s+(.*)"
)
_TAKES_A_VALUE = frozenset(
    [
        "-r",
        "-c",
        "-e",
        "-i",
        "-t",
        "--group",
        "--filter",
        "--index-url",
        "--features",
        "--python",
        "--target",
        "--prefix",
    ]
)
_HEREDOC = re.compile(r"^([^\n]*?)<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n(.*?)(?:^\s*\2$|\Z)", re.M | re.S)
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
_UNDO = re.compile(
    r"\bgit (?:reset --hard|stash(?! (?:pop|apply|list|show)))|\b(?:git restore|git checkout|rm) ([^;&|\n]+)"
)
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
    kept = (_REMOVING.sub(" ", each).strip() for each in sentences if not _READING.match(each))
    return [Piece("prose", each) for each in kept if re.search(r"\w", each)]


def effect_of(call: ToolCall) -> Effect:
    if call.kind == "plan":
        return Effect(wanted(call.after), [])
    if call.kind == "edit" and call.ok:
        return Effect(_code(call.path, call.after), _code(call.path, call.before))
    if call.kind == "shell" and call.ok:
        return _shell(call.command[:MAX_TEXT])
    return Effect([], [])


def undoes(call: ToolCall, path: str) -> bool:
    """Whether a command throws away the edits to a file."""
    found = _UNDO.search(call.command[:MAX_TEXT]) if call.kind == "shell" and call.ok else None
    if not found or not path:
        return False
    targets = (found[1] or ".").split()
    return "." in targets or any(path.endswith(target.removeprefix("./")) for target in targets)


def _code(path: str, text: str) -> list[Piece]:
    if _PROSE_FILE.search(path):
        return []
    code = _SENTENCE_IN_QUOTES.sub("", _COMMENT.sub("", text[:MAX_TEXT]))
    if _MANIFEST.search(path):
        return [
            Piece("package", name) for name in dict.fromkeys(re.findall(r"@?[A-Za-z][\w/.-]{0,80}", code))
        ]
    lines = [line[:300] for line in dict.fromkeys(code.split("\n")) if line.strip()]
    modules = filter(None, map(_imported, lines))
    return [*(Piece("code", line) for line in lines), *(Piece("package", name) for name in modules)]


def _imported(line: str) -> str:
    """The outside library that a line imports. The names that it takes from there say nothing."""
    found = _IMPORT.search(line)
    if not found:
        return ""
    if quoted := re.search(r"[\"'<]([^\"'<>\s]+)[\"'>]", line):
        return "" if quoted[1].startswith((".", "/", "@/", "~")) else re.sub(r"^[\w.]+\.\w+/", "", quoted[1])
    first = re.match(r"\s*(?:static )?((?:(?:org|com|io|net)\.(?:\w+\.)?)?\w+)", line[found.end() :])
    return first[1] if first else ""


def _shell(command: str) -> Effect:
    change = Effect([], [])
    for before, _, after, body in _HEREDOC.findall(command) if "<<" in command else ():
        if target := re.search(
            r"(?:\bcat\b[^>|]*>>?|\btee(?: -a)?)\s*['\"]?([^\s'\"]+)", f"{before} {after}"
        ):
            change.added.extend(_code(target[1], body))
    unquoted = re.sub(
        r"\"[^\"]*\"|'[^']*'",
        lambda text: "''" if " " in text[0] else text[0],
        _HEREDOC.sub(r"\1\3", command) if "<<" in command else command,
    )
    for step in re.split(r"[;&|\n]", unquoted.replace("\\\n", " ")):
        if (
            (found := _INSTALL.search(step))
            and not re.match(r"\s*(?:echo|grep|rg|#)", step)
            and "--dry-run" not in step
        ):
            (change.added if found[1] else change.removed).extend(_packages(found[2]))
    return change


def _packages(arguments: str) -> list[Piece]:
    try:
        words = shlex.split(arguments)
    except ValueError:
        words = arguments.split()
    names = (word for flag, word in zip(["", *words], words, strict=False) if flag not in _TAKES_A_VALUE)
    bare = (re.split(r"(?<=.)[@=<>~\[]", name)[0] for name in names if re.match(r"[@A-Za-z]", name))
    return [Piece("package", re.sub(r"^[\w.]+\.\w+/", "", name)) for name in bare]
