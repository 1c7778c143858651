"""The `anthropic` judge inside a real sidecar, behind the real SDK and a scripted endpoint."""

import json
import os
import threading

import pytest

from historian.cli.scripted_client import HookAnswer, ScriptedClient
from historian.sidecar import control
from tests.support.loopback import Raw
from tests.support.scripted_anthropic import MockAnthropic, text
from tests.support.sidecar import eventually, state_dir

PROMPT = "Use SQLite, not Redis: we have one machine."
FINDING = {
    "evidence": ["Use SQLite, not Redis"],
    "status": "ACTIVE",
    "title": "Keep jobs in SQLite",
    "reason": {"quote": "we have one machine", "text": "There is one machine."},
    "confidence": 0.9,
}
VERDICT = [text(json.dumps({"findings": [FINDING]}))]


@pytest.fixture
def judged_by(wired, monkeypatch):
    def start(api):
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        wired.historian("config", "judge", "anthropic")
        wired.historian("config", "base-url", api.url)
        wired.historian("start")
        wired.wait_until_idle()
        return ScriptedClient(wired.root, os.environ)

    return start


@pytest.mark.slow
def test_hooks_go_on_while_the_model_thinks_and_a_crash_loses_no_turn(wired, judged_by):
    release = threading.Event()

    def slow(request):
        release.wait(120)
        return VERDICT

    with MockAnthropic([slow, VERDICT]) as api:
        agent = judged_by(api)
        agent.prompt(f"{PROMPT} The old one is redis://app:hunter2secret@db.example.com.")
        assert agent.stop("The queue is in SQLite.") == HookAnswer()
        eventually(lambda: api.requests)
        assert control.ping(state_dir(wired), 60)["busy"]
        control.kill(state_dir(wired))
        release.set()
        wired.historian("start")
        wired.wait_until_idle()
    (entry,) = wired.entries()
    assert (entry["title"], entry["author"]) == ("Keep jobs in SQLite", "model")
    assert "hunter2secret" not in json.dumps(api.requests)
    assert json.loads(wired.historian("status", "--json").stdout)["usage"]["output_tokens"]


@pytest.mark.slow
def test_a_failed_call_falls_back_to_asking_the_agent(wired, judged_by):
    with MockAnthropic([Raw(401)]) as api:
        agent = judged_by(api)
        agent.prompt("Try it on the phone.")
        agent.stop("OAuth redirects don't work on iOS, so I'm dropping OAuth and switching to magic links.")
        wired.wait_until_idle()
        heard = agent.prompt("Go on.")
    assert "record_decision" in heard.for_model
    assert "Historian had a problem" in heard.for_user


@pytest.mark.slow
def test_the_agents_commit_waits_for_the_judge(wired, judged_by):
    with MockAnthropic([VERDICT]) as api:
        agent = judged_by(api)
        agent.prompt("Warm up the model's library, which takes seconds to load.")
        agent.stop("Done.")
        wired.wait_until_idle()
    with MockAnthropic([VERDICT]) as api:
        wired.historian("config", "base-url", api.url)
        agent.prompt(PROMPT)
        agent.write("jobs.py", "import sqlite3\n")
        assert "Keep jobs in SQLite" in agent.before_tool("Bash", {"command": "git commit -am x"}).reason


@pytest.mark.slow
def test_a_relapse_is_confirmed_in_the_background_and_told_with_the_next_hook(wired, judged_by):
    wired.historian("record", "Redis for the session cache", "--status", "BACKTRACKED", "--why", "Evictions.")
    release = threading.Event()

    def confirming(request):
        release.wait(120)
        return [text(json.dumps({"relapses": [{"quote": "cache the sessions in Redis", "number": 1}]}))]

    with MockAnthropic([], doubts=[confirming]) as api:
        agent = judged_by(api)
        assert "we tried" not in agent.prompt("Please cache the sessions in Redis.").for_user
        release.set()
        wired.wait_until_idle()
        assert "we tried" in agent.stop("I will.").for_user
