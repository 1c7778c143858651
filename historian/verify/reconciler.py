"""Checks one entry against the code: whether its commit carries it out, and whether that still holds."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from historian.git.commits import (
    Commit,
    is_ancestor,
    read_headers,
    read_texts,
    resolve,
    shallow_boundary,
    stream_patches,
)
from historian.git.kinds import kind_of
from historian.git.patches import GIT, PATCH, FileChange, parse_patch
from historian.git.repository import GitError, Repository
from historian.mining.dependencies import DependencyChanges, changed_by, declared
from historian.mining.message import mentions
from historian.mining.signals import REVERT
from historian.protocols.entry import Entry, Record
from historian.protocols.model import shorten
from historian.protocols.proposal import Proposal, as_entry
from historian.protocols.text.redaction import redact_model
from historian.search.copies import mark_of
from historian.verify import claims
from historian.verify.claims import Support, seen_in_session
from historian.verify.naming import choice, only_takes_away
from historian.verify.proof import Evidence, Proof, is_tied_to_commit

_MAX_COMMITS = 10  # an entry's work is looked for in this many of its commits, and as many later ones
_MAX_FILES = 12
_MAX_RENAMES = 10
# If less than this share of a commit's lines is in files that remain, those are only imports and exports.
_MIN_SHARE_LEFT = 0.1
_CODE_GONE = "the loss of its code"  # stored in `Entry.despite` when the user accepts it


class Checked(NamedTuple):
    proof: Proof
    watched: Sequence[str] = ()  # a change to one of these paths calls for a new check


class _FollowedFile(NamedTuple):
    path: str  # its name now; empty if it is gone
    removed_by: str = ""  # a commit


class _NoDiff(Exception):
    """This clone lacks the diff of the entry's commit."""


def check(repository: Repository, revisions: list[Record], head: str, before: Proof | None) -> Checked | None:
    """Checks the last of an entry's revisions. None if `why_unchecked` gives a reason not to."""
    if why_unchecked(revisions[-1]):
        return None
    try:
        commits = _commits_of(repository, revisions)
        if not commits:
            return Checked(Proof(state="candidate", reason="it is in no commit yet"))
        checked = _EntryCheck(repository, revisions[-1].entry, commits, head, before).run()
    except _NoDiff as cause:
        return Checked(Proof(state="unverified", reason=str(cause)))
    except GitError as error:
        reason = f"its diff cannot be read: {shorten(str(error), 160)}"
        return Checked(Proof(state="unverified", reason=reason))
    return checked._replace(proof=redact_model(checked.proof))


def doubt_about(repository: Repository, proposal: Proposal) -> str:
    """How later commits went against a mined draft; empty if they did not."""
    record = Record(entry=as_entry(proposal), state="pending")
    checked = check(repository, [record], repository.head(), None)
    return checked.proof.summary if checked and checked.proof.finding else ""


def why_unchecked(record: Record) -> str:
    entry = record.entry
    if record.state not in ("pending", "committed"):
        return "it is not in this project's log"
    if mark_of(entry):
        return "it is no longer in force"
    return "it is still open" if entry.status == "EXPLORING" else ""


def _commits_of(repository: Repository, revisions: list[Record]) -> list[Commit]:
    """The commit that the entry describes, or else the commits of its revisions since its status changed."""
    entry = revisions[-1].entry
    if entry.describes:
        ids = [resolve(repository, entry.describes)]
        if not ids[0]:
            raise _NoDiff(f"it describes commit {entry.describes[:7]}, which this clone does not have")
    else:
        same_status = takewhile(lambda record: record.entry.status == entry.status, reversed(revisions))
        ids = list(dict.fromkeys(record.commit for record in reversed(list(same_status)) if record.commit))
    if cut_off := shallow_boundary(repository).intersection(ids):
        raise _NoDiff(f"this clone is shallow, and has no diff for commit {min(cut_off)[:7]}")
    return _read(repository, ids[:_MAX_COMMITS])


def _read(repository: Repository, ids: list[str]) -> list[Commit]:
    return list(stream_patches(repository, ids, "--diff-merges=first-parent"))


class _EntryCheck:
    def __init__(
        self, repository: Repository, entry: Entry, commits: list[Commit], head: str, before: Proof | None
    ) -> None:
        self._repository = repository
        self._entry = entry
        self._commits = commits
        self._first = commits[0]
        self._before = before
        self._is_tied = is_tied_to_commit(entry)
        # An entry from another branch is checked against its own last commit, not against HEAD.
        on_head = head and is_ancestor(repository, self._first.id, head)
        self._tip = head if on_head else commits[-1].id

    def run(self) -> Checked:
        repository, entry = self._repository, self._entry
        commit, support = next(self._supporting_commits(), (self._first, None))
        cited = _source_first(support.files if support else self._relevant_files())
        files = cited[:_MAX_FILES]
        followed = _follow_files(repository, files, commit.id, self._tip) if files else {}
        watched = [*entry.files, *files, *(file.path for file in followed.values() if file.path)]
        dependencies = changed_by(repository, [commit])[0] if support else DependencyChanges()
        rejected = (option.name for option in entry.alternatives)
        removed_alternative = any(mentions(text, name) for text in rejected for name in dependencies.removed)
        # A rejected library may be added later for another purpose. So manifests count only if this commit
        # removed the library.
        skip_manifests = support and not removed_alternative
        paths = [path for path in watched if not (skip_manifests and kind_of(path) == "manifest")]
        if deviation := self._deviation(paths):
            return Checked(deviation, watched)
        if not support:
            return Checked(Proof(state="candidate", reason=self._what_is_missing()), watched)
        short = commit.id[:7]
        does = (
            f"commit {short} {support.shown}"
            if support.shown
            else f"it describes commit {short}, which changes"
        )
        text = f"{does} {_listed(cited)}"
        by_library = self._stale_library(dependencies.added)
        stale, moved_to = by_library or self._stale_code(commit, support, followed)
        evidence = (Evidence(kind="diff", text=text, commit=commit.id), *self._session_evidence(commit))
        proof = Proof(state="proven", evidence=evidence, stale=stale, finding=stale and _CODE_GONE)
        return Checked(proof, watched + moved_to)

    def _supporting_commits(self) -> Iterator[tuple[Commit, Support]]:
        """The commits that carry the decision out."""
        entry = self._entry
        for commit in self._candidates():
            changed = [file.path for file in claims.relevant(entry, commit.changes)]
            support = claims.support(self._repository, entry, commit)
            if self._is_tied and commit is self._first and not (support and support.marks):
                # Any change counts, since that commit is what the entry is about.
                changed = changed or [file.path for file in commit.changes if kind_of(file.path) != "log"]
                support = Support(changed, "") if changed else None
            elif not support and entry.files and changed and not claims.unseen(entry, commit.changes):
                # Passing tests say nothing about this decision, but a review names it.
                reviewed = any(each.kind == "review" for each in self._session_evidence(commit))
                support = Support(changed, "changes") if reviewed else None
            if support:
                yield commit, support

    def _candidates(self) -> Iterator[Commit]:
        yield from self._commits
        if self._entry.files and self._tip != self._first.id:
            span = f"{self._first.id}..{self._tip}"
            later = _commits_touching(self._repository, span, self._entry.files, "--no-merges")
            yield from _read(self._repository, later[:_MAX_COMMITS])

    def _relevant_files(self) -> list[str]:
        return [file.path for file in claims.relevant(self._entry, self._first.changes)]

    def _session_evidence(self, commit: Commit) -> list[Evidence]:
        """Evidence from an earlier check is reused, because the journal expires after some days."""
        earlier = self._before.evidence if self._before else ()
        kept = [each for each in earlier if each.kind != "diff" and each.commit == commit.id]
        return kept or seen_in_session(self._repository, self._entry, commit.id, commit.authored)

    def _deviation(self, paths: list[str]) -> Proof | None:
        """Looks for code that the entry ruled out. Code that was added and removed again does not count."""
        entry = self._entry
        if not paths or not (entry.alternatives or entry.constraints or entry.status != "ACTIVE"):
            return None
        # Such an entry's words are a commit's subject, which also names what the commit left in place.
        changed = [file for file in self._first.changes if file.path in paths] if self._is_tied else []
        kept = claims.terms_left_in(self._repository, changed)
        # Code that the decision removed and later work restored shows only in the second of these diffs.
        for base in ("".join(self._first.parents[:1]), self._first.id):
            changes = _diff(self._repository, base, self._tip, paths)
            if found := claims.contradiction(entry, changes, kept):
                break
        else:
            return None
        span = f"{base}..{self._tip}" if base else self._tip
        adding = _commits_touching(self._repository, span, [found.path], f"-S{found.line}")
        commit = adding[-1] if adding else self._tip
        text = f"commit {commit[:7]} adds `{shorten(found.line, 100)}` to {found.path}"
        verb = "sets the constraint" if found.end.kind == "constraint" else "ruled out"
        return Proof(
            state="deviation",
            reason=f"it {verb} “{shorten(found.end.name, 80)}”, but {text}",
            evidence=(Evidence(kind="diff", text=text, commit=commit),),
            finding=found.end.name,
        )

    def _stale_library(self, added: Sequence[str]) -> tuple[str, list[str]] | None:
        """Like `_stale_code`, but None unless the entry adopts a library.

        Such a decision holds as long as a manifest lists the library, whatever became of the files.
        """
        entry = self._entry
        adopted = [name for name in added if mentions(choice(entry), name)]
        about_library = entry.type == "library" or entry.describes
        if not (adopted and about_library) or entry.status != "ACTIVE" or _CODE_GONE in entry.despite:
            return None
        manifests = _manifests_with(self._repository, self._tip, adopted)
        return "" if manifests else f"{_listed(adopted)} is no longer a dependency", manifests[:_MAX_FILES]

    def _stale_code(
        self, commit: Commit, support: Support, followed: dict[str, _FollowedFile]
    ) -> tuple[str, list[str]]:
        """Why the entry is stale, if its code is gone, and the files that the code moved to, if it did."""
        entry, repository = self._entry, self._repository
        changes = [file for file in commit.changes if file.path in followed and file.status != "D"]
        written = [followed[file.path] for file in changes]
        never_stale = entry.status != "ACTIVE" or only_takes_away(entry) or _CODE_GONE in entry.despite
        adds_code = written and (choice(entry) or _added_lines(changes))
        if never_stale or not adds_code or commit.id == self._tip:
            return "", []
        present = [file.path for file in written if file.path]
        left = _added_lines(file for file in changes if followed[file.path].path)
        is_little_left = left < _MIN_SHARE_LEFT * _added_lines(changes)
        if not support.marks and (is_little_left or _lost_to_a_revert(repository, changes, followed)):
            present = []
        if present and (not support.marks or _files_with(repository, self._tip, support.marks, present)):
            return "", []
        if support.marks and (elsewhere := _files_with(repository, self._tip, support.marks)):
            return "", elsewhere[:_MAX_FILES]
        if present:
            return f"{claims.quoted(support.marks)} is no longer in {_listed(present)}", []
        gone = {path: file.removed_by for path, file in followed.items() if not file.path}
        first, *others = set(gone.values())
        remover = f" by commit {first[:7]}" if first and not others else ""
        return f"its code in {_listed(list(gone))} was removed{remover}", []

    def _what_is_missing(self) -> str:
        entry, commit = self._entry, f"commit {self._first.id[:7]}"
        if not (changes := claims.relevant(entry, self._first.changes)):
            code = [path for path in entry.files if kind_of(path) != "prose"] or entry.files
            return f"{commit} does not change {_listed(code) or 'any code'}"
        files = _listed(_source_first(file.path for file in changes))
        if unseen := claims.unseen(entry, changes):
            return f"{commit} does not name {' or '.join(unseen[:3])} in {files}"
        return f"there is too little to tell from what {commit} changes in {files}"


def _lost_to_a_revert(
    repository: Repository, changes: list[FileChange], followed: dict[str, _FollowedFile]
) -> bool:
    """Whether a revert deleted a source file that these changes created. A squashed one names no commit."""
    created = (file.path for file in changes if file.status == "A" and kind_of(file.path) == "source")
    removers = {followed[path].removed_by for path in created} - {""}
    return any(REVERT.match(each.message) for each in read_headers(repository, removers))


def _commits_touching(repository: Repository, span: str, paths: Collection[str], *options: str) -> list[str]:
    """The commits in `span` that change one of the paths, oldest first."""
    log = (*GIT, "log", "--reverse", "--no-follow", "--no-textconv", "--format=%H")
    return repository.git(*log, *options, span, "--", *paths).split()


def _diff(repository: Repository, base: str, tip: str, paths: Collection[str]) -> list[FileChange]:
    """An empty `base` means the empty tree."""
    base = base or repository.git("hash-object", "-t", "tree", "--stdin")
    return parse_patch(repository.run(*GIT, "diff-tree", "-r", *PATCH, base, tip, "--", *paths).stdout)


def _files_with(
    repository: Repository, tip: str, words: Collection[str], paths: Collection[str] = ()
) -> list[str]:
    """Those of `paths` that have one of the words in their text or name. With no paths, searches all code."""
    patterns = [argument for word in words for argument in ("-e", word)]
    grep = ("grep", "--no-color", "-I", "-i", "-l", "-z", "-F", *patterns, tip, "--", *paths)
    listing = repository.git(*GIT, *grep, check=False)
    found = [name.partition(":")[2] for name in listing.split("\0") if name]
    if paths:
        return found + [path for path in paths if any(word in path.lower() for word in words)]
    return [path for path in found if kind_of(path) not in ("log", "prose", "lock")]


def _manifests_with(repository: Repository, tip: str, libraries: Collection[str]) -> list[str]:
    """The manifests that list one of the libraries, or that mention one and cannot be parsed."""
    spellings = {spelling for name in libraries for spelling in (name, name.replace("-", "_"))}
    paths = [path for path in _files_with(repository, tip, spellings) if kind_of(path) == "manifest"]
    texts = read_texts(repository, (f"{tip}:{path}" for path in paths if "\n" not in path))
    found = {path: declared(path, texts.get(f"{tip}:{path}", "")) for path in paths}
    return [path for path, listed in found.items() if listed is None or listed.keys() & set(libraries)]


def _follow_files(
    repository: Repository, paths: Collection[str], since: str, tip: str
) -> dict[str, _FollowedFile]:
    """What became of each path between two commits."""
    present = _existing(repository, tip, paths)
    return {
        path: _FollowedFile(path) if path in present else _follow_renames(repository, path, since, tip)
        for path in paths
    }


def _follow_renames(repository: Repository, path: str, since: str, tip: str) -> _FollowedFile:
    """Goes one rename at a time, since a single diff misses a rename after years of edits."""
    for _ in range(_MAX_RENAMES):
        removals = _commits_touching(repository, f"{since}..{tip}", [path], "--diff-filter=D", "--no-renames")
        if not removals:
            break
        since = removals[-1]
        renames = ("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", "--no-commit-id", since)
        fields = repository.git(*renames).split("\0")
        path = dict(zip(fields[1::3], fields[2::3], strict=True)).get(path, "")
        if not path:
            return _FollowedFile("", since)
        if path in _existing(repository, tip, [path]):
            return _FollowedFile(path)
    return _FollowedFile("")


def _existing(repository: Repository, tip: str, paths: Collection[str]) -> set[str]:
    return set(repository.git(*GIT, "ls-tree", "--name-only", "-z", tip, "--", *paths).split("\0"))


def _added_lines(changes: Iterable[FileChange]) -> int:
    return sum(len(file.added.splitlines()) for file in changes)


def _source_first(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: kind_of(path) != "source")


def _listed(paths: Sequence[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
