"""Context and warnings in the real Claude Code."""

import json
import threading

import pytest

from tests.support.archive import Archive, entry
from tests.support.claude import Claude, said_to_model
from tests.support.scripted_anthropic import MockAnthropic, text, tool

pytestmark = pytest.mark.slow

REDIS = entry("CACHE-001", "Redis for the session cache", status="BACKTRACKED", went_wrong="Evictions.")
CENTS = entry("PAY-001", "Integer cents", constraints=["Never round twice"], files=["pay.py"])
CONFIRMED = [text(json.dumps({"relapses": [{"quote": "cache the sessions in Redis", "number": 1}]}))]


@pytest.fixture
def wired(project):
    Archive(project).commit(REDIS, CENTS, path=".decisions/1.md", files={"pay.py": "CENTS = 100\n"})
    project.historian("init", "--client", "claude-code")
    project.historian("start")
    project.wait_until_idle()
    return project


def test_the_user_is_warned_while_the_agent_is_still_thinking(wired):
    warned = threading.Event()

    def thinking(request):
        warned.wait(120)
        return [tool("Bash", command="ls")]

    script = [thinking, [text("Left as it was.")], [text("Noted.")]]
    with (
        MockAnthropic(script, judge=[], doubts=[CONFIRMED]) as api,
        Claude(wired, api).interactive() as claude,
    ):
        try:
            claude.enter("Please cache the sessions in Redis.")
            assert "Evictions." in claude.wait_for("we tried")
        finally:
            warned.set()
        claude.wait_for("Left as it was.")
        claude.enter("/historian retry")
        claude.wait_for("Noted.")
    first, second = [said_to_model(each) for each in api.requests if each.get("tools")][:2]
    assert "Historian warning" not in first and "Historian warning" in second
    assert [each["title"] for each in wired.entries("--pending")] == [f"Try again: {REDIS.title}"]


def test_a_read_file_and_a_subagent_get_their_context(wired):
    explore = tool(
        "Agent", description="Look", prompt="Look around.", subagent_type="Explore", run_in_background=False
    )
    script = [
        [tool("Read", file_path=str(wired.root / "pay.py"))],
        [explore],
        [text("Seen.")],
        [text("Done.")],
    ]
    with MockAnthropic(script, judge=[]) as api:
        Claude(wired, api).headless("Have a look.")
    _, after_read, subagent = [said_to_model(each) for each in api.requests if each.get("tools")][:3]
    assert 'decisions on "pay.py"' in after_read
    assert "what was ruled out" in subagent and "Evictions." in subagent and "Have a look." not in subagent
