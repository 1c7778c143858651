"""A verdict's fixed choices in any letter case, through each real SDK."""

import json

import pytest

from historian.agents.ports import JudgeUnavailable
from historian.judges.model_judge import make_judge
from historian.protocols.entry import Entry
from historian.protocols.tools import Correction
from historian.protocols.turns import Turn
from tests.support.loopback import Loopback, Raw
from tests.support.scripted_anthropic import MockAnthropic, text

SAID = "Drop the Redis cache, it serves stale prices."


class ScriptedOpenAI(Loopback):
    def __init__(self, answer):
        super().__init__()
        self.answer = answer

    def respond(self, path, body):
        choice = {"message": {"content": self.answer}, "finish_reason": "stop"}
        return Raw(200, json.dumps({"choices": [choice]}))


@pytest.fixture(params=["anthropic", "openai"])
def read(request, project, monkeypatch):
    def read(**fields):
        finding = {"evidence": [SAID], "title": "Redis cache", "confidence": 0.9, **fields}
        answer = json.dumps({"findings": [finding]})
        with ScriptedOpenAI(answer) if request.param == "openai" else MockAnthropic([[text(answer)]]) as api:
            monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
            for name, value in {"JUDGE": request.param, "BASE_URL": api.url, "MODEL": "small"}.items():
                monkeypatch.setenv(f"HISTORIAN_{name}", value)
            judge = make_judge(project.workspace().repository)
            return judge.read(Turn(prompt=SAID), [Entry(id="DB-001", title="Redis cache")], [])[0]

    return read


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_each_choice_is_read_in_any_case(read, case):
    related = {"quote": SAID, "text": case("DB-001")}
    found = read(status=case("backtracked"), type=case("library"), relation=case("updates"), related=related)
    assert (found.status, found.type, found.updates) == ("BACKTRACKED", "library", "DB-001")


def test_a_blank_choice_is_none_and_an_unknown_one_is_named(read):
    found = read(status="Active", type="", relation="")
    assert (found.status, found.type, found.updates) == ("ACTIVE", None, "")
    with pytest.raises(JudgeUnavailable, match="status"):
        read(status="Maybe")


def test_a_correction_takes_a_status_in_any_case():
    assert Correction(status="Rejected").status == "REJECTED"
