"""The team store in PostgreSQL: reading and writing a team's rows, migrations, and logins."""

import json
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from typing import Any, NamedTuple

from historian.protocols.errors import HistorianError
from historian.protocols.team_format import TeamRow
from historian.team import address
from historian.team.connection import Connection, connected, sql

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

# Add new ones at the end. Each runs once, in the transaction that records it.
MIGRATIONS = [resources.files("historian.team").joinpath(name).read_text() for name in ["001_teams.sql"]]
MEMBER_ROLE = "historian_member"

_MIGRATION_LOCK = int.from_bytes(b"historia")
_OWNS = "SELECT pg_has_role(nspowner, 'USAGE') FROM pg_namespace WHERE nspname = 'historian'"
_GRANTS = f"""
    GRANT USAGE ON SCHEMA historian TO {MEMBER_ROLE};
    GRANT SELECT ON ALL TABLES IN SCHEMA historian TO {MEMBER_ROLE};
    GRANT INSERT, UPDATE, DELETE ON historian.revisions TO {MEMBER_ROLE};
    GRANT INSERT ON historian.pushes TO {MEMBER_ROLE};
    GRANT UPDATE (clock, token) ON historian.teams TO {MEMBER_ROLE};
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA historian TO {MEMBER_ROLE}
"""
_API_ROLES = "SELECT rolname FROM pg_roles WHERE rolname IN ('anon', 'authenticated', 'service_role')"


class Head(NamedTuple):
    """The team's latest state: `clock` is its highest sequence number, and `token` names its last push."""

    team: str
    clock: int
    token: str
    continues: bool  # whether the token given to `head` is known; a restored backup may lack it


class Store:
    """The rows of the team that this login belongs to."""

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
        """The repository, key and revision of each row of these entries that still has a body."""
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
        migrate(connection)
        yield Store(connection)


def migrate(db: Connection) -> None:
    """Create the schema, or bring it up to date. Any number of clients may try at once."""
    if _version(db) == len(MIGRATIONS):
        return
    with db.driver.transaction():
        db.rows("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        db.rows("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
        version = _version(db)
        if version < len(MIGRATIONS):
            _check_can_migrate(db, version)
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                db.rows(script)
                db.rows("INSERT INTO historian.migrations VALUES (%s)", [number])
            set_privileges(db)


def set_privileges(db: Connection) -> None:
    """Revoke Supabase's default grants. Its `service_role` ignores row policies, so nothing else stops it."""
    roles = ", ".join(["PUBLIC", *(name for (name,) in db.rows(_API_ROLES))])
    for objects in ("SCHEMA", "ALL TABLES IN SCHEMA", "ALL FUNCTIONS IN SCHEMA"):
        db.rows(f"REVOKE ALL ON {objects} historian FROM {roles}")
    if _has_member_role(db):
        db.rows(_GRANTS)


def exposed_to(db: Connection) -> list[str]:
    """Supabase's API roles that have been granted access to the schema."""
    query = f"{_API_ROLES} AND has_schema_privilege(oid, 'historian', 'USAGE') ORDER BY 1"
    return [name for (name,) in db.rows(query)]


def is_owner(db: Connection) -> bool:
    return db.rows(_OWNS) == [(True,)]


def invite(db: Connection, url: str, team: str) -> tuple[str, str]:
    """Make a login that reaches one team's rows and nothing else. Returns its name and its URL."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", team):
        raise HistorianError("A team's name is up to 40 lower-case letters, digits, - and _.")
    query = "SELECT rolname, rolsuper OR rolcreaterole FROM pg_roles WHERE rolname = current_user"
    [(owner, creates_roles)] = db.rows(query)
    if not (creates_roles and is_owner(db)):
        raise HistorianError("Only the store's owner can invite, with a login that may create roles.")
    login, password = f"historian_{secrets.token_hex(4)}", secrets.token_hex(24)
    # Hashed here, or a server that logs statements would log the password.
    hashed = db.driver.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256")
    with db.driver.transaction():
        db.rows("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
        if not _has_member_role(db):
            db.rows(f"CREATE ROLE {MEMBER_ROLE}")
        creation = sql.SQL("CREATE ROLE {} LOGIN PASSWORD {} IN ROLE {}")
        db.rows(creation.format(sql.Identifier(login), hashed.decode(), sql.Identifier(MEMBER_ROLE)))
        db.rows("INSERT INTO historian.teams VALUES (%s) ON CONFLICT DO NOTHING", [team])
        db.rows("INSERT INTO historian.members VALUES (%s, %s)", [login, team])
        set_privileges(db)
    return login, address.for_login(url, owner, login, password)


def _version(db: Connection) -> int:
    # Query pg_tables, since PostgreSQL's catalogue cache may lack a table that another client just created.
    exists = db.rows("SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = ('historian', 'migrations')")
    version = db.value("SELECT coalesce(max(version), 0) FROM historian.migrations") if exists else 0
    if version > len(MIGRATIONS):
        raise HistorianError("The team store was upgraded by a newer Historian. Upgrade to sync again.")
    return version


def _check_can_migrate(db: Connection, version: int) -> None:
    if db.driver.info.server_version < 130000:
        raise HistorianError("The team store needs PostgreSQL 13 or later.")
    if db.value("SHOW server_encoding") != "UTF8":
        raise HistorianError("The team store needs a database whose encoding is UTF8.")
    if version and not is_owner(db):
        raise HistorianError(
            "The team store needs upgrading. Ask its owner to run `historian sync` with this release."
        )
    if not version and db.rows(_OWNS):
        raise HistorianError("That database has a schema called historian that is not Historian's.")
    if not version and not db.value("SELECT has_database_privilege(current_database(), 'CREATE')"):
        raise HistorianError("That database has no team store yet, and this login may not create a schema.")


def _has_member_role(db: Connection) -> bool:
    return bool(db.rows("SELECT 1 FROM pg_roles WHERE rolname = %s", [MEMBER_ROLE]))
