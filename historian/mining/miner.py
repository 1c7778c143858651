"""Scores a range of commits, reading only those that it has not scored before."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from historian.git.commits import Commit, shallow_boundary, stream_patches
from historian.git.kinds import kind_of
from historian.git.repository import GitError, Repository
from historian.mining.dependencies import changed_by
from historian.mining.signals import confidence, priority_of, removed_modules, signals_of
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.text.redaction import redact
from historian.storage.database import AMONG, Database, among
from historian.storage.schemas import CACHE

BATCH = 200  # commits between saves
_MAX_UNREADABLE = 50
_REPEAT_PENALTY = 10
_BATCH_BYTES = 8 * 2**20
RULES = 2  # raise it when the signals, the priority or redaction change, and every commit is scored again


class Score(NamedTuple):
    commit: str
    time: int
    signals: Sequence[str] = ()
    priority: float = 0
    subject: str = ""  # redacted
    lost_dependencies: Sequence[str] = ()
    lost_modules: Sequence[str] = ()

    @property
    def confidence(self) -> float:
        return confidence(self.signals)


class Arrival(NamedTuple):
    """A commit that added a dependency, a source file or a folder."""

    name: str
    time: int
    commit: str


class Scores:
    def __init__(self, state_dir: Path | None) -> None:
        """With no folder, nothing outlasts the process."""
        self.db = Database(state_dir, CACHE)

    def known(self, ids: Sequence[str]) -> dict[str, Score | None]:
        """Those that have been scored. None stands for a commit on which no signal fired."""
        query = f"SELECT id, body FROM scores WHERE rules = ? AND id {AMONG}"
        rows = self.db.execute(query, (RULES, among(ids)))
        return {id_: Score(*json.loads(body)) if body else None for id_, body in rows}

    def add(self, scores: Iterable[Score], arrivals: Iterable[Arrival]) -> None:
        rows = [(each.commit, RULES, json.dumps(each) if each.signals else None) for each in scores]
        with self.db.transaction():
            self.db.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", rows)
            self.db.executemany("INSERT OR IGNORE INTO arrivals VALUES (?, ?, ?)", arrivals)

    def arrival(self, name: str, removal: Score) -> Arrival | None:
        """The first of the scored commits that added `name`, before it was removed."""
        query = "SELECT * FROM arrivals WHERE name = ? AND time <= ? AND id != ? ORDER BY time, id LIMIT 1"
        row = self.db.execute(query, (name, removal.time, removal.commit)).fetchone()
        return Arrival(*row) if row else None


def commits_in(repository: Repository, span: str | None) -> list[str]:
    """The commits of a range, newest first. With no range, HEAD and its ancestors."""
    if not span and not repository.head():
        return []
    listing = repository.run("rev-list", "--end-of-options", span or "HEAD", "--", check=False)
    if listing.returncode:
        first_line = listing.stderr.decode(errors="replace").partition("\n")[0]
        cause = shorten(first_line.removeprefix("fatal: "), 160)
        raise HistorianError(f"Git cannot read the range {shorten(span or 'HEAD', 80)}: {cause}")
    return listing.stdout.decode().split()


def mine(
    repository: Repository,
    scores: Scores,
    ids: Sequence[str],
    threshold: float,
    on_progress: Callable[[int], None] = lambda _: None,
    on_unreadable: Callable[[str, GitError], None] = lambda *_: None,
) -> list[Score]:
    """The commits that reach the threshold, the most promising first."""
    known = scores.known(ids)
    boundary = shallow_boundary(repository)
    unread = [id_ for id_ in ids if id_ not in known and id_ not in boundary]
    on_progress(len(known))
    for batch in _batches(_readable(repository, unread, on_unreadable)):
        scored, arrivals = _score(repository, batch)
        scores.add(scored, arrivals)
        known.update((each.commit, each) for each in scored)
        on_progress(len(known))
    found = (known.get(id_) for id_ in ids)
    hits = [each for each in found if each and each.signals and each.confidence >= threshold]
    return _ranked(hits)


def _readable(
    repository: Repository, ids: list[str], on_unreadable: Callable[[str, GitError], None]
) -> Iterator[Commit]:
    """Skips commits that git cannot read. `git log` stops at a missing object, so it is started again."""
    done = failures = 0
    while done < len(ids):
        try:
            for commit in stream_patches(repository, ids[done:]):
                done += 1
                yield commit
            return
        except GitError:
            next_id, done = ids[done], done + 1
        try:  # alone, since the fault may have been in the commit after it
            yield from stream_patches(repository, [next_id])
        except GitError as error:
            if (failures := failures + 1) > _MAX_UNREADABLE:
                raise
            on_unreadable(next_id, error)


def _ranked(hits: list[Score]) -> list[Score]:
    """Best first. A repeated subject is a backport or routine work, so all but its best commit move down."""
    ranked, subjects = [], set()
    for hit in sorted(hits, key=lambda each: -each.priority):
        penalty = _REPEAT_PENALTY if hit.subject in subjects else 0
        ranked.append(hit._replace(priority=hit.priority - penalty))
        subjects.add(hit.subject)
    return sorted(ranked, key=lambda each: (-each.priority, -each.confidence))


def _batches(commits: Iterable[Commit]) -> Iterator[list[Commit]]:
    batch, size = [], 0
    for commit in commits:
        batch.append(commit)
        size += sum(len(file.hunks) for file in commit.changes)
        if len(batch) == BATCH or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _score(repository: Repository, commits: list[Commit]) -> tuple[list[Score], list[Arrival]]:
    scores, arrivals = [], []
    for commit, dependencies in zip(commits, changed_by(repository, commits), strict=True):
        id_, time, modules = commit.id, commit.authored, removed_modules(commit)
        if signals := signals_of(commit, dependencies, modules):
            priority = priority_of(commit, signals, dependencies)
            subject = shorten(redact(commit.subject[:2000]), 200)
            scores.append(Score(id_, time, signals, priority, subject, dependencies.removed, modules))
        else:
            scores.append(Score(id_, time))
        files = (f.path for f in commit.changes if f.status == "A" and kind_of(f.path) == "source")
        names = (*dependencies.added, *files, *(f"{folder}/" for folder in commit.added_folders))
        arrivals += [Arrival(name, time, id_) for name in names]
    return scores, arrivals
