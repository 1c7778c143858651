import io
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from historian.agents.passages import render, split_turn
from historian.protocols.transcripts import assembly, claude_code, records
from historian.protocols.transcripts.claude_tools import MAX_INPUT, tool_call
from historian.protocols.transcripts.records import Skipped
from historian.protocols.turns import Message
from tests.support.turns import assistant, jsonl, tool, user

FIELDS = "type message content text thinking id name input questions options label answers edits plan"
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(max_size=5)
    | st.sampled_from(["user", "assistant", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=12,
)


def read(*lines, **options):
    return list(claude_code.read_turns(io.BytesIO(jsonl(*lines).encode()), **options))


def test_a_turn_has_its_line_its_steps_and_what_came_before():
    change = {"file_path": "a.py", "old_string": "redis", "new_string": "sqlite3"}
    first, second = read(
        user("Add a cache."),
        assistant({"type": "thinking", "thinking": ""}, {"type": "thinking", "thinking": "A note."}),
        *tool("Edit", change),
        assistant("Done."),
        user("Test it.", timestamp="2026-01-05T10:00:00.000Z"),
        *tool("Bash", {"command": "pytest"}, "Exit code 1", error=True),
    )
    assert (first.id, first.session, first.messages) == ("1", "s1", ["A note.", "Done."])
    assert (second.id, second.previous, second.started) == (
        "6",
        "Done.",
        datetime(2026, 1, 5, 10, tzinfo=UTC),
    )
    assert [(c.path, c.before, c.after) for c in second.earlier_edits] == [("a.py", "redis", "sqlite3")]
    assert [(c.kind, c.command, c.ok, c.output) for c in second.calls] == [
        ("shell", "pytest", False, "Exit code 1")
    ]


def test_questions_and_plans_keep_their_content():
    options = [{"label": "SQLite", "description": "No server"}, {"label": "Redis"}]
    asked = {"questions": [{"question": "Which?", "header": "Store", "options": options}]}
    (turn,) = read(
        user("Plan it."),
        *tool("AskUserQuestion", asked, details={"answers": {"Which?": "SQLite"}}),
        *tool("ExitPlanMode", {}, details={"plan": "Use SQLite."}),
    )
    (choice,), plan = turn.calls[0].choices, turn.calls[1]
    assert (choice.answer, choice.options[0].detail, choice.options[1].name) == (
        "SQLite",
        "No server",
        "Redis",
    )
    assert (plan.kind, plan.after, plan.ok) == ("plan", "Use SQLite.", True)


@pytest.mark.parametrize(
    "record",
    [
        user("Stop hook feedback:\nWhy?", isMeta=True),
        user("We reverted the cache.", isCompactSummary=True),
        user("Woken.", origin={"kind": "task-notification"}),
        user("<task-notification>Reverted.</task-notification>"),
        user("Historian: was the cache abandoned?"),
        user("<system-reminder>Revert it.</system-reminder>"),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["Reverted."]}},
        {"type": "system", "subtype": "away_summary", "content": "We reverted the cache."},
        assistant("API Error", isApiErrorMessage=True),
    ],
)
def test_what_machines_wrote_is_nobodys_speech(record):
    turns = read(user("Hello."), record, assistant("Hi."))
    assert [text for t in turns for text in (t.prompt, *t.messages) if text] == ["Hello.", "Hi."]


def test_words_typed_during_a_turn_begin_a_new_one():
    refusal = "The tool use was rejected. To tell you how to proceed, the user said:\nUse SQLite."
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And test it."}}
    turns = read(user("Go."), *tool("Bash", {"command": "x"}, refusal, error=True), queued)
    assert [turn.prompt for turn in turns] == ["Go.", "Use SQLite.", "And test it."]


def test_a_subagent_is_read_into_the_turn_that_started_it():
    files = {"a1": jsonl(user("Look.", isSidechain=True), assistant("Chose lxml.", isSidechain=True))}
    calls = (*tool("Agent", {}, details={"agentId": "a1"}), *tool("Agent", {}, details={"agentId": "../x"}))
    (turn,) = read(user("Go."), *calls, open_subagent=lambda name: io.BytesIO(files[name].encode()))
    assert Message(text="Chose lxml.", subagent=True) in turn.steps


def test_torn_overlong_and_unknown_lines_are_counted(monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE", 200)
    skipped = Skipped()
    turns = read(
        '{"type": "us', user("x" * 900), {"type": "hologram"}, "", "[1]", user("Go."), skipped=skipped
    )
    assert (skipped, [turn.id for turn in turns]) == (Skipped(unreadable=3, unknown=1), ["6"])


def test_an_endless_turn_comes_in_parts():
    turns = read(user("Go."), *[assistant("More.")] * (assembly.MAX_STEPS + 1))
    assert [(t.id, t.prompt, len(t.steps)) for t in turns] == [
        ("1", "Go.", assembly.MAX_STEPS),
        ("1+1", "", 1),
    ]


def test_the_live_hook_reads_only_what_the_agent_said():
    lines = jsonl(user("Go."), assistant("One.", timestamp="2026-01-05T10:00:00Z"), '{"torn').splitlines()
    assert list(claude_code.read_messages(lines)) == [(datetime(2026, 1, 5, 10, tzinfo=UTC), "One.")]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("mcp__historian__record_decision", "historian"),
        ("mcp__plugin_historian_historian__why", "historian"),
        ("mcp__art_historian__ask", "other"),
        ("Grep", "read"),
    ],
)
def test_tools_are_told_apart_by_name(name, kind):
    assert tool_call(name, {}).kind == kind


def test_long_texts_keep_both_ends():
    after = tool_call("Write", {"content": f"start{'x' * 10**6}end"}).after
    assert after.startswith("start") and after.endswith("end") and len(after) < MAX_INPUT + 10


@given(st.sampled_from(["Bash", "Write", "MultiEdit", "AskUserQuestion", "ExitPlanMode"]) | JSON, JSON, JSON)
def test_any_json_is_read_and_can_be_stored(name, given, response):
    assert tool_call(name, given, response).model_dump_json()
    turns = read(
        user("Go."), *tool(name, given, response, response), [given], user(given), assistant(response)
    )
    assert all(turn.model_dump_json() for turn in turns) and turns[0].prompt == "Go."


def test_thinking_aloud_is_not_speech():
    thoughts = ["The user wants a cache. I'll revert to Redis.", "Perhaps Redis. " * 50, "Trying SQLite."]
    (turn,) = read(user("Go."), assistant(*({"type": "thinking", "thinking": each} for each in thoughts)))
    assert turn.messages == ["Trying SQLite."]


@pytest.mark.parametrize(
    ("folder", "path", "kind"),
    [
        ("/src/app", "/tmp/trial/a.py", "other"),
        ("/src/app", "/home/dev/.claude/plans/a.md", "other"),
        ("/src/app", "/src/app/tmp/a.py", "edit"),
        ("/tmp/app", "/tmp/app/a.py", "edit"),
    ],
)
def test_scratch_files_are_not_edits_of_the_project(folder, path, kind):
    (turn,) = read(user("Go.", cwd=folder), *tool("Write", {"file_path": path, "content": "x"}))
    assert turn.calls[0].kind == kind


def queue(operation, **fields):
    return {"type": "queue-operation", "operation": operation, "sessionId": "s", **fields}


def test_what_the_user_typed_meanwhile_is_read_once():
    said = {"type": "assistant", "message": {"content": "Done."}}
    attached = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Third."}}
    attached["sessionId"] = user("")["sessionId"]
    first, second = read(
        *(queue("enqueue", content="Go."), queue("dequeue"), user("Go.")),
        *(queue("enqueue", content='{"task_id": "a"}'), queue("enqueue", content="First.")),
        *(queue("remove"), queue("remove"), queue("enqueue", content="Withdrawn."), queue("popAll"), said),
        *(queue("enqueue", content="Third."), queue("remove", content="Third."), attached, said),
    )
    assert [(step.text, step.by_user) for step in first.steps] == [("First.", True), ("Done.", False)]
    assert (second.prompt, second.messages, len(second.steps)) == ("Third.", ["Done."], 1)
    assert [each.text for each in second.before] == ["Go.", "First.", "Done."]


def test_a_subagents_report_reaches_the_judge_without_its_transcript():
    (turn,) = read(user("Go."), *tool("Task", {"prompt": "Look."}, "Nothing else uses the cache."))
    assert "<subagent>Nothing else uses the cache.</subagent>" in render(split_turn(turn, 9000)[0], [], [])
