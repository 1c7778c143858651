import pytest

from historian.git import commits
from historian.git.repository import GitError, Repository
from historian.protocols.log_format import render_log
from tests.support.archive import Archive, entry

MISSING = "1" * 40
ODD_NAME = 'notes/"café"\tand\nmore.txt'
READERS = {
    "commits": lambda repository, id_: commits.read_commits(repository, [id_], []),
    "log": lambda repository, id_: commits.read_log(repository, ["-1", id_], []),
    "patches": lambda repository, id_: list(commits.stream_patches(repository, [id_])),
}


@pytest.fixture
def repository(project):
    return Repository.discover(project.root)


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_every_reader_tells_the_same_whatever_the_configuration(project, repository, read):
    parent, old = project.git("rev-parse", "HEAD", "HEAD:README.md").split()
    message = "Café\n\n:100644 100644 a b M\tnot-a-file\ndiff --git a a\n"
    made = project.commit(message, {"README.md": "Changed.\n", ODD_NAME: "New.\n"})
    changed, added = project.git("rev-parse", "HEAD:README.md", f"HEAD:{ODD_NAME}").split()
    project.git("notes", "add", "-m", "A note")
    settings = "color.ui=always core.abbrev=5 i18n.logOutputEncoding=latin1 format.pretty=oneline"
    for setting in f"{settings} diff.external=false diff.mnemonicPrefix=true log.decorate=full".split():
        project.git("config", *setting.split("="))

    (commit,) = read(repository, made)

    assert (commit.id, commit.parents, commit.author, commit.message) == (made, (parent,), "Dev", message)
    assert [(each.path, each.status, each.before, each.after) for each in commit.changes] == [
        ("README.md", "M", (old,), changed),
        (ODD_NAME, "A", (), added),
    ]


def test_headers_have_the_subject_and_both_names_and_skip_a_missing_commit(project, repository):
    made = project.commit("Two\nlines\n\nA body.", {".mailmap": "Devi <dev@example.com>\n"})
    (commit,) = commits.read_headers(repository, [MISSING, made])
    assert (commit.message, commit.author, commit.mailmap_author) == ("Two lines", "Dev", "Devi")
    assert commits.read_headers(repository, [MISSING]) == []


def test_a_patch_that_git_cannot_read_is_an_error(repository):
    with pytest.raises(GitError, match="git log failed"):
        list(commits.stream_patches(repository, [MISSING]))


def test_a_missing_or_oversized_blob_does_not_disturb_the_next(project, repository):
    project.commit("Add", {"large": "x" * 100, "empty": ""})
    names = ["HEAD:no such", "HEAD:large", "HEAD:empty", "HEAD:README.md"]
    assert list(commits.stream_blobs(repository, names, 50)) == [None, None, b"", b"A project.\n"]


def test_a_text_keeps_its_byte_order_mark(project, repository):
    """Hooks compare it with the file in the work tree."""
    project.commit("Add", {"marked": "\ufeffText\n"})
    assert commits.read_texts(repository, ["HEAD:marked", MISSING]) == {"HEAD:marked": "\ufeffText\n"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_committed_log_with_a_byte_order_mark_is_indexed(project, encoding):
    log = "\ufeff" + render_log([entry(title="Café")])
    (project.root / "DECISIONS.md").write_bytes(log.encode(encoding))
    project.git("add", "DECISIONS.md")
    project.git("commit", "-qm", "Add the log")
    assert Archive(project).commits() == {"Café": project.git("rev-parse", "HEAD")}
