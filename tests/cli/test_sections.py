"""Every section of an entry can be written, and an open question can be closed."""

import pytest

from historian.mcp.tools import run_tool
from historian.sdk import Decision, Session

SECTIONS = {
    "context": "Two replicas.",
    "lessons": "Measure first.",
    "open_questions": ["Do we shard?", "Who is paged?"],
    "current_thinking": "Redis, for now.",
}
FLAGS = ["--context", "Two replicas.", "--lesson", "Measure first.", "--thinking", "Redis, for now."]
QUESTIONS = ["--open-question", "Do we shard?", "--open-question", "Who is paged?"]


def record(project, *flags):
    project.historian("record", "Cache store", "--area", "DB", *flags)


@pytest.mark.parametrize("way", ["command", "tool", "sdk"])
def test_every_section_is_written(project, way):
    if way == "command":
        record(project, *FLAGS, *QUESTIONS)
    elif way == "tool":
        run_tool("record_decision", {"title": "Cache store", **SECTIONS}, project.root)
    else:
        with Session(project.root) as session:
            session.record(Decision(title="Cache store", **SECTIONS))
    (entry,) = project.entries()
    assert {name: entry[name] for name in SECTIONS} == SECTIONS


def test_an_option_has_pros_and_cons(project):
    record(project, "--status", "EXPLORING", "--option", "Redis: In memory. Pros: fast. Cons: a server")
    option = {"name": "Redis", "detail": "In memory.", "pros": "fast.", "cons": "a server"}
    assert project.entries()[0]["options"] == [option]


@pytest.mark.parametrize("status", ["EXPLORING", "BACKTRACKED", "REJECTED"])
def test_adding_a_remark_keeps_the_status(project, status):
    record(project, "--status", status)
    record(project, "--updates", "DB-001", *FLAGS)
    (entry,) = project.entries()
    assert (entry["status"], entry["lessons"]) == (status, "Measure first.")


def test_a_question_is_closed_by_its_number_or_its_words_and_keeps_its_answer(project):
    record(project, *QUESTIONS)
    unnamed = project.historian("review", "DB-001", "--answer", "No.", check=False)
    assert "(1) Do we shard? (2) Who is paged?" in unnamed.stderr
    answer = {"id": "DB-001", "answers": [{"question": "sharding", "answer": "Not under 1 TB."}]}
    assert not run_tool("correct_decision", answer, project.root)[1]
    assert "None is left open" in project.historian("review", "DB-001", "--close", "1").stdout
    (entry,) = project.entries()
    text = "- Do we shard?\n  Answer: Not under 1 TB.\n- Who is paged?\n  Closed without an answer."
    assert (entry["open_questions"], entry["notes"]) == (
        [],
        [{"heading": "Answered Questions", "text": text}],
    )
    assert "has no open question" in project.historian("review", "DB-001", "--close", check=False).stderr


def test_the_log_lists_what_is_open(project):
    record(project, *QUESTIONS)
    project.historian("record", "Use TOML")
    assert [each["id"] for each in project.entries("--open")] == ["DB-001"]


def test_a_correction_from_the_agents_shell_confirms_nothing(project):
    record(project)
    project.historian("review", "DB-001", "--why", "Fast.", env={"CLAUDECODE": "1"})
    assert [(each["why"], each["confirmed"]) for each in project.entries()] == [("Fast.", False)]


def test_a_reversal_is_pointed_out_and_superseding_settles_it(project):
    project.historian("record", "Use REST instead of GraphQL", "--area=API", "--why=Caching.")
    reversal = ["record", "Use GraphQL instead of REST", "--area=API", "--why=Nested data."]
    assert "API-001 chose the opposite" in project.historian(*reversal).stderr
    project.historian(*reversal, "--supersedes=API-001")
    assert [bool(each["replaced_by"]) for each in project.entries()] == [False, True]


@pytest.mark.parametrize("way", ["edited", "dropped"])
def test_a_reason_that_was_taken_back_is_not_committed_through_the_replacement(project, way):
    project.historian("init", "--client", "claude-code")
    record(project, "--status=BACKTRACKED", "--why=A private matter.", "--replacement=Files")
    if way == "edited":
        project.write("DECISIONS.md", project.read("DECISIONS.md").replace("A private matter.", "Cost.", 1))
    else:
        project.historian("review", "DB-001", "--drop")
    project.commit("Work", {"a.py": "1"})
    assert "private matter" not in project.git("log", "-p")
    assert project.committed_file()[-1].why == (
        "“Cache store” was abandoned: Cost." if way == "edited" else ""
    )


def test_a_second_lesson_is_added_to_the_first(project):
    for lesson in ("Measure first.", "Test under load.", "Measure first."):
        record(project, "--lesson", lesson, *(["--updates", "DB-001"] if project.entries() else []))
    assert project.entries()[0]["lessons"] == "Measure first.\nTest under load."


def test_the_replacements_entry_follows_a_corrected_replacement(project):
    record(project, "--why", "Cheap.", "--rejected", "Local disk: lost on redeploy")
    record(project, "--status", "BACKTRACKED", "--why", "Latency.", "--replacement", "Cloudflare R2")
    project.historian("review", "DB-001", "--replacement", "Local disk")
    (standing,) = project.entries("--status", "ACTIVE")
    assert (standing["title"], standing["decided"]) == ("Local disk", "Local disk")
    assert standing["notes"] == [{"heading": "Price Accepted", "text": "lost on redeploy"}]
    assert [each["alternatives"] for each in project.entries()] == [[], []]


def test_an_option_that_is_only_an_addition_brings_no_price(project):
    record(project, "--rejected", "Local disk: lost on redeploy")
    record(project, "--status", "BACKTRACKED", "--replacement", "GCS with a local disk cache")
    assert project.entries("--status", "ACTIVE")[0]["notes"] == []


def test_a_backtrack_that_fits_two_entries_names_them(project):
    for path, why in (("jobs.py", "It has lists."), ("sessions.py", "Keys expire.")):
        record(project, "--file", path, "--why", why)
    said = project.historian("record", "Cache store", "--status", "BACKTRACKED", "--why", "Too costly.")
    assert "Still in force under this title: DB-001, DB-002." in said.stdout + said.stderr
