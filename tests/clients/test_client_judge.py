"""The `client` judge in the real Claude Code, whose scripted main model never calls `record_decision`."""

import json
import os
import signal
import threading

import pytest

from historian.protocols.commit_section import parse_section
from historian.storage.mod_state import ModState
from tests.support.claude import Claude, said_to_model
from tests.support.loopback import Raw
from tests.support.scripted_anthropic import MockAnthropic, text, tool
from tests.support.sidecar import eventually, state_dir

pytestmark = pytest.mark.slow

PROMPT = "Queue the jobs in SQLite, not Redis: we have one machine."
FINDING = {
    "evidence": ["Queue the jobs in SQLite"],
    "status": "ACTIVE",
    "title": "Keep jobs in SQLite",
    "reason": {"quote": "we have one machine", "text": "Everything runs on a single host."},
    "confidence": 0.9,
}
COMMIT = tool("Bash", command="git add -A && git commit -m 'Add the queue'")
ANSWER = "The queue is in place."


def verdict(**changes):
    return [text(json.dumps({"findings": [FINDING | changes]}))]


def write(project):
    return tool("Write", file_path=str(project.root / "jobs.py"), content="import sqlite3\n")


def main_requests(api):
    return [each for each in api.requests if each.get("tools") and each not in api.asked_aside]


def reasons(project):
    return [(entry["title"], entry["why"]) for entry in project.entries()]


FOUND = [("Keep jobs in SQLite", "Everything runs on a single host.")]


@pytest.fixture
def wired(project):
    """With the graph loaded, or a busy machine could use up the time that a commit waits."""
    project.historian("init", "--client", "claude-code")
    project.historian("start")
    project.wait_until_idle()
    return project


def test_headless_the_decision_is_in_its_own_commit_and_the_answer_is_untouched(wired):
    with MockAnthropic([[write(wired)], [COMMIT], [text(ANSWER)]], judge=[verdict()]) as api:
        printed = Claude(wired, api).headless(
            f"{PROMPT} The old one is redis://app:hunter2secret@db.example.com."
        )
    assert printed == f"{ANSWER}\n"
    (entry,) = wired.committed_file()
    assert [(entry.title, entry.why)] == FOUND and entry.files == ("jobs.py",) and not entry.describes
    assert "Keep jobs in SQLite" in wired.git("log", "-1", "--format=%B")
    assert len(api.judged) == 1 and "hunter2secret" not in json.dumps(api.judged)
    assert len(main_requests(api)) == 3 and "single host" not in json.dumps(main_requests(api))
    status = json.loads(wired.historian("status", "--json").stdout)
    assert (status["judge"], status["stand_in"], status["pending"]) == ("client", None, 0)
    assert status["usage"] == {"calls": 1, "input_tokens": 100, "output_tokens": 20, "cost": 0.00002}
    assert wired.git("status", "--short") == ""


def test_in_the_terminal_with_the_check_ins_and_after_clear(wired):
    dropped = {
        "evidence": ["I removed the polling loop"],
        "status": "BACKTRACKED",
        "title": "Polling the table",
        "reason": {"quote": "it kept the disk awake", "text": "It kept the disk from sleeping."},
    }
    script = [
        [write(wired)],
        [COMMIT],
        [text(ANSWER)],
        [text("I removed the polling loop: it kept the disk awake.")],
    ]
    judge = [verdict(), verdict(**dropped)]
    with MockAnthropic(script, judge) as api, Claude(wired, api).interactive() as claude:
        claude.enter(PROMPT)
        claude.wait_for("Look right?")
        claude.accept("Do you want to proceed?")
        claude.wait_for(ANSWER)
        claude.enter("/clear")
        claude.enter("The laptop gets warm. Find out what does it.")
        assert "It kept the disk from sleeping." in claude.wait_for("Accurate?")
        assert "Polling the table" in wired.read("DECISIONS.md")
    assert [entry.title for entry in wired.committed_file()] == ["Keep jobs in SQLite"]
    assert len(main_requests(api)) == 4 and "record_decision" not in said_to_model(main_requests(api)[-1])


def test_a_missing_reason_is_asked_of_the_main_model_aside_and_only_so_often(wired):
    no_reason, other = (
        {"quote": "", "text": ""},
        {"evidence": ["Log to journald"], "title": "Send logs to journald"},
    )
    script = [[write(wired)], [COMMIT], [text(ANSWER)], [text("It logs there now.")]]
    judge = [verdict(reason=no_reason), verdict(reason=no_reason, **other)]
    with MockAnthropic(script, judge, aside=[[text("One file is easy to back up.")]]) as api:
        claude = Claude(wired, api)
        claude.headless("Queue the jobs in SQLite.")
        claude.headless("Log to journald, not to files.", "--continue")
    assert [entry.why for entry in wired.committed_file()] == ["One file is easy to back up."]
    assert ("Send logs to journald", "") in reasons(wired)
    assert len(api.asked_aside) == 1 and "asks aside" not in json.dumps(main_requests(api))
    assert json.loads(wired.historian("status", "--json").stdout)["usage"]["cost"] > 0.0002


def test_a_late_entry_names_its_commit_and_goes_with_the_next(wired):
    before = wired.git("rev-parse", "HEAD")

    def late(request):
        eventually(lambda: wired.git("rev-parse", "HEAD") != before)
        return verdict()

    with MockAnthropic([[write(wired)], [COMMIT], [text(ANSWER)]], judge=[late]) as api:
        Claude(wired, api).headless(PROMPT)
    work = wired.git("rev-parse", "HEAD")
    wired.commit("Other work", {"other.py": "\n"})
    message = wired.git("log", "-1", "--format=%B")
    assert f"About commit {work[:12]}." in message and parse_section(message)[0].reason == FOUND[0][1]
    assert [(entry.title, entry.describes) for entry in wired.committed_file()] == [
        (FINDING["title"], work[:12])
    ]


@pytest.mark.parametrize("failure", ["429", "malformed"])
def test_a_failed_call_loses_nothing(wired, failure):
    works = threading.Event()
    limited = Raw(429, '{"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down"}}')

    def answers():
        while failure == "429" and not works.is_set():
            yield limited
        yield from [[text('{"findings": [{"evi')]] * (failure == "malformed")
        yield verdict()

    with MockAnthropic([[write(wired)], [text(ANSWER)], [text("Hello.")]], judge=answers()) as api:
        claude = Claude(wired, api)
        assert claude.headless(PROMPT) == f"{ANSWER}\n"
        assert ("HTTP 429" in wired.historian("status").stdout) == (failure == "429")
        works.set()
        claude.headless("hi")
    assert reasons(wired) == FOUND and "stands in" not in wired.historian("status").stdout


@pytest.mark.parametrize("moment", ["reading", "working"])
def test_a_killed_client_loses_and_doubles_nothing(wired, moment):
    killed = threading.Event()

    def kill(request):
        (process,) = ModState.load(state_dir(wired)).sessions.values()
        os.kill(process, signal.SIGKILL)
        killed.set()
        return verdict()

    script = [[write(wired)], kill if moment == "working" else [text(ANSWER)], [text("Hello.")]]
    with MockAnthropic(script, judge=[kill, verdict()][moment == "working" :]) as api:
        claude = Claude(wired, api)
        with claude.interactive() as terminal:
            terminal.enter(PROMPT)
            assert killed.wait(90)
        assert wired.entries() == []
        claude.headless("hi")
    assert reasons(wired) == FOUND


def test_a_turn_that_esc_ends_is_read_at_once(wired):
    script = [[write(wired)], [tool("Bash", command="touch started && sleep 100")]]
    with MockAnthropic(script, judge=[verdict()]) as api, Claude(wired, api).interactive() as claude:
        claude.enter(PROMPT)
        eventually((wired.root / "started").exists)
        claude.press("Escape")
        eventually(lambda: reasons(wired) == FOUND)


def test_with_hooks_off_it_says_so_and_catching_up_recovers_the_session(wired):
    wired.write(".claude/settings.json", '{"disableAllHooks": true}')
    with MockAnthropic([[write(wired)], [COMMIT], [text(ANSWER)]], judge=[verdict()]) as api:
        claude = Claude(wired, api)
        claude.headless(PROMPT)
        assert "`agent` judge stands in" in wired.historian("status").stdout
        assert "/historian-catch-up" in wired.historian("doctor", check=False).stdout
        work = wired.git("rev-parse", "HEAD")
        wired.write(".claude/settings.json", "{}")
        printed = claude.headless("/historian-catch-up")
        assert "1 turn of 1 session" in printed and "`historian commit`" in printed
        assert "No past turn" in claude.headless("/historian-catch-up")
    assert len(api.judged) == 1 and len(main_requests(api)) == 3
    wired.commit("Other work", {"other.py": "\n"})
    assert wired.git("ls-tree", "HEAD", ".decisions/") == ""
    wired.historian("commit")
    assert [(entry.title, entry.describes) for entry in wired.committed_file()] == [
        (FINDING["title"], work[:12])
    ]


def test_without_the_mod_the_agent_is_told_to_record(wired):
    wired.write(".claude/skills/historian-judge/hooks/hooks.json", '{"hooks": {}}')
    with MockAnthropic([[text(ANSWER)]], judge=[]) as api:
        Claude(wired, api).headless(PROMPT)
    assert "record_decision" in said_to_model(main_requests(api)[0]) and api.judged == []
    assert "mod did not load" in wired.historian("status").stdout


@pytest.mark.parametrize("judge", ["client", "agent"])
def test_all_that_is_added_to_a_request_is_5000_characters_at_most(project, judge):
    def size():
        with MockAnthropic([[text(ANSWER)]], judge=[]) as api:
            Claude(project, api).headless("hi")
        (request,) = main_requests(api)
        ours = [each["name"] for each in request["tools"] if "historian" in each["name"]]
        return len(json.dumps(request, ensure_ascii=False, separators=(",", ":"))), len(ours)

    bare, _ = size()
    project.historian("config", "judge", judge)
    project.historian("init", "--client", "claude-code")
    with_historian, tools = size()
    assert tools == 5 and with_historian - bare <= 5000
