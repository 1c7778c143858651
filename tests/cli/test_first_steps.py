"""What a new user is told: the list of commands, what to do after `init`, and where else an answer may be."""

import json
import re
import shlex
import subprocess

import pytest

from historian.cli.commands import COMMANDS, GROUPS
from historian.cli.main import parser_for
from historian.imports import past_turns
from tests.support.commands import historian  # noqa: F401
from tests.support.project import Project

ADR = "# Send mail through SES\n\nStatus: Accepted\n\n## Decision\n\nWe use SES because it is cheap.\n"


@pytest.fixture
def run(request):
    return request.getfixturevalue("historian")


def suggested(text):
    return [line.partition("  #")[0].strip() for line in text.splitlines() if "  # " in line]


@pytest.mark.parametrize("arguments", [[], ["--help"], ["-h"], ["help"]])
def test_the_everyday_commands_come_first_and_none_is_missing(project, arguments):
    text = project.historian_process(*arguments).stdout
    assert re.findall(r"^  ([a-z-]+)  ", text, re.M)[:6] == ["init", "why", "log", "review", "record", "view"]
    assert all(title in text for title in GROUPS)
    assert set(COMMANDS) <= set(re.findall(r"[a-z-]+", text))


def test_every_command_explains_itself():
    assert all(parser_for(name).description for name in COMMANDS)


def test_a_wrong_command_gets_a_short_answer(run):
    assert run("reveiw", check=False) == (
        2,
        "",
        "historian: there is no command 'reveiw'. Did you mean 'review'?\n",
    )
    assert "--help" in run("--frobnicate", check=False).err


def test_a_new_repository_has_no_past_to_read(run):
    said = run("init", "--client", "claude-code").out
    assert suggested(said) == ["historian review", 'historian why "QUESTION"']
    assert "catch-up" not in said


def test_init_ends_with_what_is_unread_and_each_line_works(project, run):
    project.commit(
        "Record it", {"docs/my adr/0001-mail.md": ADR, "notes/decisions.md": ADR.replace("SES", "SMTP")}
    )
    lookalikes = ("e2e-tests/adr/0001-x.md", "vendor/adr/0001-x.md")
    project.commit(
        "Others", {**dict.fromkeys(lookalikes, ADR), "decision_tree/README.md": "# Trees\n\nA model.\n"}
    )
    steps = suggested(said := run("init", "--client", "claude-code").out)
    assert steps[:3] == [
        "historian import 'docs/my adr' notes/decisions.md",
        "historian mine",
        "/historian-catch-up",
    ]
    assert said.splitlines()[-1].startswith("  historian why")
    assert suggested(run("why", "mail").err) == steps[:2]
    for step in steps[:2]:
        run(*shlex.split(step)[1:])
    assert "cheap" in run("why", "why SES?").out
    assert suggested(run("init").out)[0] == "/historian-catch-up"
    past_turns.mark_read(project.workspace().ledger, b"a turn", judged=True)
    assert "catch-up" not in run("init").out


def test_past_sessions_lead_to_catching_up_with_any_client(project, run, private_home):
    folder = private_home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project.root))
    folder.mkdir(parents=True)
    prompt = {"role": "user", "content": "Use SQLite."}
    record = {"type": "user", "sessionId": "s", "uuid": "1", "cwd": str(project.root), "message": prompt}
    (folder / "s.jsonl").write_text(json.dumps(record) + "\n")
    assert re.search(r"historian catch-up +# .* read 1 past session\n", run("init", "--client", "codex").out)


def test_with_no_entry_why_points_to_commits_that_hold_every_word(project, run):
    reason = "Because its wheels are gone, we pin libraries. password=hunter2hunter2"
    wanted = project.commit(f"Drop Python 3.7\n\n{reason}", {"a": "1"})
    project.commit("Drop Python 3.6", {"a": "2"})
    project.commit("Tidy\n\nDrop a note.\n\nPython 3.7 is mentioned elsewhere.", {"a": "3"})
    done = run("why", "why did we drop python 3.7?")
    assert done.out == "Nothing is recorded about that.\n"
    assert re.findall(r"^  ([0-9a-f]{7})  ", done.err, re.M) == [wanted[:7]]
    assert "its wheels are gone" in done.err
    assert "hunter2" not in done.err
    assert wanted[:7] in run("why", "why is the library pinned?").err
    assert run("why", "why did we drop python 3.7?", "--json").json == []


def test_a_forgotten_entry_does_not_come_back_through_its_commit_message(project, run):
    run("init", "--client", "codex")
    run("record", "Use Zanzibar", "--area", "AUTH", "--why", "A private reason.")
    subprocess.run(["git", "commit", "-qm", "Work", "--allow-empty"], cwd=project.root, check=True)
    assert "Zanzibar" in project.git("log", "-1")
    run("forget", "AUTH-001")
    assert "private" not in "".join(run("why", "Zanzibar")[1:])


def test_an_adr_with_no_stated_reason_answers_with_its_context_and_consequences(project, run):
    parts = (
        "## Context\n\nWe need Redis.\n\n## Decision\n\nUse Elasticache.\n\n## Consequences\n\nLess Puppet.\n"
    )
    project.write("adr/0001-cache.md", f"# Cache\n\nStatus: Accepted\n\n{parts}")
    run("import", "adr")
    said = run("why", "why Elasticache?").out
    assert "We need Redis." in said and "Less Puppet." in said


def test_a_teammates_clone_is_not_called_broken_before_its_first_session(project, run, tmp_path):
    run("init", "--shared", "--client", "claude-code")
    project.git("add", "-A")
    project.git("commit", "-qm", "Share the wiring")
    project.git("clone", "-q", ".", str(tmp_path / "mate"))
    mate = Project(tmp_path / "mate")
    for command in ("status", "doctor"):
        assert "sets this clone up at your first coding session" in run(command, at=mate).out
    run("uninstall", at=mate)
    assert "first coding session" not in run("status", at=mate).out


def test_a_decision_that_has_ended_is_not_shown_as_active(run):
    run("record", "Use Grunt", "--area", "UI", "--why", "Habit. " * 80)
    run("record", "Use Vite", "--area", "UI", "--why", "Fast.", "--supersedes", "UI-001")
    assert re.findall(r"^UI-\d+ +\w+", run("log").out, re.M) == ["UI-002  ACTIVE", "UI-001  ENDED"]
    assert "`historian show UI-001` has the rest." in run("why", "UI-001").out
