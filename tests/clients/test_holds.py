"""A line that commits and opens a pull request: what is added to it, and what is said when it is held."""

import json
import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from historian.cli.scripted_client import ScriptedClient
from historian.protocols import holds
from historian.protocols.entry import Entry
from historian.protocols.pull_request_command import with_section
from historian.protocols.pull_request_section import START, render
from tests.clients.payloads import STAND_INS, ClaudeCode
from tests.support.claude import Claude, said_to_model
from tests.support.project import Project
from tests.support.scripted_anthropic import MockAnthropic, text, tool
from tests.support.tiers import first_quick

SECTION = render([Entry(id="DB-001", title="Use SQLite", why="One file.")])
FIRST = "git add -A && git commit -m \"$(cat <<'EOF'\nIt's stored\nEOF\n)\" && git push -u origin feature"
DOCUMENT = "\"$(cat <<'EOF'\nMine\nEOF\n)\""
BODIES = ["--body 'Mine'", '-b "Mine" --draft 2>&1', '\\\n  --body="Mine"', f"--body {DOCUMENT}"]
SHELLS = [name for name in ("sh", "bash", "zsh") if shutil.which(name)]


@pytest.fixture
def feature(project, tmp_path, monkeypatch):
    """A branch with work and an entry to commit, a remote, and a `gh` that keeps its last argument."""
    project.git("init", "-q", "--bare", "../remote")
    project.git("remote", "add", "origin", "../remote")
    project.git("switch", "-qc", "feature")
    project.write("../bin/gh", f'#!/bin/sh\nfor last; do :; done\nprintf %s "$last" >"{tmp_path}/body"\n')
    (tmp_path / "bin/gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    project.historian("config", "judge", "agent")
    project.historian(
        "init", *(f"--client={client.name}" for client in STAND_INS if client.name != "copilot")
    )
    project.historian("start")
    project.wait_until_idle()
    agent = ScriptedClient(project.root, os.environ)
    project.historian("record", "Use SQLite", "--area=DB", "--why=One file.", env=agent.env)
    project.write("db.py", "")
    return project


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([*"$`\\\"'()!*_;\n ", "$(echo ran)", "\nEOF\n"]), min_size=1, max_size=12),
    st.sampled_from(BODIES),
)
def test_the_section_reaches_gh_as_text_and_the_rest_runs(pieces, body):
    section = render([Entry(id="A-1", title="T", why="x" + "".join(pieces))])
    line = with_section(f"echo 'a --body \"b\"' && gh pr create -t T {body}; echo after", section)
    for shell in SHELLS:
        script = f"gh() {{ printf '%s\\n' \"$@\"; }}; {line}"
        done = subprocess.run([shell, "-c", script], capture_output=True, text=True, check=True)
        printed = done.stdout.replace("&#40;", "(").replace("&#41;", ")")
        assert printed.startswith('a --body "b"\npr\n') and printed.endswith("\nafter\n")
        assert f"Mine\n\n{section}\n" in printed and done.stderr == ""


@pytest.mark.parametrize(
    "line",
    [
        "gh pr create --fill",
        "gh pr create --body-file body.md",
        "gh pr create --body Mine",
        "gh pr create --body 'Mine'$more",
        "gh pr create --body $'Mine'",
        "gh pr create --body 'Mine",
        "gh pr create --body 'Mine' --body 'Other'",
        "gh pr create --body '## Decisions'",
        'gh pr create --body "`cat notes`"',
        'gh pr create --body "$(cat <<EOF\nMine\nEOF\n)"',
        "# gh pr create --body 'Mine'",
        "cat <<EOF\ngh pr create --body 'Mine'\nEOF",
        "sh -c \"gh pr create --body 'Mine'\"",
        "cd ../other && gh pr create --body 'Mine'",
        "git switch other && gh pr create --body 'Mine'",
        "gh pr create --repo some/other --body 'Mine'",
    ],
)
def test_a_line_in_any_other_form_is_left_alone(line):
    assert with_section(line, SECTION) is None


def test_text_that_could_leave_its_quotes_is_never_put_in():
    assert with_section("gh pr create --body 'Mine'", f"{SECTION}'") is None


def test_a_hold_that_comes_too_late_does_not_claim_that_nothing_ran():
    assert holds.request_in(holds.held("git commit", "log it", "Why?\n\nSay.")) == "Why?\n\nSay."


def test_claude_codes_line_is_amended_and_still_gets_its_check_in(feature):
    agent, line = ClaudeCode(feature.root), f"{FIRST} && gh pr create --body 'Mine'"
    call = agent.before_shell(line)
    call.payload["tool_input"]["timeout"] = 9000
    first, again = (agent.send(call)["hookSpecificOutput"] for _ in range(2))
    assert first["permissionDecision"] == "ask" and "permissionDecision" not in again
    assert "whole line (git add, git commit, git push, gh pr create)" in first["permissionDecisionReason"]
    assert first["updatedInput"] == again["updatedInput"]
    assert first["updatedInput"] == {"command": f"{line[:-1]}\n\n{SECTION}'", "timeout": 9000}


def test_another_repositorys_pull_request_is_never_amended(feature):
    agent = ClaudeCode(feature.root)
    call = agent.before_shell(f"{FIRST} && gh pr create --body 'Mine'")
    call.payload["cwd"] = str(Project.create(feature.root / "nested").root)
    assert "updatedInput" not in agent.send(call).get("hookSpecificOutput", {})


@pytest.mark.parametrize("client", first_quick(*STAND_INS[:-1]), ids=lambda c: c.name)
def test_a_hold_says_that_nothing_ran_and_names_what_is_left(feature, client):
    if client is not ClaudeCode:
        feature.historian("uninstall", "--client=claude-code")
    agent, line = client(feature.root), f"{FIRST} && gh pr create --fill"
    held, again = (json.dumps(agent.send(agent.before_shell(line))) for _ in range(2))
    assert "This is no error" in held and "No part of it has run" in held and START in held
    assert "Still to run: git add, git commit, git push, gh pr create." in held
    assert "run the whole line again" in held and START not in again


def test_a_mode_that_cannot_ask_is_held_and_not_amended(feature):
    agent = ClaudeCode(feature.root)
    call = agent.before_shell(f"{FIRST} && gh pr create --body 'Mine'")
    call.payload["permission_mode"] = "dontAsk"
    assert agent.send(call)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.slow
def test_the_real_claude_code_runs_the_whole_line_at_the_first_try(feature, tmp_path):
    script = [
        [tool("Bash", command=f"{FIRST} && gh pr create -t T --body {DOCUMENT}")],
        [text("It is open.")],
    ]
    with MockAnthropic(script) as api, Claude(feature, api).interactive() as claude:
        claude.enter("Ship it.")
        claude.wait_for("No runs none of it.")
        claude.accept("Do you want to proceed?")
        screen = claude.wait_for("It is open.")
    assert "Historian added this branch's decisions" in screen and "error" not in screen
    assert (tmp_path / "body").read_text() == f"Mine\n\n{SECTION}"
    assert "DB-001" in feature.git("log", "-1", "--format=%B", "origin/feature")
    assert "Historian added a section" in said_to_model([r for r in api.requests if r.get("tools")][-1])


@pytest.mark.slow
def test_the_real_claude_code_applies_the_users_rules_to_an_amended_line(feature, tmp_path):
    feature.historian("config", "commit-check-in", "notice")
    feature.write(".claude/settings.json", '{"permissions": {"ask": ["Bash(gh pr create *)"]}}')
    script = [[tool("Bash", command=f"{FIRST} && gh pr create -t T --body {DOCUMENT}")]]
    with MockAnthropic(script) as api, Claude(feature, api).interactive() as claude:
        claude.enter("Ship it.")
        assert START in claude.wait_for("Do you want to proceed?") and not (tmp_path / "body").exists()


@pytest.mark.slow
def test_the_real_claude_code_shows_the_user_that_a_hold_is_no_error(feature):
    script = [[tool("Bash", command=f"{FIRST} && gh pr create --fill")], [text("I will add it.")]]
    with MockAnthropic(script) as api, Claude(feature, api).interactive() as claude:
        claude.enter("Ship it.")
        claude.wait_for("I will add it.")
        shown = " ".join(claude.screen().replace("│", "").split())
    assert "This is no error" in shown and "No part of it has run." in shown
    heard = said_to_model([request for request in api.requests if request.get("tools")][-1])
    assert "Still to run: git add, git commit, git push, gh pr create." in heard and SECTION in heard
