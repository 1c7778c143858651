"""Share committed or confirmed decisions with a team through PostgreSQL, and fetch the team's.

The first run asks for the database's URL. After that the sidecar syncs in the background.
"""

import argparse
import getpass
import json
import sys
from contextlib import closing
from functools import partial

from historian.cli.reading import current_history
from historian.cli.screen import note
from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.protocols.model import clean_line
from historian.protocols.team_format import MAX_BYTES, MAX_NAME
from historian.storage import database
from historian.storage.schemas import TEAM
from historian.team import address, membership, outbox, replica
from historian.team.membership import Membership
from historian.team.replica import Replica, with_replica
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--name NAME] [--dry-run | --invite [TEAM] | --off] [URL]"
    # Any number, since argparse would print a surplus one in its error.
    parser.add_argument(
        "url", nargs="*", metavar="URL", help="the store's URL; `-` asks for it, or reads standard input"
    )
    parser.add_argument("--name", help="what the team calls this repository (default: from its remote)")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--dry-run", action="store_true", help="print what would leave, and send nothing")
    instead.add_argument(
        "--invite",
        nargs="?",
        const="",
        metavar="TEAM",
        help="print a URL for one teammate, or for another team",
    )
    instead.add_argument("--off", action="store_true", help="stop syncing; delete the URL and the local copy")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    if len(options.url) > 1:
        raise HistorianError("Give one URL, in quotation marks if it holds spaces.")
    if options.off:
        _turn_off(workspace.repository)
    elif options.dry_run:
        _dry_run(workspace, options)
    elif options.invite is not None:
        _invite(_url(workspace.repository, options), options.invite)
    else:
        _sync(workspace, options)
    return 0


def _sync(workspace: Workspace, options: argparse.Namespace) -> None:
    # Late: the driver is slow to load, and may be absent.
    from historian.team.exchange import sync
    from historian.team.store import opened

    repository = workspace.repository
    name = _name(repository, options)
    joined = Membership(url=_url(repository, options), repository=name)
    is_new = joined != _stored(repository, options)
    if is_new:
        with opened(joined.url) as store:  # a URL that does not work must not replace one that does
            store.head()
        membership.save(repository, joined)
    history = current_history(workspace)

    def exchange(copy: Replica) -> None:
        try:
            outcome = sync(repository, workspace.ledger, history, joined, copy)
        except HistorianError as error:
            copy.note_failure(error)
            raise
        _note_too_large(outcome.too_large)
        place = f"{name} with team {clean_line(outcome.team)}"
        print(f"Synced {place}: {outcome.sent:,} sent, {outcome.received:,} received.")

    with_replica(repository, exchange)
    if is_new:
        print("The sidecar syncs from now on. `historian why --team` asks the team's decisions too.")


def _dry_run(workspace: Workspace, options: argparse.Namespace) -> None:
    repository = workspace.repository
    name, stored = _name(repository, options), _stored(repository, options)
    has_copy = (repository.state_dir / TEAM.file).exists()
    gather = partial(outbox.gather, repository, workspace.ledger, current_history(workspace))
    if stored and stored.repository == name and not options.url and has_copy:
        waiting = with_replica(repository, gather)
    else:  # as a first sync, which sends everything
        with closing(Replica(None)) as blank:
            waiting = gather(blank)
    for change in waiting.changes:
        body = change.body and json.loads(change.body)
        print(json.dumps({"repository": name, **change._asdict(), "body": body}, ensure_ascii=False))
    _note_too_large(waiting.too_large)
    note(f"Rows that a sync would send: {len(waiting.changes):,}. Nothing was sent.")


def _invite(url: str, team: str) -> None:
    from historian.team.store import invite, opened  # late: the driver is slow to load, and may be absent

    with opened(url) as store:
        team = team or store.head().team
        login, invitation = invite(store.connection, url, team)
    note(f"Made the login {login} in team {team}. Its holder runs `historian sync` and pastes this URL,")
    note("which is a password and is shown only now:")
    print(invitation)


def _turn_off(repository: Repository) -> None:
    membership.remove(repository)
    with replica.exclusively(repository):
        database.delete(repository.state_dir / TEAM.file)
    print("Syncing is off. What was shared stays in the team store.")


def _stored(repository: Repository, options: argparse.Namespace) -> Membership | None:
    try:
        return membership.load(repository)
    except HistorianError:
        if options.url:
            return None
        raise


def _url(repository: Repository, options: argparse.Namespace) -> str:
    if options.url and options.url != ["-"]:
        return address.normalise(options.url[0])
    if not options.url and (stored := membership.load(repository)):
        return stored.url
    if sys.stdin.isatty():
        note("Committed or confirmed decisions will go to this database. `--dry-run` shows them first.")
        return address.normalise(getpass.getpass("PostgreSQL URL (not shown as you paste it): "))
    if not options.url:
        raise HistorianError("Syncing is off. To turn it on, give a PostgreSQL URL to `historian sync -`.")
    line = sys.stdin.buffer.readline(address.MAX_LENGTH + 1)
    return address.normalise(line.decode(errors="surrogateescape"))


def _name(repository: Repository, options: argparse.Namespace) -> str:
    if options.name is None:
        stored = _stored(repository, options)
        return stored.repository if stored else membership.default_name(repository)
    name = clean_line(options.name)
    if not 0 < len(name) <= MAX_NAME or "://" in name:
        raise HistorianError(f"A repository's name has 1 to {MAX_NAME} characters, and is no URL.")
    return name


def _note_too_large(ids: list[str]) -> None:
    if ids:
        note(f"Left out, being over {MAX_BYTES // 1024} KB: {', '.join(ids)}.")
