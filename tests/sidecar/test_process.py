"""The sidecar as a process: started once, replaced when it fails, private, and gone when idle."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import zmq

import historian
from historian.cli.scripted_client import HookAnswer, ScriptedClient
from historian.protocols.events import Event, Reply
from historian.sidecar import control
from tests.support.project import Project
from tests.support.sidecar import eventually, processes, prompts, rows, send, state_dir


def status(project):
    return json.loads(project.historian("status", "--json").stdout)


def socket_file(project):
    return Path(status(project)["socket"].removeprefix("ipc://"))


@pytest.mark.slow
def test_twenty_hooks_start_one_sidecar_and_each_is_delivered_once(wired):
    said = [f"Prompt {number}" for number in range(20)]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda text: ScriptedClient(wired.root, os.environ).prompt(text), said))
    wired.wait_until_idle()
    send(wired, type="message")
    assert sorted(prompts(wired)) == sorted(said)
    eventually(lambda: processes(wired) == [status(wired)["pid"]])
    assert status(wired)["spooled"] == 0


def test_a_killed_sidecar_is_replaced_and_its_stale_socket_removed(agent, running):
    stale, first = socket_file(running), status(running)["pid"]
    os.kill(first, signal.SIGKILL)
    eventually(lambda: not control.holder(state_dir(running)))
    assert stale.exists()
    assert agent.prompt("After the crash") == HookAnswer()
    running.wait_until_idle()
    assert prompts(running) == ["After the crash"]
    assert status(running)["pid"] != first
    assert not stale.parent.exists()


@pytest.mark.slow
def test_a_hung_sidecar_stalls_no_hook_or_commit_and_is_replaced(agent, running):
    running.historian("record", "Use SQLite", "--area", "DB", "--why", "One file.")
    running.wait_until_idle()
    hung = status(running)["pid"]
    os.kill(hung, signal.SIGSTOP)
    assert agent.prompt("While it hangs") == HookAnswer()
    running.commit("Store", {"store.py": "import sqlite3\n"})
    assert "DB-001" in running.git("log", "-1", "--format=%B")
    running.wait_until_idle()
    assert prompts(running) == ["While it hangs"]
    assert hung not in processes(running)


@pytest.mark.slow
def test_an_event_that_a_slow_sidecar_and_the_spool_both_got_counts_once(agent, running):
    slow = status(running)["pid"]
    os.kill(slow, signal.SIGSTOP)
    agent.prompt("Twice delivered")
    os.kill(slow, signal.SIGCONT)
    running.wait_until_idle()
    send(running, type="message")
    assert prompts(running) == ["Twice delivered"]


@pytest.mark.slow
def test_doctor_replaces_a_hung_sidecar(running):
    hung = status(running)["pid"]
    os.kill(hung, signal.SIGSTOP)
    assert "The sidecar does not answer" in running.historian("doctor", check=False).stdout
    running.historian("doctor", "--fix")
    assert status(running)["running"] and hung not in processes(running)


@pytest.mark.slow
def test_an_upgrade_retires_the_running_sidecar(wired, tmp_path):
    installed = tmp_path / "site/historian"
    shutil.copytree(Path(historian.__file__).parent, installed, ignore=shutil.ignore_patterns("__pycache__"))
    wired.run(sys.executable, "-m", "venv", "--without-pip", str(tmp_path / "venv"))
    site_packages = next((tmp_path / "venv").glob("lib/*/site-packages"))
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    (site_packages / "paths.pth").write_text("\n".join([str(installed.parent), *libraries]))
    for command in (["init", "--client", "claude-code"], ["start"]):
        wired.run(str(tmp_path / "venv/bin/python"), "-I", "-m", "historian", *command)
    old = status(wired)["pid"]

    for file in installed.rglob("*.py"):
        file.write_bytes(file.read_bytes())
    ScriptedClient(wired.root, os.environ).prompt("After the upgrade")
    wired.wait_until_idle()
    assert prompts(wired) == ["After the upgrade"]
    eventually(lambda: old not in processes(wired))


@pytest.mark.slow
def test_an_idle_sidecar_leaves_nothing_behind(wired):
    wired.historian("config", "idle-minutes", "0.02")
    wired.historian("start")
    eventually(lambda: not processes(wired))
    assert not (state_dir(wired) / "address").exists()
    assert status(wired)["running"] is False


def test_a_copy_of_the_repository_does_not_talk_to_the_originals_sidecar(running, tmp_path):
    shutil.copytree(running.root, tmp_path / "copy", symlinks=True)
    assert status(Project(tmp_path / "copy"))["running"] is False


TRY_AS_NOBODY = """
import os, socket, sys
os.setgid(65534); os.setuid(65534)
for path in sys.argv[1:]:
    try:
        socket.socket(socket.AF_UNIX).connect(path) if path.endswith("socket") else open(path)
        print("reached")
    except PermissionError:
        print("denied")
"""


@pytest.mark.skipif(os.getuid() != 0, reason="only root can act as another user")
def test_another_user_reaches_neither_the_socket_nor_the_journal():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        project = Project.create(Path(folder, "project"))
        project.historian("start")
        try:
            paths = [project.root / "README.md", socket_file(project), state_dir(project) / "journal.db"]
            tried = subprocess.check_output([sys.executable, "-c", TRY_AS_NOBODY, *paths], text=True)
        finally:
            project.historian("stop")
    assert tried.split() == ["reached", "denied", "denied"]


@pytest.mark.slow
def test_a_burst_is_answered_and_stored_in_order_and_each_event_once(running):
    types = ["prompt", *["message"] * 20, "turn_end"] * 3
    events = [Event(type=type_, id=str(number), text="Done.") for number, type_ in enumerate(types)]
    burst = [data for event in events for data in (event.encode(), event.encode())]
    burst.insert(9, b"not an event")
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.setsockopt(zmq.RCVTIMEO, 60_000)
        socket.connect(control.ping(state_dir(running))["socket"])
        for data in burst:
            socket.send(data)
        replies = [Reply.model_validate_json(socket.recv()) for _ in burst]
    assert replies.pop(9).error
    assert [(reply.id, reply.error) for reply in replies] == [(e.id, "") for e in events for _ in range(2)]
    assert rows(running, "SELECT id FROM events ORDER BY seq") == [(event.id,) for event in events]
