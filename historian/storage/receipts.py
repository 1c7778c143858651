"""What `init` did to clients' files, so that `uninstall` can undo that and no more."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.protocols.model import explain
from historian.storage.files import write_atomically


class Receipt(BaseModel):
    created: bool
    original: str | None = None  # kept only for files in the work tree; others may hold credentials
    added: dict[str, Any] | None = None  # None for a file that is wholly ours, or TOML
    table: bool = False  # a marked table was appended to a TOML file


class Receipts(BaseModel):
    format: Literal[1] = 1
    clients: list[str] = []
    worktrees: dict[str, dict[str, Receipt]] = {}

    @classmethod
    def load(cls, state_dir: Path) -> "Receipts":
        path = state_dir / "clients.json"
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError as error:
            raise HistorianError(
                f"{path} cannot be read ({explain(error)}). Delete it and run `historian init`."
            ) from None

    def save(self, state_dir: Path) -> None:
        write_atomically(state_dir / "clients.json", self.model_dump_json(indent=2).encode())


def agent_files(repository: Repository) -> list[Path]:
    """The files by which `init` wired coding agents in this work tree."""
    receipts = Receipts.load(repository.state_dir).worktrees.get(repository.worktree, {})
    return [repository.root / path for path in receipts]
