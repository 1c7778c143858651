"""Starting, finding and stopping a repository's sidecar."""

import fcntl
import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from historian import launcher
from historian.git.repository import Repository
from historian.hook_client import exchange
from historian.protocols.errors import HistorianError
from historian.storage.files import is_locked

LOCK = "sidecar.lock"
LOG = "sidecar.log"
HUNG_SECONDS = 10
_START_SECONDS = 60
_THIS_FILE = Path(__file__)


def build() -> str:
    """Changes when this installation is upgraded or removed, so that a running sidecar knows to leave."""
    try:
        return f"{__file__} {_THIS_FILE.stat().st_ctime_ns}"
    except OSError:
        return ""


def ping(state_dir: Path, seconds: float = 2) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        status, body = exchange(str(state_dir), [b"ping"], seconds)
        return dict(json.loads(body)) if status == b"ok" else None
    return None


def holder(state_dir: Path) -> int | None:
    """The process that holds the sidecar's lock, whether or not it answers."""
    with suppress(OSError, ValueError):
        return int((state_dir / LOCK).read_text()) if is_locked(state_dir / LOCK) else None
    return None


def launch(repository: Repository) -> subprocess.Popen[bytes] | None:
    """Start a sidecar without waiting for it. Of many hooks that race, only one spawns a process."""
    with (repository.state_dir / "starting.lock").open("a") as starting:
        try:
            fcntl.flock(starting, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        return subprocess.Popen(
            [*launcher.python("historian.sidecar"), str(repository.root), str(starting.fileno())],
            cwd="/",
            env={"MALLOC_ARENA_MAX": "1", **repository.env},  # so that threads reuse what others have freed
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[starting.fileno()],
            start_new_session=True,
        )


def start(repository: Repository) -> int:
    """The pid of a sidecar of this installation that answers."""
    state_dir, deadline, process = repository.state_dir, time.monotonic() + _START_SECONDS, None
    if (running := ping(state_dir)) and running["build"] != build():
        stop(state_dir)
    while not (running := ping(state_dir)):
        if time.monotonic() > deadline or (process and process.poll() is not None and not holder(state_dir)):
            raise HistorianError(
                f"The sidecar did not start. See {state_dir / LOG}, or run `historian doctor`."
            )
        process = process or launch(repository)
        time.sleep(0.03)
    return int(running["pid"])


def stop(state_dir: Path) -> bool:
    """False if none was running. One that is just starting is waited for, and one that hangs is killed."""
    deadline, found = time.monotonic() + HUNG_SECONDS, False
    while holder(state_dir) or is_locked(state_dir / "starting.lock"):
        found = True
        with suppress(OSError, ValueError):
            exchange(str(state_dir), [b"stop"], 4)
        if time.monotonic() > deadline:
            kill(state_dir)
        if time.monotonic() > deadline + _START_SECONDS:
            raise HistorianError(f"The sidecar did not stop. Its process id is in {state_dir / LOCK}.")
        time.sleep(0.02)
    return found


def kill(state_dir: Path) -> None:
    if pid := holder(state_dir):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
