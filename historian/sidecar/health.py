"""What `doctor` checks of the sidecar and its private state."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from historian.git.repository import Repository
from historian.judges import model_judge
from historian.protocols.problem import Problem
from historian.sidecar import control
from historian.storage.database import is_damaged, set_aside
from historian.storage.faults import Faults, unread_payloads
from historian.storage.schemas import JOURNAL, LEDGER
from historian.storage.spool import Spool


def diagnose(repository: Repository) -> Iterator[Problem]:
    state_dir = repository.state_dir
    yield from _storage(state_dir)
    restart = partial(_restart, repository)
    running = control.ping(state_dir)
    if not running and control.holder(state_dir):
        yield Problem("The sidecar does not answer.", "historian stop && historian start", restart)
    elif running and running["build"] != control.build():
        yield Problem("The sidecar is from another installation of Historian.", "historian start", restart)
    elif spooled := Spool(state_dir).count():
        yield Problem(f"{spooled} events are waiting for the sidecar.", "historian start", restart)
    if trouble := model_judge.problem(repository):
        yield Problem(trouble, "Correct that and run `historian stop`, or `historian config judge agent`.")
    if unread := unread_payloads(state_dir).latest():
        yield Problem(f"Some capture was lost: {unread}.", "Upgrade Historian if this recurs.", advice=True)
    if fault := Faults(state_dir).latest():
        yield Problem(f"The latest fault: {fault}", f"See {state_dir / control.LOG}.", advice=True)


def _storage(state_dir: Path) -> Iterator[Problem]:
    if state_dir.stat().st_mode & 0o777 != 0o700:
        fix = partial(state_dir.chmod, 0o700)
        yield Problem(f"{state_dir} should be open to you, and only to you.", f"chmod 700 {state_dir}", fix)
    for path in filter(Path.exists, (state_dir / schema.file for schema in (JOURNAL, LEDGER))):
        if not os.access(path, os.W_OK) or not path.stat().st_mode & 0o200:
            yield Problem(f"{path} is read-only.", f"chmod u+w {path}*", partial(_make_writable, path))
        elif is_damaged(path):
            remedy = "Set it aside. Entries that are committed, or in the working log, do not depend on it."
            yield Problem(f"{path} is damaged.", remedy, partial(_set_aside, path))


def _make_writable(path: Path) -> None:
    control.stop(path.parent)
    for each in path.parent.glob(f"{path.name}*"):
        each.chmod(0o600)


def _set_aside(path: Path) -> None:
    control.stop(path.parent)
    set_aside(path)


def _restart(repository: Repository) -> None:
    control.stop(repository.state_dir)
    control.start(repository)
