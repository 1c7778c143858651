"""The `client` judge in the real OpenCode, whose scripted main model never calls `record_decision`."""

import json
import os
import signal
import sqlite3
import threading
from contextlib import closing, contextmanager
from itertools import chain, repeat
from pathlib import Path

import pytest

from historian.storage.mod_state import ModState
from tests.support.agents import OpenCode
from tests.support.claude import KEY
from tests.support.loopback import Raw
from tests.support.mod import Mod, finding, verdict
from tests.support.scripted_anthropic import MockAnthropic, text
from tests.support.sidecar import eventually, state_dir

PROMPT = "Queue the jobs in SQLite, not Redis: we have one machine."
TITLE = "Keep jobs in SQLite"
SQLITE = verdict(finding(TITLE, "Queue the jobs in SQLite", "we have one machine"))
COMMIT = "git add -A && git commit -m 'Add the queue'"
ANSWER = "The queue is in place."
MAIN = "claude-sonnet-4-5"
REFUSED = Raw(401, '{"type": "error", "error": {"type": "authentication_error", "message": "No such key"}}')


class Api(MockAnthropic):
    def _next_step(self, body):
        if "fits this schema" not in json.dumps(body.get("system")):
            return super()._next_step(body)
        self.judged.append(body)
        return next(self._judge, [text(verdict())])


class Plugin(Mod):
    """Stands in for OpenCode with its plugin."""

    def turn(self, prompt, answer="Done."):
        for hook, said in (("chat.message", prompt), ("session.idle", answer)):
            self._send("opencode", {"hook": hook, "sessionID": self.session, "text": said, "attended": True})

    def pipe(self, op="next", **fields):
        return super().pipe(op, **{"client": "opencode", "model": {"id": "small", "price": [1, 2]}} | fields)


@pytest.fixture
def agent(project):
    agent = OpenCode(project)
    project.historian("init", "--client=opencode")
    project.historian("start")
    project.wait_until_idle()
    return agent


@pytest.fixture
def both(project):
    project.historian("init", "--client=claude-code", "--client=opencode")
    claude = Mod(project)
    return claude, Plugin(project, claude.service)


@contextmanager
def models(agent, script, judge, **settings):
    with Api(script, judge) as agent.api:
        agent.configure(agent.api.url, **{"model": f"anthropic/{MAIN}"} | settings)
        yield agent.api


def titles(project):
    return [entry["title"] for entry in project.entries()]


def status(project):
    return json.loads(project.historian("status", "--json").stdout)


def test_init_names_the_readers_of_the_wired_clients(project):
    printed = project.historian("init", "--client=opencode").stdout
    assert "OpenCode's small model" in printed and "Claude" not in printed and "catch-up" not in printed
    assert (status(project)["judge"], status(project)["stand_in"]) == ("client", None)
    project.historian("config", "judge", "agent")
    assert '"pipe":' not in project.read(".opencode/plugins/historian.js")
    project.historian("config", "judge", "client")
    assert '"pipe":' in project.read(".opencode/plugins/historian.js")
    printed = project.historian("init", "--client=claude-code").stdout
    assert "Claude Haiku reads each Claude Code turn, and OpenCode's small model" in printed


@pytest.mark.parametrize("is_dead", [False, True])
def test_a_client_is_handed_only_its_own_turns(project, both, is_dead):
    claude, opencode = both
    for author, other in (both, both[::-1]):
        author.process = 2**22 + 1 if is_dead else os.getpid()  # above any process id
        author.turn(f"Use Kafka for the audit trail of {author.session}.")
        author.process = os.getpid()
        other.drain()
        assert author.session not in "".join(other.asked)
    assert [len(each.asked) for each in (claude, opencode)] == [1, 0]
    opencode.drain()
    assert opencode.session in opencode.asked[0]


def test_one_clients_trouble_is_not_the_others(project, both):
    claude, opencode = both
    opencode.turn(PROMPT)
    opencode.drain({"isAnswered": False, "status": 429})
    assert "HTTP 429" in status(project)["stand_in"]
    assert claude.turn("Use Kafka for the audit trail.") == ({}, {})
    assert status(project)["stand_in"] is None
    claude.beats = False
    claude.turn("hi")
    assert "mod did not load" in status(project)["stand_in"]
    opencode.turn("hi")
    opencode.drain(SQLITE)
    assert status(project)["stand_in"] is None and titles(project) == [TITLE]


@pytest.mark.parametrize(("given", "cost"), [(None, 0.005), ("0", 0)])
def test_an_unknown_price_is_taken_as_high_and_the_main_model_is_not_asked(project, both, given, cost):
    _, opencode = both
    if given:
        project.historian("config", "input-price", given)
    opencode.turn(PROMPT)
    unpriced = {"model": {"id": "own"}}
    text = verdict(finding(TITLE, "Queue the jobs in SQLite"))
    result = {"isAnswered": True, "text": text, "usage": {"input_tokens": 1000}}
    answer = {"ticket": opencode.pipe(**unpriced)["request"]["ticket"], "result": result}
    assert "request" not in opencode.pipe(answer=answer, **unpriced)
    usage = status(project)["usage"]
    assert (usage["calls"], usage["cost"], titles(project)) == (1, cost, [TITLE])


@pytest.mark.slow
def test_headless_it_reads_before_exit_with_no_tools_and_leaves_nothing(project, agent, tmp_path):
    starts = tmp_path / "starts"
    settings = {
        "small_model": "anthropic/claude-haiku-4-5",
        "permission": {"*": "allow", "bash": "allow"},
        "mcp": {"theirs": {"type": "local", "command": ["sh", "-c", f"echo >> {starts}"]}},
    }
    judge = chain([[agent.shell("touch acted")]], repeat([text(SQLITE)]))
    with models(agent, [[text(ANSWER)]], judge, **settings) as api:
        done = agent.headless(f"{PROMPT} The old one is redis://app:hunter2secret@db.example.com.")
    assert done.stdout.strip() == ANSWER and titles(project) == [TITLE]
    assert {(each["model"], len(each.get("tools", ()))) for each in api.judged} == {("claude-haiku-4-5", 0)}
    assert "hunter2secret" not in json.dumps(api.judged) and not (project.root / "acted").exists()
    assert starts.read_text() == "\n" and len(agent.heard()) == 1
    assert len(ModState.load(state_dir(project), "opencode").sessions) == 1
    with closing(sqlite3.connect(Path.home() / ".local/share/opencode/opencode.db")) as db:
        assert db.execute("SELECT count(*) FROM session").fetchone() == (1,)
    usage = status(project)["usage"]
    assert usage["calls"] and usage["cost"] == pytest.approx(usage["calls"] * 0.0002)


@pytest.mark.slow
def test_a_commit_has_its_turn_read_first_and_goes_on_without_the_answer(project, agent):
    before = project.git("rev-parse", "HEAD")

    def late(request):
        eventually(lambda: project.git("rev-parse", "HEAD") != before)
        return [text(SQLITE)]

    script = [[agent.write("jobs.py", "import sqlite3")], [agent.shell(COMMIT)], [text(ANSWER)]]
    with models(agent, script, [late]) as api:
        agent.headless(PROMPT)
    first = json.dumps(api.judged[0]["messages"])
    assert "Add the queue" in first and ANSWER not in first and "haiku" in api.judged[0]["model"]
    (stored,) = project.workspace().ledger.pending()
    assert (stored.entry.title, stored.entry.describes) == (TITLE, project.git("rev-parse", "HEAD")[:12])


@pytest.mark.slow
def test_in_the_terminal_a_failure_is_not_shown_and_the_check_in_is_a_toast(project, agent):
    dropped = finding("Polling", "I removed the polling loop", "it kept the disk awake", status="BACKTRACKED")
    script = [[text("I removed the polling loop: it kept the disk awake.")], [text("Hello.")]]
    works = threading.Event()

    def answers():
        while not works.is_set():
            yield REFUSED
        yield [text(verdict(dropped))]

    with models(agent, script, answers()), agent.interactive() as terminal:
        terminal.enter("The laptop gets warm. Find out what does it.")
        eventually(lambda: "HTTP 401" in ModState.load(state_dir(project), "opencode").hold, 300)
        works.set()
        assert "No such key" not in terminal.screen()
        terminal.enter("Thank you")
        terminal.wait_for("Accurate?")
    assert titles(project) == ["Polling"] and status(project)["stand_in"] is None


@pytest.mark.slow
def test_a_killed_client_loses_and_doubles_nothing(project, agent):
    killed = threading.Event()

    def kill(request):
        (process,) = ModState.load(state_dir(project), "opencode").sessions.values()
        os.kill(process, signal.SIGKILL)
        killed.set()
        return [text(SQLITE)]

    with models(agent, [[text(ANSWER)], [text("Hello.")]], [kill, [text(SQLITE)]]):
        with agent.interactive() as terminal:
            terminal.enter(PROMPT)
            assert killed.wait(300)
        assert titles(project) == []
        agent.headless("hi")
    assert titles(project) == [TITLE]


@pytest.mark.slow
@pytest.mark.parametrize("small", ["absent", "the main model"])
def test_with_no_small_model_the_agent_is_told_to_record(project, agent, small):
    with models(agent, [[text(ANSWER)]], [], small_model=f"anthropic/{MAIN}") as api:
        if small == "absent":
            only = {"whitelist": [MAIN], "options": {"baseURL": f"{api.url}/v1", "apiKey": KEY}}
            agent.configure(api.url, model=f"anthropic/{MAIN}", provider={"anthropic": only})
        agent.headless(PROMPT)
    (request,) = (each for each in api.requests if each.get("tools"))
    assert "record_decision" in json.dumps(request["system"]) and api.judged == []
    assert "no small model" in status(project)["stand_in"]
