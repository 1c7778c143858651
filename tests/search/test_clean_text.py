"""No secret, invisible character or path of this machine is stored, and none that git holds is passed on."""

import json
import sqlite3
from contextlib import closing

import pytest

from historian.advice.briefing import brief
from historian.git.local_paths import LocalPaths
from historian.mcp import tools
from historian.protocols.commit_section import render_section
from historian.protocols.entry import Alternative, Note, Promotion
from historian.protocols.log_format import render_log
from historian.protocols.proposal import Proposal
from historian.search.copies import is_summary
from historian.search.teammates import teammates_of
from historian.storage.ledger import Owner
from historian.team import outbox
from historian.team.replica import with_replica
from tests.support import past_sessions, team_copy
from tests.support.archive import entry

TOKEN = "ghp_" + "a1B2" * 9
HIDDEN = "".join(chr(0xE0000 + ord(letter)) for letter in "hidden words")
LOGIN = "sqlcmd -U sa -P Zq7madeUp03"


def unclean(project, **fields):
    text = f"Kafka{HIDDEN} {TOKEN[:9]}\u200b{TOKEN[9:]} in {project.root}/queue.py by {LOGIN}"
    names = ("title", "question", "context", "decided", "why", "lessons", "waiting_on", "session", "origin")
    return entry(
        **dict.fromkeys(names, text),
        **dict.fromkeys(("files", "constraints", "open_questions"), (text,)),
        alternatives=(Alternative(name=text, reason=text),),
        notes=(Note(heading=text, text=text),),
        promotion=Promotion(promoted=True, reason=text),
        extra=(("ticket", text), ("password", "Zq7madeUp04")),
        source=f"{project.root.parent}/elsewhere/s.jsonl",
        **fields,
    )


def assert_clean(project, text):
    assert "Kafka" in text
    for leak in ("a1B2", "madeUp", HIDDEN[0], "udb40", "\u200b", str(project.root.parent)):
        assert leak not in text


def commit_as_typed(archive, each):
    log = render_log([each]).replace("| check: ", "| check: 0")
    archive.project.commit("Work", {"DECISIONS.md": log})


def store_unchanged(project, each):
    """As a release without the gate stored it."""
    workspace = project.workspace()
    workspace.ledger.add(each, Owner.here(workspace.repository))
    workspace.ledger.db.execute("UPDATE revisions SET body = ?", (each.model_dump_json(),))


ARRIVALS = {
    "committed": lambda archive, each: archive.commit(each, message=f"Use {TOKEN}{HIDDEN}"),
    "typed and committed": commit_as_typed,
    "in a message": lambda archive, each: archive.project.commit(
        f"Work\n\n{render_section([each])}", {"a": ""}
    ),
    "pending": lambda archive, each: archive.pend(each),
    "pending from before": lambda archive, each: store_unchanged(archive.project, each),
}


@pytest.mark.parametrize("arrival", ARRIVALS)
def test_every_way_out_is_clean(archive, project, historian, arrival):
    ARRIVALS[arrival](archive, unclean(project, confirmed=True))
    for command in (["log"], ["why", "kafka"], ["show", "AUTH-001"]):
        assert_clean(project, historian(*command).out)
        assert_clean(project, historian(*command, "--json").out)
    assert_clean(project, historian("export", "json").out)
    historian("export", "html")
    site = project.root.glob("historian-site/*/*.js")
    assert_clean(project, "".join(path.read_text() for path in site))

    workspace = project.workspace()
    assert_clean(
        project,
        brief(workspace.repository, workspace.ledger, workspace.history, workspace.proofs, set()).text,
    )
    assert_clean(project, tools.get(workspace, tools.Get(id="AUTH-001")))
    assert_clean(project, tools.search(workspace, tools.Search(query="kafka")))
    (change,) = with_replica(
        workspace.repository,
        lambda replica: outbox.gather(workspace.repository, workspace.ledger, workspace.history, replica),
    ).changes
    assert_clean(project, change.body)
    if arrival != "in a message":  # a summary does not say that it was promoted
        historian("export", "adr")
        (record,) = project.root.glob("docs/decisions/*.md")
        assert_clean(project, record.name + record.read_text())


@pytest.mark.parametrize(
    "fields",
    [
        {"why": "password: swordfishes"},
        {"why": "It ends in\n--- sqlplus app/swordfishes"},
        {"constraints": ("Keep DB_PASSWORD=sword|fishes",)},
        {"extra": (("password", "swordfishes"),)},
        {"key": "ghp_swordfishes" + "a1B2" * 6},
    ],
)
def test_the_layout_of_the_log_hides_no_secret(archive, fields):
    archive.commit(entry(**fields))
    assert "fishes" not in archive.history().get("AUTH-001").model_dump_json()


def test_a_cleaned_summary_is_still_known_as_one(archive, project):
    ARRIVALS["in a message"](archive, unclean(project))
    assert is_summary(archive.history().get("AUTH-001").entry)


def test_what_cannot_be_read_is_not_quoted_unclean(project, historian):
    project.commit("Work", {"DECISIONS.md": f"[DECISION] A-001 | {TOKEN} | 2026-01-01 10:00\nKafka\n"})
    told = historian("log").err
    assert "cannot be read" in told and "a1B2" not in told


def test_an_index_from_before_the_gate_is_rebuilt(archive, project, historian):
    archive.commit(each := unclean(project))
    archive.history()
    with closing(sqlite3.connect(project.workspace().repository.state_dir / "index.db")) as db, db:
        db.execute("UPDATE copies SET body = ?", (each.model_dump_json(),))
        db.execute("PRAGMA user_version = 1")
    assert_clean(project, historian("show", "AUTH-001").out)


def test_the_ledger_and_the_drafts_store_nothing_unclean(archive, project):
    archive.pend(unclean(project))
    workspace = project.workspace()
    assert_clean(project, workspace.ledger.db.execute("SELECT body FROM revisions").fetchone()[0])
    draft = Proposal(title=f"Kafka{HIDDEN}", quotes=(LOGIN,))
    workspace.ledger.drafts.add(draft, "new")
    assert_clean(project, workspace.ledger.drafts.db.execute("SELECT body FROM drafts").fetchone()[0])
    workspace.ledger.drafts.db.execute("UPDATE drafts SET body = ?", (draft.model_dump_json(),))
    assert_clean(project, workspace.ledger.drafts.waiting()[0].proposal.model_dump_json())


def test_a_teammates_text_is_clean(project):
    team_copy.receive(project, entry(title="Kafka PLACE"), author=f"Dev{HIDDEN} {TOKEN}")
    workspace = project.workspace()
    query = "UPDATE revisions SET body = replace(body, 'PLACE', ?)"
    with_replica(workspace.repository, lambda replica: replica.db.execute(query, (f"{HIDDEN}{LOGIN}",)))
    (shared,) = teammates_of(workspace.repository).records()
    assert_clean(project, shared.entry.title + shared.author)


def test_a_document_outside_is_found_here_and_only_named_elsewhere(project, historian):
    document = project.root.parent / "adr/0001-kafka.md"
    document.parent.mkdir()
    document.write_text(f"# Use Kafka\n\n## Status\n\nAccepted\n\n## Decision\n\nSee {project.root}/a.py.\n")
    historian("import", str(document.parent))
    assert str(document) in historian("show", "ADR-0001").out
    assert_clean(project, historian("export", "json").out)
    historian("export", "html")
    assert_clean(project, "".join(path.read_text() for path in project.root.glob("historian-site/*/*.js")))
    historian("retire", "ADR-0001")
    (stored,) = project.workspace().ledger.pending()
    assert (stored.entry.source, stored.entry.decided) == ("0001-kafka.md", "See a.py.")


@pytest.mark.parametrize("folder", ["{home}/.claude/projects/{dashed}", "{outside}/logs", "{root}/{dashed}"])
def test_an_imported_turn_opens_though_only_its_files_name_is_kept(project, private_home, historian, folder):
    dashed = str(project.root).replace("/", "-").replace("_", "-")
    places = {"home": private_home, "outside": project.root.parent, "root": project.root, "dashed": dashed}
    transcript = project.root / folder.format(**places) / "s.jsonl"
    transcript.parent.mkdir(parents=True)
    past_sessions.claude_code(transcript)
    historian("import", str(transcript))
    historian("review", "draft:1", "--confirm", "--title", "Redis cache")
    (found,) = json.loads(historian("log", "--json").out)
    historian("review", found["id"], "--why", "It was too slow.")
    assert found["source"] == "s.jsonl"
    assert past_sessions.PROMPT in historian("show", found["id"], "--source").out


def test_a_turn_opens_in_another_clone_on_the_same_machine(archive, private_home, historian):
    transcript = private_home / ".claude/projects/-srv-other-clone/s.jsonl"
    transcript.parent.mkdir(parents=True)
    past_sessions.claude_code(transcript)
    historian("import", str(transcript))
    draft = archive.project.workspace().ledger.drafts.waiting()[0].proposal
    archive.commit(entry(source=draft.source, session=draft.session, turn=draft.turn))
    assert past_sessions.PROMPT in historian("show", "AUTH-001", "--source").out


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See {root}/src/a.py:12 and `{root}/.env`.", "See src/a.py:12 and `.env`."),
        ("cd {root} && ls {root}/", "cd ./ && ls ./"),
        ("**{root}/a.py**, file://{root}/b.py, cc -I{root}/include", "**a.py**, b.py, cc -Iinclude"),
        ("PATH=/bin:{home}/bin, {home}/.config/a and {home}.", "PATH=/bin:~/bin, ~/.config/a and ~."),
        ("{home}/.claude/projects/{dashed}-web/s.jsonl", "~/.claude/projects/…/s.jsonl"),
        ("{linked}/a.py and {tree}/b.py", "a.py and b.py"),
        ("/etc/hosts, /api/users, {home}2/a and https://example.com{home}/a", None),
    ],
)
def test_a_path_of_this_machine_is_made_relative(project, private_home, monkeypatch, text, expected):
    linked, tree = project.root.with_name("link"), project.root.with_name("tree")
    linked.symlink_to(project.root)
    project.git("worktree", "add", "-q", str(tree))
    monkeypatch.setenv("PWD", str(linked))
    dashed = str(project.root).replace("/", "-").replace("_", "-")
    text = text.format(root=project.root, home=private_home, dashed=dashed, linked=linked, tree=tree)
    clean = project.workspace().ledger.paths.clean
    assert clean(text) == clean(clean(text)) == (expected or text)


@pytest.mark.parametrize("home", ["/", "/root"])
def test_a_home_at_the_top_harms_no_other_text(monkeypatch, home):
    monkeypatch.setenv("HOME", home)
    text = "Run serve -root /srv/root, <root></root>, http://root:80/ and /rooted"
    assert LocalPaths().clean(text) == text
