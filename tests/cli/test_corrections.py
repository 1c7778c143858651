"""A new title or status leaves an entry consistent, whichever way it is given."""

import re
from itertools import permutations

import pytest

from historian.agents import reviewer
from historian.protocols.entry import STATUSES, Option
from historian.protocols.log_format import render_entry
from historian.protocols.proposal import Proposal
from historian.protocols.tools import Correction
from tests.support.archive import entry

CHOSEN = {"decided": "Keep sessions in Redis.", "why": "It is fast."}
TEXTS = {
    "ACTIVE": CHOSEN,
    "REJECTED": CHOSEN,
    "BACKTRACKED": CHOSEN
    | {"went_wrong": "It lost data.", "revised_approach": "Files", "lessons": "Measure."},
    "EXPLORING": {"current_thinking": "Perhaps Valkey.", "waiting_on": "A quote"},
}
SECTIONS = {
    "ACTIVE": {"Decided"},
    "REJECTED": {"Decided"},
    "BACKTRACKED": {"Original Approach", "What Went Wrong"},
    "EXPLORING": set(),
}


def corrected(before, **correction):
    return reviewer.apply(before, Correction(**correction), "user")


@pytest.mark.parametrize(
    ("title", "decided", "expected"),
    [
        ("Use Valkey", "Use Redis", "Use Valkey"),
        ("Use Valkey", "Use Redis: one node.", "Use Valkey: one node."),
        ("Use Valkey", "We use redis for sessions.", "We Use Valkey for sessions."),
        ("Use Valkey", "Use redis-py 5.", "Use redis-py 5."),
        ("Use Valkey", "Sessions live in memory.", "Sessions live in memory."),
        ("Use Redis Cluster", "Use Redis.", "Use Redis Cluster."),
        ("Use Redis Cluster", "Use Redis Cluster, with TLS.", "Use Redis Cluster, with TLS."),
        (r"Use C:\1", "Use Redis", r"Use C:\1"),
    ],
)
def test_what_was_decided_follows_the_title(title, decided, expected):
    assert corrected(entry(title="Use Redis", decided=decided), title=title).decided == expected


def test_words_given_with_the_title_are_kept():
    before = entry(title="Redis", decided="Redis")
    assert corrected(before, title="Valkey", decided="Valkey, not Redis").decided == "Valkey, not Redis"


@pytest.mark.parametrize(("old", "new"), list(permutations(STATUSES, 2)))
def test_a_new_status_has_only_its_sections_and_loses_no_text(old, new):
    options = (Option(name="Memcached", cons="No lists."),) * (old == "EXPLORING")
    after = corrected(entry(status=old, options=options, **TEXTS[old]), status=new)
    text = render_entry(after)
    assert set(re.findall("(?m)^### (.*)", text)) - {"Record", "Earlier Status"} <= SECTIONS[new]
    assert not after.waiting_on
    for words in [*TEXTS[old].values(), *["Memcached", "No lists."] * len(options)]:
        assert text.count(words) == 1


def test_the_reason_against_stays_the_reason():
    failed, refused = (entry(status=each, **TEXTS[each]) for each in ("BACKTRACKED", "REJECTED"))
    assert corrected(failed, status="REJECTED").reason == failed.reason
    assert corrected(refused, status="BACKTRACKED").reason == refused.reason
    reopened = corrected(refused, status="EXPLORING", why="Prices fell.")
    assert (reopened.why, reopened.current_thinking) == ("", "Prices fell.")


@pytest.mark.parametrize("way", ["review", "record", "by hand"])
def test_a_dead_end_that_is_active_again_is_in_force(project, way):
    project.historian("init", "--client", "claude-code")
    failed = ["--status", "BACKTRACKED", "--why", "It lost data.", "--replacement", "Plain files"]
    project.historian("record", "Redis", "--area", "DB", *failed)
    if way == "review":
        project.historian("review", "DB-001", "--status", "ACTIVE", "--title", "Valkey")
    elif way == "record":
        project.historian("record", "Valkey", "--updates", "DB-001", "--status", "ACTIVE")
    else:
        log = project.read("DECISIONS.md")
        project.write("DECISIONS.md", re.sub(r"BACKTRACKED( \|.*\n)Redis", r"ACTIVE\1Valkey", log))
    project.historian("record", "Tabs", "--area", "UI")

    (again,) = (each for each in project.entries() if each["id"] == "DB-001")
    assert (again["status"], again["title"], again["decided"]) == ("ACTIVE", "Valkey", "Valkey")
    assert not (again["went_wrong"] or again["revised_approach"] or again["replaced_by"])
    assert [note["heading"] for note in again["notes"]] == ["Earlier Status"]
    assert "What went wrong: It lost data." in project.read("DECISIONS.md")
    assert "### What Went Wrong" not in project.read("DECISIONS.md")


def test_a_draft_that_is_accepted_as_something_else(project):
    draft = Proposal(title="redis", decided="redis", status="BACKTRACKED", went_wrong="Slow.", area="DB")
    project.workspace().ledger.drafts.add(draft, "a")
    project.historian("review", "draft:1", "--title", "Cache in Redis", "--status", "ACTIVE")
    (accepted,) = project.entries()
    assert (accepted["decided"], accepted["went_wrong"]) == ("Cache in Redis", "")
    assert "Slow." in accepted["notes"][0]["text"]
