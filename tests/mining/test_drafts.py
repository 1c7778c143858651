"""From a commit to a draft, and from a draft to an entry."""

import json
import os
import sys

import pytest

from historian.mining import miner
from historian.mining.miner import Scores
from tests.support.archive import Archive, entry
from tests.support.project import Project
from tests.support.scripted_anthropic import MockAnthropic, text
from tests.support.terminal import Terminal

WHY = "Moment is unmaintained, and it doubles the bundle."


def package(**versions):
    return {"package.json": json.dumps({"dependencies": versions}, indent=1)}


@pytest.fixture
def swap(project, monkeypatch):
    with monkeypatch.context() as past:
        past.setenv("GIT_AUTHOR_DATE", "2019-03-04T12:00:00")
        project.commit("Show dates", package(moment="1"))
        files = package(luxon="1") | {"dates.js": "import luxon from 'luxon'\n"}
        return project.commit(f"Replace moment with luxon (#12)\n\n{WHY}\n\nSigned-off-by: A <a@b.c>", files)


def drafts(project):
    return [draft.proposal for draft in project.workspace().ledger.drafts.waiting()]


def test_a_hit_is_a_draft_and_never_an_entry(project, historian, swap):
    best = historian("mine", "--json").json[0]
    assert (best["commit"], best["confidence"]) == (swap, 0.55)
    assert best["signals"] == ["keyword", "dep-change", "dependency-removed"]
    draft = drafts(project)[0]
    assert (draft.title, draft.why, draft.type) == ("Replace moment with luxon", WHY, "library")
    assert [each.name for each in draft.alternatives] == ["moment"]
    assert f"{project.git('rev-parse', 'HEAD~')[:7]} added on 2019-03-04" in draft.quotes[-1]
    assert historian("log", "--json").json == []
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Switch to SQLite", ""),
        ("Switch to SQLite\n\nIt is faster:\n\n    3 ms\n\nThat will do.", "It is faster: […]"),
        ("Switch to SQLite\n\nThe tables are in db.sql.\n\nCloses #4", ""),
        ("Switch to SQLite because one file is enough", "because one file is enough"),
        (
            "Switch to SQLite\n\nIt has two tables.\n\nA server is\ntoo heavy for us.",
            "A server is too heavy for us.",
        ),
    ],
)
def test_a_reason_is_the_commits_own_words_or_none(project, historian, message, reason):
    project.commit(message, {"db.py": "x"})
    historian("mine")
    assert drafts(project)[0].why == reason


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("* Try SQLite\n\n* Skip a test to avoid a crash", ""),
        ("* Switch to SQLite\n* Skip a test to avoid a crash", ""),
        ("* Try SQLite\r\n\r\n* Skip a test\r\n\r\nIt is flaky.", ""),
        ("* Switch to SQLite.\n\nIt is faster.\n\n* Skip a test because it hangs", "It is faster."),
        ("It is faster.\n\n* Try it\n\n* Skip a test because it hangs", "It is faster."),
        ("Squashed commit of the following:\n\ncommit 1a2b3c4\n\n    Skip a test because it hangs", ""),
        ("* because one file is enough", "because one file is enough"),
    ],
)
def test_squashed_commits_lend_neither_reason_nor_context(project, historian, body, reason):
    project.commit(f"Switch to SQLite (#7)\n\n{body}", {"db.py": "x"})
    historian("mine")
    assert [(each.why, each.context) for each in drafts(project)] == [(reason, "")]


@pytest.mark.parametrize(
    ("subject", "rejected"),
    [
        ("Replace `get()`/`aget()` with `fetch()`", ["get()/aget()"]),
        ("Switch from polling to webhooks", ["polling"]),
        ("Replace the Redis queue with a table", ["the Redis queue"]),
        ("Refactor to return a list instead of a Row", []),
        ("Refactor to skip early rather than sorting twice", []),
        ("Replace ';' with ','", []),
    ],
)
def test_only_a_name_becomes_a_rejected_option(project, historian, subject, rejected):
    project.commit(subject, {"db.py": "x"})
    historian("mine")
    assert [each.name for each in drafts(project)[0].alternatives] == rejected


def test_a_wrongly_rejected_option_can_be_taken_off(project, historian, swap):
    name = historian("mine", "--json").json[0]["draft"]
    refusal = historian("review", name, "--not-rejected", "luxon", check=False)
    assert "“luxon” is not among the rejected options: moment" in refusal.err
    assert historian("log", "--json").json == []
    historian("review", name, "--not-rejected", "Moment")
    assert [each["alternatives"] for each in historian("log", "--json").json] == [[]]


@pytest.mark.parametrize(
    "subject", ['Revert "Revert "Cache pages""', 'Revert "Merge pull request #2 from a/revert-1-cache"']
)
def test_work_that_came_back_is_no_dead_end(project, historian, subject):
    project.commit("Cache pages", {"cache.py": "x\n"})
    project.git("revert", "--no-edit", "HEAD")
    revert = project.git("rev-parse", "HEAD")
    project.git("revert", "--no-commit", revert)
    project.git("commit", "-qm", f"{subject}\n\nThis reverts commit {revert}.")
    historian("mine")
    assert [each.status for each in drafts(project)] == ["ACTIVE"]


def test_a_library_that_has_since_gone_is_said_to_have(project, historian, swap):
    project.commit("Tidy", package() | {"dates.js": "export const now = Date.now\n"})
    gone = "luxon is no longer a dependency"
    assert f"It may no longer hold: {gone}." in historian("mine").out
    assert gone in historian("why", "why luxon?").out
    historian("review", "--match=luxon", "--confirm")
    assert f"stale: {gone}" in historian("why", "why luxon?").out


def test_a_library_that_is_still_used_is_in_no_doubt(project, historian, swap):
    project.commit("Say more", {"dates.js": 'import luxon from "luxon"\nexport const zone = 1\n'})
    assert "no longer hold" not in historian("mine").out


def test_a_link_in_a_docstring_does_not_bring_a_library_back(project, historian):
    code = '"""\nParses addresses.\n{}"""\nimport {}\n'.format
    project.commit("Parse", {"requirements.txt": "rfc3986\n", "urls.py": code("", "rfc3986")})
    project.commit("Drop `rfc3986` requirement", {"requirements.txt": "", "urls.py": code("", "re")})
    project.commit("Explain", {"urls.py": code("See: https://a.test/rfc3986#section-2\n", "re")})
    said = historian("mine").out
    assert "Drop `rfc3986`" in said and "no longer hold" not in said


@pytest.mark.parametrize(("subject", "is_doubted"), [("Revert stream interface (#9)", True), ("Tidy", False)])
def test_a_revert_that_names_no_commit_is_known_by_the_file_it_deletes(
    project, historian, subject, is_doubted
):
    project.commit("Serve", {"server.py": "serve(1)\n"})
    project.commit("Switch to streams", {"server.py": "serve(2)\n", "handler.py": "a = 1\nb = 2\n"})
    project.git("rm", "-q", "handler.py")
    project.commit(subject, {"server.py": "serve(1)\n"})
    assert ("its code in handler.py was removed" in historian("mine").out) == is_doubted


def test_a_reverted_commit_is_said_to_be(project, historian, swap):
    project.git("revert", "--no-edit", swap)
    assert "It may no longer hold: it was reverted." in historian("mine").out


def test_a_mined_revert_rules_out_no_name_that_it_left_in_place(project, historian):
    project.commit("Work", {"run.py": "import multiprocessing\n"})
    project.commit("Stop cleanly with `multiprocessing`", {"run.py": "import multiprocessing\nstop()\n"})
    project.git("revert", "--no-edit", "HEAD")
    project.commit("Spawn", {"run.py": "import multiprocessing\nfrom multiprocessing import spawn\n"})
    assert "ruled out" not in historian("mine").out
    historian("review", "--status=BACKTRACKED", "--confirm")
    said = historian("why", "multiprocessing").out
    assert "BACKTRACKED" in said and "DEVIATION" not in said


def test_a_name_that_the_commit_kept_is_not_ruled_out(project, historian):
    project.commit("Route", {"route.go": "type CFRoute struct{ Valid bool }\n"})
    ready = "type CFRoute struct{ Ready bool }\n"
    project.commit("Replace CFRoute Valid/Invalid with Ready", {"route.go": ready})
    project.commit("List", {"route.go": ready + "func (r *CFRoute) Conditions() {}\n"})
    said = historian("mine").out
    assert "Replace CFRoute" in said and "ruled out" not in said


def test_confirming_an_old_draft_says_how_it_gets_committed(project, historian, swap):
    historian("mine")
    assert "`historian commit`" in historian("review", "--drafts", "--confirm").err
    assert "`historian commit`" not in historian("review").err


def test_a_confirmed_draft_ends_with_a_revert_that_gives_no_hash(project, historian, swap):
    project.git("revert", "--no-commit", swap)
    project.git("commit", "-qm", 'Revert "Replace moment with luxon (#12)"')
    historian("mine")
    historian("review", "--match=luxon", "--status=ACTIVE", "--confirm")
    assert [each["reverted_by"] for each in historian("log", "--json").json] == [
        project.git("rev-parse", "HEAD")
    ]


def test_a_revert_is_a_backtrack(project, historian):
    project.commit("Cache pages", {"cache.py": "x\n"})
    project.git("revert", "--no-edit", "HEAD")
    project.git(
        "commit", "--amend", "-qm", project.git("log", "-1", "--format=%B") + "\n\nUsers saw old prices."
    )
    historian("mine")
    (draft,) = drafts(project)
    assert (draft.status, draft.title, draft.went_wrong) == (
        "BACKTRACKED",
        "Cache pages",
        "Users saw old prices.",
    )


def test_bots_bumps_and_lock_files_come_last_and_are_not_drafted(project, historian, monkeypatch):
    work = project.commit("Refactor the loader", {"a.py": "x"})
    project.commit("Bump version to 1.2.0", package(zod="1"))
    project.commit("Switch the mirror", {"yarn.lock": "x"})
    monkeypatch.setenv("GIT_AUTHOR_NAME", "renovate[bot]")
    project.commit(f"Replace zod with yup\n\n{WHY}", package(yup="1"))
    hits = historian("mine", "--json").json
    assert hits[0]["commit"] == work
    assert [hit["chore"] for hit in hits] == [False, True, True, True]
    assert [hit["draft"] for hit in hits] == ["draft:1", None, None, None]


def test_a_secret_in_a_message_is_neither_shown_nor_stored(project, historian):
    secret = "hunter2" + "Zq81xLp0"
    address = f"postgres://app:{secret}@db.example.com/app"
    project.commit(f"Switch to {address}\n\nBecause {address} is faster.", {"db.py": "x"})
    assert secret not in historian("mine", "--json").out + historian("review").out
    for file in project.workspace().repository.state_dir.iterdir():
        assert not file.is_file() or secret.encode() not in file.read_bytes()


def test_what_was_dropped_stays_dropped_and_the_next_takes_its_place(project, historian, swap):
    project.commit("Refactor the loader", {"a.py": "x"})
    for _ in range(2):
        historian("mine", "--drafts", "1")
        assert [each.describes for each in drafts(project)] == [swap]
    historian("review", "draft:1", "--drop")
    historian("mine", "--drafts", "1")
    assert [each.title for each in drafts(project)] == ["Refactor the loader"]


def test_a_commit_that_has_its_entry_is_not_drafted(project, historian):
    Archive(project).commit(entry(), message="Switch to magic links")
    assert [hit["draft"] for hit in historian("mine", "--json").json] == [None]


def test_a_confirmed_draft_dates_from_its_commit_and_reaches_the_index(project, historian, swap):
    historian("mine")
    historian("review", "draft:1", "--confirm")
    (found,) = historian("log", "--json").json
    assert found["timestamp"].startswith("2019-03-04")
    historian("export", "index")
    assert f"{WHY} (rejected: moment) | commit {swap[:7]}" in project.read("DECISION_INDEX.md")


def test_on_a_terminal_there_is_a_bar_and_review_asks(project, swap):
    program = f"{sys.executable} -I -m historian"
    script = f"{program} mine && {program} review && {program} export index"
    with Terminal(["sh", "-c", script], project.root, os.environ) as terminal:
        assert WHY in terminal.wait_for("[p] right, and promote")
        terminal.enter("p")
        terminal.wait_for("2 of 2")
        terminal.enter("q")
        terminal.wait_for("Refer to it from AGENTS.md")
        terminal.enter("yes")
        terminal.wait_for("[exited]")
    assert "@DECISION_INDEX.md" in project.read("AGENTS.md")
    assert "Replace moment with luxon" in project.read("DECISION_INDEX.md")


def test_the_judge_admits_or_dismisses_but_invents_no_reason(project, historian, swap, use_judge):
    readings = [(True, "Luxon has a nicer API."), (False, "")]
    script = [[text(json.dumps({"decision": d, "confidence": 0.9, "reason": r}))] for d, r in readings]
    with MockAnthropic(script) as api:
        use_judge(api)
        historian("mine", "--judge")
    assert [(each["why"], each["confirmed"]) for each in historian("log", "--json").json] == [(WHY, False)]
    assert drafts(project) == []


def test_the_judge_is_not_turned_on_unasked(historian):
    assert "needs a model" in historian("mine", "--judge", check=False).err


def test_an_interrupted_run_goes_on_where_it_stopped(project, monkeypatch):
    monkeypatch.setattr(miner, "BATCH", 2)
    for number in range(5):
        project.git("commit", "--allow-empty", "-qm", f"Switch {number}")
    repository, seen = project.workspace().repository, []
    ids = miner.commits_in(repository, None)

    def interrupt(done):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        miner.mine(repository, Scores(repository.state_dir), ids, 0.15, interrupt)
    resumed = miner.mine(repository, Scores(repository.state_dir), ids, 0.15, seen.append)
    assert seen[0] == 4
    assert [hit.commit for hit in resumed] == ids[:5]


def test_a_range_and_the_threshold_narrow_it(project, historian, swap):
    assert len(historian("mine", "--json").json) == 2
    assert len(historian("mine", "HEAD~..HEAD", "--json").json) == 1
    project.git("config", "historian.mine-threshold", "0.6")
    assert historian("mine", "--json").json == []


def test_a_broken_range_is_named(historian):
    outcome = historian("mine", "nowhere..HEAD", check=False)
    assert outcome.code == 1
    assert "nowhere..HEAD" in outcome.err


def test_no_commits_and_a_shallow_clone(project, historian, swap, tmp_path):
    assert historian("mine", "--json", at=Project.create(tmp_path / "empty", first_commit=False)).json == []
    outcome = historian("mine", "--json", at=Archive(project).clone("--depth=1").project)
    assert outcome.json == []
    assert "shallow" in outcome.err


def test_odd_files_and_git_settings_change_nothing(project, historian):
    files = {
        'src/naïve "x"/a b.py': "diff --git a b\n@@\n",
        "logo.png": "\0\n\0binary",
        "c.py": "x" * 9000 + "\n\0",
    }
    project.commit("Switch [bold]logos[/] \x1b[2J", files)
    for name, value in {
        "diff.external": "false",
        "color.ui": "always",
        "diff.mnemonicPrefix": "true",
    }.items():
        project.git("config", name, value)
    shown = historian("mine").out
    assert "[bold]logos[/]" in shown
    assert "\x1b" not in shown
    assert 'src/naïve "x"/a b.py' in drafts(project)[0].files


def test_a_file_that_the_clone_lacks_costs_only_its_commit(project, historian):
    before, broken, after = (project.commit(f"Switch {name}", {name: name}) for name in "abc")
    blob = project.git("rev-parse", "HEAD:b")
    (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    outcome = historian("mine", "--json")
    assert [hit["commit"] for hit in outcome.json] == [after, before]
    assert broken[:7] in outcome.err
