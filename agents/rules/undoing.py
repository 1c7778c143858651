"""Acts that undo the session's own work, whatever was said about them."""

import re
from collections.abc import Iterator

from historian.protocols.turns import ToolCall, Turn

MAX_CALLS = 400
_MIN_LINE = 8
_MIN_LINES_TAKEN_OUT = 3

_GIT_UNDO = re.compile(r"\bgit (?:revert\b|reset --hard|restore (?!--staged)|checkout (?:\S{1,80} )?-- )")
_PACKAGES = re.compile(
    r"\b(?:npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|gem|bundle|composer)"
    r" (install|add|i|uninstall|remove|rm) ([^;&|\n]{1,200})"
)
_SHELL_EDIT = re.compile(r"\bsed -i|\bapply_patch\b|\bcat >>? ?(?!/tmp)[\w./]|\bgit (?:mv|rm) |\buninstall ")
_EDITING_TOOL = re.compile(r"edit|patch|replace|(?:write|create|delete)_?file", re.IGNORECASE)
_DELETES = re.compile(r"\brm ([^;&|\n]{1,400})")
_SCRATCH = re.compile(r"(?:^|[/_.-])(?:te?mp|scratch|debug|repro|plans)(?:[/_.-]|$)")


def changes_files(call: ToolCall) -> bool:
    """Edits also come through the shell, and through the tools of MCP servers."""
    if call.kind == "shell":
        return call.ok and bool(_SHELL_EDIT.search(call.command) or _GIT_UNDO.search(call.command))
    return call.ok and (
        call.kind == "edit" or (call.kind == "other" and bool(_EDITING_TOOL.search(call.name)))
    )


def edited_files(turn: Turn) -> tuple[str, ...]:
    return tuple(dict.fromkeys(c.path for c in turn.calls if c.kind == "edit" and c.ok and c.path))


def restores_with_git(turn: Turn) -> bool:
    return any(_GIT_UNDO.search(call.command) for call in _done(turn) if call.kind == "shell")


def undone(turn: Turn) -> tuple[str, ...]:
    """The files and packages in which this turn takes back what the session put there."""
    history = _History()
    for call in turn.earlier_edits[-MAX_CALLS:]:
        list(history.apply(call))
    return tuple(dict.fromkeys(name for call in _done(turn) for name in history.apply(call)))


def _done(turn: Turn) -> list[ToolCall]:
    return [call for call in turn.calls[-MAX_CALLS:] if call.ok]


class _History:
    def __init__(self) -> None:
        self.added: dict[str, set[str]] = {}
        self.removed: dict[str, set[str]] = {}
        self.created: dict[str, str] = {}  # by file name, since `rm` is seldom given the whole path
        self.installed: set[str] = set()

    def apply(self, call: ToolCall) -> Iterator[str]:
        if call.kind == "edit" and call.path and self._edit(call):
            yield call.path
        elif call.kind == "shell":
            yield from self._shell(call.command)

    def _edit(self, call: ToolCall) -> bool:
        before, after = _lines(call.before), _lines(call.after)
        out, into = before - after, after - before
        added, removed = self.added.setdefault(call.path, set()), self.removed.setdefault(call.path, set())
        puts_back = bool(into) and into <= removed and out <= added
        takes_out = not into and len(out) >= _MIN_LINES_TAKEN_OUT and out <= added
        added |= into
        removed |= out
        name = call.path.rpartition("/")[2]
        if call.name == "Write" and not call.before and not _SCRATCH.search(name):
            self.created[name] = call.path
        return puts_back or takes_out

    def _shell(self, command: str) -> Iterator[str]:
        for verb, arguments in _PACKAGES.findall(command):
            names = {re.split(r"(?<=\w)[@=<>\[]", word)[0] for word in _operands(arguments)}
            if verb in ("install", "add", "i"):
                self.installed |= names
            else:
                yield from sorted(names & self.installed)
        for arguments in _DELETES.findall(command):
            names = {word.rpartition("/")[2] for word in _operands(arguments) if not _SCRATCH.search(word)}
            yield from (self.created.pop(name) for name in sorted(names & self.created.keys()))


def _operands(arguments: str) -> list[str]:
    return [word.strip("'\"") for word in arguments.split() if not word.startswith("-")]


def _lines(text: str) -> set[str]:
    return {line for line in map(str.strip, text.splitlines()) if len(line) >= _MIN_LINE}
