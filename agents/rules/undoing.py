"""Finds the tool calls that change files, and those that undo the session's own work."""

import re
from collections.abc import Iterator, Sequence

from historian.protocols.text import shell
from historian.protocols.turns import ToolCall, Turn

MAX_CALLS = 400
_MIN_LINE = 8
_MIN_LINES_TAKEN_OUT = 3

_EDITING_TOOL = re.compile(r"edit|patch|replace|(?:write|create|delete)_?file", re.IGNORECASE)
_ELSEWHERE = ("/tmp", "/dev/", "~", "$")  # starts of paths that are not the project's
_SCRATCH = re.compile(r"(?:^|[/_.-])(?:te?mp|scratch|debug|repro|plans)(?:[/_.-]|$)")


def changes_files(call: ToolCall) -> bool:
    """Edits also come through the shell, and through the tools of MCP servers."""
    if call.kind == "shell":
        return any(map(_edits, _commands(call)))
    return call.ok and (
        call.kind == "edit" or (call.kind == "other" and bool(_EDITING_TOOL.search(call.name)))
    )


def restores_with_git(turn: Turn) -> bool:
    return any(_restores(command) for call in _done(turn) for command in _commands(call))


def undoes(call: ToolCall, path: str) -> bool:
    """Whether a command throws away the edits to a file."""
    targets = (target.removeprefix("./") for command in _commands(call) for target in _discarded(command))
    return bool(path) and any(target == "." or path.endswith(target) for target in targets)


def undone(turn: Turn) -> tuple[str, ...]:
    """The files and packages in which this turn takes back what the session put there."""
    work = _SessionWork()
    for call in turn.earlier_edits[-MAX_CALLS:]:
        list(work.apply(call))
    return tuple(dict.fromkeys(name for call in _done(turn) for name in work.apply(call)))


def _done(turn: Turn) -> list[ToolCall]:
    return [call for call in turn.calls[-MAX_CALLS:] if call.ok]


class _SessionWork:
    def __init__(self) -> None:
        self.added: dict[str, set[str]] = {}
        self.removed: dict[str, set[str]] = {}
        self.created: dict[str, str] = {}  # by file name, since `rm` is seldom given the whole path
        self.installed: set[str] = set()

    def apply(self, call: ToolCall) -> Iterator[str]:
        if call.kind == "edit" and call.path and self._edit(call):
            yield call.path
        for command in _commands(call):
            yield from self._shell(command)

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

    def _shell(self, command: shell.Command) -> Iterator[str]:
        self.installed.update(shell.installed(command))
        yield from sorted(self.installed.intersection(shell.uninstalled(command)))
        deleted = shell.operands(command.arguments_of("rm"))
        names = {path.rpartition("/")[2] for path in deleted if not _SCRATCH.search(path)}
        yield from (self.created.pop(name) for name in sorted(names & self.created.keys()))


def _commands(call: ToolCall) -> Sequence[shell.Command]:
    return shell.commands(call.command) if call.kind == "shell" and call.ok else ()


def _edits(command: shell.Command) -> bool:
    if command.program == "ssh" and len(command.words) > 2:  # its last word is a line for the other machine
        return any(map(_edits, shell.commands(command.words[-1])))
    return (
        _restores(command)
        or any(word.startswith("-i") for word in command.arguments_of("sed"))
        or command.program == "apply_patch"
        or (command.words == ("cat",) and any(not path.startswith(_ELSEWHERE) for path in command.outputs))
        or shell.subcommand(command, "git")[:1] in (("mv",), ("rm",))
        or "uninstall" in command.words[1:-1]
    )


def _restores(command: shell.Command) -> bool:
    match shell.subcommand(command, "git"):
        case ["revert", *_] | ["reset", "--hard", *_] | ["checkout", "--", *_] | ["checkout", _, "--", *_]:
            return True
        case ["restore", first, *_]:
            return first != "--staged"
    return False


def _discarded(command: shell.Command) -> Sequence[str]:
    """The paths whose edits the command throws away, or "." for all."""
    match shell.subcommand(command, "git"):
        case ["stash", "pop" | "apply" | "list" | "show", *_]:
            return ()
        case ["stash", *_] | ["reset", "--hard", *_]:
            return ["."]
        case ["restore" | "checkout", *paths]:
            return paths
    return command.arguments_of("rm")


def _lines(text: str) -> set[str]:
    return {line for line in map(str.strip, text.splitlines()) if len(line) >= _MIN_LINE}
