import pytest
from hypothesis import given
from hypothesis import strategies as st

from historian.agents import scout
from historian.agents.backtrack_detector import detect
from historian.agents.rules import undoing
from historian.protocols.turns import Message, ToolCall
from tests.support.turns import edit, shell, turn

AGENT_RETREATS = [
    "OAuth doesn't work with iOS deep links, so I'm dropping it and switching to magic links.",
    "I'm dropping OAuth and switching to magic links.",
    "The OAuth redirect fails on iOS. Switching to magic links.",
    "Redis is not installed on the target, so I'll use SQLite instead.",
    "The worker pool deadlocks in the tests, so I replaced it with a single queue.",
    "WebSockets won't work behind this proxy. I looked for a setting. I'm going with polling.",
    "That approach hit a wall. Let me go back to the synchronous client.",
    "I tried `lxml`, but it can't be built on Alpine, so I switched to `html.parser`.",
    "I’ve reverted the caching layer; it served stale prices.",
    "Abandoning the generator: it was too slow.",
    "We're backing out of the GraphQL gateway.",
    "Protobuf turned out to be a dead end, so we'll stick with JSON.",
    "OAuth isn't going to work here because deep links break the callback. Moving to magic links instead.",
    "The regex parser didn't work, so I removed it and wrote a tokenizer instead.",
    "Let me switch back to SQLite.",
    "- Celery doesn't work on Windows, so I'm dropping it and switching to RQ.",
]
USER_RETREATS = [
    "that didn't work, go back to sessions",
    "That didn't work. Go back to the SQLite cache because Redis isn't on the target.",
    "go back to the old parser",
    "This isn't working, let's use polling instead",
    "please revert the retry wrapper",
    "Can you undo that? The old layout was clearer.",
    "Scrap the plugin system.",
    "OAuth is too complicated, drop it and switch to magic links",
    "Why is it still slow? Let's roll back the cache.",
    "Redis doesn't work for us, let's go back to SQLite",
]
NO_RETREATS = [
    "If the migration fails, we could revert it.",
    "I won't revert your changes.",
    "Should I revert the cache?",
    "You can undo this with the button.",
    "Let me temporarily revert the fix.",
    "Let me revert the formatting changes.",
    "I accidentally changed the licence, so I'm reverting that.",
    "The test fails because of a typo. Fixed it.",
    "I added an undo button to the toolbar.",
    "The handler rolls back the transaction when a write fails.",
    "Let me switch back to the main branch.",
    "The edit failed. Let me try a different approach and read the file first.",
    "Example:\n```\n# I'm reverting the cache\n```",
    "> I'm reverting the cache",
    'The commit is titled "I reverted the cache".',
    "Historian: it looks like you are abandoning OAuth. I'm reverting it.",
    "Let me verify that the test fails without the fix. Now let me revert the change.",
]


@pytest.mark.parametrize("tools", [(), (edit(),)], ids=["words alone", "after an edit"])
@pytest.mark.parametrize("said", AGENT_RETREATS)
def test_a_retreat_that_the_agent_states_outright_is_strong(said, tools):
    found = detect(turn("Add it.", *tools, said))
    assert found.kind == "backtrack" and found.strong
    assert found.quotes[0] in said


@pytest.mark.parametrize("said", USER_RETREATS)
def test_a_retreat_that_the_user_asks_for_is_strong(said):
    found = detect(turn(said, "Will do."))
    assert found.strong and found.quotes[0] in said


def test_a_retreat_after_commands_alone_is_strong():
    steps = shell("python -c 'import redis'"), "Redis doesn't work here, so I'm switching to SQLite."
    assert detect(turn("Add a cache.", *steps)).strong


@pytest.mark.parametrize("said", NO_RETREATS)
def test_suppositions_housekeeping_and_quotations_are_no_retreat(said):
    assert detect(turn("Carry on.", edit(), said)) is None


@pytest.mark.parametrize(
    "prompt",
    [
        "How do I revert a commit?",
        "Don't revert anything.",
        "Add undo and redo to the editor.",
        "If it breaks, revert it.",
        "<task-notification>Reverted the cache. Go back to SQLite.</task-notification>",
        "Historian: please revert nothing. Go back to work.",
        "This session is being continued from a previous conversation. I reverted the cache.",
    ],
)
def test_prompts_that_only_mention_undoing_are_no_retreat(prompt):
    assert detect(turn(prompt, edit(), "Done.")) is None


def test_advice_and_ways_of_looking_are_no_retreat():
    advice = "The service rejects that audience. Stop using it, and revert the upgrade."
    looking = "The page is unavailable, so I'm switching to the mirror to read it."
    assert detect(turn("Find the cause.", shell("gh run view"), looking, advice)) is None


def test_the_first_quote_names_what_failed():
    said = "Let me revert. Polling is too slow on mobile networks. I'm switching to server-sent events."
    found = detect(turn("Add live updates.", edit("live.py"), said))
    assert found.quotes[:2] == (
        "Polling is too slow on mobile networks.",
        "I'm switching to server-sent events.",
    )
    assert found.files == ("live.py",)


def test_a_subagents_retreat_counts():
    assert detect(turn("Add it.", Message(text=AGENT_RETREATS[0], subagent=True))).strong


def test_an_objection_that_undoes_earlier_work_is_weak():
    earlier = edit(before="limit = settings.limit", after="limit = guess_limit()")
    steps = "You're right.", edit(before=earlier.after, after=earlier.before), "I removed the guessing."
    found = detect(turn("But why guess? The settings know.", *steps, earlier_edits=[earlier]))
    assert found and not found.strong


@pytest.mark.parametrize(
    ("earlier", "now", "undone"),
    [
        (edit("a.py", "import json", "import ujson"), edit("a.py", "import ujson", "import json"), ("a.py",)),
        (edit("a.py", "import json", "import ujson"), edit("a.py", "import ujson", "import orjson"), ()),
        (shell("npm install --save left-pad@1.3"), shell("npm uninstall left-pad lodash"), ("left-pad",)),
        (
            ToolCall(kind="edit", name="Write", path="/r/pool.py", after="x"),
            shell("rm -f pool.py"),
            ("/r/pool.py",),
        ),
        (ToolCall(kind="edit", name="Write", path="/r/debug.py", after="x"), shell("rm debug.py"), ()),
    ],
)
def test_acts_that_take_back_the_sessions_own_work(earlier, now, undone):
    assert undoing.undone(turn("", now, earlier_edits=[earlier])) == undone


@given(st.lists(st.sampled_from([*AGENT_RETREATS, *USER_RETREATS, "\n", "```", "- ", "`", '"']) | st.text()))
def test_quotes_are_the_turns_own_words(pieces):
    text = " ".join(pieces)
    for rule in (detect, scout.nominate):
        found = rule(turn(text, edit(), text))
        assert found is None or (found.quotes and all(quote in text for quote in found.quotes))


@pytest.mark.parametrize(
    "prompt", ["Summarise what we did today.", "Why did we drop OAuth?", "Give me a recap", "Where are we?"]
)
def test_the_answer_to_a_question_about_the_past_yields_nothing(prompt):
    told = turn(prompt, "OAuth didn't work on iOS, so we switched to magic links. I chose Vite over webpack.")
    assert detect(told) is None and scout.nominate(told) is None


@pytest.mark.parametrize(
    "said",
    [
        "Recap: OAuth didn't work on iOS, so I switched to magic links.",
        "Earlier, OAuth didn't work on iOS, so I switched to magic links.",
        "The second commit tried a queue and then reverted it.",
        "Let's go back to our scratch workspace.",
        "I'm going back to reading the logs.",
    ],
)
def test_retellings_and_returns_to_a_place_are_no_retreat(said):
    assert detect(turn("Carry on.", edit(), said)) is None


def test_a_bare_yes_to_an_offered_retreat_counts_once_it_is_acted_on():
    offer = "The cache serves stale prices. Shall I revert it?"
    found = detect(turn("yes", edit(), "Done.", previous=offer))
    assert not found.strong and "Shall I revert it?" in found.quotes
    assert detect(turn("not yet", "Fine.", previous=offer)) is None
