"""The Claude Code plugin, installed from this checkout into the real client."""

import json
import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from historian.protocols.clients.claude_code import MATCHERS, PLUGIN_SERVER
from tests.support.claude import Claude, installed_tool, said_to_model
from tests.support.project import Project
from tests.support.scripted_anthropic import MockAnthropic, text, tool
from tests.support.sidecar import prompts, rows

CHECKOUT = Path(__file__).parents[2]
PLUGIN = CHECKOUT / "plugin"
TOOLS = "mcp__plugin_historian_historian"
# On a busy machine, `claude -p` would otherwise begin before the server is up.
AWAIT_SERVERS = {
    "MCP_CONNECTION_NONBLOCKING": "0",
    "MCP_CONNECT_TIMEOUT_MS": "120000",
    "MCP_TIMEOUT": "120000",
}
BRIEFING = "Historian keeps this repository's decision log"
DECISION = {"title": "Use SQLite", "area": "DB", "why": "One file."}


def claude_plugin(project, *arguments):
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    env = [f"{name}={os.environ[name]}" for name in ("PATH", "HOME")] + [f"{k}={v}" for k, v in quiet.items()]
    return project.run("env", "-i", *env, installed_tool("claude"), "plugin", *arguments).stdout


@pytest.fixture
def installed(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    claude_plugin(project, "marketplace", "add", str(CHECKOUT))
    claude_plugin(project, "install", "historian@historian")
    return project


def converse(project, prompt, *script):
    """The requests that the model got."""
    with MockAnthropic([*script, [text("Done.")]]) as api:
        claude = Claude(project, api)
        claude.env |= AWAIT_SERVERS
        claude.headless(prompt)
    return [request for request in api.requests if request.get("tools")]


def recording_tools(request):
    return [each["name"] for each in request["tools"] if each["name"].endswith("record_decision")]


@pytest.mark.slow
@pytest.mark.parametrize("folder", [CHECKOUT, PLUGIN], ids=["marketplace", "plugin"])
def test_it_validates(project, folder):
    assert "Validation passed" in claude_plugin(project, "validate", str(folder))


def test_it_keeps_in_step_with_the_package():
    hooks = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    expected = {event: tools.replace("mcp__historian", TOOLS) for event, tools in MATCHERS.items()}
    assert {event: groups[0].get("matcher", "") for event, groups in hooks.items()} == expected
    (server,) = json.loads((PLUGIN / ".mcp.json").read_text())["mcpServers"].values()
    assert [server["command"], *server["args"]] == PLUGIN_SERVER
    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == version


@pytest.mark.slow
def test_alone_it_briefs_and_records_and_init_then_commits_the_entry(installed):
    first, _ = converse(installed, "Pick a database.", [tool(f"{TOOLS}__record_decision", **DECISION)])
    assert said_to_model(first).count(BRIEFING) == 1
    assert [entry["id"] for entry in installed.entries()] == ["DB-001"]
    assert installed.git("status", "--porcelain", "--ignored") == ""
    installed.historian("init", "--client=claude-code")
    installed.commit("Store", {"db.py": ""})
    assert "DB-001 ACTIVE: Use SQLite" in installed.git("log", "-1", "--format=%B")


@pytest.mark.slow
@pytest.mark.parametrize("folder", [".", "src"])
def test_with_init_too_nothing_happens_twice(installed, folder):
    installed.write("src/app.py", "")
    installed.historian("init", "--client=claude-code")
    installed.historian("start")
    installed.wait_until_idle()
    first, _ = converse(Project(installed.root / folder), "List the files.", [tool("Bash", command="ls")])
    assert said_to_model(first).count(BRIEFING) == 1
    assert recording_tools(first) == ["mcp__historian__record_decision"]
    kinds = [kind for (kind,) in rows(installed, "SELECT type FROM events WHERE type != 'message'")]
    assert kinds[:5] == ["session_start", "prompt", "tool_start", "tool_end", "turn_end"]


@pytest.mark.slow
def test_the_commands(installed):
    installed.historian("record", "Use SQLite", "--area=DB", "--why=One file.")
    installed.historian("start")
    search = tool(f"{TOOLS}__search_decisions", query="SQLite")
    asked, found = converse(installed, "/historian:why SQLite?", [search])
    assert "The user asks why: SQLite?" in said_to_model(asked) and "DB-001 ACTIVE" in said_to_model(found)
    assert "`correct_decision`" in said_to_model(converse(installed, "/historian:review")[0])
    asked, shown = converse(installed, "/historian:summary", [tool("Bash", command="historian summary")])
    assert "Run `historian summary`" in said_to_model(asked) and "Decision: DB-001" in said_to_model(shown)
    converse(installed, "/historian:pause")
    assert "paused" in installed.historian("status").stdout.lower() and len(prompts(installed)) == 3


@pytest.mark.parametrize(("on_path", "advice"), [(True, "historian init"), (False, "on PATH")])
def test_a_missing_step_is_named_once_and_fails_no_hook(project, tmp_path, on_path, advice):
    for program in ("git", "grep", "sh"):
        (tmp_path / program).symlink_to(shutil.which(program))
    path = f"{tmp_path}:{Path(sys.executable).parent}" if on_path else str(tmp_path)
    env = {"PATH": path, "CLAUDE_PROJECT_DIR": str(project.root), "CLAUDE_PLUGIN_DATA": str(tmp_path)}
    first, second, forwarded = (
        project.run("sh", f"{PLUGIN}/hooks/{script}.sh", env=env)
        for script in ("advise", "advise", "forward")
    )
    assert advice in json.loads(first.stdout)["systemMessage"]
    assert second.stdout + forwarded.stdout + forwarded.stderr == ""


def test_a_sessions_start_renews_the_shortcut_that_its_other_hooks_take(project, tmp_path):
    def forward(path, event, *moment, **fields):
        env = {**os.environ, "CLAUDE_PROJECT_DIR": str(project.root), "CLAUDE_PLUGIN_DATA": str(tmp_path)}
        payload = json.dumps({"hook_event_name": event, "session_id": "s", **fields})
        script = f"{PLUGIN}/hooks/forward.sh"
        return project.run("sh", script, "1", *moment, input=payload, env=env | {"PATH": path}).stdout

    project.historian("start")
    (tmp_path / "shortcut.sh").write_text("/an/installation/that/is/gone || true\n")
    assert BRIEFING in forward(f"{Path(sys.executable).parent}:{os.defpath}", "SessionStart", "start")
    forward(os.defpath, "UserPromptSubmit", prompt="With no command on PATH")
    assert prompts(project) == ["With no command on PATH"]


@pytest.mark.slow
@pytest.mark.parametrize("wiring", ["plugin", "init"])
def test_planning_records_without_a_dialog_and_the_exit_names_the_entry(installed, wiring):
    if wiring == "init":
        installed.historian("init", "--client=claude-code")
    tools = TOOLS if wiring == "plugin" else "mcp__historian"
    script = [[tool(f"{tools}__record_decision", **DECISION)], [text("It is planned.")]]
    with MockAnthropic(script) as api, Claude(installed, api).interactive("plan") as claude:
        installed.wait_until_idle()
        claude.enter("Pick a database.")
        claude.wait_for("It is planned.")
        installed.historian("stop")  # the slower way, in the little time that a hook has at exit
        claude.enter("/exit")
        screen = claude.wait_for("[exited]")
    assert screen.count("Historian: still pending: DB-001.") == 1 and "failed" not in screen


@pytest.mark.slow
def test_its_tools_follow_the_agent_into_a_work_tree(installed):
    record = tool(f"{TOOLS}__record_decision", **DECISION)
    converse(installed, "Pick a database.", [tool("EnterWorktree", name="spike")], [record])
    assert [stored.owner.branch for stored in installed.workspace().ledger.pending()] == ["worktree-spike"]
