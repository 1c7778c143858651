"""Durable across features, non-obvious and relevant to future work; in doubt, not."""

import json

import pytest

from historian.protocols.entry import Alternative, Link
from historian.verify import proof
from historian.verify.promotion import verdict_of
from tests.support.archive import Archive, entry
from tests.support.loopback import Raw
from tests.support.scripted_anthropic import MockAnthropic, text


def decision(id="DB-001", title="Keep orders in PostgreSQL", **fields):
    said = {"why": "Refunds need transactions.", "alternatives": [Alternative(name="MongoDB")]}
    return entry(id, title, **{**said, **fields})


def assessment(**changes):
    answer = {"reason": "It shapes storage.", "durable": True, "non_obvious": True, "relevant": True}
    return [text(json.dumps(answer | changes))]


def verdicts(historian):
    return {each["id"]: (each["promoted"], each["by"]) for each in historian("promote", "--json").json}


@pytest.mark.parametrize(
    ("fields", "promoted", "reason"),
    [
        ({}, True, "it adopts PostgreSQL, and it was chosen over “MongoDB”"),
        ({"why": ""}, False, "no reason"),
        ({"status": "EXPLORING"}, False, "still open"),
        ({"why": "It will do for now, until launch."}, False, "not relevant to future work"),
        ({"why": "Temporary until the launch on Friday."}, False, "not relevant to future work"),
        ({"why": "Temporary tables make the import fast."}, True, "it adopts PostgreSQL"),
        ({"title": "Sort the cart by price"}, False, "not shown to be durable"),
        ({"alternatives": [], "type": "architectural"}, False, "not shown to be non-obvious"),
    ],
)
def test_the_rules_need_all_three_and_say_which_is_missing(fields, promoted, reason):
    verdict = verdict_of(decision(**fields))
    assert verdict.promoted == promoted
    assert reason in verdict.reason


@pytest.mark.parametrize(
    "fields",
    [
        {"title": "Trim all coupon codes"},
        {"title": "Always round the tip up"},
        {"title": "Show the Export button on the Billing page"},
        {"title": "Disable the carousel in Safari"},
        {"title": "Use KeyError for an unknown coupon"},
        {"title": "Sort the cart by price", "files": ["package.json", "a/x.py", "b/x.py", "c/x.py"]},
        {"title": "Give each tenant its own schema"},
    ],
)
def test_words_and_files_that_show_no_reach_are_too_little_to_tell(fields):
    verdict = verdict_of(decision(**fields))
    assert (verdict.promoted, verdict.reason.endswith("too little to tell")) == (False, True)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"title": "Throttle Django views with Redis"}, "it adopts Redis,"),
        ({"title": "Queue jobs in PostgreSQL"}, "it adopts PostgreSQL,"),
        ({"title": "Use pnpm for installs", "files": ["package.json"]}, "it adopts pnpm,"),
        ({"title": "Rename the public events", "type": "architectural"}, "recorded as architectural"),
        ({"title": "Count in cents", "constraints": ["No floats"]}, "the constraint “No floats”"),
        ({"why": "It needs no temporary files and no workaround."}, "it adopts PostgreSQL,"),
        (
            {
                "why": "It was a stopgap for the demo.",
                "alternatives": [],
                "replaces": Link(id="DB-009", key="k"),
            },
            "it replaces DB-009",
        ),
    ],
)
def test_a_promotion_cites_what_the_entry_states(fields, reason):
    verdict = verdict_of(decision(**fields))
    assert verdict.promoted
    assert reason in verdict.reason


def test_a_contrast_in_the_reason_is_no_alternative():
    verdict = verdict_of(decision(alternatives=[], why="Users get a receipt instead of an error."))
    assert verdict.reason == "not shown to be non-obvious: no rejected option is recorded"


def test_the_judge_is_asked_once_and_one_failed_clause_skips(project, historian, use_judge):
    Archive(project).commit(decision(), decision("DB-002"), decision("DB-003", why=""))
    with MockAnthropic([assessment(), assessment(non_obvious=False)]) as api:
        use_judge(api)
        first = verdicts(historian)
        log = historian("export", "json").out
        assert (verdicts(historian), historian("export", "json").out) == (first, log)
        assert "obvious: It shapes storage." in historian("promote").out
    assert first == {"DB-001": (True, "model"), "DB-002": (False, "model"), "DB-003": (False, "rules")}
    assert len(api.requests) == 2


def test_review_overrides_and_the_judge_leaves_that_alone(project, historian, use_judge):
    Archive(project).commit(decision(), decision("DB-002", why=""))
    historian("review", "DB-001", "--no-promote", "--because", "Everyone knows.")
    historian("review", "DB-002", "--promote")
    with MockAnthropic([]) as api:
        use_judge(api)
        assert verdicts(historian) == {"DB-001": (False, "user"), "DB-002": (True, "user")}
        assert "Everyone knows." in historian("promote").out
    assert api.requests == []


def test_rules_stand_in_for_a_judge_that_fails(project, historian, use_judge):
    Archive(project).commit(decision())
    with MockAnthropic([Raw(401, "{}")]) as api:
        use_judge(api)
        assert verdicts(historian) == {"DB-001": (True, "rules")}


def test_another_branchs_entries_are_left_out(project, historian):
    project.git("switch", "-qc", "side")
    Archive(project).commit(decision())
    project.git("switch", "-q", "main")
    assert verdicts(historian) == {}


def test_ranking_favours_the_promoted_the_proven_and_the_confirmed(project, historian):
    entries = [
        entry("A-001", "Sort the cart"),
        decision("A-002", "Keep carts in Redis"),
        decision("A-003"),
        decision("A-004", confirmed=True),
    ]
    Archive(project).commit(*entries, files={"orders.py": "import postgresql\n"})
    historian("reconcile")
    ws = project.workspace()
    assert [proof.rank_bonus(ws.proofs, ws.history.get(each.id)) for each in entries] == [0, 1, 2, 3]
