"""Questions, paths, commits and the filters' counts, in the served view and an exported one."""

from tests.support.archive import entry
from tests.view.viewer import chain, search, settled, sign_in_story, texts, visit


def test_a_reworded_question_finds_its_entry(page, archive, publish):
    sign_in_story(archive)
    question = "why didn't OAuth redirects suit our customers?"
    visit(page, publish())
    assert search(page, question) == [] and "No decision matches" not in page.inner_text("main")
    page.wait_for_selector(".answers")
    assert texts(page, ".answers small")[0] == "AUTH-001"

    page.click("#to-map")
    assert texts(settled(page), ".trail strong") == ["OAuth providers", "Magic links"]
    page.click("#to-timeline")
    search(settled(page), "which zeppelin carries the payroll?")
    assert page.inner_text(".empty h1") == "No decision matches"


def test_a_path_finds_what_log_finds(page, archive, publish):
    archive.commit(
        entry("DB-001", "SQLite", files=("old/store.py",)), files={"old/store.py": "import sqlite3\n"}
    )
    archive.commit(entry("UI-001", "Tabs"), files={"Web/Tab Bar.js": "let tabs;\n"})
    described = archive.project.commit("Add mail", {"mail.py": "import smtplib\n"})
    archive.commit(entry("MAIL-001", "SMTP", describes=described[:12]), files={"other.py": "pass\n"})
    archive.git("mv", "old/store.py", "db.py")
    archive.git("mv", "Web/Tab Bar.js", "Web/tabs.js")
    archive.git("commit", "-qm", "Rename")
    visit(page, publish())

    expected = {"db.py": ["DB-001"], "mail.py": ["MAIL-001"], "other.py": []}
    expected |= {path: ["UI-001"] for path in ("Web", "Web/tabs.js", "Web/Tab Bar.js")}
    for path, ids in expected.items():
        logged = [each["id"] for each in archive.project.entries("--path", path)]
        assert search(page, f'path:"{path}"') == logged == ids, path
    assert sorted(search(page, "-path:db.py")) == ["MAIL-001", "UI-001"]
    assert search(page, "path:../elsewhere") == [] and texts(page, "h1") == ["No decision matches"]


def test_a_commits_hash_finds_its_entries(page, archive, publish):
    first = entry("DB-001", "SQLite")
    added = archive.commit(first, entry("DB-002", "WAL"))
    described = archive.project.commit("Add mail", {"mail.py": "import smtplib\n"})
    later = archive.commit(first.revise("user", why="One file."), entry("MAIL-001", describes=described[:12]))
    visit(page, publish())

    for query in (added, added[:7], added[:9].upper(), f"commit:{added[:6]}", f"commit:{added}"):
        assert sorted(search(page, query)) == ["DB-001", "DB-002"], query
    assert search(page, described) == search(page, described[:7]) == ["MAIL-001"]
    assert search(page, f"{later[:7]} area:db") == ["DB-001"]
    assert search(page, "commit:--all") == [] and texts(page, "h1") == ["No decision matches"]


def test_each_count_is_the_length_of_its_list(page, archive, publish):
    sign_in_story(archive)
    archive.commit(
        *chain(entry("DB-002", "Old mail"), entry("DB-003", "New mail")), entry("UI-001", retired=True)
    )
    archive.commit(entry("UI-002", "Vite"))
    archive.git("revert", "--no-edit", "HEAD")
    archive.git("switch", "-qc", "Spike")
    archive.pend(entry("UI-003", "Mail preview", open_questions=("In a frame?",)))
    visit(page, publish())
    assert sorted(search(page, "status:active")) == ["AUTH-002", "DB-001", "DB-003", "UI-003"]

    for query, offered in {"": 13, "mail": 8, "status:active area:db": 4, '"new ma': 3}.items():
        search(page, query)
        links = page.locator(".facets a:has(small)")
        counts = links.evaluate_all("(all) => all.map((a) => [a.hash, +a.lastChild.textContent])")
        assert len(counts) == offered, query
        for address, count in counts:
            page.evaluate("(address) => { location.hash = address }", address)
            assert settled(page).locator(".card").count() == count, address

    search(page, "status:retired")
    page.click(".facets [aria-current]")
    assert settled(page).input_value("#search") == ""
