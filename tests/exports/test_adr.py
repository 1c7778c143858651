"""ADR files, and what the real log4brains reads in them."""

import json

import pytest

from historian.protocols.entry import Alternative, Promotion
from tests.support.archive import Archive, entry
from tests.support.claude import installed_tool

FOLDER = "docs/decisions"
FIRST = f"{FOLDER}/0001-keep-sessions-in-redis.md"


def lasting(id="DB-001", title="Keep sessions in Redis", **fields):
    said = {
        "context": "There are four workers.",
        "why": "They share sessions.",
        "alternatives": [Alternative(name="Memcached", reason="It forgets.")],
        "constraints": ["Set an expiry on each key"],
        "tags": ["storage"],
        "timestamp": "2024-03-20 10:00",
        "promotion": Promotion(promoted=True),
    }
    return entry(id, title, **said | fields)


def names(project, folder=FOLDER):
    return sorted(path.name for path in (project.root / folder).iterdir())


@pytest.fixture
def archive(project):
    return Archive(project)


def supersede(archive, old):
    new = lasting("DB-002", "Sign cookies", replaces=old.link, promotion=None, timestamp="2024-06-01 09:00")
    archive.commit(old.revise("user", replaced_by=new.link), new)


def test_a_promoted_decision_has_every_part(project, archive, historian):
    commit = archive.commit(lasting(), entry(), files={"s.py": "import redis\n"})
    historian("export", "adr")
    assert names(project) == ["0001-keep-sessions-in-redis.md"]
    for part in (
        "## Context and Problem Statement\n\nThere are four workers.",
        'Chosen option: "Keep sessions in Redis", because they share sessions.',
        "### Memcached\n\nIt forgets.",
        "### Consequences\n\n- Set an expiry on each key",
        f"## Reconciliation\n\nProven: commit {commit[:7]}",
    ):
        assert part in project.read(FIRST)
    assert "1 unchanged" in historian("export", "adr").out
    clone = archive.clone().project
    historian("export", "adr", at=clone)
    assert clone.read(FIRST) == project.read(FIRST)


def test_superseded_records_link_both_ways(project, archive, historian):
    archive.commit(old := lasting())
    historian("export", "adr")
    supersede(archive, old)
    historian("export", "adr")
    assert "Status: superseded by [0002-sign-cookies](0002-sign-cookies.md)" in project.read(FIRST)
    assert "Supersedes [0001-keep-sessions-in-redis](" in project.read(f"{FOLDER}/0002-sign-cookies.md")


def test_numbers_of_deleted_files_and_other_branches_are_not_used_again(project, archive, historian):
    project.commit("Ours", {"docs/adr/0001-a.md": "# A\n", "docs/adr/0002-b.md": "# B\n"})
    project.git("switch", "-qc", "side")
    project.commit("Theirs", {"docs/adr/0003-c.md": "# C\n"})
    project.git("switch", "-q", "main")
    project.git("rm", "-q", "docs/adr/0002-b.md")
    archive.commit(lasting())
    historian("export", "adr")
    assert names(project, "docs/adr") == ["0001-a.md", "0004-keep-sessions-in-redis.md"]


def test_a_dropped_entry_loses_its_file_but_keeps_its_number(project, archive, historian):
    archive.pend(lasting())
    historian("export", "adr")
    historian("review", "DB-001", "--drop")
    archive.pend(lasting("DB-002", "Sign cookies"))
    historian("export", "adr")
    assert names(project) == ["0002-sign-cookies.md"]


@pytest.mark.parametrize("edit", [lambda text: text.replace("four", "five"), lambda _: "# Rewritten\n"])
def test_a_persons_edit_is_kept(project, archive, historian, edit):
    archive.commit(lasting())
    historian("export", "adr")
    project.write(FIRST, edited := edit(project.read(FIRST)))
    historian("review", "DB-001", "--why", "It is quick.")
    assert "a person has edited" in historian("export", "adr").err
    assert (project.read(FIRST), len(names(project))) == (edited, 1)


def test_line_ends_are_no_edit_and_a_new_title_keeps_the_file(project, archive, historian):
    archive.commit(lasting())
    historian("export", "adr")
    (project.root / FIRST).write_text(project.read(FIRST), newline="\r\n")
    historian("review", "DB-001", "--title", "Share sessions")
    historian("export", "adr")
    assert project.read(FIRST).startswith("# Share sessions\n")


def test_words_make_no_markup(project, archive, historian):
    archive.commit(lasting(context="<img src=x> [a](b)\n# Heading\nimport fs from 'fs'"))
    historian("export", "adr")
    assert "\\<img src=x> \\[a\\](b)\n\\# Heading\n&#105;mport" in project.read(FIRST)


@pytest.mark.slow
def test_log4brains_reads_titles_and_statuses(project, archive, historian):
    log4brains = installed_tool("log4brains")
    rejected = lasting("DB-003", "Use <T> & *stars*", status="REJECTED", timestamp="2024-04-01 08:00")
    archive.commit(old := lasting(), rejected)
    supersede(archive, old)
    historian("export", "adr")
    project.write(".log4brains.yml", json.dumps({"project": {"name": "P", "tz": "UTC", "adrFolder": FOLDER}}))
    listed = project.run(log4brains, "adr", "list", "--raw").stdout.splitlines()
    assert sorted(line.split(",")[:4] for line in listed if line) == [
        ["0001-keep-sessions-in-redis", "SUPERSEDED", "", "Keep sessions in Redis"],
        ["0002-use-t-stars", "REJECTED", "", "Use <T> & *stars*"],
        ["0003-sign-cookies", "ACCEPTED", "", "Sign cookies"],
    ]


def test_an_exported_record_is_not_imported_as_a_second_entry(project, archive, historian):
    archive.commit(lasting())
    historian("export", "adr")
    assert "known already" in historian("import", FOLDER).err
    theirs = (project.root / FIRST).read_text().replace("key: ", "key: 0").replace("Redis", "Valkey")
    (project.root / FOLDER / "0002-valkey.md").write_text(theirs)
    assert "Made 1 searchable" in historian("import", FOLDER).err
    assert sorted(each["id"] for each in historian("log", "--json").json) == ["ADR-0002", "DB-001"]
