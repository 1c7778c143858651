"""Find what is miswired or broken, and print the fix for each."""

import argparse
from collections.abc import Callable, Iterable

from historian.install import clients, git, joining, judge
from historian.protocols.errors import HistorianError
from historian.protocols.problem import Problem
from historian.sidecar import health
from historian.team import health as team
from historian.workspace import Workspace


def _git_problems(workspace: Workspace) -> list[Problem]:
    if awaited := joining.awaited(workspace.repository):
        return [Problem(awaited, "None is needed. `historian init` does it now.", advice=True)]
    return git.diagnose(workspace.repository, workspace.ledger)


_CHECKS: list[Callable[[Workspace], Iterable[Problem]]] = [
    lambda workspace: health.diagnose(workspace.repository),
    _git_problems,
    lambda workspace: clients.diagnose(workspace.repository),
    lambda workspace: judge.diagnose(workspace.repository),
    lambda workspace: team.diagnose(workspace.repository),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="apply the fixes that need no decision of yours")


def run(options: argparse.Namespace) -> int:
    for check in _CHECKS if options.fix else ():
        for problem in _problems(check):
            if problem.fix and not problem.advice:
                problem.fix()
                print(f"Fixed: {problem.description}")
    problems = list({p.description: p for check in _CHECKS for p in _problems(check)}.values())
    for problem in problems:
        print(f"{'Note' if problem.advice else 'Problem'}: {problem.description}\n  Fix: {problem.remedy}")
    broken = [problem for problem in problems if not problem.advice]
    if not broken:
        print("Nothing is wrong; the notes are only advice." if problems else "Nothing is wrong.")
    elif not options.fix and any(problem.fix for problem in broken):
        print("\n`historian doctor --fix` applies what it can.")
    return int(bool(broken))


def _problems(check: Callable[[Workspace], Iterable[Problem]]) -> list[Problem]:
    """A fresh workspace for each check, since a fix may change what the next one sees."""
    workspace = Workspace.discover()
    try:
        return list(check(workspace))
    except HistorianError as error:
        return [Problem(str(error), "Correct that, then run `historian doctor` again.")]
