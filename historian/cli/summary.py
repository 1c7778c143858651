"""Print the decision section of the next commit, or of a pull request."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from historian.commits import pending, pull_request
from historian.entries import working_log
from historian.protocols.commit_section import render_section
from historian.protocols.errors import HistorianError
from historian.protocols.pull_request_section import put_into
from historian.storage.files import write_atomically
from historian.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--pr", metavar="BASE", help="cover the commits that BASE lacks, as Markdown")
    parser.add_argument(
        "--into", metavar="FILE", type=Path, help="with --pr: update the section in this description"
    )


def run(options: Namespace) -> int:
    if options.into and options.pr is None:
        raise HistorianError("--into needs --pr BASE.")
    ws = Workspace.discover()
    repository, ledger = ws.repository, ws.ledger
    working_log.refresh(repository, ledger)
    if options.pr is None:
        section = render_section(pending.for_next_commit(repository, ledger))
        _show(section, "No entry would go with the next commit.")
        return 0
    section = pull_request.section(repository, ledger, options.pr)
    if options.into:
        description = _description(options.into)
        write_atomically(options.into, put_into(description, section).encode(errors="surrogateescape"))
    if not (options.into and section):
        _show(section, f"The commits that {options.pr} lacks hold no entry.")
    if waiting := pending.committable(repository, ledger):
        ids = ", ".join(entry.id for entry in waiting)
        print(f"Left out, since no commit holds them yet: {ids}. See `historian commit`.", file=sys.stderr)
    return 0


def _description(path: Path) -> str:
    if path.is_dir():
        raise HistorianError(f"--into takes a file, and {path} is a folder.")
    if not path.parent.is_dir():
        raise HistorianError(f"There is no folder {path.parent} for {path.name}.")
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def _show(section: str, otherwise: str) -> None:
    print(section or otherwise, file=sys.stdout if section else sys.stderr)
