"""Show the sidecar's health, what is waiting, and what the judge has cost today."""

import argparse
import json
import sqlite3
from contextlib import suppress
from datetime import datetime
from typing import Any

from historian.commits import pending
from historian.entries import working_log
from historian.git.repository import Repository
from historian.install import lost_wiring
from historian.judges import usage
from historian.protocols.entry import header_time
from historian.protocols.errors import HistorianError
from historian.sidecar import control
from historian.storage.database import Database
from historian.storage.faults import Faults
from historian.storage.pauses import Pauses
from historian.storage.receipts import Receipts
from historian.storage.schemas import JOURNAL
from historian.storage.spool import Spool
from historian.wiring import git_setup
from historian.workspace import Workspace

_MOST_NAMED = 5
_JUDGES = {
    "agent": "agent (your coding agent records decisions itself)",
    "client": "client (Claude Code's small model reads each turn)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    status = _gather(workspace)
    print(json.dumps(status, indent=2) if options.json else _describe(status, workspace.repository))
    return 0


def _gather(workspace: Workspace) -> dict[str, Any]:
    repository, ledger = workspace.repository, workspace.ledger
    state_dir, settings = repository.state_dir, repository.settings
    fault = Faults(state_dir).latest()
    try:
        working_log.read_back(repository, ledger)
    except HistorianError as error:
        fault = str(error)
    sidecar, entries = control.ping(state_dir), pending.here(repository, ledger)
    here = {entry.key for entry in entries}
    elsewhere = [each for each in pending.everywhere(ledger) if each.entry.key not in here]
    clients, unwired = Receipts.load(state_dir).clients, lost_wiring.unwired_agents(repository, ledger)
    git_fault = clients and not repository.is_copy and git_setup.is_lost(repository)
    return {
        "running": sidecar is not None,
        "pid": sidecar["pid"] if sidecar else None,
        "socket": sidecar["socket"] if sidecar else None,
        "paused": Pauses(state_dir).paused,
        "clients": [client for client in clients if client not in unwired],
        "unwired": [*unwired, *(["git"] if git_fault else [])],
        "log": settings.log_path,
        "pending": len(entries),
        "elsewhere": [{"id": each.entry.id, "branch": each.owner.branch} for each in elsewhere],
        "about_the_past": len(here & ledger.past_keys()),
        "unread": _unread(repository),
        "unreviewed": sum(not entry.confirmed for entry in entries),
        "drafts": len(ledger.drafts.numbers()),
        "spooled": Spool(state_dir).count(),
        "judge": sidecar["judge"] if sidecar else settings.judge,
        "stand_in": _stand_in(repository),
        "catch_up_cost": usage.today(ledger.db, apart=True).cost,
        "usage": usage.today(ledger.db)._asdict(),
        "daily_budget": settings.daily_budget,
        "team": _team(repository),
        "fault": fault or None,
    }


def _describe_elsewhere(entries: list[dict[str, str]]) -> str:
    named = [f"{each['id']} on {each['branch'] or 'a detached HEAD'}" for each in entries[:_MOST_NAMED]]
    more = f" and {len(entries) - len(named)} more" if len(entries) > len(named) else ""
    return f"{len(entries)} pending elsewhere: {', '.join(named)}{more}" if entries else ""


def _stand_in(repository: Repository) -> str | None:
    if repository.settings.judge != "client":
        return None
    from historian.install.judge import stand_in  # late, for start-up time

    problem = stand_in(repository)
    return problem.description if problem else None


def _unread(repository: Repository) -> dict[str, int]:
    """What waits in the judge's queue, by lane."""
    counts = {"live": 0, "past": 0}
    with suppress(sqlite3.Error, HistorianError):  # a damaged journal is for `doctor`
        if repository.state_file(JOURNAL.file).exists():
            query = "SELECT lane, count(*) FROM jobs GROUP BY lane"
            counts.update(Database(repository.state_dir, JOURNAL).execute(query))
    return counts


def _team(repository: Repository) -> dict[str, Any] | None:
    if not (repository.state_dir / "team.json").exists():
        return None
    from historian.team.health import summary  # late, for start-up time

    return summary(repository)


def _describe_team(team: dict[str, Any]) -> str:
    when = f"at {header_time(datetime.fromisoformat(team['synced']))}" if team["synced"] else "never"
    state = team["repository"] and f"shared as {team['repository']}, last synced {when}."
    return " ".join(filter(None, [state, team["problem"]]))


def _describe_no_client(repository: Repository) -> str:
    from historian.install import joining  # late, for start-up time

    return joining.awaited(repository) or "none; run `historian init`"


def _describe(status: dict[str, Any], repository: Repository) -> str:
    spent, unread = status["usage"], status["unread"]
    idle = "not running; the next hook starts it" if status["clients"] else "not running"
    is_set_up = status["clients"] or status["unwired"]
    place = f"in {status['log']}" if is_set_up else "(see `historian log --pending`)"
    rows = {
        "Sidecar": f"running (pid {status['pid']})" if status["running"] else idle,
        "Paused": status["paused"] and "the chat is off the record until `historian resume`",
        "Clients": ", ".join(status["clients"]) or _describe_no_client(repository),
        "Unwired": status["unwired"]
        and f"{', '.join(status['unwired'])}: not wired any more; `historian doctor --fix` mends it",
        "Pending": f"{status['pending']} {place}, {status['unreviewed']} unreviewed",
        "Past": status["about_the_past"]
        and f"{status['about_the_past']} of them wait for `historian commit`",
        "Also": _describe_elsewhere(status["elsewhere"]),
        "Drafts": status["drafts"] and f"{status['drafts']} waiting for `historian review`",
        "Spooled": status["spooled"] and f"{status['spooled']} events waiting for the sidecar",
        "Judge": status["stand_in"] or _JUDGES.get(status["judge"], status["judge"]),
        "Unread": any(unread.values())
        and f"{unread['live']} of recent sessions, {unread['past']} of the past",
        "Today": (status["judge"] != "agent" or spent["calls"])
        and f"{spent['calls']} calls, {spent['input_tokens']:,} tokens in, {spent['output_tokens']:,} out,"
        f" ${spent['cost']:.4f} of ${status['daily_budget']:.2f}",
        "Catch-up": status["catch_up_cost"]
        and f"${status['catch_up_cost']:.4f} today, apart from the budget",
        "Team": status["team"] and _describe_team(status["team"]),
        "Problem": status["fault"],
    }
    return "\n".join(f"{label:<9}{text}" for label, text in rows.items() if text)
