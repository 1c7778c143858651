import pytest

from historian.agents.ports import Exchange
from historian.agents.rules.menus import read_menu
from historian.agents.rules.picks import read_pick
from historian.agents.rules.signals import chosen_by, disproved_picks, read_signals
from historian.protocols.entry import Entry, Option
from historian.protocols.notes import PRICE, note_text
from historian.protocols.turns import Choice, Message, ToolCall, Turn

MENUS = [
    "**Option A: Redis**\nPros: fast\nCons: a server\n\n**Option B: SQLite**\nPros: one file\n\n"
    "Which do you want?",
    "### Option 1 — Redis\n\n- Pros: fast\n- Cons: a server\n\n### Option 2 — SQLite (recommended)\n\n"
    "Your call.",
    "We could use (A) Redis, or (B) SQLite. Which one?",
    "A) Redis - fast\nB) SQLite - one file\n\nWhich?",
    "Two approaches:\n\n1. **Redis**: fast\n2. **SQLite**: one file\n\nWhich do you prefer?",
    "| Option | Pros | Cons |\n|---|---|---|\n| Redis | fast | a server |\n| SQLite | one file | |\n\nWhich?",
    "| | Description |\n|-|--|\n| **A. Redis (Recommended)** | fast |\n| **B. SQLite** | one file |\n\nOK?",
    "| # | Approach | Effort |\n|---|---|---|\n| 1 | Redis | high |\n| 2 | SQLite | low |\n\nThoughts?",
    "| | Redis | SQLite |\n|---|---|---|\n| Pros | fast | one file |\n| Cons | a server | locks |\n\nWhich?",
    "We could go a few ways:\n\n- **Redis**: fast\n- **SQLite**: one file\n\nWhich one would you like?",
    "Option | Name | Notes\n--- | --- | ---\nA | Redis | fast\nB | SQLite | one file\n\nYour call.",
]


def signals(related=(), **turn):
    return list(read_signals(Turn(**turn), related))


@pytest.mark.parametrize("message", MENUS)
def test_a_menu_is_read_however_it_is_set_out(message):
    assert [option.name for option in read_menu(message).options.values()] == ["Redis", "SQLite"]


@pytest.mark.parametrize(
    "message",
    [
        "I did this:\n1. Added a test\n2. Fixed the bug\n\nAnything else?",
        "Option A: Redis\nOption B: SQLite\n\nI went with SQLite.",
        "Options:\n1. Commit now\n2. Skip it\n3. Wait\nWhich?",
        "| File | Change |\n|---|---|\n| a.py | Fixed |\n| b.py | Tidied |\n\nWhich shall I commit?",
        "| Approach | Speed |\n|---|---|\n| Ours | 2 s |\n| Theirs | 9 s |\n\nIs that clear?",
        "I changed these:\n\n- **Parser**: faster\n- **Cache**: smaller\n\nWhich shall I commit?",
        "It has these options:\n\n- **Verbose**: says more\n- **Quiet**: says less\n\nAnything else?",
        "A) Are four fields enough?\nB) Should it be JSON?\n",
        "Possible causes:\n\nA) DNS timeout\nB) Pool exhaustion\n\nShall I go on?",
        "A) A stale lock\nB) Clock skew\n\nWhich should I investigate?",
        "Two things could be causing it:\n\nOption A: The proxy\nOption B: The firewall\n\nYour call.",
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


QUEUES = """Notifications must not slow the request. Two options:

| Option | Pros | Cons |
|---|---|---|
| A. Supabase Realtime + Edge Functions | Already in the stack, simple | Vendor lock-in |
| B. Dedicated queue (BullMQ + Redis) | Battle-tested, faster | Another service to manage |

I'd lean toward A because it ships sooner. Shall I go ahead with that?"""
REALTIME, QUEUE = "Supabase Realtime + Edge Functions", "Dedicated queue (BullMQ + Redis)"


def test_a_menu_gives_its_context_its_sides_and_the_agents_leaning():
    (offered,) = signals(prompt="Add notifications.", steps=[Message(text=QUEUES)])
    assert offered.context == "Notifications must not slow the request."
    assert offered.options[1] == Option(
        name=QUEUE, pros="Battle-tested, faster", cons="Another service to manage"
    )
    assert offered.current_thinking.startswith(f"The agent recommends {REALTIME}: “I'd lean toward A because")


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("let's do the queue one", QUEUE),
        ("Let’s do the queue one, it scales", QUEUE),
        ("the redis one please", QUEUE),
        ("BullMQ it is", QUEUE),
        ("I think we should go with BullMQ", QUEUE),
        ("go with the battle-tested one", QUEUE),
        ("the faster one", QUEUE),
        ("I'd rather use a queue instead of Supabase", QUEUE),
        ("let's go the realtime route", REALTIME),
        ("The simpler option.", REALTIME),
        ("the one with edge functions", REALTIME),
        ("Supabase sounds good", REALTIME),
        ("go with your recommendation", REALTIME),
        ("yes, go ahead", REALTIME),
        ("how does the queue one work", None),
        ("is the queue one expensive?", None),
        ("let's not do the queue one", None),
        ("let's do the docs one", None),
        ("let's do the tests first", None),
        ("I want to understand the queue one", None),
        ("write me a summary of option B", None),
        ("the queue in the printer is stuck again", None),
        ("I don't like your recommendation", None),
        ("maybe the queue one", None),
        ("Makes sense. Let's do the queue one but don't add a dashboard", QUEUE),
        ("the queue one is too heavy", None),
        ("Option A seems risky", None),
        ("forget option B", None),
        ("fix the queue test", None),
        ("the queue one is overkill, go with Supabase", REALTIME),
        ("option B is overkill so let's use Supabase", REALTIME),
        ("go with Supabase, option B is overkill", REALTIME),
        ("use Supabase; I don't like the queue one", REALTIME),
        ("I don't like option A, go with B", QUEUE),
        ("go with B, not A", QUEUE),
        ("for now, go with B", QUEUE),
        ("Option B and use 2 workers", QUEUE),
        ("B, please", QUEUE),
        ("the queue one would take a week", None),
        ("option B looks like overkill", None),
        ("go with Supabase as option B is overkill", None),
        ("let's do the queue one, with Supabase as a fallback", None),
        ("go with A and B", None),
        ("A, B", None),
        ("hmm, but those are just queues and not a scheduler", None),
        ("if it is cheap, go with B", None),
    ],
)
def test_a_pick_in_plain_words(prompt, name):
    pick = read_pick(prompt, read_menu(QUEUES))
    assert (pick and pick.option.name) == name


def test_the_picked_options_cons_are_its_price():
    (picked,) = signals(previous=QUEUES, prompt="B")
    assert note_text(picked, PRICE) == "Another service to manage"


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("OK, option B", QUEUE),
        ("Let's go with A.", REALTIME),
        ("let's do the queue one", QUEUE),
        ("Use BullMQ for notifications", QUEUE),
        ("Use Redis for the rate limiter", None),
        ("B", None),
        ("yes", None),
        ("the second one", None),
    ],
)
def test_a_pick_after_some_talk_settles_the_open_entry(prompt, name):
    (offered,) = signals(steps=[Message(text=QUEUES)])
    entry = Entry(id="API-001", **offered.content())
    earlier = [Exchange("Add notifications.", QUEUES), Exchange("What does it cost?", "Little.")]
    chosen = chosen_by(prompt, "Little.", [entry], lambda: earlier)
    assert (chosen and (chosen.pick.option.name, chosen.entry)) == (name and (name, entry.key))


def test_another_sessions_labels_pick_nothing():
    entry = Entry(id="API-001", **signals(steps=[Message(text=QUEUES)])[0].content())
    assert chosen_by("Go with option B", "Hello.", [entry], tuple) is None


FIXES = "Option A: Raise the timeout\nOption B: Enlarge the pool\n\nWhich should I try?"


@pytest.mark.parametrize(
    ("request_", "said", "disproved"),
    [
        ("Uploads hang.", "That was not it. The pool is full.", True),
        ("Uploads hang.", "It made no difference.", True),
        ("Uploads hang.", "They still hang.", True),
        ("Uploads hang.", "The timeout wasn't the problem.", True),
        ("Uploads hang.", "Done. If it didn't help, we can enlarge the pool.", False),
        ("Uploads hang.", "Uploads finish now.", False),
        ("Uploads hang.", "Same hang as before.", True),
        ("Uploads hang.", "No request took a second, so it is not the timeout.", True),
        ("Uploads hang.", "I ran the tests again. Sadly that didn't help.", True),
        ("Uploads hang.", "Done. It is not the prettiest code.", False),
        ("Uploads hang.", "Fixed. The linter complained; reordering didn't fix it.", False),
        ("Uploads hang.", "I changed the cookie flag. That didn't help.", False),
        ("Uploads hang.", "They finish now. The login page is still broken.", False),
        ("Add uploads.", "Done. One unrelated test still fails.", False),
    ],
)
def test_a_pick_is_disproved_in_its_own_turn_or_the_next(request_, said, disproved):
    asked, expected = Exchange(request_, FIXES), ["Raise the timeout"] * disproved
    assert disproved_picks(Turn(previous=FIXES, prompt="A", steps=[Message(text=said)]), [asked]) == expected
    assert disproved_picks(Turn(previous="Done.", prompt=said), [asked, Exchange("A", "Done.")]) == expected
