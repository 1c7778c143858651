"""The real clients in a clone whose wiring is committed, with and without Historian on PATH."""

import pytest

from tests.clients.test_plugin import CHECKOUT, DECISION, claude_plugin, recording_tools
from tests.support.agents import Codex, Copilot, Gemini, OpenCode
from tests.support.claude import Claude, said_to_model
from tests.support.scripted_anthropic import MockAnthropic, text, tool
from tests.support.sidecar import prompts
from tests.support.team import WITH_HISTORIAN, WITHOUT_HISTORIAN, clone_of, share

pytestmark = pytest.mark.slow

BRIEFING = "Historian keeps this repository's decision log"
COMMIT = "touch db.py && git add -A && git commit -m Store"
WELCOME, ADVICE = "this project keeps a decision log", "This project keeps its decisions"

every_other = pytest.mark.parametrize("client", [Codex, Gemini, OpenCode, Copilot], ids=lambda c: c.name)


@pytest.fixture(autouse=True)
def with_historian(monkeypatch):
    monkeypatch.setenv("PATH", WITH_HISTORIAN)


@pytest.mark.parametrize("also", ["nothing", "plugin", "init"])
def test_a_headless_claude_code_commits_its_entry_and_nothing_comes_twice(project, also):
    share(project, "claude-code")
    mate = clone_of(project)
    if also == "plugin":
        claude_plugin(mate, "marketplace", "add", str(CHECKOUT))
        claude_plugin(mate, "install", "historian@historian")
    if also == "init":
        mate.historian("config", "judge", "agent")
        mate.historian("init")
    script = [[tool("mcp__historian__record_decision", **DECISION)], [tool("Bash", command=COMMIT)]]
    with MockAnthropic([*script, [text("Done.")]]) as api:
        Claude(mate, api).headless("Pick a database.")
    first = next(request for request in api.requests if request.get("tools"))
    assert said_to_model(first).count(BRIEFING) == 1
    assert recording_tools(first) == ["mcp__historian__record_decision"]
    assert not any("haiku" in request["model"] for request in api.requests)
    mate.wait_until_idle()
    assert prompts(mate) == ["Pick a database."] and mate.git("status", "--porcelain") == ""
    assert [entry.title for entry in mate.committed_file()] == ["Use SQLite"]


@pytest.mark.parametrize(
    ("path", "said"), [(WITH_HISTORIAN, WELCOME), (WITHOUT_HISTORIAN, ADVICE)], ids=["with", "without"]
)
def test_claude_code_tells_a_teammate_once_and_shows_no_fault(project, monkeypatch, path, said):
    share(project, "claude-code")
    mate, screens = clone_of(project), []
    monkeypatch.setenv("PATH", path)
    for _ in range(2):
        script = [[tool("Bash", command="ls")], [text("All done.")]]
        with MockAnthropic(script) as api, Claude(mate, api).interactive() as claude:
            claude.enter("Look around.")
            screens.append(claude.wait_for("All done."))
            claude.enter("/mcp")
            screens.append(claude.wait_for("✔ historian"))
    assert [screen.count(said) for screen in screens[::2]] == [1, 0]
    assert not any(word in "".join(screens).lower() for word in ("error", "failed"))
    assert mate.git("status", "--porcelain") == ""


@every_other
def test_another_client_gives_a_teammate_historian(project, client):
    share(project, "claude-code", client.name)
    mate = clone_of(project)
    agent = client(mate)
    script = [[agent.historian("record_decision", **DECISION)], [text("All done.")]]
    with agent.model(script), agent.interactive() as terminal:
        if client is Gemini:  # it takes a prompt while the session's first hook is still running
            terminal.wait_for(WELCOME)
        terminal.enter("Pick a database.")
        terminal.wait_for(WELCOME)
        terminal.wait_for("All done.")
    assert agent.heard()[0].count(BRIEFING) == 1
    mate.wait_until_idle()
    mate.commit("Store", {"db.py": ""})
    assert prompts(mate) == ["Pick a database."] and mate.git("status", "--porcelain") == ""
    assert [entry.title for entry in mate.committed_file()] == ["Use SQLite"]
    mate.historian("init", f"--client={client.name}")
    assert mate.historian("doctor").stdout == "Nothing is wrong.\n"


@every_other
def test_another_client_without_historian_says_so_and_shows_no_fault(project, client, monkeypatch):
    share(project, "claude-code", client.name)
    monkeypatch.setenv("PATH", WITHOUT_HISTORIAN)
    mate = clone_of(project)
    agent = client(mate)
    with agent.model([[agent.shell("ls")], [text("All done.")]]), agent.interactive() as terminal:
        terminal.enter("Look around.")
        terminal.wait_for(ADVICE)
        screen = terminal.wait_for("All done.")
    assert not any(word in screen.lower() for word in ("error", "failed", "issues detected"))
    assert mate.git("status", "--porcelain") == ""
