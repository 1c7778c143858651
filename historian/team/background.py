"""Syncing on the sidecar's behalf: when there is something to send, or the copy is old. It never polls."""

import time
from contextlib import suppress

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.search.history import History
from historian.storage.ledger import Ledger
from historian.team import membership, outbox
from historian.team.membership import Unavailable
from historian.team.replica import Progress, Replica, with_replica

FRESH_SECONDS = 60
FIRST_RETRY_SECONDS = 15
LAST_RETRY_SECONDS = 900
# Being offline is ordinary. The user is told only once it has lasted this long, over this many tries.
QUIET_SECONDS = 24 * 3600
QUIET_FAILURES = 10


def sync_if_due(repository: Repository, ledger: Ledger, history: History) -> None:
    """Raises HistorianError for what the user should hear of, and for each such problem only once."""
    if membership.load(repository):
        with suppress(Unavailable):  # another sync is running
            with_replica(repository, lambda replica: _attempt(repository, ledger, history, replica), wait=0)


def _attempt(repository: Repository, ledger: Ledger, history: History, replica: Replica) -> None:
    joined = membership.load(repository)  # again, now that nobody can turn syncing off
    if not joined or _is_backing_off(replica.progress):
        return
    history.refresh()
    is_fresh = _is_recent(replica.progress.synced, FRESH_SECONDS)
    if is_fresh and not outbox.gather(repository, ledger, history, replica).changes:
        return
    try:
        from historian.team.exchange import sync  # late: the driver is slow to load, and may be absent

        sync(repository, ledger, history, joined, replica)
    except HistorianError as error:
        replica.note_failure(error)
        if _is_worth_telling(replica.progress, error):
            replica.set_progress(told=str(error))
            raise HistorianError(f"Decisions are not being synced. {error}") from None


def _is_backing_off(progress: Progress) -> bool:
    failures = min(progress.failures, 20)
    pause = min(FIRST_RETRY_SECONDS * 2 ** (failures - 1), LAST_RETRY_SECONDS)
    return failures > 0 and _is_recent(progress.failed, pause)


def _is_recent(moment: int, seconds: float) -> bool:
    return 0 <= time.time() - moment < seconds


def _is_worth_telling(progress: Progress, error: HistorianError) -> bool:
    if not isinstance(error, Unavailable):
        return progress.told != str(error)
    long_outage = progress.failures >= QUIET_FAILURES and not _is_recent(progress.synced, QUIET_SECONDS)
    return long_outage and not progress.told
