"""The work trees that one sidecar serves."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.workspace import Workspace

_MOST_REMEMBERED = 256


class Worktrees:
    """Holds database connections, so each thread needs its own."""

    def __init__(self, home: Repository) -> None:
        self._home = home
        self._by_root: dict[Path, Workspace] = {}
        self._by_folder: dict[str, Workspace] = {}
        self._configured = self._configuration()

    def around(self, folder: str, otherwise: Path | None = None) -> Workspace:
        """The work tree that holds `folder`. An agent that left the repository counts as at home."""
        if folder not in self._by_folder:
            repository = self._discover(folder)
            if not repository:
                return self.around(str(otherwise)) if otherwise else self._open(self._home)
            if len(self._by_folder) > _MOST_REMEMBERED:
                self._by_folder.clear()
            self._by_folder[folder] = self._open(repository)
        return self._by_folder[folder]

    def reload(self) -> None:
        """Forget what is open if a setting has changed or a work tree has gone."""
        configured = self._configuration()
        gone = any(not each.repository.git_dir.exists() for each in self._by_root.values())
        if configured != self._configured or gone:
            self._configured, self._by_root, self._by_folder = configured, {}, {}

    def _open(self, repository: Repository) -> Workspace:
        if repository.root not in self._by_root:
            # A copy, so that its settings are read afresh.
            self._by_root[repository.root] = Workspace(replace(repository))
        return self._by_root[repository.root]

    def _discover(self, folder: str) -> Repository | None:
        with suppress(HistorianError, OSError, ValueError):
            if folder and (found := Repository.discover(Path(folder))).common_dir == self._home.common_dir:
                return found
        return None

    def _configuration(self) -> list[int]:
        xdg = Path(self._home.env.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        files = [self._home.common_dir / "config", Path.home() / ".gitconfig", xdg / "git/config"]
        return [file.stat().st_mtime_ns if file.exists() else 0 for file in files]
