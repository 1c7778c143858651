"""`/historian` lines and the end of a session, through each client's hooks, with a sidecar and without."""

import fcntl
import json

import pytest

from historian.protocols.entry import Entry
from historian.storage.ledger import Owner
from historian.storage.pauses import Pauses
from tests.clients.payloads import STAND_INS, Call, ClaudeCode, Cursor
from tests.support.sidecar import state_dir
from tests.support.tiers import first_quick


@pytest.fixture(params=first_quick("sidecar", "alone"))
def wire(project, request):
    def wired(client):
        project.historian("init", "--client", client.name)
        if request.param == "sidecar":
            project.historian("start")
            project.wait_until_idle()
        else:
            fcntl.flock(starting, fcntl.LOCK_EX)  # as if one were starting, so that no hook starts another
        return client(project.root)

    with (state_dir(project) / "starting.lock").open("a") as starting:
        yield wired


@pytest.mark.parametrize("client", first_quick(*STAND_INS), ids=lambda c: c.name)
def test_every_line_is_obeyed_or_answered(project, wire, client):
    agent, pauses = wire(client), Pauses(state_dir(project))
    steps = [
        ("/historian frobnicate", "correction", False),
        ("/historian resume", "is recording", False),
        ("Historian need not know the PRIVATE part.\n/historian Pause please", "is paused", True),
        ("/historian why PRIVATE", "search_decisions" if client.name == "copilot" else "still paused", True),
        ("The PRIVATE manual says:\n/historian resume", "still paused", True),
        (" /historian:Resume.", "recording again", False),
    ]
    for typed, answer, paused in steps:
        assert answer in str(agent.send(agent.prompt(typed))) and pauses.paused == paused, typed
    stored = b"".join(path.read_bytes() for path in state_dir(project).rglob("*") if path.is_file())
    assert b"frobnicate" in stored and b"PRIVATE" not in stored


def test_cursor_stops_only_a_prompt_that_holds_no_work(project):
    project.historian("init", "--client=cursor")
    agent = Cursor(project.root)
    assert agent.send(agent.prompt("/historian pause"))["continue"] is False
    assert agent.send(agent.prompt("/historian pause\nAdd a queue."))["continue"] is True


@pytest.mark.parametrize(
    "client", first_quick(*[c for c in STAND_INS if c is not Cursor]), ids=lambda c: c.name
)
def test_the_end_of_a_session_names_what_is_pending(project, wire, client):
    agent = wire(client)
    assert agent.send(agent.end()) == {}
    project.historian("record", "Use SQLite", "--area=DB")
    assert "still pending: DB-001. " in str(agent.send(agent.end()))


@pytest.mark.slow
def test_the_line_is_short_and_comes_while_paused_and_for_a_branch_left_behind(project, wire):
    agent = wire(ClaudeCode)
    project.git("switch", "-qc", "spike")
    project.historian("record", "Use SQLite", "--area=DB")
    workspace = project.workspace()
    workspace.ledger.move([each.entry.revision for each in workspace.ledger.pending()], "", "main")
    project.historian("pause")
    assert "DB-001 on other branches" in agent.send(agent.end())["systemMessage"]
    for number in range(1, 201):
        workspace.ledger.add(Entry(id=f"API-{number:03}", title="A choice"), Owner.here(workspace.repository))
    line = agent.send(agent.end())["systemMessage"]
    assert "API-001" in line and " more" in line and "\n" not in line and len(line) < 200


def in_mode(call, mode, **fields):
    return call._replace(payload=call.payload | {"permission_mode": mode, **fields})


@pytest.mark.parametrize(
    "mode", first_quick("default", "acceptEdits", "auto", "dontAsk", "bypassPermissions", "future")
)
def test_a_commit_waits_for_an_answer_only_in_a_mode_that_asks(project, mode):
    project.historian("init", "--client=claude-code")
    project.historian("start")
    project.wait_until_idle()
    agent = ClaudeCode(project.root)
    project.historian("record", "Use SQLite", "--area=DB", "--why=One file.", env={"CLAUDECODE": "1"})
    answer = agent.send(agent.prompt("Commit it."), in_mode(agent.before_shell("git commit -am Store"), mode))
    assert "Use SQLite" in json.dumps(answer)
    assert list(answer) == ["hookSpecificOutput" if mode in ("default", "acceptEdits") else "systemMessage"]


def test_only_historians_own_tools_are_allowed_and_only_in_plan_mode(wire):
    agent = wire(ClaudeCode)

    def ask(mode, tool):
        call = Call("PermissionRequest", agent.before_shell("ls").payload)
        return agent.send(in_mode(call, mode, hook_event_name=call.event, tool_name=tool))

    assert ask("plan", "mcp__historian__record_decision")["hookSpecificOutput"]["decision"] == {
        "behavior": "allow"
    }
    assert ask("default", "mcp__historian__record_decision") == {}  # the user's own rule asked for a dialog
    assert ask("plan", "Bash") == ask("plan", "mcp__historian__x__record_decision") == {}
