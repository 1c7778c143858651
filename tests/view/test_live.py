"""What only the served view does, in Chromium: review, live entries, source turns and teammates."""

import json

import pytest

from historian.protocols.proposal import Proposal
from tests.support.archive import entry
from tests.support.team_copy import receive
from tests.view.viewer import search, settled, sign_in_story, texts, visit

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect


def current(archive):
    return {record.entry.id: record.entry for record in archive.history().records()}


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
    expect(page.locator("#toast")).to_have_text("Corrected DB-001.")
    assert "It ships with Python." in project.read("DECISIONS.md")

    page.keyboard.press("t")
    project.commit("Add storage", {"db.py": "import sqlite3\n"})
    expect(page.locator(".commit h2")).to_have_text(["Add storage"])


def test_confirm_correct_drop_and_undo_by_keyboard(page, archive, serve):
    archive.pend(*(entry(f"DB-00{n}", f"Choice {n}", why="Fast.", author="agent") for n in (1, 2, 3)))
    visit(page, serve(archive.project).url, "review")
    expect(page.locator("#waiting")).to_have_text("3")
    press, items = page.keyboard.press, page.locator(".item .id")

    press("j")
    press("y")
    expect(items).to_have_text(["DB-002", "DB-003"])
    press("c")
    page.select_option("[name=status]", "BACKTRACKED")
    page.fill("[name=why]", "It locked up.")
    page.fill("[name=replacement]", "A queue")
    press("Control+Enter")
    expect(items).to_have_text(["DB-003"])
    press("d")
    expect(page.locator("h1")).to_have_text("Nothing is waiting for review")
    entries = current(archive)
    assert entries["DB-001"].confirmed and "DB-003" not in entries
    assert (entries["DB-002"].went_wrong, entries["DB-004"].title) == ("It locked up.", "A queue")

    press("u")
    expect(items).to_have_text(["DB-003"])


def test_a_correction_survives_changes_made_meanwhile(page, archive, serve):
    first = entry(why="Fast.", author="agent")
    archive.pend(first)
    visit(page, serve(archive.project).url, "review").click("text=Correct…")
    page.fill("[name=why]", "Half a thought")
    archive.pend(first.revise("agent", title="Emailed links"), entry("DB-001", "SQLite"))
    expect(page.locator("#waiting")).to_have_text("2")

    page.click("text=Save and confirm")
    expect(page.locator(".problem")).to_contain_text("Emailed links")
    assert not current(archive)["AUTH-001"].confirmed
    page.click("text=Save and confirm")
    expect(page.locator(".item .id")).to_have_text(["DB-001"])
    saved = current(archive)["AUTH-001"]
    assert (saved.title, saved.why) == ("Emailed links", "Half a thought")


def test_a_draft_is_accepted_with_its_wording(page, archive, serve):
    drafts = archive.project.workspace().ledger.drafts
    drafts.add(Proposal(title="let's go with redis", area="DB", quotes=("let's go with redis",)), "a")
    visit(page, serve(archive.project).url, "review")
    drafts.add(Proposal(title="Noise"), "b")
    page.click(".item:has-text('Noise') .drop")
    expect(page.locator(".item blockquote")).to_have_text(["let's go with redis"])
    expect(page.locator(".item")).to_have_count(1)
    page.click("text=Accept…")
    page.fill("[name=title]", "Cache in Redis")
    page.keyboard.press("Enter")
    expect(page.locator(".empty")).to_be_visible()
    assert [each.title for each in current(archive).values()] == ["Cache in Redis"]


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
    assert current(archive)["DB-001"].retired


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
