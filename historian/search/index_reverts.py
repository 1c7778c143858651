"""Finds what a commit reverts: by the hash, pull request or subject that it names, or by its diff."""

import json
import re
from collections.abc import Iterator, Sequence

from historian.git.commits import (
    Commit,
    ids_between,
    is_ancestor,
    read_commits,
    read_headers,
    read_texts,
    shallow_boundary,
)
from historian.git.patches import GIT
from historian.git.repository import Repository
from historian.protocols.commit_section import HEADING, parse_section
from historian.protocols.log_parser import split_log
from historian.search.index import Index
from historian.search.standing import Revert

_WORDING = re.compile(r"\b(?:revert|reapply|roll(?:ed|s)? ?back|back(?:ed|s)? ?out|undo)", re.I)
# A squash indents the messages that it gathers, or makes a list of them.
_HASH = re.compile(
    r"^[ \t*-]*(?:This )?reverts? (?:commit )?([0-9a-f]{7,64})\b"
    r"(?:[^\n]*,\s+reversing\s+changes\s+made\s+to\s+([0-9a-f]{7,64}))?",
    re.I | re.M,
)
_REQUEST = re.compile(
    r"^[ \t*-]*(?:This )?reverts?:? (?:PR |(?:pull|merge) request )?(?:[\w./-]*[#!]|https?://\S+/pull/)(\d+)\b"
    r"|\AMerge pull request #\d+ from [^/\s]+/revert-(\d+)-",
    re.I | re.M,
)
_QUOTED = re.compile(r'Revert "(.+)"(?: \(#\d+\))?')
_SQUASHED = re.compile(r"^(?:\* |commit [0-9a-f]{40,64}\n(?:\w+:.*\n)+\s*)", re.M)
_SEARCHED_SECONDS = 365 * 86400  # how far back a pull request or a subject is looked for


def read_reverts(index: Index, repository: Repository, commits: Sequence[Commit]) -> list[Revert]:
    """Oldest first. The index must hold the entries of these commits, which come parents first."""
    inverses = _inverses(index, commits)
    boundary = shallow_boundary(repository)
    worded = {each.id for each in commits if _WORDING.search(each.message)}
    names = {name for each in commits if each.id in worded for name, _ in _HASH.findall(each.message)}
    headers = read_headers(repository, names)
    known = {name: each for each in headers for name in names if each.id.startswith(name.lower())}
    found: list[Revert] = []
    for commit in (each for each in commits if each.parents):
        targets = _undone_by_diff(repository, commit, inverses.get(commit.id, []))
        if commit.id in worded:
            named = [(known[name], kept) for name, kept in _HASH.findall(commit.message) if name in known]
            named += _named_in_words(repository, commit, [each.id for each, _ in named])
            targets += [id_ for each, kept in named for id_ in _brought_by(repository, each, kept)]
            found += _undone_within(commit)
        if targets and commit.parents[1:]:  # a merge that only repeats what its branch reverted
            merged = set(ids_between(repository, commit.parents[:1], commit.parents[1:]))
            done = {each.target for each in (*found, *index.reverts_of(targets)) if each.commit in merged}
            targets = [each for each in targets if each not in done]
        for target in dict.fromkeys(targets):
            # The oldest commit of a shallow clone seems to bring every entry.
            keys = _removed_keys(index, repository, commit, target) if target in boundary else [""]
            found += [Revert(commit.id, target, key) for key in keys]
    return found


def _inverses(index: Index, commits: Sequence[Commit]) -> dict[str, list[str]]:
    """For each commit, the others that made the exact opposite of one of its changes to a log."""

    def step(before: Sequence[str], after: Sequence[str]) -> str:
        return ">".join("".join(blob[:16] for blob in side) for side in (before, after))

    changes = [(each.id, change) for each in commits if len(each.parents) < 2 for change in each.changes]
    with index.db.transaction():
        rows = [(step(change.before, [change.after]), id_) for id_, change in changes]
        index.db.executemany("INSERT OR IGNORE INTO steps VALUES (?, ?)", rows)
    back = [(step([change.after], change.before), id_) for id_, change in changes]
    query = (
        "SELECT DISTINCT json_extract(value, '$[1]'), commit_id"
        " FROM json_each(?) CROSS JOIN steps ON step = json_extract(value, '$[0]')"
    )
    found: dict[str, list[str]] = {}
    for id_, other in index.db.execute(query, (json.dumps(back),)):
        found.setdefault(id_, []).append(other)
    return found


def _undone_by_diff(repository: Repository, commit: Commit, inverses: list[str]) -> list[str]:
    """Clearing out old logs is no revert: it must say that it is one, or take back the other changes too."""
    ids = [each for each in inverses if _is_behind(repository, each, commit)]
    if not ids or _WORDING.search(commit.subject) or _REQUEST.search(commit.message):
        return ids
    whole, *others = read_commits(repository, [commit.id, *ids], [])
    logs = {change.path for change in commit.changes}
    undone = {(c.path, c.after, "".join(c.before)) for c in whole.changes if c.path not in logs}
    work = {
        e.id: {(c.path, "".join(c.before), c.after) for c in e.changes if c.path not in logs} for e in others
    }
    return [id_ for id_, changes in work.items() if changes and changes <= undone]


def _named_in_words(repository: Repository, commit: Commit, hashes: list[str]) -> list[tuple[Commit, str]]:
    """For a revert that gives no hash, or one that a rebase or a squash has since changed."""
    if any(_is_behind(repository, each, commit) for each in hashes):
        return []
    ids = []
    for number in {"".join(groups) for groups in _REQUEST.findall(commit.message)}:
        merge = rf"\AMerge pull request #{number} |\A.*\(#{number}\)$|^See merge request \S*!{number}$"
        ids += _search(repository, commit, [f"#{number}", f"!{number}"], merge)
    if not ids and (quoted := _QUOTED.fullmatch(commit.subject)):
        # A host puts a pull request's title in the body of its merge, and its number after that of a squash.
        subject = rf"\A(?:Merge .*\n\n)?{re.escape(quoted[1])}(?: \(#\d+\))?$"
        ids = _search(repository, commit, [quoted[1]], subject)
    return [(each, "") for each in read_headers(repository, ids)]


def _search(repository: Repository, commit: Commit, texts: list[str], pattern: str) -> list[str]:
    """The nearest earlier commit whose message fits, if the revert changes some file that it changed."""
    since = f"--max-age={max(commit.committed - _SEARCHED_SECONDS, 0)}"
    options = ("-z", "--format=%H%B", "--fixed-strings", since, *(f"--grep={text}" for text in texts))
    size = len(commit.id)
    for found in repository.git(*GIT, "log", *options, commit.parents[0], "--", check=False).split("\0"):
        if re.search(pattern, found[size:], re.M):
            return [found[:size]] if _paths(repository, found[:size]) & _paths(repository, commit.id) else []
    return []


def _paths(repository: Repository, id_: str) -> set[str]:
    options = ("-r", "-z", "--root", "--no-commit-id", "--name-only", "--diff-merges=first-parent")
    return set(repository.git("diff-tree", *options, id_, check=False).split("\0")) - {""}


def _is_behind(repository: Repository, id_: str, commit: Commit) -> bool:
    return id_ != commit.id and is_ancestor(repository, id_, commit.id)


def _brought_by(repository: Repository, target: Commit, kept: str) -> list[str]:
    """A commit, or a merge with all that it brought in. `kept` is the parent that the revert returned to."""
    if not target.parents[1:]:
        return [target.id]
    mainline = next((each for each in target.parents if each.startswith(kept)), target.parents[0])
    return ids_between(repository, [mainline], [target.id])


def _undone_within(squash: Commit) -> Iterator[Revert]:
    """A squash lists the entries of all its branch's commits, also of those that the branch reverted."""
    if HEADING not in squash.message:
        return
    reverted: list[str] = []
    messages = _SQUASHED.split(squash.message)[1:]
    # Git lists the newest commit first, and hosts list it last.
    for message in messages if re.search(r"^commit [0-9a-f]{40}", squash.message, re.M) else messages[::-1]:
        subject = message.partition("\n")[0].strip()
        if subject in reverted:
            reverted.remove(subject)
            yield from (Revert(squash.id, squash.id, item.key) for item in parse_section(message) if item.key)
        elif quoted := _QUOTED.fullmatch(subject):
            reverted.append(quoted[1])
        elif subject.startswith('Reapply "'):  # git's name for the revert of a revert
            reverted.append(subject.replace("Reapply", "Revert", 1))


def _removed_keys(index: Index, repository: Repository, commit: Commit, target: str) -> list[str]:
    texts = read_texts(repository, (blob for change in commit.changes for blob in change.blobs))
    removed = ""
    for change in commit.changes:
        kept = texts.get(change.after, "")
        chunks = (chunk for blob in change.before for chunk in split_log(texts.get(blob, ""))[1])
        removed += "".join(chunk.text for chunk in chunks if chunk.text.rstrip("=\n") not in kept)
    return sorted(index.keys_in([target]).intersection(re.findall(r"key: (\w+)", removed)))
