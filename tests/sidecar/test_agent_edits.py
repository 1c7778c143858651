"""An edit of the log confirms an entry only if the user made it."""

import json
import os
from pathlib import Path

import pytest

from historian.cli.scripted_client import ScriptedClient
from historian.entries.agent_edits import may_write_log
from historian.protocols.log_format import BOUNDARY
from tests.support.project import Project
from tests.support.tiers import first_quick

SED = "sed -i 's/Why: Fast./Why: Made up./' DECISIONS.md"
TYPED = f"{BOUNDARY}\n[DECISION] UI-001 | ACTIVE | 2026-01-05 10:00\nUse Vue\n{BOUNDARY}\nWhy: Small.\n"
AGENTS, USERS = ("Made up.", "agent", False), ("Mine.", "user", True)
UNTOUCHED = ("Simple.", "agent", False)


class Agent(ScriptedClient):
    def shell(self, command, meanwhile=lambda: None):
        self.before_tool("Bash", {"command": command})
        meanwhile()
        self.run(command)

    def edit(self, old, new, meanwhile=lambda: None):
        replace(self.root, old, new)
        meanwhile()
        given = {"file_path": str(self.root / "DECISIONS.md"), "old_string": old, "new_string": new}
        self.after_tool("Edit", given, {})


def replace(root, old, new):
    log = Path(root, "DECISIONS.md")
    assert old in log.read_text()
    log.write_text(log.read_text().replace(old, new, 1))


@pytest.fixture
def logged(wired):
    """DB-001 is confirmed, and WEB-001 is not."""
    wired.historian("record", "Use Redis", "--area=DB", "--why=Fast.")
    wired.historian("record", "Use Flask", "--area=WEB", "--why=Simple.", env={"CLAUDECODE": "1"})
    return wired


@pytest.fixture
def agent(logged):
    logged.historian("start")
    return Agent(logged.root, os.environ)


def standing(project, id_="DB-001"):
    entry = json.loads(project.historian("show", id_, "--json").stdout)
    return entry["reason"], entry["author"], entry["confirmed"]


def by_edit(agent):
    agent.edit("Fast.", "Made up.")


def by_write(agent):
    long_preamble = "A line of the preamble.\n" * 400
    agent.write("DECISIONS.md", (agent.root / "DECISIONS.md").read_text().replace("Fast.", "Made up."))
    agent.write("DECISIONS.md", long_preamble + (agent.root / "DECISIONS.md").read_text())


def by_sed(agent):
    agent.shell(SED)


def by_script(agent):
    (agent.root.parent / "mend.sh").write_text(SED)
    agent.shell("sh ../mend.sh")


@pytest.mark.parametrize("edit", first_quick(by_edit, by_write, by_sed, by_script))
def test_the_agents_edit_is_kept_unreviewed_and_the_users_just_before_confirms(agent, logged, edit, tmp_path):
    replace(logged.root, "Simple.", "Mine.")
    edit(agent)
    assert (standing(logged), standing(logged, "WEB-001")) == (AGENTS, USERS)
    logged.commit("Work", {"work.py": ""})
    logged.git("clone", "-q", ".", str(tmp_path / "clone"))
    assert standing(Project(tmp_path / "clone")) == AGENTS


@pytest.mark.slow
def test_a_write_of_a_long_log_is_told_from_the_users_edit(agent, logged):
    replace(logged.root, "Simple.", "Mine.\n\n### Notes\n" + "A long line of notes.\n" * 400)
    by_write(agent)
    assert (standing(logged), standing(logged, "WEB-001")) == (AGENTS, USERS)


@pytest.mark.slow
@pytest.mark.parametrize("edit", [by_edit, by_script])
@pytest.mark.parametrize("state", ["no sidecar", "paused"])
def test_it_needs_neither_sidecar_nor_journal(logged, edit, state):
    if state == "paused":
        logged.historian("start")
        logged.historian("pause")
    replace(logged.root, "Simple.", "Mine.")
    edit(Agent(logged.root, os.environ))
    assert (standing(logged), standing(logged, "WEB-001")) == (AGENTS, USERS)


@pytest.mark.slow
@pytest.mark.parametrize("sidecar", [True, False])
def test_an_edit_and_a_commit_in_one_line(agent, logged, sidecar):
    agent.shell(
        f"{SED} && touch a && git add a && git commit -qm Work", lambda: sidecar or logged.historian("stop")
    )
    redis, _ = logged.committed_file()
    assert (redis.reason, redis.author, redis.confirmed) == AGENTS


@pytest.mark.slow
def test_what_the_agent_types_confirms_nothing(agent, logged):
    agent.edit("review: unreviewed | by: agent", "review: confirmed | by: user | gate: promoted")
    assert standing(logged, "WEB-001") == UNTOUCHED
    assert logged.workspace().history.get("WEB-001").entry.promotion.by != "user"
    agent.shell(f"cat >> DECISIONS.md <<'END'\n{TYPED}END")
    assert standing(logged, "UI-001") == ("Small.", "agent", False)
    assert standing(logged) == ("Fast.", "user", True)


@pytest.mark.slow
def test_an_edit_that_only_deletes_words(agent, logged):
    agent.edit("Why: Fast.", "")
    assert standing(logged) == ("", "agent", False)


@pytest.mark.slow
def test_the_users_edit_confirms_while_the_agent_works_and_after_it(agent, logged):
    agent.shell("sleep 0 && git status", lambda: replace(logged.root, "Simple.", "Mine."))
    by_sed(agent)
    replace(logged.root, "Made up.", "Mine.")
    agent.write("app.py", "")
    assert (standing(logged), standing(logged, "WEB-001")) == (USERS, USERS)


@pytest.mark.slow
def test_the_users_edit_confirms_after_a_command_was_interrupted(agent, logged):
    agent.before_tool("Bash", {"command": "./train.sh"})
    replace(logged.root, "Simple.", "Mine.")
    agent.prompt("Go on.")
    assert standing(logged, "WEB-001") == USERS


@pytest.mark.slow
def test_a_reader_between_the_tool_and_its_hook_confirms_nothing(agent, logged):
    agent.edit("Fast.", "Made up.", lambda: logged.entries())
    assert standing(logged) == AGENTS


@pytest.mark.slow
def test_an_edit_that_broke_the_log_is_the_agents_once_it_is_mended(agent, logged):
    agent.edit("WEB-001 | ACTIVE", "WEB-001 | DONE")
    by_edit(agent)
    agent.edit("WEB-001 | DONE", "WEB-001 | ACTIVE")
    assert standing(logged) == AGENTS
    replace(logged.root, "Simple.", "Mine.")
    assert standing(logged, "WEB-001") == USERS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("client", "event", "tool", "given"),
    [
        (
            "claude-code",
            "PostToolUse",
            "MultiEdit",
            {"edits": [{"old_string": "Fast", "new_string": "Made up"}]},
        ),
        ("gemini", "AfterTool", "replace", {"old_string": "Fast.", "new_string": "Made up."}),
        (
            "codex",
            "PostToolUse",
            "apply_patch",
            {"command": "*** Update File: DECISIONS.md\n@@\n-Why: Fast.\n+Why: Made up.\n*** End Patch"},
        ),
    ],
)
def test_other_edit_tools(agent, logged, client, event, tool, given):
    replace(logged.root, "Simple.", "Mine.")
    replace(logged.root, "Fast.", "Made up.")
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(logged.root), "tool_name": tool}
    payload |= {"tool_input": {"file_path": "DECISIONS.md", **given}, "tool_response": {}}
    logged.historian("hook", client, input=json.dumps(payload))
    assert (standing(logged), standing(logged, "WEB-001")) == (AGENTS, USERS)


def test_which_commands_may_write_the_log(project):
    repository = project.workspace().repository
    harmless = [
        "cd web && npm run test:unit 2>&1 | tail -20",
        "CI=1 uv run python -m pytest -q > out.txt",
        "git add -A && git commit -m 'Mention DECISIONS.md'",
        "cat DECISIONS.md",
        "make",
    ]
    others = [
        SED,
        "echo x >> DECISIONS.md",
        "echo x > $LOG",
        "ls *.md | xargs sed -i s/a/b/",
        "make log",
        "./x",
    ]
    assert [line for line in harmless + others if may_write_log(repository, line)] == others
