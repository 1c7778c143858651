import sqlite3

import pytest

from historian.agents.curator import curate
from historian.agents.rules.dead_ends import dead_ends
from historian.protocols.entry import Alternative, Option
from historian.protocols.errors import HistorianError
from historian.protocols.notes import ABANDONED_PARTS, PRICE, note_text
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


@pytest.mark.parametrize(
    ("lost", "replacement", "revived"),
    [
        ("In-process token bucket (`x/time/rate`)", "A token bucket, with totals flushed to the table", True),
        ("Supabase Auth with magic links", "Fall back to e-mailed magic-link sign-in", True),
        ("PostgreSQL", "Keep the counts in Postgres", True),
        ("Server-sent events", "Push the counts over SSE", True),
        ("SSE", "Server-sent events", True),
        ("Polling every 5 seconds", "Poll the status endpoint", True),
        ("Amazon SQS", "Use SQS for the counts", True),
        ("Dedicated queue (BullMQ + Redis)", "BullMQ workers", True),
        ("Redis", "Switch from SQLite to a Redis-backed counter", True),
        ("Drizzle ORM", "Drizzle schemas", True),
        ("Vite", "esbuild, since Vite needs ESM", False),
        ("Redis cache", "An in-memory cache", False),
        ("Redis cache", "Keep the cache in memory", False),
        ("Redis Streams", "Redis lists", False),
        ("Amazon SQS", "Amazon SNS", False),
        ("Redis", "Plain files rather than Redis", False),
    ],
)
def test_the_option_that_is_fallen_back_to_is_no_longer_rejected(place, lost, replacement, revived):
    alternatives = [Alternative(name=lost, reason="Its drawback."), Alternative(name="Kafka")]
    old = place("Count requests in a shared SQLite table", alternatives=alternatives).entry
    _, entry, new = place(old.title, status="BACKTRACKED", updates=old.id, revised_approach=replacement)
    assert list(entry.alternatives) == list(new.alternatives) == alternatives[revived:]
    assert note_text(new, PRICE) == "Its drawback." * revived


def test_a_replacements_reason_is_what_went_wrong_and_follows_it(project, place):
    log = project.workspace().writer("agent").log
    old = place("OAuth", context="An iOS app.").entry
    new = place("OAuth", status="BACKTRACKED", revised_approach="Magic links").linked
    assert (new.why, new.context) == ("", "An iOS app.")
    place("OAuth", status="BACKTRACKED", updates=old.id, went_wrong="Deep links fail.")
    assert log.get(new.id).why == "“OAuth” was abandoned: Deep links fail."
    assert place("Magic links", why="Simpler.").entry.key == new.key
    project.historian("review", old.id, "--why", "The provider refuses the scheme.")
    assert log.get(new.id).why == "“OAuth” was abandoned: The provider refuses the scheme.\nSimpler."


@pytest.mark.parametrize(
    ("title", "decided", "part", "instead", "left"),
    [
        (
            "Use JWTs with refresh token rotation",
            "",
            "Refresh token rotation",
            "Rotate on expiry",
            "Use JWTs",
        ),
        (
            "Use Redis for sessions and rate limiting",
            "",
            "Redis for rate limiting",
            "",
            "Use Redis for sessions",
        ),
        ("Session cookies with sliding expiry", "", "Sliding expiry", "A fixed expiry", "Session cookies"),
        ("Use Redis for sessions and locks", "", "Redis for sessions", "", "Use Redis for locks"),
        ("Use SQLite in WAL mode", "", "WAL mode", "", "Use SQLite"),
        ("Cache in Redis with write-through", "", "Write-through caching", "", "Cache in Redis"),
        ("Use Redis and Celery", "", "Celery", "RQ", "Use Redis"),
        (
            "Keep uploads in S3 with signed URLs and a CDN",
            "",
            "Signed URLs",
            "",
            "Keep uploads in S3 with a CDN",
        ),
        ("Token storage", "Keychain on iOS, and memory only on the web.", "Memory only on the web", "", None),
        (
            "Queue jobs in PostgreSQL",
            "A jobs table, woken by LISTEN/NOTIFY.",
            "LISTEN/NOTIFY wakeups",
            "",
            None,
        ),
        ("Queue jobs in PostgreSQL", "", "Advisory locks", "PostgreSQL row locks", None),
    ],
)
def test_only_the_abandoned_part_is_a_dead_end(project, place, title, decided, part, instead, left):
    whole = place(title, decided=decided, why="It fits.").entry
    dead = place(
        part, status="BACKTRACKED", updates=whole.id, went_wrong="Races.", revised_approach=instead
    ).entry
    rest = project.workspace().writer("agent").log.get(whole.key)
    assert (dead.status, dead.title, dead.area) == ("BACKTRACKED", part, whole.area)
    assert (rest.status, rest.title, rest.why) == ("ACTIVE", left or title, "It fits.")
    assert dead.id in note_text(rest, ABANDONED_PARTS)
    assert not any(end.own & {"redi", "jwt", "postgresql"} for end in dead_ends(dead))
    again = place(part, status="BACKTRACKED", updates=whole.id, went_wrong="Races.", revised_approach=instead)
    assert (again.action, again.entry.key) == ("unchanged", dead.key)


@pytest.mark.parametrize(
    ("title", "abandoned", "instead"),
    [
        ("Sign in with OAuth", "OAuth", "Passkeys"),
        ("Sign in with magic links", "Magic links", "Passkeys"),
        ("Background jobs with Celery", "Celery", "RQ"),
        ("Authentication with session cookies", "Session cookies", "Tokens"),
        ("Use PostgreSQL with pgbouncer", "PostgreSQL", "SQLite"),
        ("Cache sessions in Redis", "The session cache", ""),
        ("Use Redis for sessions and rate limiting", "Redis", "Memcached"),
        ("Rate limiting with a token bucket", "Token bucket", "A sliding window"),
        ("Use PostgreSQL for storage", "PostgreSQL as the main store", "Move off PostgreSQL to MongoDB"),
        ("OAuth providers", "Social login", "Passkeys"),
        ("Supabase Auth with OAuth providers", "OAuth providers", "Supabase Auth with e-mail codes"),
    ],
)
def test_a_shorter_name_for_the_whole_abandons_the_whole(place, title, abandoned, instead):
    whole = place(title, alternatives=[Alternative(name="Supabase Auth with e-mail codes")]).entry
    entry = place(abandoned, status="BACKTRACKED", updates=whole.id, revised_approach=instead).entry
    assert (entry.key, entry.status) == (whole.key, "BACKTRACKED")


def test_a_part_can_be_declared(place):
    whole = place("Use PostgreSQL").entry
    assert place("JSON columns", status="BACKTRACKED", updates=whole.id, is_part=True).entry.key != whole.key


@pytest.mark.parametrize("origin", ["record", "judge"])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use REST instead of GraphQL", "Use GraphQL instead of REST"),
        ("Prefer composition over inheritance", "Prefer inheritance over composition"),
        ("Replace Jest with Vitest", "Replace Vitest with Jest"),
        ("Migrate from npm to pnpm", "Migrate from pnpm to npm"),
        ("Validate before saving", "Save before validating"),
        ("Tabs, not spaces", "Spaces, not tabs"),
        ("The client polls the server", "The server polls the client"),
    ],
)
def test_the_same_words_the_other_way_round_are_another_decision(place, one, other, origin):
    place(one, turn="t")
    assert place(other, origin=origin, turn="u").action == "new"


def test_a_backtrack_of_the_loser_leaves_the_winner_alone(place):
    place("Use REST instead of GraphQL")
    assert place("GraphQL", status="BACKTRACKED").action == "new"


@pytest.mark.parametrize("author", ["user", "agent"])
def test_one_title_for_other_files_or_another_reason_is_another_decision(place, author):
    cache = place("Use Redis", why="Sessions need TTLs.", files=["cache.py"], author=author).entry
    limiter = place("Use Redis", why="The limiter needs counters.", files=["limit.py"]).entry
    queue = place("Use Redis", why="Jobs need blocking pops.").entry
    assert len({cache.key, limiter.key, queue.key}) == 3
    assert place("Use Redis", why="Sessions need TTLs.").entry.key == cache.key
    both = place("Use Redis", why="It is deployed already.", files=["cache.py"]).entry
    assert (both.key, both.why) == (cache.key, "Sessions need TTLs.\nIt is deployed already.")
    assert (
        place("Use Redis", status="BACKTRACKED", files=["limit.py"], went_wrong="Slow.").entry.key
        == limiter.key
    )
    assert place("Use Redis", status="BACKTRACKED", went_wrong="Which one?").action == "new"


def test_a_settled_entry_keeps_its_topic_and_the_price_of_its_pick(place):
    options = [Option(name="Redis", cons="a server"), Option(name="SQLite", cons="one writer")]
    place("Cache store", status="EXPLORING", options=options, current_thinking="Redis, perhaps.")
    picked = place("Use SQLite instead of Redis", why="One file.").entry
    assert (picked.question, picked.current_thinking) == ("Cache store", "")
    assert note_text(picked, PRICE) == "one writer"
