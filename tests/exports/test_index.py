"""The short index that agents load."""

import re

import pytest
from markdown_it import MarkdownIt

from historian.exports import index
from historian.protocols.entry import Promotion
from historian.protocols.notes import ABANDONED_PARTS
from historian.protocols.tools import RecordArguments
from tests.support.archive import Archive, entry

INDEX = "DECISION_INDEX.md"
REDIS = {"s.py": "import redis\n"}


def lasting(id="DB-001", title="Keep sessions in Redis", **fields):
    return entry(id, title, **{"why": "Workers share them.", "promotion": Promotion(promoted=True), **fields})


def lines(project):
    return [line for line in project.read(INDEX).splitlines() if line.startswith("DB-")]


@pytest.fixture
def commit(project):
    return Archive(project).commit(lasting(tags=["storage"]), files=REDIS)


def sections(project):
    _, *parts = project.read(INDEX).split("\n## ")
    return {part.partition("\n")[0]: re.findall(r"^[A-Z]+-\d+", part, re.M) for part in parts}


def test_it_lists_what_is_in_force_and_what_failed_without_promotion(project, historian, commit):
    failed = entry(
        "DB-003", "Queue in SQLite", status="BACKTRACKED", went_wrong="Locks.", revised_approach="SQS"
    )
    made = Archive(project).commit(
        entry(
            "DB-002", "Keep orders in one table", why="", alternatives=[{"name": "Shards"}], confirmed=True
        ),
        failed,
        lasting("DB-004", retired=True),
        lasting("DB-005", status="REJECTED"),
        lasting("DB-006", status="EXPLORING"),
        lasting("DB-007", replaced_by=failed.link),
        lasting("DB-008", promotion=Promotion(promoted=False)),
    )
    project.write("adr/0001-mail.md", "# Mail\n\nStatus: Accepted\n\n## Decision\n\nWe send through SES.\n")
    historian("import", "adr")
    assert "(5 entries)" in historian("export", "index").out
    assert sections(project) == {
        "In force": ["ADR-0001", "DB-001", "DB-002"],
        "Tried and failed": ["DB-003"],
        "Ruled out without trying": ["DB-005"],
    }
    assert lines(project)[:3] == [
        f"DB-001 | Keep sessions in Redis | proven | [storage] | Workers share them."
        f" | commit {commit[:7]}, unreviewed",
        "DB-002 | Keep orders in one table | active |  | no reason was recorded (rejected: Shards)"
        f" | commit {made[:7]}",
        f"DB-003 | Queue in SQLite | abandoned |  | Locks. (instead: SQS) | commit {made[:7]}, unreviewed",
    ]
    assert "We send through SES. | adr/0001-mail.md" in project.read(INDEX)


def test_a_decision_that_holds_only_in_part_says_so(project, historian):
    status = "Partially superseded by ADR-9"
    Archive(project).commit(lasting(notes=[{"heading": ABANDONED_PARTS, "text": "- Pub/sub (DB-002)."}]))
    project.write("adr/0001-mail.md", f"# Mail\n\nStatus: {status}\n\n## Decision\n\nWe send through SES.\n")
    historian("import", "adr")
    historian("export", "index")
    assert "Workers share them. (except: Pub/sub (DB-002).) |" in project.read(INDEX)
    assert f"We send through SES. (status: {status}) |" in project.read(INDEX)
    assert status in historian("why", "SES").out


def test_other_branches_personal_entries_and_what_may_not_be_committed_stay_out(project, historian, commit):
    project.git("switch", "-qc", "spike")
    Archive(project).commit(lasting("DB-002", "Use MongoDB"))
    project.git("switch", "-q", "main")
    historian("record", "Use tabs", "--global", "--why", "Habit.")
    project.workspace().writer("agent").record(RecordArguments(title="Use Vite", area="UI", why="Fast."))
    historian("config", "confirmed-only", "true")
    historian("export", "index")
    assert sections(project) == {"In force": ["DB-001"]}


def test_a_decision_leaves_when_its_code_does(project, historian, commit):
    historian("export", "index")
    project.commit("Keep them in memory", {"s.py": "store = {}\n"})
    assert "in doubt: DB-001" in historian("export", "index").err
    assert lines(project) == []


def test_again_and_in_another_clone_it_is_the_same(project, historian, commit):
    historian("export", "index")
    assert "Unchanged" in historian("export", "index").out
    clone = Archive(project).clone().project
    historian("export", "index", at=clone)
    assert clone.read(INDEX) == project.read(INDEX)


def test_the_reference_is_offered_and_added_once(project, historian, commit):
    (project.root / "CLAUDE.md").write_bytes(b"Be brief.\r\n")
    assert "--link CLAUDE.md" in historian("export", "index").err
    assert (project.root / "CLAUDE.md").read_bytes() == b"Be brief.\r\n"
    for _ in range(2):
        historian("export", "index", "--link", "CLAUDE.md")
    added = b"\r\nBefore planning a change, read the decisions in @DECISION_INDEX.md\r\n"
    assert (project.root / "CLAUDE.md").read_bytes() == b"Be brief.\r\n" + added


def test_it_warns_when_git_ignores_it(project, historian, commit):
    assert "git-ignored" not in historian("export", "index").err
    project.write(".gitignore", "DECISION_*\n")
    assert "git-ignored (.gitignore:1:DECISION_*)" in historian("export", "index").err


def test_a_persons_file_is_left_alone(project, historian, commit):
    project.write(INDEX, "Mine.\n")
    assert "left alone" in historian("export", "index", check=False).err
    assert project.read(INDEX) == "Mine.\n"


def test_a_link_does_not_choose_where_it_is_written(project, historian, commit, tmp_path):
    (project.root / INDEX).symlink_to(tmp_path / "outside")
    assert "leads out of the repository" in historian("export", "index", check=False).err
    assert not (tmp_path / "outside").exists()


def test_it_stays_short_and_keeps_the_users_choice_the_newest_and_old_dead_ends(project, historian):
    judged = Promotion(promoted=True, by="model")
    failed = entry("AUTH-001", "OAuth", status="BACKTRACKED", went_wrong="No deep links.")
    Archive(project).commit(
        failed, lasting(), *(lasting(f"DB-{n:03}", promotion=judged) for n in range(2, 501))
    )
    left = int(historian("export", "index").err.split()[0])
    text = project.read(INDEX)
    assert len(text.encode()) <= index.BUDGET
    assert text.count("\nDB-") + left == 500
    assert [f"{id_} " in text for id_ in ("AUTH-001", "DB-001", "DB-002", "DB-500")] == [
        True,
        True,
        False,
        True,
    ]


def test_words_stay_text_in_their_cell(project, historian):
    why = "x\n```\n@secret *@a* \\<img src=x> ![a](http://h/a.png) me@example.com"
    Archive(project).commit(lasting(title="a | b", why=why))
    historian("export", "index")
    page = MarkdownIt().enable("table").render(project.read(INDEX))
    assert (page.count("<td>"), "<img" in page, "<a " in page) == (6, False, False)
    assert re.findall(r"\S*@[^\s<]*", page) == ["me@example.com"]
