import pytest

from historian.protocols.errors import HistorianError
from historian.protocols.proposal import Proposal
from historian.view.static_site import export
from tests.support.archive import entry
from tests.support.team_copy import receive


def contents(project, folder):
    return {path: path.read_text() for path in export(project.workspace(), folder)}


def test_only_the_projects_log_is_published(archive, project, tmp_path):
    kept = entry(
        title="Published", session="private-session", turn="private-turn", source="/private/chat.jsonl"
    )
    archive.commit(kept)
    archive.pend(kept.revise("agent", why="private second thought"))
    project.workspace().ledger.drop(kept.key)
    project.workspace().ledger.drafts.add(Proposal(title="private draft"), "a")
    project.historian("record", "--global", "private habit", "--why", "private")
    receive(project, entry("API-001", "private to the team"))

    files = contents(project, tmp_path / "site")
    assert set(files) == {path for path in (tmp_path / "site").rglob("*") if path.is_file()}
    everything = "".join(files.values())
    assert "Published" in everything
    assert "private" not in everything.lower() and str(tmp_path) not in everything


def test_exporting_again_gives_the_same_files_and_forgets(archive, project, tmp_path):
    archive.commit(entry(title="Regretted"), entry("DB-001"))
    assert contents(project, tmp_path / "site") == contents(project, tmp_path / "site")
    project.historian("forget", "AUTH-001")
    project.historian("export", "html", "--to", str(tmp_path / "site"))
    assert not any("regretted" in path.read_text().lower() for path in (tmp_path / "site").rglob("*.*"))


def test_other_peoples_files_are_kept(project, tmp_path):
    project.write("docs/index.html", "Our home page")
    with pytest.raises(HistorianError, match="not written by Historian"):
        export(project.workspace(), project.root / "docs")
    assert project.read("docs/index.html") == "Our home page"

    (tmp_path / "site").mkdir()
    (tmp_path / "site/historian-view").symlink_to(project.root / "docs")
    with pytest.raises(HistorianError, match="leads out of the folder"):
        export(project.workspace(), tmp_path / "site")
    assert [path.name for path in (project.root / "docs").iterdir()] == ["index.html"]
