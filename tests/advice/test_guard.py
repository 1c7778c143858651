"""Warnings about dead ends, by words alone."""

import pytest

from historian.advice import guard
from historian.protocols.tools import RecordArguments
from historian.protocols.turns import ToolCall, Turn
from tests.support.archive import entry

REDIS = entry(
    "CACHE-001",
    "Redis for the session cache",
    status="BACKTRACKED",
    decided="Cache sessions in Redis.",
    went_wrong="Eviction logged users out.",
    revised_approach="A PostgreSQL table.",
)
HISTORY = [
    REDIS,
    entry("CLI-001", "Parse flags with argparse", alternatives=[{"name": "Click"}, {"name": "docopt"}]),
    entry("WEB-001", "Tokens in memory", alternatives=[{"name": "localStorage", "reason": "Open to XSS."}]),
    entry("WEB-002", "Built-in fetch", constraints=["Do not use axios"]),
    entry("WEB-003", "Avoid default exports", why="Renames go unnoticed."),
    entry("JOB-001", "kafka message broker", status="REJECTED", why="Too heavy."),
    entry("DOC-001", "Status in front matter", alternatives=[{"name": "Use text line"}, {"name": "Tables"}]),
    entry("DB-001", "Which store", status="EXPLORING", options=[{"name": "MongoDB"}]),
]


def shell(command, **fields):
    return ToolCall(kind="shell", command=command, **fields)


def edit(after, before="", path="app.py"):
    return ToolCall(kind="edit", path=path, before=before, after=after)


def warning(advisor, act, session="s"):
    advice = advisor.on_prompt(session, act) if isinstance(act, str) else advisor.on_tool(session, act)
    return advice.for_agent.partition("This forbids")[0] if "Historian warning" in advice.for_agent else ""


def record(project, **arguments):
    return project.workspace().writer("agent", "s").record(RecordArguments(**arguments)).entry


BROUGHT_BACK = [
    ("CACHE-001", "Let's keep the sessions in Redis."),
    ("CACHE-001", "Remove the table and use Redis for sessions."),
    ("CACHE-001", ToolCall(kind="plan", after="1. Add tests.\n2. Cache each session in Redis.")),
    ("CACHE-001", shell("cd api && uv add 'redis>=5'")),
    ("CACHE-001", shell("cat > store.py <<EOF\nimport redis\nEOF")),
    ("CACHE-001", edit("from redis.asyncio import Client")),
    ("CACHE-001", edit('dependencies = ["flask", "redis>=5"]', path="pyproject.toml")),
    ("CLI-001", "Rewrite the command with Click."),
    ("CLI-001", "Perhaps docopt would be tidier."),
    ("CLI-001", edit("import click")),
    ("WEB-001", edit("localStorage.setItem('t', token)", path="auth.ts")),
    ("WEB-001", "Save it in the browser's local storage."),
    ("WEB-002", edit('} from "axios";', path="api.ts")),
    ("WEB-003", "Make this a default export."),
    ("JOB-001", shell("pip install kafka")),
]
LEFT_ALONE = [
    "Why did we stop caching sessions in Redis?",
    "Remove the Redis session cache.",
    "Don't cache sessions in Redis.",
    "Replace the Redis session cache with a table.",
    "Click the button and tell me what happens.",
    "Try MongoDB.",
    shell("pip uninstall -y redis"),
    shell("grep -rn redis . && git commit -m 'pip install redis no more'"),
    shell("pip install redis", ok=False),
    ToolCall(kind="read", path="redis_sessions.py", output="import redis"),
    edit("", before="import redis"),
    edit("import redis\nimport os", before="import redis"),
    edit("# import redis"),
    edit("Cache sessions in Redis.", path="notes.md"),
    edit("button.click()"),
    edit("from rich.table import Table\nfrom .text import Text"),
    edit("import policyText from './policy.json'", path="app.ts"),
]


@pytest.mark.parametrize("warmed", [True, False])
def test_what_brings_a_dead_end_back_and_what_does_not(archive, advisor, monkeypatch, warmed):
    archive.commit(*HISTORY)
    if warmed:
        watching = advisor()
    else:  # as a hook with no sidecar sees a long history
        monkeypatch.setattr(guard, "QUICK_CHANGES", 0)
        archive.history()
        watching = archive.project.workspace().advisor
    assert [act for id_, act in BROUGHT_BACK if id_ not in warning(watching, act, str(act))] == []
    assert [act for act in LEFT_ALONE if warning(watching, act, str(act))] == []


def test_a_package_named_after_a_dead_end_brings_it_back(archive, advisor):
    archive.commit(
        entry("DB-001", "PostgreSQL for orders", alternatives=[{"name": "MongoDB"}]),
        entry("DB-002", "Read the old shop with pymysql", alternatives=[{"name": "MySQL Connector"}]),
        entry("QA-001", "Check by hand", alternatives=[{"name": "`test` scripts"}]),
    )
    watching = advisor()
    for act in (
        shell("pip install pymongo"),
        shell("npm i mongojs"),
        edit("from pymongo import MongoClient"),
    ):
        assert "DB-001" in warning(watching, act, str(act))
    assert not warning(watching, shell("pip install pymysql pytest numpy"))


def test_dead_ends_are_filed_once_without_their_words_and_again_when_damaged(archive, advisor, monkeypatch):
    archive.commit(*HISTORY)
    advisor()
    files = list((archive.project.root / ".git/historian").glob("cache.db*"))
    assert files and not any(b"docopt" in file.read_bytes() for file in files)
    with monkeypatch.context() as patch:
        patch.setattr(guard.DeadEndIndex, "_rows", None)  # filing any of them again would fail
        assert "CLI-001" in warning(advisor(), shell("pip install docopt"))
    for file in files:
        file.unlink()
    (archive.project.root / ".git/historian/cache.db").write_bytes(b"rubbish" * 1000)
    assert "CACHE-001" in warning(advisor(), shell("pip install redis"))


def test_both_are_told_what_was_tried_why_it_failed_and_in_which_commit(archive, advisor):
    commit = archive.commit(REDIS)[:7]
    for_agent, for_user = advisor().on_tool("s", shell("npm install redis"))
    assert for_agent.split("\n")[1] == (
        f'- CACHE-001 (commit {commit}): "Redis for the session cache" was tried and abandoned.'
        ' Reason: "Eviction logged users out." Instead: "A PostgreSQL table."'
    )
    assert for_user == (
        f'Historian: we tried "Redis for the session cache" in CACHE-001 (commit {commit}):'
        " Eviction logged users out."
    )


def test_each_dead_end_warns_once_in_a_session_even_across_a_restart(archive, advisor):
    archive.commit(*HISTORY)
    assert "Click" in warning(advisor(), shell("pip install click"))
    assert not warning(advisor(), edit("import click"))
    assert "docopt" in warning(advisor(), edit("import docopt"))
    assert warning(advisor(), edit("import click"), session="another")


def test_a_record_or_a_retirement_counts_from_the_next_tool_call(project, advisor):
    watching, install = advisor(), shell("pip install celery")
    id_ = record(project, title="Celery", status="REJECTED", why="Too heavy.").id
    assert warning(watching, install, "one")
    project.workspace().writer("user").retire(id_)
    assert not warning(watching, install, "two")
    project.workspace().writer("user").restore(id_)
    assert warning(watching, install, "three")


def test_superseding_frees_the_option_that_won_and_no_other(archive, advisor):
    lost = [{"name": "MongoDB"}, {"name": "DynamoDB (managed)"}]
    archive.commit(entry("DB-001", "SQLite", alternatives=lost, constraints=["Never use psycopg"]))
    record(archive.project, title="Move orders to the cloud", supersedes="DB-001")
    later = archive.history().records()[0].entry
    record(archive.project, title="Orders live in DynamoDB", supersedes=later.id)
    assert not warning(advisor(), shell("pip install dynamodb psycopg"))
    told = warning(advisor(), shell("npm install mongodb"))
    assert "DB-001" in told and "Instead" not in told


def test_going_ahead_raises_the_question_once(archive, advisor):
    archive.commit(REDIS)
    turn = Turn(steps=(edit("import redis"),))
    assert advisor().at_turn_end("s", turn) == ""  # it was never warned
    warning(advisor(), "Cache the sessions in Redis.")
    assert advisor().at_turn_end("s", Turn(steps=(edit("import os"),))) == ""
    assert "supersedes=CACHE-001" in advisor().at_turn_end("s", turn)
    assert advisor().at_turn_end("s", turn) == ""


@pytest.mark.parametrize(
    "steps",
    [
        (edit("import redis"), edit("", before="import redis")),
        (edit("import redis"), shell("git restore app.py")),
        (shell("pip install redis"), shell("pip uninstall redis")),
    ],
)
def test_turning_back_raises_no_question(archive, advisor, steps):
    archive.commit(REDIS)
    assert warning(advisor(), steps[0])
    assert advisor().at_turn_end("s", Turn(steps=steps)) == ""


def test_an_agent_that_has_superseded_it_is_not_asked(archive, advisor):
    archive.commit(REDIS)
    assert warning(advisor(), edit("import redis"))
    record(archive.project, title="Redis without eviction", why="It has room now.", supersedes="CACHE-001")
    assert advisor().at_turn_end("s", Turn(steps=(edit("import redis"),))) == ""


@pytest.mark.parametrize(
    "text", ["not " * 50_000, "'" * 50_000, "<<A\n" * 20_000, "\udcff\0", "pip install '"]
)
def test_odd_input_draws_no_warning(archive, advisor, text):
    archive.commit(*HISTORY)
    assert not any(warning(advisor(), act) for act in (text, shell(text), edit(text)))
