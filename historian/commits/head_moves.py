"""Brings the ledger into line with what has happened to HEAD.

It compares each branch's tip with the last one seen, so a hook that never ran loses nothing.
"""

from collections.abc import Sequence

from historian.commits import following, snapshots, staging
from historian.git import worktree
from historian.git.commits import Commit
from historian.protocols.entry import Entry
from historian.protocols.model import shorten
from historian.protocols.proposal import MAX_TITLE, Proposal
from historian.storage.ledger import Owner
from historian.workspace import Workspace

Held = list[tuple[Commit, Entry]]


def follow_head(ws: Workspace, rewritten: Sequence[str] = ()) -> Commit | None:
    """Returns HEAD. `rewritten` are the commits that an amend or a rebase has just replaced."""
    ledger, tree, branch = ws.ledger, ws.repository.worktree, worktree.branch(ws.repository)
    head = snapshots.commit(ws.repository, "HEAD")
    tip = head.id if head else ""
    seen, previous = ledger.note(_tip_name(ws, branch)), ledger.note(f"branch:{tree}")
    if previous is not None and previous != branch:
        started = bool(branch) and seen is None and tip == ledger.note(_tip_name(ws, previous))
        by_jj = not branch and (ws.repository.root / ".jj").is_dir()  # it detaches HEAD to commit
        following.follow_switch(ws, previous, branch, started or by_jj)
        if not previous:
            _recover(ws, ledger.note(_tip_name(ws, "")) or "", tip)
        if not branch:
            seen = None
    if branch:  # what was recorded during a rebase, whether that was finished or aborted
        following.follow_switch(ws, "", branch, same_work=True)
    if head and head.parents == ((seen,) if seen else ()):
        _settle(ws, snapshots.held(ws.repository, [head]))
    elif (seen := seen or "".join(rewritten[-1:])) and seen != tip:
        _moved(ws, seen, tip, rewritten)
    with ledger.transaction():
        ledger.set_note(_tip_name(ws, branch), tip)
        ledger.set_note(f"branch:{tree}", branch)
        ledger.set_note(f"authored:{tree}", str(head.authored) if head and head.changes else None)
    return head


def authored_if_logged(ws: Workspace) -> str:
    """The author's time of the last HEAD seen, which an amend keeps. Empty if that commit touches no log."""
    return ws.ledger.note(f"authored:{ws.repository.worktree}") or ""


def expect_revert(ws: Workspace) -> None:
    """Before a commit that ends `git revert --no-commit`, whose message may not say what it reverts."""
    if reverted := worktree.special_ref(ws.repository, "REVERT_HEAD"):
        ws.ledger.set_note(f"reverting:{ws.repository.worktree}", f"{ws.repository.head()} {reverted}")
    elif ws.ledger.note(name := f"reverting:{ws.repository.worktree}"):
        ws.ledger.set_note(name, None)


def raise_revert(ws: Workspace, revert: Commit) -> None:
    parent, _, expected = (ws.ledger.note(f"reverting:{ws.repository.worktree}") or "").partition(" ")
    for name in revert.reverts or ([expected] if parent in revert.parents else []):
        if reverted := snapshots.commit(ws.repository, name):
            held = snapshots.held(ws.repository, [reverted])
            _suggest_backtracks(ws, held, f"was reverted by {revert.id[:12]}")


def _tip_name(ws: Workspace, branch: str) -> str:
    return f"tip:{branch}" if branch else f"detached:{ws.repository.worktree}"


def _moved(ws: Workspace, seen: str, tip: str, rewritten: Sequence[str]) -> None:
    repository = ws.repository
    action = worktree.last_move(repository)
    reset = action.startswith("reset:")
    kept = not tip or action.startswith("commit (amend)") or (reset and _work_survives(ws, seen, tip))
    lost = _lost(ws, seen, tip, kept)
    if rewritten and not kept:  # a backup branch may hold these, but this branch should too
        lost += [(each, entry) for each, entry in _lost(ws, seen, tip, kept=True) if each.id in rewritten]
    gained: Held = []
    keys = [] if lost else [stored.entry.key for stored in ws.ledger.pending()]  # a pull can bring thousands
    if tip and (lost or keys):
        gained = snapshots.held(repository, snapshots.commits(repository, tip, f"^{seen}"), keys)
    with ws.ledger.transaction():
        undone = _unsettle(ws, lost, gained)
        _settle(ws, gained)
    if reset and not kept:
        _suggest_backtracks(ws, undone, "was discarded by `git reset`")
    if kept and undone and not rewritten and not worktree.is_busy(repository):
        staging.unstage(ws, {change.path for each, _ in lost for change in each.changes})


def _recover(ws: Workspace, seen: str, tip: str) -> None:
    """Commits made on a detached HEAD and then left behind."""
    if seen and seen != tip and (lost := _lost(ws, seen, tip, kept=False)):
        # The branch may hold the same entries, if the commit was an amended copy of one of its own.
        commits = snapshots.commits(ws.repository, tip, f"^{seen}") if tip else []
        _unsettle(ws, lost, snapshots.held(ws.repository, commits, [entry.key for _, entry in lost]))


def _work_survives(ws: Workspace, seen: str, tip: str) -> bool:
    """Whether a reset left the commits' changes in the work tree, as a soft or mixed one does."""
    others = [f":!{path}" for path in snapshots.PATHSPEC]
    options = ("--name-only", "-z", "--no-renames", f"{tip}...{seen}", "--", *others)
    files = set(ws.repository.git("diff", *options, check=False).split("\0")) - {""}
    return not files or not files.isdisjoint(worktree.changed_files(ws.repository))


def _lost(ws: Workspace, seen: str, tip: str, kept: bool) -> Held:
    """What the branch no longer holds. Unless the work is `kept`, another branch may hold it instead."""
    repository = ws.repository
    limits = [seen, "--not", *filter(None, [tip]), *([] if kept else ["--branches", "--tags"])]
    lost = snapshots.held(repository, snapshots.commits(repository, *limits))
    if kept or all(ws.ledger.get(entry.revision) for _, entry in lost):
        return lost
    unpushed = repository.git("rev-list", *limits, "--remotes").split()
    return [(each, entry) for each, entry in lost if each.id in unpushed or ws.ledger.get(entry.revision)]


def _unsettle(ws: Workspace, lost: Held, gained: Held) -> Held:
    """Make pending again what no commit holds now, and return that."""
    owner = Owner(ws.repository.worktree, worktree.branch(ws.repository))
    gone, undone = {each.id for each, _ in lost}, []
    holders: dict[str, Held] = {}
    for each, entry in gained:
        holders.setdefault(entry.key, []).append((each, entry))
    for each, entry in lost:
        stored = ws.ledger.get(entry.revision)
        if stored and stored.state != "pending" and stored.commit not in gone:
            continue  # dropped, or a copy of a commit that still stands
        if ws.ledger.is_erased(entry.key):
            continue
        holder = next((c for c, e in holders.get(entry.key, []) if e.order >= entry.order), None)
        if not holder:
            ws.ledger.add(entry, owner)
            ws.ledger.move([entry.revision], owner.worktree, owner.branch)
            undone.append((each, entry))
        ws.ledger.set_state([entry.revision], "committed" if holder else "pending", holder and holder.id)
    return undone


def _settle(ws: Workspace, held: Held) -> None:
    """Mark revisions as committed, with the pending ones that they grew from or overtook."""
    with ws.ledger.transaction():
        for each, entry in held:
            chain = {stored.entry.revision: stored for stored in ws.ledger.revisions(entry.key)}
            line, parent = {entry.revision}, entry.parent
            while parent in chain and parent not in line:
                line.add(parent)
                parent = chain[parent].entry.parent
            places = {stored.owner[:2] for name, stored in chain.items() if name in line}
            line |= {n for n, s in chain.items() if s.owner[:2] in places and s.entry.order < entry.order}
            if done := [name for name in line if name in chain and chain[name].state == "pending"]:
                ws.ledger.set_state(done, "committed", each.id)


def _suggest_backtracks(ws: Workspace, held: Held, fate: str) -> None:
    """Git shows that work was undone but not why, so the draft gives no reason."""
    for each, entry in {entry.key: (each, entry) for each, entry in held}.values():
        if entry.status != "ACTIVE" or entry.retired:
            continue
        proposal = Proposal(
            status="BACKTRACKED",
            title=shorten(entry.title, MAX_TITLE),
            area=entry.area,
            updates=entry.id,
            origin="git",
            quotes=(f"Commit {each.id[:12]}, which held {entry.id}, {fate}.",),
        )
        ws.drafts.add(proposal, f"undone:{each.id}:{entry.key}")
