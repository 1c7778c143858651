"""Which of an entry's revisions is current, as seen from one work tree."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from historian.protocols.model import shorten
from historian.search.copies import Copy, State, load

_UNNAMED = "(unnamed)"  # as for a detached HEAD


class Located(NamedTuple):
    """A copy in the index, with what is known of its commit."""

    copy: Copy
    number: int
    time: int | None  # None unless a ref leads to the commit
    branch: str | None  # one that leads to the commit
    in_revert: bool  # the commit reverts another


class Revert(NamedTuple):
    commit: str
    target: str
    key: str = ""  # if given, only this entry of the target's is undone


class Shown(NamedTuple):
    """A revision, and what to show for it. `branch` and `reverted_by` are as in `Record`."""

    source: Located
    state: State
    commit: str | None
    branch: str = ""
    reverted_by: str = ""
    folded: bool = False  # it was revised again before its commit, so it is never the current one


class Standpoint:
    """What one work tree has. With no `worktree`, it has every commit and all that is pending.

    `absent` are the commits that its HEAD does not reach. `reverts` come newest first.
    """

    def __init__(
        self,
        reverts: Sequence[Revert],
        worktree: str | None = None,
        branch: str = "",
        absent: Collection[str] = (),
    ) -> None:
        self.reverts, self.worktree, self.branch, self.absent = reverts, worktree, branch, absent

    def owns(self, copy: Copy) -> bool:
        """For a copy that no commit holds. One made on a detached HEAD follows it to the next branch."""
        if self.worktree is None or copy.place != "ledger":
            return True
        return copy.owner_tree == self.worktree and copy.owner_branch in (self.branch, "")

    def reverted_by(self, commit: str, key: str) -> str:
        return self._undone.get((commit, "")) or self._undone.get((commit, key), "")

    def work_reverted_by(self, copy: Copy) -> str:
        """For a decision that was written after the commit that it describes."""
        if not copy.describes or copy.status != "ACTIVE":
            return ""
        undone = self._undone.items()
        return next((by for (id_, key), by in undone if not key and id_.startswith(copy.describes)), "")

    @cached_property
    def _undone(self) -> dict[tuple[str, str], str]:
        undone: dict[tuple[str, str], str] = {}
        for commit, target, key in self.reverts:
            if commit not in self.absent and (commit, "") not in undone:
                undone.setdefault((target, key), commit)
        return undone


def current_of(copies: Sequence[Located], standpoint: Standpoint) -> Shown | None:
    """The revision in force here; if this branch has none, another branch's. None if all were dropped."""
    revisions = life(copies, standpoint)
    if len(revisions) == 1 and not revisions[0].branch:
        return None if revisions[0].state == "dropped" else revisions[0]
    kept = [each for each in revisions if each.state != "dropped" and not each.folded]
    if not (here := [each for each in kept if not each.branch]):
        if not kept or not (anywhere := current_of(copies, Standpoint(standpoint.reverts))):
            return None
        same = next(each for each in revisions if each.source == anywhere.source)
        return same._replace(reverted_by=anywhere.reverted_by)
    if not (standing := [each for each in here if not each.reverted_by]):
        return here[-1]
    # A reverted backtrack puts the decision back in force. A reverted decision does not reopen its question.
    return here[-1] if standing[-1].source.copy.status == "EXPLORING" else _latest(standing, revisions)


def life(copies: Sequence[Located], standpoint: Standpoint) -> list[Shown]:
    """Each revision once, oldest first."""
    if len(copies) == 1:
        return [_as_shown(copies, [], standpoint)]
    # A commit message only sums a revision up. It is used only if the full revision is nowhere.
    whole = [each.copy for each in copies if each.copy.place != "message"]
    summaries: list[Located] = []
    groups: dict[str, list[Located]] = {}
    for each in copies:
        if each.copy.place == "message" and any(_could_describe(each.copy, other) for other in whole):
            summaries.append(each)
        else:
            groups.setdefault(each.copy.revision, []).append(each)
    revisions: list[Shown] = []
    held = None  # the next revision that a commit holds
    for same in sorted(groups.values(), key=_order, reverse=True):
        shown = _as_shown(same, summaries, standpoint)
        if any(each.time is not None for each in same):
            held = shown
        elif held and shown.source.copy.state == "committed":
            shown = shown._replace(branch=held.branch, reverted_by=held.reverted_by, folded=True)
        revisions.append(shown)
    revisions.reverse()
    return _with_later_wordings(revisions) if any(each.reverted_by for each in revisions) else revisions


def _order(same: list[Located]) -> tuple[str, float, int]:
    # Edits by hand share their parent's time, so there the later commit decides.
    return same[0].copy.revised, *min(map(_age, same))


def _age(each: Located) -> tuple[float, int]:
    return float("inf") if each.time is None else each.time, each.number


def _as_shown(same: Sequence[Located], summaries: list[Located], standpoint: Standpoint) -> Shown:
    source = same[0]
    holders = [each for each in same if each.time is not None]
    if len(same) == len(holders) == 1 and not (summaries or standpoint.absent or standpoint.reverts):
        return Shown(source, "committed", source.copy.commit)  # as most are, when a whole history is read
    if holders or source.copy.state == "committed":
        holders += [each for each in summaries if _could_describe(each.copy, source.copy)]
    holders.sort(key=lambda each: (each.in_revert, each.copy.place == "message", _age(each)))
    undone = standpoint.work_reverted_by(source.copy)
    if here := [each for each in holders if each.copy.commit not in standpoint.absent]:
        # A revert restores an older log, and a merge's message may repeat an entry. Neither decides it anew.
        first = here[0]
        peers = [e for e in here if not e.in_revert and e.copy.place == first.copy.place] or [first]
        reverts = [standpoint.reverted_by(str(each.copy.commit), source.copy.key) for each in peers]
        if "" in reverts:
            return Shown(source, "committed", peers[reverts.index("")].copy.commit, "", undone)
        return Shown(source, "committed", first.copy.commit, "", reverts[-1])
    if holders:
        if any(each.copy.state == "pending" and standpoint.owns(each.copy) for each in same):
            return Shown(source, "pending", None, "", undone)
        return Shown(source, "committed", holders[0].copy.commit, _fit_to_show(holders[0].branch))
    copy = source.copy
    state = (
        "pending" if copy.state == "committed" and copy.commit is None else copy.state
    )  # its commit is gone
    if standpoint.owns(copy):
        return Shown(source, state, copy.commit, "", undone)
    return Shown(source, state, copy.commit, _fit_to_show(copy.owner_branch))


@lru_cache(maxsize=256)
def _fit_to_show(branch: str | None) -> str:
    from historian.protocols.text.redaction import redact  # slow to load, and most entries are on HEAD

    return shorten(redact(branch or ""), 100) or _UNNAMED


def _could_describe(message: Copy, revision: Copy) -> bool:
    return message.status == revision.status and message.revised >= revision.revised


def _with_later_wordings(revisions: list[Shown]) -> list[Shown]:
    """Rewording or confirming a decision does not outlast the revert of the commit that brought it.

    Changing its status does, and so does saying that it stands `despite` something.
    """
    entries = {each.source.copy.revision: load(each.source.copy) for each in revisions}
    origins: dict[str, str] = {}  # by revision, the revert of the first commit that held its decision
    marked, previous = [], None
    for (name, entry), shown in zip(entries.items(), revisions, strict=True):
        before = entry.parent if entry.parent in entries else previous
        if before in origins and (entries[before].status, entries[before].despite) == (
            entry.status,
            entry.despite,
        ):
            origins[name] = origins[before]
        elif shown.commit and not shown.folded:
            origins[name] = shown.reverted_by
        marked.append(shown._replace(reverted_by=shown.reverted_by or origins.get(name, "")))
        previous = previous if shown.branch or shown.state == "dropped" else name
    return marked


def _latest(standing: list[Shown], revisions: list[Shown]) -> Shown:
    """The newest, unless it only rewords what a merged branch had meanwhile backtracked or retired."""
    verdicts = [_verdict(each.source.copy) for each in standing]
    if len(set(verdicts[verdicts.index(verdicts[-1]) :])) == 1:
        return standing[-1]
    since: dict[tuple[str, tuple[str, str]], int] = {}  # where each revision's line got its verdict
    for at, copy in enumerate(each.source.copy for each in revisions):
        since[copy.revision, _verdict(copy)] = since.get((load(copy).parent, _verdict(copy)), at)
    _, last = max((since[e.source.copy.revision, v], v) for e, v in zip(standing, verdicts, strict=True))
    return next(each for each in reversed(standing) if _verdict(each.source.copy) == last)


def _verdict(copy: Copy) -> tuple[str, str]:
    return copy.status, copy.mark
