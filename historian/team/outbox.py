"""What this clone has to tell the team store. A dry run prints the very list that a sync sends."""

from collections.abc import Iterator
from datetime import UTC
from typing import NamedTuple

from historian.git.commits import read_headers
from historian.git.repository import Repository
from historian.protocols.entry import Entry, Record
from historian.protocols.model import shorten
from historian.protocols.team_format import MAX_BYTES, MAX_NAME, TeamRow, encode
from historian.protocols.text.redaction import redact
from historian.search.copies import is_summary
from historian.search.history import History
from historian.storage.ledger import Ledger
from historian.team.replica import WITHDRAWN, Replica, sent_state


class Outbox(NamedTuple):
    changes: list[TeamRow]
    too_large: list[str]  # ids
    cursor: int  # in this clone's history; to be kept once all the changes are sent


def gather(repository: Repository, ledger: Ledger, history: History, replica: Replica) -> Outbox:
    """Refresh the history first."""
    cursor, keys = history.changes(replica.progress.pushed)
    forgotten = ledger.forgotten()
    changes = [TeamRow(key) for key in forgotten if replica.sent(key).get("") != WITHDRAWN]
    too_large = {}
    for key in keys:
        life = history.life(key)
        for change in _unsent(life, replica.sent(key)):
            if len((change.body or "").encode()) > MAX_BYTES or len(key + change.revision) > MAX_NAME:
                too_large[key] = life[-1].entry.id
            else:
                changes.append(change)
    changes.sort(key=lambda each: (each.precedence, each.key))
    return Outbox(_with_authors(repository, changes), sorted(too_large.values()), cursor)


def _unsent(life: list[Record], sent: dict[str, str]) -> Iterator[TeamRow]:
    shareable = _shareable(life)
    corrected = {entry.parent for entry in shareable.values()}
    for position, record in enumerate(life):
        entry, last_sent = record.entry, sent.get(record.entry.revision)
        if record.state == "dropped" and last_sent not in (None, WITHDRAWN):
            yield TeamRow(entry.key, entry.revision)
        # A revision that was corrected before it was ever shared is not sent.
        elif entry.revision in shareable and (
            record.commit or last_sent is not None or entry.revision not in corrected
        ):
            change = TeamRow(entry.key, entry.revision, _precedence(life, position), "", record.commit, "")
            if sent_state(change) != last_sent:
                yield change._replace(body=encode(entry))


def _shareable(life: list[Record]) -> dict[str, Entry]:
    """Revisions that are committed or confirmed, or that only retire or restore such a one."""
    found: dict[str, Entry] = {}
    for record in life:
        entry, parent = record.entry, found.get(record.entry.parent)
        same_words = parent is not None and parent.content() == entry.content()
        if record.state == "committed" or (record.state == "pending" and (entry.confirmed or same_words)):
            found[entry.revision] = entry
    return found


def _precedence(life: list[Record], position: int) -> str:
    """Sorts revisions by time. Hand edits share their parent's time, and a commit's summary comes first."""
    entry = life[position].entry
    edits = sum(each.entry.revised == entry.revised for each in life[:position])
    moment = entry.revised.astimezone(UTC).isoformat(timespec="milliseconds")[:23]
    return f"{int(not is_summary(entry))} {moment} {edits:04}"


def _with_authors(repository: Repository, changes: list[TeamRow]) -> list[TeamRow]:
    """Adds each author's name: the commit's author if there is a commit. No e-mail address is sent."""
    wanted = {each.commit for each in changes if each.body}
    names: dict[str | None, str] = {}
    if None in wanted:
        names[None] = repository.git("config", "user.name", check=False)
    commits = read_headers(repository, [id_ for id_ in wanted if id_])
    names.update((commit.id, commit.mailmap_author) for commit in commits)
    return [
        each._replace(author=shorten(redact(names.get(each.commit, "")), MAX_NAME) or "unknown")
        if each.body
        else each
        for each in changes
    ]
