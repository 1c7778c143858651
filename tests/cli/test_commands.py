import json
import os
import sys

import pytest

from historian.cli import main
from historian.protocols.log_format import SECTIONS
from historian.protocols.proposal import Proposal
from tests.support.project import Project
from tests.support.terminal import Terminal


@pytest.fixture
def wired(project):
    project.historian("init", "--client", "claude-code")
    project.historian(
        "record", "Use SQLite", "--area", "db", "--rejected", "Redis: a server", env={"CLAUDECODE": "1"}
    )
    return project


def current(project, reference):
    history = project.workspace().history
    history.refresh()
    return history.get(reference).entry


def test_a_record_is_in_the_file_when_the_command_returns(wired):
    log = wired.read("DECISIONS.md")
    assert "[DECISION] DB-001 | ACTIVE |" in log and "~~[REJECTED] Redis~~\na server" in log
    assert (current(wired, "DB-001").author, current(wired, "DB-001").confirmed) == ("agent", False)


def test_review_corrects_drops_and_restore_undoes_the_drop(wired):
    wired.historian("review", "DB-001", "--why", "One file.")
    entry = current(wired, "DB-001")
    assert (entry.why, entry.author, entry.confirmed) == ("One file.", "user", True)
    wired.historian("review", "DB-001", "--drop")
    assert wired.entries() == [] and "DB-001" not in wired.read("DECISIONS.md")
    wired.historian("restore", "DB-001")
    assert "One file." in wired.read("DECISIONS.md")


def test_review_on_a_terminal_asks_for_what_is_missing(wired):
    draft = Proposal(
        status="BACKTRACKED", title="We gave up on it", quotes=["We gave up on it."], origin="import"
    )
    wired.workspace().ledger.drafts.add(draft, "a")
    with Terminal([sys.executable, "-I", "-m", "historian", "review"], wired.root, os.environ) as terminal:
        steps = [
            ("1 of 2", "y"),
            ("Why (", "One file."),
            ("2 of 2", "y"),
            ("Title (", "Polling"),
            ("What went wrong (", "Load."),
        ]
        for prompt, answer in steps:
            terminal.wait_for(prompt)
            terminal.enter(answer)
        terminal.wait_for("[exited]")
    entries = [current(wired, each["id"]) for each in wired.entries()]
    assert {(e.title, e.reason, e.confirmed) for e in entries} == {
        ("Use SQLite", "One file.", True),
        ("Polling", "Load.", True),
    }


def test_retiring_travels_through_git(wired, tmp_path):
    wired.commit("Add storage", {"db.py": "1"})
    wired.historian("retire", "DB-001")
    wired.commit("More", {"db.py": "2"})
    wired.git("clone", "-q", ".", str(tmp_path / "clone"))
    assert current(Project(tmp_path / "clone"), "DB-001").retired
    wired.historian("restore", "DB-001")
    assert not current(wired, "DB-001").retired


def test_forget_names_the_commits_that_still_hold_it_and_the_id_is_not_reused(wired):
    commit = wired.commit("Add storage", {"db.py": "1"})
    assert commit[:12] in wired.historian("forget", "DB-001").stdout
    assert wired.entries() == []
    assert "DB-002" in wired.historian("record", "Use files", "--area", "DB", "--why", "Simple.").stdout


def test_a_personal_decision_shows_in_every_repository_and_is_never_committed(wired, tmp_path):
    wired.historian("record", "Indent with tabs", "--area", "STYLE", "--why", "Habit.", "--global")
    wired.commit("Work", {"db.py": "1"})
    assert "tabs" not in wired.git("show")
    assert [each["id"] for each in Project.create(tmp_path / "other").entries()] == ["global:STYLE-001"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["record", " "], "title"),
        (["record", "x" * 201], "200"),
        (["record", "x", "--why", "y " * 20_000], "20,000"),
        (["record", "x", "--area", "中文"], "--area"),
        (["retire", "NOPE-1"], "NOPE-1"),
        (["config", "judge", "nobody"], "'agent'"),
        (["config", "colour", "red"], "no setting"),
        (["run"], "Name a command"),
    ],
)
def test_bad_input_names_its_cause(project, arguments, cause):
    done = project.historian(*arguments, check=False)
    assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr


def test_outside_a_repository_the_cause_is_named(tmp_path):
    assert "not inside a git repository" in Project(tmp_path).historian("init", check=False).stderr


def test_native_windows_is_pointed_to_wsl(monkeypatch, capsys):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sys, "argv", ["historian", "init"])
    assert main.main() == 1
    assert "WSL" in capsys.readouterr().err


def test_run_has_the_sidecar_beside_it_and_passes_the_exit_code_on(project):
    assert project.historian("run", "--", "sh", "-c", "exit 7", check=False).returncode == 7
    assert json.loads(project.historian("status", "--json").stdout)["running"]
    project.historian("stop")
    status = json.loads(project.historian("status", "--json").stdout)
    assert (status["running"], status["pid"]) == (False, None)


def test_status_counts_what_is_pending_on_other_branches(project):
    project.historian("record", "Use SQLite", "--area", "DB")
    project.git("switch", "-qc", "other")
    assert "1 pending elsewhere: DB-001 on main" in project.historian("status").stdout
    assert "Still pending: 1" in project.historian("uninstall").stdout


def test_record_does_not_misread_its_flags_in_silence(project):
    refused = project.historian("record", "OAuth", "--replacement", "Magic links", check=False)
    assert "--status BACKTRACKED" in refused.stderr and not project.workspace().ledger.pending()
    assert "outside the repository" in project.historian("record", "Use TOML", "--file", "../a.toml").stderr


def test_the_demo_tells_the_whole_story(tmp_path):
    shown = " ".join(Project(tmp_path).historian("demo").stdout.split())
    for part in (
        "are scripted",
        "Anything to add?",
        "Accurate?",
        "Look right?",
        "AUTH-001 | BACKTRACKED",
        "Decision: AUTH-002",
    ):
        assert part in shown
    assert "custom URL schemes" in shown.partition("Weeks later")[2]
    log = shown.partition("just before the commit")[2]
    assert "Most users already have an account" in log and "Google account" not in log
    for heading in (*SECTIONS, "Price Accepted"):
        assert f"### {heading} " in log
