"""Notices that a coding agent's wiring is gone, as after `git clean -x`, from git's side."""

from pathlib import Path

from historian.git import worktree
from historian.storage.receipts import Receipts
from historian.workspace import Workspace


def agent_files(ws: Workspace) -> list[Path]:
    receipts = Receipts.load(ws.repository.state_dir).worktrees.get(ws.repository.worktree, {})
    return [ws.repository.root / path for path in receipts]


def remember_agents(ws: Workspace, unwired: list[str]) -> None:
    """So that the files are read again only when they have changed."""
    ws.ledger.set_note(_note(ws), f"{_stamp(ws)}\n{' '.join(unwired)}")


def unwired_agents(ws: Workspace) -> list[str]:
    stamp, known = _remembered(ws)
    if stamp == _stamp(ws):
        return known
    if not Receipts.load(ws.repository.state_dir).clients:
        return []
    from historian.install import clients  # slow to load

    return clients.unwired(ws)


def mend_agents(ws: Workspace) -> str:
    """Put back files that were deleted. One that was edited is the user's, so that is only said, once."""
    stamp, known = _remembered(ws)
    if stamp == _stamp(ws):
        return ""
    said, lost = "", unwired_agents(ws)
    if lost:
        from historian.install import clients

        restored = clients.restore_deleted(ws)
        if restored:
            said = f"historian: put back the agent's wiring, which was deleted: {', '.join(restored)}.\n"
        lost = clients.unwired(ws)
    if set(lost) - set(known):
        names = ", ".join(lost)
        said += f"historian: {names} is not wired, so its sessions are not recorded. Run `historian init`.\n"
    remember_agents(ws, lost)
    return said


def _remembered(ws: Workspace) -> tuple[str, list[str]]:
    stamp, _, unwired = (ws.ledger.note(_note(ws)) or "").partition("\n")
    return stamp, unwired.split()


def _stamp(ws: Workspace) -> str:
    return worktree.stamp(ws.repository.state_dir / "clients.json", *agent_files(ws))


def _note(ws: Workspace) -> str:
    return f"agents:{ws.repository.worktree}"
