"""What is said when a shell line is held. A client stops all of it, and calls that a hook's error."""

import re
from itertools import takewhile

from historian.protocols.text import shell

_OPENING = "This is no error: Historian is holding the line once"
_MOST_NAMED = 8
_NAME = re.compile(r"[\w.-]{1,30}")
_VERB = re.compile(r"[a-z][a-z-]{0,20}")


def held(line: str, purpose: str, request: str) -> str:
    """The user sees only the start, so that is for them too."""
    names = _names(line)
    waiting = f" Still to run: {', '.join(names)}." if len(names) > 1 else ""
    return (
        f"{_OPENING}, so that the agent can {purpose}. No part of it has run.{waiting} Deal with the note"
        f" below, then run the whole line again; it will not be held for this a second time.\n\n{request}"
    )


def request_in(text: str) -> str:
    """For when the hold came too late, and the line has run."""
    return text.partition("\n\n")[2] if text.startswith(_OPENING) else text


def with_scope(line: str, check_in: str) -> str:
    """A yes to the check-in approves the other commands too."""
    if not check_in or len(names := _names(line)) < 2:
        return check_in
    return f"{check_in}\n\nYes runs the whole line ({', '.join(names)}). No runs none of it."


def _names(line: str) -> list[str]:
    """Such as `git push`: without arguments, which may be long or secret."""
    commands = [each for each in shell.commands(line) if _NAME.fullmatch(each.program)]
    names = list(dict.fromkeys(map(_name, commands)))
    return names if len(names) <= _MOST_NAMED else [*names[:_MOST_NAMED], "and more"]


def _name(command: shell.Command) -> str:
    words = shell.subcommand(command, "gh")[:2] or (shell.subcommand(command, "git") or command.words[1:])[:1]
    return " ".join([command.program, *takewhile(_VERB.fullmatch, words)])
