"""Reviewing many at once by filter, and taking a review back."""

import re

import pytest

from historian.protocols.proposal import Proposal
from historian.protocols.tools import RecordArguments
from tests.support.commands import historian  # noqa: F401


@pytest.fixture
def run(project, request):
    """Three unreviewed entries, a draft from a session, and a draft of a commit from 2021."""
    run = request.getfixturevalue("historian")
    run("init", "--client", "codex")
    project.write("old.py", "x = 1\n")
    project.git("add", "old.py")
    project.git("commit", "-qm", "Replace Flask with Django because of its admin", "--date=2021-05-04T12:00")
    run("mine")
    workspace = project.workspace()
    for fields in (
        {"title": "Use SQLite", "area": "DB", "tags": ["storage"], "files": ["db/store.py"]},
        {"title": "Shard the orders", "area": "DB", "status": "REJECTED"},
        {"title": "Use Vite", "area": "UI", "type": "library"},
    ):
        workspace.writer("agent", "s1").record(RecordArguments(why="It is simple.", **fields))
    failed = {"status": "BACKTRACKED", "went_wrong": "No deep links.", "revised_approach": "Magic links"}
    workspace.ledger.drafts.add(Proposal(title="OAuth", area="AUTH", origin="import", **failed), "oauth")
    return run


def listed(run, *filters):
    return re.findall(r"^(draft:\d+|[A-Z]+-\d+)  ", run("review", *filters).out, re.M)


def state(project):
    """All that a user can see, but for the ids of revisions."""
    entries = [{**each, "revision": 0, "parent": 0, "revised": 0} for each in project.entries()]
    log = re.sub(r"(?s)<!--.*?-->", "", project.read("DECISIONS.md"))
    return sorted(entries, key=lambda each: each["id"]), project.workspace().ledger.drafts.waiting(), log


def test_each_filter_picks_entries_and_drafts(run):
    for filters, expected in {
        "--drafts": "draft:2 draft:1",
        "--pending": "DB-001 DB-002 UI-001",
        "--area db": "DB-001 DB-002",
        "--area auth": "draft:2",
        "--area DB --status rejected": "DB-002",
        "--status BACKTRACKED": "draft:2",
        "--tag Storage": "DB-001",
        "--type library --pending": "UI-001",
        "--path db": "DB-001",
        "--path old.py": "draft:1",
        "--session s": "DB-001 DB-002 UI-001",
        "--match DJANGO": "draft:1",
        "--until 2021": "draft:1",
        "--since 2021-05 --until 2021-05": "draft:1",
        "--until 2020": "",
        "--since yesterday": "DB-001 DB-002 UI-001",
    }.items():
        assert listed(run, *filters.split()) == expected.split(), filters


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        ("--confirm", "draft:2 draft:1"),
        ("--confirm --drafts", "DB-001 DB-002 UI-001"),
        ("--confirm --area DB", "UI-001 draft:2 draft:1"),
        ("--drop --match i", ""),
        ("--drop --status ACTIVE", "DB-002 draft:2"),
        ("DB-001 draft:2 --drop", "DB-002 UI-001 draft:1"),
        ("DB-001 --status BACKTRACKED --why Locks. --replacement PostgreSQL", None),
    ],
)
def test_undo_puts_everything_back(project, run, arguments, left):
    before = state(project)
    run("review", *arguments.split())
    assert state(project) != before
    assert left is None or listed(run) == left.split()
    assert "Undone" in run("review", "--undo").out
    assert state(project) == before
    assert run("restore").out == "No entry was dropped.\n"
    assert "no review to undo" in run("review", "--undo").out


def test_undo_goes_back_one_review_at_a_time(project, run):
    states = []
    for arguments in ("draft:2 --confirm", "AUTH-001 --why Redirects.", "--confirm", "AUTH-001 --drop"):
        states.append(state(project))
        run("review", *arguments.split())
    while states:
        run("review", "--undo")
        assert state(project) == states.pop()


def test_undoing_a_correction_of_a_committed_entry_leaves_nothing_pending(project, run):
    run("commit")
    run("review", "UI-001", "--why", "Wrong.")
    run("review", "UI-001", "--why", "Wrong again.")
    run("review", "--undo")
    assert [each["why"] for each in project.entries("--pending")] == ["Wrong."]
    run("review", "--undo")
    assert project.entries("--pending") == []
    assert run("show", "UI-001", "--json").json["why"] == "It is simple."


def test_what_has_changed_or_was_committed_since_is_kept_and_named(project, run):
    run("review", "--confirm", "--match", "i")
    run("commit")
    run("retire", "DB-002")
    done = run("review", "--undo", check=False)
    assert done.code == 1
    assert "DB-002 has changed since" in done.err
    assert "AUTH-001 has been committed since" in done.err
    confirmed = {each["id"]: each["confirmed"] for each in project.entries()}
    assert [confirmed[id_] for id_ in ("DB-001", "DB-002", "AUTH-001")] == [False, True, True]
    assert project.workspace().ledger.drafts.waiting() == []


def test_a_review_is_undone_only_on_its_branch(project, run):
    run("review", "--drop", "--drafts")
    project.git("switch", "-qc", "other")
    assert "no review to undo" in run("review", "--undo").out


def test_a_forgotten_entry_does_not_come_back_as_its_draft(project, run):
    run("review", "draft:2", "--confirm")
    run("forget", "AUTH-001")
    assert "no review to undo" in run("review", "--undo").out
    assert b"No deep links" not in b"".join(
        p.read_bytes() for p in project.root.glob(".git/historian/ledger*")
    )


def test_unclear_requests_change_nothing(project, run):
    before = state(project)
    for arguments, cause in [
        (["--drop"], "give a filter"),
        (["--drop", "--match", " "], "give a filter"),
        (["DB-001", "--drop", "--area", "UI"], "not both"),
        (["--area", "DB", "--why", "Same."], "Name the entry"),
        (["--undo", "DB-001"], "goes alone"),
    ]:
        assert cause in run("review", *arguments, check=False).err
    assert state(project) == before
