"""Cursor and Copilot, through their own settings, through Claude Code's, and through both at once."""

import json

import pytest

from tests.clients.payloads import Copilot, Cursor
from tests.support.sidecar import rows
from tests.support.tiers import first_quick

WALL = (
    "OAuth redirect URLs don't work with iOS deep links, so I'm dropping OAuth and switching to magic links."
)
WHY = "Its workers leak file handles."
CONTEXT = {Cursor: "additional_context", Copilot: "additionalContext"}
PERMISSION = {Cursor: "permission", Copilot: "permissionDecision"}

both_clients = pytest.mark.parametrize("client", [Cursor, Copilot], ids=lambda c: c.name)
every_route = pytest.mark.parametrize("route", first_quick("own", "borrowed", "both"))


def wire(project, client, route, running=True):
    names = {"own": [client.name], "borrowed": ["claude-code"], "both": [client.name, "claude-code"]}[route]
    project.historian("init", *(f"--client={name}" for name in names))
    if running:
        project.historian("start")
        project.wait_until_idle()
    return client(project.root)


def record_dead_end(project):
    project.historian(
        "record", "Celery for background jobs", "--status=BACKTRACKED", "--area=JOBS", "--why", WHY
    )


@both_clients
@every_route
def test_a_session_is_briefed_captured_guarded_and_checked_once(project, client, route):
    record_dead_end(project)
    agent = wire(project, client, route)
    assert "Historian keeps this repository's decision log" in agent.send(agent.start())[CONTEXT[client]]
    agent.send(agent.prompt("Send the mail later."))
    assert agent.send(agent.failed_shell("pytest", "1 failed")) == {}
    assert WHY in agent.send(agent.after_shell("pip install celery"))[CONTEXT[client]]
    assert agent.send(agent.before_shell("ls")) == {}  # to allow it would override the user's own rules
    assert agent.send(agent.before_shell("ls")) == {}
    assert "go against JOBS-001" in str(agent.send(*agent.stop("It is sent later now.")))

    stored = [
        json.loads(body) for (body,) in rows(project, "SELECT body FROM events WHERE type != 'message'")
    ]
    assert [(each["type"], each.get("call", {}).get("command")) for each in stored] == [
        ("session_start", None),
        ("prompt", None),
        ("tool_end", "pytest"),
        ("tool_end", "pip install celery"),
        ("tool_start", "ls"),
        ("tool_start", "ls"),
        ("turn_end", None),
    ]
    assert stored[2]["call"]["ok"] is False and {each["client"] for each in stored} == {client.name}
    assert "dev@example.com" not in json.dumps(stored)
    assert project.historian("doctor").stdout == "Nothing is wrong.\n"


@both_clients
def test_the_briefing_comes_once_before_any_sidecar_runs(project, client):
    agent = wire(project, client, "both", running=False)
    assert "decision log" in agent.send(agent.start())[CONTEXT[client]]


@both_clients
@every_route
def test_a_commit_of_unreviewed_entries_asks_the_user(project, client, route):
    agent = wire(project, client, route)
    agent.send(agent.start(), agent.prompt("Commit it."))
    project.historian("record", "Use SQLite", "--area=DB", "--why=One file.", env={"CURSOR_AGENT": "1"})
    answer = agent.send(agent.before_shell("git commit -am Store"))
    if (client, route) == (Cursor, "borrowed"):  # only Cursor's own shell hook can ask
        assert answer == {}
    else:
        assert answer[PERMISSION[client]] == "ask" and "Use SQLite" in str(answer)


def backtrack(agent, **how):
    agent.send(
        agent.start(), agent.prompt("Add sign-in."), agent.after_edit("auth.py", "pass", "import oauth")
    )
    agent.send(agent.after_edit("auth.py", "import oauth", "import magic_links"))
    return agent.send(*agent.stop(WALL, **how))


@pytest.mark.parametrize("route", first_quick("own", "both"))
def test_cursor_is_asked_about_a_backtrack_and_the_follow_up_is_not_taken_for_the_user(project, route):
    agent = wire(project, Cursor, route)
    question = backtrack(agent)["followup_message"]
    assert "OAuth" in question
    assert agent.send(agent.prompt(question), *agent.stop(WALL, loops=1)) == {}
    assert rows(project, "SELECT count(*) FROM events WHERE type = 'prompt'") == [(1,)]


@pytest.mark.slow
def test_cursor_is_not_started_again_after_the_user_stopped_it(project):
    assert backtrack(wire(project, Cursor, "own"), status="aborted") == {}


@every_route
def test_copilot_is_asked_about_a_backtrack(project, route):
    answer = backtrack(wire(project, Copilot, route))
    assert answer["decision"] == "block" and "OAuth" in answer["reason"]


@pytest.mark.slow
def test_cursor_hears_a_warning_about_a_prompt_after_the_first_tool(project):
    """Its prompt hook cannot add context."""
    record_dead_end(project)
    agent = wire(project, Cursor, "own")
    agent.send(agent.start(), agent.prompt("Let's use Celery for the background jobs."))
    assert WHY in agent.send(agent.after_shell("ls"))[CONTEXT[Cursor]]
    assert agent.send(agent.after_shell("ls")) == {}
