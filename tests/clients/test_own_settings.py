"""A pull brings a tracked file over settings that `init` had git ignore."""

import json
from pathlib import Path

import pytest

from historian.git.repository import Repository
from historian.install import own_settings
from historian.storage.files import write_atomically
from tests.clients.payloads import Gemini
from tests.support.sidecar import eventually
from tests.support.team import clone_of

THEIRS = json.dumps({"model": {"name": "theirs"}})
MINE = {"model": {"name": "mine"}}


def saved_copy(said):
    assert "Yours is in " in said
    return Path(said.partition("Yours is in ")[2].partition(".\n")[0]).read_text()


def second_names(project):
    return [file for file in project.root.glob(".git/*/own-settings/**/*") if file.is_file()]


@pytest.fixture
def mate(project):
    project.commit("Start", {"app.py": ""})
    mate = clone_of(project)
    mate.historian("init", "--client=gemini", "--client=codex")
    return mate


def edit(mate, save=Path.write_bytes):
    save(mate.root / Gemini.settings, json.dumps(json.loads(mate.read(Gemini.settings)) | MINE).encode())


def pull(project, mate, path=Gemini.settings, text=THEIRS):
    project.commit("The team's settings", {path: text})
    said = mate.run("git", "pull", "-q", "--no-edit", "--no-rebase").stderr
    assert mate.read(path) == text
    return said


def test_an_edit_just_before_the_pull_is_kept_and_told_once(project, mate):
    edit(mate)
    assert json.loads(saved_copy(pull(project, mate))) == MINE
    assert "Yours" not in mate.historian("init").stdout


@pytest.mark.parametrize(
    ("fetched", "command"),
    [(False, "pull --no-rebase"), (False, "pull --rebase"), (True, "pull --no-rebase"), (True, "merge @{u}")],
)
def test_a_file_saved_by_renaming_just_before_is_kept(project, mate, fetched, command):
    mate.commit("Mine", {"mine.py": ""})
    project.commit("The team's settings", {Gemini.settings: THEIRS})
    if fetched:
        mate.git("fetch")
    edit(mate, write_atomically)
    said = mate.run("git", *command.split(), "-q", "--no-edit").stderr
    assert mate.read(Gemini.settings) == THEIRS
    assert json.loads(saved_copy(said)) == MINE


def test_a_file_saved_by_renaming_is_kept_after_a_commit(project, mate):
    project.commit("The team's settings", {Gemini.settings: THEIRS})
    mate.git("fetch")
    edit(mate, write_atomically)
    mate.commit("Mine", {"mine.py": ""})
    assert json.loads(saved_copy(mate.run("git", "switch", "--detach", "@{u}").stderr)) == MINE


def test_a_file_saved_by_renaming_is_kept_after_a_session_starts(project, mate):
    edit(mate, write_atomically)
    Gemini(mate.root).send(Gemini(mate.root).start())
    eventually(lambda: any(file.samefile(mate.root / Gemini.settings) for file in second_names(mate)))
    assert json.loads(saved_copy(pull(project, mate))) == MINE


def test_toml_is_kept(project, mate):
    path = ".codex/config.toml"
    mate.write(path, 'model = "mine"\n\n' + mate.read(path))
    assert saved_copy(pull(project, mate, path, 'model = "theirs"\n')) == 'model = "mine"\n'


def test_a_file_that_does_not_parse_is_kept_whole(project, mate):
    mate.write(Gemini.settings, '{"model": ')
    assert saved_copy(pull(project, mate)) == '{"model": '


def test_without_hard_links_it_is_copied(project, mate, monkeypatch):
    edit(mate, write_atomically)
    monkeypatch.setattr(own_settings, "hard_link", lambda _, name: name.unlink())
    own_settings.remember(Repository.discover(mate.root))
    assert json.loads(saved_copy(pull(project, mate))) == MINE


def test_nothing_is_said_of_a_file_that_held_only_wiring(project, mate):
    assert "Yours" not in pull(project, mate)


def test_nothing_is_said_to_someone_who_commits_their_own_file(mate):
    edit(mate)
    mate.git("add", "-f", Gemini.settings)
    assert "Yours" not in mate.run("git", "commit", "-qm", "Share my settings").stderr
    mate.write(Gemini.settings, THEIRS)
    assert "Yours" not in mate.run("git", "commit", "-qam", "Change them").stderr
    write_atomically(mate.root / Gemini.settings, b"{}")
    assert "Yours" not in mate.run("git", "commit", "-qam", "Empty them").stderr


def test_uninstall_leaves_no_second_name(mate):
    assert second_names(mate)
    mate.historian("uninstall")
    assert not second_names(mate)
