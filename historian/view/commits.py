"""What git says of the commits that hold entries: subject, author, time and branch."""

from collections.abc import Iterable
from time import localtime, strftime
from typing import NamedTuple

from historian.git.commits import ALL_REFS, Commit, read_headers
from historian.git.local_paths import LocalPaths
from historian.git.repository import Repository
from historian.git.worktree import refs_stamp
from historian.protocols.model import clean_line, shorten
from historian.protocols.text.redaction import redact

_TRUNKS = ("main", "master", "trunk", "origin/main", "origin/master")


class Caption(NamedTuple):
    """A commit's author and subject, cleaned for display."""

    author: str = ""
    subject: str = ""


class Branches(NamedTuple):
    """A commit is shown on the trunk once it is merged, and until then on a branch that contains it."""

    trunk: str = ""
    unmerged: tuple[tuple[str, str], ...] = ()  # a commit, and its branch
    names: tuple[str, ...] = ()  # all branches: deleting one changes how its pending entries are shown


class Commits:
    """Keeps what git said, so that it is asked again only about new commits or changed refs."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._clean = LocalPaths(repository).clean
        self._commits: dict[str, Commit] = {}
        self._stamp = ""
        self._branches = Branches()

    def read(self, ids: Iterable[str]) -> None:
        """Reads those that were not read before, with one git process."""
        for commit in read_headers(self._repository, set(ids) - self._commits.keys()):
            self._commits[commit.id] = commit

    def time(self, id_: str) -> str:
        """The local time of the commit, in a form that sorts; empty if it was not read."""
        commit = self._commits.get(id_)
        return strftime("%Y-%m-%d %H:%M:%S", localtime(commit.committed)) if commit else ""

    def get(self, id_: str) -> Caption:
        if not (commit := self._commits.get(id_)):
            return Caption()
        return Caption(clean_line(self._clean(commit.author)), shorten(self._clean(commit.message), 200))

    def branches(self) -> Branches:
        stamp = refs_stamp(self._repository)
        if not stamp or stamp != self._stamp:
            self._stamp, self._branches = stamp, self._read_branches()
        return self._branches

    def _read_branches(self) -> Branches:
        git = self._repository.git
        listing = git("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
        targets = dict(line.partition(" ")[::2] for line in listing.split("\n") if line)
        refs = {_branch_name(ref): ref for ref, target in targets.items() if not target}
        default = _branch_name(targets.get("refs/remotes/origin/HEAD", ""))
        names = (default.removeprefix("origin/"), default, *_TRUNKS, self._repository.branch)
        trunk = next((name for name in names if name in refs), "")
        merged = [f"^{refs[name]}" for name in (trunk, f"origin/{trunk}") if name in refs]
        options = ("--no-show-signature", "--source", "--format=%H %S")
        # Local branches are named first, so that they win over their remotes and tags.
        tips = "".join(f"{each}\n" for each in (*refs.values(), *merged)).encode()
        lines = git("log", *options, "--stdin", *ALL_REFS, "--", input=tips, check=False).split("\n")
        pairs = (line.partition(" ") for line in lines if line)
        return Branches(trunk, tuple((id_, _branch_name(ref)) for id_, _, ref in pairs), tuple(refs))


def _branch_name(ref: str) -> str:
    return clean_line(redact(ref.split("/", 2)[-1])) if ref.startswith("refs/") else ""
