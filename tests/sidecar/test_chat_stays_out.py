"""What a commit holds after a chat with private remarks, through the real hooks, sidecar and git."""

import json
import os

import pytest

from historian.cli.scripted_client import HookAnswer, ScriptedClient
from historian.mcp import tools
from historian.protocols.tools import RecordArguments
from tests.support.scripted_anthropic import MockAnthropic, text
from tests.support.turns import assistant, jsonl, user

REQUEST = "Between us, the platform group is dissolved on Friday, so I need a queue. Options?"
MENU = "Option A: Amazon SQS\nManaged. Needs no platform group.\n\nOption B: RabbitMQ\nSelf-hosted.\n\nWhich?"
PICK = "Option A, because our sysadmin is hopeless"
WORDED = "It must run without upkeep."


def committed(project):
    project.commit("Add a queue", {"queue.py": "sqs"})
    shown = project.git("show", "HEAD")
    assert [word for word in ("platform", "Friday", "sysadmin", "hopeless") if word in shown] == []
    return shown


def pick(agent):
    agent.prompt(REQUEST)
    agent.stop("Let me look.")
    agent.prompt("Go on.")
    agent.stop(MENU)
    return agent.prompt(PICK)


def test_the_choice_is_committed_and_the_chat_stays_in_the_journal(agent, running):
    pick(agent)
    agent.stop("Done.")
    shown = committed(running)
    assert "ACTIVE: Amazon SQS" in shown and "[REJECTED] RabbitMQ" in shown and "Managed." in shown
    assert PICK in running.historian("show", running.entries()[0]["id"], "--source").stdout


@pytest.mark.slow
def test_the_agent_is_led_to_word_the_reason_and_then_left_alone(agent, running):
    heard = pick(agent)
    assert "“Amazon SQS” was picked" in heard.for_model and "private matters" in heard.for_model
    assert not heard.for_user
    tools.record(running.workspace(), RecordArguments(title="Amazon SQS", why=WORDED))
    assert agent.stop("Done.") == agent.prompt("Thanks.") == HookAnswer()
    assert WORDED in committed(running)
    (entry,) = running.entries()
    assert [each["name"] for each in entry["alternatives"]] == ["RabbitMQ"]


@pytest.mark.slow
def test_a_reason_that_was_missed_before_a_commit_is_asked_for_once(agent):
    pick(agent)
    assert agent.before_tool("Bash", {"command": "git commit -am Queue"}).permission != "deny"
    assert not agent.stop("Done.").for_model
    assert agent.prompt("Thanks.").for_model.count("if the user said") == 1
    agent.stop("Welcome.")
    assert agent.prompt("Bye.") == HookAnswer()


def judged(project, monkeypatch, **fields):
    finding = {"evidence": [PICK], "status": "ACTIVE", "title": "Amazon SQS", "confidence": 0.9, **fields}
    with MockAnthropic([[text(json.dumps({"findings": each}))] for each in ([], [finding])]) as api:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        project.historian("config", "judge", "anthropic")
        project.historian("config", "base-url", api.url)
        project.historian("start")
        project.wait_until_idle()
        agent = ScriptedClient(project.root, os.environ)
        agent.prompt(REQUEST)
        agent.stop(MENU)
        project.wait_until_idle()
        agent.prompt(PICK)
        agent.stop("Done.")
        project.wait_until_idle()
    assert "private" in api.requests[0]["system"][0]["text"]
    return agent


def test_a_judge_words_the_reason_and_its_quotes_are_not_committed(wired, monkeypatch):
    agent = judged(wired, monkeypatch, reason={"quote": PICK, "text": WORDED})
    assert "without a reason" not in agent.prompt("Thanks.").for_model
    assert WORDED in committed(wired)


@pytest.mark.slow
def test_what_a_judge_copies_is_left_out_and_the_agent_is_asked(wired, monkeypatch):
    copy = {"quote": PICK, "text": "Our sysadmin is hopeless."}
    agent = judged(
        wired,
        monkeypatch,
        reason=copy,
        context={"quote": PICK, "text": "Needed as the platform group is dissolved on Friday."},
        constraints=[copy],
        options=[{"quote": PICK, "name": "RabbitMQ", "reason": copy["text"]}],
        tags=["sysadmin is hopeless"],
    )
    assert "if the user said" in agent.prompt("Thanks.").for_model
    assert "ACTIVE: Amazon SQS" in committed(wired)


def test_imported_drafts_that_are_accepted_unseen_hold_no_chat(wired, private_home):
    turns = [
        (REQUEST, MENU),
        (PICK, "Done."),
        ("Revert the retry wrapper, because our sysadmin is hopeless.", "Reverted."),
    ]
    session = private_home / "s.jsonl"
    session.write_text(jsonl(*(line for said, reply in turns for line in (user(said), assistant(reply)))))
    wired.historian("import", str(session))
    wired.historian("review", "draft:1", "draft:2", "--confirm")
    shown = committed(wired)
    assert "ACTIVE: Amazon SQS" in shown and "BACKTRACKED: Revert the retry wrapper" in shown
