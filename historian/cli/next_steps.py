"""What to do next: the parts of the repository's past that have not been read, and how to ask."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress

from historian.git.repository import Repository
from historian.imports import past_turns, unread_documents
from historian.imports.catch_up_plan import own_sessions
from historian.mining.miner import Scores
from historian.protocols.clients import claude_code
from historian.protocols.errors import HistorianError
from historian.protocols.model import clean_line, counted
from historian.workspace import Workspace

Step = tuple[str, str]  # a command, and what it does
_MOST_PLACES = 5
_SAMPLED_COMMITS = 1000
_COLUMN = 34


def report(workspace: Workspace, clients: list[str]) -> None:
    """For the end of `init`."""
    if past := list(_reading_the_past(workspace, clients)):
        print(f"\nNext, let Historian read what was decided before today:\n{_listed(past)}")
    everyday = [
        ("historian review", "confirm, correct or drop what it finds"),
        ('historian why "QUESTION"', "ask why something was chosen or given up"),
    ]
    print(f"\n{'Then' if past else 'Next,'} work and commit as usual, and:\n{_listed(everyday)}")


def while_empty(workspace: Workspace) -> str:
    """For a question that finds nothing, because nothing has been read."""
    steps = list(_without_a_model(workspace.repository))
    return f"This repository's past has not been read yet:\n{_listed(steps)}" if steps else ""


def _reading_the_past(workspace: Workspace, clients: list[str]) -> Iterator[Step]:
    repository, settings = workspace.repository, workspace.repository.settings
    yield from _without_a_model(repository)
    sessions = 0
    with suppress(HistorianError, OSError):  # catching up names a transcript that it cannot read
        sessions = len(own_sessions(repository))
    past = [counted(sessions, "past session")] * bool(sessions)
    past += ["the most telling commits"] * bool(_latest_commits(repository)[1:])
    if not past or past_turns.has_caught_up(workspace.ledger):
        return
    what = " and ".join(past)
    if settings.judge == "client" and claude_code.NAME in clients:
        yield "/historian-catch-up", f"in Claude Code: have a model read {what}"
    elif settings.calls_model:
        yield "historian catch-up", f"have the judge read {what}"
    else:
        yield "historian catch-up", f"says how to have your coding agent read {what}"


def _without_a_model(repository: Repository) -> Iterator[Step]:
    if places := unread_documents.places(repository)[:_MOST_PLACES]:
        paths = (os.path.relpath(repository.root / place) for place in places)
        named = shlex.join(f"./{path}" if path.startswith("-") else path for path in paths)
        yield f"historian import {clean_line(named)}", "read the decision records there"
    commits = _latest_commits(repository)
    if len(commits) - len(Scores(repository.state_dir).known(commits)) > max(len(commits) // 2, 1):
        yield "historian mine", "find decisions in old commits, without a model"


def _latest_commits(repository: Repository) -> list[str]:
    return repository.git("rev-list", f"-{_SAMPLED_COMMITS}", "HEAD", "--", check=False).split()


def _listed(steps: list[Step]) -> str:
    """What a command does is a shell comment, so that a whole line can be pasted."""
    return "\n".join(f"  {command:<{_COLUMN - 2}}  # {purpose}" for command, purpose in steps)
