"""The way to teammates' decisions, which costs nothing in a repository that does not sync."""

from pathlib import Path
from typing import TYPE_CHECKING

from historian import locate
from historian.workspace import Workspace

if TYPE_CHECKING:
    from historian.search.teammates import Teammates


def teammates_of(ws: Workspace) -> "Teammates | None":
    if not Path(locate.state_dir(str(ws.repository.common_dir)), "team.db").exists():
        return None
    from historian.search.teammates import teammates

    return teammates(ws)
