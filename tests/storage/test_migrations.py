"""What earlier releases stored opens whole. The tables below are theirs, as released."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from historian.judges import usage
from historian.protocols.errors import HistorianError
from historian.protocols.proposal import Proposal
from historian.storage import schemas
from historian.storage.database import Database
from historian.storage.faults import Faults
from historian.storage.git_state import BranchState, WorkTreeState
from historian.storage.ledger import Ledger
from historian.storage.told import Told
from historian.team.replica import Progress, Replica
from tests.support.archive import entry
from tests.support.sidecar import eventually, state_dir

NOTES = "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);"
LEDGER = f"""{NOTES}
    CREATE TABLE revisions (
        revision TEXT PRIMARY KEY, key TEXT NOT NULL, id TEXT NOT NULL, parent TEXT NOT NULL,
        body TEXT NOT NULL, state TEXT NOT NULL, commit_id TEXT,
        worktree TEXT NOT NULL, branch TEXT NOT NULL, session TEXT NOT NULL, change INTEGER NOT NULL
    );
    CREATE TABLE numbers (area TEXT PRIMARY KEY, highest INTEGER NOT NULL);
"""
DRAFTS = """CREATE TABLE drafts (
    number INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL UNIQUE, body TEXT, rank REAL
);"""


def released(path, tables, **rows):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; {tables} PRAGMA user_version = 1")
        with db:
            for table, values in rows.items():
                db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values[0]))})", values)


def test_every_kind_of_note_finds_its_table(tmp_path):
    one = entry()
    notes = {
        "change": "12",
        "chat-removed": "1",
        "erased:aaa": "1",
        "forgotten": '["aaa", "bbb"]',
        "branch:": "feature/x",
        "branch:other": "",
        "detached:other": "d1",
        "position:": "1:2:3:4 -",
        "authored:": "0170",
        "forgotten-at:": "160",
        "reverting:": "h1 h2",
        "doubted:": "r1 r2",
        "mined:": "123456",
        "agents:": "5:6:7:8\ncodex gemini",
        "tip:feature/x": "0012e4",
        "pull-request:feature/x": "session:1",
        "log:": '{"preamble": "Mine"}',
        "stashed:other": '{"ccc": "s1"}',
        "asked:ccc:std::map": "1",
        "adr:/a:b/docs": '{"ccc": "0001-use-sqlite.md"}',
        f"exported-from:{one.revision}": "c0ffee",
    }
    row = (one.revision, one.key, one.id, "", one.model_dump_json(), "pending", None, "", "main", "s", 12)
    released(tmp_path / "ledger.db", LEDGER, notes=[*notes.items()], revisions=[row], numbers=[("AUTH", 7)])

    ledger = Ledger(tmp_path)
    assert [stored.entry for stored in ledger.pending()] == [one]
    assert (ledger.next_id("AUTH", 0), ledger.exported_from(one.revision)) == ("AUTH-008", "c0ffee")
    assert ledger.db.execute("SELECT * FROM progress").fetchall() == [(12, True)]
    assert ledger.forgotten() == ["aaa", "bbb"]
    assert ledger.seen.work_tree("") == WorkTreeState(
        "feature/x", None, "1:2:3:4 -", "0170", "160", "h1 h2", "r1 r2", "123456", "5:6:7:8", "codex gemini"
    )
    assert ledger.seen.work_tree("other") == WorkTreeState(branch="", detached_tip="d1")
    assert ledger.seen.branch("feature/x") == BranchState("0012e4", "session:1")
    assert json.loads(ledger.seen.rendering("")) == {"preamble": "Mine"}
    assert ledger.seen.stashed("other") == {"ccc": "s1"}
    assert ledger.db.execute("SELECT * FROM asked_deviations").fetchall() == [("ccc", "std::map")]
    adrs = ledger.db.execute("SELECT * FROM exported_adrs").fetchall()
    assert adrs == [("/a:b/docs", "ccc", "0001-use-sqlite.md")]


@pytest.mark.parametrize("times", [1, 2])
def test_drafts_imports_and_spending_move_into_the_ledger(tmp_path, times):
    """The second time stands for a crash between copying the old files and deleting them."""
    for _ in range(times):
        body = Proposal(title="Use Redis").model_dump_json()
        released(tmp_path / "drafts.db", DRAFTS, drafts=[(3, "dismissed", None, None), (5, "f", body, 0.5)])
        released(tmp_path / "imports.db", "CREATE TABLE turns (digest, judged);", turns=[(b"\0\xff", 1)])
        columns = "CREATE TABLE usage (day, calls, input_tokens, output_tokens, cost);"
        released(tmp_path / "usage.db", columns, usage=[(date.today().isoformat(), 2, 30, 4, 0.25)])
        ledger = Ledger(tmp_path)
        assert [(draft.name, draft.proposal.title) for draft in ledger.drafts.waiting()] == [
            ("draft:5", "Use Redis")
        ]
    assert ledger.drafts.has_seen("dismissed")
    assert ledger.db.column("SELECT digest FROM imported_turns WHERE judged") == [b"\0\xff"]
    assert usage.today(ledger.db) == (2, 30, 4, 0.25)
    assert [path.name for path in tmp_path.glob("*.db")] == ["ledger.db"]


def test_what_sessions_were_told_is_kept_and_a_damaged_file_is_set_aside(tmp_path):
    released(
        tmp_path / "told.db", "CREATE TABLE told (number, session, what, key);", told=[(1, "s", "shown", "k")]
    )
    (tmp_path / "checkpoints.db").write_bytes(b"not a database" * 500)
    assert Told(Database(tmp_path, schemas.JOURNAL)).keys("s", "shown") == {"k"}
    assert "damaged-checkpoints.db" in Faults(tmp_path).latest()
    assert sorted(path.name for path in tmp_path.glob("*.db")) == ["damaged-checkpoints.db", "journal.db"]


def test_proofs_vectors_and_scores_need_not_be_worked_out_again(tmp_path):
    files = {
        "proofs.db": {
            "proofs": "worktree, key, claim, questioned, lasting, body, watched",
            "due": "worktree, key",
            "positions": "worktree, head, cursor, edge",
        },
        "vectors.db": {
            "centres": "number, key, digest, vector",
            "passages": "key, vectors",
            "backlog": "turn, key",
            "state": "model, filling, cursor",
        },
        "mining.db": {"scores": "id, rules, body", "arrivals": "name, time, id"},
        "dead-ends.db": {"state": "cursor"},
    }
    for name, tables in files.items():
        script = "".join(f"CREATE TABLE {table} ({columns});" for table, columns in tables.items())
        released(tmp_path / name, script, **{t: [[1] * len(c.split())] for t, c in tables.items()})
    cache, made_again = (
        Database(tmp_path, schemas.CACHE),
        ("dead_ends", "named", "due_code", "removed_code", "stretches"),
    )
    for table in cache.column(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    ):
        assert cache.column(f"SELECT count(*) FROM {table}") == [table not in made_again], table
    assert cache.column("SELECT cursor FROM dead_end_progress") == [0]
    assert [path.name for path in tmp_path.glob("*.db")] == ["cache.db"]


def test_a_teams_copy_goes_on_where_it_was(tmp_path):
    cursor = 1_798_000_000_123_457
    notes = {
        "repository": "acme/api",
        "token": "007",
        "pushed": cursor,
        "pulled": 9,
        "indexed": 8,
        "unscrubbed": "",
    }
    notes |= {"synced": 100, "failed": 101, "failures": 2, "problem": "Down.", "told": ""}
    tables = f"{NOTES} CREATE TABLE sent (key, revision, standing);"
    released(tmp_path / "team.db", tables, notes=[*notes.items()], sent=[("k", "r", "pending")])
    replica = Replica(tmp_path)
    assert replica.progress == Progress("acme/api", "007", "Down.", "", cursor, 9, 8, False, 100, 101, 2)
    assert replica.sent("k") == {"r": "pending"}


def test_a_newer_ledger_is_refused_and_a_newer_cache_is_made_again(tmp_path):
    for schema in (schemas.LEDGER, schemas.CACHE):
        with closing(Database(tmp_path, schema)) as db:
            db.execute("PRAGMA user_version = 99")
    with pytest.raises(HistorianError, match="newer Historian"):
        Ledger(tmp_path).pending()
    assert Database(tmp_path, schemas.CACHE).column("SELECT count(*) FROM proofs") == [0]


def test_a_running_sidecar_is_stopped_before_its_tables_change(project):
    project.historian("start")
    project.wait_until_idle()
    folder = state_dir(project)
    for file in folder.glob("ledger.db*"):
        file.unlink()
    released(folder / "ledger.db", LEDGER)
    assert Ledger(folder).pending() == []
    eventually(lambda: not (folder / "address").exists())
