"""Which turns of a Claude Code transcript were rewound, and which only look so."""

import pytest

from historian.protocols.transcripts.branches import MAX_PROMPTS, Branches
from historian.protocols.transcripts.claude_code import find_rewinds, read_turns
from tests.support.rewinding import Transcript

RESULT = [{"type": "tool_result", "tool_use_id": "t1", "content": "ok"}]


@pytest.fixture
def lines(tmp_path):
    lines = Transcript(tmp_path / "session.jsonl")
    lines.turn("one", "1")
    return lines


def turns(lines):
    with lines.path.open("rb") as file:
        return list(read_turns(file))


def rewound(lines):
    return [turn.prompt for turn in turns(lines) if turn.rewound]


def test_each_turn_answers_what_stood_before_it_through_nested_rewinds(lines):
    lines.turn("two", "2")
    lines.turn("three", "3")
    lines.rewind()
    lines.turn("four", "4")
    lines.rewind(2)
    lines.turn("five", "5")
    assert rewound(lines) == ["two", "three", "four"]
    assert [turn.previous for turn in turns(lines)] == ["", "1", "2", "2", "1"]


def test_back_to_the_first_prompt(lines):
    lines.turn("two", "2")
    lines.rewind(2)
    lines.turn("three", "3")
    assert rewound(lines) == ["one", "two"] and turns(lines)[-1].previous == ""


def test_a_local_command_may_come_between_the_rewind_and_the_prompt(lines):
    lines.turn("two", "2")
    lines.rewind()
    lines.add("user", "<local-command-caveat>Run by the user.</local-command-caveat>", isMeta=True)
    lines.add("user", "<command-name>/model</command-name>")
    lines.add("user", "<local-command-stdout>Set.</local-command-stdout>")
    lines.turn("three", "3")
    assert rewound(lines) == ["two", "/model"]


def test_a_shell_line_may_begin_the_new_turn(lines):
    lines.turn("two", "2")
    lines.rewind()
    lines.turn("<bash-input>ls</bash-input>", "3")
    assert rewound(lines) == ["two"]


def test_back_past_a_compaction(lines):
    lines.turn("two", "2")
    lines.add("system", subtype="compact_boundary", parentUuid=None)
    lines.add("user", "A summary.", isCompactSummary=True)
    lines.rewind()
    lines.turn("three", "3")
    assert rewound(lines) == ["two"]


@pytest.mark.parametrize("parent", ["none", "the prompt's"])
@pytest.mark.parametrize(
    ("kind", "content", "fields"),
    [
        ("user", RESULT, {}),
        ("user", "Look into this.", {"isSidechain": True}),
        ("user", "<command-name>/cost</command-name>", {}),
        ("user", "Stop hook feedback: go on.", {"isMeta": True}),
        ("user", "Also this.", {"promptSource": "queued"}),
        ("user", "<task-notification>Done.</task-notification>", {"origin": {"kind": "task-notification"}}),
        ("user", "[Request interrupted by user]", {}),
        ("assistant", "A retry.", {}),
        ("system", "", {"subtype": "api_error"}),
        ("progress", "", {}),
    ],
)
def test_other_siblings_are_no_rewind(lines, parent, kind, content, fields):
    end = lines.turn("two", "2")
    lines.add(kind, content, parentUuid=None if parent == "none" else lines.before_prompts[-1], **fields)
    lines.leaf = end
    lines.turn("three", "3")
    assert rewound(lines) == [] and turns(lines)[-1].prompt == "three"


def test_a_missing_parent_after_a_compaction_or_in_another_session_is_no_rewind(lines):
    lines.add("user", "A summary.", isCompactSummary=True, parentUuid=None)
    lines.leaf = None
    lines.turn("two", "2")
    lines.leaf, lines.session = None, "s2"
    lines.turn("three", "3")
    assert rewound(lines) == [] and len(turns(lines)) == 3


def test_a_plan_that_starts_in_an_emptied_context_is_no_rewind(lines):
    lines.leaf = None
    lines.turn("Implement the following plan:\n\n# Plan", "2")
    lines.turn("three", "3")
    assert rewound(lines) == [] and len(turns(lines)) == 3


def test_history_that_a_resume_wrote_again_is_no_rewind(lines):
    lines.turn("two", "2")
    lines.path.write_text(lines.path.read_text() * 2)
    lines.turn("three", "3")
    assert rewound(lines) == []


def test_a_transcript_that_names_no_parents_has_no_rewinds(tmp_path):
    lines = Transcript(tmp_path / "flat.jsonl")
    for kind in ("user", "assistant") * 3:
        lines.add(kind, "Words.", parentUuid=None)
    assert rewound(lines) == [] and len(turns(lines)) == 3


def test_memory_does_not_grow_with_the_session(lines):
    for number in range(MAX_PROMPTS * 2):
        lines.turn(f"Prompt {number}", "Done.")
    branches = Branches()
    for number, line in enumerate(lines.path.read_text().splitlines()):
        if opening := branches.read(line):
            branches.add(opening, number)
    assert len(branches.path) == MAX_PROMPTS


def test_published_sessions_have_many_siblings_and_no_rewind(shared):
    paths = list(shared.glob("corpus/sessions/claude-code-*.jsonl"))
    assert paths
    for path in paths:
        with path.open("rb") as file:
            assert find_rewinds(file) == {}
