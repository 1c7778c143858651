"""Which pending revisions belong here, and which of them go with the next commit."""

import os
from collections.abc import Iterable, Sequence

from historian.commits import snapshots
from historian.git import patches, worktree
from historian.git.kinds import kind_of
from historian.git.repository import Repository
from historian.protocols.entry import Entry, newest_revisions
from historian.storage.ledger import Ledger, Stored

STRANDED = "Its branch or work tree is gone. Confirming brings it to this one."
_MOST_NAMED = 5
_REFS = ("--exclude=refs/stash", "--all")  # a stash leads to its commit only until it is dropped


def here(repository: Repository, ledger: Ledger) -> list[Entry]:
    """What is pending on this work tree and branch."""
    name = repository.worktree
    # What is recorded during a rebase is recorded on a detached HEAD.
    mine = (worktree.branch(repository), repository.branch)
    return newest_revisions(
        s.entry for s in ledger.pending() if s.owner.worktree == name and s.owner.branch in mine
    )


def everywhere(ledger: Ledger) -> list[Stored]:
    """What is pending on any work tree and branch, each entry once."""
    return list({s.entry.key: s for s in ledger.pending()}.values())


def for_next_commit(repository: Repository, ledger: Ledger) -> list[Entry]:
    """What a commit of the staged files would carry. With nothing staged yet, all that it might."""
    if not (entries := committable(repository, ledger)):
        return []
    staged = {change.path for change in staged_changes(repository)}
    if not staged:
        return entries
    return without(going_with(repository, entries, staged), in_doubt(ledger, entries, staged))


def without(entries: Iterable[Entry], others: Iterable[Entry]) -> list[Entry]:
    revisions = {entry.revision for entry in others}
    return [entry for entry in entries if entry.revision not in revisions]


def name_ids(entries: Sequence[Entry]) -> str:
    """For a message of one line."""
    more = f" and {len(entries) - _MOST_NAMED:,} more" if entries[_MOST_NAMED:] else ""
    return ", ".join(entry.id for entry in entries[:_MOST_NAMED]) + more


def committable(repository: Repository, ledger: Ledger, alone: bool = False) -> list[Entry]:
    """Entries about the past are committed only `alone`, in a commit of nothing but entries."""
    entries = [e for e in here(repository, ledger) if e.confirmed or not repository.settings.confirmed_only]
    past = set() if alone or not entries else ledger.past_keys()
    return [entry for entry in entries if entry.key not in past]


def staged_changes(repository: Repository) -> list[patches.FileChange]:
    raw = repository.run("diff", "--cached", *patches.RAW, "--ignore-submodules=none").stdout
    return patches.parse_raw(raw)


def going_with(repository: Repository, entries: list[Entry], staged: set[str]) -> list[Entry]:
    """All but those whose work is left out of the commit: still changed, stashed, or not yet written."""
    doubtful = [e for e in entries if _awaits_its_files(e) and not worktree.touches(e.files, staged)]
    if not doubtful:
        return entries
    changed, stashed = worktree.changed_files(repository), worktree.recent_stashes(repository)
    waiting = [e for e in doubtful if worktree.touches(e.files, changed) or worktree.stash_of(e, stashed)]
    # Any change of code may be that work under another name, and a wrong path must not hold an entry back.
    if staged and all(kind_of(path) == "prose" for path in staged):
        waiting += (e for e in doubtful if _is_unwritten(repository, e))
    return without(entries, waiting)


def _awaits_its_files(entry: Entry) -> bool:
    """The work of a commit that was made, or of an imported turn, is over."""
    return bool(entry.files) and not entry.describes and not (entry.source and entry.turn)


def _is_unwritten(repository: Repository, entry: Entry) -> bool:
    """Not said of a revised entry or a replacement, whose files may have been deleted instead."""
    is_new = entry.status == "ACTIVE" and not (entry.parent or entry.replaces)
    return is_new and not any(os.path.lexists(repository.root / file) for file in entry.files)


def in_doubt(ledger: Ledger, entries: list[Entry], staged: set[str]) -> list[Entry]:
    """Those that `review` asks about because their work was undone, unless their files are staged again."""
    active = (e for e in entries if e.status == "ACTIVE" and not e.retired)
    if not (unstaged := [e for e in active if not worktree.touches(e.files, staged)]):
        return []
    asked = {draft.proposal.updates for draft in ledger.drafts.waiting() if draft.proposal.origin == "git"}
    return [entry for entry in unstaged if entry.id in asked]


def stranded(repository: Repository, ledger: Ledger) -> list[Stored]:
    """Pending revisions whose branch or work tree is gone, and those of commits deleted with a branch."""
    branches = worktree.branches(repository) | {worktree.branch(repository), ""}
    for name in set(ledger.committed_branches()) - branches:
        _make_unreachable_pending(repository, ledger, ledger.committed_on(name))
    return [s for s in ledger.pending() if s.owner.branch not in branches or not _tree_exists(repository, s)]


def adopt(repository: Repository, ledger: Ledger, key: str) -> None:
    """Bring an entry's pending revisions to this work tree and branch."""
    revisions = [s.entry.revision for s in ledger.revisions(key) if s.state == "pending"]
    ledger.move(revisions, repository.worktree, worktree.branch(repository))


def _tree_exists(repository: Repository, stored: Stored) -> bool:
    name = stored.owner.worktree
    if name in ("", repository.worktree):
        return True
    folder = repository.common_dir / "worktrees" / name
    pointer = worktree.read_text(folder / "gitdir").rstrip("\n")
    return bool(pointer) and ((folder / pointer).exists() or (folder / "locked").exists())


def _make_unreachable_pending(repository: Repository, ledger: Ledger, committed: list[Stored]) -> None:
    """Of a deleted branch's revisions, those that no ref leads to any more are pending again."""
    ids = "".join(f"{id_}\n" for id_ in {s.commit for s in committed if s.commit}).encode()
    gone = repository.git("rev-list", "--ignore-missing", "--stdin", "--not", *_REFS, input=ids).split()
    entries = [s.entry for s in committed if s.commit in gone]
    if entries:
        # A squash or rebase on a server puts them in commits that this clone did not make.
        others = snapshots.commits(repository, *_REFS, "--not", f"{gone[-1]}^@")
        newest = {e.key: e for e in newest_revisions(e for _, e in snapshots.held(repository, others))}
        entries = [e for e in entries if e.key not in newest or newest[e.key].order < e.order]
    lost = {entry.revision for entry in entries}
    with ledger.transaction():
        ledger.set_state(lost, "pending")
        ledger.move({s.entry.revision for s in committed} - lost, "", "")
