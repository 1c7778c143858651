"""Finds the dead ends that a prompt, a plan, an edit or an install brings back."""

from historian.advice import dead_end_index
from historian.agents.rules.dead_ends import DeadEnd, added, dead_ends
from historian.agents.rules.intent import Effect
from historian.workspace import Workspace

# A hook reads this many changed entries itself. More wait for the background thread.
QUICK_CHANGES = 50


def warm(ws: Workspace) -> None:
    with dead_end_index.opened(ws) as signs:
        signs.catch_up()


def brought_back(ws: Workspace, change: Effect) -> list[DeadEnd]:
    """The dead ends that a change adds, the closest match first."""
    if not change.added:
        return []
    with dead_end_index.opened(ws) as signs:
        keys = signs.suspects(change.added) if signs.catch_up(QUICK_CHANGES) else None
    if keys is None:
        text = "\n".join(piece.text for piece in change.added)
        keys = [key for key, _ in ws.history.match(text, dead_end_index.MOST_SUSPECTS)]
    records = ws.history.by_keys(keys) if keys else []
    return added(change, [end for record in records for end in dead_ends(record.entry)])
