"""What a project's files had before a change."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from historian.advice.abandoned_code import is_code, on_disk
from historian.git.commits import read_texts
from historian.git.kinds import kind_of
from historian.git.patches import GIT
from historian.git.repository import Repository
from historian.protocols.text.packages import is_manifest

_AT_ONCE = 30
_MOST_READ = 300


def is_checked(path: str) -> bool:
    return is_code(path) or (is_manifest(path) and kind_of(path) not in ("vendored", "prose"))


@dataclass
class Project:
    repository: Repository
    commit: str
    # For a change to the work tree, its files. What the others have lost since the commit no longer counts.
    being_edited: Collection[str] | None = None
    _holding: dict[frozenset[str], list[str]] = field(default_factory=dict)

    @cached_property
    def files(self) -> list[str]:
        listing = self.repository.git("ls-tree", "-r", "-z", "--name-only", self.commit, check=False)
        return listing.split("\0")

    def holding(self, words: frozenset[str]) -> list[str]:
        """The files with one of these words in any case. A hook searches the work tree, which is quicker."""
        if words not in self._holding:
            tree = [self.commit] if self.being_edited is None else []
            options = ("--no-color", "-I", "-i", "-l", "-z", "-F", *(f"-e{word}" for word in words))
            found = self.repository.git(*GIT, "grep", *options, *tree, "--", check=False).split("\0")
            paths = (each.removeprefix(f"{self.commit}:") for each in found if each)
            self._holding[words] = list(filter(is_checked, paths))
        return self._holding[words]

    def has(self, paths: Sequence[str], is_there: Callable[[str, str], bool]) -> bool:
        """Whether `is_there` holds for the path and text of one of these files."""
        paths = [each for each in paths if "\n" not in each and each not in (self.being_edited or ())]
        for start in range(0, min(len(paths), _MOST_READ), _AT_ONCE):
            names = {f"{self.commit}:{path}": path for path in paths[start : start + _AT_ONCE]}
            for name, text in read_texts(self.repository, names).items():
                path = names[name]
                if is_there(path, text) and (
                    self.being_edited is None or is_there(path, on_disk(self.repository, path))
                ):
                    return True
        return False
