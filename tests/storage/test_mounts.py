"""Databases on a real mount that is no local disk. With `direct_io` it cannot map a file, like /mnt/c."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from historian.storage import database, mounts
from historian.storage.database import Database, Schema
from historian.storage.journal import Journal
from tests.support.project import Project
from tests.support.sidecar import eventually, send

CRASH_IN_WAL_MODE = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text); PRAGMA user_version = 1")
db.execute("INSERT INTO notes VALUES ('only in the log')")
os._exit(0)
"""


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk").mkdir()
    return tmp_path / "disk"


@pytest.fixture
def share(request, tmp_path, disk):
    """What `disk` holds, through FUSE."""
    if not shutil.which("bindfs"):
        pytest.skip("bindfs is not installed")
    folder = tmp_path / "a share"
    folder.mkdir()
    options = ["--no-allow-other", *getattr(request, "param", ["-o", "direct_io"])]
    with subprocess.Popen(["bindfs", "-f", *options, disk, folder]) as server:
        try:
            eventually(lambda: folder.is_mount() or server.poll() is not None)
            if not folder.is_mount():
                pytest.skip("FUSE mounts are not allowed here")
            yield folder
        finally:
            server.terminate()


def connect(path):
    return Database(path.parent, Schema(path.name, "kept", ["CREATE TABLE notes (text)"]))


def mode(db):
    return db.execute("PRAGMA journal_mode").fetchone()[0]


def test_a_local_disk_gets_wal(disk):
    if not mounts.is_on_local_disk(disk):
        pytest.skip("the temporary folder is on no local disk")
    with closing(connect(disk / "a.db")) as db:
        assert mode(db) == "wal"


@pytest.mark.parametrize("share", [[]], indirect=True)
def test_a_mount_on_which_wal_seems_to_work_gets_none(share, tmp_path):
    with closing(sqlite3.connect(share / "bare.db")) as bare:
        bare.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
    (tmp_path / "link").symlink_to(share)
    with closing(connect(tmp_path / "link/a.db")) as db:
        assert mode(db) == "delete"
    with closing(Journal(share).db) as db:
        assert mode(db) == "delete"


@pytest.mark.parametrize("taken_for_local", [False, True])
def test_a_database_in_wal_mode_opens_whole(share, disk, monkeypatch, taken_for_local):
    monkeypatch.setattr(database, "is_on_local_disk", lambda _: taken_for_local)
    subprocess.run([sys.executable, "-c", CRASH_IN_WAL_MODE, disk / "a.db"], check=True)
    with closing(sqlite3.connect(share / "a.db")) as bare, pytest.raises(sqlite3.OperationalError):
        bare.execute("SELECT * FROM notes")
    for name, held in (("a.db", [("only in the log",)]), ("new.db", [])):
        with (
            closing(connect(share / name)) as one,
            closing(connect(share / name)) as two,
        ):
            two.execute("INSERT INTO notes VALUES ('new')")
            assert one.execute("SELECT * FROM notes").fetchall() == [*held, ("new",)]


@pytest.mark.parametrize("share", [[]], indirect=True)
def test_a_log_that_is_in_use_is_left_until_it_is_closed(share):
    with closing(sqlite3.connect(share / "a.db")) as earlier:
        earlier.executescript("PRAGMA journal_mode = WAL; CREATE TABLE other (text)")
        with closing(connect(share / "a.db")) as db:
            db.execute("INSERT INTO notes VALUES ('kept')")
    with closing(connect(share / "a.db")) as db:
        assert (mode(db), db.execute("SELECT * FROM notes").fetchall()) == ("delete", [("kept",)])


@pytest.mark.slow
def test_the_whole_loop_works_on_a_share(share):
    project = Project.create(share / "project")
    try:
        project.historian("init", "--client", "claude-code")
        project.historian("start")
        project.wait_until_idle()
        wall = "OAuth redirects don't work on iOS, so I'm dropping OAuth and switching to magic links."
        send(project, type="prompt", session="s", text="Try it.", attended=True)
        assert send(project, type="turn_end", session="s", text=wall, attended=True).question
        project.historian("record", "Use SQLite", "--area", "DB", "--why", "One file.")
        project.commit("Add the store", {"store.py": "pass\n"})
        assert "Decision: DB-001" in project.git("log", "-1", "--format=%B")
        assert "One file." in project.historian("why", "SQLite").stdout
        assert "fault" not in project.historian("doctor", check=False).stdout
    finally:
        project.historian("stop")
    assert not list(share.rglob("*-wal"))


@pytest.mark.parametrize("kind", ["9p", "drvfs", "nfs4", "cifs", "smb3", "virtiofs", "vboxsf", "fuse.sshfs"])
def test_the_nearest_and_latest_mount_decides(tmp_path, monkeypatch, kind):
    rows = ["sda / ext4", "sdb /mnt/c xfs", f"C:\\134 /mnt/c {kind}", "sdc /mnt/c/my\\040disk btrfs"]
    (tmp_path / "mounts").write_text("".join(f"{row} rw 0 0\n" for row in rows))
    monkeypatch.setattr(mounts, "_TABLE", tmp_path / "mounts")
    folders = ("/mnt/c/code", "/mnt/code", "/mnt/c/my disk/code")
    assert [mounts.is_on_local_disk(tmp_path / each) for each in folders] == [False, True, True]


def test_without_proc_the_system_is_asked(disk, monkeypatch):
    expected = mounts.is_on_local_disk(disk)
    monkeypatch.setattr(mounts, "_TABLE", disk / "missing")
    assert mounts.is_on_local_disk(disk) == expected
