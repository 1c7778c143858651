"""How the view shows reverted entries and other branches'."""

from tests.support.archive import entry
from tests.view.viewer import search, texts, visit


def test_only_what_is_in_force_here_stands(page, archive, serve):
    store = entry("DB-001", "SQLite")
    archive.commit(store)
    archive.commit(entry("UI-001", "Vite"))
    archive.git("revert", "--no-edit", "HEAD")
    revert = archive.git("rev-parse", "HEAD")[:7]
    archive.git("switch", "-qc", "<i>spike")
    archive.commit(store.revise("user", status="BACKTRACKED"), entry("DB-002", "MongoDB"))
    archive.git("switch", "-q", "main")
    url = serve(archive.project).url

    visit(page, url)
    assert texts(page, ".card.is-stands .id") == ["DB-001"]
    assert {f"Reverted by {revert}", "Only on <i>spike"} <= set(texts(page, ".card .badge"))
    assert search(page, "status:reverted") == ["UI-001"]
    assert "Only on <i>spike" in texts(visit(page, url, "entry/DB-001"), ".life li")[-1]
