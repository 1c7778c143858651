"""What a rewound turn had logged leaves the log, live and on import."""

import json
import os
import threading

import pytest

from historian.mcp.tools import run_tool
from historian.protocols.log_parser import parse_log
from tests.support.rewinding import RewindingClient, Transcript
from tests.support.scripted_anthropic import MockAnthropic, text
from tests.support.sidecar import eventually

SIGN_IN = "Two ways:\n\n**Option A: Magic links**\nSlow.\n\n**Option B: OAuth providers**\nOne tap.\n\nWhich?"
QUEUES = "Two queues:\n\n**Option A: Amazon SQS**\nManaged.\n\n**Option B: RabbitMQ**\nSelf-hosted.\n\nWhich?"
BACKTRACK = (
    "Use OAuth",
    "--updates=AUTH-001",
    "--status=BACKTRACKED",
    "--why=No redirect.",
    "--replacement=Magic links",
)
SQLITE = "Use SQLite, not Redis: we have one machine."
FINDING = {
    "evidence": ["Use SQLite, not Redis"],
    "status": "ACTIVE",
    "title": "Keep jobs in SQLite",
    "reason": {"quote": "we have one machine", "text": "There is one machine."},
    "confidence": 0.9,
}
VERDICT, NOTHING = ([text(json.dumps({"findings": findings}))] for findings in ([FINDING], []))


@pytest.fixture
def agent(running):
    return RewindingClient(running.root, os.environ)


def records(agent, project, *arguments):
    """A turn in which the agent records something."""
    agent.prompt("Go on.")
    agent.before_tool("Bash", {"command": "historian record"})
    project.historian("record", *arguments, env=agent.env)
    agent.lines.add("assistant", "Done.")
    agent.stop("Done.")


def logged(project):
    return sorted((entry["status"], entry["title"]) for entry in project.entries())


def drafts(project):
    return [draft.proposal for draft in project.workspace().ledger.drafts.waiting()]


def use_judge(project, api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    project.historian("config", "judge", "anthropic")
    project.historian("config", "base-url", api.url)


def test_a_rewound_pick_opens_the_menu_again_and_asks_about_a_dead_end(agent, running):
    agent.turn("Add sign-in.", SIGN_IN)
    agent.turn("Option B")
    assert logged(running) == [("ACTIVE", "OAuth providers")]
    agent.lines.rewind()
    assert "took back what the rewound turns had logged: AUTH-001" in agent.turn("Wait.").for_user
    (menu,) = parse_log(running.read("DECISIONS.md")).entries
    assert (menu.status, len(menu.options)) == ("EXPLORING", 2)
    (draft,) = drafts(running)
    assert (draft.status, draft.why, draft.went_wrong) == ("BACKTRACKED", "", "")
    asked = "“OAuth providers” came from a turn that was rewound. Was it a dead end?"
    assert asked in running.historian("review").stdout
    assert asked in run_tool("search_decisions", {}, running.root)[0]

    running.historian("restore", "AUTH-001")
    agent.turn("Carry on.")
    assert logged(running) == [("ACTIVE", "OAuth providers")] and not drafts(running)


@pytest.mark.slow
def test_the_same_pick_made_again_is_logged_and_not_asked_about(agent, running):
    agent.turn("Add sign-in.", SIGN_IN)
    for _ in range(2):
        agent.turn("Option B")
        agent.lines.rewind()
    agent.turn("Option B")
    assert logged(running) == [("ACTIVE", "OAuth providers")] and not drafts(running)


@pytest.mark.slow
def test_the_next_prompt_answers_the_menu_that_still_stands(agent, running):
    agent.turn("Add sign-in.", SIGN_IN)
    agent.turn("Option B", QUEUES)
    agent.turn("Option B")
    agent.lines.rewind(2)
    agent.turn("Option A")
    assert logged(running) == [("ACTIVE", "Magic links")]
    assert sorted(draft.title for draft in drafts(running)) == ["OAuth providers", "RabbitMQ"]

    (name,) = (d.name for d in running.workspace().ledger.drafts.waiting() if "OAuth" in d.proposal.title)
    running.historian("review", name, "--why=No redirect.")
    assert logged(running) == [("ACTIVE", "Magic links"), ("BACKTRACKED", "OAuth providers")]


@pytest.mark.slow
def test_back_to_the_first_prompt_only_confirmed_and_committed_entries_stay(agent, running):
    records(agent, running, "Keep files in S3", "--area=FILES")
    running.commit("Store files", {"files.py": ""})
    records(agent, running, "Use Redis", "--area=CACHE")
    running.historian("review", "CACHE-001", "--confirm")
    records(agent, running, "Use Kafka", "--area=QUEUE", "--why=It scales.")
    other = RewindingClient(running.root, os.environ)
    records(other, running, "Use Vue", "--area=UI")
    agent.lines.rewind(3)
    agent.turn("Start again.")
    assert [title for _, title in logged(running)] == ["Keep files in S3", "Use Redis", "Use Vue"]
    assert [(draft.title, draft.reason) for draft in drafts(running)] == [("Use Kafka", "")]


@pytest.mark.slow
@pytest.mark.parametrize("committed", [False, True])
def test_a_rewound_backtrack_leaves_the_entry_as_it_was(agent, running, committed):
    records(agent, running, "Use OAuth", "--area=AUTH", "--why=One tap.")
    if committed:
        running.commit("Sign in", {"auth.py": ""})
    before = running.entries()
    records(agent, running, "Use OAuth", "--updates=AUTH-001", "--why=Cheap.")
    records(agent, running, *BACKTRACK)
    agent.lines.rewind(2)
    agent.turn("Leave it.")
    assert running.entries() == before
    assert "`historian restore AUTH-001 AUTH-002`" in running.historian("review").stdout
    running.historian("restore", "AUTH-001", "AUTH-002")
    assert logged(running) == [("ACTIVE", "Magic links"), ("BACKTRACKED", "Use OAuth")]


@pytest.mark.slow
def test_a_confirmed_dead_end_keeps_its_replacement(agent, running):
    records(agent, running, "Use OAuth", "--area=AUTH", "--why=One tap.")
    records(agent, running, *BACKTRACK)
    running.historian("review", "AUTH-001", "--confirm")
    agent.lines.rewind()
    agent.turn("Leave it.")
    assert logged(running) == [("ACTIVE", "Magic links"), ("BACKTRACKED", "Use OAuth")]


@pytest.mark.slow
@pytest.mark.parametrize("committer", ["the agent", "the user", "the user, with no sidecar"])
def test_a_commit_straight_after_the_next_prompt_leaves_it_out(agent, running, committer):
    agent.turn("Hello.")
    records(agent, running, "Use Kafka", "--area=QUEUE")
    agent.lines.rewind()
    if "no sidecar" in committer:
        running.historian("stop")
        agent.lines.prompt("Commit it.")
    else:
        agent.prompt("Commit it.")
    if committer == "the agent":
        assert "QUEUE-001" not in agent.before_tool("Bash", {"command": "git commit -m Work"}).reason
    running.commit("Work", {"work.py": ""})
    assert running.git("show", "--name-only", "--format=%B").split() == ["Work", "work.py"]
    assert [draft.title for draft in drafts(running)] == ["Use Kafka"]


@pytest.mark.slow
def test_a_transcript_that_lags_a_whole_turn_costs_only_time(agent, running):
    records(agent, running, "Use Kafka", "--area=QUEUE")
    agent.lines.rewind()
    agent.hook("UserPromptSubmit", prompt="Something else.")
    running.historian("record", "Use Vue", "--area=UI", env=agent.env)
    agent.stop("Done.")
    agent.lines.turn("Something else.", "Done.")
    agent.hook("SessionEnd")
    assert logged(running) == [("ACTIVE", "Use Vue")]


@pytest.mark.slow
def test_a_pick_that_was_interrupted_and_changed(agent, running):
    agent.turn("Add sign-in.", SIGN_IN)
    agent.prompt("Option B")
    agent.lines.rewind()
    agent.turn("Option A")
    assert logged(running) == [("ACTIVE", "Magic links")]


@pytest.mark.slow
def test_a_turn_that_no_prompt_announced_keeps_its_entries(agent, running):
    records(agent, running, "Use Kafka", "--area=QUEUE")
    agent.lines.rewind()
    agent.lines.prompt("<bash-input>ls</bash-input>")
    agent.before_tool("Bash", {"command": "historian record"})
    running.historian("record", "Use Vue", "--area=UI", env=agent.env)
    agent.stop("Done.")
    assert logged(running) == [("ACTIVE", "Use Vue")]


@pytest.mark.slow
def test_a_verdict_that_arrives_after_the_rewind_becomes_a_draft(wired, monkeypatch):
    release = threading.Event()
    with MockAnthropic([lambda request: release.wait(120) and VERDICT, NOTHING]) as api:
        use_judge(wired, api, monkeypatch)
        wired.historian("start")
        agent = RewindingClient(wired.root, os.environ)
        agent.turn(SQLITE, "The queue is in SQLite.")
        eventually(lambda: api.requests)
        agent.lines.rewind()
        agent.turn("Fix the typo.", "Fixed.")
        release.set()
        wired.wait_until_idle()
    assert logged(wired) == []
    assert [(draft.title, draft.reason) for draft in drafts(wired)] == [("Keep jobs in SQLite", "")]


@pytest.mark.parametrize("imported_before", [False, True])
def test_import_asks_about_a_rewound_pick_and_reads_the_next_against_the_right_menu(
    project, tmp_path, imported_before
):
    lines = Transcript(tmp_path / "session.jsonl")
    lines.turn("Add sign-in.", SIGN_IN)
    lines.turn("Option B", QUEUES)
    if imported_before:
        project.historian("import", lines.path)
    lines.rewind()
    lines.turn("Option A", "Done.")
    found = json.loads(project.historian("import", "--dry-run", "--json", lines.path).stdout)
    assert [row["kind"] for row in found if row["title"] == "OAuth providers"] == ["backtrack"]
    for _ in range(2):
        project.historian("import", lines.path)
        assert sorted((draft.status, draft.title) for draft in drafts(project)) == [
            ("ACTIVE", "Magic links"),
            ("BACKTRACKED", "OAuth providers"),
        ]


def test_import_keeps_a_pick_that_was_made_again(project, tmp_path):
    lines = Transcript(tmp_path / "session.jsonl")
    lines.turn("Add sign-in.", SIGN_IN)
    lines.turn("Option B", "Done.")
    lines.rewind()
    lines.turn("Option B, please.", "Done.")
    project.historian("import", lines.path)
    assert [(draft.status, draft.title) for draft in drafts(project)] == [("ACTIVE", "OAuth providers")]


@pytest.mark.slow
@pytest.mark.parametrize("imported_before", [False, True])
def test_import_takes_back_what_a_judge_found_in_a_rewound_turn(
    wired, tmp_path, monkeypatch, imported_before
):
    lines = Transcript(tmp_path / "session.jsonl")
    lines.turn(SQLITE, "The queue is in SQLite.")
    with MockAnthropic([VERDICT, NOTHING]) as api:
        use_judge(wired, api, monkeypatch)
        if imported_before:
            wired.historian("import", lines.path)
            assert logged(wired) == [("ACTIVE", "Keep jobs in SQLite")]
        lines.rewind()
        lines.turn("Fix the typo.", "Fixed.")
        assert "Took back" in wired.historian("import", lines.path).stderr
    assert logged(wired) == [] and "SQLite" not in wired.read("DECISIONS.md")
    assert [(draft.title, draft.reason) for draft in drafts(wired)] == [("Keep jobs in SQLite", "")]
