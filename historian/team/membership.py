"""The team store's URL, and the name that this repository goes by there. It is kept in one private file."""

import re

from pydantic import Field

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.protocols.model import Model, shorten
from historian.protocols.team_format import MAX_NAME
from historian.storage.files import read_state, write_atomically

FILE = "team.json"
FORMAT = 1


class Unavailable(HistorianError):
    """The store is out of reach, for a reason that is likely to pass by itself."""


class Membership(Model):
    format: int = FORMAT
    url: str = Field(repr=False)
    repository: str = Field(min_length=1, max_length=MAX_NAME)


def load(repository: Repository) -> Membership | None:
    return read_state(repository.state_file(FILE), Membership, "Give the URL again with `historian sync -`.")


def save(repository: Repository, membership: Membership) -> None:
    write_atomically(repository.state_dir / FILE, membership.model_dump_json().encode(), 0o600)


def remove(repository: Repository) -> None:
    repository.state_file(FILE).unlink(missing_ok=True)


def default_name(repository: Repository) -> str:
    """`owner/name` from the remote, so that clones agree however they were made; else the folder's name."""
    remotes = repository.git("remote").split()
    chosen = next((name for name in ("upstream", "origin", *remotes) if name in remotes), "")
    address = repository.git("config", f"remote.{chosen}.url", check=False) if chosen else ""
    # Only the path is kept, since a token may stand before it or after it.
    hosted = re.fullmatch(r"(?:(?!file:)[\w+]+://(?:.*@)?[^/]+/|[^/]+:(?!//))([^?#]+).*", address)
    common = repository.common_dir
    path = hosted[1] if hosted else address or str(common)
    parts = [part for part in path.rstrip("/").removesuffix(".git").split("/") if part]
    if hosted:
        return shorten("/".join(parts[-2:]).lower(), MAX_NAME) or "unnamed"
    # Unrelated folders often have one name. Their first commits tell them apart.
    first = repository.git("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--", check=False)[:7]
    return "-".join(filter(None, [shorten("".join(parts[-1:]), MAX_NAME - 8) or "unnamed", first]))
