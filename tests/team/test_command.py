"""`historian sync`, and the sidecar's own syncing."""

import json
import os
import time
from urllib.parse import urlsplit

import pytest

from historian.cli.scripted_client import ScriptedClient
from historian.protocols.errors import HistorianError
from historian.team import background, health, membership
from historian.team.replica import with_replica
from tests.support.archive import entry
from tests.team.clone import Clone


def sync_if_due(workspace):
    background.sync_if_due(workspace.repository, workspace.ledger, workspace.history)


def files_holding(project, text):
    files = (path for path in project.root.rglob("*") if path.is_file())
    return [path.name for path in files if text.encode() in path.read_bytes()]


def with_password(url, password):
    return url.replace(f":{urlsplit(url).password}@", f":{password}@")


def test_it_is_off_until_a_url_is_given(project):
    done = project.historian("sync", check=False)
    assert done.returncode == 1 and "Syncing is off" in done.stderr
    assert not (project.root / ".git/historian").exists()
    sync_if_due(project.workspace())
    assert not any((project.root / ".git/historian").iterdir())
    assert json.loads(project.historian("status", "--json", check=False).stdout)["team"] is None


def test_joining_inviting_and_leaving_through_a_pooler(project, web, pooler, database):
    url = pooler.url(database, database)
    project.git("remote", "add", "origin", "git@example.com:Acme/API.git")
    project.historian("record", "Queue jobs in PostgreSQL", "--why", "One service fewer.")
    joined = project.historian("sync", "-", input=f'DATABASE_URL="{url}?pgbouncer=true"\r\n')
    assert "Synced acme/api with team default: 1 sent, 0 received." in joined.stdout
    invitation = project.historian("sync", "--invite").stdout
    assert "0 sent, 1 received" in web.project.historian("sync", "-", input=invitation).stdout
    assert "shared as acme/web, last synced at" in web.project.historian("status", check=False).stdout

    password = urlsplit(url).password
    assert files_holding(project, password) == ["team.json"]
    assert (project.root / ".git/historian/team.json").stat().st_mode & 0o777 == 0o600
    project.historian("sync", "--off")
    assert files_holding(project, password) == Clone(project).team.named("QUEUE-001") == []


def test_a_dry_run_prints_exactly_what_a_sync_then_sends(api, postgres, database):
    api.commit(entry(why="No passwords to leak."))
    api.record("Queue jobs in PostgreSQL")
    api.record("Cache pages in Redis", author="agent", area="CACHE")
    shown = [json.loads(line) for line in api.project.historian("sync", "--dry-run").stdout.splitlines()]
    assert postgres.sql("SELECT to_regnamespace('historian')", database=database) == [(None,)]
    api.sync()
    columns = 'repository, key, revision, precedence, author, commit_id AS "commit", body::json'
    query = f"SELECT to_json(sent) FROM (SELECT {columns} FROM historian.revisions ORDER BY seq) sent"
    assert len(shown) == 2 and shown == [row for (row,) in postgres.sql(query, database=database)]
    assert api.project.historian("sync", "--dry-run").stdout == ""


def test_a_dry_run_needs_no_url(project):
    Clone(project).commit(entry())
    assert json.loads(project.historian("sync", "--dry-run").stdout)["body"]["title"] == "Magic links"


def test_a_bad_url_is_explained_never_repeated_and_never_kept(api, url):

    bad = with_password(url, "wrong-Secret-9")
    attempts = {
        "refused the login": [bad],
        "does not exist": [f"{url}_missing"],
        "offers no TLS": [f"{url}?sslmode=require"],
        "unknown option": [f"{bad}?colour=red"],
        "not a PostgreSQL URL": [bad.replace("postgresql", "mysql")],
        "Give one URL": [bad, bad],
    }
    for cause, arguments in attempts.items():
        done = api.project.historian_process("sync", *arguments, check=False)
        assert done.returncode == 1 and cause in done.stderr
        for part in ("wrong-Secret-9", urlsplit(url).password, urlsplit(url).username, "127.0.0.1"):
            assert part not in done.stdout + done.stderr
    assert membership.load(api.project.workspace().repository).url == url


def test_a_password_may_hold_any_punctuation(project, postgres, database):
    password = "p@ss:w/o?r#d%z&[1] é"
    postgres.sql(f"ALTER ROLE {database} PASSWORD '{password}'")
    assert "Synced" in project.historian("sync", postgres.url(database, database, password)).stdout


def test_the_sidecar_sends_a_commit_and_fetches_the_teams(api, web, url):
    web.record("Render on the server", area="UI")
    web.sync()
    project = api.project
    project.historian("init", "--client", "claude-code")
    project.historian("start")
    project.wait_until_idle()
    assert [each.name for each in api.team.records()] == ["acme/web:UI-001"]
    api.record("Queue jobs in PostgreSQL", author="agent")
    project.commit("Add a queue", {"queue.py": "jobs = []\n"})
    deadline = time.monotonic() + 90
    while web.seen() != ["Queue jobs in PostgreSQL"]:
        assert time.monotonic() < deadline
    assert files_holding(project, urlsplit(url).password) == ["team.json"]


def test_hooks_answer_while_the_store_does_not(api, url, postgres):
    from historian.team.store import opened

    api.project.historian("init", "--client", "claude-code")
    api.record("Queue jobs in PostgreSQL", why="One service fewer.")
    with opened(url) as store, store.connection.driver.transaction():
        store.connection.rows("LOCK historian.teams")
        api.project.historian("start")
        deadline = time.monotonic() + 90
        while not postgres.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"):
            assert time.monotonic() < deadline
        agent = ScriptedClient(api.project.root, os.environ)
        assert "Queue jobs in PostgreSQL" in str(agent.hook("SessionStart", source="startup"))


def test_the_background_rests_until_there_is_news_or_the_copy_is_old(api, web, monkeypatch):
    workspace = api.project.workspace()
    monkeypatch.setattr(background, "FRESH_SECONDS", 3600)
    sync_if_due(workspace)
    for number, prod in enumerate(
        [lambda: api.record("News"), lambda: monkeypatch.setattr(background, "FRESH_SECONDS", 0)]
    ):
        web.pend(entry(confirmed=True))
        web.sync()
        sync_if_due(workspace)
        assert len(api.team.records()) == number
        prod()
        sync_if_due(workspace)
        assert len(api.team.records()) == number + 1


def test_a_refused_login_is_told_once(api, url, monkeypatch):
    monkeypatch.setattr(background, "FIRST_RETRY_SECONDS", 0)
    workspace = api.join(with_password(url, "wrong"), "acme/api").project.workspace()
    with pytest.raises(HistorianError, match="not being synced"):
        sync_if_due(workspace)
    sync_if_due(workspace)
    assert "refused the login" in health.summary(workspace.repository)["problem"]
    api.join(url, "acme/api")
    sync_if_due(workspace)
    assert health.summary(workspace.repository)["problem"] is None


def test_being_offline_is_quiet_and_backs_off_until_it_has_lasted(api, url, postgres, monkeypatch):
    from tests.team.line import FaultyLine

    def failures():
        return with_replica(workspace.repository, lambda copy: copy.progress.failures)

    with FaultyLine(postgres.port) as line:
        line.answers = 0
        workspace = api.join(line.url(url), "acme/api").project.workspace()
        monkeypatch.setattr(background, "FIRST_RETRY_SECONDS", 900)
        sync_if_due(workspace)
        sync_if_due(workspace)
        assert failures() == 1
        monkeypatch.setattr(background, "FIRST_RETRY_SECONDS", 0)
        with pytest.raises(HistorianError, match="cannot be reached"):
            for _ in range(background.QUIET_FAILURES):
                sync_if_due(workspace)
        assert failures() == background.QUIET_FAILURES
        sync_if_due(workspace)


@pytest.mark.parametrize(
    ("remote", "name"),
    [
        ("https://user:token@example.com/Acme/API.git?key=1", "acme/api"),
        ("ssh://git@example.com:22/group/acme/api/", "acme/api"),
        ("example.com:acme/api", "acme/api"),
        ("/srv/git/api.git", "api-{first}"),
        (None, "project-{first}"),
    ],
)
def test_clones_agree_on_the_repositorys_name(project, remote, name):
    if remote:
        project.git("remote", "add", "origin", remote)
    project.commit("Start", {"a.py": "x"})
    first = project.git("rev-list", "--max-parents=0", "HEAD")[:7]
    assert membership.default_name(project.workspace().repository) == name.format(first=first)
