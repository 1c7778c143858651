"""What is known of each mod or plugin through which a client's own small model reads turns."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from historian.protocols.errors import HistorianError
from historian.storage.files import read_state, write_atomically

DEFAULT_CLIENT = "claude-code"  # of whatever names none
_FILES = {DEFAULT_CLIENT: "mod.json", "opencode": "mod-opencode.json"}
MOD_CLIENTS = tuple(_FILES)
_MOST_SESSIONS = 50


class ModState(BaseModel):
    format: int = 1
    client: str = DEFAULT_CLIENT
    sessions: dict[str, int] = {}  # those with a heartbeat, each with its client's process id
    heard: bool | None = None  # whether the latest session had one; None before the first
    hold: str = ""  # why turns are waiting instead of being read
    superseded: bool = False  # another of the clients has been used since

    @classmethod
    def load(cls, state_dir: Path, client: str = DEFAULT_CLIENT) -> "ModState":
        with suppress(HistorianError, OSError):  # the next prompt writes it again
            return read_state(state_dir / _FILES[client], cls, "") or cls(client=client)
        return cls(client=client)

    @classmethod
    def of_session(cls, state_dir: Path, session: str) -> "ModState | None":
        """None if the session has no heartbeat."""
        states = (cls.load(state_dir, client) for client in MOD_CLIENTS)
        return next((state for state in states if session in state.sessions), None)

    def change(self, state_dir: Path, **changes: object) -> None:
        if (changed := self.model_copy(update=changes)).model_dump() != self.model_dump():
            with suppress(OSError):  # then the coding agent judges
                write_atomically(state_dir / _FILES[self.client], changed.model_dump_json().encode())

    def without(self, session: str) -> dict[str, int]:
        return dict([each for each in self.sessions.items() if each[0] != session][-_MOST_SESSIONS:])


def note_heartbeat(state_dir: Path, session: str, process: int | None, client: str = DEFAULT_CLIENT) -> None:
    """`process` is None if the session has none."""
    state = ModState.load(state_dir, client)
    own = {} if process is None else {session: process}
    state.change(state_dir, sessions=state.without(session) | own, heard=bool(own), superseded=False)
    for other in MOD_CLIENTS:
        if other != client:
            ModState.load(state_dir, other).change(state_dir, superseded=True)
