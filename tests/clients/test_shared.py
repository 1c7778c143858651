"""`init --shared`, as its author, a teammate, and someone without Historian meet it."""

import asyncio
import json
import sys
from pathlib import Path

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from historian.install import origin, welcome
from tests.clients.payloads import STAND_INS, ClaudeCode, Codex, Gemini
from tests.clients.test_own_settings import saved_copy
from tests.clients.test_plugin import PLUGIN
from tests.clients.test_wiring import EVERY_FILE, THEIR_HOOK
from tests.support.project import Project
from tests.support.sidecar import eventually, prompts
from tests.support.team import WITH_HISTORIAN, WITHOUT_HISTORIAN, clone_of, share
from tests.support.tiers import first_quick
from tests.support.wired import files_under


class SharedClaude(ClaudeCode):
    settings = ".claude/settings.json"


CLIENTS = [SharedClaude, *STAND_INS[1:]]
NAMES = [client.name for client in CLIENTS]
BRIEFING = "Historian keeps this repository's decision log"
SERVER = {"mcpServers": {"db": {"command": "db"}}}


@pytest.fixture(autouse=True)
def with_historian(monkeypatch):
    monkeypatch.setenv("PATH", WITH_HISTORIAN)


def status(project):
    return project.git("status", "--porcelain", "--untracked-files=all")


def tools_served(project):
    server = json.loads(project.read(".mcp.json"))["mcpServers"]["historian"]
    parameters = StdioServerParameters(command=server["command"], args=server["args"], cwd=project.root)

    async def ask():
        async with stdio_client(parameters, sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            return [tool.name for tool in (await session.list_tools()).tools]

    return asyncio.run(ask())


@pytest.mark.parametrize("init_first", [False, True])
def test_what_it_says_to_commit_is_all_there_is_and_holds_nothing_of_this_machine(project, init_first):
    if init_first:
        project.historian("init", *(f"--client={name}" for name in NAMES))
    share(project, *NAMES)
    committed = project.git("show", "HEAD")
    assert all(client.settings in committed for client in CLIENTS) and status(project) == ""
    assert not any(str(path) in committed for path in (sys.prefix, project.root, Path.home(), PLUGIN.parent))
    assert project.historian("config", "judge").stdout == "client\n" and "judge" not in committed
    assert project.git("ls-files", "--cached", "--ignored", "--exclude-standard") == ""

    again = project.historian("init", "--shared").stdout
    assert "nothing changed" in again and "committed already" in again
    assert status(project) == "" and "Nothing is wrong" in project.historian("doctor").stdout


def test_settings_stay_and_uninstall_shared_takes_out_only_historians(project):
    theirs = {path.replace(".local", ""): text for path, text in EVERY_FILE.items()}
    project.commit("Settings", theirs)
    share(project, *NAMES)
    for path, text in theirs.items():
        assert all(kept in project.read(path) for kept in ("say done", '"db"', "Ours") if kept in text)
    assert "Commit that" in project.historian("uninstall", "--shared").stdout
    assert not any("historian" in project.read(path) for path in theirs)
    assert all(kept in project.read(Gemini.settings) for kept in ("say done", "Ours", "the end"))
    project.git("add", "-A")
    assert project.git("ls-files").split() == sorted(["README.md", *theirs])


def test_it_warns_of_own_settings_and_gets_past_an_ignore_rule(project):
    project.commit("Ignore", {".gitignore": ".claude/\n"})
    project.write(".mcp.json", json.dumps(SERVER))
    assert "Read .mcp.json first" in share(project, "claude-code")
    assert SharedClaude.settings in project.git("ls-files") and "local" not in project.git("ls-files")


def test_a_broken_file_stops_it_before_anything_changes(project):
    project.write(SharedClaude.settings, "{oops")
    before = files_under(project.root)
    done = project.historian("init", "--shared", "--client=codex", "--client=claude-code", check=False)
    assert done.returncode == 1 and SharedClaude.settings in done.stderr
    assert files_under(project.root) == before


@pytest.mark.parametrize("client", first_quick(*CLIENTS), ids=lambda c: c.name)
def test_a_teammate_needs_no_init_and_gets_no_model(project, client):
    share(project, client.name)
    mate = clone_of(project)
    agent = client(mate.root)
    said = [json.dumps(agent.send(call)) for call in (agent.start(), agent.prompt("Hello."), agent.start())]
    assert BRIEFING in said[0]
    assert "".join(said).count(welcome.TEXT) == (client.name != "cursor")  # its hooks cannot tell the user
    eventually(lambda: (mate.workspace().repository.state_dir / "address").exists())
    mate.wait_until_idle()
    assert prompts(mate) == ["Hello."]

    mate.historian("record", "Use SQLite", "--area=DB", "--why=One file.")
    mate.commit("Store", {"db.py": ""})
    assert [entry.title for entry in mate.committed_file()] == ["Use SQLite"] and status(mate) == ""
    shown = json.loads(mate.historian("status", "--json").stdout)
    assert (shown["clients"], shown["unwired"], shown["judge"]) == ([client.name], [], "agent")
    assert mate.historian("doctor").stdout == "Nothing is wrong.\n"


@pytest.mark.parametrize("client", CLIENTS, ids=lambda c: c.name)
def test_without_historian_it_only_says_once_how_to_install_it(project, client, monkeypatch):
    monkeypatch.setattr(origin, "address", lambda: "https://example.com/tools/historian.git")
    share(project, client.name)
    monkeypatch.setenv("PATH", WITHOUT_HISTORIAN)
    mate = clone_of(project)
    agent = client(mate.root)
    (advice,) = (text for text in agent.send(agent.start()).values() if "install" in text)
    assert "clone https://example.com/tools/historian.git and" in advice
    calls = [agent.start(), agent.prompt("Hello."), agent.before_shell("ls"), *agent.stop("Done.")]
    assert not any(map(agent.send, calls)) and mate.git("status", "--porcelain", "--ignored") == ""


def test_the_server_has_tools_only_where_historian_is_on(project, monkeypatch):
    share(project, "claude-code")
    mate = clone_of(project)
    assert "record_decision" in tools_served(mate)
    mate.historian("uninstall")
    assert tools_served(mate) == []
    monkeypatch.setenv("PATH", WITHOUT_HISTORIAN)
    assert tools_served(clone_of(project, "other")) == []
    assert "record_decision" in tools_served(project)  # `init` has said where it is


def test_a_teammates_commands_leave_the_teams_files_alone(project):
    share(project, *NAMES)
    mate = clone_of(project)
    every = [f"--client={name}" for name in NAMES]
    for command in (
        ["init"],
        ["init", *every],
        ["doctor", "--fix"],
        ["config", "judge", "agent"],
        ["status"],
    ):
        mate.historian(*command)
        assert status(mate) == ""
    mate.git("worktree", "add", "-q", "../second")
    assert status(Project(mate.root.parent / "second")) == ""
    assert "uninstall --shared" in mate.historian("uninstall").stdout and status(mate) == ""


def test_one_teammate_opts_out_and_in_again(project):
    share(project, "gemini", "codex")
    mate = clone_of(project)
    gemini, codex = Gemini(mate.root), Codex(mate.root)
    assert "is off in this clone" in mate.historian("uninstall").stdout
    assert gemini.send(gemini.start()) == {} and not (mate.root / ".git/hooks/pre-commit").exists()
    mate.historian("init")
    mate.historian("uninstall", "--client=codex")
    assert codex.send(codex.start()) == {} and BRIEFING in json.dumps(gemini.send(gemini.start()))


def test_personal_hooks_and_the_plugin_do_not_fire_as_well(project, tmp_path):
    share(project, "claude-code")
    project.git("worktree", "add", "-q", "../second")
    (tmp_path / "second" / ClaudeCode.settings).unlink()  # Claude Code reads the first work tree's too
    for root in (project.root, tmp_path / "second"):
        assert SharedClaude(root).send(SharedClaude(root).start()) == {}
    mate = clone_of(project)
    mate.write(ClaudeCode.settings, THEIR_HOOK.replace("say done", "historian init --client claude-code"))
    agent = SharedClaude(mate.root)
    env = {"CLAUDE_PROJECT_DIR": str(mate.root), "CLAUDE_PLUGIN_DATA": str(tmp_path)}
    for script in ("advise", "forward"):
        payload = json.dumps(agent.start().payload)
        assert mate.run("sh", f"{PLUGIN}/hooks/{script}.sh", input=payload, env=env).stdout == ""
    assert BRIEFING in json.dumps(agent.send(agent.start()))


def test_a_pull_replaces_personal_wiring_and_an_older_branch_gets_it_back(project, monkeypatch):
    mate = clone_of(project)
    mate.historian("init", "--client=gemini", "--client=claude-code")
    share(project, "gemini", "claude-code")
    monkeypatch.setenv("PATH", WITHOUT_HISTORIAN)
    assert "historian:" not in mate.run("git", "pull", "-q").stderr
    agent = Gemini(mate.root)
    assert BRIEFING in json.dumps(agent.send(agent.start()))
    mate.historian("init")
    assert "put back" in mate.run("git", "switch", "-qc", "older", "HEAD~").stderr
    assert sys.prefix in mate.read(Gemini.settings) and status(mate) == ""
    assert mate.run("git", "switch", "-q", "main").stderr == ""
    mate.historian("uninstall")
    assert status(mate) == ""


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_own_settings_that_a_pull_replaces_are_kept(project, how):
    mate = clone_of(project)
    mate.write(Gemini.settings, json.dumps(SERVER))
    mate.historian("init", "--client=gemini")
    mate.commit("Mine", {"mine.py": ""})
    share(project, "gemini")
    said = mate.run("git", "pull", "-q", "--no-edit", how).stderr
    said += mate.historian("init").stdout if how == "--rebase" else ""  # hooks wait during a rebase
    assert json.loads(saved_copy(said)) == SERVER and status(mate) == ""


def test_a_clone_that_never_ran_init_gets_no_files_on_an_older_branch(project):
    share(project, "gemini")
    mate = clone_of(project)
    Gemini(mate.root).send(Gemini(mate.root).start())
    assert mate.run("git", "switch", "-qc", "older", "HEAD~").stderr == ""
    assert not (mate.root / ".gemini").exists()


def test_a_folder_that_looks_like_a_git_directory_is_not_trusted(project):
    share(project, "codex")
    project.git("init", "-q", "--bare", "data")
    project.write("data/historian/shared.sh", "touch ran; exit")
    data = Project(project.root / "data")
    if not data.run("git", "-c", "safe.bareRepository=explicit", "rev-parse", check=False).returncode:
        pytest.skip("this git is older than that setting")
    data.run("sh", "-c", Codex(project.root).command("Stop"))
    assert not (data.root / "ran").exists()


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("https://me:secret@example.com/a/b.git?token=secret", "https://example.com/a/b.git"),
        ("git@example.com:a/b.git", "ssh://git@example.com/a/b.git"),
        ("ssh://me@example.com:2222/a/b", "ssh://example.com:2222/a/b"),
        ("https://example.com/a/$(b)", ""),
        ("https://localhost/a", ""),
        ("https://192.0.2.1/a", ""),
        ("file:///home/me/b", ""),
        ("/home/me/b", ""),
    ],
)
def test_only_an_address_that_others_can_use_is_committed(remote, address):
    assert origin.for_others(remote) == address
