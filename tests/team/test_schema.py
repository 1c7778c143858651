"""Migrations, and who may see which rows."""

import pytest

from historian.protocols.errors import HistorianError

psycopg = pytest.importorskip("psycopg", reason="the `team` extra is not installed")

from historian.team import health  # noqa: E402
from historian.team import store as team_store  # noqa: E402
from historian.team.store import opened  # noqa: E402

TABLES = ("migrations", "teams", "members", "pushes", "revisions")


def invite(url, team):
    with opened(url) as store:
        return team_store.invite(store.connection, url, team)[1]


def test_teams_do_not_see_each_other(api, web, url):
    api.join(invite(url, "red"), "acme/api").record("Red's plan")
    api.sync()
    assert web.seen() == []  # not even the store's owner, who is in the default team
    assert web.join(invite(url, "red"), "acme/web").seen() == ["Red's plan"]
    assert web.join(invite(url, "blue"), "acme/web").seen() == []


def test_row_level_security_holds_against_plain_sql(api, url):
    api.join(invite(url, "red"), "acme/api").record("Red's plan")
    api.sync()
    with psycopg.connect(invite(url, "blue"), autocommit=True) as blue:
        for table in TABLES[1:]:
            assert "'red'" not in str(blue.execute(f"SELECT * FROM historian.{table}").fetchall())
        for harmless in (
            "UPDATE historian.revisions SET body = ''",
            "DELETE FROM historian.revisions",
            "UPDATE historian.teams SET clock = 0 WHERE name = 'red'",
        ):
            assert blue.execute(harmless).rowcount == 0
        for refused in (
            "INSERT INTO historian.revisions VALUES ('red', 9, 'r', 'k', 'v', '1', 'a')",
            "INSERT INTO historian.pushes VALUES ('t', 'red')",
            "UPDATE historian.members SET team = 'red'",
            "UPDATE historian.teams SET name = 'green'",
            "TRUNCATE historian.revisions",
            "ALTER TABLE historian.revisions DISABLE ROW LEVEL SECURITY",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                blue.execute(refused)


def test_a_superuser_syncs_only_its_own_team(api, web, postgres, database):
    admin = postgres.url(database)
    api.join(invite(admin, "red"), "acme/api").record("Red's plan")
    api.sync()
    assert web.join(admin, "acme/web").seen() == []


@pytest.mark.parametrize("role", ["anon", "authenticated", "service_role"])
def test_supabases_api_roles_are_kept_out_despite_default_privileges(role, api, postgres, database):
    for kind in ("SCHEMAS", "TABLES", "FUNCTIONS"):
        grant = f"ALTER DEFAULT PRIVILEGES FOR ROLE {database} GRANT ALL ON {kind} TO {role}"
        postgres.sql(grant, database=database)
    api.record("Queue jobs in PostgreSQL")
    api.sync()
    with psycopg.connect(postgres.url(database), autocommit=True) as visitor:
        visitor.execute(f"SET ROLE {role}")
        for source in (*TABLES, "push('r', '[]')"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                visitor.execute(f"SELECT * FROM historian.{source}")


def test_doctor_finds_and_closes_a_schema_that_was_opened_later(api, postgres, database):
    api.record("Queue jobs in PostgreSQL")
    api.sync()
    for objects in ("SCHEMA", "ALL TABLES IN SCHEMA"):
        postgres.sql(f"GRANT ALL ON {objects} historian TO anon", database=database)
    with psycopg.connect(postgres.url(database)) as visitor:
        visitor.execute("SET ROLE anon")
        assert visitor.execute("SELECT * FROM historian.revisions").fetchall() == []
    assert "open to these API roles: anon" in api.project.historian("doctor", check=False).stdout
    api.project.historian("doctor", "--fix", check=False)
    assert list(health.diagnose(api.project.workspace().repository)) == []


def test_only_the_owner_invites_and_the_server_never_logs_the_password(url, postgres):
    invitation = invite(url, "red")
    assert "CREATE ROLE" in postgres.log()
    assert psycopg.conninfo.conninfo_to_dict(invitation)["password"] not in postgres.log()
    with pytest.raises(HistorianError, match="Only the store's owner"):
        invite(invitation, "blue")
    with pytest.raises(HistorianError, match="A team's name"):
        invite(url, "Red; --")


def test_a_dropped_login_is_refused_and_its_entries_stay(api, web, url):
    api.join(invite(url, "default"), "acme/api").record("Queue jobs in PostgreSQL")
    api.sync()
    with psycopg.connect(url) as owner:
        owner.execute(f"DROP ROLE {psycopg.conninfo.conninfo_to_dict(api.membership.url)['user']}")
    with pytest.raises(HistorianError, match="refused the login"):
        api.sync()
    assert web.seen() == ["Queue jobs in PostgreSQL"]


def test_the_owner_migrates_and_older_releases_stop(api, web, url, monkeypatch):
    web.join(invite(url, "default"), "acme/web")
    api.record("Queue jobs in PostgreSQL")
    api.sync()
    with monkeypatch.context() as later:
        later.setattr(
            team_store, "MIGRATIONS", [*team_store.MIGRATIONS, "ALTER TABLE historian.teams ADD note text"]
        )
        with pytest.raises(HistorianError, match="Ask its owner"):
            web.sync()
        api.sync()
        assert web.seen() == ["Queue jobs in PostgreSQL"]
    with pytest.raises(HistorianError, match="newer Historian"):
        web.sync()


def test_a_migration_that_fails_leaves_nothing(api, postgres, database, monkeypatch):
    monkeypatch.setattr(team_store, "MIGRATIONS", [*team_store.MIGRATIONS, "SELECT 1 / 0"])
    with pytest.raises(HistorianError, match="division by zero"):
        api.sync()
    assert postgres.sql("SELECT to_regnamespace('historian')", database=database) == [(None,)]


def test_someone_elses_schema_is_left_alone(api, postgres, database):
    postgres.sql("CREATE SCHEMA historian", database=database)
    with pytest.raises(HistorianError, match="not Historian's"):
        api.sync()


def test_a_database_that_cannot_hold_every_language_is_refused(api, postgres, database):
    name = f"{database}_latin"
    postgres.sql(f"CREATE DATABASE {name} OWNER {database} ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(HistorianError, match="UTF8"):
        api.join(postgres.url(name, database), "acme/api").sync()
