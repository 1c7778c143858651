"""Git has one lock for its index, and Historian shares it with whatever else the user runs."""

import os
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from historian.entries import working_log

# Takes the lock, and leaves a process behind that gives it back.
HOLD_BRIEFLY = "touch .git/index.lock; (sleep 0.2; rm .git/index.lock) >/dev/null 2>&1 &"


def watchers(repo):
    processes = psutil.process_iter(["cwd", "cmdline"])
    here = (each for each in processes if each.info["cwd"] == str(repo.root))
    return [each for each in here if (each.info["cmdline"] or [""])[-1] == "pre-commit"]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def editing(repo, ending):
    """A commit whose editor stays open until the block is left, and then runs the shell text `ending`."""
    sign = repo.root.parent / "editing"
    editor = repo.editor(f"touch '{sign}'; while [ -e '{sign}' ]; do sleep 0.01; done; {ending}")
    with subprocess.Popen(["git", "commit"], cwd=repo.root, env=os.environ | editor):
        repo.wait_for(sign.exists)
        try:
            yield
        finally:
            sign.unlink()


@pytest.fixture
def late_watcher(either):
    """A commit of the entry "tokens" has failed, and the process that unstages it has not yet run."""
    either.record("tokens")
    either.stage("a.py")
    with editing(either, "false"):
        (watcher,) = watchers(either)
        watcher.suspend()
    yield watcher
    if not has_ended(watcher):
        watcher.kill()


def test_a_late_watcher_waits_for_a_hook_that_is_running(either, late_watcher):
    staged = either.git("ls-files", "--stage")
    with working_log.exclusive(either.workspace().repository):
        late_watcher.resume()
        with pytest.raises(psutil.TimeoutExpired):
            late_watcher.wait(0.3)
        assert either.git("ls-files", "--stage") == staged
    either.wait_for(lambda: has_ended(late_watcher))
    either.check(["base"], ["tokens"], ["A  a.py"])


def test_a_late_watcher_leaves_the_retry_alone(either, late_watcher):
    with editing(either, 'echo Again >"$1"'):
        late_watcher.resume()
        either.wait_for(lambda: has_ended(late_watcher))
    assert either.listed() == ["tokens"]
    either.check(["base", "tokens"])


def test_a_late_watcher_that_finds_the_lock_taken_leaves_it_to_the_next_hook(either, late_watcher):
    (lock := either.root / ".git/index.lock").touch()
    late_watcher.resume()
    either.wait_for(lambda: has_ended(late_watcher))
    lock.unlink()
    either.refresh()
    either.check(["base"], ["tokens"], ["A  a.py"])


def test_a_lock_that_is_held_for_a_moment_does_not_keep_entries_from_the_commit(plain, server):
    plain.hook(".git/hooks/pre-commit", HOLD_BRIEFLY)
    plain.wire(server).decide("tokens")
    plain.check(["tokens"])


@pytest.mark.parametrize("layout", ["folder", "file"])
def test_a_lock_that_stays_leaves_the_entries_pending_and_out_of_the_message(plain, server, layout):
    plain.hook(".git/hooks/pre-commit", "touch .git/index.lock")
    plain.wire(server, layout).decide("tokens")
    (plain.root / ".git/index.lock").unlink()
    assert "stay pending" in server.said.pop()
    assert plain.message() == "Add tokens"
    assert not list(plain.root.glob(".decisions/*"))
    plain.check([], ["tokens"])
