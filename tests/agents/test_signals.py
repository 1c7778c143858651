import pytest

from historian.agents.rules.signals import read_menu, read_pick, read_signals
from historian.protocols.entry import Entry, Option
from historian.protocols.turns import Choice, Message, ToolCall, Turn

MENUS = [
    "**Option A: Redis**\nPros: fast\nCons: a server\n\n**Option B: SQLite**\nPros: one file\n\n"
    "Which do you want?",
    "### Option 1 — Redis\n\n- Pros: fast\n- Cons: a server\n\n### Option 2 — SQLite (recommended)\n\n"
    "Your call.",
    "We could use (A) Redis, or (B) SQLite. Which one?",
    "A) Redis - fast\nB) SQLite - one file\n\nWhich?",
    "Two approaches:\n\n1. **Redis**: fast\n2. **SQLite**: one file\n\nWhich do you prefer?",
]


def signals(related=(), **turn):
    return list(read_signals(Turn(**turn), related))


@pytest.mark.parametrize("message", MENUS)
def test_a_menu_is_read_however_it_is_set_out(message):
    assert [option.name for option in read_menu(message).values()] == ["Redis", "SQLite"]


@pytest.mark.parametrize(
    "message",
    [
        "I did this:\n1. Added a test\n2. Fixed the bug\n\nAnything else?",
        "Option A: Redis\nOption B: SQLite\n\nI went with SQLite.",
        "Options:\n1. Commit now\n2. Skip it\n3. Wait\nWhich?",
    ],
)
def test_steps_settled_choices_and_procedure_are_no_open_options(message):
    assert signals(steps=[Message(text=message)]) == []


@pytest.mark.parametrize(
    "prompt", ["B", "b.", "Option B please", "ok, let's go with B", "Use SQLite.", "sqlite"]
)
def test_a_plain_pick(prompt):
    assert read_pick(prompt, read_menu(MENUS[0]))[0].name == "SQLite"


@pytest.mark.parametrize(
    "prompt",
    ["the second one", "The last one, we know it", "go with the second", "not Redis, go with SQLite"],
)
def test_a_pick_by_place_or_by_contrast(prompt):
    assert read_pick(prompt, read_menu(MENUS[0]))[0].name == "SQLite"


@pytest.mark.parametrize(
    "prompt",
    [
        "First, fix the build",
        "The first test fails",
        "the third one",
        "A quick thing first: fix the build",
        "What about B?",
        "Not option A",
        "Tell me more about option B",
        "Use a map",
    ],
)
def test_doubt_and_other_talk_pick_nothing(prompt):
    assert read_pick(prompt, read_menu(MENUS[0])) is None


def test_a_pick_strikes_out_the_rest_and_leaves_the_users_reason_to_be_worded():
    (picked,) = signals(previous=MENUS[0], prompt="B, because we have no ops team.")
    assert (picked.title, picked.why) == ("SQLite", "")
    assert "one file" in picked.decided
    assert [(each.name, each.reason) for each in picked.alternatives] == [("Redis", "a server")]
    assert signals(previous=MENUS[2], prompt="B")[0].why == ""
    assert signals(previous=MENUS[0], prompt="B please")[0].why == "Offered with these advantages: one file"


def answered(question, answer, *names):
    options = [Option(name=name, detail=f"About {name}") for name in names]
    return [ToolCall(kind="question", choices=[Choice(question=question, options=options, answer=answer)])]


def test_a_question_tools_answer_counts():
    (picked,) = signals(
        steps=answered("Which store?", "SQLite (Recommended)", "SQLite (Recommended)", "Redis")
    )
    assert (picked.title, picked.question, picked.alternatives[0].name) == ("SQLite", "Which store?", "Redis")


def test_questions_about_what_to_do_next_do_not():
    assert signals(steps=answered("Shall I go on?", "Yes", "Yes", "No")) == []
    assert signals(steps=answered("What should I do first?", "Docs", "Docs", "Tests")) == []
    assert signals(steps=answered("And this item?", "Work on it now", "Work on it now", "Put it back")) == []


def test_leaving_the_choice_to_the_agent_is_no_option():
    offered = "Option A: SQLite", "Option B: Redis", "You decide"
    assert signals(steps=answered("Which store?", "You decide", *offered)) == []
    (picked,) = signals(steps=answered("Which store?", "Option A: SQLite", *offered))
    assert (picked.title, [each.name for each in picked.alternatives]) == ("SQLite", ["Redis"])


def test_an_approved_plan_counts_and_a_refused_one_does_not():
    plan = "# Plan\n\n- Use SQLite instead of Redis, because there is no server.\n- Add tests.\n"
    (picked,) = signals(steps=[ToolCall(kind="plan", after=plan)])
    assert (picked.title, picked.why, picked.alternatives[0].name) == (
        "Use SQLite",
        "there is no server.",
        "Redis",
    )
    assert signals(steps=[ToolCall(kind="plan", after=plan, ok=False)]) == []


def test_a_plan_settles_the_open_options_of_which_it_names_one():
    entry = Entry(
        id="DB-001", status="EXPLORING", title="Store", options=[Option(name="Redis"), Option(name="SQLite")]
    )
    (picked,) = signals([entry], steps=[ToolCall(kind="plan", after="1. Create the SQLite schema")])
    assert picked.title == "SQLite"
