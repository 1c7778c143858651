"""Git beside a coding agent, through the hooks that `init` installed and the real sidecar."""

import os
import shlex
import sys

import pytest

from historian.cli.scripted_client import HookAnswer, ScriptedClient
from historian.protocols.pull_request_section import END, START
from tests.support.wired import Wired

HISTORIAN = shlex.join([sys.executable, "-I", "-m", "historian"])


@pytest.fixture
def live(project):
    repo = Wired(project.root)
    repo.historian("init", "--client", "claude-code")
    repo.historian("start")
    repo.wait_until_idle()
    return repo


def before(agent, command):
    return agent.before_tool("Bash", {"command": command})


def test_gh_pr_create_is_held_once_and_handed_the_section(live):
    live.git("switch", "-c", "feature")
    live.decide("tokens")
    create = "git push -u origin feature && gh pr create --fill"
    assert before(ScriptedClient(live.root, os.environ, attended=False), create) == HookAnswer()

    agent = ScriptedClient(live.root, os.environ)
    agent.prompt("Open a pull request.")
    held = before(agent, create)
    section = held.reason[held.reason.index(START) : held.reason.index(END) + len(END)]
    assert held.permission == "deny" and "Because of tokens" in section
    assert section == live.historian("summary", "--pr", "main").stdout.strip()
    assert before(agent, create) == agent.stop("It is open.") == HookAnswer()

    prepared = ScriptedClient(live.root, os.environ)
    assert before(prepared, f"gh pr create --title Tokens --body {shlex.quote(section)}") == HookAnswer()


@pytest.mark.slow
def test_an_agent_in_each_work_tree_commits_only_its_own_entries(live):
    live.git("worktree", "add", "../linked")
    trees = {"tokens": live, "queue": live.at(live.root.parent / "linked")}
    agents = {title: ScriptedClient(tree.root, os.environ) for title, tree in trees.items()}
    for title, agent in agents.items():
        agent.prompt(f"Add {title}.")
        agent.write(f"{title}.py", title)
        agent.run(f"{HISTORIAN} record {title} --area DB --why 'It is at hand.'")
    for title, agent in agents.items():
        assert trees[title].shown() == [title]
        agent.run("git add -A && git commit -m Change")
        trees[title].check([title])
    live.git("merge", "--no-edit", "linked")
    live.check(trees)
    assert sorted(entry["id"] for entry in live.entries()) == ["DB-001", "DB-002"]


def test_the_agent_and_git_work_after_the_environment_is_deleted(project, tmp_path):
    repo, python = Wired(project.root), tmp_path / "python"
    repo.hook(python, f'exec "{sys.executable}" "$@"')
    init = f"import sys; sys.executable = {str(python)!r}; from historian.cli.main import main; main()"
    repo.run(sys.executable, "-I", "-c", init, "init", "--client", "claude-code")
    assert str(python) in repo.read(".claude/settings.local.json")
    python.unlink()
    agent = ScriptedClient(repo.root, os.environ)  # it raises if a hook or a command fails
    assert agent.start() == agent.prompt("Commit.") == agent.write("a.py", "a") == HookAnswer()
    assert before(agent, "git commit") == agent.run("git add -A && git commit -m Change") == HookAnswer()
    assert agent.stop("Done.") == HookAnswer() and repo.status() == []
