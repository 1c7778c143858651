"""Scores a range of commits, reading only those that it has not scored before."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from historian.git.commits import Commit, read_texts, shallow_boundary, stream_patches
from historian.git.repository import GitError, Repository
from historian.mining import dependencies
from historian.mining.dependencies import Turnover
from historian.mining.kinds import kind_of
from historian.mining.merit import merit_of
from historian.mining.scores import Arrival, Score, Scores
from historian.mining.signals import removed_modules, signals_of
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.text.redaction import redact

BATCH = 200  # commits between saves
_MOST_UNREADABLE = 50
_REPEATED = 10
_BATCH_BYTES = 8 * 2**20


def commits_in(repository: Repository, span: str | None) -> list[str]:
    """Newest first. With no range, all that HEAD leads to."""
    if not span and not repository.head():
        return []
    listing = repository.run("rev-list", "--end-of-options", span or "HEAD", "--", check=False)
    if listing.returncode:
        cause = shorten(
            listing.stderr.decode(errors="replace").partition("\n")[0].removeprefix("fatal: "), 160
        )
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
    # The oldest commit of a shallow clone seems to add every file.
    edge = shallow_boundary(repository)
    unread = [id_ for id_ in ids if id_ not in known and id_ not in edge]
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
    """A file that the clone lacks ends `git log`, and should cost only the commit that has it."""
    done = failures = 0
    while done < len(ids):
        try:
            for commit in stream_patches(repository, ids[done:]):
                done += 1
                yield commit
            return
        except GitError:
            suspect, done = ids[done], done + 1
        try:
            yield from stream_patches(repository, [suspect])
        except GitError as error:
            if (failures := failures + 1) > _MOST_UNREADABLE:
                raise
            on_unreadable(suspect, error)


def _ranked(hits: list[Score]) -> list[Score]:
    """A subject that comes again is a backport or a routine, so only its best commit keeps its place."""
    ranked, subjects = [], set()
    for hit in sorted(hits, key=lambda each: -each.merit):
        ranked.append(hit._replace(merit=hit.merit - _REPEATED) if hit.subject in subjects else hit)
        subjects.add(hit.subject)
    return sorted(ranked, key=lambda each: (-each.merit, -each.confidence))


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
    manifests = [dependencies.suspects(commit) for commit in commits]
    texts = read_texts(repository, (blob for files in manifests for file in files for blob in file.blobs))
    scores, arrivals = [], []
    for commit, files in zip(commits, manifests, strict=True):
        turnover = dependencies.turnover(files, texts) if files else Turnover()
        modules = removed_modules(commit)
        if signals := signals_of(commit, turnover.lost, modules):
            merit, subject = merit_of(commit, signals, turnover), shorten(redact(commit.subject[:2000]), 200)
            scores.append(Score(commit.id, commit.authored, signals, merit, subject, turnover.lost, modules))
        else:
            scores.append(Score(commit.id, commit.authored))
        added = (
            file.path for file in commit.changes if file.status == "A" and kind_of(file.path) == "source"
        )
        names = (*turnover.gained, *added, *(f"{folder}/" for folder in commit.added_folders))
        arrivals += [Arrival(name, commit.authored, commit.id) for name in names]
    return scores, arrivals
