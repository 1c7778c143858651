"""What `init` did to clients' files, so that `uninstall` can undo that and no more."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from historian.git.repository import Repository
from historian.storage.files import read_state, write_atomically

FILE = "clients.json"


class Receipt(BaseModel):
    created: bool
    original: str | None = None  # kept only for files in the work tree; others may hold credentials
    added: dict[str, Any] | None = None  # None for a file that is wholly ours, or TOML
    table: bool = False  # a marked table was appended to a TOML file


class Receipts(BaseModel):
    format: int = 1
    clients: list[str] = []
    worktrees: dict[str, dict[str, Receipt]] = {}

    @classmethod
    def load(cls, state_dir: Path) -> "Receipts":
        return read_state(state_dir / FILE, cls, "Delete it and run `historian init`.") or cls()

    def save(self, state_dir: Path) -> None:
        write_atomically(state_dir / FILE, self.model_dump_json(indent=2).encode())


def agent_files(repository: Repository) -> list[Path]:
    """The files by which `init` wired coding agents in this work tree."""
    receipts = Receipts.load(repository.state_dir).worktrees.get(repository.worktree, {})
    return [repository.root / path for path in receipts]
