"""A decision whose commit was reverted is marked so, however the revert was made."""

import pytest

from historian.protocols.commit_section import render_section
from historian.protocols.entry import Promotion
from tests.support.archive import Archive, entry
from tests.support.tiers import first_quick

BASE = entry("DB-001", "SQLite")
VITE = entry("UI-001", "Use Vite", why="Fast.", promotion=Promotion(promoted=True))
SASS = entry("UI-002", "Use Sass")


class Story(Archive):
    def __init__(self, project, layout):
        super().__init__(project)
        self.layout = layout

    def decide(self, *entries, subject=""):
        name = entries[0].revision
        path = f".decisions/{name}.md" if self.layout == "folder" else "DECISIONS.md"
        message = f"{subject or entries[0].title}\n\n{render_section(entries)}"
        return self.commit(*entries, message=message, path=path, files={f"{name}.js": name})

    def revert(self, *target, message=""):
        self.git("revert", "--no-commit", *target)
        self.git("commit", "-q", *(["-m", message] if message else ["--no-edit"]))
        return self.git("rev-parse", "HEAD")

    def merge(self, branch, message):
        self.git("switch", "-q", "main")
        self.git("merge", "-q", "--no-ff", "-m", message, branch)

    def reverted(self):
        return reverted(self.history())


def reverted(history):
    return {each.entry.id: each.reverted_by for each in history.records() if each.reverted_by}


@pytest.fixture(params=first_quick("folder", "file"))
def story(request, project):
    story = Story(project, request.param)
    story.decide(BASE)
    return story


def test_a_revert_is_shown_everywhere_and_no_reason_is_made_up(story, historian):
    made = story.decide(VITE)
    historian("export", "adr")
    revert = story.revert("HEAD")
    for command in (["why", "vite"], ["why", f"{VITE.revision}.js"], ["show", "UI-001"], ["log"]):
        assert f"Use Vite  (reverted by {revert[:7]})" in historian(*command).out.replace("~", "")
    shown = historian("show", "UI-001", "--json").json
    assert (shown["status"], shown["commit"], shown["reverted_by"]) == ("ACTIVE", made, revert)
    assert (shown["reason"], shown["went_wrong"]) == ("Fast.", "")
    historian("export", "adr")
    adr = story.project.read("docs/decisions/0001-use-vite.md")
    assert f"- Status: deprecated\n- Reverted by: commit {revert[:7]}" in adr
    assert reverted(story.clone().history()) == {"UI-001": revert}


def test_each_revert_of_a_revert_turns_it_round_and_a_hook_sees_it(story):
    made, history = story.decide(VITE), story.history()
    for undone in (True, False, True, False):
        revert = story.revert("HEAD")
        history.refresh_pending()
        assert reverted(history) == ({"UI-001": revert} if undone else {})
    assert history.get("UI-001").commit == made
    assert reverted(story.clone().history()) == {}


def test_a_restored_log_does_not_keep_its_entries_in_force(story):
    first, second = story.decide(VITE), story.decide(SASS)
    expected = {"UI-002": story.revert(second), "UI-001": story.revert(first)}
    assert story.reverted() == expected
    story.git("cherry-pick", first)
    assert list(story.reverted()) == ["UI-002"]


def test_a_revert_counts_only_where_head_has_it(story):
    story.decide(VITE)
    story.git("switch", "-qc", "side")
    revert = story.revert("HEAD")
    assert story.reverted() == {"UI-001": revert}
    story.git("switch", "-q", "main")
    assert story.reverted() == {}
    story.git("merge", "-q", "side")
    assert story.reverted() == {"UI-001": revert}
    story.git("branch", "-qD", "side")
    story.git("reset", "-q", "--hard", "HEAD~")
    assert story.reverted() == {}


@pytest.mark.parametrize(
    "message",
    first_quick(
        'Revert "Front end" (#13)\n\nReverts acme/shop#12',
        "",
        'Revert "Front end"',
        "Back out the front end\n\nThis reverts merge request !12",
    ),
)
@pytest.mark.parametrize("squashed", first_quick(False, True))
def test_a_reverted_pull_request_takes_all_its_entries(story, squashed, message):
    story.git("switch", "-qc", "side")
    story.decide(VITE)
    story.decide(SASS)
    if squashed:
        story.git("switch", "-q", "main")
        story.git("merge", "-q", "--squash", "side")
        story.git("commit", "-qm", f"Front end (#12)\n\n{render_section([VITE, SASS])}")
    else:
        story.merge("side", "Merge pull request #12 from acme/side\n\nFront end")
    story.git("switch", "-qc", "undo")
    revert = story.revert("HEAD", *([] if squashed else ["-m1"]), message=message)
    story.merge("undo", 'Merge pull request #13 from acme/revert-12-side\n\nRevert "Front end"')
    assert story.reverted() == {"UI-001": revert, "UI-002": revert}
    story.revert(revert)
    assert story.reverted() == {}


def test_a_revert_that_does_not_say_so_is_known_by_its_diff(story):
    story.decide(VITE)
    revert = story.revert("HEAD", message="Too slow on CI")
    assert story.reverted() == {"UI-001": revert}


def test_clearing_out_logs_or_speaking_of_a_revert_reverts_nothing(story):
    made = story.decide(VITE, subject="Use Vite (#12)")
    story.project.commit(f"Note why we did not revert {made}\n\nReverts other/repo#12", {"notes": "1"})
    story.git("rm", "-qr", "--ignore-unmatch", ".decisions", "DECISIONS.md")
    story.git("commit", "-qm", "Tidy")
    assert story.reverted() == {}


def test_a_squash_does_not_bring_what_its_branch_reverted(story):
    message = (
        f"Front end (#12)\n\n* Add Vite\n\n{render_section([VITE])}\n\n* Add Sass\n\n{render_section([SASS])}"
        f'\n\n* Revert "Add Vite"\n\nThis reverts commit {"1" * 40}.'
    )
    squash = story.project.commit(message, {"a": "1"})
    assert story.reverted() == {"UI-001": squash}


def test_nor_does_a_squash_that_git_made(story):
    story.git("switch", "-qc", "side")
    story.decide(VITE)
    story.revert("HEAD")
    story.decide(SASS)
    story.git("switch", "-q", "main")
    story.git("merge", "-q", "--squash", "side")
    story.git("commit", "-q", "--no-edit")
    assert story.reverted() == {"UI-001": story.git("rev-parse", "HEAD")}


def test_a_reverted_backtrack_puts_the_decision_back_in_force(story, historian):
    story.decide(VITE)
    story.decide(VITE.revise("user", status="BACKTRACKED", replaced_by=SASS.link), SASS)
    revert = story.revert("HEAD")
    assert story.reverted() == {"UI-002": revert}
    said = " ".join(historian("why", "UI-001").out.split())
    assert said.startswith("UI-001 ACTIVE") and "Undone BACKTRACKED" in said and revert[:7] in said


def test_a_rewording_does_not_outlast_the_revert_but_a_restore_does(story, historian):
    made = story.decide(VITE)
    revert = story.revert(made)
    story.decide(VITE.revise("user", why="Quick reloads."))
    assert story.reverted() == {"UI-001": revert}
    historian("restore", "UI-001")
    assert story.reverted() == {}


def test_deciding_the_same_again_is_a_new_entry(story, historian):
    story.decide(VITE)
    revert = story.revert("HEAD")
    historian("record", VITE.title, "--area", "UI", "--why", "Fast.")
    assert story.reverted() == {"UI-001": revert}
    assert story.history().get("UI-002").applies


def test_an_entry_written_after_its_work_goes_with_that_work(story):
    work = story.project.commit("Add Vite", {"vite.js": "1"})
    story.decide(VITE.revise("agent", describes=work))
    assert story.reverted() == {}
    revert = story.revert(work)
    assert story.reverted() == {"UI-001": revert}


def test_reverting_a_shallow_clones_oldest_commit_spares_older_entries(story):
    story.decide(VITE)
    revert = story.revert("HEAD")
    history = story.clone("--depth=2").history()
    assert reverted(history) == {"UI-001": revert}
    assert history.get("DB-001").applies
