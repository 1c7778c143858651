import re

import pytest

from historian.imports.transcripts import claude_sessions, transcripts_at
from historian.protocols.errors import HistorianError
from historian.protocols.transcripts.records import Skipped
from tests.support import past_sessions as written
from tests.support.turns import assistant, jsonl, tool, user


def turns(project, path):
    found, skipped = transcripts_at(str(path), project.workspace().repository), Skipped()
    read = [turn for transcript in found for turn, _ in transcript.turns(skipped)]
    assert skipped == Skipped()
    return read


@pytest.mark.parametrize("write", [*written.TEXT_FORMATS, written.opencode])
def test_each_format_is_known_by_content_and_tells_the_same_story(project, write):
    write(path := project.root / "no-suffix")
    (turn,) = turns(project, path)
    *commands, edit = turn.calls
    assert (turn.prompt, len(turn.messages)) == (written.PROMPT, 1)
    assert turn.messages[0].startswith(written.RETREAT)
    assert (edit.kind, edit.path, edit.before, edit.after) == ("edit", *written.CHANGE.values())
    expected = [] if write in (written.aider, written.older_specstory) else [("redis-cli ping", False)]
    assert [(call.command, call.ok) for call in commands] == expected


@pytest.mark.parametrize("write", written.TEXT_FORMATS)
def test_a_file_saved_on_windows_reads_the_same(project, write):
    write(path := project.root / "session")
    expected = turns(project, path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert turns(project, path) == expected


def test_specstory_survives_gaining_trailing_spaces(project):
    written.specstory(path := project.root / "chat.md")
    expected = turns(project, path)
    path.write_text(path.read_text().replace("\n", " \n"))
    assert turns(project, path) == expected


def test_a_resumed_subagent_is_read_once(project):
    call = tool("Agent", {}, details={"agentId": "a1"})
    project.write("s1.jsonl", jsonl(user("Go."), *call, *call))
    project.write("s1/subagents/agent-a1.jsonl", jsonl(assistant("Chose lxml."), *call))
    assert [turn.messages for turn in turns(project, project.root / "s1.jsonl")] == [["Chose lxml."]]


def test_an_aider_history_survives_losing_its_trailing_spaces(project):
    written.aider(path := project.root / "history.md")
    path.write_text(re.sub(r" +\n", "\n", path.read_text()))
    assert turns(project, path)[0].prompt == written.PROMPT


def test_a_specstory_question_keeps_its_answer(project):
    project.write(
        "chat.md",
        "_**User**_\n\nGo.\n\n_**Agent**_\n\n"
        '<tool-use data-tool-type="generic" data-tool-name="AskUserQuestion">\n'
        "**Which store?**\n\nOptions:\n- **SQLite** - No server\n- **Redis** - Shared\n\n"
        "**Answer:** Redis\n</tool-use>\n",
    )
    (choice,) = turns(project, project.root / "chat.md")[0].calls[0].choices
    assert (choice.question, len(choice.options), choice.answer) == ("Which store?", 2, "Redis")


def test_opencode_gives_only_this_repositorys_sessions(project, tmp_path):
    written.opencode(tmp_path / "mixed.db", "/elsewhere", project.root / "src")
    assert [turn.session for turn in turns(project, tmp_path / "mixed.db")] == ["s1"]
    written.opencode(tmp_path / "others.db", "/elsewhere", "/another")
    with pytest.raises(HistorianError, match="none of its 2 sessions"):
        turns(project, tmp_path / "others.db")


def test_a_folder_gives_its_transcripts_with_their_subagents_once(project):
    project.write("past/s1.jsonl", jsonl(user("Go."), *tool("Agent", {}, details={"agentId": "a1"})))
    project.write("past/s1/subagents/agent-a1.jsonl", jsonl(user("Look."), assistant("Chose lxml.")))
    project.write("past/notes.md", "# Notes\n\nOne.\nTwo.\nThree.\n\n" + jsonl(user("An example.")))
    assert [turn.messages for turn in turns(project, project.root / "past")] == [["Chose lxml."]]


def test_claude_sessions_are_those_that_ran_in_this_work_tree(project, private_home):
    for folder in (project.root, project.root / "web", f"{project.root}-other"):
        home = private_home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(folder))
        home.mkdir(parents=True)
        written.claude_code(home / "s.jsonl", cwd=str(folder))
    found = claude_sessions(project.workspace().repository)
    assert sorted(each.source.split("-")[-1] for each in found) == ["project/s.jsonl", "web/s.jsonl"]


def test_codex_names_historians_tools_by_their_namespace(project):
    items = [
        {"type": "message", "role": "user", "content": [{"text": "Note it."}]},
        {"type": "function_call", "call_id": "1", "name": "record_decision", "namespace": "mcp__historian"},
        {"type": "function_call_output", "call_id": "1", "output": "Recorded."},
    ]
    project.write("s.jsonl", jsonl(*({"type": "response_item", "payload": item} for item in items)))
    (transcript,) = transcripts_at(str(project.root / "s.jsonl"), project.workspace().repository)
    ((turn, _),) = transcript.turns(Skipped())
    assert [call.kind for call in turn.calls] == ["historian"]
