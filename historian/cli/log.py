"""List decisions, newest first: committed on any ref, pending, personal and imported."""

import argparse

from historian.cli import entry_rows, filters, reading
from historian.cli.screen import note, print_rows
from historian.git.repository import Repository
from historian.protocols.entry import STATUSES
from historian.protocols.errors import HistorianError
from historian.search.filters import Filter
from historian.search.history import History
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("range", nargs="?", metavar="RANGE", help="only what came with these commits, as in main..HEAD")
    add("--status", type=str.upper, choices=STATUSES, action="append", default=[], help="may be repeated")
    filters.add_arguments(parser)
    add("--pending", action="store_true", help="only what no commit holds yet")
    add("--open", action="store_true", help="only those with an open question or open options")
    add("-n", "--limit", type=reading.count, metavar="N", help="only the newest N")
    add("--reverse", action="store_true", help="replay from the oldest")
    add("--json", action="store_true", help="print one array of entries")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    history = reading.current_history(workspace)
    wanted = Filter(
        status=options.status,
        state="pending" if options.pending else (),
        area=options.area,
        type=options.type or "",
        tag=options.tag,
        session=options.session,
        since=options.since or "",
        until=options.until or "",
        commits=_commits(workspace.repository, options.range) if options.range else None,
        keys=_keys_about(workspace.repository, history, options.path) if options.path else None,
        open=options.open,
        limit=options.limit,
    )
    step = -1 if options.reverse else 1
    if options.json:
        reading.print_json([reading.as_json(record) for record in history.records(wanted)[::step]])
    elif headings := history.headings(wanted):
        print_rows(entry_rows.lines(headings[::step], history.namesakes()), page=True)
    elif history.headings(Filter(limit=1)):
        note("No decision matches.")
    else:
        note("No decisions are recorded yet.")
    return 0


def _commits(repository: Repository, revisions: str) -> list[str]:
    listed = repository.run("rev-list", "--end-of-options", revisions, "--", check=False)
    if listed.returncode:
        raise HistorianError(
            f"{revisions!r} is not a commit or a range like main..HEAD. For a file, use --path."
        )
    return listed.stdout.decode().split()


def _keys_about(repository: Repository, history: History, given: str) -> list[str]:
    from historian.search import code  # late, for start-up time

    path = filters.path_in(repository, given)
    return [lead.record.entry.key for lead in code.about_path(repository, history, path)]
