"""One team's rows in PostgreSQL."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from historian.protocols.errors import HistorianError
from historian.protocols.team_format import TeamRow
from historian.team import schema
from historian.team.connection import Connection, connected

PAGE = 2000

_HEAD = """
    SELECT name, clock, token,
        %s = '' OR EXISTS (SELECT FROM historian.pushes WHERE token = %s AND team = name)
    FROM historian.teams WHERE name = (SELECT team FROM historian.members WHERE login = current_user)
"""
# A range and not a LIMIT, so that a page costs the same whichever plan is chosen.
_PAGE = """
    SELECT seq, repository, key, revision, precedence, author, commit_id, body FROM historian.revisions
    WHERE team = %s AND seq > %s AND seq <= %s ORDER BY seq
"""
_HELD = """
    SELECT repository, key, revision FROM historian.revisions
    WHERE key = ANY (%s) AND team = %s AND body IS NOT NULL
"""
_NEXT = "SELECT min(seq) - 1 FROM historian.revisions WHERE team = %s AND seq > %s"


class Head(NamedTuple):
    team: str
    clock: int
    token: str
    continues: bool  # whether the token that was asked about is in this team's past


class Store:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def head(self, token: str = "") -> Head:
        rows = self.connection.rows(_HEAD, [token, token])
        if not rows:
            raise HistorianError(
                "This login is in no team. The store's owner can make one with `historian sync --invite`."
            )
        return Head._make(rows[0])

    def push(self, repository: str, changes: Sequence[TeamRow]) -> str:
        """All or nothing, and harmless to repeat. Returns the team's token."""
        rows = json.dumps([each._asdict() for each in changes], ensure_ascii=False)
        return str(self.connection.value("SELECT historian.push(%s, %s::jsonb)", [repository, rows]))

    def held(self, head: Head, keys: list[str]) -> list[Any]:
        """The repository, key and revision of each row that has the words of one of these entries."""
        return self.connection.rows(_HELD, [keys, head.team]) if keys else []

    def pages(self, head: Head, after: int) -> Iterator[list[Any]]:
        """The rows written after a cursor and up to `head`, in order."""
        while after is not None and after < head.clock:
            end = min(after + PAGE, head.clock)
            if rows := self.connection.rows(_PAGE, [head.team, after, end]):
                yield rows
            after = end if rows else self.connection.value(_NEXT, [head.team, end])


@contextmanager
def opened(url: str) -> Iterator[Store]:
    with connected(url) as connection:
        schema.migrate(connection)
        yield Store(connection)
