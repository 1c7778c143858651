"""The demo's story, played through the real Claude Code: every section of the log is filled, and true."""

import json

import pytest

from historian.cli import demo_script as story
from historian.protocols.notes import PRICE, note_text
from tests.support.claude import Claude, said_to_model
from tests.support.scripted_anthropic import MockAnthropic, text, tool

pytestmark = pytest.mark.slow


def call(name, arguments):
    return [tool(f"mcp__historian__{name}", **arguments)]


def test_the_story_from_three_options_to_a_later_session(project):
    project.historian("config", "judge", "agent")
    project.historian("init", "--client", "claude-code")
    signin = str(project.root / "signin.py")
    script = [
        [text(story.SIGN_IN_OPTIONS)],
        [text("Any of them takes about a day.")],
        call("record_decision", story.CHOICE),
        [tool("Write", file_path=signin, content="import oauth\n")],
        [text("OAuth sign-in is in place.")],
        [tool("Write", file_path=signin, content="import magic_links\n")],
        [text(story.WALL)],
        call("record_decision", story.BACKTRACK),
        call("correct_decision", story.LEFT_OPEN),
        [text("Noted.")],
        call("correct_decision", story.CORRECTION),
        [text(story.MAIL_OPTIONS)],
        call("record_decision", story.WAITING),
        [tool("Bash", command=story.COMMIT)],
        [text("It is committed.")],
    ]
    with MockAnthropic(script) as api, Claude(project, api).interactive() as claude:
        project.wait_until_idle()
        claude.enter(story.REQUEST)
        claude.wait_for("tracking these options as AUTH-001")
        claude.enter("How long would each take?")
        claude.wait_for("about a day")
        claude.enter(story.PICK)
        claude.wait_for("OAuth sign-in is in place.")
        claude.enter(story.TRY)
        claude.wait_for("Accurate?")
        claude.enter(story.OBJECTION)
        claude.wait_for("tracking these options as AUTH-003")
        claude.enter(story.PUT_OFF)
        claude.wait_for("Look right?")
        claude.accept("Do you want to proceed?")
        claude.wait_for("It is committed.")

    oauth, links, mail = project.committed_file()
    assert [each.status for each in (oauth, links, mail)] == ["BACKTRACKED", "ACTIVE", "EXPLORING"]
    assert oauth.context == links.context == "The iOS app needs accounts, and its backend is Supabase."
    assert (oauth.decided, oauth.why) == (story.CHOICE["decided"], story.CHOICE["why"])
    assert (oauth.went_wrong, oauth.lessons) == (story.CORRECTION["why"], story.BACKTRACK["lessons"])
    assert links.why == f"“OAuth providers” was abandoned: {oauth.went_wrong}"
    assert [each.name for each in oauth.alternatives + links.alternatives] == ["Custom JWT service"] * 2
    assert note_text(links, PRICE) == "Each sign-in waits for an email"
    assert list(links.open_questions) == story.LEFT_OPEN["open_questions"]
    assert oauth.files == links.files == ("signin.py",)
    assert all(option.pros and option.cons for option in mail.options)
    assert "the beta is small" in mail.current_thinking and mail.context
    assert json.loads(project.historian("why", "--json", story.QUESTION).stdout)[0]["id"] == "AUTH-001"

    answer = {"id": "AUTH-002", "answers": [{"answer": "Ten minutes."}], "from_user": True}
    with MockAnthropic([call("correct_decision", answer), [text("Closed.")]]) as api:
        Claude(project, api).headless("Links should last ten minutes.")
    briefed = said_to_model(next(request for request in api.requests if request.get("tools")))
    assert links.open_questions[0] in briefed and mail.waiting_on in briefed
    closed = json.loads(project.historian("show", "AUTH-002", "--json").stdout)
    assert closed["open_questions"] == [] and "Answer: Ten minutes." in closed["notes"][-1]["text"]
