"""The examples, run as programs against a real sidecar and a scripted model."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.scripted_anthropic import MockAnthropic, text, tool

EXAMPLES = Path(__file__).parents[2] / "examples"
WALL = "OAuth redirects don't work with iOS deep links, so I'm dropping OAuth and switching to magic links."
CAUSE = "It failed because the app never got the redirect."
CHOICE = {"title": "Use OAuth", "area": "AUTH", "why": "One tap.", "rejected": [{"name": "Magic links"}]}
BACKTRACK = {"title": "Use OAuth", "status": "BACKTRACKED", "updates": "AUTH-001", "why": CAUSE}
ANSWERS = {
    "by tool": [[tool("record_decision", **BACKTRACK, replacement="Magic links")], [text("Recorded.")]],
    "in words": [[text(CAUSE)]],
}


def run(project, example, prompts, script):
    with MockAnthropic(script) as api:
        env = {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": "dummy", "LANGSMITH_TRACING": "false"}
        done = project.run(sys.executable, EXAMPLES / example, input=prompts, env=env)
    return done.stdout, api.requests


@pytest.mark.slow
@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize("example", ["anthropic_loop.py", "langgraph_agent.py"])
def test_an_agent_records_answers_the_question_and_is_warned_next_time(running, example, answer):
    script = [
        [tool("write_file", path="../outside.py", content=""), tool("read_file", path=".git/config")],
        [tool("write_file", path="auth.py", content="import oauth\n"), tool("record_decision", **CHOICE)],
        [text("Sign-in is in place.")],
        [text(WALL), tool("write_file", path="auth.py", content="import magic_links\n")],
        [text("Done.")],
        *ANSWERS[answer],
    ]
    shown, requests = run(running, example, "Add sign-in.\n\nTry it on the phone.\n", script)
    assert len(requests) == len(script)
    assert "record_decision" in requests[0]["system"]
    assert [each["is_error"] for each in requests[1]["messages"][-1]["content"]] == [True, True]
    assert "Historian asks: was AUTH-001" in requests[5]["messages"][-1]["content"]
    assert "Accurate?" in shown
    assert running.read("auth.py") == "import magic_links\n"
    assert {(each["title"], each["status"]) for each in running.entries()} == {
        ("Use OAuth", "BACKTRACKED"),
        ("Magic links", "ACTIVE"),
    }
    assert CAUSE in running.read("DECISIONS.md")

    if answer == "by tool":
        running.commit("Add sign-in", {"auth.py": "import magic_links\n"})
        running.wait_until_idle()
        _, [request] = run(running, example, "Switch sign-in to OAuth.\n", [[text("That was tried.")]])
        assert CAUSE in json.dumps(request["messages"]) and "AUTH-001" in request["system"]


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_node_example_answers_the_question(project):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert "Historian asks" in project.run("node", EXAMPLES / "report.mjs", env={"PATH": path}).stdout
    [oauth] = [each for each in project.entries() if each["id"] == "AUTH-001"]
    assert (oauth["status"], oauth["reason"]) == ("BACKTRACKED", CAUSE)
