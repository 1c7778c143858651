"""What the history holds, and which commit it names, as git is used and abused."""

import shutil
import time

import pytest

from historian.git import worktree
from historian.protocols.commit_section import render_section
from historian.protocols.errors import HistorianError
from historian.protocols.log_format import CHECK_LABEL, checksum, render_entry, render_log
from historian.search import index_commits
from historian.search.filters import Filter
from historian.storage.ledger import Owner, personal_ledger
from tests.support.archive import Archive, entry
from tests.support.project import Project

BY_HAND = "[DECISION] DB-001 | ACTIVE | 2024-01-15 14:30\n{}\n\n### Decided\nSQLite.\n"


def titles(hits):
    return [hit.record.entry.title for hit in hits]


def test_an_entry_outlives_the_reset_of_the_log(archive):
    first = entry(why="No redirect.", tags=["sign in"], files=["a, b.py"])
    made = archive.commit(first)
    later = archive.commit(entry("DB-001", "SQLite"))

    assert archive.commits() == {"Magic links": made, "SQLite": later}
    assert archive.history().get("AUTH-001").entry == first


def test_a_repository_without_commits_has_only_what_is_pending(tmp_path):
    archive = Archive(Project.create(tmp_path / "new", first_commit=False))
    assert archive.commits() == {}
    archive.pend(entry())
    assert archive.commits() == {"Magic links": None}


@pytest.mark.parametrize(
    "path", ["DECISIONS.historian.md", ".historian/DECISIONS.md", ".decisions/2025-01-01-0123456789ab.md"]
)
def test_a_clone_with_no_settings_reads_every_layout(archive, path):
    one, other = archive.commit(entry()), archive.commit(entry("DB-001", "SQLite"), path=path)
    assert archive.clone().commits() == {"Magic links": one, "SQLite": other}


def test_a_log_path_set_later_is_read_in_old_commits(archive):
    made = archive.commit(entry(), path="notes/[why].md")
    assert archive.commits() == {}
    archive.git("config", "historian.log-path", "notes/[why].md")
    assert archive.commits() == {"Magic links": made}


def test_both_sides_of_a_merge_are_read_whichever_side_won(archive):
    archive.git("switch", "-qc", "side")
    side = archive.commit(entry("DB-001", "Side"))
    archive.git("switch", "-q", "main")
    main = archive.commit(entry(title="Main"))
    archive.git("merge", "-q", "-s", "ours", "side")
    archive.git("branch", "-qD", "side")

    assert archive.commits() == {"Side": side, "Main": main}


def test_a_merge_brings_only_what_neither_parent_had(archive):
    ours, theirs = entry(title="Main"), entry("DB-001", "Side")
    archive.git("switch", "-qc", "side")
    side = archive.commit(theirs)
    archive.git("switch", "-q", "main")
    main = archive.commit(ours)
    archive.git("merge", "side", check=False)
    added = entry("API-001", "Merge")
    merge = archive.commit(ours, theirs, added)

    assert archive.commits() == {"Main": main, "Side": side, "Merge": merge}
    assert archive.history().keys_in([merge]) == {added.key}


def test_remote_branches_count_and_stashes_do_not(archive):
    archive.git("switch", "-qc", "side")
    side = archive.commit(entry())
    archive.git("switch", "-q", "main")
    clone = archive.clone()
    clone.project.write("DECISIONS.md", render_log([entry("DB-001", "Set aside")]))
    clone.git("add", ".")
    clone.git("stash", "-q")

    assert clone.commits() == {"Magic links": side}


def test_the_commit_is_the_one_that_brought_the_current_revision(archive, monkeypatch):
    monkeypatch.setattr(index_commits, "BATCH_COMMITS", 2)
    first = entry()
    second = first.revise("agent", status="BACKTRACKED")
    made, backtracked = archive.commit(first), archive.commit(second)
    archive.commit(second, entry("DB-001", "Other"))
    archive.commit(first)  # as a revert brings an old snapshot back

    history = archive.history()
    assert history.get("AUTH-001").commit == backtracked
    assert [(r.entry, r.commit) for r in history.life(first.key)] == [(first, made), (second, backtracked)]


def test_of_two_commits_with_one_revision_the_one_behind_head_is_named(archive):
    archive.git("switch", "-qc", "side")
    original = archive.commit(entry())
    archive.git("switch", "-q", "main")
    archive.project.commit("Other", {"a": "1"})
    archive.git("cherry-pick", original)

    assert archive.commits() == {"Magic links": archive.git("rev-parse", "HEAD")}
    archive.git("switch", "-q", "side")
    assert archive.commits() == {"Magic links": original}


@pytest.mark.parametrize("pruned", [False, True])
def test_rewritten_history_is_noticed(archive, pruned):
    archive.commit(entry())
    archive.commit(entry("DB-001", "Undone"))
    assert len(archive.commits()) == 2
    archive.git("reset", "-q", "--hard", "HEAD~")
    archive.git("commit", "-q", "--amend", "-m", "Reworded")
    if pruned:
        archive.git("reflog", "expire", "--expire=now", "--all")
        archive.git("gc", "-q", "--prune=now")

    assert archive.commits() == {"Magic links": archive.git("rev-parse", "HEAD")}
    assert archive.history().search("undone") == []
    assert archive.history().highest_number("DB") == 1


def test_a_new_commit_is_all_that_is_read(archive, monkeypatch):
    archive.commit(entry())
    history = archive.history()
    cursor, _ = history.changes(0)
    added = entry("DB-001", "SQLite")
    new = archive.commit(added)
    read, real = [], index_commits.read_commits
    monkeypatch.setattr(index_commits, "read_commits", lambda *args: read.extend(args[1]) or real(*args))
    history.refresh()

    assert read == [new]
    assert history.changes(cursor)[1] == [added.key]


def test_settled_refs_need_no_git_and_still_show_a_new_commit(archive, monkeypatch):
    monkeypatch.setattr(worktree, "_SETTLED_NANOSECONDS", 20_000_000)
    archive.git("switch", "-qc", "feature/deep")
    archive.commit(entry())
    time.sleep(0.03)
    history = archive.history()
    with monkeypatch.context() as patch:
        patch.setattr("subprocess.Popen", None)
        history.refresh()
    archive.commit(entry("DB-001", "SQLite"))
    time.sleep(0.03)
    history.refresh()
    assert len(history.records()) == 2


def test_an_interrupted_walk_is_made_good(archive, monkeypatch):
    expected = {"Magic links": archive.commit(entry()), "SQLite": archive.commit(entry("DB-001", "SQLite"))}
    real = index_commits.read_commits

    def fail_on_the_last(repository, ids, paths):
        if expected["SQLite"] in ids:
            raise KeyboardInterrupt
        return real(repository, ids, paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(index_commits, "BATCH_COMMITS", 1)
        patch.setattr(index_commits, "read_commits", fail_on_the_last)
        archive.history()
    assert archive.commits() == expected


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 99,
        lambda data: data[:9000],
        lambda data: data[:8192] + data[:8191:-1],
    ],
    ids=["overwritten", "cut short", "scrambled"],
)
def test_a_damaged_index_is_rebuilt(archive, damage):
    made = archive.commit(entry())
    archive.project.entries()
    index = archive.project.root / ".git/historian/index.db"
    index.write_bytes(damage(index.read_bytes()))

    assert archive.commits() == {"Magic links": made}
    assert titles(archive.history().search("magic")) == ["Magic links"]


def test_a_running_process_outlasts_the_deletion_of_its_index(archive):
    first = entry()
    archive.commit(first)
    history = archive.history()
    cursor, _ = history.changes(0)
    (archive.project.root / ".git/historian/index.db").unlink()
    assert len(archive.project.entries()) == 1
    archive.commit(entry("DB-001", "SQLite"))
    history.refresh()

    assert len(history.records()) == len(archive.project.entries()) == 2
    assert first.key in history.changes(cursor)[1]


def test_a_deepened_clone_names_the_true_commit(archive):
    made = archive.commit(entry())
    tip = archive.project.commit("Later", {"a": "1"})
    clone = archive.clone("--depth=1")
    assert clone.commits() == {"Magic links": tip}
    clone.git("fetch", "-q", "--unshallow")
    assert clone.commits() == {"Magic links": made}


def test_pending_entries_of_every_work_tree_are_included(archive, tmp_path):
    archive.git("worktree", "add", "-q", "--detach", str(tmp_path / "other"))
    other = Archive(Project(tmp_path / "other"))
    detached = other.commit(entry("DB-001", "Detached"))
    other.pend(entry())

    assert archive.commits() == {"Magic links": None, "Detached": detached}


def test_the_ledgers_commit_is_trusted_only_until_git_is_read(archive):
    first = entry()
    archive.pend(first)
    made = archive.commit(first)
    workspace = archive.project.workspace()
    workspace.ledger.set_state([first.revision], "committed", made)
    workspace.history.refresh_pending()
    assert workspace.history.get("AUTH-001").commit == made
    assert archive.commits() == {"Magic links": made}

    archive.git("reset", "-q", "--hard", "HEAD~")
    assert archive.commits() == {"Magic links": None}


def test_a_dropped_revision_is_only_in_the_audit_trail(archive):
    kept, other = entry(), entry("DB-001", "Noise")
    made = archive.commit(kept)
    archive.pend(kept.revise("model", title="Wrong"), other)
    for each in (kept, other):
        archive.project.workspace().ledger.drop(each.key)

    history = archive.history()
    assert archive.commits() == {"Magic links": made}
    assert [record.state for record in history.life(kept.key)] == ["committed", "dropped"]
    assert history.get("DB-001", dropped=True).state == "dropped"
    with pytest.raises(HistorianError, match="historian restore DB-001"):
        history.get("DB-001")


def test_a_deleted_ledger_takes_its_pending_entries_along(archive):
    archive.pend(entry())
    assert archive.project.entries()
    for file in archive.project.root.glob(".git/historian/ledger.db*"):
        file.unlink()
    assert archive.commits() == {}


def test_entries_that_share_an_id_are_told_apart_by_key(archive):
    ours, theirs = entry(), entry(title="Passkeys")
    archive.commit(ours, theirs)
    history = archive.history()

    assert len(history.records()) == 2
    assert history.find("AUTH-001") is None
    assert history.get(f"auth-1#{theirs.key[:6]}").entry == history.get(theirs.key).entry == theirs
    with pytest.raises(HistorianError, match=f"AUTH-001#{ours.key}"):
        history.get("AUTH-001")


@pytest.mark.parametrize("versions", [("One", "Two"), ("Two", "One")])
def test_the_later_edit_by_hand_wins(archive, versions):
    for title in versions:
        last = archive.project.commit("Edit", {"DECISIONS.md": BY_HAND.format(title)})
    assert archive.commits() == {versions[-1]: last}


def test_foreign_and_broken_snapshots_cost_only_the_broken_entry(archive):
    project = archive.project
    project.commit("Foreign", {"DECISIONS.md": "# Decisions\n\n- We use tabs.\n"})
    (project.root / "DECISIONS.md").write_bytes(bytes(range(256)))
    archive.git("commit", "-qam", "Binary")
    broken = "[DECISION] API-007 | MAYBE | now\nA title\n\n"
    made = project.commit("Broken", {"DECISIONS.md": broken + render_log([entry()])})
    archive.git("rm", "-q", "DECISIONS.md")
    project.commit("A folder", {"DECISIONS.md/notes": "Text"})

    assert archive.commits() == {"Magic links": made}
    assert archive.history().highest_number("API") == 7


def test_a_committed_conflict_yields_both_sides_unchanged(archive):
    ours, theirs = entry(), entry("DB-001", "SQLite")
    text = f"<<<<<<< HEAD\n{render_log([ours])}=======\n{render_log([theirs])}>>>>>>> side\n"
    archive.project.commit("Oops", {"DECISIONS.md": text})
    assert {record.entry for record in archive.history().records()} == {ours, theirs}


def rewritten(original, old, new):
    """An entry as another release might write it, with a checksum that holds."""
    text = render_entry(original).rpartition(CHECK_LABEL)[0].replace(old, new)
    return f"{text}{CHECK_LABEL}{checksum(text)} -->\n"


def test_an_entry_in_a_newer_format_is_reported_once(archive):
    made = archive.project.commit("New", {"DECISIONS.md": rewritten(entry(), "format: 2", "format: 3")})

    told = f"AUTH-001 in commit {made[:7]} cannot be read: this entry is in format 3; upgrade"
    assert told in archive.project.historian("log").stderr
    assert told not in archive.project.historian("log").stderr
    with pytest.raises(HistorianError, match=told):
        archive.history().get("AUTH-001")


def test_an_entry_with_a_value_from_another_release_is_shown_as_written(archive):
    text = rewritten(entry(type="library", why="No redirect."), "library", "legal")
    archive.project.commit("New", {"DECISIONS.md": text})
    assert "No redirect." in archive.history().get("AUTH-001").entry.notes[0].text


def test_an_oversized_snapshot_is_skipped_and_reported(archive, monkeypatch):
    monkeypatch.setattr(index_commits, "MAX_SNAPSHOT_BYTES", 2000)
    archive.commit(entry("DB-001", "Huge", why="word " * 1000))
    made = archive.commit(entry())
    assert archive.commits() == {"Magic links": made}
    assert len(archive.history().take_problems()) == 1


def squash(archive, *steps):
    archive.git("switch", "-qc", "side")
    for step in steps:
        archive.commit(step, message=f"Work\n\n{render_section([step])}")
    archive.git("switch", "-q", "main")
    archive.git("merge", "-q", "--squash", "side")
    archive.git("commit", "-q", "--no-edit")
    return archive.git("rev-parse", "HEAD")


def test_a_squashed_entry_survives_in_the_message(archive):
    first = entry(why="No redirect.", context="An iOS app.")
    squashed = squash(archive, first, entry("DB-001", "SQLite"))
    assert archive.commits() == {"Magic links": squashed, "SQLite": squashed}
    assert archive.history().get("AUTH-001").entry == first

    archive.git("branch", "-qD", "side")
    left = archive.history().get("AUTH-001")
    assert (left.entry.key, left.entry.why, left.commit) == (first.key, "No redirect.", squashed)

    archive.pend(left.entry.revise("user", retired=True))
    assert [record.commit for record in archive.history().life(first.key)] == [squashed, None]


def test_a_backtrack_that_only_a_message_holds_keeps_the_entrys_text(archive):
    first = entry(context="An iOS app.")
    archive.commit(first)
    squash(
        archive, first.revise("agent", status="BACKTRACKED", went_wrong="Spam."), entry("DB-001", "SQLite")
    )
    archive.git("branch", "-qD", "side")

    current = archive.history().get("AUTH-001").entry
    assert (current.status, current.reason, current.context) == ("BACKTRACKED", "Spam.", "An iOS app.")


def test_a_summary_without_a_key_joins_its_entry_when_that_arrives(archive):
    first = entry()
    archive.project.commit(f"Work\n\n{render_section([first])}".replace(f" [{first.key}]", ""), {"a": "1"})
    assert archive.history().get("AUTH-001").entry.key != first.key
    made = archive.commit(first)
    assert archive.commits() == {"Magic links": made}
    assert archive.history().get("AUTH-001").entry == first


def test_a_forgotten_entry_stays_hidden_when_the_index_is_rebuilt(archive):
    first = entry()
    made = archive.commit(first)
    history = archive.history()
    cursor, _ = history.changes(0)

    assert forget(archive, first) == [made]
    assert history.changes(cursor)[1] == [first.key]
    assert history.search("magic") == history.life(first.key) == []
    (archive.project.root / ".git/historian/index.db").unlink()
    assert archive.commits() == {}
    assert archive.history().highest_number("AUTH") == 1


def forget(archive, forgotten):
    """Returns the commits that still hold it."""
    return archive.project.workspace().writer("user").forget(forgotten.key)[1]


def test_a_forgotten_pending_entry_leaves_no_trace_on_disk(archive):
    secret = entry(why="zanzibarquokka")
    archive.pend(secret)
    assert forget(archive, secret) == []
    files = (archive.project.root / ".git/historian").iterdir()
    assert [file.name for file in files if b"zanzibarquokka" in file.read_bytes()] == []


def test_personal_entries_are_in_every_repository_until_forgotten(archive):
    personal = entry("global:STYLE-001", "Tabs")
    personal_ledger().add(personal, Owner.here(archive.project.workspace().repository))
    clone = archive.clone()
    assert clone.history().get("global:style-1").state == "global"
    assert archive.history().areas() == []

    forget(archive, personal)
    assert clone.commits() == {}


def test_a_commit_cannot_hold_a_personal_entry(archive):
    archive.commit(entry("global:STYLE-001", "Planted"))
    assert archive.commits() == {}


def test_imported_documents_come_and_go_with_their_files(archive):
    archive.project.write(
        "adr/0001-tabs.md", "# 1. Tabs\n\n## Status\n\nAccepted\n\n## Decision\n\nUse tabs.\n"
    )
    archive.project.historian("import", "adr")
    [record] = archive.history().records(Filter(state="external"))
    assert (record.commit, record.entry.source) == (None, "adr/0001-tabs.md")

    shutil.rmtree(archive.project.root / "adr")
    assert archive.commits() == {}
