"""What a session leaves in the log: settled picks, no guesses, and each entry with its own work."""

import json

import pytest

from historian.mcp.tools import run_tool

QUEUES = (
    "Option A: Database polling\nCons: slow\n\nOption B: A message queue\nCons: one more service\n\nWhich?"
)
FIXES = "Option A: Raise the timeout\n\nOption B: Enlarge the pool\n\nWhich should I try?"


def talk(agent, *exchanges):
    for prompt, reply in exchanges:
        agent.prompt(prompt)
        answer = agent.stop(reply)
    return answer


def record(agent, **arguments):
    agent.before_tool("mcp__historian__record_decision", arguments)
    assert not run_tool("record_decision", arguments, agent.root)[1]


def in_commit(project):
    return [each["title"] for each in project.entries("HEAD~..HEAD")]


def commit(project, path):
    project.git("add", path)
    project.git("commit", "-m", "Work")


def test_plain_words_settle_the_entry_after_some_talk(agent, running):
    talk(agent, ("Send alerts.", QUEUES), ("Is either hard?", "No."), ("let's do the queue one", "Done."))
    (entry,) = running.entries()
    assert (entry["status"], entry["title"]) == ("ACTIVE", "A message queue")
    assert entry["notes"] == [{"heading": "Price Accepted", "text": "one more service"}]


def test_plain_words_settle_what_the_agent_left_open(agent, running):
    options = [{"name": "Polling"}, {"name": "RabbitMQ queue"}]
    record(agent, title="Alert delivery", status="EXPLORING", options=options)
    talk(agent, ("Go with RabbitMQ for alerts.", "Done."))
    (entry,) = running.entries()
    assert (entry["status"], entry["title"], entry["question"]) == (
        "ACTIVE",
        "RabbitMQ queue",
        "Alert delivery",
    )


@pytest.mark.parametrize(
    "rest",
    [
        [("A", "I raised it, and that was not it.")],
        [("A", "I raised it."), ("It still hangs.", "I will look at the pool.")],
    ],
)
def test_a_disproved_guess_leaves_the_log_and_can_be_restored(agent, running, rest):
    answer = talk(agent, ("Uploads hang.", FIXES), *rest)
    assert running.entries() == []
    assert "historian restore GEN-001" in answer.for_user
    running.historian("restore", "GEN-001")
    assert running.entries()[0]["title"] == "Raise the timeout"


def test_a_failed_attempt_at_other_work_removes_no_decision(agent, running):
    other = ("The login test is failing.", "I changed the cookie flag but that didn't help. It still fails.")
    talk(agent, ("Alerts are slow.", QUEUES), ("B", "The queue is in."), other)
    assert [(each["status"], each["title"]) for each in running.entries()] == [("ACTIVE", "A message queue")]


@pytest.mark.parametrize(
    ("prompt", "in_force"),
    [
        ("actually, let's do the polling one", "Database polling"),
        ("On second thought, go with A.", "Database polling"),
        ("Actually, use polling for the dashboard", "A message queue"),
        ("actually, let's do the queue one properly", "A message queue"),
    ],
)
def test_a_change_of_mind_goes_back_on_the_pick(agent, running, prompt, in_force):
    talk(agent, ("Send alerts.", QUEUES), ("B", "Starting on it."), (prompt, "Done."))
    (standing,) = running.entries("--status", "ACTIVE")
    assert standing["title"] == in_force
    assert in_force not in [each["name"] for entry in running.entries() for each in entry["alternatives"]]


def test_the_agents_record_overrules_a_pick_that_rules_read(agent, running):
    talk(agent, ("Send alerts.", QUEUES))
    agent.prompt("Go with B. Hang on, I mixed up the letters and mean the other.")
    record(agent, title="Poll the database for alerts", why="No new service.")
    agent.stop("Done.")
    assert [each["title"] for each in running.entries()] == ["Poll the database for alerts"]


def test_a_decision_waits_for_a_file_that_is_not_written_yet(running):
    running.commit("Add notes", {"notes.md": "teh\n"})
    running.historian("record", "Queue jobs in PostgreSQL", "--file", "jobs.py")
    running.commit("Fix a typo", {"notes.md": "the\n"})
    assert in_commit(running) == []
    running.commit("Add the queue under another name", {"tasks.py": "import psycopg\n"})
    assert in_commit(running) == ["Queue jobs in PostgreSQL"]


def test_a_pick_that_helped_stays(agent, running):
    talk(agent, ("Uploads hang.", FIXES), ("A", "They finish now."), ("Add a log line.", "Done."))
    assert running.entries()[0]["status"] == "ACTIVE"


@pytest.mark.parametrize("recorded", ["with the work", "a turn before it", "a turn after it"])
def test_a_decision_waits_for_its_own_work(agent, running, recorded):
    for turn in ("a turn before it", "with the work", "a turn after it"):
        agent.prompt("Go on.")
        if turn == "with the work":
            agent.write("cache.py", "import redis  # for sessions\n")
            agent.write("notes.txt", "A typo, fixed.\n")
        if turn == recorded:
            record(agent, title="Keep sessions in Redis", why="They expire.")
        agent.stop("Done.")
    commit(running, "notes.txt")
    assert in_commit(running) == []
    commit(running, "cache.py")
    assert in_commit(running) == ["Keep sessions in Redis"]


def test_a_later_turn_about_other_work_lends_no_files(agent, running):
    agent.prompt("Decide on sessions.")
    record(agent, title="Keep sessions in Redis", why="They expire.")
    agent.stop("Done.")
    agent.prompt("Fix the typo.")
    agent.write("notes.txt", "A typo, fixed.\n")
    agent.stop("Done.")
    assert json.loads(running.historian("show", running.entries()[0]["id"], "--json").stdout)["files"] == []
