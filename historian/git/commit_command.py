"""What kind of commit is being made. Git does not tell its hooks, so its own arguments are read."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from historian.git.commits import read_headers
from historian.git.repository import Repository

PROCESS_VARIABLE = "HISTORIAN_GIT_PROCESS"  # the id of the hook's parent process
DECISIONS_ONLY = "HISTORIAN_DECISIONS_ONLY"  # set by `historian commit`

_MAX_WRAPPERS = 5  # processes, such as hook managers, between git and our hook
_SHORT_WITH_VALUE = re.compile(r"-[^-mFCctSuU]*[mFCctU]")
_LONG_WITH_VALUE = (
    *("--message", "--file", "--reuse-message", "--reedit-message", "--author", "--date", "--fixup"),
    *("--squash", "--trailer", "--template", "--cleanup", "--pathspec-from-file"),
)


class CommitCommand(NamedTuple):
    process: int = 0  # git's process id; 0 if it cannot be found
    alone: bool = False  # the commit is to hold entries and nothing else
    amend: bool = False
    fixup: bool = False
    allow_empty: bool = False
    allow_empty_message: bool = False


def running(repository: Repository) -> CommitCommand:
    alone = DECISIONS_ONLY in repository.env
    process, arguments = _git_process(repository)
    if not process:
        return CommitCommand(alone=alone, amend=not alone and _keeps_author_date(repository))
    return parse(arguments)._replace(process=process, alone=alone)


def parse(arguments: list[str]) -> CommitCommand:
    """Parses the arguments after `commit`. Git accepts a prefix of a long option, such as `--amen`."""
    options, words = [], iter(arguments)
    for word in words:
        if word == "--":
            break
        options.append(word.partition("=")[0])
        if _SHORT_WITH_VALUE.fullmatch(word) or _abbreviates(word, *_LONG_WITH_VALUE):
            next(words, None)
    amends = [option for option in options if _abbreviates(option, "--amend") or option.startswith("--no-am")]
    return CommitCommand(
        amend=bool(amends) and not amends[-1].startswith("--no-"),
        fixup=any(_abbreviates(option, "--fixup", "--squash") for option in options),
        allow_empty="--allow-empty" in options,
        allow_empty_message=any(option.startswith("--allow-empty-") for option in options),
    )


def _abbreviates(word: str, *names: str) -> bool:
    return len(word) > 2 and any(name.startswith(word) for name in names)


def _git_process(repository: Repository) -> tuple[int, list[str]]:
    """The process id of the running `git commit`, and its arguments."""
    import psutil  # here for start-up time: only a commit needs it

    with suppress(psutil.Error, KeyError, ValueError):
        process: psutil.Process | None = psutil.Process(int(repository.env[PROCESS_VARIABLE]))
        for _ in range(_MAX_WRAPPERS):
            if not process:
                break
            program, *arguments = process.cmdline() or [""]
            if Path(program).name == "git-commit":
                return process.pid, arguments
            if Path(program).name == "git" and "commit" in arguments:
                return process.pid, arguments[arguments.index("commit") + 1 :]
            process = process.parent()
    return 0, []


def _keeps_author_date(repository: Repository) -> bool:
    """Whether the commit reuses HEAD's author date, which suggests an amend.

    A wrong guess only lists an entry again, or leaves it pending.
    """
    date = repository.env.get("GIT_AUTHOR_DATE", "")
    return any(date.startswith(f"@{head.authored} ") for head in read_headers(repository, ["HEAD"]))
