"""What Historian must know about a coding agent. Each client's module defines one Adapter."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from historian.protocols.clients.hook import Hook
from historian.protocols.events import Event, Reply

Json = dict[str, Any]
ReadSaid = Callable[[Iterable[bytes]], Iterator[tuple[datetime | None, str]]]  # from a transcript's lines


class Site(NamedTuple):
    """The work tree being wired, and how this installation is started there."""

    root: Path
    main_root: Path  # the repository's first work tree
    env: Mapping[str, str]
    hook_command: Callable[[str, str], str]  # (the file that will hold it, its arguments as shell text)
    mcp_command: Callable[[str], Sequence[str]]  # (the file that will hold it)
    is_free: Callable[[str], bool]  # whether a file is untracked, and either absent or of our making
    read: Callable[[str], str]  # a file's text, JSON without its comments; empty if there is none
    judge: str  # the setting
    # For wiring that is committed: a hook's command that also gives an answer where Historian is missing.
    advising_command: Callable[[str, Callable[[str], Json]], str] | None = None

    def first_command(self, path: str, arguments: str, tell: Callable[[str], Json]) -> str:
        """For the hook at a session's start. `tell` makes the answer that shows the user a text."""
        advising = self.advising_command
        return advising(arguments, tell) if advising else self.hook_command(path, arguments)

    @property
    def is_shared(self) -> bool:
        return self.advising_command is not None

    def mcp_server(self, path: str) -> Json:
        program, *arguments = self.mcp_command(path)
        return {"command": program, "args": arguments}


class Settings(NamedTuple):
    """JSON to merge into one of the client's files. A relative path is in the work tree."""

    path: str
    fragment: Json
    comments: bool = False  # whether the client allows them in this file


class TomlTable(NamedTuple):
    """A table to append to one of the client's TOML files."""

    path: str
    text: str


class OwnFile(NamedTuple):
    """A file that is wholly Historian's."""

    path: str
    text: str


Part = Settings | TomlTable | OwnFile


class Obstacle(NamedTuple):
    """Something that only the user can do before the client will run its hooks."""

    description: str
    remedy: str
    pressing: bool = True  # False if the client will bring it up itself when first used here


class Signs(NamedTuple):
    """Any one of these shows that a client is in use."""

    programs: tuple[str, ...]
    in_project: tuple[str, ...]
    in_home: tuple[str, ...]


class Adapter(NamedTuple):
    name: str
    events: Callable[[Hook], list[Event]]
    answer: Callable[[Hook, Reply], list[Json]]  # the hook's output, one object to a line
    wiring: Callable[[Site], list[Part]]
    signs: Signs
    agent_variable: str  # set in the environment of commands that the agent runs
    read_messages: ReadSaid | None = None
    obstacles: Callable[[Site], Iterable[Obstacle]] = lambda site: ()
    claims: Callable[[Json], bool] = lambda payload: False  # its own, sent through Claude Code's settings
    # Whether the client has handed its terminal back, and would show no notice itself.
    is_exiting: Callable[[Json], bool] = lambda payload: False
    erases_last_notice: bool = False  # so what is pending is named at the next session's start too
    read_typed: ReadSaid | None = None  # what the user typed while the agent was working
    can_amend: Callable[[Json], bool] = lambda payload: False  # see amending.py
