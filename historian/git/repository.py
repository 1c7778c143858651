"""One work tree of a git repository, and the way to run git in it."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from historian import locate
from historian.protocols.errors import HistorianError
from historian.protocols.model import explaining
from historian.protocols.settings import FORMAT, Settings, git_key, read_settings

# Git sets these for its hooks. Inherited by accident, they aim a command at another index or repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class GitError(HistorianError):
    pass


def plain_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    common_dir: Path
    env: Mapping[str, str] = field(default_factory=plain_environment, repr=False, compare=False)
    # The git directory is a temporary copy of a read-only one, so the log and the hooks must be left alone.
    is_copy: bool = False

    @classmethod
    def discover(cls, start: Path | None = None) -> "Repository":
        here = (start or Path.cwd()).resolve()
        found = locate.git_dirs(str(here))
        if not found or not Path(found[1], "HEAD").exists():
            raise HistorianError(f"{here} is not inside a git repository. Change to one, or run `git init`.")
        root, git_dir, common_dir = (Path(path).resolve() for path in found)
        return cls(root, git_dir, common_dir)

    @property
    def state_dir(self) -> Path:
        """Historian's folder in the common git directory. Only its owner can enter it."""
        path = self.state_file("")
        path.mkdir(mode=0o700, exist_ok=True)
        return path

    def state_file(self, name: str) -> Path:
        """Unlike `state_dir`, this creates nothing."""
        return Path(locate.state_dir(str(self.common_dir)), name)

    @property
    def log_file(self) -> Path:
        return self.root / self.settings.log_path

    @property
    def worktree(self) -> str:
        """A name for this work tree that survives moving the repository; empty for the main one."""
        return "" if self.git_dir == self.common_dir else self.git_dir.name

    @property
    def branch(self) -> str:
        """The checked-out branch; empty when HEAD is detached."""
        head = (self.git_dir / "HEAD").read_text(errors="replace").strip()
        if head == "ref: refs/heads/.invalid":  # the reftable backend keeps HEAD elsewhere
            return self.git("symbolic-ref", "-q", "--short", "HEAD", check=False)
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.git("config", "-z", "--get-regexp", r"^historian\.", check=False), self.env)

    def save_setting(self, name: str, value: str, scope: str = "--local") -> None:
        with explaining("Bad setting. "):
            Settings.model_validate({name: value})
        self.git("config", scope, git_key("format"), str(FORMAT))
        self.git("config", scope, "--", git_key(name), value)
        vars(self).pop("settings", None)

    def with_environment(self, env: Mapping[str, str]) -> "Repository":
        """The same work tree and settings, as a git hook sees them."""
        other = replace(self, env=env)
        vars(other)["settings"] = self.settings
        return other

    def outside_commit(self) -> "Repository":
        """With the work tree's own index, instead of the one that a commit is being made from."""
        return self.with_environment({k: v for k, v in self.env.items() if k != "GIT_INDEX_FILE"})

    def work_trees(self) -> list["Repository"]:
        """This one first, then the others that still exist."""
        listing = self.git("worktree", "list", "--porcelain").split("\n")
        roots = {Path(line.removeprefix("worktree ")) for line in listing if line.startswith("worktree ")}
        others = (Repository.discover(root) for root in sorted(roots) if (root / ".git").exists())
        return [self, *(each for each in others if each.worktree != self.worktree)]

    def head(self) -> str:
        """The checked-out commit; empty before the first one."""
        return self.git("rev-parse", "-q", "--verify", "HEAD", check=False)

    def relative(self, path: str) -> str | None:
        """`path` as git names it, or None if it lies outside the work tree."""
        absolute = Path(os.path.normpath(self.root / path))
        for candidate in (absolute, absolute.resolve()):
            if candidate.is_relative_to(self.root):
                return candidate.relative_to(self.root).as_posix()
        return None

    def git(self, *args: str, input: bytes | None = None, check: bool = True) -> str:
        return self.run(*args, input=input, check=check).stdout.decode(errors="replace").rstrip("\n")

    def run(
        self, *args: str, input: bytes | None = None, check: bool = True
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            done = subprocess.run(
                ["git", *args], cwd=self.root, env=self.env, input=input or b"", capture_output=True
            )
        except FileNotFoundError as error:
            raise GitError(f"Cannot run git: {error.filename} was not found.") from None
        if check and done.returncode:
            raise GitError(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done
