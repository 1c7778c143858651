import subprocess

import pytest

from historian.commits import pending
from historian.entries import working_log
from historian.install import git as wiring
from historian.protocols.errors import FormatError
from tests.support.tiers import first_quick

BY_HAND = "\n[DECISION] DB-007 | ACTIVE | 2024-01-15 14:30\nBy hand\n\n### Decided\nUse SQLite.\n"


def edit(repo, old, new):
    assert old in repo.log.read_text()
    repo.log.write_text(repo.log.read_text().replace(old, new))


def only(repo):
    (entry,) = pending.here(*repo.parts())
    return entry


def test_nothing_happens_before_init(plain):
    plain.record("tokens")
    assert not plain.log.exists() and plain.pending() == ["tokens"]


def test_an_edit_is_a_redacted_revision_by_the_user(either):
    first = either.record("tokens", author="agent")
    edit(either, "Because of tokens", "See postgres://app:hunter2secret@db.example.com/app")
    either.refresh()
    entry = only(either)
    assert (entry.key, entry.parent, entry.author, entry.confirmed) == (
        first.key,
        first.revision,
        "user",
        True,
    )
    assert "db.example.com" in entry.why and "hunter2secret" not in either.log.read_text()
    either.check(["base"], ["tokens"])


@pytest.mark.parametrize("options", [["-a"], []])
def test_an_edit_just_before_the_commit_is_committed(either, options):
    either.record("tokens")
    edit(either, "tokens", "cookies")
    either.stage("a.py")
    either.git("commit", "-m", "Change", *options)
    either.check(["base", "cookies"])


def test_an_edit_survives_git_replacing_the_file(either):
    either.decide("undone")
    either.record("tokens")
    edit(either, "tokens", "session cookies")
    either.git("add", "-A")
    either.git("reset", "--hard", "HEAD~")
    either.check(["base"], ["undone", "session cookies"])


@pytest.mark.parametrize("keep_marker", [True, False])
def test_a_preamble_and_an_entry_written_by_hand_are_committed(either, keep_marker):
    either.log.write_text(either.log.read_text() * keep_marker + "\nSprint 12\n" + BY_HAND)
    either.record("tokens")
    assert "Sprint 12" in either.log.read_text()
    either.decide("other")
    assert "+Sprint 12" in either.git("show") and "Sprint 12" not in either.log.read_text()
    either.check(["base", "By hand", "tokens", "other"])


def test_a_teammates_hand_written_log_is_history_and_no_edit(plain, server):
    plain.commit("By hand", {"DECISIONS.md": BY_HAND})
    plain.wire(server).check(["By hand"])


def test_an_entry_started_from_a_copy_is_a_new_entry(repo):
    repo.record("tokens")
    text = repo.log.read_text()
    repo.log.write_text(text + text.partition("\n")[2].replace("tokens", "cookies").replace("-001", "-002"))
    repo.refresh()
    repo.check([], ["tokens", "cookies"])


def test_deleting_an_entry_drops_it_and_undo_brings_it_back(repo):
    repo.record("tokens")
    whole = repo.log.read_text()
    for text, left in ((whole.partition("\n")[0], []), (whole, ["tokens"])):
        repo.log.write_text(text)
        working_log.read_back(*repo.parts())
        assert repo.pending() == left


def test_saving_an_older_copy_drops_nothing_and_its_edit_wins(repo):
    first = repo.record("tokens")
    older = repo.log.read_text()
    repo.record("newer")
    repo.store(first.revise("agent", why="Later"))
    repo.log.write_text(older.replace("tokens", "cookies"))
    repo.refresh()
    repo.check([], ["cookies", "newer"])


def test_a_missing_file_is_written_again(either):
    either.record("tokens")
    either.log.unlink()
    either.refresh()
    either.check(["base"], ["tokens"])


@pytest.mark.parametrize("blank", first_quick("", "\n\n", "\ufeff\r\n"))
@pytest.mark.parametrize("options", first_quick([], ["-a"]))
def test_emptying_the_log_drops_its_entries_and_restore_brings_them_back(either, blank, options):
    entry = either.record("private")
    either.log.write_text(blank)
    either.stage("a.py")
    either.git("commit", "-m", "Change", *options)
    assert "private" not in either.git("show")
    assert either.historian("restore").stdout.startswith(f"{entry.id}  private\n")
    either.check(["base"])
    either.historian("restore", entry.id)
    either.check(["base"], ["private"])
    assert either.historian("restore").stdout == "No entry was dropped.\n"


def test_an_entry_deleted_along_with_the_marker_is_dropped(either):
    either.record("private")
    either.record("tokens")
    text = either.log.read_text()
    either.log.write_text(text[text.index("[DECISION] AUTH-003") :])
    either.refresh()
    either.check(["base"], ["tokens"])


def test_an_empty_log_says_where_the_history_is_and_that_line_is_never_committed(repo):
    repo.decide("base")
    assert ".decisions/" in repo.log.read_text() and "historian why" in repo.log.read_text()
    repo.log.write_text(repo.log.read_text() + BY_HAND)
    repo.decide("other")
    assert "historian why" not in repo.git("show")
    repo.check(["base", "By hand", "other"])


@pytest.mark.parametrize("look", [working_log.read_back, working_log.refresh])
def test_undo_and_redo_in_the_editor_count(either, look):
    either.record("tokens", why="Right", author="agent")
    original = either.log.read_text()
    wrong = original.replace("Right", "Wrong")
    for text, why in [(wrong, "Wrong"), (original, "Right")] * 2:
        either.log.write_text(text)
        look(*either.parts())
        assert only(either).why == why
    assert (only(either).author, only(either).confirmed) == ("agent", False)
    either.decide("other")
    assert "Wrong" not in either.git("show")


@pytest.mark.parametrize("look", [working_log.read_back, working_log.refresh])
@pytest.mark.parametrize("change", [lambda text: text + BY_HAND, lambda text: ""], ids=["added", "emptied"])
def test_undoing_an_addition_or_a_deletion_counts(repo, look, change):
    repo.record("tokens")
    original = repo.log.read_text()
    for text in (change(original), original):
        repo.log.write_text(text)
        look(*repo.parts())
    assert repo.pending() == ["tokens"]


def test_saving_an_older_copy_does_not_undo_what_the_agent_did(repo):
    first = repo.record("tokens")
    dropped = repo.record("dropped")
    older = repo.log.read_text()
    repo.workspace().ledger.drop(dropped.key)
    repo.store(first.revise("agent", why="Later"))
    repo.log.write_text(older)
    repo.refresh()
    assert only(repo).why == "Later"


@pytest.mark.parametrize("keep_marker", [True, False])
@pytest.mark.parametrize("way", first_quick("commit -am Change", "add -f DECISIONS.md"))
def test_a_line_above_the_marker_is_redacted(either, keep_marker, way):
    either.record("tokens")
    text = either.log.read_text().partition("\n")
    either.log.write_text("Note: DB_PASSWORD=s3cr3tValue9\n" + "".join(text[0 if keep_marker else 1 :]))
    either.stage("a.py")
    either.git(*way.split())
    if "commit" not in way:
        either.git("commit", "-m", "Change")
    shown = either.git("show")
    assert "+Note: DB_PASSWORD=" in shown and "s3cr3t" not in shown and "<!-- Historian" not in shown
    either.check(["base", "tokens"])


@pytest.mark.parametrize(
    "command", first_quick("reset --hard", "checkout .", "switch -f -", "stash", "pull --rebase . main")
)
def test_an_edit_saved_as_a_new_file_blocks_nothing_and_is_kept(repo, command):
    repo.decide("base")
    repo.git("switch", "-c", "side")
    repo.decide("side")
    repo.record("tokens")
    repo.run("sed", "-i.bak", "s/tokens/session cookies/", "DECISIONS.md")
    (repo.root / "DECISIONS.md.bak").unlink()
    assert repo.status() == []
    repo.git(*command.split())
    repo.git("switch", "side")
    repo.refresh()
    repo.check(["base", "side"], ["session cookies"])


def test_a_record_is_kept_while_the_log_cannot_be_read(repo):
    repo.record("tokens")
    edit(repo, "| ACTIVE |", "| ACCEPTED |")
    broken = repo.log.read_text()
    told = repo.historian("record", "Use Kafka", "--why", "Replay")
    assert "ACCEPTED" in told.stderr and repo.log.read_text() == broken
    edit(repo, "| ACCEPTED |", "| ACTIVE |")
    repo.refresh()
    repo.check([], ["tokens", "Use Kafka"])


def test_a_forgotten_entry_does_not_come_back(repo):
    entry = repo.decide("secret")
    repo.workspace().ledger.forget(entry.key)
    repo.git("reset", "--hard", "HEAD~")
    repo.check()


def test_a_lost_ledger_is_filled_from_the_file(repo):
    repo.record("tokens")
    for path in (repo.root / ".git/historian").glob("ledger.db*"):
        path.unlink()
    repo.refresh()
    repo.check([], ["tokens"])


def test_a_broken_log_is_named_and_kept_and_stops_no_commit(repo, server):
    repo.record("tokens")
    edit(repo, "| ACTIVE |", "| MAYBE |")
    broken = repo.log.read_bytes()
    with pytest.raises(FormatError, match=r"DECISIONS\.md, line 4: the status"):
        repo.refresh()
    assert "line 4" in wiring.diagnose(*repo.parts())[0].description
    repo.stage("a.py")
    assert "line 4" in repo.run("git", "commit", "-m", "Change").stderr
    assert repo.log.read_bytes() == broken and repo.pending() == ["tokens"]
    server.said.clear()


@pytest.mark.parametrize("options", first_quick([], ["-a"], ["--amend"]))
def test_a_reason_corrected_in_a_broken_log_never_enters_git(either, server, options):
    either.record("tokens", why="Old reason")
    edit(either, "Old reason", "New reason")
    edit(either, "| ACTIVE |", "| ACTVE |")
    either.stage("a.py")
    (told,) = either.run("git", "commit", "-m", "Change", *options).stderr.splitlines()
    assert "ACTVE" in told and "without its entries, which stay pending" in told
    server.said.clear()
    edit(either, "| ACTVE |", "| ACTIVE |")
    either.decide("next")
    either.check(["base", "tokens", "next"])
    history = either.git("log", "-p")
    assert "New reason" in history and "Old reason" not in history


def test_more_typed_entries_than_a_hook_can_read_are_refused_and_kept(repo):
    typed = "".join(f"[DECISION] G-{number} | ACTIVE | 2026-01-01\nA\n" for number in range(5001))
    repo.log.write_text(text := repo.log.read_text() + typed)
    with pytest.raises(FormatError, match=r"over 5,000 entries are new or edited"):
        repo.refresh()
    assert repo.log.read_text() == text


def test_text_that_is_not_utf8_is_refused_and_kept(repo):
    repo.log.write_bytes(text := repo.log.read_bytes() + b"caf\xe9\n")
    with pytest.raises(FormatError, match="line 4: the text is not UTF-8"):
        repo.refresh()
    assert repo.log.read_bytes() == text


def test_a_conflict_in_the_log_is_left_to_the_user(in_file, server):
    in_file.git("branch", "old")
    in_file.decide("first")
    in_file.decide("second")
    in_file.git("switch", "old")
    assert "modify/delete" in in_file.git("cherry-pick", "main", check=False)
    in_file.record("meanwhile")
    assert "DU DECISIONS.md" in in_file.status()
    in_file.git("add", "DECISIONS.md")
    in_file.git("cherry-pick", "--continue", env={"GIT_EDITOR": "true"})
    in_file.check(["second"], ["meanwhile"])


def test_a_held_index_lock_only_puts_off_hiding(either):
    (lock := either.root / ".git/index.lock").touch()
    either.record("tokens")
    assert either.shown() == ["tokens"]
    lock.unlink()
    either.refresh()
    either.check(["base"], ["tokens"])


def test_with_nothing_changed_no_process_is_started(repo, monkeypatch):
    if (repo.root / ".git/reftable").exists():
        pytest.skip("only git can say which branch a reftable repository is on")
    repo.record("tokens")
    ws = repo.workspace()
    working_log.refresh(ws.repository, ws.ledger)
    monkeypatch.setattr(subprocess, "run", lambda *args, **_: pytest.fail(f"ran {args}"))
    working_log.refresh(ws.repository, ws.ledger)
    working_log.read_back(ws.repository, ws.ledger)


@pytest.mark.parametrize("command", first_quick("reset --hard", "clean -fdx", "checkout -f", "stash -a"))
def test_an_unread_edit_outlasts_git_throwing_the_file_away(either, command):
    either.record("tokens")
    either.log.write_text(either.log.read_text().replace("tokens", "session cookies"))
    either.git(*command.split())
    either.refresh()
    either.check(["base"], ["session cookies"])
