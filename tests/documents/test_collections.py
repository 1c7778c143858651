"""`historian import` on whole folders: what it takes for a record, the links, the counts and the judge."""

import json
import re
import shutil
import sys

import pytest

from tests.support.mod import Mod
from tests.support.scripted_anthropic import MockAnthropic, text

ITALIAN = """# 3. Coda dei lavori

## Stato

Approvata

## Decisione

Usiamo RabbitMQ per i report. Lo conosciamo già bene.

## Scelte scartate

Celery richiede troppa memoria.
"""
READING = {
    "status_quote": "Approvata",
    "status": "Accepted",
    "choice_quote": "Usiamo RabbitMQ per i report.",
    "reason_quote": "Lo conosciamo già bene.",
    "rejected": [
        {"quote": "Celery richiede troppa memoria.", "name": "Celery"},
        {"quote": "Usiamo RabbitMQ per i report.", "name": "RabbitMQ"},
        {"quote": "Kafka è troppo complesso.", "name": "Kafka"},
    ],
    "confidence": 0.9,
}


def record(title, status="Accepted", more=""):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Decision\n\nWe do as the title says.\n{more}"


def write(project, files):
    for name, content in files.items():
        project.write(f"docs/{name}", content)


def by_id(historian):
    return {each["id"]: each for each in json.loads(historian("log", "--json").out)}


def test_the_counts_add_up_and_a_second_import_adds_nothing(historian, project):
    write(
        project,
        {
            "0-work/task_01.md": "---\nstatus: completed\n---\n# Task 01: Add a table\n\n"
            "## Overview\n\nDo.\n",
            "reviews/issue_002.md": "# Calendar bug\n\nStatus: resolved\n\n## Decision\n\nValid.\n",
            "adr/0001  relay.md": record("ADR-nnn: Use a relay"),
            "adr/0002-project-templates.md": record("Offer project templates", "Proposed"),
            "adr/0003-coda.md": ITALIAN,
            "adr/README.md": "# Decisions\n\n- [Relay](0001-relay.md)\n",
            "adr/adr-template.md": record("Short name"),
            "adr/diagram.png": "PNG",
            "adr/utc/README.md": record("Store times in UTC"),
            "adr/utc/index.md": record("Store times in UTC"),
        },
    )
    (project.root / "docs/adr/0004-old.md").write_bytes("# 决策\n\n原因是团队熟悉".encode("gbk"))
    told = historian("import", "docs").err
    total, *reasons = told[told.index("11 files") :].splitlines()
    assert total == "11 files: 3 read, 1 not understood, 7 skipped."
    assert sum(int(re.search(r"\((\d+)\): .+\. For example docs/", line)[1]) for line in reasons) == 11
    assert "Skipped (2): a task, a review or the like. For example docs/0-work/task_01.md" in told
    assert "Skipped (1): not UTF-8 text." in told and "Made 4 searchable" in told
    first = by_id(historian)
    assert first["ADR-0001"]["title"] == "Use a relay" and len(first) == 4
    again = historian("import", "docs").err
    assert "4 had been imported before." in again and "Made" not in again and by_id(historian) == first


def test_what_is_not_understood_is_found_but_never_told_as_a_ruling(historian, project):
    unclear = record("Use RabbitMQ instead of Celery", "Marinating", "\n## Rejected\n\n- Celery\n")
    write(project, {"adr/0001-queue.md": unclear})
    historian("import", "docs/adr")
    entry = by_id(historian)["ADR-0001"]
    assert (entry["understood"], entry["retired"], entry["alternatives"]) == (False, False, [])
    answer = historian("why", "rabbitmq").out
    assert "UNKNOWN" in answer and "(not understood)" in answer and "Marinating" in answer
    assert "~~" not in historian("log").out
    assert historian("log", "--open").out == historian("log", "--status", "EXPLORING").out == ""
    advisor = project.workspace().advisor
    told = [advisor.on_prompt("s", "Let's use Celery instead of RabbitMQ"), advisor.briefing("s")]
    assert "ADR-0001" not in repr(told)
    write(project, {"adr/0001-queue.md": unclear.replace("Marinating", "Accepted")})
    assert by_id(historian)["ADR-0001"]["understood"]
    assert "ADR-0001" in repr(
        project.workspace().advisor.on_prompt("t", "Let's use Celery instead of RabbitMQ")
    )


@pytest.mark.parametrize(
    ("status", "is_replaced"),
    [
        ("Accepted\n\nSupersedes ADR-1", True),
        ("Accepted\n\nSupersedes [the old one](../0001-direct.html)", True),
        ("Accepted\n\nSupersedes `_0001 Direct`", True),
        ("Proposed\n\nSupersedes ADR-1", False),
        ("Rejected\n\nSupersedes ADR-1", False),
        ("Accepted\n\nSupersedes the retry rule of ADR-1", False),
        ("Accepted\n\nSupersedes rule 2 of ADR-1", False),
        ("Accepted\n\nSupersedes ADR-1 for newsletters", False),
        ("Accepted\n\nSupersedes ADR-1 (in part)", False),
        ("Accepted\n\nSupersedes: none (extends ADR-1)", False),
        ("Accepted\n\nSupersedes https://example.com/shop/pull/1", False),
    ],
)
def test_only_a_record_in_force_replaces_another_and_only_in_whole(historian, project, status, is_replaced):
    write(
        project, {"adr/0001-direct.md": record("Direct"), "adr/0002-relay/index.md": record("Relay", status)}
    )
    historian("import", "docs/adr")
    assert bool(by_id(historian)["ADR-0001"]["replaced_by"]) == is_replaced


def test_an_index_of_lines_and_its_records_are_one_set_in_either_order(historian, project):
    index = (
        "# Project Decisions (proven)\n\n# Details: decisions/AD-NNN.md\n\n"
        "AD-002 | Use a relay | proven | [mail, ops] | it never loses mail | mail\n"
        "AD-003 | Sign all mail | proven | [mail] | fewer blocks | mail\n"
    )
    old = "---\ntitle: Direct\nstatus: superseded\nsuperseded_by: AD-002\n---\n## Decision\n\nDirectly.\n"
    write(
        project,
        {"DECISIONS.md": index, "decisions/AD-001.md": old, "decisions/AD-002.md": record("Use a relay")},
    )
    historian("import", "docs/DECISIONS.md")
    assert sorted(by_id(historian)) == ["ADR-0002", "ADR-0003"]
    historian("import", "docs/decisions")
    found = by_id(historian)
    assert len(found) == 3 and found["ADR-0001"]["replaced_by"]["id"] == "ADR-0002"
    assert (found["ADR-0002"]["why"], found["ADR-0002"]["tags"]) == ("it never loses mail", ["mail", "ops"])


def test_a_proposals_status_follows_the_file_beside_it(historian, project):
    proposal = "# Relay\n\n## Summary\n\nSend mail through a relay.\n\n## Motivation\n\nIt gets lost.\n"
    write(
        project, {"geps/0007-relay/README.md": proposal, "geps/0007-relay/gep.yaml": "status: provisional\n"}
    )
    historian("import", "docs/geps/0007-relay/README.md")
    assert by_id(historian)["ADR-0007"]["status"] == "EXPLORING"
    write(project, {"geps/0007-relay/gep.yaml": "status: withdrawn\n"})
    assert by_id(historian)["ADR-0007"]["status"] == "REJECTED"


def test_a_terminal_without_a_titles_characters_does_not_stop_the_import(project, monkeypatch):
    write(project, {"adr/0001-mail.md": record("メールの送信")})
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert "1 read" in project.run(sys.executable, "-m", "historian", "import", "docs/adr").stderr


def test_a_record_about_templates_is_no_template(historian, project):
    write(
        project, {f"adr/{name}.md": record(name) for name in ("mail-templates", "template", "xxxx-template")}
    )
    historian("import", "docs/adr")
    assert [each["title"] for each in by_id(historian).values()] == ["mail-templates"]


def test_a_guide_among_the_records_gives_no_decision(historian, project):
    guide = "# Working with ADRs\n\n## Creating one\n\nCopy the template.\n\n## Review\n\n- Ask two people\n"
    write(project, {"adr/0001-record-architecture-decisions.md": record("1. Record architecture decisions")})
    write(project, {"adr/working-with.md": guide})
    historian("import", "docs/adr")
    assert [each["title"] for each in by_id(historian).values()] == ["Record architecture decisions"]


def assert_judged(entry):
    assert (entry["status"], entry["understood"], entry["author"]) == ("ACTIVE", True, "model")
    assert (entry["decided"], entry["why"]) == (READING["choice_quote"], READING["reason_quote"])
    assert [each["name"] for each in entry["alternatives"]] == ["Celery"]


def test_a_judge_with_a_key_reads_only_the_rest_once_and_again_after_an_edit(project, monkeypatch):
    secret = "\nIl server è amqp://app:hunter2hunter2@mq/\n"
    write(project, {"adr/0001-relay.md": record("Use a relay"), "adr/0003-coda.md": ITALIAN + secret})
    with MockAnthropic([[text(json.dumps(READING))]] * 2) as model:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        project.historian("config", "judge", "anthropic")
        project.historian("config", "base-url", model.url)
        project.historian("import", "--dry-run", "docs/adr")
        assert not model.requests
        told = project.historian("import", "docs/adr").stderr
        project.historian("import", "docs/adr")
        (request,) = map(json.dumps, model.requests)
    assert "hunter2" not in request and "Use a relay" not in request
    assert "2 read, 0 not understood" in told and "1 read by the judge" in told
    assert_judged({each["id"]: each for each in project.entries()}["ADR-0003"])
    write(project, {"adr/0003-coda.md": ITALIAN.replace("Approvata", "Rifiutata")})
    assert not {each["id"]: each for each in project.entries()}["ADR-0003"]["understood"]


@pytest.mark.parametrize(
    "change",
    [
        {"status_quote": "Accettata da tutto il team"},
        {"choice_quote": "We use RabbitMQ for reports."},
        {"status": "unclear"},
        {"confidence": 0.4},
    ],
)
def test_a_reading_without_its_quotes_changes_nothing(project, change):
    write(project, {"adr/0003-coda.md": ITALIAN})
    project.historian("import", "docs/adr")
    ticket = re.search(r"ticket (\S+),", project.historian("catch-up", "--next").stdout)[1]
    assert (
        "Still not understood"
        in project.historian("catch-up", "--answer", ticket, input=json.dumps(READING | change)).stdout
    )
    assert [each["understood"] for each in project.entries()] == [False]
    assert "ticket" not in project.historian("catch-up", "--next").stdout


def test_the_client_judge_reads_them_when_it_catches_up(wired):
    write(wired, {"adr/0003-coda.md": ITALIAN})
    mod = Mod(wired)
    assert "historian catch-up" in wired.historian("import", "docs/adr").stderr
    assert "1 document not yet understood" in wired.historian("catch-up", "--plan=").stdout
    mod.drain(json.dumps(READING), lane="past")
    assert_judged(*wired.entries())


@pytest.mark.parametrize(
    ("case", "standings"),
    [
        ("superseded-na", ["in force", "in force"]),
        ("status-words", ["retired", "proposed", "superseded", "in force", "rejected"]),
        ("tasks-as-decisions", ["in force"]),
        ("other-language", ["rejected", "in force"]),
        ("folder-refused", ["proposed", "in force", "in force"]),
        ("peer-files", ["superseded", "in force", "in force"]),
    ],
)
def test_shapes_of_real_collections(historian, project, shared, case, standings):
    shutil.copytree(shared / "cases/documents" / case, project.root / "kept")
    found = json.loads(historian("import", "--json", "kept").out)
    assert [each["standing"] for each in found] == standings, found


def test_a_wrong_folder_is_answered_with_the_right_one(historian, project):
    project.commit(
        "Decide", {"docs/decisions/0001-mail.md": "# Mail\n\nStatus: Accepted\n\n## Decision\n\nUse SES.\n"}
    )
    said = historian("import", "docs/adr").err
    assert "docs/adr does not exist" in said and "docs/decisions" in said
