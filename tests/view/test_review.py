"""Confirming, correcting, dropping and undoing in the served view."""

import pytest

from historian.protocols.proposal import Proposal
from tests.support.archive import entry
from tests.view.viewer import back, chain, settled, texts, visit

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

# The second half of a double click. A real one would depend on how quickly the page was drawn again.
SECOND_CLICK = """([x, y]) => {
  const target = document.elementFromPoint(x, y).closest('button');
  target.dispatchEvent(new MouseEvent('click', {detail: 2, bubbles: true, cancelable: true}));
  return target.closest('.item').dataset.item;
}"""


def current(archive):
    return {record.entry.id: record.entry for record in archive.history().records()}


def unreviewed(archive):
    return sorted(id_ for id_, each in current(archive).items() if not each.confirmed)


def choices(count):
    return [entry(f"DB-00{n}", f"Choice {n}", why="Fast.", author="agent") for n in range(1, count + 1)]


def idle(page):
    """Once no verdict is on its way."""
    page.wait_for_function("() => underWay.size === 0")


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
    page.fill("[name=went_wrong]", "It locked up.")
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


@pytest.mark.parametrize("verdict", [".drop", ".confirm"])
def test_a_double_click_changes_one_entry(page, archive, serve, verdict):
    archive.pend(*choices(4))
    visit(page, serve(archive.project).url, "review")
    box, items = page.locator(verdict).first.bounding_box(), page.locator(".item .id")
    spot = [box["x"] + 9, box["y"] + 9]

    page.mouse.click(*spot)
    expect(items).to_have_text(["DB-002", "DB-003", "DB-004"])
    assert page.evaluate(SECOND_CLICK, spot) == "DB-002"
    idle(page)
    assert unreviewed(archive) == ["DB-002", "DB-003", "DB-004"]

    page.locator(verdict).last.dblclick()
    expect(items).to_have_text(["DB-002", "DB-003"])
    idle(page)
    assert unreviewed(archive) == ["DB-002", "DB-003"]


def test_a_held_key_changes_one_entry(page, archive, serve):
    archive.pend(*choices(3))
    visit(page, serve(archive.project).url, "review").keyboard.press("j")

    def hold(key, until):
        page.keyboard.down(key)
        until()
        page.keyboard.down(key)
        page.keyboard.up(key)
        idle(page)

    hold("d", lambda: expect(page.locator(".item")).to_have_count(2))
    page.locator(".confirm").first.focus()
    hold("Enter", lambda: expect(page.locator(".item")).to_have_count(1))
    assert (unreviewed(archive), page.evaluate("location.hash")) == (["DB-003"], "#/review")
    hold("c", lambda: expect(page.locator("[name=why]")).to_be_focused())
    assert page.input_value("[name=why]") == "Fast."


def test_each_verdict_can_be_undone_in_turn_even_after_a_reload(page, archive, serve):
    archive.pend(*choices(2))
    drafts = archive.project.workspace().ledger.drafts
    drafts.add(Proposal(title="Noise"), "a")
    drafts.add(Proposal(title="Cache in Redis", area="CACHE"), "b")
    visit(page, serve(archive.project).url, "review")
    items, waiting = page.locator(".item .id"), ["DB-001", "DB-002", "draft:1", "draft:2"]
    for done, keys in enumerate(["jy", "d", "d", ["y", "Enter"]], 1):
        for key in keys:
            page.keyboard.press(key)
        expect(items).to_have_text(waiting[done:])
    assert sorted(current(archive)) == ["CACHE-001", "DB-001"]

    page.reload()
    expect(page.locator(".last span")).to_have_text("Accepted draft:2 as CACHE-001.")
    for done in (3, 2, 1, 0):
        page.keyboard.press("u")
        expect(items).to_have_text(waiting[done:])
    assert sorted(current(archive)) == unreviewed(archive) == ["DB-001", "DB-002"]
    assert not page.locator(".undo").count()


def test_a_new_title_and_status_leave_one_story(page, archive, serve):
    failed = entry(
        title="OAuth", decided="OAuth", why="One tap.", status="BACKTRACKED", went_wrong="Redirects."
    )
    archive.commit(*chain(failed, entry("AUTH-002")))
    visit(page, serve(archive.project).url, "entry/AUTH-001").click("text=Correct…")
    page.fill("[name=title]", "Passkeys")
    page.select_option("[name=status]", "ACTIVE")
    assert page.input_value("[name=why]") == "One tap." and page.is_hidden("[name=went_wrong]")
    page.click("text=Save and confirm")

    expect(page.locator("h1")).to_have_text("Passkeys")
    assert texts(page, ".story h2")[:2] == ["Why", "Earlier Status"]
    assert "Redirects." in texts(page, ".story section")[1] and "OAuth" not in "".join(texts(page, ".prose"))
    assert texts(page, ".headline .badge") == ["Active"]
    assert "AUTH-002, which had replaced it, is unchanged." in page.inner_text("#toast")


def test_a_half_typed_correction_outlasts_updates_navigation_and_a_reload(page, archive, serve):
    archive.pend(*choices(1))
    visit(page, serve(archive.project).url, "review").click("text=Correct…")
    page.fill("[name=why]", "Half thought")
    for _ in "thought":
        page.keyboard.press("ArrowLeft")

    archive.pend(entry("UI-001", "Tabs", author="agent"))
    expect(page.locator(".item .id")).to_have_text(["DB-001", "UI-001"])
    page.keyboard.type("a ")
    archive.project.historian("review", "DB-001", "--confirm")
    expect(page.locator(".item").first).to_contain_text("You have not finished this correction.")
    page.keyboard.type("dry ")
    page.click("#to-map")
    assert back(settled(page)).input_value("[name=why]") == "Half a dry thought"
    page.reload()
    assert settled(page).input_value("[name=why]") == "Half a dry thought"

    page.click("text=Cancel")
    expect(page.locator(".item .id")).to_have_text(["UI-001"])
    page.reload()
    assert not settled(page).locator("form.correction").count()
