"""What adapters may reach beyond a payload: the client's process, its transcript, its earlier hooks."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from historian.protocols.clients.adapter import Json
from historian.protocols.clients.hook import Process
from historian.protocols.model import clean_line

_HEAD_BYTES = 8 * 1024
_TAIL_BYTES = 256 * 1024
_WAIT_SECONDS = 0.6


class Surroundings:
    """`arguments` are the hook's. As installed, the last is the id of the process that ran it."""

    def __init__(self, client: str, arguments: list[str]) -> None:
        self._client = client
        self._parent = arguments[-1]
        self._session = ""

    def parent(self) -> Process | None:
        known = self._parent.isascii() and self._parent.isdigit()
        return _process(self._parent, self._session) if known else None

    def print_on_terminal(self, line: str) -> None:
        if (parent := self.parent()) and parent.terminal:
            with suppress(OSError):  # the window was closed
                descriptor = os.open(parent.terminal, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
                with os.fdopen(descriptor, "wb", buffering=0) as file:
                    file.write(f"{clean_line(line)}\r\n".encode(errors="replace"))

    def first_line(self, transcript: str) -> bytes:
        return _read(transcript, _HEAD_BYTES).partition(b"\n")[0]

    def last_lines(self, transcript: str, complete: Callable[[list[bytes]], bool] = bool) -> list[bytes]:
        deadline = time.monotonic() + _WAIT_SECONDS
        while not complete(lines := _read(transcript, _TAIL_BYTES, from_end=True).split(b"\n")):
            if time.monotonic() > deadline:
                return []
            time.sleep(0.01)
        return lines

    def memory(self, session: str) -> Json:
        self._session = session[:200]
        return _memory(self._client, self._session)


@lru_cache(maxsize=64)
def _memory(client: str, session: str) -> Json:
    return {}


@lru_cache(maxsize=64)
def _process(pid: str, session: str) -> Process | None:
    """Looked up once a session, since an id is used again after its process has ended."""
    with suppress(OSError, subprocess.SubprocessError):
        if Path("/proc/self").exists():
            arguments = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")
            streams = [str(Path(f"/proc/{pid}/fd/{number}").readlink()) for number in (0, 1)]
            on_terminal = all(stream.startswith(("/dev/pts/", "/dev/tty")) for stream in streams)
            return Process(tuple(arguments), streams[1] if on_terminal else "")
        listed = subprocess.run(
            ["ps", "-o", "tty=", "-o", "args=", "-p", pid], capture_output=True, timeout=1
        )
        if words := os.fsdecode(listed.stdout).split():
            return Process(tuple(words[1:]), "" if words[0].startswith("?") else f"/dev/{words[0]}")
    return None


def _read(path: str, size: int, from_end: bool = False) -> bytes:
    with suppress(OSError, ValueError):
        if Path(path).is_file():  # opening a pipe would wait for ever
            with Path(path).open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - size, 0) if from_end else 0)
                return file.read(size)
    return b""
