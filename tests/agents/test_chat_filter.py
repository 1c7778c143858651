"""The user's chat, on each way that it could take through the graph."""

import pytest

from historian.agents import scribe
from historian.agents.rules.chat_filter import UserWords
from historian.agents.rules.signals import chosen_by, read_signals
from historian.agents.state import Answer, Context, Inquiry
from historian.protocols.entry import Entry, Option
from historian.protocols.proposal import Nomination
from historian.protocols.transcripts.claude_tools import tool_call
from historian.protocols.turns import Choice, ToolCall
from tests.support.turns import turn

REMARK = "The hosting contract with Initech ends in March, and the platform group is being dissolved."
PRIVATE = ("contract", "Initech", "dissolved", "platform", "layoffs", "manager")
ECHOES = [
    "The platform group is being dissolved, so this suits.",
    "Needs no platform group.",
    "Independent of Initech.",
    "As you said, the contract matters.",
    "Safe after the layoffs.",
    "Your manager need not touch it.",
]


def explained_pick(menu, prompt):
    chosen = chosen_by(prompt, menu, [], tuple)
    return chosen.pick.option.name if chosen and chosen.pick.says_more else ""


def menu(first="Amazon SQS", detail="Managed."):
    return f"Option A: {first}\n{detail}\n\nOption B: RabbitMQ\nSelf-hosted.\n\nWhich one?"


def signals(of, *earlier):
    return list(read_signals(of, [], lambda: earlier))


def leaked(*proposals):
    text = " ".join(each.model_dump_json(exclude={"quotes"}) for each in proposals)
    return [word for word in PRIVATE if word in text]


@pytest.mark.parametrize("echo", ECHOES)
def test_an_options_description_loses_only_what_echoes_the_user(echo):
    offered = menu(detail=f"Managed. {echo}\nPros: durable. {echo}\nCons: {echo}")
    (exploring,) = signals(turn(REMARK, offered))
    (picked,) = signals(turn("B", previous=offered), REMARK)
    assert exploring.options[0] == Option(name="Amazon SQS", detail="Managed.", pros="durable.")
    assert (picked.title, picked.alternatives[0].name) == ("RabbitMQ", "Amazon SQS")
    assert not leaked(exploring, picked)


@pytest.mark.parametrize(
    "name", ["SQS (needs no platform group)", "SQS, free of Initech", "SQS once the platform group is gone"]
)
def test_an_options_name_loses_a_remark(name):
    assert signals(turn(REMARK, menu(name)))[0].title == "SQS or RabbitMQ"


def test_options_keep_the_names_that_the_user_gave_them():
    asked = "Should we store the jobs in a Postgres table, or use RabbitMQ?"
    (exploring,) = signals(turn(asked, menu("Store the jobs in a Postgres table", "Postgres has locks.")))
    assert exploring.options[0] == Option(
        name="Store the jobs in a Postgres table", detail="Postgres has locks."
    )


def test_a_reply_that_repeats_the_menu_takes_nothing_from_it():
    (picked,) = signals(turn("A, as it is fully managed", previous=menu(detail="Fully managed.")))
    assert (picked.decided, picked.why) == ("Amazon SQS: Fully managed.", "")


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        ("A, because it is cheap", "Amazon SQS"),
        ("B. We run one already.", "RabbitMQ"),
        ("A, cheaper", "Amazon SQS"),
        ("ok, let's go with option B please", ""),
        ("the first one", ""),
        ("What does A cost?", ""),
    ],
)
def test_only_a_pick_that_goes_on_may_hold_a_reason(reply, name):
    assert explained_pick(menu(), reply) == name


@pytest.mark.parametrize(
    "question",
    [
        "With the platform group dissolved, which queue should we use?",
        "Initech is out. Which queue should we use?",
        "Which queue should we use, given the layoffs?",
    ],
)
def test_a_question_keeps_the_clause_that_asks(question):
    options = [Option(name="SQS", detail="Outlives the hosting contract."), Option(name="RabbitMQ")]
    asked = ToolCall(kind="question", choices=[Choice(question=question, options=options, answer="SQS")])
    (picked,) = signals(turn(REMARK, asked))
    assert (picked.question, picked.decided) == ("Which queue should we use?", "SQS")


def question_tool(answer, **more):
    question = {"question": "Which queue?", "options": [{"label": "Kafka"}, {"label": "NATS"}]}
    return tool_call(
        "AskUserQuestion", {"questions": [question]}, {"answers": {"Which queue?": answer}, **more}
    )


@pytest.mark.parametrize(
    "dialog",
    [
        question_tool(REMARK),
        question_tool("Kafka", annotations={"Which queue?": {"notes": REMARK}}),
        tool_call("ExitPlanMode", {"plan": "Run RabbitMQ."}, f"The user said: {REMARK}", ok=False),
    ],
    ids=["typed answer", "note", "plan feedback"],
)
def test_what_was_typed_into_a_dialog_does_not_come_back_in_a_plan(dialog):
    plan = ToolCall(
        kind="plan", after="Use SQS instead of RabbitMQ, because the platform group is dissolved."
    )
    found = signals(turn("Add a queue.", dialog, plan))
    assert (found[-1].title, found[-1].alternatives[0].name, found[-1].why) == ("Use SQS", "RabbitMQ", "")
    assert not leaked(*found)


@pytest.fixture
def context(project):
    workspace = project.workspace()
    return Context(workspace.writer("model").log, workspace.repository.settings, said_before=lambda: [REMARK])


@pytest.mark.parametrize(
    ("kind", "said", "title"),
    [
        ("backtrack", "Revert the Redis cache, the hosting contract ends.", "Revert the Redis cache"),
        ("decision", "Initech is leaving so let's use SQS because of that.", "Let's use SQS"),
        ("backtrack", "The contract makes it pointless.", "A backtrack in turn 7"),
    ],
)
def test_a_draft_keeps_the_users_sentence_only_as_a_quote(context, kind, said, title):
    context.turn = turn(said)
    quotes = (said, "Since the platform group is dissolved, it goes.")
    draft = scribe.draft(Nomination(kind=kind, score=1, quotes=quotes), "7", context)
    assert (draft.title, draft.quotes, leaked(draft)) == (title, quotes, [])


@pytest.mark.parametrize(
    ("quotes", "title"),
    [
        (["Revert it and use WeasyPrint instead.", "I reverted reportlab."], "Reverted reportlab."),
        (["Revert the cache and switch to SQLite."], "Revert the cache"),
        (["Revert the parser back to regular expressions."], "Revert the parser"),
        (["Removed Moment.js in favour of date-fns."], "Removed Moment.js"),
        (["Use SQS instead of Redis."], "Redis"),
        (["Replace Redis with SQLite."], "Redis"),
        (["Switch from Redis to SQLite."], "Redis"),
        (["Revert the change to the parser."], "Revert the change to the parser."),
        (["Go back to polling.", "Revert to polling.", "Swap it for polling."], "A backtrack in turn 7"),
    ],
)
def test_a_backtracks_draft_is_never_titled_with_its_replacement(context, quotes, title):
    context.turn = turn(" ".join(quotes))
    assert scribe.draft(Nomination(kind="backtrack", score=1, quotes=quotes), "7", context).title == title


@pytest.mark.parametrize(
    ("text", "direct", "logged"),
    [
        (f"It failed under load. {REMARK}", True, "It failed under load."),
        (
            "It failed because no platform group can run it.",
            True,
            "It failed because no platform group can run it.",
        ),
        ("It failed because no platform group can run it.", False, None),
        ("It failed because your manager refused.", True, None),
    ],
)
def test_an_answer_in_words_is_logged_only_as_the_agents_own(context, text, direct, logged):
    context.log.save(entry := Entry(id="MQ-001", title="RabbitMQ"))
    nomination = Nomination(kind="backtrack", score=1, strong=True, quotes=("Dropping RabbitMQ.",))
    inquiry = Inquiry(text="?", urgent=True, entry=entry.key, nomination=nomination)
    proposals, drafts = scribe.read_answer(inquiry, Answer(text=text, direct=direct), context)
    assert [each.went_wrong for each in proposals] == ([logged] if logged else [])
    assert len(drafts) == (not logged) and not leaked(*drafts)


def test_a_copy_is_found_whatever_its_form_or_script():
    user = UserWords(["ok. the VENDOR is going bust!", "运维团队下周五就要解散了"])
    assert user.copied_by("The vendor is going bust.") and user.copied_by("因为运维团队下周五解散")
    assert not user.copied_by("The vendor may not last.")
