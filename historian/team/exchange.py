"""One sync. Each step is noted only after the store has it, so it can be cut off anywhere and run again."""

import time
from typing import Any, NamedTuple

from historian.git.repository import Repository
from historian.protocols.team_format import TeamRow
from historian.search.history import History
from historian.storage.ledger import Ledger
from historian.team import outbox
from historian.team.membership import Membership
from historian.team.replica import Replica
from historian.team.store import Head, Store, opened

BATCH = 200
ROWS_A_COMMIT = 20_000


class Outcome(NamedTuple):
    team: str
    sent: int
    received: int
    too_large: list[str]


def sync(
    repository: Repository, ledger: Ledger, history: History, membership: Membership, replica: Replica
) -> Outcome:
    """Refresh the history first."""
    forgotten = ledger.forgotten()
    for key in forgotten:  # erased locally first, in case the store is out of reach
        replica.erase(key)
    replica.scrub()
    with opened(membership.url) as store:
        head = store.head(replica.progress.token)
        if replica.progress.repository not in ("", membership.repository):
            _leave_old_name(store, head, replica)
        if not head.continues or replica.progress.repository != membership.repository:
            replica.start_over()
            replica.set_progress(repository=membership.repository)
        waiting = outbox.gather(repository, ledger, history, replica)
        for start in range(0, len(waiting.changes), BATCH):
            batch = waiting.changes[start : start + BATCH]
            replica.mark_sending(batch)
            replica.mark_sent(batch, store.push(membership.repository, batch))
        replica.set_progress(pushed=waiting.cursor)
        # A former name of this repository, or a clone that calls it otherwise, may hold them too.
        for name, key in {row[:2] for row in store.held(head, forgotten)}:
            store.push(name, [TeamRow(key)])
        before = replica.progress.pulled
        pull(store, replica)
    replica.set_progress(synced=int(time.time()), failures=0, problem="", told="")
    replica.index()
    return Outcome(head.team, len(waiting.changes), replica.count_foreign(before), waiting.too_large)


def _leave_old_name(store: Store, head: Head, replica: Replica) -> None:
    """Only what this clone sent is withdrawn, since another repository may go by that name too."""
    old = replica.progress.repository
    changes = [
        TeamRow(key, revision)
        for name, key, revision in store.held(head, replica.sent_keys())
        if name == old and revision in replica.sent(key)
    ]
    replica.mark_sending(changes)  # so that they are sent again, under whichever name comes next
    replica.set_progress(pushed=0)
    for start in range(0, len(changes), BATCH):
        store.push(old, changes[start : start + BATCH])


def pull(store: Store, replica: Replica) -> None:
    head = store.head()
    replica.set_progress(token=head.token)
    rows: list[Any] = []
    try:
        for page in store.pages(head, replica.progress.pulled):
            if len(rows) >= ROWS_A_COMMIT:
                replica.receive(rows)
                rows = []
            rows += page
    finally:  # keep what arrived before a lost connection
        if rows:
            replica.receive(rows)
