import json
import subprocess
import sys
import time

import pytest

from historian.agents.grounding import Claim
from historian.agents.ports import JudgeUnavailable
from historian.cli import init
from historian.judges import model_judge, usage
from historian.judges.provider import Provider
from historian.protocols.turns import Message, Turn
from tests.support.loopback import Loopback, Raw
from tests.support.scripted_anthropic import MockAnthropic, text, thinking

TURN = Turn(prompt="Use SQLite, not Redis: we have one machine.", steps=(Message(text="Done."),))
FINDING = {
    "evidence": ["Use SQLite, not Redis"],
    "status": "ACTIVE",
    "title": "Keep jobs in SQLite",
    "reason": {"quote": "we have one machine", "text": "There is one machine."},
    "confidence": 0.5,
}
ANSWER = json.dumps({"findings": [FINDING]})


class ScriptedOpenAI(Loopback):
    def __init__(self, *script):
        super().__init__()
        self.script, self.requests = iter(script), []

    def respond(self, path, body):
        self.requests.append(body)
        return next(self.script)


def completion(content, finish_reason="stop"):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return Raw(200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}))


@pytest.fixture
def connect(project, monkeypatch):
    def connect(api, judge="anthropic", **settings):
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        for name, value in {"judge": judge, "base_url": api.url, **settings}.items():
            monkeypatch.setenv(f"HISTORIAN_{name.upper()}", str(value))
        return model_judge.make_judge(project.workspace().repository)

    return connect


def test_a_key_alone_turns_nothing_on(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    assert model_judge.make_judge(project.workspace().repository) is None
    assert model_judge.estimate(project.workspace().repository, [TURN]) == usage.Usage()


def test_a_turn_is_redacted_read_and_billed(project, connect, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "login")
    counts = {"input_tokens": 1000, "output_tokens": 200, "cache_read_input_tokens": 2000}
    with MockAnthropic([{"content": [thinking("Hm."), text(ANSWER)], "usage": counts}]) as api:
        (found,) = connect(api).read(TURN.model_copy(update={"previous": "DB_PASSWORD=hunter22"}), [], [])
    assert (found.why, found.confidence, found.origin) == ("There is one machine.", 0.5, "judge")
    assert "hunter22" not in json.dumps(api.requests)
    assert "dummy" in str(api.headers)
    assert "login" not in str(api.headers)
    assert api.requests[0]["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert usage.today(project.workspace().ledger.db) == (1, 3000, 200, pytest.approx(0.00022))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        *(
            ({"content": [text(ANSWER)], "stop_reason": reason}, cause)
            for reason, cause in {
                "max_tokens": "out of room",
                "model_context_window_exceeded": "out of room",
                "refusal": "declined",
                "tool_use": "tool_use",
                "pause_turn": "pause_turn",
                "schema_enforcement_failed": "schema_enforcement_failed",
            }.items()
        ),
        *((Raw(status), f"HTTP {status}") for status in (400, 401, 402, 403, 404, 429, 500, 529)),
        (Raw(413), "out of room"),
        (Raw(200, "<p>Sign in</p>", "text/html"), "something other"),
        (Raw(200, "{"), "something other"),
        ([], "unusable"),
        ([text(ANSWER.replace("0.5", "7"))], "confidence"),
    ],
)
def test_every_failure_names_its_cause(connect, reply, cause):
    with MockAnthropic([reply] * 2) as api, pytest.raises(JudgeUnavailable, match=cause):
        connect(api).read(TURN, [], [])


def test_another_question_is_redacted_and_billed_too(project, connect):
    with MockAnthropic([[text('{"text": "Yes"}')]]) as api:
        assert connect(api).answer("Say yes.", "DB_PASSWORD=hunter22", Claim).text == "Yes"
    assert "hunter22" not in json.dumps(api.requests)
    assert usage.today(project.workspace().ledger.db).calls == 1


def test_a_silent_endpoint_times_out(connect, monkeypatch):
    monkeypatch.setattr(Provider, "seconds", 0.05)
    with MockAnthropic([lambda _: time.sleep(1) or []] * 2) as api:
        judge = connect(api)
        with pytest.raises(JudgeUnavailable, match="in time"):
            judge.read(TURN, [], [])


def test_a_failing_endpoint_is_left_alone_and_costs_nothing(project, connect):
    with MockAnthropic([Raw(401)] * 5) as api:
        judge = connect(api)
        for _ in range(5):
            with pytest.raises(JudgeUnavailable, match="API key"):
                judge.read(TURN, [], [])
    assert (len(api.requests), usage.today(project.workspace().ledger.db).cost) == (3, 0)


@pytest.mark.parametrize(
    ("settings", "cause"), [({"daily_budget": 0.001}, "budget"), ({"api_key": " "}, "needs a key")]
)
def test_no_call_is_made_without_budget_or_key(connect, settings, cause):
    with MockAnthropic([]) as api, pytest.raises(JudgeUnavailable, match=cause):
        connect(api, **settings).read(TURN, [], [])
    assert api.requests == []


def test_a_long_turn_is_read_in_parts_and_split_again_if_need_be(project, connect):
    turn = TURN.model_copy(update={"steps": tuple(Message(text=f"Step {n}. " * 200) for n in range(40))})
    with MockAnthropic([{"stop_reason": "max_tokens"}] + [[text(ANSWER)]] * 3) as api:
        assert len(connect(api).read(turn, [], [])) == 1
    sent = [request["messages"][0]["content"] for request in api.requests[1:]]
    assert all(TURN.prompt in part for part in sent)
    assert all(f"Step {n}." in "".join(sent) for n in range(40))
    assert model_judge.estimate(project.workspace().repository, [turn]).calls == 2


def test_processes_share_one_budget(tmp_path):
    code = (
        "import pathlib, sys; from historian.judges.usage import Budget;"
        "print(sum(bool(Budget(pathlib.Path(sys.argv[1]), 25).reserve(1)) for _ in range(20)))"
    )
    runs = [subprocess.Popen([sys.executable, "-I", "-c", code, tmp_path], stdout=-1) for _ in range(3)]
    assert sum(int(run.communicate()[0]) for run in runs) == 25


def test_openai_adapts_to_the_server_and_keeps_a_foreign_key_to_itself(connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    refusal = Raw(400, '{"error": {"message": "Use max_completion_tokens instead."}}')
    with ScriptedOpenAI(refusal, completion(f"<think>{{}}</think>```json\n{ANSWER}\n```")) as api:
        assert connect(api, "openai").read(TURN, [], [])[0].title == FINDING["title"]
    assert "max_tokens" not in api.requests[1]
    assert "private" not in str(api.headers)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(ANSWER, "length"), "out of room"),
        (completion(None, "content_filter"), "declined"),
        (Raw(200, '{"choices": []}'), "something other"),
        (Raw(503), "HTTP 503"),
    ],
)
def test_openai_failures_name_their_cause(connect, reply, cause):
    with ScriptedOpenAI(reply, reply) as api, pytest.raises(JudgeUnavailable, match=cause):
        connect(api, "openai").read(TURN, [], [])


@pytest.mark.parametrize(
    ("typed", "judge", "said"),
    [([""], "agent", "secrets redacted"), (["?", "2"], "anthropic", "needs a key")],
)
def test_the_offer_saves_the_choice(project, monkeypatch, capsys, typed, judge, said):
    answers = iter(typed)
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    init._offer_judges(project.workspace().repository)
    assert project.workspace().repository.settings.judge == judge
    assert said in capsys.readouterr().out
