"""Lost wiring and entries left behind are mended or named, and the hooks' shortcut misses neither."""

import json
import shutil

import pytest

from historian.protocols.entry import Entry
from historian.storage.ledger import Owner
from tests.support.tiers import first_quick

SETTINGS = ".claude/settings.local.json"
# A commit with the author date of the last logged one may be its amend, so it takes no shortcut.
# With the present date, that would depend on whether a test's commits fall in one second.
EARLIER = "--date=2025-12-31T12:00:00Z"


@pytest.fixture
def inited(repo):
    repo.historian("init", "--client", "claude-code")
    return repo


@pytest.fixture
def alone(plain):
    """Wired with no sidecar, and resting after a commit."""
    plain.historian("init", "--client", "claude-code")
    plain.decide("base", EARLIER)
    plain.git("commit", "--allow-empty", "--date=2026-01-01", "-m", "Rest")
    plain.git("commit", "--allow-empty", "--date=2026-01-02", "-m", "Rest")
    return plain


def test_wiring_that_git_clean_removed_is_named_and_put_back(inited, server):
    wired = inited.read(SETTINGS)
    inited.git("clean", "-xfd")
    status = json.loads(inited.historian("status", "--json").stdout)
    assert (status["clients"], status["unwired"]) == ([], ["claude-code"])
    assert "not wired" in inited.historian("status").stdout
    inited.commit("Change", {"a.py": "a"})
    assert SETTINGS in server.said.pop() and inited.read(SETTINGS) == wired
    assert "not wired" not in inited.historian("status").stdout and inited.status() == []
    inited.historian("uninstall")
    assert not (inited.root / ".claude").exists()


def test_wiring_that_was_edited_out_is_named_once_and_left_as_it_is(inited, server):
    inited.write(SETTINGS, "{}\n")
    for name in ("a.py", "b.py"):
        inited.commit("Change", {name: "a"})
    assert "claude-code is not wired" in server.said.pop() and inited.read(SETTINGS) == "{}\n"


@pytest.mark.parametrize("lost", ["hooks", "historian-git"])
def test_lost_git_wiring_is_named_and_mended_by_the_next_record(inited, lost):
    shutil.rmtree(inited.root / ".git" / lost)
    assert json.loads(inited.historian("status", "--json").stdout)["unwired"] == ["git"]
    inited.decide("tokens")
    inited.check(["tokens"])


def test_a_push_names_what_it_leaves_behind(repo, server):
    repo.git("init", "-q", "--bare", "../hub.git")
    repo.decide("base")
    assert repo.run("git", "push", "-q", "../hub.git", "main").stderr == ""
    repo.git("switch", "-c", "side")
    repo.decide("side")
    repo.record("late")
    for switch, pushed, named in (("side", "side", True), ("main", "side", True), ("main", "main", False)):
        repo.git("switch", switch)
        said = repo.run("git", "push", "-q", "../hub.git", f"{pushed}:{switch}-{pushed}").stderr
        assert ("AUTH-003" in said, said.count("\n")) == (named, named)
    server.said.clear()


def test_with_nothing_pending_a_commit_does_not_open_the_ledger(alone):
    ledger = alone.root / ".git/historian/ledger.db"
    ledger.rename(aside := ledger.with_name("aside"))
    alone.commit("Change", {"a.py": "a"})
    assert not ledger.exists()
    aside.rename(ledger)
    alone.git("reset", "--hard", "HEAD~4")
    alone.check([], ["base"])


def test_a_commit_in_the_same_second_as_a_logged_one_is_not_taken_for_its_amend(alone):
    alone.decide("tokens", EARLIER)
    alone.stage("a.py")
    alone.git("commit", EARLIER, "-m", "Change")
    assert (alone.listed(), alone.carried()) == ([], [])
    alone.check(["base", "tokens"])


@pytest.mark.parametrize("news", first_quick("entry", "edit", "edit as a new file"))
def test_the_shortcut_misses_no_entry(alone, news):
    typed = alone.log.read_text() + "\n[DECISION] DB-001 | ACTIVE | 2026-01-15 14:30\nnew\n"
    if news == "entry":  # stored in the background, so the log does not show it yet
        ws = alone.workspace()
        ws.ledger.add(Entry(id="DB-001", title="new"), Owner.here(ws.repository))
    else:
        if news != "edit":
            alone.log.unlink()
        alone.log.write_text(typed)
    alone.commit("Change", {"a.py": "a"})
    assert alone.listed() == ["new"]


@pytest.mark.slow
def test_the_shortcut_misses_no_amend_and_no_lost_wiring(alone):
    alone.decide("tokens", EARLIER)
    alone.git("commit", "--amend", "-m", "New")
    assert alone.listed() == ["tokens"]
    alone.git("commit", "--allow-empty", "--date=2026-01-03", "-m", "Rest")
    (alone.root / SETTINGS).unlink()
    alone.commit("Change", {"a.py": "a"})
    assert (alone.root / SETTINGS).exists()
