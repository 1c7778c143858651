"""Retiring, restoring, superseding and forgetting, and teammates' entries in the reading commands."""

import json

from tests.support.archive import entry
from tests.support.team_copy import receive


def shown(historian, reference):
    return json.loads(historian("show", reference, "--json").out)


def test_superseding_travels_through_git_and_restore_undoes_it(historian, archive):
    archive.project.historian("init", "--client", "claude-code")
    historian("record", "Passwords", "--area", "AUTH", "--why", "Familiar.")
    archive.project.commit("Passwords", {"auth.py": "1\n"})
    historian("record", "Passkeys", "--area", "AUTH", "--why", "No phishing.", "--supersedes", "AUTH-001")
    archive.project.commit("Passkeys", {"auth.py": "2\n"})
    clone = archive.clone().project.root
    assert "~~Passwords~~  (superseded)" in historian("log", cwd=clone).out
    assert "Replaced by  AUTH-002 ACTIVE Passkeys" in historian("why", "passwords", cwd=clone).out
    assert historian("restore", "AUTH-001").out == "AUTH-001 is in force: Passwords\n"
    assert "no longer replaced by AUTH-002" in historian("show", "AUTH-001").out


def test_the_audit_trail_names_who_retired_and_restored(historian, archive, monkeypatch):
    archive.commit(entry(author="model"))
    historian("retire", "auth-1")
    historian("retire", "auth-1")
    assert "~~Magic links~~  (retired)" in historian("log").out
    monkeypatch.setenv("CLAUDECODE", "1")
    historian("restore", "AUTH-001")
    life = [(each["author"], each["retired"]) for each in shown(historian, "AUTH-001")["life"]]
    assert life == [("model", False), ("user", True), ("agent", False)]


def test_a_personal_decision_is_retired_and_forgotten_everywhere(historian, archive):
    other = archive.clone().project.root
    historian("record", "Tabs, never spaces", "--area", "STYLE", "--why", "Habit.", "--global")
    historian("retire", "global:STYLE-001", cwd=other)
    assert shown(historian, "global:STYLE-001")["retired"]
    assert historian("forget", "global:STYLE-001").out == "Forgot global:STYLE-001.\n"
    assert historian.ids("log", cwd=other) == []


def test_a_document_can_be_retired_and_its_file_is_left_alone(historian, project):
    text = "# 1. Use Lerna\n\n## Status\n\nAccepted\n\n## Decision\n\nUse Lerna.\n"
    project.write("adr/0001-lerna.md", text)
    historian("import", "adr")
    assert "Remove it there" in historian("forget", "ADR-0001").err
    historian("retire", "ADR-0001")
    assert historian.ids("log") == ["ADR-0001"] and shown(historian, "ADR-0001")["retired"]
    assert project.read("adr/0001-lerna.md") == text


def test_why_team_adds_teammates_entries_with_their_origin(historian, archive):
    archive.commit(entry("API-001", "Offset pagination"))
    assert "historian sync" in historian("why", "--team", "pagination").err
    theirs = entry("API-001", "Cursor pagination", why="Stable pages.")
    receive(archive.project, theirs, commit="a" * 40)
    assert "Cursor" not in historian("why", "pagination").out
    assert "Team         acme/api, by Dev Two" in historian("why", "--team", "pagination").out
    found = json.loads(historian("why", "--team", "--json", "pagination").out)
    assert [each["team"] for each in found] == [None, {"repository": "acme/api", "author": "Dev Two"}]


def test_show_opens_a_teammates_entry_with_its_life(historian, project):
    first = entry("API-001", "Cursor pagination", why="Stable pages.")
    receive(project, first)
    receive(project, first.revise("user", why="Rows repeated."))
    assert 'changed the reason, which was "Stable pages."' in historian("show", "acme/api:API-001").out
    assert len(shown(historian, "acme/api:API-001")["life"]) == 2
