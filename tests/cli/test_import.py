import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from historian.imports.sessions import Importer
from historian.imports.transcripts import transcripts_at
from tests.support import past_sessions as written
from tests.support.scripted_anthropic import MockAnthropic, text
from tests.support.turns import assistant, jsonl, user


def findings(project, *args):
    return json.loads(project.historian("import", "--json", *args).stdout)


def on_a_terminal(project, *args, typed, env=None):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    command = [sys.executable, "-I", "-m", "historian", "import", *args]
    environment = {**os.environ, "TERM": "xterm", **(env or {})}
    with subprocess.Popen(
        command, cwd=project.root, env=environment, stdin=theirs, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux reports the far end's closing as an error
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    return shown.decode()


def test_a_dry_run_prints_findings_and_stores_nothing(project):
    written.claude_code(project.root / "s.jsonl")
    (found,) = findings(project, "--dry-run", "./s.jsonl")
    assert found | {"title": ""} == {
        "source": "./s.jsonl",
        "line": 1,
        "kind": "backtrack",
        "interrupts": True,
        "title": "",
        "quotes": [written.RETREAT],
        "state": "draft",
    }
    assert len(project.workspace().ledger.drafts.numbers()) == 0


def test_findings_wait_as_drafts_and_a_second_import_adds_none(project):
    written.claude_code(path := project.root / "s.jsonl")
    path.write_text(path.read_text() + jsonl({"type": "hologram"}, '{"torn'))
    first, second = project.historian("import", "s.jsonl"), project.historian("import", "s.jsonl")
    assert "1 unreadable line and 1 unknown record" in first.stderr and "1 draft" in first.stderr
    assert "1 imported before" in second.stderr
    (draft,) = project.workspace().ledger.drafts.waiting()
    assert draft.proposal.quotes == (written.RETREAT,) and project.entries() == []


def test_an_interrupted_import_goes_on_where_it_stopped(project):
    turns = [
        (user(f"Step {n}."), assistant(f"I reverted the {name} cache."))
        for n, name in enumerate(["page", "user"])
    ]
    project.write("s.jsonl", jsonl(*turns[0], *turns[1]))
    ws = project.workspace()
    transcripts = transcripts_at(str(project.root / "s.jsonl"), ws.repository)

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(Importer(ws.repository, ws.ledger, ws.history, transcripts, dry_run=False).findings(interrupt))
    assert [found["line"] for found in findings(project, "s.jsonl")] == [3]
    assert len(ws.ledger.drafts.numbers()) == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("chat.jsonl", '{"speaker": "me"}\n', "Codex rollouts, Gemini CLI chats, OpenCode's database"),
        ("blob.bin", "\0\1\2", "SpecStory Markdown and aider histories"),
        ("wide.jsonl", jsonl(user("Go.")).encode("utf-16"), "UTF-16"),
        ("missing.jsonl", None, "does not exist"),
    ],
)
def test_a_bad_path_names_the_cause_before_anything_is_stored(project, name, content, cause):
    written.claude_code(project.root / "good.jsonl")
    if content:
        (project.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    done = project.historian("import", "good.jsonl", name, check=False)
    assert done.returncode == 1 and name in done.stderr and cause in done.stderr
    assert len(project.workspace().ledger.drafts.numbers()) == 0


def test_other_paths_are_read_as_documents(project):
    project.write(
        "adr/0001-use-sqlite.md", "# 1. Use SQLite\n\n## Status\n\nAccepted\n\n## Decision\n\nUse SQLite.\n"
    )
    assert [(f["kind"], f["title"], f["state"]) for f in findings(project, "adr")] == [
        ("decision", "Use SQLite", "external")
    ]


def test_with_no_path_it_offers_past_sessions_and_shows_progress(project, private_home):
    assert findings(project) == []
    home = private_home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project.root))
    home.mkdir(parents=True)
    written.claude_code(home / "s.jsonl")
    assert "1 past session" in on_a_terminal(project, typed="n\n")
    assert len(project.workspace().ledger.drafts.numbers()) == 0
    assert "Reading" in on_a_terminal(project, typed="\n")
    assert len(project.workspace().ledger.drafts.numbers()) == 1


def test_a_judge_is_paid_only_after_an_estimate_within_the_budget_and_once(project):
    written.claude_code(project.root / "s.jsonl")
    with MockAnthropic([[text('{"findings": []}')]]) as api:
        env = {"HISTORIAN_JUDGE": "anthropic", "HISTORIAN_BASE_URL": api.url, "ANTHROPIC_API_KEY": "dummy"}
        assert "Estimate: 1 call" in on_a_terminal(project, "s.jsonl", typed="\n", env=env)
        broke = project.historian("import", "s.jsonl", env=env | {"HISTORIAN_DAILY_BUDGET": "0"})
        assert "over budget on 1 turn" in broke.stderr and not api.requests
        assert "Estimate: 1 call" in project.historian("import", "s.jsonl", env=env).stderr
        assert "Estimate" not in project.historian("import", "s.jsonl", env=env).stderr
    assert len(api.requests) == 1


def test_the_whole_sessions_yield_their_listed_turns_and_little_else(project, shared):
    found = findings(project, "--dry-run", str(shared / "corpus/sessions"))
    got = {(Path(f["source"]).stem, f["line"], f["kind"]) for f in found if f["kind"] != "exploring"}
    listed = {
        ("claude-code-parallel-tests", 456, "backtrack"),
        ("claude-code-flag-error", 4, "backtrack"),
        ("claude-code-dangling-reference", 7, "backtrack"),
        ("codex-policy-storage", 258, "decision"),
        ("specstory-print-flag", 2476, "backtrack"),
    }
    acceptable = {("claude-code-parallel-tests", 5, "decision"), ("specstory-print-flag", 1975, "decision")}
    assert listed <= got <= listed | acceptable


def test_a_confirmed_draft_keeps_its_quote_and_opens_its_turn_from_any_folder(project, private_home):
    written.claude_code(private_home / "s.jsonl")
    project.historian("import", os.path.relpath(private_home / "s.jsonl", project.root))
    project.historian("review", "draft:1", "--confirm", "--title", "Redis cache")
    (entry,) = json.loads(project.historian("log", "--json").stdout)
    assert entry["source"] == "~/s.jsonl" and written.RETREAT in entry["context"]
    assert written.PROMPT in project.historian("show", entry["id"], "--source").stdout
    (private_home / "s.jsonl").unlink()
    gone = project.historian("show", entry["id"], "--source", check=False)
    assert "no longer holds it" in gone.stdout + gone.stderr


def test_a_folder_says_how_many_files_were_not_sessions(project):
    project.write("past/other.jsonl", '{"speaker": "me"}\n')
    written.codex(project.root / "past/rollout.jsonl")
    assert "Passed over 1 file in past" in project.historian("import", "past").stderr


def test_a_secret_reaches_neither_the_output_nor_the_disk(project):
    secret = "swordfish" * 2
    said = f"postgres://app:{secret}@db doesn't work, so I'm switching to SQLite."
    project.write("s.jsonl", jsonl(user(f"DB_PASSWORD={secret}"), assistant(said)))
    printed = project.historian("import", "--json", "s.jsonl").stdout
    stored = b"".join(path.read_bytes() for path in (project.root / ".git").rglob("*") if path.is_file())
    assert "[REDACTED]" in printed and secret not in printed
    assert b"switching to SQLite" in stored and secret.encode() not in stored


def test_a_draft_is_titled_by_the_quote_that_names_what_was_undone(project):
    reply = assistant("Got it, reverting the `RetryQueue` wrapper.")
    project.write("s.jsonl", jsonl(user("Please revert that."), reply))
    (found,) = findings(project, "--dry-run", "s.jsonl")
    assert found["title"] == "Reverting the `RetryQueue` wrapper."
    assert found["quotes"][0] == "Please revert that."


def test_an_imported_decision_is_dated_by_its_turn(project):
    written.claude_code(project.root / "s.jsonl", timestamp="2025-03-04T12:00:00Z")
    project.historian("import", "s.jsonl")
    project.historian("review", "draft:1", "--replacement", "SQLite")
    assert [entry["timestamp"][:9] for entry in project.entries()] == ["2025-03-0"] * 2
