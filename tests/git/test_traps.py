"""What docs/git.md lists as the price of the file layout: each loses nothing, and its way out works."""

import pytest

from historian.commits import pending

NO_EDITOR = {"GIT_EDITOR": "true"}


def test_a_commit_picked_onto_a_branch_older_than_the_log_conflicts_and_has_a_way_out(in_file):
    in_file.git("branch", "release")
    in_file.decide("first")
    in_file.decide("second")
    in_file.git("switch", "release")
    assert "modify/delete" in in_file.git("cherry-pick", "main", check=False)
    in_file.git("add", "DECISIONS.md")
    in_file.git("cherry-pick", "--continue", env=NO_EDITOR)
    in_file.check(["second"])


def test_reverting_the_commit_that_added_the_log_conflicts_and_has_a_way_out(in_file):
    in_file.decide("first")
    in_file.decide("second")
    assert "modify/delete" in in_file.git("revert", "--no-edit", "HEAD~", check=False)
    in_file.git("add", "DECISIONS.md")
    in_file.git("revert", "--continue", env=NO_EDITOR)
    in_file.check(["first", "second"])
    assert len(in_file.workspace().ledger.drafts.numbers()) == 1


@pytest.mark.parametrize("way_out", ["add -u", "commit --allow-empty -m Edit"])
def test_an_edit_shows_as_modified_until_it_is_read(in_file, way_out):
    in_file.decide("base")
    in_file.git("branch", "old")
    in_file.decide("ahead")
    in_file.record("tokens")
    in_file.log.write_text(in_file.log.read_text().replace("tokens", "session cookies"))
    assert in_file.status() == [" M DECISIONS.md"]
    in_file.git(*way_out.split())
    assert in_file.status() == []
    in_file.git("switch", "old")
    in_file.git("switch", "main")
    assert sorted(in_file.committed() + in_file.pending()) == ["ahead", "base", "session cookies"]


def test_adding_the_log_by_name_fails_until_it_is_tracked_and_is_never_needed(in_file):
    in_file.record("first")
    assert "ignored" in in_file.run("git", "add", "DECISIONS.md", check=False).stderr
    in_file.git("commit", "--allow-empty", "-m", "First")
    in_file.record("second")
    in_file.git("add", "DECISIONS.md")
    in_file.check(["first"], ["second"])


def test_reset_keep_after_a_touch_works_once_git_has_looked(in_file):
    in_file.decide("base")
    in_file.decide("undone")
    in_file.log.touch()
    in_file.git("status")
    in_file.git("reset", "--keep", "HEAD~")
    in_file.check(["base"], ["undone"])


def test_a_squash_on_a_server_leaves_the_overwritten_entries_for_review(in_file):
    in_file.git("switch", "-c", "feature")
    in_file.decide("first")
    in_file.decide("second")
    squashed = in_file.git("commit-tree", "feature^{tree}", "-p", "main", "-m", "Feature (#7)")
    in_file.git("switch", "main")
    in_file.git("merge", "--ff-only", squashed)
    in_file.git("branch", "-D", "feature")
    assert [stored.entry.title for stored in pending.stranded(*in_file.parts())] == ["first"]
    in_file.check(["second"])
