"""What git says of the commits that hold entries: subject, author, time and branch."""

from collections.abc import Iterable
from typing import NamedTuple

from historian.git.local_paths import LocalPaths
from historian.git.repository import Repository
from historian.git.walk import refs_stamp
from historian.protocols.model import clean_line, shorten
from historian.protocols.text.redaction import redact

_TRUNKS = ("main", "master", "trunk", "origin/main", "origin/master")


class Commit(NamedTuple):
    time: str = ""  # local, in a form that sorts
    author: str = ""
    subject: str = ""


class Branches(NamedTuple):
    """A commit belongs to the trunk once it is merged, and until then to a branch that leads to it."""

    trunk: str = ""
    unmerged: tuple[tuple[str, str], ...] = ()  # a commit, and its branch
    names: tuple[str, ...] = ()  # a branch that goes strands its pending entries


class Commits:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._clean = LocalPaths(repository).clean
        self._lines: dict[str, str] = {}
        self._stamp = ""
        self._branches = Branches()

    def read(self, ids: Iterable[str]) -> None:
        """Ask git, once, about those that are new."""
        if new := set(ids) - self._lines.keys():
            options = ("--no-walk=unsorted", "--ignore-missing", "--stdin", "--encoding=UTF-8")
            layout = ("--date=format-local:%Y-%m-%d %H:%M:%S", "--format=%x00%H %cd%x01%an%x01%s")
            listing = self._repository.git(
                "rev-list", *options, *layout, input="\n".join([*new, ""]).encode()
            )
            for piece in listing.split("\0")[1:]:
                id_, _, line = piece.partition("\n")[0].partition(" ")
                self._lines[id_] = line

    def time(self, id_: str) -> str:
        return self._lines.get(id_, "").partition("\1")[0]

    def get(self, id_: str) -> Commit:
        if id_ not in self._lines:
            return Commit()
        time, author, subject = self._lines[id_].split("\1", 2)
        return Commit(time, clean_line(self._clean(author)), shorten(self._clean(subject), 200))

    def branches(self) -> Branches:
        stamp = refs_stamp(self._repository)
        if not stamp or stamp != self._stamp:
            self._stamp, self._branches = stamp, self._read_branches()
        return self._branches

    def _read_branches(self) -> Branches:
        git = self._repository.git
        listing = git("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
        targets = dict(line.partition(" ")[::2] for line in listing.split("\n") if line)
        refs = {_short(ref): ref for ref, target in targets.items() if not target}
        default = _short(targets.get("refs/remotes/origin/HEAD", ""))
        names = (default.removeprefix("origin/"), default, *_TRUNKS, self._repository.branch)
        trunk = next((name for name in names if name in refs), "")
        merged = [f"^{refs[name]}" for name in (trunk, f"origin/{trunk}") if name in refs]
        others = ("--exclude=refs/stash", "--exclude=refs/notes/*", "--all")
        layout = ("--no-show-signature", "--source", "--format=%H %S")
        # Local branches are named first, so that they win over their remotes and tags.
        tips = "".join(f"{each}\n" for each in (*refs.values(), *merged)).encode()
        lines = git("log", *layout, "--stdin", *others, "--", input=tips, check=False).split("\n")
        pairs = (line.partition(" ") for line in lines if line)
        return Branches(trunk, tuple((id_, _short(ref)) for id_, _, ref in pairs), tuple(refs))


def _short(ref: str) -> str:
    return clean_line(redact(ref.split("/", 2)[-1])) if ref.startswith("refs/") else ""
