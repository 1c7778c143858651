"""Catching up on past sessions and commits, through the mod, a judge with a key, and the user's agent."""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from historian.protocols.entry import now
from tests.support.mod import Mod, finding, verdict
from tests.support.scripted_anthropic import MockAnthropic, text

REDIS = "Let's go with Redis for the job queue instead of cron, because it is already installed."
SQLITE = "Move the job queue to SQLite, since one machine is all there is."
FOUND_REDIS = finding("Keep jobs in Redis", "go with Redis for the job queue", "it is already installed")
FOUND_SQLITE = finding("Keep jobs in SQLite", "Move the job queue to SQLite", "one machine is all there is")
SWITCH = "Replace argparse with click\n\nWe switch because nested commands were too hard to write."


def day(number):
    return datetime(2025, 3, number, 12, tzinfo=UTC)


def past_session(project, name, *turns):
    """Each turn is its time, its prompt, and perhaps a file that it wrote."""
    records = []
    for moment, prompt, *files in turns:
        common = {"sessionId": name, "cwd": str(project.root), "timestamp": moment.isoformat()}
        blocks = [("user", prompt)]
        for file in files:
            given = {"file_path": str(project.root / file), "content": "x"}
            blocks.append(("assistant", [{"type": "tool_use", "id": "1", "name": "Write", "input": given}]))
            blocks.append(("user", [{"type": "tool_result", "tool_use_id": "1", "content": "ok"}]))
        blocks.append(("assistant", f"Done, in answer to {len(prompt)} characters."))
        records += ({**common, "type": role, "message": {"content": content}} for role, content in blocks)
    folder = Path.home() / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project.root))
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    os.utime(path, (moment.timestamp(),) * 2)


def old_commit(project, message, path, moment):
    project.write(path, message)
    project.git("add", path)
    project.git("commit", "-qm", message, f"--date={moment.isoformat()}")
    return project.git("rev-parse", "HEAD")


def plan(project, word=""):
    return project.historian("catch-up", f"--plan={word}", check=False).stdout


def reading(decision=True, confidence=0.9, **more):
    reason = "nested commands were too hard to write"
    return json.dumps({"decision": decision, "confidence": confidence, "reason": reason, **more})


def by_title(project):
    return {entry["title"]: entry for entry in project.entries()}


@pytest.fixture
def mod(wired):
    return Mod(wired)


def test_newest_first_yet_the_newer_decision_is_the_one_in_force(wired, mod):
    past_session(wired, "old", (day(1), REDIS))
    past_session(wired, "new", (day(9), SQLITE))
    assert "2 turns of 2 sessions" in plan(wired)
    link = {"relation": "supersedes", "related": {"quote": "Redis for the job queue", "text": "DB-001"}}
    mod.drain(verdict(FOUND_SQLITE | {"area": "DB"}), verdict(FOUND_REDIS | link), lane="past")
    assert SQLITE in mod.asked[0] and "DB-001 | ACTIVE, LATER" in mod.asked[1]
    entries = by_title(wired)
    assert entries["Keep jobs in Redis"]["replaced_by"] and not entries["Keep jobs in SQLite"]["replaced_by"]
    assert "Keep jobs in SQLite" in wired.read("DECISIONS.md") and "`historian commit`" in mod.lines[0]


@pytest.mark.parametrize("relation", ["updates", "supersedes"])
def test_an_older_turn_does_not_revive_a_dead_end(wired, mod, relation):
    wired.historian("record", "Redis queue", "--status=BACKTRACKED", "--why=It lost jobs.", "--area=DB")
    past_session(wired, "old", (day(1), REDIS))
    plan(wired)
    link = {"relation": relation, "related": {"quote": "Redis for the job queue", "text": "DB-001"}}
    mod.drain(verdict(FOUND_REDIS | link), lane="past")
    assert [(entry["status"], entry["replaced_by"]) for entry in wired.entries()] == [("BACKTRACKED", None)]


def test_a_session_and_its_commit_make_one_entry_and_other_commits_are_read(wired, mod):
    made = old_commit(
        wired, "Switch from cron to Redis\n\nWe chose it instead.", "jobs.py", day(1) + timedelta(hours=1)
    )
    other = old_commit(wired, SWITCH, "cli.py", day(5))
    past_session(wired, "old", (day(1), REDIS), (day(1) + timedelta(minutes=5), "Write it.", "jobs.py"))
    wired.historian("mine")
    wired.historian("import")
    assert len(wired.workspace().ledger.drafts.numbers()) > 2
    assert "2 commits" in plan(wired)
    mod.drain(verdict(FOUND_REDIS), verdict(), reading(), lane="past")
    described = {each.entry.title: each.entry.describes for each in wired.workspace().ledger.pending()}
    assert described == {"Keep jobs in Redis": made[:12], "Replace argparse with click": other}
    assert len(mod.asked) == 3 and wired.workspace().ledger.drafts.numbers() == []
    assert "No past turn" in plan(wired)


def test_the_judge_says_which_way_a_revert_went(wired, mod):
    old_commit(
        wired, "Revert hooks to use go run\n\nBecause nested commands were too hard to write.", "a.py", day(5)
    )
    plan(wired)
    mod.drain(reading(status="ACTIVE", title="Run hooks with go run"), lane="past")
    assert "Revert hooks to use go run" in mod.asked[0]
    (entry,) = wired.entries()
    assert (entry["status"], entry["title"], entry["went_wrong"]) == ("ACTIVE", "Run hooks with go run", "")
    assert "1 of them wait for `historian commit`" in wired.historian("status").stdout


def test_commands_are_no_turns_and_a_second_run_leaves_the_first_alone(wired):
    mod = Mod(wired, process=os.getppid())
    past_session(wired, "old", (day(1), REDIS), (day(2), "/historian-catch-up estimate"))
    assert "1 turn of" in plan(wired)
    request = mod.pipe(lane="past")["request"]
    assert "under way already" in plan(wired) and "1 turn of" in plan(wired, "estimate")
    mod.answer(request, verdict(FOUND_REDIS), "past")
    assert list(by_title(wired)) == ["Keep jobs in Redis"]


def test_unusable_answers_stop_it_and_are_owned_up_to(wired, mod):
    past_session(wired, "old", *((day(number), f"{REDIS} {number}") for number in range(1, 6)))
    plan(wired)
    mod.drain(*["no"] * 20, lane="past")
    assert len(mod.asked) == 9 and "unusable" in " ".join(mod.lines) and "5 turns of" in plan(wired)


def test_only_what_is_uncertain_waits_for_review_and_is_not_read_twice(wired, mod):
    old_commit(wired, SWITCH, "cli.py", day(5))
    past_session(wired, "old", (day(1), REDIS))
    plan(wired)
    mod.drain(verdict(FOUND_REDIS | {"confidence": 0.5}), reading(confidence=0.5), lane="past")
    assert wired.entries() == [] and mod.lines == ["`historian review` has 2 drafts."]
    assert "No past turn" in plan(wired)


def test_the_past_rides_on_no_other_commit_even_once_it_is_confirmed(wired, mod):
    past_session(wired, "old", (day(1), REDIS))
    plan(wired)
    mod.drain(verdict(FOUND_REDIS | {"area": "DB"}), lane="past")
    wired.historian("review", "DB-001", "--confirm")
    wired.historian("record", "Log to journald", "--why", "It rotates.")
    wired.commit("Other work", {"other.py": "\n"})
    assert [entry.title for entry in wired.committed_file()] == ["Log to journald"]
    wired.historian("commit")
    assert "Keep jobs in Redis" in wired.git("log", "-1", "--format=%B")


def test_it_stops_at_its_limits_and_goes_on_from_there(wired, mod):
    past_session(wired, "old", (day(1), REDIS), (day(2), SQLITE))
    wired.historian("config", "daily-budget", "0.0001")
    assert "`/historian-catch-up 1` allows" in plan(wired)
    mod.drain(lane="past")
    plan(wired, "$1")
    mod.usage = {"rateLimits": [{"percentUsed": 80}]}
    mod.drain(lane="past")
    assert mod.asked == [] and "spent what it may" in mod.lines[0] and "near its limit" in mod.lines[1]
    mod.usage = {}
    mod.answer(mod.pipe(lane="past")["request"], verdict(FOUND_REDIS), "past")
    plan(wired, "stop")
    assert "request" not in mod.pipe(lane="past") and "1 turn of" in plan(wired, "1")
    status = json.loads(wired.historian("status", "--json").stdout)
    assert status["usage"]["cost"] == 0 < status["catch_up_cost"]
    assert "not an amount" in wired.historian("catch-up", "--plan=lots", check=False).stderr


def test_what_was_paused_or_read_live_is_not_sent(wired, mod):
    mod.turn(SQLITE)
    live = mod.service.session(mod.session).turn_began.time
    mod.drain()
    wired.historian("pause")
    paused = now() + timedelta(milliseconds=1)
    while now() <= paused:
        pass
    wired.historian("resume")
    past_session(wired, mod.session, (live, SQLITE))
    past_session(
        wired, "other", (paused, "A private remark about the queue."), (now() + timedelta(hours=1), REDIS)
    )
    plan(wired)
    mod.drain(lane="past")
    assert len(mod.asked) == 2 and "private" not in mod.asked[1] and "33 characters" not in mod.asked[1]


def test_the_users_agent_works_through_the_same_queue(wired):
    past_session(
        wired, "old", (day(1), f"{REDIS} It is redis://app:hunter2secret@db.example.com."), (day(2), SQLITE)
    )

    def answer(shown, reply):
        return wired.historian(
            "catch-up", "--answer", re.search(r"--answer (\S+)`", shown)[1], input=reply
        ).stdout

    first = wired.historian("catch-up", "--next").stdout
    again = answer(first, "Nothing here.")
    second = answer(again, verdict(FOUND_REDIS))
    assert "2 turns" in first and "hunter2secret" not in first and "unusable" in again
    assert "<instructions>" in first and "<instructions>" not in second
    assert "not open" in answer(again, verdict(FOUND_REDIS))
    assert answer(second, verdict()).startswith("Done.") and list(by_title(wired)) == ["Keep jobs in Redis"]


def test_a_judge_with_a_key_reads_it_from_the_command_line(wired, monkeypatch):
    past_session(wired, "old", (day(1), REDIS))
    with MockAnthropic([[text(verdict(FOUND_REDIS))]]) as api:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        wired.historian("config", "judge", "anthropic")
        wired.historian("config", "base-url", api.url)
        assert "1 turn" in wired.historian("catch-up", "--estimate").stdout and api.requests == []
        assert "`historian commit`" in wired.historian("catch-up").stdout
    assert list(by_title(wired)) == ["Keep jobs in Redis"]


def test_a_named_transcript_is_read_on_an_amount_apart_from_the_budget(wired, monkeypatch, tmp_path):
    past_session(wired, "old", (day(1), REDIS))
    moved = next(Path.home().glob(".claude/projects/*/old.jsonl")).rename(tmp_path / "old.jsonl")
    with MockAnthropic([[text(verdict(FOUND_REDIS))]]) as api:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        for name, value in {"judge": "anthropic", "base-url": api.url, "daily-budget": "0"}.items():
            wired.historian("config", name, value)
        assert "1 turn of" in wired.historian("catch-up", "--next", str(moved)).stdout
        wired.historian("catch-up", "--spend", "3", str(moved))
    assert list(by_title(wired)) == ["Keep jobs in Redis"]
