"""Commands where the git directory is a read-only mount, as in Codex's sandbox."""

import json
import shlex
import shutil
import sys

import pytest

from historian.protocols.log_parser import parse_log
from tests.support.project import Project

HISTORIAN = shlex.join([sys.executable, "-I", "-m", "historian"])


class Sandbox(Project):
    """The same project, as the agent's commands see it."""

    historian = Project.historian_process

    def run(self, *command, **options):
        git_dir = self.workspace().repository.common_dir
        script = 'mount --bind -o ro "$0" "$0" && CODEX_THREAD_ID=1 exec "$@"'
        return super().run("unshare", "-rm", "sh", "-c", script, str(git_dir), *command, **options)


@pytest.fixture
def sandbox(project):
    sandbox = Sandbox(project.root)
    if not shutil.which("unshare") or sandbox.run("true", check=False).returncode:
        pytest.skip("this system does not allow a read-only mount in a namespace of one's own")
    project.historian("init", "--client=codex")
    project.historian("record", "Use SQLite", "--area=DB", "--why=One file.")
    project.commit("Store", {"db.py": ""})
    return sandbox


def listed(project, *fields):
    return sorted(tuple(entry[field] for field in fields) for entry in project.entries())


@pytest.mark.slow
def test_records_are_kept_once_as_the_agents_and_redacted(project, sandbox):
    password = "hunter" + "2Zx9Qw"
    done = sandbox.historian(
        "record", "Queue in Redis", "--area=DB", f"--why=redis://app:{password}@db/0 is up."
    )
    assert "DB-002" in done.stdout and "read-only" in done.stderr and "DECISIONS.md" in done.stderr
    assert password not in project.read("DECISIONS.md")
    sandbox.historian("record", "Migrate with Alembic", "--area=DB")
    sandbox.historian("record", "Migrate with Alembic", "--updates=DB-003", "--why=It is installed.")
    sandbox.historian(
        "record", "Use SQLite", "--updates=DB-001", "--status=BACKTRACKED", "--replacement=Postgres"
    )
    inside = listed(sandbox, "id", "status", "reason", "author", "confirmed")
    project.commit("Queue", {"jobs.py": ""})
    assert listed(project, "id", "status", "reason", "author", "confirmed") == inside
    assert [each[0] for each in inside] == ["DB-001", "DB-002", "DB-003", "DB-004"]
    assert {each[3:] for each in inside} == {("agent", False)}
    assert inside[0][1] == "BACKTRACKED" and inside[2][2] == "It is installed."
    assert project.entries("--pending") == []
    assert "DB-005" in project.historian("record", "Index by date", "--area=DB").stdout


@pytest.mark.slow
def test_records_made_at_once_take_ids_of_their_own(project, sandbox):
    titles = ("Redis", "Alembic", "Backups")
    sandbox.run("sh", "-c", "".join(f"{HISTORIAN} record {each} --area=DB & " for each in titles) + "wait")
    assert listed(project, "id") == [("DB-001",), ("DB-002",), ("DB-003",), ("DB-004",)]


def test_an_unread_edit_survives_an_update_of_its_entry(project, sandbox):
    project.historian("record", "Queue in Redis", "--area=DB", "--why=Fast.")
    project.write("DECISIONS.md", project.read("DECISIONS.md").replace("Why: Fast.", "Why: Already running."))
    sandbox.historian("record", "Queue in Redis", "--updates=DB-002", "--tag=jobs")
    (entry,) = project.entries("--pending")
    assert (entry["reason"], entry["tags"]) == ("Already running.", ["jobs"])


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["removed", "unreadable"])
def test_a_damaged_log_still_takes_records(project, sandbox, damage):
    slip = "\n[DECISION] API-001 | MAYBE | 2025-01-01 10:00\nHalf written\n"
    if damage == "removed":
        (project.root / "DECISIONS.md").unlink()
    else:
        project.write("DECISIONS.md", project.read("DECISIONS.md") + slip)
    for title in ("Redis", "Alembic"):
        sandbox.historian("record", title, "--area=DB")
    project.write("DECISIONS.md", project.read("DECISIONS.md").replace("MAYBE", "ACTIVE"))
    assert listed(project, "id", "title")[-2:] == [("DB-002", "Redis"), ("DB-003", "Alembic")]


@pytest.mark.slow
def test_a_linked_work_tree_keeps_its_own_record(project, sandbox, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "spike"))
    Sandbox(tmp_path / "spike").historian("record", "Queue in Redis", "--area=DB")
    assert "DB-002" in Project(tmp_path / "spike").historian("summary").stdout
    assert parse_log(project.read("DECISIONS.md")).entries == []


def test_reading_works_and_sees_what_was_just_recorded(project, sandbox):
    sandbox.historian("record", "Queue in Redis", "--area=DB", "--why=Already running.")
    log = project.read("DECISIONS.md")
    for command in ("log", "show DB-002", "why Redis", "summary", "review", "export json"):
        assert "Queue in Redis" in sandbox.historian(*command.split()).stdout, command
    status = json.loads(sandbox.historian("status", "--json").stdout)
    assert (status["pending"], status["clients"], status["unwired"]) == (1, ["codex"], [])
    assert project.read("DECISIONS.md") == log


@pytest.mark.slow
def test_any_other_change_is_refused_with_the_cause(project, sandbox):
    project.historian("record", "Queue in Redis", "--area=DB", env={"CODEX_THREAD_ID": "1"})
    before = project.entries()
    commands = (
        "review DB-002 --confirm|review DB-002 --drop|retire DB-001|forget DB-001|pause|commit|init|uninstall"
        "|doctor|start|stop|sync|config check-ins false|hook git post-commit|run -- true"
    )
    for command in commands.split("|"):
        done = sandbox.historian(*command.split(), check=False)
        assert "is read-only here" in done.stderr and "outside the sandbox" in done.stderr, command
        assert "Errno" not in done.stderr and not done.stdout, command
        assert done.returncode == (0 if command.startswith("hook") else 1), command
    assert project.entries() == before


@pytest.mark.slow
def test_without_a_log_nothing_is_said_to_be_recorded(project, sandbox):
    project.historian("uninstall")
    done = sandbox.historian("record", "Queue in Redis", check=False)
    assert (done.returncode, done.stdout) == (1, "") and "nothing was changed" in done.stderr


@pytest.mark.slow
def test_the_mcp_server_records_and_searches(project, sandbox):
    script = """
from tests.cli.test_mcp_server import session
from tests.support.project import Project

async def play(client, call):
    print(await call("record_decision", title="Queue in Redis", area="DB"))
    print(await call("search_decisions"))
    print(await call("retire_decision", id="DB-001", fails=True))

session(Project("."), play)
"""
    checkout = __file__.removesuffix("/tests/cli/test_read_only.py")
    recorded, *found, refused = sandbox.run(
        sys.executable, "-c", script, env={"PYTHONPATH": checkout}
    ).stdout.splitlines()
    assert "kept in DECISIONS.md" in recorded and "DB-002" in "".join(found) and "read-only" in refused
    assert listed(project, "id", "author") == [("DB-001", "user"), ("DB-002", "agent")]
