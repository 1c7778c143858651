"""What the served view and an exported one both do."""

import re

import pytest

from historian.protocols.entry import Alternative, Note, Option
from historian.protocols.notes import ABANDONED_PARTS, ANSWERED, PRICE, STILL_IN_FORCE
from tests.support.archive import entry
from tests.view.viewer import back, chain, search, settled, sign_in_story, texts, visit

SEARCHES = {
    "redir": "AUTH-001 AUTH-002",
    "why didn't we use OAuth?": "AUTH-001",
    '"deep links"': "AUTH-001",
    '"links deep"': "",
    "jwt": "AUTH-001",
    "auth-002": "AUTH-002",
    "client": "DB-001",
    "lite": "DB-001",
    "direct": "",
    "CAFE migrations": "DB-001",
    "据库": "DB-001",
    "c++": "DB-001",
    "tag:ios": "AUTH-001 AUTH-002",
    "tag:ios tag:iosMail": "AUTH-002",
    "tag:ios-m": "AUTH-002",
    "-tag:ios": "DB-001 DBA-001",
    "STATUS:Backtracked": "AUTH-001",
    "status:backtracked status:expl": "AUTH-001 DBA-001",
    "status:active redirect": "AUTH-002",
    "type:library": "DB-001",
    "area:db": "DB-001",
    "area:d": "DB-001 DBA-001",
    "path:src": "AUTH-001 AUTH-002",
    "path:./src/auth/session.py": "AUTH-002",
    "path:oauth.py": "AUTH-001",
    "branch:main area:dba": "DBA-001",
    "tag:": "AUTH-001 AUTH-002 DB-001 DBA-001",
    '( [ \\ * " %': "AUTH-001 AUTH-002 DB-001 DBA-001",
    "tag:nothing": "",
}
# Every label of a map, as the boxes of its lines of text.
OVERLAPS = """() => {
  const boxes = [...document.querySelectorAll('.trail :is(.stop, .twigs p, h3)')]
    .map((each) => [each.textContent, each.getBoundingClientRect()]);
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  return boxes.flatMap(([text, a], at) => boxes.slice(0, at).filter(([, b]) => meet(a, b)).map(() => text));
}"""
SECTIONS = """() => [...document.querySelectorAll('.story > section')].map((each) => [
  each.firstChild.textContent,
  [...each.querySelectorAll(':scope > p, li')].map((text) => text.textContent),
])"""
BRIGHTNESS = r"+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]"
TOO_WIDE = "() => document.documentElement.scrollWidth > document.documentElement.clientWidth"


def test_search_as_you_type(page, archive, publish):
    sign_in_story(archive)
    visit(page, publish())
    assert {query: " ".join(sorted(search(page, query))) for query in SEARCHES} == SEARCHES
    assert texts(page, ".empty h1") == ["No decision matches"]

    search(page, "status:active tag:i")
    assert texts(page, "#suggestions a") == ["ios", "ios-mail"]
    page.click("#suggestions a:text-is('ios-mail')")
    assert settled(page).input_value("#search") == "status:active tag:ios-mail "
    page.reload()
    assert texts(settled(page), ".card .id") == ["AUTH-002"]


def test_the_timeline_goes_by_commit_and_branch(page, archive, publish):
    archive.commit(entry("DB-001", "SQLite"), entry("DB-002", "WAL"), message="Add storage")
    archive.git("switch", "-qc", "mail")
    commit = archive.commit(entry("MAIL-001", "SMTP"), message="Send mail")
    archive.git("switch", "-q", "main")
    archive.pend(entry("UI-001", "Tabs"))
    visit(page, publish())

    groups = [
        (texts(each, "header h2"), texts(each, ".branch"), sorted(texts(each, ".id")))
        for each in page.locator(".commit").all()
    ]
    assert groups == [
        (["Not committed yet"], ["main"], ["UI-001"]),
        (["Send mail"], ["mail"], ["MAIL-001"]),
        (["Add storage"], ["main"], ["DB-001", "DB-002"]),
    ]
    page.click(".facets a:has-text('mail')")
    assert texts(settled(page), ".hash") == [commit[:7]]


def test_an_entrys_page(page, archive, publish):
    sign_in_story(archive)
    visit(page, publish(), "entry/AUTH-001")
    story = page.inner_text(".story")
    for told in ("One tap.", "Redirects break deep links.", "Custom JWT", "We would own the security work."):
        assert told in story
    first, second = texts(page, ".life li")
    assert "Recorded as ACTIVE" in first and "Add OAuth" in first
    assert "ACTIVE → BACKTRACKED" in second and "the coding agent" in second
    assert "Switch to magic links" in page.inner_text(".facts")

    page.click(".end a")
    assert texts(settled(page), "h1") == ["Magic links"]
    assert texts(visit(page, page.url.partition("#")[0], "entry/NO-1%"), "h1") == [
        "No single entry is called NO-1%"
    ]


def test_entries_that_share_an_id_each_have_a_page(page, archive, publish):
    archive.commit(entry(title="One"))
    archive.commit(entry(title="Other"))
    visit(page, publish())
    for title in ("One", "Other"):
        page.click(f".card a:text-is('{title}')")
        assert texts(settled(page), "h1") == [title]
        back(page)


def test_a_small_map_is_drawn_in_full(page, archive, publish):
    sign_in_story(archive)
    visit(page, publish(), "map")
    sign_in = page.locator(".trail", has_text="How do people sign in?")
    assert texts(sign_in, ".siding strong") == ["OAuth providers"]
    assert texts(sign_in, ".twigs s") == ["Custom JWT"]
    assert texts(sign_in, ".end strong") == ["Magic links"]
    assert texts(page, ".twigs .option b") == ["Redis", "LRU"]
    page.wait_for_function("() => document.querySelectorAll('.tracks .main').length === 3")
    assert sign_in.locator("path.siding").count() == 1

    search(page, "jwt")
    assert texts(page, ".trail strong") == ["OAuth providers", "Magic links"]


def test_a_map_of_500_stays_legible(page, archive, publish):
    entries, lost = [], tuple(Alternative(name=f"Option {n}", reason="Too slow. " * 9 * n) for n in range(7))
    for thread in range(125):
        area, length = f"AREA{thread % 5}", (1, 2, 4, 9)[thread % 4]
        steps = [
            entry(
                f"{area}-{len(entries) + at + 1:03}",
                "A title that runs on " * (1 + at % 5),
                question="Which way do we go, all things considered? " * (thread % 4),
                status="BACKTRACKED" if at % 2 else "ACTIVE",
                why="A reason. " * 30,
                alternatives=lost[: (thread + at) % 8],
            )
            for at in range(length)
        ]
        entries += chain(*steps)
    archive.commit(*entries, entry("AREA0-998"), entry("AREA0-999"), entry("AREA1-999"))
    url = publish()
    visit(page, url, "map")
    assert texts(page, "h1") == ["500 decisions in 5 topics"]
    assert page.locator(".route a").count() == 500

    page.locator(".route a.is-dead").first.click()
    assert settled(page).evaluate("document.activeElement.matches('.stop.is-dead[aria-current]')")
    for width in (1280, 860, 360):
        page.set_viewport_size({"width": width, "height": 900})
        page.reload()
        assert settled(page).evaluate(OVERLAPS) == []
        assert not page.evaluate(TOO_WIDE)


def test_text_is_never_markup_and_fits_a_phone(page, archive, publish):
    text = "<img src=x onerror=alert(1)></script><b id=made>[a](javascript:alert(1)) " + "w" * 90
    fields = dict.fromkeys(("question", "context", "decided", "why", "waiting_on"), text)
    archive.git("switch", "-qc", "<b>branch")
    archive.commit(
        entry(
            title=text,
            **fields,
            alternatives=(Alternative(name=text, reason=text),),
            options=(Option(name=text, pros=text),),
            notes=(Note(heading=text, text=text),),
            files=(text,),
        ),
        message=text,
    )
    url = publish()
    page.set_viewport_size({"width": 340, "height": 700})
    for route in ("", "map", "entry/AUTH-001", "?q=<b id=made>", "map/<b id=made>"):
        visit(page, url, route)
        assert "<b id=made>" in page.inner_text("main")
        assert not page.locator("#made, img[src=x], [href^=javascript]").count()
        assert not page.evaluate(TOO_WIDE), route


def test_the_keyboard_reaches_an_entry_and_comes_back(page, archive, publish):
    archive.commit(
        *(entry(f"DB-{n:03}", f"Choice {n}", timestamp=f"20{n}-01-01 10:00") for n in range(10, 50))
    )
    visit(page, publish())
    for key in "j" * 31:
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    page.wait_for_selector(".card:has-text('Choice 10')")
    page.keyboard.press("k")
    page.keyboard.press("Enter")
    assert texts(settled(page), "h1") == ["Choice 20"]
    assert back(page).evaluate("document.activeElement.textContent") == "Choice 20"
    assert page.evaluate("scrollY") > 500

    page.keyboard.press("/")
    page.keyboard.type("choice 33")
    page.keyboard.press("Enter")
    page.wait_for_selector(".card a:focus")
    page.keyboard.press("m")
    assert texts(settled(page), ".trail strong") == ["Choice 33"]


def test_light_and_dark(page, archive, publish):
    visit(page, publish())
    assert texts(page, "h1") == ["No decisions yet"]
    assert page.evaluate(BRIGHTNESS) > 200
    page.click("#theme")
    page.reload()
    settled(page)
    assert page.evaluate(BRIGHTNESS) < 50


def test_the_systems_dark_theme_is_followed(page, project, serve):
    if page.context.browser.browser_type.name == "firefox":
        pytest.skip("a stock Firefox cannot be told to prefer a dark theme")
    page.emulate_media(color_scheme="dark")
    assert visit(page, serve(project).url).evaluate(BRIGHTNESS) < 50
    page.click("#theme")
    assert page.evaluate(BRIGHTNESS) > 200


def test_back_returns_to_where_the_map_was(page, archive, publish):
    archive.commit(
        *(entry(f"DB-{n:03}", f"Choice {n}", timestamp=f"20{n}-01-01 10:00") for n in range(10, 34))
    )
    visit(page, publish(), "map/DB?at=DB-010")
    revealed = page.evaluate("scrollY")
    stop = page.locator("[data-stop=DB-025]")
    stop.evaluate("(node) => node.scrollIntoView({block: 'center'})")
    left_at = page.evaluate("scrollY")
    assert 0 < left_at < revealed
    stop.click()
    assert texts(settled(page), "h1") == ["Choice 25"]

    assert back(page).evaluate("[scrollY, document.activeElement.dataset.stop]") == [left_at, "DB-025"]
    page.reload()
    assert settled(page).evaluate("scrollY") == left_at

    visit(page, page.url.partition("#")[0], "entry/DB-010").click(".back")
    assert settled(page).evaluate("[scrollY, document.activeElement.dataset.stop]") == [revealed, "DB-010"]


def test_every_section_and_the_open_questions(page, archive, publish):
    notes = {
        PRICE: "A server to run.",
        ANSWERED: "- Which port?\n  Answer: The default.\n- Who pays?\n  Closed without an answer.",
        ABANDONED_PARTS: "- Pub/sub (DB-002).",
    }
    archive.commit(
        entry(
            "DB-001",
            "Redis",
            context="Two replicas.",
            why="It is fast.",
            open_questions=("Do we shard?",),
            notes=tuple(Note(heading=heading, text=text) for heading, text in notes.items()),
        ),
        entry(
            "DB-002",
            "Pub/sub",
            status="BACKTRACKED",
            lessons="Measure first.",
            notes=(Note(heading=STILL_IN_FORCE, text="Redis (DB-001)"),),
        ),
        entry("DB-003", "A queue", status="EXPLORING", current_thinking="Perhaps `pgmq`."),
        entry("DB-004", "Memcached", open_questions=("How large?",), retired=True),
    )
    url = publish()
    visit(page, url).click(".facets a:has-text('Open questions')")
    assert sorted(texts(settled(page), ".card .id")) == ["DB-001", "DB-003"]
    assert texts(page, ".question-open") == ["Do we shard?"]

    def sections():
        return dict(settled(page).evaluate(SECTIONS))

    visit(page, url, "entry/DB-001")
    assert list(sections().items())[:6] == [
        ("Context", ["Two replicas."]),
        ("Why", ["It is fast."]),
        ("Price accepted", ["A server to run."]),
        ("Abandoned parts", ["Pub/sub (DB-002)."]),
        ("Open questions", ["Do we shard?"]),
        ("Answered questions", ["Which port?The default.", "Who pays?Closed without an answer."]),
    ]
    assert not re.search(r"\b[0-9a-f]{12}\b", page.inner_text("body"))
    assert texts(page, "#name") == ["project"]
    page.click(".story a:text-is('DB-002')")
    assert (sections()["Still in force"], sections()["Lessons learned"]) == (
        ["Redis (DB-001)"],
        ["Measure first."],
    )
    visit(page, url, "entry/DB-003")
    assert sections()["Current thinking"] == ["Perhaps pgmq."]
