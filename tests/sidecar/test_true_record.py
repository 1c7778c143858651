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
