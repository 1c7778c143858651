"""Questions about the past. The command answers them, which keeps its model out of the agent's process."""

import subprocess

from pydantic import ConfigDict, TypeAdapter

from historian import launcher
from historian.git.repository import Repository
from historian.protocols.entry import Alternative, Status
from historian.protocols.errors import HistorianError
from historian.protocols.model import Model, clean_line
from historian.protocols.text.words import MAX_QUERY_CHARACTERS


class Teammate(Model):
    repository: str
    author: str


class Found(Model):
    """An entry as `historian why --json` prints it. Its other fields are in `model_extra`."""

    model_config = ConfigDict(extra="allow")

    id: str
    status: Status
    title: str
    reason: str
    decided: str
    alternatives: tuple[Alternative, ...]
    files: tuple[str, ...]
    retired: bool
    commit: str | None
    team: Teammate | None = None


def why(repository: Repository, question: str, limit: int, team: bool) -> list[Found]:
    options = ["--json", f"--limit={limit}", *(["--team"] if team else [])]
    done = subprocess.run(
        [*launcher.python(), "why", *options, "--", clean_line(question[:MAX_QUERY_CHARACTERS])],
        cwd=repository.root,
        env=repository.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("historian: ")
        raise HistorianError(cause or f"`historian why` ended with status {done.returncode}.")
    return TypeAdapter(list[Found]).validate_json(done.stdout)
