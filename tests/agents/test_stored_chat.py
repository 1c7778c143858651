"""Entries and drafts as they were stored while chat was still copied into them."""

import pytest

from historian.agents.rules.stored_chat import draft_without_chat, entry_without_chat
from historian.protocols.entry import Alternative, Entry, Option
from historian.protocols.proposal import Proposal

OPEN = Entry(
    id="INFRA-001",
    status="EXPLORING",
    title="Amazon SQS or RabbitMQ",
    context="The request: “The vendor contract ends soon. Amazon SQS or RabbitMQ?”",
    options=(
        Option(name="Amazon SQS", detail="Managed."),
        Option(name="RabbitMQ", detail="Self-hosted. Tied to the vendor contract."),
    ),
    origin="choice",
    author="agent",
)
PICKED = OPEN.revise(
    "agent",
    status="ACTIVE",
    title="Amazon SQS",
    decided="Amazon SQS: Managed.",
    why="Because nobody here is any good at ops",
    options=(),
    alternatives=(
        Alternative(
            name="RabbitMQ", reason="Not picked. Offered as: Self-hosted. Tied to the vendor contract."
        ),
    ),
)


def test_open_options_lose_the_request_and_its_echo():
    cleaned = entry_without_chat([OPEN], [])
    assert (cleaned.title, cleaned.context, cleaned.parent) == (OPEN.title, "", OPEN.revision)
    assert [each.detail for each in cleaned.options] == ["Managed.", "Self-hosted."]


@pytest.mark.parametrize(
    "later", [[], [PICKED.revise("agent", status="BACKTRACKED", origin="record", went_wrong="Too slow.")]]
)
def test_a_pick_loses_the_reply_and_keeps_the_choice(later):
    revisions = [OPEN, PICKED, *later]
    cleaned = entry_without_chat(revisions, [])
    assert (cleaned.title, cleaned.decided, cleaned.why) == ("Amazon SQS", "Amazon SQS: Managed.", "")
    assert cleaned.alternatives == (
        Alternative(name="RabbitMQ", reason="Not picked. Offered as: Self-hosted."),
    )
    assert (cleaned.went_wrong, cleaned.confirmed) == (revisions[-1].went_wrong, False)
    assert entry_without_chat([*revisions, cleaned], []) is None


@pytest.mark.parametrize(
    "last", [PICKED.revise("agent", why="Because it needs no upkeep."), PICKED.revise("user", confirmed=True)]
)
def test_a_reason_that_was_worded_or_confirmed_stays(last):
    cleaned = entry_without_chat([OPEN, PICKED, last], [])
    assert (cleaned.why, cleaned.context, cleaned.confirmed) == (last.why, "", last.confirmed)


def test_the_agents_entry_loses_only_a_reason_that_is_in_a_prompt():
    entry = Entry(id="DB-001", title="SQLite", why="Because the budget was cut.", author="agent")
    assert entry_without_chat([entry], ["Go with B."]) is None
    assert entry_without_chat([entry], ["B, because the budget was cut."]).why == ""


def test_a_draft_keeps_chat_only_among_its_quotes():
    said = "Revert the cache, since the budget was cut."
    quoted = Proposal(title=said, context=f"Said in the session: “{said}”", quotes=(said,), origin="import")
    assert draft_without_chat(quoted) == Proposal(title="Revert the cache", quotes=(said,), origin="import")
    assert draft_without_chat(Proposal(title="SQS", why="Because I said so", origin="choice")).why == ""
    mined = Proposal(title="Use Flask", why="Because it is small.", origin="commit")
    assert draft_without_chat(mined) == mined
