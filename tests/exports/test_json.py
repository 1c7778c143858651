"""The JSON export and its way back, and per-scope JSON."""

import json

import pytest

from historian.protocols.entry import Alternative, Entry, Link, Note, Option, Promotion
from tests.support.archive import Archive, entry
from tests.support.project import Project

EVERYTHING = {
    **dict.fromkeys(("question", "waiting_on", "session", "turn", "source"), "One line, naïve 日本語"),
    **dict.fromkeys(("context", "decided", "why", "went_wrong"), 'Two "lines",\n\n    and `code`.'),
    **dict.fromkeys(("revised_approach", "lessons", "current_thinking"), "- a\n- b"),
    **dict.fromkeys(("open_questions", "tags", "files", "constraints", "despite"), ("a", "b")),
    **dict.fromkeys(("replaces", "replaced_by"), Link(id="X-001", key="abc")),
    "status": "REJECTED",
    "alternatives": [Alternative(name="A", reason="No.")],
    "options": [Option(name="B", detail="d", pros="p", cons="c")],
    "notes": [Note(heading="H", text="T")],
    "type": "library",
    "asked_as": ["Why this, | and not that?"],
    "confidence": 0.5,
    "origin": "judge",
    "describes": "a" * 40,
    "parent": "def",
    "author": "model",
    "confirmed": True,
    "retired": True,
    "promotion": Promotion(promoted=True, reason="R"),
    "extra": [("later", "field")],
}
NODE = {
    "id": "ui-007",
    "scope": "UI",
    "decision": "Draw charts as SVG",
    "status": "active",
    "rationale": "They print well.",
    "constraints": ["No canvas"],
    "createdAt": "2024-03-20T12:00:00Z",
}


@pytest.fixture
def other(tmp_path):
    return Project.create(tmp_path / "other")


def scope_file(project, *nodes, name="ui.json", encoding="utf-8"):
    path = project.root.parent / "nodes" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"scope": "UI", "decisions": nodes}), encoding=encoding)
    return path


def stored(project):
    return {each.entry.id: each.entry for each in Archive(project).history().records()}


@pytest.mark.parametrize("form", [["--to", "out.json"], ["--by-area", "--to", "out"]])
def test_every_field_and_revision_comes_back(project, historian, other, form):
    archive, full = Archive(project), entry("DB-001", "Full", **EVERYTHING)
    assert full.model_fields_set | {"timestamp", "key", "revision", "revised"} == set(Entry.model_fields)
    archive.commit(first := entry(why="No passwords."))
    archive.commit(first.revise("user", why="No resets."))
    archive.pend(full)
    historian("export", "json", *form)
    for _ in range(2):
        historian("import", project.root / form[-1], at=other)
        assert historian("export", "json", at=other).out == historian("export", "json").out
    assert stored(other)["DB-001"] == full
    assert [each.entry.why for each in Archive(other).history().life(first.key)] == [
        "No passwords.",
        "No resets.",
    ]


def test_an_old_export_sets_nothing_back(project, historian):
    Archive(project).commit(entry(why="Old."))
    historian("export", "json", "--to", "out.json")
    assert "Unchanged" in historian("export", "json", "--to", "out.json").out
    historian("review", "AUTH-001", "--why", "New.")
    assert historian("import", "--json", "out.json").json == []
    assert stored(project)["AUTH-001"].why == "New."


def test_what_was_forgotten_leaves_the_export_and_does_not_come_back(project, historian):
    Archive(project).pend(entry())
    historian("export", "json", "--to", "old.json")
    historian("export", "json", "--by-area", "--to", "out")
    historian("forget", "AUTH-001")
    historian("export", "json", "--by-area", "--to", "out")
    assert json.loads(project.read("out/auth.json"))["entries"] == []
    historian("import", "old.json")
    assert stored(project) == {}


def test_another_file_is_not_written_over(project, historian):
    project.write("package.json", "{}")
    assert "left alone" in historian("export", "json", "--to", "package.json", check=False).err
    assert project.read("package.json") == "{}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"historian_export": 1,\n"entries": [', "not JSON"),
        ('{"historian_export": "1", "entries": []}', "the format's number"),
        ('{"historian_export": 2, "entries": []}', "newer Historian"),
        ('{"historian_export": 1, "entries": [{"id": "A-1", "title": "T"}]}', "lacks its key"),
        ('{"scope": "UI", "decisions": [{"id": "ui-001"}]}', "decision"),
        ('{"scope": "UI", "decisions": [{"decision": "D", "status": "maybe"}]}', "status"),
        ('{"scope": "UI", "decisions": [{"decision": "D", "decision": "E"}]}', "twice"),
    ],
)
def test_one_bad_file_is_named_and_nothing_is_stored(project, historian, text, cause):
    folder = scope_file(project, NODE).parent
    (folder / "z.json").write_text(text)
    said = historian("import", folder, check=False).err
    assert "z.json" in said
    assert cause in said
    assert stored(project) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_folder_of_scopes(project, historian, encoding):
    bare = {"id": "ui-008", "scope": "UI", "decision": "No modals", "status": "deprecated", "rationale": None}
    folder = scope_file(project, NODE, bare, encoding=encoding).parent
    (folder / "vectors.json").write_text('{"ui-007": {"vector": [0.1]}}')
    assert len(historian("import", "--dry-run", "--json", folder).json) == 2
    assert stored(project) == {}
    historian("import", folder)
    charts, modals = (stored(project)[id_] for id_ in ("UI-007", "UI-008"))
    assert (charts.title, charts.why, charts.constraints) == (
        NODE["decision"],
        NODE["rationale"],
        ("No canvas",),
    )
    assert charts.timestamp.startswith("2024-03-2")
    assert (charts.retired, modals.retired, modals.why) == (False, True, "")
    assert historian("import", "--json", folder).json == []


def test_a_changed_scope_is_followed_until_the_entry_is_changed_here(project, historian):
    historian("import", scope_file(project, NODE))
    historian("import", scope_file(project, NODE | {"rationale": "They scale."}))
    assert stored(project)["UI-007"].why == "They scale."
    historian("review", "UI-007", "--why", "Ours.")
    historian("import", scope_file(project, NODE | {"rationale": "Theirs."}))
    assert stored(project)["UI-007"].why == "Ours."


def test_an_id_that_is_taken_gives_way_and_a_secret_is_redacted(project, historian):
    secret = "hunter2" + "Zq81xLp0"
    Archive(project).commit(entry("UI-007", "Dark mode"))
    historian("import", scope_file(project, NODE | {"rationale": f"See postgres://app:{secret}@db/app"}))
    assert {id_: each.title for id_, each in stored(project).items()} == {
        "UI-007": "Dark mode",
        "UI-008": NODE["decision"],
    }
    assert secret not in historian("export", "json").out


def test_an_import_says_what_it_stored_or_that_all_was_known(project, historian):
    folder = scope_file(project, NODE)
    assert "Stored 1 as pending" in historian("import", folder).err
    assert "known already" in historian("import", folder).err
