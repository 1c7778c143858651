"""Recognises the shell commands that Historian speaks up before."""

import re
from typing import NamedTuple

_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?\n.*?(?:\n[ \t]*\1\b|\Z)", re.S)
_QUOTED = re.compile(r"'[^']*'|\"(?:\\.|[^\"\\])*\"", re.S)
_START = r"\s*(?:(?:\w+=\S*|env|command|time|then|do)\s+)*(?:\S*/)?"
_COMMIT = re.compile(_START + r"git(?:\s+(?:-[Cc]\s+\S+|--\S+))*\s+commit(?:\s|$)")
_PULL_REQUEST = re.compile(_START + r"gh(?:\s+(?:-R|--repo)[=\s]+\S+)?\s+pr\s+(?:create|new)(?:\s|$)")
_NAME = re.compile(r"[\w./][\w./:+@-]*")
_REHEARSAL = re.compile(r"\s(?:--dry-run|--help|-h)\b")


def simple_commands(command: str) -> list[str]:
    """The commands in a shell line, with quoted text blanked so that it is not mistaken for one."""
    return re.split(r"[;&|\n(){}]", _QUOTED.sub("_", _HEREDOC.sub("", command)))


def makes_commit(command: str) -> bool:
    return "commit" in command and any(
        _COMMIT.match(each) and not _REHEARSAL.search(each) for each in simple_commands(command)
    )


class PullRequest(NamedTuple):
    """What a `gh pr create` names. Each is empty if it is left to gh."""

    base: str
    head: str
    body_file: str


def opens_pull_request(command: str) -> PullRequest | None:
    if "gh" not in command:
        return None
    # A quoted branch or file name is wanted here; quoted prose is not.
    plain = _QUOTED.sub(
        lambda m: m[0][1:-1] if _NAME.fullmatch(m[0][1:-1]) else "?", _HEREDOC.sub("", command)
    )
    for each in simple_commands(plain.replace("\\\n", " ")):
        if _PULL_REQUEST.match(each) and not _REHEARSAL.search(each):
            return PullRequest(
                *(_option(each, names) for names in ("--base|-B", "--head|-H", "--body-file|-F"))
            )
    return None


def _option(command: str, names: str) -> str:
    found = re.search(rf"\s(?:{names})(?:=|\s+)({_NAME.pattern})(?:\s|$)", command)
    return found[1] if found else ""
