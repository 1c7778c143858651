"""What only the served view does: live entries, answers, source turns and teammates."""

import json

import pytest

from historian.protocols.proposal import Proposal
from tests.support.archive import entry
from tests.support.team_copy import receive
from tests.view.viewer import search, settled, sign_in_story, texts, visit

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect


def test_entries_appear_live_and_move_to_their_commit(page, project, serve):
    project.historian("init", "--client", "claude-code")
    visit(page, serve(project).url)
    project.historian("record", "Use SQLite", "--area", "DB", "--why", "One file.")
    expect(page.locator(".commit.pending")).to_contain_text("One file.")

    project.write("DECISIONS.md", project.read("DECISIONS.md").replace("One file.", "No server."))
    expect(page.locator(".commit.pending")).to_contain_text("No server.")

    visit(page, page.url.partition("#")[0], "entry/DB-001").keyboard.press("c")
    page.fill("[name=why]", "It ships with Python.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#toast span")).to_have_text("Corrected DB-001.")
    assert "It ships with Python." in project.read("DECISIONS.md")

    page.keyboard.press("t")
    project.commit("Add storage", {"db.py": "import sqlite3\n"})
    expect(page.locator(".commit h2")).to_have_text(["Add storage"])


def test_evidence_and_a_decision_whose_code_is_gone(page, archive, serve):
    chosen = entry("DB-001", "Use sqlite3", decided="Use `sqlite3`.", why="No server.", files=("db.py",))
    archive.commit(chosen, files={"db.py": "import sqlite3\n"})
    viewer = serve(archive.project)
    visit(page, viewer.url, "entry/DB-001")
    expect(page.locator("section:has(h2:text-is('Evidence'))")).to_contain_text("Proven by the code")

    archive.git("rm", "-q", "db.py")
    archive.git("commit", "-qm", "Remove storage")
    page.reload()
    expect(page.locator("#waiting")).to_have_text("1")
    page.click("#to-review")
    expect(page.locator(".item")).to_contain_text("Its code is gone")
    page.click("text=Retire it")
    expect(page.locator(".empty")).to_be_visible()
    assert archive.history().get("DB-001").entry.retired


def test_an_early_search_fills_in_by_itself(page, archive, serve):
    archive.commit(*(entry(f"DB-{n:03}", "Pigeon mail" if n % 2 else "Fax") for n in range(1, 401)))
    visit(page, serve(archive.project).url, "?q=pigeon")
    expect(page.locator("h1")).to_have_text("200 of 400 decisions")


def test_the_source_turn(page, project, serve):
    decision = {"title": "Queue jobs in PostgreSQL", "area": "DB", "why": "One service fewer."}
    events = [
        {"type": "prompt", "text": "Add a <b>job</b> queue"},
        {"type": "decision", "decision": decision},
        {"type": "turn_end", "text": "The queue is in place."},
    ]
    project.historian("init", "--client", "claude-code")
    project.historian("start")
    project.historian("emit", input="\n".join(map(json.dumps, events)))
    project.wait_until_idle()
    visit(page, serve(project).url, "entry/DB-001").click("text=Show the conversation")
    expect(page.locator(".turn dd")).to_have_text(["Add a <b>job</b> queue", "The queue is in place."])
    page.reload()
    expect(page.locator(".turn dd")).to_have_count(2)


def test_teammates_decisions_are_marked_and_read_only(page, archive, serve):
    archive.commit(entry(title="Ours"))
    url = serve(archive.project).url
    visit(page, url)
    receive(archive.project, entry(title="Theirs", why="Shared."), "acme/api", "Dev Two")
    expect(page.locator(".commit.team header")).to_have_text("From acme/apiDev Two")
    assert search(page, "repo:acme/api") == ["AUTH-001"]

    page.click(".card h3 a")
    assert texts(settled(page), "h1, .headline .teammate") == ["acme/api · Dev Two", "Theirs"]
    assert not page.locator(".verdicts").count()
    page.click(".back")
    assert texts(settled(page), ".trail strong") == ["Theirs"]
    assert texts(visit(page, url, "map"), ".topic h2") == ["AUTH", "AUTH"]


def test_a_question_gets_the_answers_of_why(page, archive, serve):
    sign_in_story(archive)
    question = "why didn't OAuth redirects suit our customers?"
    ids = [each["id"] for each in json.loads(archive.project.historian("why", "--json", question).stdout)]
    visit(page, serve(archive.project).url).fill("#search", question)
    expect(page.locator(".answers small")).to_have_text(ids)
    assert ids[0] == "AUTH-001"
    page.fill("#search", f"{question} status:active")
    expect(page.locator(".answers small")).to_have_text(["AUTH-002"])


def test_the_answers_follow_a_change_to_an_entry(page, archive, serve):
    first = entry("DB-001", "Keep sessions in SQLite", why="One file.")
    archive.pend(first)
    visit(page, serve(archive.project).url).fill("#search", "why do we keep sessions in SQLite?")
    expect(page.locator(".answers")).to_contain_text("One file.")
    archive.pend(first.revise("user", why="No server."))
    expect(page.locator(".answers")).to_contain_text("No server.")


def test_a_question_is_also_answered_by_a_draft_an_id_or_a_line_of_code(page, archive, serve):
    archive.commit(entry("UI-001", "Tabs"), files={"ui/bar.js": "let shown;\n"})
    drafts = archive.project.workspace().ledger.drafts
    drafts.add(Proposal(title="Noise"), "a")
    drafts.add(Proposal(title="Queue jobs in PostgreSQL", why="One service fewer."), "b")
    visit(page, serve(archive.project).url)
    for question in ("ui-1", "ui/bar.js:1"):
        search(page, question)
        expect(page.locator(".answers small")).to_have_text(["UI-001"])
    search(page, "why do background jobs wait in PostgreSQL?")
    page.click(".answers a")
    assert texts(settled(page), ".item > h2") == ["Queue jobs in PostgreSQL"]


def test_a_draft_is_found_by_its_commit_and_a_doubtful_answer_says_so(page, project, serve):
    made = project.commit("Drop support for Python 3.7", {"a.py": "x = 1\n"})
    draft = Proposal(title="Drop support for Python 3.7", origin="commit", describes=made)
    project.workspace().ledger.drafts.add(draft, "a")
    visit(page, serve(project).url)
    search(page, made[:12])
    expect(page.locator(".answers small")).to_have_text(["draft:1"])
    search(page, "why did we drop Python 3.9?")
    expect(page.locator(".answers .note")).to_contain_text("does not mention “3.9”")
