"""The folder layout by default, the move to it, and the file layout by choice."""

import re
import shutil

import pytest

from historian.commits import pending
from tests.support.tiers import first_quick


def files(repo):
    return repo.git("ls-files", "-z", "--", "DECISIONS.md", ".decisions").split("\0")[:-1]


def next_id(repo, area):
    repo.historian("record", "Something else entirely", "--area", area, "--why", "It is new")
    return pending.here(*repo.parts())[-1].id


@pytest.fixture
def unchosen(in_file, monkeypatch):
    """A history in the file layout that nobody chose: its logs do not state one."""
    with monkeypatch.context() as patch:
        patch.setattr("historian.sidecar.git_hooks._highest_ids", lambda *_: None)
        in_file.record("queue", area="JOBS")
        in_file.decide("first")
        in_file.decide("second")
    in_file.git("config", "--unset", "historian.layout")
    return in_file


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("Use magic links, not OAuth (for now) on mobile", "use-magic-links-not-oauth-for-"),
        ("../../.git/config $(rm -rf) *", "git-config-rm-rf-"),
        ("キャッシュを使う" * 20, "キャッシュを使うキャッシュを使うキャッシ-"),
        ("???", ""),
    ],
)
def test_a_person_can_read_the_name_and_find_the_entry_with_plain_git(repo, title, words):
    repo.record(title, why="Redirects fail")
    repo.git("commit", "--allow-empty", "-m", "Decide")
    (name,) = files(repo)
    assert re.fullmatch(rf"\.decisions/\d{{4}}-\d\d-\d\d-AUTH-001-{words}[0-9a-f]{{8}}\.md", name)
    assert repo.git("grep", "-c", "Redirects fail").endswith(":1")
    repo.check([title])


def test_a_patch_applies_on_a_branch_that_has_decided_since(repo):
    repo.decide("base")
    repo.git("switch", "-c", "topic")
    repo.decide("mailed")
    patch = repo.git("format-patch", "-1", "-o", "..")
    repo.git("switch", "main")
    repo.decide("since")
    repo.git("am", patch)
    repo.refresh()
    repo.check(["base", "mailed", "since"])


@pytest.mark.parametrize("options", first_quick([], ["-a"], ["a.py"]))
@pytest.mark.parametrize("new", [[], ["third"]])
def test_a_project_that_never_chose_moves_at_its_next_commit(unchosen, server, options, new):
    before = {entry["id"]: entry["commit"] for entry in unchosen.entries()}
    for title in new:
        unchosen.record(title)
    unchosen.stage("a.py")
    (said,) = unchosen.run("git", "commit", "-qm", "Change", *options).stderr.splitlines()
    assert ".decisions/" in said and server.said.pop()
    assert len(files(unchosen)) == 2 + len(new) and "DECISIONS.md" not in files(unchosen)
    assert all(unchosen.git("grep", "-l", f"Because of {title}") for title in ("queue", "first", "second"))
    assert unchosen.listed() == new
    unchosen.check(["queue", "first", "second", *new])
    assert before.items() <= {entry["id"]: entry["commit"] for entry in unchosen.entries()}.items()
    assert "first" not in unchosen.historian("summary", "--pr", "HEAD~").stdout


@pytest.mark.parametrize("command", first_quick("reset HEAD~", "reset --soft HEAD~"))
def test_undoing_the_move_makes_nothing_old_pending(unchosen, server, command):
    unchosen.decide("third")
    clone = unchosen.clone("clone")
    clone.git(*command.split())
    assert clone.pending() == ["third"] and files(clone) == ["DECISIONS.md"]
    server.said.clear()


def test_an_amend_can_make_the_move_and_the_move_can_be_amended(unchosen, server):
    for title in ("third", "fourth"):
        unchosen.record(title)
        unchosen.git("commit", "--amend", "--no-edit")
    assert unchosen.listed() == ["second", "third", "fourth"] and len(server.said) == 1
    server.said.clear()
    unchosen.check(["queue", "first", "second", "third", "fourth"])


@pytest.mark.parametrize("command", first_quick("merge --no-edit side", "rebase side"))
def test_two_branches_that_both_move_come_together_without_a_driver(unchosen, server, command):
    for branch in (["-c", "side"], ["main"]):
        unchosen.git("switch", *branch)
        unchosen.decide(branch[-1])
    server.said.clear()
    unchosen.git("-c", "merge.historian.driver=false", *command.split())
    unchosen.check(["queue", "first", "second", "side", "main"])


@pytest.mark.parametrize("command", first_quick("merge --no-edit old", "cherry-pick old"))
def test_a_branch_from_before_the_move_still_merges(unchosen, server, command):
    unchosen.git("switch", "-c", "old")
    unchosen.record("old")
    unchosen.git("commit", "--allow-empty", "-m", "Old", env={"HISTORIAN_LAYOUT": "file"})
    unchosen.git("switch", "main")
    unchosen.decide("moved")
    server.said.clear()
    unchosen.git(*command.split())
    unchosen.check(["queue", "first", "second", "old", "moved"])


def test_the_move_leaves_out_forgotten_entries_and_secrets(unchosen, server):
    text = "[DECISION] DB-001 | ACTIVE | 2024-01-15 14:30\nOld\nWhy: postgres://app:hunter2secret@db/app\n"
    unchosen.write("DECISIONS.md", text)
    unchosen.git("-c", "core.hooksPath=none", "commit", "-am", "By hand")
    unchosen.historian("forget", "JOBS-001")
    unchosen.decide("third")
    server.said.clear()
    assert unchosen.git("grep", "-l", "-e", "hunter2secret", "-e", "queue", check=False) == ""
    assert unchosen.git("grep", "-l", "Because of first") and unchosen.git("grep", "-l", "DB-001")


def test_a_teammates_clone_follows_the_chosen_file_layout_with_no_setting(in_file):
    in_file.decide("first")
    clone = in_file.clone("clone")
    clone.decide("second")
    assert files(clone) == ["DECISIONS.md"] and clone.historian("config", "layout").stdout == "file\n"
    in_file.decide("third")
    clone.git("pull", "--no-rebase", "--no-edit")
    clone.decide("fourth")
    assert files(clone) == ["DECISIONS.md"]


def test_a_teammates_clone_follows_a_move(in_file, server):
    in_file.decide("first")
    clone = in_file.clone("clone")
    clone.record("waiting")
    in_file.git("config", "historian.layout", "folder")
    in_file.decide("second")
    server.said.clear()
    clone.git("pull")
    clone.decide("third")
    assert "DECISIONS.md" not in files(clone)
    clone.check(["first", "second", "waiting", "third"])


def test_a_shallow_clone_reuses_no_id(either):
    either.record("queue", area="JOBS")
    either.decide("first")
    either.decide("last")
    either.git("clone", "-q", "--depth=1", f"file://{either.root}", "../shallow")
    shallow = either.at(either.root.parent / "shallow").wire(either.server)
    assert [next_id(shallow, area) for area in ("JOBS", "AUTH")] == ["JOBS-002", "AUTH-004"]


def test_a_shallow_clone_of_a_moved_project_has_every_entry(unchosen, server):
    unchosen.decide("third")
    server.said.clear()
    unchosen.git("clone", "-q", "--depth=1", f"file://{unchosen.root}", "../shallow")
    shallow = unchosen.at(unchosen.root.parent / "shallow").wire(server)
    assert len(shallow.entries()) == 4 and next_id(shallow, "JOBS") == "JOBS-002"


@pytest.mark.skipif(not shutil.which("jj"), reason="jj is not installed")
def test_jj_shows_no_change_and_historian_commit_takes_the_entries(repo):
    if (repo.root / ".git/reftable").exists():
        pytest.skip("jj does not read reftable repositories")
    repo.decide("base")
    repo.run("jj", "git", "init", "--colocate")
    repo.record("tokens")
    assert repo.run("jj", "diff", "--summary").stdout == ""
    repo.write("tokens.py", "")
    repo.run("jj", "commit", "-m", "Add tokens")
    repo.historian("commit")
    assert repo.run("jj", "diff", "--summary").stdout == ""
    assert "tokens" in repo.run("jj", "diff", "--summary", "-r", "@-").stdout
    assert repo.committed() == ["base", "tokens"] and repo.pending() == []


def test_a_persons_own_file_in_the_folder_is_left_alone(repo):
    repo.commit("Notes", {".decisions/2026-01-15-use-a-facade.md": "Our own notes\n"})
    repo.git("reset", "HEAD~")
    assert repo.status() == ["?? .decisions/"]


def test_nothing_is_written_through_a_link_in_the_folders_place(repo, server, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (repo.root / ".decisions").symlink_to(elsewhere)
    repo.decide("tokens")
    assert "is not a folder" in server.said.pop() and list(elsewhere.iterdir()) == []
    assert repo.pending() == ["tokens"] and repo.listed() == []
