"""Reading, writing and locking files, so that a crash or a second process cannot leave half of one."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from historian.protocols.errors import HistorianError

M = TypeVar("M", bound=BaseModel)


def hard_link(path: Path, name: Path) -> None:
    """Make `name` a second name of `path`. Where that cannot be done, `name` is left absent."""
    name.unlink(missing_ok=True)
    with suppress(OSError):  # another file system, or one without hard links
        name.hardlink_to(path)


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Replace `path`, keeping its permissions unless `mode` is given, and any link that leads to it."""
    if path.is_char_device() or path.is_fifo():  # such as /dev/null, which a rename would destroy
        path.write_bytes(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        scratch.write_bytes(data)
        with suppress(FileNotFoundError):
            scratch.chmod(path.stat().st_mode if mode is None else mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except (OSError, OverflowError):
        return False
    return True


def is_locked(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Hold an exclusive lock, which the system releases if the process dies.

    The `filelock` package takes longer to load than a git hook may take in all.
    """
    deadline = time.monotonic() + seconds
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise HistorianError(f"Another Historian process holds {path}.") from None
                time.sleep(0.005)
        yield


def read_state(path: Path, shape: type[M], remedy: str) -> M | None:
    """A small JSON file whose `format` defaults to the latest. None if there is none."""
    try:
        state = shape.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except FileNotFoundError:
        return None
    except ValidationError:  # its message could quote a password
        raise HistorianError(f"{path} cannot be read. {remedy}") from None
    if vars(state)["format"] > shape.model_fields["format"].default:
        raise HistorianError(f"{path} was written by a newer Historian. Upgrade to open it.")
    return state
