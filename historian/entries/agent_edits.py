"""Tells the agent's edits of the working log from the user's, since only the user's confirm an entry.

An edit tool says what it changed. A shell command does not, so one that may write the log leaves a note
while it runs, for whichever process reads the log meanwhile.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from historian.git import worktree
from historian.git.repository import Repository
from historian.locate import SCRATCH
from historian.protocols.entry import Entry
from historian.protocols.events import Event
from historian.protocols.log_format import render_entry
from historian.protocols.text import shell
from historian.protocols.transcripts.records import CUT
from historian.protocols.turns import ToolCall

_NOTE = "agent"
_UNREAD = "agent-unread"
_NAMES_THE_LOG = "names the log"
# No hook says that a command was refused or interrupted, so its note counts only for so long.
_LONGEST_COMMAND_SECONDS = 600
# Commands that read, build, test or commit. The user may well save the log while one runs or awaits approval.
_LEAVES_THE_LOG_ALONE = re.compile(
    r"""(?:(?:uv|poetry|pdm|pipenv)\ run\ |bundle\ exec\ |npx\ |python[\d.]*\ -m\ |timeout\ \w+\ )*
    (?: cd|ls|pwd|cat|head|tail|wc|grep|rg|diff|jq|echo|printf|sleep|true|test|mkdir|which|date|historian|gh
      | pytest|unittest|tox|mypy|pyright|ruff|tsc|jest|vitest|mocha|eslint|playwright|rspec|phpunit|ctest
      | git\ (?:add|commit|status|diff|log|show|branch|fetch|push|grep|blame|rev-parse)
      | (?:npm|pnpm|yarn|bun|cargo|go|dotnet|swift|make|mvn|gradlew?|pip[\d.]*|uv)(?:\ run)?
        \ (?:test|build|check|lint|clippy|vet|install|ci|sync)
    )(?:[ :].*)?|make""",
    re.VERBOSE | re.DOTALL,
)


def may_write_log(repository: Repository, line: str, if_named: bool = False) -> bool:
    """Any script may, so only well-known commands are taken not to."""
    if if_named and not _names_log(repository, line):
        return False
    return any(
        not _LEAVES_THE_LOG_ALONE.fullmatch(" ".join([each.program, *each.words[1:]]))
        or any(_names_log(repository, target) or re.search("[$*?]", target) for target in each.outputs)
        for each in shell.commands(line)
    )


def note_command(repository: Repository, event: Event) -> None:
    assert event.call
    note = worktree.scratch(repository) / "-".join(_name(event))
    note.write_text(_NAMES_THE_LOG if _names_log(repository, event.call.command) else "")


def notes_of(repository: Repository, event: Event) -> list[Path]:
    """Of the event's command; for an event without a call, of all its session's commands."""
    _, session, call_id, command = _name(event)
    notes = [(note, note.name.split("-")) for note in _notes(repository, f"{_NOTE}-{session}-*")]
    # Not every client has ids for calls, and another hook may have rewritten the command.
    return [
        note
        for note, name in notes
        if not event.call or name[3] == command or (event.call_id and name[2] == call_id)
    ]


def names_log(note: Path) -> bool:
    return worktree.read_text(note) == _NAMES_THE_LOG


def note_unread(repository: Repository) -> None:
    """The agent has left the log unreadable, so its edit is still there when the log is mended."""
    (worktree.scratch(repository) / _UNREAD).touch()


def forget_unread(repository: Repository) -> None:
    (worktree.scratch(repository) / _UNREAD).unlink(missing_ok=True)


def is_noted(repository: Repository) -> bool:
    """Whether the log's latest change may have come from the agent, with no word of what it changed."""
    for note in _notes(repository, f"{_NOTE}-*"):
        with suppress(FileNotFoundError):
            age = repository.log_file.stat().st_ctime - note.stat().st_mtime
            if note.name == _UNREAD or age < _LONGEST_COMMAND_SECONDS:
                return True
    return False


def is_exact(call: ToolCall) -> bool:
    """Whether the call says all that it changed."""
    return call.kind == "edit" and CUT not in call.before + call.after


def explains(call: ToolCall, earlier: Entry | None, text: str) -> bool:
    """Whether the call had a part in turning an entry into `text`. The user may have edited another."""
    if not is_exact(call):
        return True
    old, new = _squeezed(render_entry(earlier) if earlier else ""), _squeezed(text)
    before, after = (Counter(map(_squeezed, side.splitlines())) for side in (call.before, call.after))
    added, removed = (set(lines) - {""} for lines in (after - before, before - after))
    return (
        not (added or removed)
        or any(new.count(line) > old.count(line) for line in added)
        or any(new.count(line) < old.count(line) for line in removed)
    )


def as_agents(entry: Entry, earlier: Entry | None) -> Entry:
    """Whatever its record block says, the user has neither confirmed it nor given it a verdict."""
    promotion = entry.promotion
    if promotion and promotion.by == "user" and not (earlier and earlier.promotion == promotion):
        promotion = promotion.model_copy(update={"by": "model"})
    return entry.model_copy(update={"author": "agent", "confirmed": False, "promotion": promotion})


def _names_log(repository: Repository, line: str) -> bool:
    return repository.log_file.name in line


def _name(event: Event) -> list[str]:
    parts = (event.session, event.call_id, event.call.command if event.call else "")
    return [_NOTE, *(f"{zlib.crc32(part.encode(errors='replace')):08x}" for part in parts)]


def _notes(repository: Repository, pattern: str) -> Iterator[Path]:
    return (repository.git_dir / SCRATCH).glob(pattern)


def _squeezed(text: str) -> str:
    return "".join(text.split())
