"""A damaged, read-only or full disk costs no acknowledged event, and fails no hook."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from historian.cli.scripted_client import ScriptedClient
from tests.support.project import Project
from tests.support.sidecar import eventually, processes, prompts, rows, send, state_dir

# Root ignores permissions unless it gives that right up.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []


def emit(project, *events, prefix=()):
    lines = "".join(json.dumps(event) + "\n" for event in events)
    done = project.run(*prefix, sys.executable, "-I", "-m", "historian", "emit", input=lines, check=False)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_corrupt_database_is_set_aside_and_recording_goes_on(agent, running):
    database = "journal.db"
    running.historian("record", "Use SQLite", "--area", "DB", "--why", "One file.")
    agent.prompt("Before")
    agent.stop("Done.")
    running.historian("stop")
    for file in state_dir(running).glob(f"{database}*"):
        file.write_bytes(b"not a database" * 500)
    assert f"{database} is damaged" in running.historian("doctor", check=False).stdout

    running.historian("start")
    running.wait_until_idle()
    notices = agent.prompt("Which cache?").for_user
    notices += agent.stop("Option A: Redis\nOption B: Memcached\n\nWhich?").for_user
    assert "damaged" in notices
    assert "damaged" not in agent.prompt("After").for_user
    assert prompts(running)[-1] == "After"
    assert (state_dir(running) / f"damaged-{database}").exists()
    assert sorted(entry["status"] for entry in running.entries()) == ["ACTIVE", "EXPLORING"]


@pytest.mark.slow
def test_a_read_only_journal_spools_until_doctor_fixes_it(running):
    if OBEYING_PERMISSIONS and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to obey permissions")
    running.historian("stop")
    for file in state_dir(running).glob("journal.db*"):
        file.chmod(0o400)
    (reply,) = emit(running, {"type": "prompt", "text": "Kept"}, prefix=OBEYING_PERMISSIONS)
    assert reply["spooled"]
    assert "journal.db is read-only" in running.historian("doctor", check=False).stdout
    running.historian("doctor", "--fix")
    assert prompts(running) == ["Kept"]


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=8m", "none", disk], capture_output=True
    ).returncode:
        pytest.skip("this user cannot mount a small file system")
    try:
        project = Project.create(disk / "project")
        yield project
        project.historian("stop")
        eventually(lambda: not processes(project))
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
def test_a_full_disk_refuses_what_it_cannot_store_and_recovers(small_disk):
    project = small_disk
    project.historian("init", "--client", "claude-code")
    project.historian("start")
    project.wait_until_idle()
    agent = ScriptedClient(project.root, os.environ)
    filler = project.root.parent / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while file.write(bytes(4096)):
            pass

    replies = {f"Full {n}": send(project, type="prompt", text=f"Full {n}") for n in range(30)}
    assert any(reply.retry for reply in replies.values())
    agent.prompt("A hook on a full disk")  # it raises if the hook fails
    failed = project.historian("record", "Use SQLite", "--area", "DB", check=False)
    assert failed.returncode == 1 and "Traceback" not in failed.stderr and "full" in failed.stderr

    filler.unlink()
    assert not send(project, type="prompt", text="Room again").error
    acknowledged = [text for text, reply in replies.items() if not reply.error]
    assert [text for text in prompts(project) if text in acknowledged] == acknowledged
    assert prompts(project)[-1] == "Room again"
    assert rows(project, "PRAGMA integrity_check") == [("ok",)]
    project.historian("record", "Use SQLite", "--area", "DB")
    assert [entry["title"] for entry in project.entries()] == ["Use SQLite"]


def test_a_torn_spool_file_costs_only_itself(wired):
    spool = state_dir(wired) / "spool"
    spool.mkdir()
    (spool / "1.json").write_text('{"version":1,"type":"pro')
    (spool / "2.json").write_text('{"version":1,"type":"prompt","text":"Whole"}')
    wired.historian("start")
    assert prompts(wired) == ["Whole"]
    assert not list(spool.iterdir())


@pytest.mark.slow
def test_abandoned_questions_do_not_pile_up(running):
    wall = "OAuth redirects don't work on iOS, so I'm dropping OAuth and switching to magic links."
    for number in range(130):
        send(running, type="prompt", session=f"s{number}", text="Try it.", attended=True)
        assert send(running, type="turn_end", session=f"s{number}", text=wall, attended=True).question
    for _ in range(1000):
        send(running, type="message")
    assert rows(running, "SELECT count(DISTINCT thread_id) FROM checkpoints") == [(100,)]


def test_the_commit_message_is_replaced_whole_so_that_a_crash_cannot_empty_it(wired):
    message, original = wired.root / ".git/COMMIT_EDITMSG", wired.root / ".git/original"
    os.link(message, original)
    wired.historian("record", "Use SQLite", "--area", "DB", "--why", "One file.")
    wired.commit("Add the store", {"store.py": "pass\n"})
    assert "Decision: DB-001" in wired.git("log", "-1", "--format=%B")
    assert original.read_text() == "Add the store\n"
