"""Durable across features, non-obvious and relevant to future work; in doubt, not."""

import json

import pytest

from historian.protocols.entry import Alternative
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
        ({}, True, "chosen over an alternative"),
        ({"why": ""}, False, "no reason"),
        ({"status": "EXPLORING"}, False, "still open"),
        ({"why": "It will do for now, until launch."}, False, "not relevant to future work"),
        ({"title": "Rename the orders table"}, False, "not durable"),
        ({"title": "Sort the cart by price"}, False, "not shown to be durable"),
        ({"alternatives": [], "type": "architectural"}, False, "not shown to be non-obvious"),
    ],
)
def test_the_rules_need_all_three_and_say_which_is_missing(fields, promoted, reason):
    verdict = verdict_of(decision(**fields))
    assert verdict.promoted == promoted
    assert reason in verdict.reason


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
