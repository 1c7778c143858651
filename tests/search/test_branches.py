"""What is in force depends on HEAD and on what is pending here."""

import json

import pytest

from historian.protocols.commit_section import render_section
from historian.search import index_sources
from historian.search.filters import Filter
from tests.support.archive import Archive, entry
from tests.support.project import Project
from tests.support.tiers import first_quick

POSTGRES = entry("DB-001", "Use PostgreSQL for storage", why="Transactions.")
MONGO = entry("DB-002", "Use MongoDB for storage", replaces=POSTGRES.link)
GIVEN_UP = POSTGRES.revise("user", status="BACKTRACKED", went_wrong="Joins crawl.", replaced_by=MONGO.link)
ON_MAIN = {"DB-001": ("ACTIVE", ""), "DB-002": ("ACTIVE", "spike")}
ON_SPIKE = {"DB-001": ("BACKTRACKED", ""), "DB-002": ("ACTIVE", "")}


def seen(history):
    return {each.entry.id: (each.entry.status, each.branch) for each in history.records()}


def as_a_hook_sees(history):
    history.refresh_pending()
    return seen(history)


@pytest.fixture
def spiked(archive):
    """On main, with a backtrack on the branch `spike`."""
    archive.commit(POSTGRES, path=".decisions/1.md")
    archive.git("switch", "-qc", "spike")
    archive.commit(GIVEN_UP, MONGO, path=".decisions/2.md")
    archive.git("switch", "-q", "main")
    return archive


def test_a_backtrack_on_another_branch_is_shown_but_overrides_nothing(spiked, historian):
    listed = {each["id"]: (each["status"], each["branch"]) for each in historian("log", "--json").json}
    assert listed == {"DB-001": ("ACTIVE", None), "DB-002": ("ACTIVE", "spike")}
    assert "Use MongoDB for storage  (on branch spike)" in historian("log").out
    assert historian.ids("why", "storage") == ["DB-001", "DB-002"]
    assert historian.ids("why", "joins crawl") == ["DB-001"]
    for command in ("why", "show"):
        said = " ".join(historian(command, "DB-001").out.split())
        assert (
            f"Elsewhere BACKTRACKED ({spiked.git('rev-parse', 'spike')[:7]}) (on branch spike) Joins" in said
        )
        assert "Earlier" not in said and "Replaced by" not in said
    (other,) = historian("show", "DB-001", "--json").json["elsewhere"]
    assert (other["status"], other["branch"]) == ("BACKTRACKED", "spike")


def test_a_clone_names_the_remote_branch_and_follows_a_rename(spiked):
    assert seen(spiked.clone().history()) == ON_MAIN | {"DB-002": ("ACTIVE", "origin/spike")}
    assert seen(spiked.history()) == ON_MAIN
    spiked.git("branch", "-m", "spike", "trial")
    assert seen(spiked.history())["DB-002"] == ("ACTIVE", "trial")


def test_a_hook_follows_a_switch_and_touches_only_what_differs(spiked, monkeypatch):
    spiked.commit(entry(), path=".decisions/3.md")
    spiked.git("rebase", "-q", "main", "spike")
    history = spiked.history()
    cursor, _ = history.changes(0)
    for target, expected in ((["main"], ON_MAIN), (["--detach", "spike"], ON_SPIKE), (["main"], ON_MAIN)):
        spiked.git("switch", "-q", *target)
        assert as_a_hook_sees(history) == expected | {"AUTH-001": ("ACTIVE", "")}
    assert set(history.changes(cursor)[1]) == {POSTGRES.key, MONGO.key}
    monkeypatch.setenv("PATH", "")
    assert history.headings(Filter(in_force=True, area="DB"))[0].id == "DB-001"


def test_a_hook_leaves_many_new_commits_unread_but_still_follows_head(spiked, monkeypatch):
    monkeypatch.setattr(index_sources, "QUICK_COMMITS", 1)
    spiked.git("switch", "-q", "spike")
    history = spiked.history()
    spiked.git("switch", "-q", "main")
    spiked.commit(entry(), path=".decisions/3.md")
    spiked.project.commit("More", {"a": "1"})
    assert as_a_hook_sees(history) == ON_MAIN
    assert seen(spiked.history()) == ON_MAIN | {"AUTH-001": ("ACTIVE", "")}


def test_work_trees_that_share_the_index_each_have_their_own_answer(spiked, tmp_path):
    here = spiked.history()
    spiked.git("worktree", "add", "-q", str(tmp_path / "it's"), "spike")
    other = Archive(Project(tmp_path / "it's"))
    there = other.project.workspace().history
    assert (as_a_hook_sees(there), seen(here)) == (ON_SPIKE, ON_MAIN)

    other.commit(entry(), path=".decisions/3.md")
    other.pend(entry("API-001", "Paging"))
    spiked.pend(POSTGRES.revise("user", title="Use PostgreSQL for invoices"))
    here.refresh()
    assert seen(here) == ON_MAIN | dict.fromkeys(["AUTH-001", "API-001"], ("ACTIVE", "spike"))
    assert as_a_hook_sees(there) == ON_SPIKE | dict.fromkeys(["AUTH-001", "API-001"], ("ACTIVE", ""))
    assert here.namesakes() == set()

    spiked.git("worktree", "remove", str(tmp_path / "it's"))
    assert seen(spiked.history())["AUTH-001"] == ("ACTIVE", "spike")


def merge(archive):
    archive.git("merge", "-q", "--no-edit", "spike")


def squash(archive):
    archive.git("merge", "-q", "--squash", "spike")
    archive.git("commit", "-qm", "Try MongoDB (#1)")


def squash_and_delete(archive):
    squash(archive)
    archive.git("branch", "-qD", "spike")


def squash_to_a_message(archive):
    archive.project.commit(f"Try MongoDB (#1)\n\n{render_section([GIVEN_UP, MONGO])}", {"b": "1"})


def cherry_pick(archive):
    archive.git("cherry-pick", "spike")


@pytest.mark.parametrize(
    "land", first_quick(squash, merge, squash_and_delete, squash_to_a_message, cherry_pick)
)
def test_what_lands_is_in_force_even_after_a_later_rewording_on_main(spiked, land):
    history = spiked.history()
    if land is not squash_to_a_message:
        spiked.commit(POSTGRES.revise("user", confirmed=True), path=".decisions/3.md")
    land(spiked)
    assert as_a_hook_sees(history) == seen(spiked.history()) == ON_SPIKE
    spiked.pend(history.get("DB-001").entry.revise("user", lessons="Measure first."))
    assert spiked.history().get("DB-001").entry.lessons == "Measure first."


def test_a_branch_keeps_its_entries_while_it_is_rebased(spiked):
    spiked.commit(entry(), path=".decisions/2.md")
    spiked.git("switch", "-q", "spike")
    spiked.pend(entry("API-001", "Paging"))
    history = spiked.history()
    assert seen(history)["AUTH-001"] == ("ACTIVE", "main")
    assert "CONFLICT" in spiked.git("rebase", "main", check=False)
    assert as_a_hook_sees(history) == ON_SPIKE | dict.fromkeys(["AUTH-001", "API-001"], ("ACTIVE", ""))
    spiked.git("rebase", "--abort")
    assert as_a_hook_sees(history)["AUTH-001"] == ("ACTIVE", "main")


def test_a_shallow_clone_tells_branches_apart(spiked):
    clone = spiked.clone("--depth=1", "--no-single-branch")
    assert seen(clone.history()) == ON_MAIN | {"DB-002": ("ACTIVE", "origin/spike")}


def test_what_is_pending_stays_with_its_branch(archive):
    archive.commit(POSTGRES)
    archive.git("switch", "-qc", "spike")
    archive.pend(GIVEN_UP, MONGO)
    history = archive.history()
    assert seen(history) == ON_SPIKE
    archive.git("switch", "-q", "main")
    assert as_a_hook_sees(history) == ON_MAIN


def test_a_backtrack_left_by_a_deleted_branch_can_be_adopted(archive, historian):
    archive.commit(POSTGRES, path=".decisions/1.md")
    archive.git("switch", "-qc", "spike")
    archive.pend(GIVEN_UP)
    archive.git("switch", "-q", "main")
    archive.git("branch", "-qD", "spike")
    assert seen(archive.history()) == {"DB-001": ("ACTIVE", "")}
    historian("review", "DB-001", "--confirm")
    assert seen(archive.history()) == {"DB-001": ("BACKTRACKED", "")}


def test_a_record_never_joins_another_branchs_entry_by_likeness(spiked, historian):
    historian("record", MONGO.title, "--area", "DB", "--why", "For the logs.")
    historian("record", POSTGRES.title, "--updates", "DB-001", "--why", "Row locks.")
    history = spiked.history()
    assert seen(history) == ON_MAIN | {"DB-003": ("ACTIVE", "")}
    assert history.get("DB-001").entry.parent == POSTGRES.revision
    assert [each.branch for each in history.departures(history.get("DB-001"))] == ["spike"]


def test_another_branchs_entry_comes_here_only_by_restore(spiked, historian):
    refused = historian("review", "DB-002", "--confirm")
    assert refused.code and "only on branch “spike”" in refused.err
    historian("restore", "DB-002")
    assert seen(spiked.history())["DB-002"] == ("ACTIVE", "")


def test_retiring_holds_only_on_its_branch_and_an_id_means_this_branchs_entry(spiked, historian):
    spiked.commit(entry("DB-002", "Back up nightly"), path=".decisions/3.md")
    assert historian("retire", "DB-002").code == 0
    retired = [each.entry.title for each in spiked.history().records() if each.entry.retired]
    assert retired == ["Back up nightly"]
    spiked.git("switch", "-qc", "other")
    assert not any(each.entry.retired for each in spiked.history().records())


def test_the_archive_keeps_every_branchs_revisions(spiked, historian):
    first, second = json.loads(historian("export", "json").out)["entries"]
    assert (first["status"], second["branch"]) == ("ACTIVE", "spike")
    assert [(each["status"], each["branch"]) for each in first["earlier"]] == [("BACKTRACKED", "spike")]
