"""Brings the index up to date with git, doing work only for the commits that came or went."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from pydantic import ValidationError

from historian.commits import snapshots
from historian.git.commits import Commit, ids_between, read_commits, ref_tips, shallow_boundary, stream_blobs
from historian.git.paths import FOLDER, LOG_PATHS
from historian.git.repository import GitError, Repository
from historian.protocols.commit_section import HEADING, TRAILER, SectionItem, parse_section
from historian.protocols.entry import ID_PATTERN, Entry, header_time
from historian.protocols.errors import FormatError
from historian.protocols.log_parser import Chunk, file_layout_ids, split_log
from historian.protocols.model import shorten
from historian.search.copies import Copy, digest, from_chunk, from_entry, load
from historian.search.index import Index, Tree
from historian.search.index_reverts import read_reverts
from historian.storage.database import AMONG, among

# Each batch is a transaction, short enough that a hook waiting to write is not held up.
BATCH_COMMITS = 250
MAX_SNAPSHOT_BYTES = 32 << 20
_MARKER = re.compile(r"^(?:[<>|]{7} .*|={7})\r?\n", re.M)
_HEADER_ID = re.compile(rf"\[DECISION\]\s*({ID_PATTERN})\b")
_TRAILER = re.compile(rf"{TRAILER}: (\S+)")


class Position(NamedTuple):
    """What the index has read."""

    tips: list[str]
    scope: str  # the log's paths and a shallow clone's edge; when they change, old commits read differently


def read_new_commits(index: Index, repository: Repository, only: Sequence[str] = ()) -> None:
    """The caller must hold `index.lock`, so that only one process reads commits at a time.

    With `only`, just the history of those commits is added, and nothing is ever read again.
    """
    own = repository.relative(repository.settings.log_path)
    paths = sorted({*LOG_PATHS, FOLDER, own or FOLDER} - {"."})
    before = Position(*json.loads(index.progress().position))
    now = Position(sorted({*before.tips, *only}) if only else ref_tips(repository), _scope(repository, paths))
    outdated = index.progress().walking or before.scope not in ("", now.scope)
    if (only and outdated) or (before == now and not outdated):
        return
    index.set_progress(walking=True)
    if outdated or not (only or _remove_unreachable(index, repository, before, now)):
        _remove(index, index.db.column("SELECT id FROM commits UNION SELECT commit_id FROM problems"))
        before = Position([], now.scope)
    _add(index, repository, paths, before.tips, now.tips)
    with index.db.transaction():
        _join_keyless_summaries(index)
        index.set_progress(position=json.dumps(now), walking=False)


def _scope(repository: Repository, paths: Sequence[str]) -> str:
    boundary = "".join(f"{id_}\n" for id_ in sorted(shallow_boundary(repository)))
    return hashlib.sha256(f"{paths!r}{boundary}".encode()).hexdigest()


def _remove_unreachable(index: Index, repository: Repository, before: Position, now: Position) -> bool:
    """False if git has pruned an old tip."""
    try:
        _remove(index, ids_between(repository, now.tips, before.tips))
    except GitError:
        return False
    return True


def _remove(index: Index, commits: list[str]) -> None:
    for start in range(0, len(commits), BATCH_COMMITS):
        batch = set(commits[start : start + BATCH_COMMITS])
        index.remove_commits(batch)
        index.db.execute(f"DELETE FROM problems WHERE commit_id {AMONG}", (among(batch),))


def _add(
    index: Index, repository: Repository, paths: Sequence[str], known: list[str], tips: list[str]
) -> None:
    new = ids_between(repository, known, tips)

    @cache
    def reached(tree: Tree) -> set[str]:
        if set(tips).difference(known).issubset(tree.heads.split()):
            return set(new)
        try:
            return set(ids_between(repository, known, tree.heads.split()))
        except GitError:  # git has pruned that HEAD, so the work tree is placed afresh when it is next used
            return set()

    for tree in index.trees() if new else []:
        reached(tree)  # now, or hooks would wait to write while git runs
    for start in range(0, len(new), BATCH_COMMITS):
        whole = read_commits(repository, new[start : start + BATCH_COMMITS], paths)
        commits = _without_moved(repository, [_only_written_files(commit) for commit in whole])
        times = {commit.id: commit.committed for commit in commits}
        copies = list(_snapshot_copies(index, repository, commits))
        index.add_commits(times, copies, reached)
        index.add_commits(times, _message_copies(index, commits, copies), reached)
        index.add_commits(times, [], reached, read_reverts(index, repository, whole))


def _only_written_files(commit: Commit) -> Commit:
    """Drops deletions, symbolic links and submodules."""
    return commit._replace(changes=[each for each in commit.changes if each.mode.startswith("100")])


def _without_moved(repository: Repository, commits: list[Commit]) -> list[Commit]:
    """The commit that moves a project to the folder layout is not the source of the entries that it moves."""
    # A commit that adds one file and lists it, as most do, has moved nothing.
    doubtful = [c.id for c in commits if sum(not each.before for each in c.changes) > (HEADING in c.message)]
    moved = {
        (made.id, change.after)
        for made in (snapshots.commits(repository, "--no-walk", *doubtful) if doubtful else [])
        for change in snapshots.without_moved(repository, made.changes, made.parents)
        if change.after in change.before
    }
    return [
        c._replace(changes=[each for each in c.changes if (c.id, each.after) not in moved]) for c in commits
    ]


def _snapshot_copies(index: Index, repository: Repository, commits: list[Commit]) -> Iterator[Copy]:
    """Each revision that a commit's snapshot has and its parents' snapshots lack."""
    steps, wanted = [], [""]
    for commit in commits:
        for change in commit.changes:
            # On a straight line of commits, the snapshot before is the one just read.
            unread = [blob for blob in change.before if blob != wanted[-1]]
            steps.append((commit.id, len(unread), len(unread) < len(change.before)))
            wanted += [*unread, change.after]
    blobs = (
        None if data is None else data.decode(json.detect_encoding(data), errors="replace")
        for data in stream_blobs(repository, wanted[1:], MAX_SNAPSHOT_BYTES)
    )
    chunks: dict[str, Chunk] = {}
    for commit_id, parents, follows in steps:
        inherited = set(chunks) if follows else set()
        for _ in range(parents):
            inherited.update(_chunks(next(blobs) or ""))
        text = next(blobs)
        if text is None:
            _report(index, "", f"its log is missing or over {MAX_SNAPSHOT_BYTES >> 20} MB", commit_id)
        if ids := file_layout_ids(text or ""):
            index.count_ids((id_, True) for id_ in ids)
        chunks = _chunks(text or "")
        for name, chunk in chunks.items():
            if name not in inherited and (copy := _read(index, chunk, commit_id)):
                yield copy


def _chunks(text: str) -> dict[str, Chunk]:
    if "<<<<<<< " in text:  # a conflict that was committed as it stood
        text = _MARKER.sub("", text)
    return {chunk.text.rstrip("=\n"): chunk for chunk in split_log(text)[1]}


def _read(index: Index, chunk: Chunk, commit: str) -> Copy | None:
    try:
        copy = from_chunk(chunk, commit)
    except (FormatError, OverflowError, ValueError) as error:
        named = _HEADER_ID.search(chunk.text)
        _report(index, named[1] if named else "", getattr(error, "problem", str(error)), commit)
        return None
    # A repository cannot pass an entry off as one of its reader's personal decisions.
    return None if copy.id.startswith("global:") else copy


def _report(index: Index, id_: str, problem: str, commit: str) -> None:
    row = (id_, shorten(problem, 200), commit)
    index.db.execute("INSERT OR IGNORE INTO problems VALUES (?, ?, ?, 0)", row)
    index.count_ids([(id_, True)] if id_ else [])


def _message_copies(index: Index, commits: Iterable[Commit], snapshots: Iterable[Copy]) -> list[Copy]:
    """Entries that a commit's message lists and its snapshot lacks. A squash may leave only these."""
    in_snapshot = {(copy.commit, copy.id) for copy in snapshots}
    copies = []
    for commit in commits:
        named = _TRAILER.findall(commit.message)
        if HEADING not in commit.message or (named and all((commit.id, id_) in in_snapshot for id_ in named)):
            continue
        for item in parse_section(commit.message):
            if (commit.id, item.id) not in in_snapshot and (entry := _summary_entry(index, item, commit)):
                copies.append(from_entry(entry, "message", "committed", commit.id))
    return copies


def _join_keyless_summaries(index: Index) -> None:
    """Gives a message's summary that had no key the key of its entry, once the full entry is indexed."""
    joins = index.db.execute(
        "SELECT DISTINCT copies.key, entries.key, copies.title, entries.title"
        " FROM copies CROSS JOIN entries USING (id)"
        " WHERE place != 'snapshot' AND place = 'message' AND copies.key != entries.key"
    ).fetchall()
    for temporary_key, key, summary, title in joins:
        located = index.located([temporary_key])
        if located and temporary_key == digest(located[0].copy.id, summary) and _same_title(summary, title):
            for each in (each for each in located if each.time is not None and each.copy.place == "message"):
                entry = load(each.copy)
                names = {"key": key, "revision": digest(key, entry.status, entry.reason)}
                moved = from_entry(entry.model_copy(update=names), "message", "committed", each.copy.commit)
                index.update([moved], [each])
                index.db.execute(
                    "UPDATE commits SET keys = keys || ? WHERE id = ?", (f"\n{key}", moved.commit)
                )


def _summary_entry(index: Index, item: SectionItem, commit: Commit) -> Entry | None:
    # Cleaned first, because the key and the revision are digests of these words.
    item = item._replace(title=index.paths.clean(item.title), reason=index.paths.clean(item.reason))
    # Git's times are whole seconds. Round up, so that the summary is later than the revisions it sums up.
    moment = datetime.fromtimestamp(max(commit.authored, 0), UTC) + timedelta(milliseconds=999)
    key = item.key or _known_key(index, item) or digest(item.id, item.title)
    fields: dict[str, Any] = {"title": item.title, "origin": "message", "author": "agent"}
    earlier = [load(each.copy) for each in index.located([key]) if each.copy.place == "snapshot"]
    if base := max((e for e in earlier if e.revised <= moment), key=lambda e: e.order, default=None):
        fields = dict(base) | {"parent": base.revision, "confirmed": False}
    fields |= {"id": item.id, "key": key, "status": item.status, "revised": moment}
    fields |= {"revision": digest(key, item.status, item.reason), "timestamp": header_time(moment)}
    fields["went_wrong" if item.status == "BACKTRACKED" else "why"] = item.reason
    try:
        return None if item.id.startswith("global:") else Entry.model_validate(fields)
    except ValidationError:
        return None


def _known_key(index: Index, item: SectionItem) -> str:
    same_id = index.located(index.db.column("SELECT key FROM entries WHERE id = ?", item.id))
    return next((each.copy.key for each in same_id if _same_title(item.title, each.copy.title)), "")


def _same_title(summary: str, title: str) -> bool:
    return summary == title or (summary.endswith("…") and title.startswith(summary[:-1]))
