"""`historian check`, and answering what it finds."""

import json
import sys
from pathlib import Path

import pytest
import yaml

from tests.advice.acts import KEPT, POLLING, RENAMED
from tests.support.archive import Archive, entry

POLLED = entry("JOB-001", "Polling for jobs", status="BACKTRACKED", went_wrong="It hit 100% of the\nlimit.")
QUEUE = entry(
    "JOB-002", "Queue jobs in PostgreSQL", alternatives=[{"name": "Redis", "reason": "A second store."}]
)
RULE = entry("WEB-001", "Built-in fetch", why="Nothing to audit.", constraints=["Do not use axios"])
RELAPSES = {
    "a,b.py": f"X = 1\n\n{RENAMED}",
    "requirements.txt": "flask\nredis>=5\n",
    "web.ts": "import 'axios'\n",
}


@pytest.fixture
def archive(project):
    made = Archive(project)
    project.commit("Start", {"jobs.py": KEPT + POLLING})
    made.commit(POLLED, QUEUE, RULE, files={"jobs.py": KEPT})
    made.git("switch", "-qc", "feature")
    return made


def check(project, *arguments):
    return project.historian("check", *arguments, check=False)


def found(project, span="main..HEAD"):
    done = check(project, span, "--json")
    findings = [(each["file"], each["line"], each["id"]) for each in json.loads(done.stdout)]
    assert done.returncode == bool(findings)
    return findings


def test_a_fresh_clone_names_each_with_file_line_id_and_reason(archive):
    archive.project.commit("Relapse", RELAPSES)
    clone = archive.clone().project
    done, ruled = check(clone, "origin/main..HEAD"), archive.git("rev-parse", "main")[:7]
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        f'a,b.py:3: JOB-001 (commit {ruled}) abandoned "Polling for jobs". The change repeats code that was'
        ' removed from "jobs.py". Reason: It hit 100% of the limit.',
        f'requirements.txt:2: JOB-002 (commit {ruled}) rejected "Redis". The change depends on "redis".'
        " Reason: A second store.",
        f'web.ts:1: WEB-001 (commit {ruled}) has the constraint "Do not use axios". The change depends on'
        ' "axios". Reason: Nothing to audit.',
    ]
    assert clone.git("status", "--porcelain") == ""
    first = check(clone, "origin/main...HEAD", "--github").stdout.splitlines()[0]
    assert first.startswith("::error file=a%2Cb.py,line=3,title=Ruled out by JOB-001::") and "100%25" in first


def test_only_what_the_range_leaves_behind_counts(archive, project):
    project.commit("Relapse", RELAPSES)
    project.commit("Unrelated", {"web.ts": "import 'axios'\nimport 'zod'\n", "README.md": "import redis"})
    archive.git("mv", "a,b.py", "moved.py")
    archive.git("mv", "web.ts", "api.ts")
    archive.git("commit", "-qm", "Move")
    assert found(project, "HEAD~2..HEAD") == found(project, "HEAD^!") == []
    archive.git("rm", "-q", "moved.py", "api.ts", "requirements.txt")
    archive.git("commit", "-qm", "Think again")
    assert found(project) == found(project, "HEAD^!") == []
    assert len(found(project, "HEAD~3^!")) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_manifest_as_windows_saves_it(archive, project, encoding):
    (project.root / "requirements.txt").write_bytes("REDIS==5.0\r\n# café\r\n".encode(encoding))
    assert found(project, "HEAD") == [("requirements.txt", 1, "JOB-002")]
    archive.git("add", ".")
    archive.git("commit", "-qm", "Freeze")
    assert found(project) == [("requirements.txt", 1, "JOB-002")]


def test_a_name_alone_includes_uncommitted_work(archive, project):
    (project.root / "new.py").write_text("\nimport redis\n")
    assert found(project, "HEAD") == [("new.py", 2, "JOB-002")]
    assert found(project) == []


def test_the_range_decides_what_is_in_force_wherever_head_is(archive, project):
    project.commit("Relapse", {"a.py": "import celery\nimport redis\n"})
    archive.commit(entry("JOB-003", "Queue jobs in Redis", timestamp="2099-01-01 00:00"))
    archive.git("switch", "-q", "main")
    archive.commit(entry("JOB-004", "Celery", status="REJECTED"))
    assert found(project, "main..feature") == [("a.py", 1, "JOB-004")]
    assert found(project, "main~..feature~") == [("a.py", 2, "JOB-002")]


@pytest.mark.parametrize(
    ("command", "is_cleared"),
    [
        (["record", "Queue jobs in Redis", "--supersedes", "JOB-002", "--why", "Locks."], True),
        (["record", "Use Redis", "--supersedes", "JOB-002"], True),
        (["record", "Replace the PostgreSQL job queue with Redis", "--why", "Locks."], True),
        (["retry", "JOB-002", "--why", "We run it anyway."], True),
        (["dismiss", "JOB-002", "a.py"], True),
        (["dismiss", "JOB-002", "redis"], True),
        (["retire", "JOB-002"], True),
        (["dismiss", "JOB-002", "jobs.py"], False),
        (["record", "Queue jobs in SQS", "--supersedes", "JOB-002"], False),
        (["record", "Still no Redis for jobs"], False),
    ],
)
def test_a_later_entry_clears_it_for_every_clone(archive, project, command, is_cleared):
    project.commit("Relapse", {"a.py": "import redis\n"})
    project.historian("init", "--client", "claude-code")
    project.historian(*command)
    project.historian("commit")
    assert bool(found(archive.clone().project, "origin/main..HEAD")) != is_cleared


@pytest.mark.parametrize(
    "arguments",
    [["Polling for jobs, with a higher limit", "--supersedes", "JOB-001"], ["Poll for jobs again"]],
)
def test_abandoned_code_is_cleared_by_an_entry_that_revives_it(archive, project, arguments):
    project.commit("Relapse", {"a.py": RENAMED})
    assert found(project)
    project.historian("record", *arguments)
    assert found(project) == []


def test_dismissing_one_dependency_hides_no_other(archive, project):
    archive.commit(
        entry(
            "DB-001",
            "Plain SQL",
            why="It is enough.",
            alternatives=[{"name": "SQLAlchemy"}, {"name": "MongoDB"}],
        )
    )
    project.commit("Relapse", {"requirements.txt": "sqlalchemy\npymongo\n"})
    done = check(project, "main..HEAD")
    assert "“Plain SQL” was chosen: It is enough." in done.stdout
    assert (
        "retry DB-001 SQLAlchemy --why" in done.stderr and "historian init && historian commit" in done.stderr
    )
    assert (
        "Name the dependency"
        in project.historian("dismiss", "DB-001", "requirements.txt", check=False).stderr
    )
    project.historian("dismiss")
    assert found(project) == [("requirements.txt", 2, "DB-001")]


def test_a_shallow_clone_does_not_pass_what_it_cannot_see(archive):
    clone = archive.clone("--depth=1").project
    clone.commit("Relapse", {"a.py": RENAMED})
    done = check(clone, "HEAD~..HEAD")
    assert done.returncode == 2 and "too shallow" in done.stderr


def test_a_shallow_clone_names_no_commit_that_it_cannot_know(archive, project):
    project.commit("Unrelated", {"b.py": "B = 1\n"})
    clone = archive.clone("--depth=1").project
    clone.commit("Relapse", {"requirements.txt": "redis\n"})
    (finding,) = json.loads(check(clone, "HEAD~..HEAD", "--json").stdout)
    assert (finding["id"], finding["commit"]) == ("JOB-002", None)


def test_a_dismissal_is_part_of_the_entrys_story(archive, project):
    project.historian("dismiss", "JOB-002", "redis")
    assert "stands despite the use of Redis" in project.historian("show", "JOB-002").stdout


def test_misuse_is_exit_2_and_names_the_cause(archive, project):
    for span in ("nowhere..HEAD", "", "--all", "main..--output=x"):
        done = check(project, "--", span)
        assert (done.returncode, done.stdout) == (2, "") and "is not a branch or commit" in done.stderr
    assert check(project).returncode == 2
    done = check(archive.clone("--depth=1").project, "HEAD~..HEAD")
    assert done.returncode == 2 and "git fetch --unshallow" in done.stderr


def test_the_workflows_step_fails_with_annotations(archive, project):
    workflow = Path(__file__).parents[2] / "examples/pull-request-decisions.yml"
    step = yaml.safe_load(workflow.read_text())["jobs"]["check"]["steps"][-1]["run"]
    project.commit("Relapse", {"a.py": "import redis\n"})
    script = f'historian() {{ "{sys.executable}" -I -m historian "$@"; }}; {step}'
    env = {"BASE": "main", "GITHUB_ACTIONS": "true"}
    done = archive.clone().project.run("bash", "-ec", script, env=env, check=False)
    assert done.returncode == 1 and done.stdout.startswith("::error file=a.py,line=1,")
