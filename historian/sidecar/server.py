"""The sidecar process: one per repository and user, on a private socket, gone when idle."""

import fcntl
import logging
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import IO

import structlog
import zmq

from historian.git.repository import Repository
from historian.hook_client import MAX_PAYLOAD
from historian.protocols.text.redaction import redact
from historian.sidecar import control, requests
from historian.sidecar.service import Service
from historian.storage.files import write_atomically

ADDRESS_FORMAT = 1
_SOCKET_PREFIX = "historian-"
_LONGEST_SOCKET_FOLDER = 70  # the whole path must fit in about 100 bytes
_STOP_GRACE_SECONDS = 3
_MOST_AT_ONCE = 16

log = structlog.get_logger()


def main() -> None:
    """Run by `control.launch`, which hands over the starter's lock as a file descriptor."""
    repository, starter_lock = Repository.discover(Path(sys.argv[1])), int(sys.argv[2])
    state_dir = repository.state_dir
    _log_to(state_dir / control.LOG)
    with (state_dir / control.LOCK).open("a+") as lock:
        if not _take_lock(lock, state_dir):
            return
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        try:
            service = Service(repository)
            with _listening(state_dir) as socket:
                os.close(starter_lock)
                _serve(service, socket)
        except Exception as error:
            log.error("crashed", exc_info=error)
        finally:
            log.info("stopped")
            _end_children()
            os._exit(0)  # a model call in progress must not outlive the lock; its turn is in the journal


def _end_children() -> None:
    """Background work must not go on writing in the repository after `stop` has returned."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(OSError):
        os.killpg(os.getpid(), signal.SIGTERM)  # `control.launch` gave it a process group of its own


def _take_lock(lock: IO[str], state_dir: Path) -> bool:
    """A second bind would silently take the first one's clients, so a lock decides who runs."""
    deadline = time.monotonic() + control.HUNG_SECONDS
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            lock.truncate(0)
            lock.write(str(os.getpid()))
            lock.flush()
            return True
        if control.ping(state_dir, 0.5):
            return False
        if time.monotonic() > deadline:
            log.warning("replacing a sidecar that does not answer")
            control.kill(state_dir)
        time.sleep(0.05)


@contextmanager
def _listening(state_dir: Path) -> Iterator["zmq.Socket[bytes]"]:
    """The socket is outside the repository, whose path may be too long or its file system unfit."""
    address = state_dir / "address"
    _remove_stale_socket(address, state_dir)
    short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_SOCKET_FOLDER
    folder = Path(tempfile.mkdtemp(prefix=_SOCKET_PREFIX, dir=None if short else "/tmp"))
    context = zmq.Context()
    socket = context.socket(zmq.ROUTER)
    socket.setsockopt(zmq.MAXMSGSIZE, 2 * MAX_PAYLOAD)
    try:
        lines = [ADDRESS_FORMAT, os.getpid(), folder / "socket", state_dir.stat().st_ino]
        write_atomically(address, os.fsencode("".join(f"{line}\n" for line in lines)), mode=0o600)
        socket.bind(f"ipc://{folder / 'socket'}")
        yield socket
    finally:
        address.unlink(missing_ok=True)
        context.destroy(linger=200)
        shutil.rmtree(folder, ignore_errors=True)


def _remove_stale_socket(address: Path, state_dir: Path) -> None:
    with suppress(OSError, ValueError):
        _, _, path, inode = address.read_text().split("\n")[:4]
        if int(inode) == state_dir.stat().st_ino and Path(path).parent.name.startswith(_SOCKET_PREFIX):
            Path(path).unlink(missing_ok=True)
            Path(path).parent.rmdir()


def _serve(service: Service, socket: "zmq.Socket[bytes]") -> None:
    idle_ms = int(service.worktrees.around("").repository.settings.idle_minutes * 60_000)
    log.info("started", pid=os.getpid())
    with service.lock:
        try:
            service.recover()
        except Exception as error:
            service.report(error)
    socket.setsockopt(zmq.RCVTIMEO, min(idle_ms, 2**31 - 1))
    while (waiting := _receive(socket)) or service.busy:
        if not waiting:
            continue
        envelopes, asked = zip(*waiting, strict=True)
        leaving = [b"stop"] in asked or _is_outdated(service)
        if leaving:
            _wait_for_judge(service)
        replies = map(requests.refusal, asked) if leaving else requests.answer_all(service, asked)
        for envelope, reply in zip(envelopes, replies, strict=True):
            socket.send_multipart([*envelope, *reply])
        if leaving:
            return


def _receive(socket: "zmq.Socket[bytes]") -> list[tuple[requests.Frames, requests.Frames]]:
    """The next request and those already behind it, each after its envelope. Empty if it stayed idle."""
    waiting: list[tuple[requests.Frames, requests.Frames]] = []
    with suppress(zmq.Again):
        while len(waiting) < _MOST_AT_ONCE:
            identity, *frames = socket.recv_multipart(zmq.NOBLOCK if waiting else 0)
            from_req_socket = len(frames) > 1 and not frames[0]
            waiting.append(([identity, frames.pop(0)] if from_req_socket else [identity], frames))
    return waiting


def _is_outdated(service: Service) -> bool:
    """After an upgrade or a move, the sender falls back and starts a sidecar that fits."""
    return service.build != control.build() or not service.state_dir.exists()


def _wait_for_judge(service: Service) -> None:
    """Take the lock and keep it, so that the judge's thread is not cut off in the middle of a step."""
    service.lock.acquire(timeout=_STOP_GRACE_SECONDS)


def _log_to(path: Path) -> None:
    handler = RotatingFileHandler(path, maxBytes=1024 * 1024, backupCount=1, encoding="utf-8")
    logger = logging.getLogger("historian")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = logging.raiseExceptions = False
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            lambda _logger, _name, fields: {
                k: redact(v) if isinstance(v, str) else v for k, v in fields.items()
            },
            structlog.processors.JSONRenderer(),
        ],
        logger_factory=lambda *_: logger,
        cache_logger_on_first_use=True,
    )
