"""Finds the code that was removed when an approach was abandoned."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from historian.advice.rulings import Rulings
from historian.agents.rules.dead_ends import dead_ends
from historian.agents.rules.fingerprints import ENOUGH, Fingerprint, removed, shape_of
from historian.agents.rules.intent import Edit, written_by
from historian.git.commits import Commit, read_texts, resolve, stream_patches
from historian.git.kinds import kind_of
from historian.git.patches import GIT, PATCH, FileChange, parse_patch
from historian.git.repository import Repository
from historian.git.worktree import touches, untracked_files
from historian.protocols.entry import Entry, Record, now
from historian.protocols.text.code import MAX_CODE
from historian.protocols.text.words import all_terms, everyday_terms
from historian.storage.journal import Journal
from historian.storage.schemas import JOURNAL

_FRESH = timedelta(hours=1)
_REMOVAL_MAY_FOLLOW = timedelta(days=1)
_MOST_PASSAGES = 40
_MOST_FILES = 40
_FEW_FILES = 3  # in a commit this small, all that is removed belongs to its backtrack
_CALLS_SEARCHED = 300
_READ_FOR_WORDS = 20_000  # characters of a file


class Passage(NamedTuple):
    fingerprint: Fingerprint
    path: str
    commit: str  # that removed it; empty if none has


def is_code(path: str) -> bool:
    """Configuration too, but not the documents among tests."""
    return kind_of(path) in ("source", "test", "other") and not path.endswith((".md", ".rst", ".txt"))


def text_of(data: bytes) -> str:
    """Also in UTF-16, as PowerShell writes requirements.txt. Empty for a file that is no text."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    return "" if "\0" in text else text.replace("\r\n", "\n")


def on_disk(repository: Repository, path: str) -> str:
    file = repository.root / path
    try:
        return text_of(file.read_bytes()) if file.is_file() and file.stat().st_size <= MAX_CODE else ""
    except OSError:
        return ""


def find(
    repository: Repository, rulings: Rulings, record: Record, undo: Sequence[Edit] = ()
) -> tuple[list[Passage], bool]:
    """The passages, and whether the removal may still come.

    `undo` are the edits being checked, which the work tree holds already.
    """
    entry = record.entry

    def text_now(path: str) -> str:
        text = on_disk(repository, path)
        for edit in (each for each in undo if each.path == path):
            text = text.replace(edit.after, edit.before, 1) if edit.after in text else edit.before
        return text

    commit = resolve(repository, entry.describes) if entry.describes else rulings.first(record).commit
    # Soon after an entry is written, what the work tree has lost is that entry's doing. Later it is not.
    is_fresh = now() - entry.revised < _FRESH and not (entry.source or entry.describes or record.branch)
    found = None
    if commit:
        found = _near_commit(repository, rulings, entry, commit)
    elif is_fresh:
        found = _uncommitted(repository, entry, text_now, [edit.path for edit in undo])
        found = found or _in_neighbours(repository, rulings, entry, ["HEAD"])
    may_come = is_fresh if not commit else found is None and now() - entry.revised < _REMOVAL_MAY_FOLLOW
    unsaved = _never_committed(repository, entry, text_now) if is_fresh else ()
    return [*(found or ()), *islice(unsaved, _MOST_PASSAGES)], may_come


def _near_commit(repository: Repository, rulings: Rulings, entry: Entry, commit: str) -> list[Passage] | None:
    """None if no commit has removed it yet."""
    for each in list(stream_patches(repository, [commit], "--diff-merges=first-parent")):
        found, is_work = _in_commit(repository, entry, each), any(is_code(e.path) for e in each.changes)
        if found or entry.describes or (is_work and not entry.files):
            return found
    later = repository.git("rev-list", "--reverse", f"{commit}..HEAD", "--", *_paths(entry), check=False)
    found = _in_neighbours(repository, rulings, entry, [f"{commit}^", *later.split()[:1]])
    return found if found or later else None


def _in_neighbours(repository: Repository, rulings: Rulings, entry: Entry, tips: list[str]) -> list[Passage]:
    """The entry may be committed just before or after the removal. Or that commit built the approach."""
    own = {each.commit for each in rulings.history.life(entry.key)}
    ids = [repository.git("rev-list", "-1", tip, "--", *_paths(entry), check=False) for tip in tips]
    for commit in list(stream_patches(repository, [id_ for id_ in ids if id_ and id_ not in own])):
        files = _relevant(entry, commit.changes)
        gone, new = ("\n".join(getattr(each, side) for each in files) for side in ("removed", "added"))
        is_about_it = len(_subject(entry) & all_terms(gone)) > len(_subject(entry) & all_terms(new))
        takes_out = is_about_it or (entry.files and (commit.reverts or len(gone) > 2 * len(new)))
        if takes_out and (found := _in_commit(repository, entry, commit)):
            return found
    return []


def _in_commit(repository: Repository, entry: Entry, commit: Commit) -> list[Passage]:
    files = _relevant(entry, commit.changes)
    rest = _largest([each for each in commit.changes if is_code(each.path) and each.added]) if files else []
    blobs = dict.fromkeys(each.after for each in (*files, *rest) if each.after)
    return _passages(repository, files, list(read_texts(repository, blobs).values()), commit.id)


def _uncommitted(
    repository: Repository, entry: Entry, text_now: Callable[[str], str], edited: list[str]
) -> list[Passage]:
    changes = parse_patch(repository.run(*GIT, "diff", *PATCH, "HEAD", "--", check=False).stdout)
    # An edit that put the code back has taken its file out of the diff.
    blobs = ((path, f"HEAD:{path}") for path in edited if path not in {each.path for each in changes})
    restored = [
        FileChange(path, path, "M", (blob,), "") for path, blob in blobs if touches(entry.files, {path})
    ]
    if not (files := [*_relevant(entry, changes), *restored]):
        return []
    new = untracked_files(repository)
    paths = dict.fromkeys(filter(is_code, [*(each.path for each in (*files, *changes)), *new]))
    return _passages(repository, files, list(map(text_now, islice(paths, 2 * _MOST_FILES))), "")


def _passages(
    repository: Repository, files: list[FileChange], after: list[str], commit: str
) -> list[Passage]:
    texts, remaining = read_texts(repository, (each.before[0] for each in files)), list(map(shape_of, after))
    found = (
        Passage(fingerprint, each.old_path, commit)
        for each in files
        for fingerprint in removed(shape_of(texts.get(each.before[0], "")), remaining)
    )
    largest = sorted(found, key=lambda each: -sum(each.fingerprint.gone))[:_MOST_PASSAGES]
    # A few lines beside a much larger removal, such as the taking of a lock, are not the approach.
    least = min(sum(largest[0].fingerprint.gone) / 3, ENOUGH / 2) if largest else 0
    return [each for each in largest if sum(each.fingerprint.gone) >= least]


def _never_committed(
    repository: Repository, entry: Entry, text_now: Callable[[str], str]
) -> Iterator[Passage]:
    """What the agent wrote to the entry's files in its session, and is no longer there."""
    if not (entry.session and entry.files and repository.state_file(JOURNAL.file).exists()):
        return
    journal = Journal(repository.state_dir)
    with closing(journal.db):
        events = journal.before(entry.session, 2**62, ["tool_end"], _CALLS_SEARCHED)
    edits = (
        e for event in events if event.call and event.time <= entry.revised for e in written_by(event.call)
    )
    written = [(path, edit.after) for edit in edits if (path := repository.relative(edit.path))]
    paths = dict.fromkeys(path for path, _ in written if is_code(path))
    remaining = [shape_of(text_now(path)) for path in islice(paths, _MOST_FILES)]
    for path, text in written:
        if path in paths and touches(entry.files, {path}):
            yield from (Passage(each, path, "") for each in removed(shape_of(text), remaining))


def _relevant(entry: Entry, changes: Sequence[FileChange]) -> list[FileChange]:
    """Tests and configuration count only if the entry names them."""
    shrunk = [each for each in changes if each.before and is_code(each.old_path) and each.removed]
    if named := [each for each in shrunk if touches(entry.files, {each.old_path})]:
        return _largest(named)
    source = [each for each in shrunk if kind_of(each.old_path) == "source"]
    if not entry.files and len(source) <= _FEW_FILES:
        return source
    texts = ((each, f"{each.old_path} {each.removed[:_READ_FOR_WORDS]}") for each in _largest(source))
    subject = _subject(entry)
    return [each for each, text in texts if len(subject & all_terms(text)) > 1]


def _subject(entry: Entry) -> set[str]:
    return {
        term for end in dead_ends(entry) if end.kind == "backtracked" for term in end.own
    } - everyday_terms()


def _largest(files: list[FileChange]) -> list[FileChange]:
    return sorted(files, key=lambda each: -each.size)[:_MOST_FILES]


def _paths(entry: Entry) -> list[str]:
    return [f":(literal){file}" for file in entry.files]
