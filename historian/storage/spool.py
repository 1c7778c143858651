"""Redacted events that no sidecar acknowledged, a file each, until one does."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from historian.protocols.errors import HistorianError
from historian.protocols.events import Event, decode_event
from historian.storage.files import write_atomically

MAX_SPOOLED = 20_000


class Spool:
    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / "spool"

    def add(self, event: Event) -> None:
        if self.count() >= MAX_SPOOLED:
            raise HistorianError(f"{MAX_SPOOLED:,} events are already waiting for the sidecar to start.")
        name = f"{time.time_ns():020}-{os.getpid()}.json"
        write_atomically(self._folder / name, event.encode(), mode=0o600)

    def count(self) -> int:
        return len(self._names())

    def newest(self, limit: int) -> list[Event]:
        """Oldest first. They stay in the spool."""
        events = []
        for name in sorted(self._names())[-limit:]:
            with suppress(FileNotFoundError, HistorianError):
                events.append(decode_event((self._folder / name).read_bytes()))
        return events

    def drain(self) -> Iterator[bytes]:
        """Oldest first. Each is removed only when the consumer comes back for the next."""
        for name in sorted(self._names()):
            with suppress(FileNotFoundError):
                data = (self._folder / name).read_bytes()
                yield data
                (self._folder / name).unlink()

    def _names(self) -> list[str]:
        try:
            return [each.name for each in os.scandir(self._folder) if each.name.endswith(".json")]
        except FileNotFoundError:
            return []
