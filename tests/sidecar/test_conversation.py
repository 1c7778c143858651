"""A coding session, through the installed hook commands and a real sidecar."""

import os

import pytest

from historian.cli.scripted_client import HookAnswer, ScriptedClient
from historian.entries.working_log import exclusive
from historian.sidecar import control
from tests.support.project import Project

WALL = "OAuth redirects don't work with iOS deep links, so I'm dropping OAuth and switching to magic links."
COMMIT = {"command": "git add -A && git commit -m Work"}


def choose_oauth(project):
    project.historian(
        "record", "Use OAuth", "--area", "AUTH", "--why", "One tap.", "--rejected", "Magic links: slow"
    )


def backtrack(agent):
    agent.prompt("Try it on the phone.")
    return agent.stop(WALL)


def agent_records(agent, *arguments):
    agent.before_tool("Bash", {"command": "historian record"})
    Project(agent.root).historian("record", *arguments, env=agent.env)


def test_ordinary_work_is_met_with_silence(agent, running):
    assert agent.prompt("Fix the typo in the README.") == HookAnswer()
    assert agent.write("README.md", "A fine project.\n") == HookAnswer()
    assert agent.stop("Fixed.") == HookAnswer()
    assert agent.before_tool("Bash", COMMIT) == HookAnswer()
    assert running.entries() == []


@pytest.mark.slow
def test_an_answer_in_words_revises_last_weeks_entry_even_across_a_crash(agent, running):
    choose_oauth(running)
    running.commit("Add OAuth", {"auth.py": "oauth"})
    assert "was AUTH-001" in backtrack(agent).for_model
    control.kill(running.workspace().repository.state_dir)
    running.historian("start")
    running.wait_until_idle()

    other = ScriptedClient(running.root, os.environ)
    other.prompt("Which cache?")
    assert "tracking these options" in other.stop("Option A: Redis\nOption B: SQLite\n\nWhich?").for_user

    answer = "It failed because the app never received the redirect."
    assert "Accurate?" in agent.stop(answer, continued=True).for_user
    oauth = running.workspace()
    oauth.history.refresh()
    entry = oauth.history.get("AUTH-001").entry
    assert (entry.status, entry.reason, entry.author) == ("BACKTRACKED", answer, "agent")
    assert oauth.history.get(entry.replaced_by.id).entry.title == "Magic links"
    assert "AUTH-001 | BACKTRACKED" in running.read("DECISIONS.md")


@pytest.mark.slow
def test_the_agent_has_the_last_word(agent, running):
    choose_oauth(running)
    assert backtrack(agent).for_model
    assert agent.stop("Nothing to record.", continued=True) == HookAnswer()
    assert [entry["status"] for entry in running.entries()] == ["ACTIVE"]
    assert len(running.workspace().ledger.drafts.numbers()) == 0


@pytest.mark.slow
def test_one_turn_in_ten_is_prolonged_and_the_rest_ride_along(agent):
    assert backtrack(agent).for_model
    agent.stop("Nothing to record.", continued=True)
    assert backtrack(agent) == HookAnswer()
    heard = agent.prompt("Now the tests.")
    assert "about the previous turn" in heard.for_model and not heard.for_user
    agent.stop("Done.")
    for _ in range(7):
        assert agent.prompt("Go on.") == agent.stop("Done.") == HookAnswer()
    assert backtrack(agent).for_model


def test_a_headless_backtrack_waits_in_review_with_its_quote(running):
    agent = ScriptedClient(running.root, os.environ, attended=False)
    assert backtrack(agent) == HookAnswer()
    agent.hook("SessionEnd")
    assert running.entries() == []
    assert WALL in running.historian("review").stdout


def test_a_turn_that_the_agent_recorded_itself_gets_a_check_in_and_no_question(agent):
    agent.prompt("Try it on the phone.")
    agent_records(agent, "OAuth", "--area", "AUTH", "--status", "BACKTRACKED", "--why", "Deep links.")
    heard = agent.stop(WALL)
    assert not heard.for_model and "Deep links.\nAccurate?" in heard.for_user
    assert "AUTH-001" in agent.prompt("no, it was the rate limit").for_model


@pytest.mark.slow
def test_a_missing_reason_is_asked_for_and_never_made_up(agent, running):
    agent.prompt("Add a cache.")
    question = {"question": "Which store?", "options": [{"label": "SQLite"}, {"label": "Redis"}]}
    agent.after_tool("AskUserQuestion", {"questions": [question]}, {"answers": {"Which store?": "SQLite"}})
    agent.stop("Added.")
    assert "without a reason" in agent.prompt("Thanks.").for_model
    agent.stop("You are welcome, because I like it.")
    assert "Why: No reason was recorded." in running.read("DECISIONS.md")


def test_the_commit_check_in_waits_once_and_only_where_it_can(agent, running):
    agent.prompt("Commit.")
    agent_records(agent, "Use SQLite", "--area", "DB", "--why", "One file.")
    heard = agent.before_tool("Bash", COMMIT)
    assert heard.permission == "ask" and "DB-001 ACTIVE: Use SQLite" in heard.reason
    assert agent.before_tool("Bash", COMMIT) == HookAnswer()
    agent_records(agent, "Use WAL", "--area", "DB", "--why", "Readers.")
    heard = agent.before_tool("Bash", COMMIT, permission_mode="bypassPermissions")
    assert not heard.permission and "DB-002" in heard.for_user


@pytest.mark.slow
def test_a_summary_lists_what_is_unreviewed_once_and_check_ins_can_be_switched_off(agent, running):
    running.historian("config", "summary-minutes", "0")
    agent.prompt("Add storage.")
    agent_records(agent, "Use SQLite", "--area", "DB", "--why", "One file.")
    assert "not yet reviewed:\n- DB-001" in agent.stop("Done.").for_user
    agent.prompt("More.")
    assert agent.stop("Done.") == HookAnswer()
    running.historian("config", "check-ins", "off")
    agent.prompt("More.")
    agent_records(agent, "Pooling", "--area", "DB", "--status", "BACKTRACKED", "--why", "Locks.")
    assert agent.stop("Done.") == agent.before_tool("Bash", COMMIT) == HookAnswer()


@pytest.mark.slow
def test_an_interrupted_turn_is_read_at_the_next_prompt(agent):
    agent.prompt("Try it on the phone.")
    agent.say(WALL)
    assert "abandoned" in agent.prompt("Wait.").for_model


def stored_bytes(project):
    return b"".join(p.read_bytes() for p in (project.root / ".git/historian").rglob("*") if p.is_file())


def test_nothing_said_during_a_pause_is_stored(agent, running):
    agent.prompt("Before.")
    assert "paused" in agent.prompt("/historian pause").for_user
    agent.say("A confidential remark.")
    assert backtrack(agent) == HookAnswer()
    running.historian("resume")
    agent.stop("On the record again.")
    stored = stored_bytes(running)
    assert b"On the record again." in stored
    assert b"confidential" not in stored and b"deep links" not in stored


def test_secrets_reach_neither_the_spool_nor_the_journal_nor_the_log(wired):
    agent, password = ScriptedClient(wired.root, os.environ), "hunter" + "2Zx9Qw"
    url = f"postgres://app:{password}@db.example.com/app"
    agent.prompt(f"Connect to {url}")
    assert password.encode() not in stored_bytes(wired)
    wired.wait_until_idle()
    agent.say(f"Trying {url}")
    agent.write("settings.py", f"URL = '{url}'")
    agent_records(agent, "Use PostgreSQL", "--why", f"It is at {url}")
    agent.stop(f"Connected to {url}")
    wired.commit("Connect", {"app.py": "pass"})
    assert b"db.example.com" in stored_bytes(wired)
    assert password.encode() not in stored_bytes(wired) + wired.git("show").encode()


@pytest.mark.slow
def test_a_broken_log_shows_once_and_is_not_overwritten(agent, running):
    choose_oauth(running)
    broken = running.read("DECISIONS.md").replace("ACTIVE", "MAYBE")
    running.write("DECISIONS.md", broken)
    assert "DECISIONS.md, line" in agent.prompt("Hello.").for_user
    assert agent.stop("Hello.") == HookAnswer()
    assert running.read("DECISIONS.md") == broken


@pytest.mark.slow
def test_a_check_in_that_is_ready_too_late_comes_with_the_next_prompt(agent, running):
    agent.prompt("Which cache?")
    # Each wait for this lock lasts three seconds, which is longer than a hook waits.
    with exclusive(running.workspace().repository):
        # On a busy machine, this hook may still be finishing alone when the check-in is ready.
        told = agent.stop("Option A: Redis\nOption B: SQLite\n\nWhich?").for_user
    running.wait_until_idle()
    told += agent.prompt("Let me think.").for_user
    assert told.count("tracking these options") == 1
