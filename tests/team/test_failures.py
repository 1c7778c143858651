"""Nothing is lost to a dropped connection, a crash, a backup or a slow transaction."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from historian.protocols.team_format import TeamRow, encode
from historian.team.membership import Unavailable
from historian.team.replica import Replica
from tests.support.archive import entry
from tests.team.line import FaultyLine

pytest.importorskip("psycopg", reason="the `team` extra is not installed")

from historian.team import connection, exchange, store


def change(title):
    decision = entry(title=title)
    return TeamRow(decision.key, decision.revision, "1", "Dev", None, encode(decision))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def line(postgres):
    with FaultyLine(postgres.port) as line:
        yield line


def test_a_connection_may_drop_at_every_step(api, web, url, line, monkeypatch, postgres, database):
    monkeypatch.setattr(exchange, "BATCH", 1)
    monkeypatch.setattr(exchange, "ROWS_A_COMMIT", 2)
    monkeypatch.setattr(store, "PAGE", 1)
    api.sync()
    api.join(line.url(url), "acme/api")
    ours, theirs = [], []
    for answers in itertools.count():
        ours += [f"Ours {answers} a", f"Ours {answers} b"]
        api.pend(*(entry(title=title, confirmed=True) for title in ours[-2:]))
        theirs.append(f"Theirs {answers}")
        web.pend(entry(title=theirs[-1], confirmed=True))
        web.sync()
        line.answers = answers
        try:
            api.sync()
            break
        except Unavailable:
            line.answers = None
            assert api.seen() == sorted(theirs)
    assert answers > 10
    assert web.seen() == sorted(ours)
    assert len(api.team.search("theirs", 100)) == len(theirs)
    assert postgres.sql("SELECT clock FROM historian.teams", database=database) == [(len(ours + theirs),)]


def test_a_drop_withdraws_what_arrived_without_an_answer(api, web, monkeypatch):
    decision, push = api.record("Queue jobs in PostgreSQL"), store.Store.push

    def unanswered(*arguments):
        push(*arguments)
        raise Unavailable

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(store.Store, "push", unanswered)
        api.sync()
    assert web.seen() == [decision.title]
    api.writer().drop(decision.id)
    api.sync()
    assert web.seen() == []


def test_a_line_that_goes_silent_is_given_up(api, url, line, monkeypatch):
    api.sync()
    monkeypatch.setattr(connection, "ANSWER_SECONDS", 0.5)
    line.answers, line.silent = 6, True
    with pytest.raises(Unavailable, match="connection was lost"):
        api.join(line.url(url), "acme/api").sync()


def test_a_crashed_server_loses_nothing_and_the_copy_answers_meanwhile(api, web, postgres):
    api.record("Queue jobs in PostgreSQL")
    secret = api.record("Zanzibar tuples", area="AUTH")
    api.sync(), web.sync()
    postgres.stop()
    try:
        api.record("Cache pages in Redis", area="CACHE")
        api.writer().forget(secret.id)
        with pytest.raises(Unavailable, match="nothing is listening"):
            api.sync()
        assert b"zanzibar" not in api.bytes_on_disk().lower()
        assert len(web.team.search("queue")) == 1
    finally:
        postgres.start()
    api.sync()
    assert web.seen() == ["Cache pages in Redis", "Queue jobs in PostgreSQL"]


def test_a_store_restored_from_a_backup_is_filled_again(api, web, postgres, database):
    api.record("Before the backup")
    api.sync()
    postgres.sql(f"CREATE DATABASE {database}_backup TEMPLATE {database} OWNER {database}")
    api.record("Lost with the disk", area="DISK")
    api.sync(), web.sync()
    postgres.sql(f"DROP DATABASE {database} WITH (FORCE)")
    postgres.sql(f"ALTER DATABASE {database}_backup RENAME TO {database}")
    web.record("Takes the lost one's number")
    web.sync()
    assert api.seen() == ["Takes the lost one's number"]
    assert web.seen() == ["Before the backup", "Lost with the disk"]


def test_a_damaged_copy_reads_as_empty_and_is_fetched_again(api, web):
    api.record("Queue jobs in PostgreSQL")
    api.sync(), web.sync()
    (web.project.workspace().repository.state_dir / "team.db").write_bytes(b"not a database" * 1000)
    assert web.team.records() == web.team.search("queue") == []
    assert web.seen() == ["Queue jobs in PostgreSQL"]


def test_a_cursor_never_passes_a_transaction_that_commits_late(web, url, postgres):
    def push_second():
        with store.opened(url) as quick:
            quick.push("acme/api", [change("Began second")])

    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
    with ThreadPoolExecutor() as pool, store.opened(url) as slow:
        with slow.connection.driver.transaction():
            slow.push("acme/api", [change("Began first")])
            second = pool.submit(push_second)
            wait_for(lambda: second.done() or postgres.sql(waiting))
            assert "Began first" not in web.seen()
        second.result()
    assert web.seen() == ["Began first", "Began second"]


@pytest.mark.parametrize("route", ["postgres", "pooler"])
def test_a_reader_among_twenty_writers_misses_nothing(route, request, database, tmp_path):
    url = request.getfixturevalue(route).url(database, database)

    def write(writer):
        with store.opened(url) as team:  # all of them find no schema, and race to make it
            for number in range(10):
                team.push(f"repository-{writer}", [change(f"{writer} {number}")])

    with ThreadPoolExecutor(20) as pool, closing(Replica(tmp_path)) as copy:
        writers = [pool.submit(write, writer) for writer in range(20)]
        with store.opened(url) as team:
            while not all(each.done() for each in writers):
                exchange.pull(team, copy)
            exchange.pull(team, copy)
        assert [each.result() for each in writers] == [None] * 20
        assert copy.count_foreign(0) == 200
