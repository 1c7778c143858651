import sqlite3

import pytest

from historian.agents.curator import curate
from historian.protocols.entry import Alternative, Option
from historian.protocols.errors import HistorianError
from historian.protocols.proposal import Proposal


@pytest.fixture
def place(project):
    log = project.workspace().writer("agent").log
    return lambda title, **fields: curate(Proposal(title=title, **{"session": "s", **fields}), log)


def test_the_same_decision_from_three_witnesses_is_one_entry(place):
    first = place("Cache sessions in Redis", why="It expires keys.", area="CACHE", turn="t")
    judged = place(
        "Use Redis for the session cache",
        why="Other words.",
        tags=["Session Cache"],
        origin="judge",
        turn="t",
    )
    imported = place("Cache sessions in Redis", origin="import")
    assert (first.action, judged.action, imported.action) == ("new", "update", "unchanged")
    assert (imported.entry.key, imported.entry.why, imported.entry.tags) == (
        first.entry.key,
        "It expires keys.",
        ("session-cache",),
    )


@pytest.mark.parametrize(
    "other", ["Cache sessions in SQLite", "Do not cache sessions in Redis", "Cache pages in Redis"]
)
def test_likeness_alone_merges_nothing(place, other):
    place("Cache sessions in Redis", area="CACHE")
    assert place(other, area="CACHE").action == "new"


def test_a_pick_revises_the_open_entry(place):
    options = [Option(name="Redis", cons="a server"), Option(name="SQLite")]
    exploring = place("Where to cache", status="EXPLORING", options=options, waiting_on="The user").entry
    picked = place("Cache in SQLite", why="One file.").entry
    assert (picked.key, picked.parent, picked.status) == (exploring.key, exploring.revision, "ACTIVE")
    assert (picked.alternatives, picked.waiting_on) == ((Alternative(name="Redis", reason="a server"),), "")


@pytest.mark.parametrize(
    ("replacement", "struck"), [("Queue jobs in Redis", []), ("Queue jobs in files, not Redis", ["Redis"])]
)
def test_an_option_wins_under_a_title_much_like_the_old_one(place, replacement, struck):
    old = place("Queue jobs in PostgreSQL", alternatives=[Alternative(name="Redis")]).entry
    entry = place(old.title, status="BACKTRACKED", updates=old.id, revised_approach=replacement).entry
    assert [each.name for each in entry.alternatives] == struck


def test_a_backtrack_revises_the_entry_and_links_a_replacement_that_is_no_longer_struck_out(place):
    lost = [Alternative(name="Magic links"), Alternative(name="Passwords")]
    oauth = place("Sign in with OAuth", area="AUTH", why="One tap.", alternatives=lost).entry
    _, entry, successor = place(
        "OAuth", status="BACKTRACKED", went_wrong="Deep links.", revised_approach="Magic links"
    )
    assert (entry.key, entry.title, entry.why, entry.reason) == (
        oauth.key,
        oauth.title,
        "One tap.",
        "Deep links.",
    )
    assert (entry.replaced_by, successor.replaces, successor.id) == (successor.link, entry.link, "AUTH-002")
    assert entry.alternatives == (lost[1],)


def test_a_replacement_that_is_already_recorded_is_linked_not_repeated(place):
    links = place("Use magic links", area="AUTH", why="No redirect.").entry
    successor = place("OAuth", area="AUTH", status="BACKTRACKED", revised_approach="Magic links").linked
    assert (successor.key, successor.parent) == (links.key, links.revision)


def test_an_old_turn_cannot_revive_a_dead_end_or_rewrite_the_user(place):
    place("OAuth", status="BACKTRACKED", went_wrong="Deep links.", author="user")
    assert place("OAuth", origin="choice").action == "unchanged"
    assert (
        place("OAuth", status="BACKTRACKED", went_wrong="A guess.", origin="judge").entry.reason
        == "Deep links."
    )


def test_superseding_takes_a_link_or_the_same_question_over_the_same_code(place):
    old = place("Redis", question="Where is the cache?", files=["cache.py"], area="DB").entry
    assert place("Memcached", question="Where is the cache?", files=["other.py"]).action == "new"
    action, new, superseded = place("SQLite", question="Where is the cache?", files=["cache.py"])
    assert (action, superseded.key, superseded.replaced_by, superseded.status) == (
        "supersede",
        old.key,
        new.link,
        "ACTIVE",
    )
    assert place("DuckDB", supersedes=new.id).linked.key == new.key


def test_an_area_is_reused_before_one_is_coined(place):
    place("OAuth", area="auth")
    assert place("Short tokens", area="Authentication").entry.id == "AUTH-002"


def test_an_unknown_id_is_refused(place):
    with pytest.raises(HistorianError, match="NOPE-001"):
        place("OAuth", updates="NOPE-001")


def test_a_backtrack_and_its_replacement_are_stored_together_or_not_at_all(project, place):
    ledger = project.workspace().ledger
    ledger.db.execute(
        "CREATE TRIGGER full BEFORE INSERT ON revisions WHEN (SELECT count(*) FROM revisions)"
        " BEGIN SELECT RAISE(ABORT, 'the disk is full'); END"
    )
    with pytest.raises(sqlite3.Error, match="the disk is full"):
        place("Redis cache", status="BACKTRACKED", revised_approach="SQLite cache")
    assert ledger.pending() == []
