"""`historian edit`, with a real program as the editor."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.commands import historian  # noqa: F401
from tests.support.terminal import Terminal


def replacing(old, new, encoding="utf-8", then="pass"):
    code = (
        "import pathlib, subprocess, sys; file = pathlib.Path(sys.argv[1]);"
        f"file.write_text(file.read_text().replace({old!r}, {new!r}), {encoding!r}); {then}"
    )
    return shlex.join([sys.executable, "-c", code])


@pytest.fixture
def run(project, request):
    run = request.getfixturevalue("historian")
    run("init", "--client", "codex")
    run("record", "Use SQLite", "--area", "DB", "--why", "One file.", "--rejected", "MySQL: A server.")
    return run


@pytest.fixture
def edit(run, monkeypatch, tmp_path):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def edit(editor, id_="DB-001"):
        monkeypatch.setenv("EDITOR", editor)
        return run("edit", id_, check=False)

    return edit


@pytest.mark.parametrize("committed", [False, True])
def test_an_edit_is_a_new_revision_that_the_next_commit_carries(project, run, edit, committed, tmp_path):
    if committed:
        project.commit("Store", {"store.py": "import sqlite3\n"})
    before = run("show", "DB-001", "--json").json
    assert "Stored a new revision of DB-001" in edit(replacing("One file.", "No server to run."), "db-1").out
    after = run("show", "DB-001", "--json").json
    changed = {name for name in before if before[name] != after[name]} - {"commit", "state"}
    assert changed == {"why", "reason", "revision", "parent", "revised", "life"}
    assert [each["why"] for each in after["life"]] == ["One file.", "No server to run."]
    assert "No server to run." in project.read("DECISIONS.md")
    project.commit("More", {"more.py": "x = 1\n"})
    assert "No server to run." in project.git("show")
    assert not list(tmp_path.glob("historian-*"))


def test_a_new_title_leaves_no_old_words_under_decided(run, edit):
    edit(replacing("Use SQLite\n=", "Use DuckDB\n="))
    assert "SQLite" not in run("why", "DB-001").out


def test_the_text_holds_no_hash_and_visual_comes_first(edit, monkeypatch, tmp_path):
    monkeypatch.setenv("VISUAL", f"cp -t {tmp_path}")
    assert "DB-001 is unchanged" in edit("false").out
    text = (tmp_path / "DB-001.md").read_text()
    assert "Why: One file." in text
    assert not re.search("[0-9a-f]{7}", text)


@pytest.mark.parametrize(
    "editor",
    ["true", "truncate -s0", replacing("\n", "  \r\n"), replacing("\n", "\r"), replacing("x", "x", "utf-16")],
)
def test_no_change_makes_no_revision(run, edit, editor):
    assert edit(editor).out == "DB-001 is unchanged.\n"
    assert len(run("show", "DB-001", "--json").json["life"]) == 1


@pytest.mark.parametrize(
    ("editor", "cause"),
    [
        (replacing("| ACTIVE", "| DONE"), "line 4: the status 'DONE'"),
        (replacing("DB-001", "DB-002"), "An id cannot be changed"),
        (replacing("<!-- Change", "A note.\n<!-- Change"), "above the header"),
        (replacing("### Record", "[DECISION] DB-002 | ACTIVE | 2026-01-01\nOther"), "must hold one entry"),
        (replacing("- review", "- replaced by: DB-009\n- review"), "DB-009"),
        (replacing("One file.", "Half", then="sys.exit(1)"), "ended with status 1"),
    ],
)
def test_a_slip_stores_nothing_and_keeps_the_text(run, edit, editor, cause):
    done = edit(editor)
    assert (done.code, cause in done.err) == (1, True), done.err
    assert "Use SQLite" in Path(re.search(r"kept in (\S+)\.", done.err)[1]).read_text()
    assert len(run("show", "DB-001", "--json").json["life"]) == 1


def test_a_backtrack_gets_its_replacement_and_can_be_undone(project, run, edit):
    sections = "### What Went Wrong\nLocks. password=hunter2hunter2\n### Revised Approach\nUse PostgreSQL\n"
    status = "file.write_text(file.read_text().replace('ACTIVE |', 'backtracked |'))"
    edit(replacing("### Record", f"{sections}### Record", then=status))
    assert {each["title"]: each["status"] for each in project.entries()} == {
        "Use SQLite": "BACKTRACKED",
        "Use PostgreSQL": "ACTIVE",
    }
    assert "hunter2" not in project.read("DECISIONS.md")
    run("review", "--undo")
    assert [(each["title"], each["status"]) for each in project.entries()] == [("Use SQLite", "ACTIVE")]


@pytest.mark.parametrize(("flag", "why"), [("--context", "Mine."), ("--why", "Theirs.")])
def test_a_change_made_meanwhile_is_never_overwritten(run, edit, flag, why):
    meanwhile = (
        f"subprocess.run([sys.executable, '-m', 'historian', 'review', 'DB-001', {flag!r}, 'Theirs.'])"
    )
    done = edit(replacing("One file.", "Mine.", then=meanwhile))
    entry = run("show", "DB-001", "--json").json
    assert (entry["why"], entry[flag[2:]]) == (why, "Theirs.")
    assert ("while you were editing" in done.err) == (flag == "--why")


def test_the_coding_agents_edit_is_not_confirmed(run, edit, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    edit(replacing("One file.", "Fast."))
    entry = run("show", "DB-001", "--json").json
    assert (entry["why"], entry["author"], entry["confirmed"]) == ("Fast.", "agent", False)


def test_personal_entries_and_adrs_are_edited_where_they_are_kept(project, run, edit):
    run("record", "Use tabs", "--area", "STYLE", "--global", "--why", "Habit.")
    edit(replacing("Habit.", "They are shorter."), "global:STYLE-001")
    assert run("show", "global:STYLE-001", "--json").json["why"] == "They are shorter."
    project.write("adr/0001-mail.md", "# Mail\n\nStatus: Accepted\n\n## Decision\n\nWe send through SES.\n")
    run("import", "adr")
    edit(replacing("SES", "Postmark"), "ADR-001")
    assert "Postmark" in run("show", "ADR-001").out
    assert [each["id"] for each in project.entries("--pending")] == ["DB-001"]


def test_with_no_editor_and_no_terminal_it_does_not_wait(edit):
    assert "Set $EDITOR" in edit("").err


def test_on_a_terminal_a_slip_can_be_mended(project, run, tmp_path):
    editor = tmp_path / "editor"
    editor.write_text("sed -i -e 's/| DONE/| REJECTED/' -e 's/| ACTIVE/| DONE/' \"$1\"\n")
    env = {"HOME": os.environ["HOME"], "PATH": os.environ["PATH"], "EDITOR": f"sh {editor}"}
    with Terminal([sys.executable, "-m", "historian", "edit", "DB-001"], project.root, env) as terminal:
        terminal.wait_for("Edit it again? [Y/n]")
        terminal.enter()
        terminal.wait_for("Stored a new revision")
    assert project.entries()[0]["status"] == "REJECTED"
