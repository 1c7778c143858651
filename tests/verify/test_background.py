"""What happens after a commit, without anyone asking."""

import subprocess
import sys

import pytest

from historian.mining.drafting import draft_recent
from historian.protocols.errors import HistorianError
from historian.sidecar import background
from historian.sidecar.background_check import MOST_CHECKS
from tests.support.archive import Archive, entry


def settle(project):
    ws = project.workspace()
    ws.history.refresh()
    while background.check_after_commit(ws):
        pass
    return ws


def drafted(project):
    return [draft.proposal.title for draft in settle(project).ledger.drafts.waiting()]


def test_the_sidecar_drafts_a_commit_and_proves_an_entry(project):
    project.historian("init")
    project.historian("start")
    project.historian("record", "Use Redis for sessions", "--why", "Workers share them.", "--file", "s.py")
    project.commit("Replace the session store", {"s.py": "import redis\n"})
    project.commit("Switch from Flask to Django", {"app.py": "import django\n"})
    project.wait_until_idle()
    ws = project.workspace()
    assert [draft.proposal.title for draft in ws.ledger.drafts.waiting()] == ["Switch from Flask to Django"]
    assert ws.proofs.get(ws.history.records()[0].entry).state == "proven"
    assert len(project.entries()) == 1
    assert project.git("status", "--porcelain", "--", "DECISIONS.md") == ""


def test_a_commit_with_an_entry_gets_no_draft_though_the_index_was_behind(project):
    ws = settle(project)
    Archive(project).commit(entry(), files={"app.py": "import flask\n"})
    project.git("commit", "--amend", "-qm", "Switch from Django to Flask")
    draft_recent(ws.repository, ws.ledger, ws.history)
    assert ws.ledger.drafts.waiting() == []


def test_the_sidecar_loads_neither_the_miner_nor_the_reconciler():
    program = "import sys, historian.sidecar.background; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-I", "-c", program], capture_output=True, text=True).stdout
    assert "historian.sidecar.background" in loaded
    assert {"historian.mining.miner", "historian.verify.reconciler"}.isdisjoint(loaded.split())


def test_with_nothing_new_no_process_starts(project):
    assert not background.check_after_commit(project.workspace())
    Archive(project).commit(entry(), files={"auth.py": "magic_links = True\n"})
    assert not background.check_after_commit(settle(project))


def test_a_backlog_is_taken_a_part_at_a_time_and_the_promoted_first(project):
    lasting = entry(
        "DB-001",
        "Use SQLite",
        timestamp="2020-01-01 00:00",
        why="One file and no server.",
        type="tradeoff",
        constraints=["WAL"],
    )
    notes = [entry(f"MISC-{n:03}", f"Note {n}", status="EXPLORING") for n in range(1, MOST_CHECKS + 11)]
    Archive(project).commit(*notes[:5], lasting, *notes[5:], files={"db.py": "import sqlite\n"})
    store = settle(project).proofs
    assert (store.lasting(), len(store.due())) == ([lasting.key], 11)
    project.commit("More", {"other.py": "x = 1\n"})
    assert settle(project).proofs.due() == []


def test_an_amended_commit_has_one_draft_and_a_chore_has_none(project):
    project.commit("Switch to Flask", {"app.py": "import flask\n"})
    assert drafted(project) == ["Switch to Flask"]
    project.git("commit", "--amend", "-qm", "Switch to Flask for routing")
    project.commit("Upgrade dependencies", {"package.json": "{}"})
    assert drafted(project) == ["Switch to Flask for routing"]


def test_mining_can_be_turned_off(project):
    project.git("config", "historian.mine-commits", "false")
    project.commit("Switch to Flask", {"app.py": "import flask\n"})
    assert drafted(project) == []


def test_a_failure_is_reported_with_its_cause(project):
    project.commit("Switch to Flask", {"app.py": "import flask\n"})
    refuse = "CREATE TRIGGER refuse BEFORE INSERT ON drafts BEGIN SELECT RAISE(ABORT, 'no room'); END"
    project.workspace().ledger.db.execute(refuse)
    with pytest.raises(HistorianError, match="no room"):
        settle(project)


def test_a_damaged_store_of_proofs_is_made_again(project):
    Archive(project).commit(entry(title="Use Redis"), files={"s.py": "import redis\n"})
    (project.workspace().repository.state_dir / "cache.db").write_bytes(b"not a database" * 100)
    ws = settle(project)
    assert ws.proofs.get(ws.history.records()[0].entry).holds


def test_a_commit_makes_due_only_the_entries_whose_code_it_touches(project):
    redis = entry("DB-001", "Use Redis", files=["a.py"])
    zod = entry("API-001", "Use Zod", files=["b.js"])
    Archive(project).commit(redis, zod, files={"a.py": "import redis\n", "b.js": "import 'zod'\n"})
    ws = settle(project)
    project.commit("Work", {"a.py": "import redis\nx = 1\n", "c.py": "y = 1\n"})
    ws.history.refresh()
    assert ws.proof_updater().most_pressing(10) == [redis.key]


def test_review_drafts_what_was_committed_while_no_sidecar_ran(project, historian):
    project.commit("Switch to Flask", {"app.py": "import flask\n"})
    assert "Switch to Flask" in historian("review").out
