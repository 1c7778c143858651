"""What a prompt, a plan or a tool call brings in, as opposed to what it removes or only mentions."""

import re
from typing import Literal, NamedTuple

from historian.protocols.text import shell
from historian.protocols.text.code import without_comments
from historian.protocols.text.packages import is_manifest, packages_in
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
    r"\.(?:md|mdx|markdown|rst|adoc|lock|log|snap)$|\.txt$|-lock\.\w+$|(?:^|/)\.gitignore$",
    re.I,
)
_SENTENCE_IN_QUOTES = re.compile(r"([\"'`])(?:[^\s\"'`]+ ){3}[^\n\"'`]*\1")
# A fenced block, or a line that is quoted, indented as code, or shaped like a log's or a stack trace's.
_PASTED = re.compile(
    r"```(?s:.*?)(?:```|\Z)|^(?:[>$❯⎿│] |(?: {4}|\t)(?!\s*(?:[-*]|\d+\.) )|\W{0,3}\d{2,4}[-/:]\d\d[-/:]\d\d"
    r"|\W{0,3}(?:[A-Z]\w*(?:Error|Exception|Warning)|(?i:error|warning|fatal|panic)):"
    r"|\W{0,3}(?:ERROR|WARN|INFO|DEBUG|FAIL|PASS|Traceback)|\s*(?:at |File \")\S+[:(,]|\S+\.\w+:\d+:).*",
    re.M,
)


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


class Edit(NamedTuple):
    """Its texts may be fragments of the file."""

    path: str
    before: str
    after: str


class Effect(NamedTuple):
    added: list[Piece]
    removed: list[Piece]


def typed(prompt: str) -> str:
    """Without the code and the output that were pasted into it."""
    return _PASTED.sub("", prompt[:MAX_TEXT]).strip()


def wanted(text: str) -> list[Piece]:
    """The sentences that ask for something, each without what it asks to remove or to avoid."""
    kept = map(without_removals, requests_in(text))
    return [Piece("prose", each) for each in kept if re.search(r"\w", each)]


def requests_in(text: str) -> list[str]:
    """Its sentences, but for questions and what was pasted."""
    sentences = (each[:500] for each in re.split(r"(?<=[.?!;])\s+|[\n。？！；]", typed(text)))
    return [each for each in sentences if each.strip() and not _ONLY_ASKS.match(each)]


def without_removals(sentence: str) -> str:
    return _REMOVING.sub(" ", sentence).strip()


def written_by(call: ToolCall) -> list[Edit]:
    """The files that an edit changed, or that a command wrote from here-documents."""
    if call.kind == "edit" and call.ok:
        return [Edit(call.path, call.before, call.after)]
    edits = []
    for command in shell.commands(call.command) if call.kind == "shell" and call.ok else ():
        files = command.outputs if command.program == "cat" else []
        files += shell.operands(command.arguments_of("tee"))
        if command.here_document and files:
            edits.append(Edit(files[0], "", command.here_document))
    return edits


def effect_of(call: ToolCall) -> Effect:
    if call.kind == "plan":
        return Effect(wanted(call.after), [])
    change = Effect([], [])
    for path, before, after in written_by(call):
        change.added.extend(_code(path, after))
        change.removed.extend(_code(path, before))
    for command in shell.commands(call.command) if call.kind == "shell" and call.ok else ():
        change.added.extend(map(_package, shell.installed(command)))
        change.removed.extend(map(_package, shell.uninstalled(command)))
    return change


def _code(path: str, text: str) -> list[Piece]:
    text = text[:MAX_TEXT]
    # Of a Python module only its package counts: `rich.table` says nothing of tables.
    is_python = path.endswith(".py")
    names = (each.name.partition(".")[0] if is_python else each.name for each in packages_in(path, text))
    packages = list(map(_package, dict.fromkeys(names)))
    if is_manifest(path) or _PROSE_FILE.search(path):
        return packages
    lines = dict.fromkeys(_SENTENCE_IN_QUOTES.sub("", without_comments(text)).split("\n"))
    return [*(Piece("code", line[:300]) for line in lines if line.strip()), *packages]


def _package(name: str) -> Piece:
    """Without the host, as in Go's `github.com/lib/pq`."""
    return Piece("package", re.sub(r"^[\w.]+\.\w+/", "", name))
