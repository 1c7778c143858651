"""Resets, switches, rebases and merges."""

import pytest

from historian.commits import pending
from historian.protocols.entry import Entry
from historian.storage.ledger import Owner
from tests.support.tiers import first_quick
from tests.support.wired import Wired


def backtracks(repo):
    return [
        (d.proposal.status, d.proposal.updates, d.proposal.reason)
        for d in repo.workspace().ledger.drafts.waiting()
    ]


@pytest.mark.parametrize(
    ("mode", "status"), first_quick(("--soft", ["A  undone.py"]), ("--mixed", ["?? undone.py"]))
)
def test_undoing_commits_makes_their_entries_pending(either, mode, status):
    either.decide("undone")
    either.record("waiting")
    either.git("reset", mode, "HEAD~")
    either.check(["base"], ["undone", "waiting"], status)
    either.git("add", "-A")
    either.git("commit", "-m", "Again")
    assert (either.carried(), backtracks(either)) == (["undone", "waiting"], [])


def test_squashing_by_soft_reset_keeps_a_teammates_entries(either):
    either.decide("first")
    either.decide("second")
    clone = either.clone("clone", layout=either.workspace().repository.settings.layout)
    clone.git("reset", "--soft", "HEAD~3")
    clone.git("commit", "-m", "All at once")
    assert clone.carried() == ["base", "first", "second"] and clone.status() == []


def test_a_hard_reset_is_a_possible_backtrack(either):
    either.decide("undone")
    either.record("waiting")
    either.git("reset", "--hard", "HEAD~")
    either.check(["base"], ["undone", "waiting"])
    assert backtracks(either) == [("BACKTRACKED", "AUTH-002", "")]
    either.git("reset", "--hard", "ORIG_HEAD")
    either.check(["base", "undone"], ["waiting"])


@pytest.mark.parametrize("way_out", first_quick("dismissed", "redone"))
def test_a_possible_backtrack_stays_out_of_unrelated_commits(repo, server, way_out):
    repo.decide("base")
    repo.decide("undone")
    repo.git("reset", "--hard", "HEAD~")
    repo.decide("other")
    repo.decide("third")
    repo.check(["base", "other", "third"], ["undone"])
    (told,) = server.said
    assert "left out of this commit: AUTH-002" in told and "historian review" in told
    server.said.clear()
    if way_out == "dismissed":
        drafts = repo.workspace().ledger.drafts
        drafts.close(drafts.waiting()[0].number)
    repo.stage("undone.py" if way_out == "redone" else "a.py")
    repo.git("commit", "-m", "Change")
    assert repo.carried() == ["undone"]


def test_moving_a_commit_to_a_branch_is_no_backtrack(either):
    either.decide("moved")
    either.git("branch", "feature")
    either.git("reset", "--hard", "HEAD~")
    either.check(["base"])
    assert backtracks(either) == []


def test_a_reset_that_no_hook_saw_is_found_later(either):
    either.decide("undone")
    either.git("-c", "core.hooksPath=none", "reset", "--hard", "HEAD~")
    either.refresh()
    either.check(["base"], ["undone"])


@pytest.mark.slow
def test_a_backtrack_amended_into_its_revert_is_committed(either):
    entry = either.decide("undone")
    either.git("revert", "--no-edit", "HEAD")
    either.store(entry.revise("user", status="BACKTRACKED", went_wrong="Too slow"))
    either.git("commit", "--amend", "--no-edit")
    assert either.listed() == ["undone"]
    either.check(["base", "undone"])


def test_a_revert_under_a_message_of_ones_own_is_a_possible_backtrack(either):
    either.decide("undone")
    either.git("revert", "--no-commit", "HEAD")
    either.git("commit", "-m", "Go back")
    assert backtracks(either) == [("BACKTRACKED", "AUTH-002", "")]


def test_a_revert_is_a_possible_backtrack(either):
    either.decide("undone")
    either.decide("later")
    either.record("waiting")
    either.git("revert", "--no-edit", "HEAD~")
    either.check(["base", "later", "undone"], ["waiting"])
    assert backtracks(either) == [("BACKTRACKED", "AUTH-002", "")]


@pytest.mark.parametrize(
    "command", first_quick("reset --hard", "stash -u", "checkout .", "stash -a", "clean -fdx")
)
def test_throwing_work_away_keeps_entries(either, command):
    either.record("waiting")
    either.write("base.py", "changed\n")
    either.git(*command.split())
    either.git("checkout", "base.py")
    either.check(["base"], ["waiting"])


def test_an_entry_waits_for_its_stashed_work_and_follows_it(either):
    either.git("branch", "other")
    either.record("tokens", files=["base.py"])
    either.write("base.py", "changed\n")
    either.git("stash")
    either.decide("hotfix")
    either.git("switch", "other")
    either.check(["base"])
    either.git("stash", "pop")
    either.git("commit", "-am", "Tokens")
    either.check(["base", "tokens"])


def test_entries_follow_a_switch_only_with_their_work(either):
    either.git("branch", "old")
    either.decide("ahead")
    either.record("stays", files=["README.md"])
    either.record("follows", files=["base.py"])
    either.write("base.py", "changed\n")
    either.git("checkout", "old")
    either.check(["base"], ["follows"], [" M base.py"])
    either.git("commit", "-am", "Change")
    either.git("switch", "main")
    either.check(["base", "ahead"], ["stays"])


@pytest.mark.parametrize(
    "command", first_quick("checkout -b feature", "branch -m renamed", "switch --detach")
)
def test_entries_come_along_to_a_new_name_for_the_same_work(either, command):
    either.record("tokens")
    either.stage("a.py")
    either.git(*command.split())
    either.git("commit", "-m", "Change")
    either.check(["base", "tokens"])


def test_a_deleted_branchs_entries_wait_for_review(either):
    either.git("switch", "-c", "spike")
    either.decide("tried")
    either.record("unsure")
    either.git("switch", "main")
    either.git("branch", "-D", "spike")
    stranded = pending.stranded(*either.parts())
    assert [s.entry.title for s in stranded] == ["tried", "unsure"]
    pending.adopt(*either.parts(), stranded[0].entry.key)
    assert either.pending() == ["tried"]


@pytest.mark.parametrize("options", first_quick([], ["--detach"]))
def test_a_commit_left_on_a_detached_head_gives_its_entries_back(either, options):
    either.git("switch", "--detach")
    either.decide("adrift")
    either.git("switch", *options, "main")
    either.check(["base"], ["adrift"])


@pytest.mark.slow
def test_a_stash_does_not_stand_for_a_deleted_branchs_commits(either):
    either.git("switch", "-c", "spike")
    either.decide("tried")
    either.stage("unfinished.py")
    either.git("stash")
    either.git("switch", "main")
    either.git("branch", "-D", "spike")
    assert [s.entry.title for s in pending.stranded(*either.parts())] == ["tried"]


@pytest.mark.slow
def test_an_amended_copy_left_on_a_detached_head_gives_back_nothing_that_the_branch_holds(either):
    either.decide("tokens")
    either.git("switch", "--detach")
    either.git("commit", "--amend", "-m", "A copy")
    either.git("switch", "main")
    either.check(["base", "tokens"])


@pytest.mark.slow
def test_bisect(either):
    for title in ("one", "two", "three"):
        either.decide(title)
    either.record("waiting")
    either.git("bisect", "start", "HEAD", "HEAD~4")
    assert "Add two" in either.git("bisect", "run", "test", "!", "-e", "two.py")
    either.git("bisect", "reset")
    either.check(["base", "one", "two", "three"], ["waiting"])


@pytest.fixture
def diverged(either):
    either.git("switch", "-c", "side")
    either.decide("s1")
    either.decide("s2")
    either.git("switch", "main")
    either.decide("m1")
    either.record("waiting")
    return either


@pytest.mark.parametrize(
    "command",
    first_quick(
        "merge side",
        "merge -s recursive side",
        "rebase side",
        "rebase --apply side",
        "pull --rebase . side",
        "cherry-pick side~ side",
    ),
)
def test_branches_that_both_decided_come_together(diverged, command):
    diverged.git(*command.split(), env={"GIT_EDITOR": "true"})
    assert diverged.status() == []
    diverged.refresh()
    diverged.check(["base", "m1", "s1", "s2"], ["waiting"])


def test_a_squash_merge_keeps_every_commits_entries(diverged):
    diverged.git("merge", "--squash", "side")
    diverged.git("commit", "--no-edit")
    diverged.git("branch", "-D", "side")
    diverged.check(["base", "m1", "s1", "s2", "waiting"])
    assert pending.stranded(*diverged.parts()) == []
    assert diverged.git("log", "-1", "--format=%(trailers:key=Decision)").count("AUTH") == 3


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize("ending", first_quick("--continue", "--abort"))
def test_a_conflict_elsewhere(either, operation, ending):
    for branch, title in ((["-c", "side"], "theirs"), (["main"], "ours")):
        either.git("switch", *branch)
        either.stage("base.py")
        either.decide(title)
    assert "CONFLICT" in either.git(operation, "side", check=False)
    either.record("meanwhile")
    either.stage("base.py")
    either.git(operation, ending, env={"GIT_EDITOR": "true"})
    either.refresh()
    either.check(["base", "ours", *(["theirs"] if ending == "--continue" else [])], ["meanwhile"])


@pytest.mark.parametrize(
    "todo", first_quick("2s/pick/squash/", "2s/pick/fixup/", "1s/pick/reword/", "1d", "1{h;d};2G")
)
def test_interactive_rebase_loses_nothing(either, server, todo):
    either.decide("first")
    either.decide("second")
    either.git(
        "rebase", "-i", "HEAD~2", env={"GIT_SEQUENCE_EDITOR": f"sed -i '{todo}'", "GIT_EDITOR": "true"}
    )
    assert sorted(either.committed() + either.pending()) == ["base", "first", "second"]
    assert either.status() == [] and either.shown() == either.pending()
    if either.pending():
        assert "pending again" in server.said.pop()
    either.git("commit", "--amend", "--no-edit")
    either.check(["base", "first", "second"])


@pytest.mark.slow
def test_fixup_and_autosquash(either):
    either.decide("first")
    either.record("second")
    either.stage("first.py")
    either.git("commit", "--fixup", "HEAD")
    either.git("rebase", "-i", "--autosquash", "HEAD~2", env={"GIT_EDITOR": "true"})
    assert either.git("log", "--format=%s").splitlines() == ["Add first", "Add base", "Start"]
    assert either.carried() == ["first", "second"]
    either.check(["base", "first", "second"])


def test_clones_that_picked_the_same_id_merge(repo):
    clone = repo.clone("clone")
    assert repo.decide("ours").id == clone.decide("theirs").id
    clone.git("pull", "--no-rebase", "--no-edit")
    clone.check(["ours", "theirs"])
    assert sorted(entry["title"] for entry in clone.entries()) == ["ours", "theirs"]


@pytest.mark.parametrize(("layout", "conflicts"), [("file", True), (None, False)])
def test_a_server_with_no_driver_merges_and_squashes_the_folder_layout(plain, server, layout, conflicts):
    hub = Wired(plain.root.parent / "hub.git")
    plain.git("clone", "-q", "--bare", ".", str(hub.root))
    clones = {name: plain.wire(server).clone(name, hub.root, layout) for name in ("a", "b")}
    for name, clone in clones.items():
        clone.git("switch", "-c", name)
        clone.decide(f"{name}1")
        clone.decide(f"{name}2")
        clone.git("push", "origin", name)
    for name in clones:
        merged = hub.run("git", "merge-tree", "--write-tree", "main", name, check=False)
        squashed = hub.git(
            "commit-tree", merged.stdout.split()[0], "-p", "main", "-m", f"Squash (#{ord(name)})"
        )
        hub.git("update-ref", "refs/heads/main", squashed)
    assert bool(merged.returncode) == conflicts
    if not conflicts:
        clone.git("switch", "main")
        clone.git("pull")
        clone.git("branch", "-D", "b")
        clone.git("push", "origin", ":b")
        assert pending.stranded(*clone.parts()) == []
        clone.check(["a1", "a2", "b1", "b2"])


def test_each_work_tree_has_its_own_log(either):
    either.record("main tree")
    either.git("worktree", "add", "-b", "linked", "../linked tree")
    linked = either.at(either.root.parent / "linked tree")
    linked.check(["base"])
    linked.decide("linked")
    linked.record("left behind")
    linked.check(["base", "linked"], ["left behind"])
    either.check(["base"], ["main tree"])
    either.git("worktree", "remove", "../linked tree")
    assert [s.entry.title for s in pending.stranded(*either.parts())] == ["left behind"]


def test_two_agents_in_one_tree_each_commit_their_own(either):
    ws = either.workspace()
    for number, name in enumerate(("a", "b"), 5):
        ws.ledger.add(
            Entry(id=f"DB-00{number}", title=name, files=[f"{name}.py"]),
            Owner.here(ws.repository, session=name),
        )
        either.stage(f"{name}.py")
    either.git("commit", "-m", "A", "a.py")
    either.check(["base", "a"], ["b"], ["A  b.py"])


def test_a_submodule_keeps_its_own_entries(repo, server):
    library = Wired.create(repo.root.parent / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "lib")
    inner = repo.at(repo.root / "lib").wire(server)
    repo.record("outer", files=["lib"])
    inner.decide("inner")
    inner.record("waiting")
    repo.git("commit", "-am", "Add the library")
    repo.check(["outer"])
    inner.check(["inner"], ["waiting"])


def test_a_moved_repository_with_an_awkward_path(either):
    either.record("tokens")
    target = either.root.parent / ("long é 'quoted' $x [1] " * 8) / "moved"
    target.parent.mkdir()
    moved = either.at(either.root.rename(target))
    moved.decide("after")
    moved.check(["after", "base", "tokens"])


def test_autocrlf(either):
    either.git("config", "core.autocrlf", "true")
    either.git("config", "core.safecrlf", "true")
    either.git("rm", "README.md", "base.py")
    either.record("tokens")
    either.stage("a.py", "a\r\n")
    assert either.run("git", "commit", "-qam", "Change").stderr == ""
    either.check(["base", "tokens"])
