"""Context on words and warnings on evidence, with no embedding model."""

import pytest

from historian.advice import lookup
from historian.protocols.turns import ToolCall, Turn
from tests.advice.acts import advice_on, edit, record, shell, warning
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


def test_words_reach_the_agent_and_only_evidence_the_user(archive, advisor):
    archive.commit(*HISTORY)
    watching = advisor()
    told = [(id_, act, advice_on(watching, act, str(act))) for id_, act in BROUGHT_BACK]
    assert [act for id_, act, advice in told if id_ not in advice.for_agent] == []
    for _, act, advice in told:
        assert bool(advice.for_user) == (not isinstance(act, str) and act.kind != "plan"), act
    assert [act for act in LEFT_ALONE if warning(watching, act, str(act))] == []


def test_questions_and_pasted_output_are_not_put_to_a_judge(archive, advisor):
    archive.commit(*HISTORY)
    pasted = (
        "Why is this failing?\n2026-01-02 10:00 cache sessions in Redis\n```\ncache sessions in Redis\n```"
    )
    assert advisor().on_prompt("s", pasted)[:3] == ("", "", [])
    assert not advisor().on_prompt("s", LEFT_ALONE[0]).doubted
    assert advisor().on_prompt("s", "Cache sessions in Redis.").doubted == [f"{REDIS.key} {REDIS.revision}"]


def test_context_uses_up_neither_a_closer_match_nor_the_warning(archive, advisor):
    archive.commit(REDIS)
    watching = advisor()
    assert "CACHE-001" in watching.on_prompt("s", "Why was the session cache in Redis?").for_agent
    assert "abandoned" in watching.on_prompt("s", "Cache sessions in Redis.").for_agent
    assert not watching.on_prompt("s", "Cache sessions in Redis.").for_agent
    assert warning(watching, shell("pip install redis"))


def test_a_long_history_that_is_not_indexed_yet_leaves_the_advice_incomplete(archive, advisor, monkeypatch):
    archive.commit(*HISTORY)
    monkeypatch.setattr(lookup, "QUICK_CHANGES", 0)
    archive.history()
    early = archive.project.workspace().advisor
    assert not (early.is_ready() or early.on_tool("s", shell("pip install redis")).is_complete)
    advisor()
    assert early.is_ready() and warning(early, shell("pip install redis"))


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
        patch.setattr(lookup.Lookup, "_rows", None)  # filing any of them again would fail
        assert "CLI-001" in warning(advisor(), shell("pip install docopt"))
    for file in files:
        file.unlink()
    (archive.project.root / ".git/historian/cache.db").write_bytes(b"rubbish" * 1000)
    assert "CACHE-001" in warning(advisor(), shell("pip install redis"))


def test_both_are_told_what_was_tried_why_it_failed_and_in_which_commit(archive, advisor):
    commit = archive.commit(REDIS)[:7]
    for_agent, for_user, *_ = advisor().on_tool("s", shell("npm install redis"))
    assert for_agent.split("\n")[1] == (
        f'- CACHE-001 (commit {commit}): "Redis for the session cache" was tried and abandoned.'
        ' Reason: "Eviction logged users out." Instead: "A PostgreSQL table." The change depends on "redis".'
    )
    assert for_user == (
        f'Historian: we tried "Redis for the session cache" in CACHE-001 (commit {commit}):'
        " Eviction logged users out. (/historian dismiss or retry)"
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
    assert advisor().guard.at_turn_end("s", turn) == ""  # it was never warned
    warning(advisor(), shell("pip install redis"))
    assert advisor().guard.at_turn_end("s", Turn(steps=(edit("import os"),))) == ""
    assert "supersedes=CACHE-001" in advisor().guard.at_turn_end("s", turn)
    assert advisor().guard.at_turn_end("s", turn) == ""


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
    assert advisor().guard.at_turn_end("s", Turn(steps=steps)) == ""


def test_an_agent_that_has_superseded_it_is_not_asked(archive, advisor):
    archive.commit(REDIS)
    assert warning(advisor(), edit("import redis"))
    record(archive.project, title="Redis without eviction", why="It has room now.", supersedes="CACHE-001")
    assert advisor().guard.at_turn_end("s", Turn(steps=(edit("import redis"),))) == ""


@pytest.mark.parametrize(
    "text", ["not " * 50_000, "'" * 50_000, "<<A\n" * 20_000, "\udcff\0", "pip install '"]
)
def test_odd_input_draws_no_warning(archive, advisor, text):
    archive.commit(*HISTORY)
    assert not any(warning(advisor(), act) for act in (text, shell(text), edit(text)))
