"""What is known of the mod through which Claude Code's own small model reads turns."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from historian.protocols.errors import HistorianError
from historian.storage.files import read_state, write_atomically

_FILE = "mod.json"
MOD_CALL = "mod-is-wanted"
_MOST_SESSIONS = 50


class ModState(BaseModel):
    format: int = 1
    sessions: dict[str, int] = {}  # those with a heartbeat, each with its client's process id
    heard: bool | None = None  # whether the latest session had one; None before the first
    watchers: list[int] = []  # the clients whose mod looks for MOD_CALL, by process id
    hold: str = ""  # why turns are waiting instead of being read

    @classmethod
    def load(cls, state_dir: Path) -> "ModState":
        with suppress(HistorianError, OSError):  # the next prompt writes it again
            return read_state(state_dir / _FILE, cls, "") or cls()
        return cls()

    def change(self, state_dir: Path, **changes: object) -> None:
        if (changed := self.model_copy(update=changes)).model_dump() != self.model_dump():
            with suppress(OSError):  # then the coding agent judges
                write_atomically(state_dir / _FILE, changed.model_dump_json().encode())

    def without(self, session: str) -> dict[str, int]:
        return dict([each for each in self.sessions.items() if each[0] != session][-_MOST_SESSIONS:])


def call_mod(state_dir: Path) -> None:
    """Someone is waiting for the model. The mod looks for this file, which costs it no process."""
    with suppress(OSError):
        (state_dir / MOD_CALL).touch()


def note_heartbeat(state_dir: Path, session: str, process: int | None) -> None:
    """`process` is None if the session has none."""
    state = ModState.load(state_dir)
    own = {} if process is None else {session: process}
    state.change(state_dir, sessions=state.without(session) | own, heard=process is not None)
