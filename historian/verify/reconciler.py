"""Checks one entry against the code. The entry claims; the diff decides."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from historian.git.commits import Commit, resolve, shallow_boundary, stream_patches
from historian.git.patches import FileChange
from historian.git.repository import GitError, Repository
from historian.mining.dependencies import Turnover
from historian.mining.kinds import kind_of
from historian.mining.message import mentions
from historian.protocols.entry import Entry, Record
from historian.protocols.model import shorten
from historian.protocols.text.redaction import redact_model
from historian.verify import claims, tracing
from historian.verify.claims import Support
from historian.verify.naming import choice, names, only_takes_away
from historian.verify.proof import Evidence, Proof
from historian.verify.session_evidence import seen_in_session

_MOST_LATER = 10  # commits in which to look for work that followed the entry
_MOST_FILES = 12
_REMNANT = 0.1  # of the lines that a commit added; so few are imports and exports, and not its code
_LOSS = "the loss of its code"


class Checked(NamedTuple):
    proof: Proof
    watched: Sequence[str] = ()


class Unscoped(Exception):
    """There is no telling which diff to read."""


def check(repository: Repository, life: list[Record], head: str, before: Proof | None) -> Checked | None:
    """None if there is nothing to check."""
    if why_unchecked(life[-1]):
        return None
    try:
        commits = _scope(repository, life)
        if not commits:
            return Checked(Proof(state="candidate", reason="it is in no commit yet"))
        checked = _Case(repository, life[-1].entry, commits, head, before).decide()
    except Unscoped as cause:
        return Checked(Proof(state="unverified", reason=str(cause)))
    except GitError as error:
        return Checked(
            Proof(state="unverified", reason=f"its diff cannot be read: {shorten(str(error), 160)}")
        )
    return checked._replace(proof=redact_model(checked.proof))


def why_unchecked(record: Record) -> str:
    entry = record.entry
    if record.state not in ("pending", "committed"):
        return "it is not in this project's log"
    if entry.retired or (entry.replaced_by and entry.status != "BACKTRACKED"):
        return "it is no longer in force"
    return "it is still open" if entry.status == "EXPLORING" else ""


def _scope(repository: Repository, life: list[Record]) -> list[Commit]:
    """The commit that the entry describes, or else those that it came with since it got its status."""
    entry = life[-1].entry
    if entry.describes:
        ids = [resolve(repository, entry.describes)]
        if not ids[0]:
            raise Unscoped(f"it describes commit {entry.describes[:7]}, which this clone does not have")
    else:
        standing = takewhile(lambda record: record.entry.status == entry.status, reversed(life))
        ids = list(dict.fromkeys(record.commit for record in reversed(list(standing)) if record.commit))
    if cut := shallow_boundary(repository).intersection(ids):
        raise Unscoped(f"this clone is shallow, and has no diff for commit {min(cut)[:7]}")
    return _read(repository, ids[:_MOST_LATER])


def _read(repository: Repository, ids: list[str]) -> list[Commit]:
    return list(stream_patches(repository, ids, "--diff-merges=first-parent"))


class _Case:
    def __init__(
        self, repository: Repository, entry: Entry, commits: list[Commit], head: str, before: Proof | None
    ) -> None:
        self._repository = repository
        self._entry = entry
        self._commits = commits
        self._first = commits[0]
        self._before = before
        # What is on another branch is judged as it stands there.
        on_head = head and tracing.is_ancestor(repository, self._first.id, head)
        self._tip = head if on_head else commits[-1].id

    def decide(self) -> Checked:
        commit, support = next(self._supporters(), (self._first, None))
        files = support.files if support else self._suspects()
        files = sorted(files, key=lambda path: kind_of(path) != "source")[:_MOST_FILES]
        fates = tracing.fates(self._repository, files, commit.id, self._tip) if files else {}
        present = [fate.path for fate in fates.values() if fate.path]
        watched = [*self._entry.files, *files, *present]
        turnover = tracing.turnover(self._repository, commit) if support else Turnover()
        gave_up = any(
            mentions(lost.name, name) for lost in self._entry.alternatives for name in turnover.lost
        )
        # A dependency that only lost an argument here may well have been added for something else.
        scope = [path for path in watched if gave_up or not (support and kind_of(path) == "manifest")]
        if deviation := self._deviation(scope):
            return Checked(deviation, watched)
        if not support:
            return Checked(Proof(state="candidate", reason=self._what_is_missing()), watched)
        shows = f" shows {', '.join(support.marks[:3])} in" if support.marks else " changes"
        cited = Evidence(
            kind="diff", text=f"commit {commit.id[:7]}{shows} {_listed(files)}", commit=commit.id
        )
        stale, elsewhere = self._dependency_fate(turnover.gained) or self._staleness(commit, support, fates)
        evidence = (cited, *self._session(commit))
        proof = Proof(state="proven", evidence=evidence, stale=stale, finding=stale and _LOSS)
        return Checked(proof, watched + elsewhere)

    def _supporters(self) -> Iterator[tuple[Commit, Support]]:
        entry = self._entry
        for commit in self._candidates():
            changed = [file.path for file in claims.relevant(entry, commit.changes)]
            support = claims.support(entry, commit.changes)
            vouched = entry.origin in ("review", "commit") and entry.describes and commit is self._first
            if vouched and not (support and support.named):
                # Its words are the commit's own, or the user has tied the two together.
                changed = changed or [file.path for file in commit.changes if kind_of(file.path) != "log"]
                support = Support(changed, []) if changed else None
            elif not support and entry.files and changed and self._session(commit):
                support = None if names(entry, choice(entry)) else Support(changed, [])
            if support:
                yield commit, support

    def _candidates(self) -> Iterator[Commit]:
        yield from self._commits
        if self._entry.files and self._tip != self._first.id:
            later = tracing.commits_touching(self._repository, self._span(), self._entry.files, "--no-merges")
            yield from _read(self._repository, later[:_MOST_LATER])

    def _span(self) -> str:
        return f"{self._first.id}..{self._tip}"

    def _suspects(self) -> list[str]:
        return [file.path for file in claims.relevant(self._entry, self._first.changes)]

    def _session(self, commit: Commit) -> list[Evidence]:
        """The journal forgets after some days, so what it once showed is kept."""
        earlier = self._before.evidence if self._before else ()
        kept = [each for each in earlier if each.kind != "diff" and each.commit == commit.id]
        return kept or seen_in_session(self._repository, self._entry, commit.id, commit.authored)

    def _deviation(self, paths: list[str]) -> Proof | None:
        """Judged on all changes since the decision, so one that was mended is not held against it."""
        if not paths or not (
            self._entry.alternatives or self._entry.constraints or self._entry.status != "ACTIVE"
        ):
            return None
        # What the decision took out and later work put back shows only from the decision's own commit.
        for base in ("".join(self._first.parents[:1]), self._first.id):
            changes = tracing.changes_between(self._repository, base, self._tip, paths)
            if found := claims.contradiction(self._entry, changes):
                break
        else:
            return None
        span = f"{base}..{self._tip}" if base else self._tip
        culprits = tracing.commits_touching(self._repository, span, [found.path], f"-S{found.line}")
        commit = culprits[-1] if culprits else self._tip
        text = f"commit {commit[:7]} adds `{shorten(found.line, 100)}` to {found.path}"
        verb = "sets the constraint" if found.end.kind == "constraint" else "ruled out"
        return Proof(
            state="deviation",
            reason=f"it {verb} “{shorten(found.end.name, 80)}”, but {text}",
            evidence=(Evidence(kind="diff", text=text, commit=commit),),
            finding=found.end.name,
        )

    def _dependency_fate(self, gained: Sequence[str]) -> tuple[str, list[str]] | None:
        """A choice of library lasts as long as a manifest has it, whatever became of the files."""
        entry = self._entry
        adopted = [name for name in gained if mentions(choice(entry), name)]
        about_it = entry.type == "library" or entry.describes
        if not (adopted and about_it) or entry.status != "ACTIVE" or _LOSS in entry.despite:
            return None
        manifests = tracing.declaring(self._repository, self._tip, adopted)
        return "" if manifests else f"{_listed(adopted)} is no longer a dependency", manifests[:_MOST_FILES]

    def _staleness(
        self, commit: Commit, support: Support, fates: dict[str, tracing.Fate]
    ) -> tuple[str, list[str]]:
        """How the code has gone, or else the other files to which it has moved."""
        entry, repository = self._entry, self._repository
        changes = [file for file in commit.changes if file.path in fates and file.status != "D"]
        written = [fates[file.path] for file in changes]
        lasts = entry.status != "ACTIVE" or only_takes_away(entry) or _LOSS in entry.despite
        if lasts or not (written and (choice(entry) or _lines(changes))) or commit.id == self._tip:
            return "", []
        present = [fate.path for fate in written if fate.path]
        left = _lines(file for file in changes if fates[file.path].path)
        if not support.marks and left < _REMNANT * _lines(changes):
            present = []
        if present and (not support.marks or tracing.holding(repository, self._tip, support.marks, present)):
            return "", []
        if support.named and (elsewhere := tracing.holding(repository, self._tip, support.marks)):
            return "", elsewhere[:_MOST_FILES]
        if present:
            return f"{', '.join(support.marks[:3])} is no longer in {_listed(present)}", []
        remover = next((f" by commit {fate.removed_by[:7]}" for fate in written if fate.removed_by), "")
        gone = [path for path, fate in fates.items() if not fate.path]
        return f"its code in {_listed(gone)} was removed{remover}", []

    def _what_is_missing(self) -> str:
        entry, commit = self._entry, f"commit {self._first.id[:7]}"
        if not self._suspects():
            return f"{commit} does not change {_listed(entry.files) if entry.files else 'any code'}"
        sought = names(entry, choice(entry))
        return f"{commit} shows no sign of {' or '.join(sought[:3]) or 'it'} in {_listed(self._suspects())}"


def _lines(changes: Iterable[FileChange]) -> int:
    return sum(len(file.added.splitlines()) for file in changes)


def _listed(paths: Sequence[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
