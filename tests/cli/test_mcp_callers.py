"""An MCP call is answered in the work tree, session and turn of the hook that announced it."""

import asyncio
import os
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters

from historian.cli.scripted_client import ScriptedClient
from historian.protocols.events import Event
from historian.protocols.turns import ToolCall
from historian.storage.spool import Spool
from tests.cli.test_read_only import Sandbox
from tests.support.project import Project
from tests.support.sidecar import rows, state_dir

pytestmark = pytest.mark.slow


@pytest.fixture
def spike(project, tmp_path):
    project.historian("init", "--client", "claude-code")
    project.git("worktree", "add", "-q", "-b", "spike", str(tmp_path / "spike"))
    return Project(tmp_path / "spike")


def announce(agent, call_id, folder):
    agent.hook(
        "PreToolUse",
        tool_name="mcp__historian__record_decision",
        tool_input={},
        tool_use_id=call_id,
        cwd=str(folder),
    )


def answers(project, *calls, launcher=()):
    program, *words = [*launcher, sys.executable, "-I", "-m", "historian", "mcp"]
    server = StdioServerParameters(command=program, args=words, cwd=project.root, env=dict(os.environ))
    said = []

    async def play():
        async with Client(server) as client:
            for call_id, name, arguments in calls:
                meta = {"claudecode/toolUseId": call_id} if call_id else None
                said.append((await client.call_tool(name, arguments, meta=meta)).content[0].text)

    asyncio.run(play())
    return said


def recording(call_id, title):
    return call_id, "record_decision", {"title": title, "area": "DB"}


def places(project):
    pending = project.workspace().ledger.pending()
    return {s.entry.title: (s.owner.branch, s.entry.session, s.entry.turn) for s in pending}


def test_each_call_goes_where_its_agent_stands(project, spike, tmp_path):
    project.historian("start")
    first, second = ScriptedClient(project.root, os.environ), ScriptedClient(project.root, os.environ)
    first.prompt("Try Redis.")
    second.prompt("Try Kafka.")
    (first_turn,), (second_turn,) = rows(project, "SELECT id FROM events WHERE type = 'prompt' ORDER BY seq")
    announce(first, "one", spike.root)
    announce(first, "away", tmp_path)
    announce(second, "two", spike.root)
    *_, there, here = answers(
        project,
        recording("one", "Use Redis"),
        recording("two", "Use Kafka"),
        recording("away", "Use Flask"),
        recording("unknown", "Use Vue"),
        recording("", "Use Go"),
        ("one", "search_decisions", {}),
        ("", "search_decisions", {}),
    )
    found = places(project)
    assert found["Use Redis"] == ("spike", first.session, first_turn)
    assert found["Use Kafka"] == ("spike", second.session, second_turn)
    assert [found[title][0] for title in ("Use Flask", "Use Vue", "Use Go")] == ["main"] * 3
    assert "Use Redis" in there and "Use Redis" not in here and "Use Go" in here
    assert "Use Redis" in spike.read("DECISIONS.md") and "Use Redis" not in project.read("DECISIONS.md")


def test_the_hook_may_still_be_in_the_spool(project, spike):
    spike.write("src/app.py", "")
    spool, common = Spool(state_dir(project)), {"session": "s1", "cwd": str(spike.root / "src")}
    spool.add(Event(type="prompt", id="turn-1", **common))
    spool.add(Event(type="tool_start", call=ToolCall(kind="historian"), call_id="one", **common))
    answers(project, recording("one", "Use Redis"))
    assert places(project) == {"Use Redis": ("spike", "s1", "turn-1")}


def test_in_a_read_only_sandbox_the_entry_is_left_in_that_work_trees_log(project, spike):
    if not shutil.which("unshare") or Sandbox(project.root).run("true", check=False).returncode:
        pytest.skip("this system does not allow a read-only mount in a namespace of one's own")
    project.historian("start")
    announce(ScriptedClient(project.root, os.environ), "one", spike.root)
    project.historian("stop")
    launcher = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro .git .git && exec "$@"', "sh"]
    (said,) = answers(project, recording("one", "Use Redis"), launcher=launcher)
    assert "read-only" in said and "Use Redis" in spike.read("DECISIONS.md")
    assert "Use Redis" not in project.read("DECISIONS.md")
