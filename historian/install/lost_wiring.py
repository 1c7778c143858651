"""Lets git's hooks notice that a coding agent's wiring is gone, as after `git clean -x`."""

from historian.git import worktree
from historian.git.repository import Repository
from historian.storage.ledger import Ledger
from historian.storage.receipts import FILE, Receipts, agent_files


def remember_agents(repository: Repository, ledger: Ledger, unwired: list[str]) -> None:
    """So that the files are read again only when they have changed."""
    ledger.seen.set_work_tree(repository.worktree, agents_stamp=_stamp(repository), unwired=" ".join(unwired))


def unwired_agents(repository: Repository, ledger: Ledger) -> list[str]:
    stamp, known = _remembered(repository, ledger)
    if stamp == _stamp(repository):
        return known
    if not Receipts.load(repository.state_dir).clients:
        return []
    from historian.install import clients  # slow to load

    return clients.unwired(repository)


def mend_agents(repository: Repository, ledger: Ledger) -> str:
    """Put back files that were deleted. An edited one is left alone, and reported once."""
    stamp, known = _remembered(repository, ledger)
    if stamp == _stamp(repository):
        return ""
    said, lost = "", unwired_agents(repository, ledger)
    if Receipts.load(repository.state_dir).clients:
        from historian.install import own_settings  # slow to load

        said = own_settings.save_replaced(repository)
        if lost:
            from historian.install import clients

            if restored := clients.restore_deleted(repository):
                said += f"historian: put back the agent's wiring, which was deleted: {', '.join(restored)}.\n"
            lost = clients.unwired(repository)
        own_settings.remember(repository)
    if set(lost) - set(known):
        names = ", ".join(lost)
        said += f"historian: {names} is not wired, so its sessions are not recorded. Run `historian init`.\n"
    remember_agents(repository, ledger, lost)
    return said


def _remembered(repository: Repository, ledger: Ledger) -> tuple[str, list[str]]:
    seen = ledger.seen.work_tree(repository.worktree)
    return seen.agents_stamp or "", (seen.unwired or "").split()


def _stamp(repository: Repository) -> str:
    return worktree.stamp(repository.state_dir / FILE, *agent_files(repository))
