"""Wires coding agents into a work tree for one person, as their adapters describe."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from historian import launcher
from historian.git.repository import Repository
from historian.install import clone_state, own_settings, shared
from historian.install.client_files import (
    FileEdit,
    is_intact,
    is_tracked,
    is_wired,
    merged,
    read,
    read_text,
    undone,
    write,
)
from historian.install.clone_state import wired_clients as wired_clients
from historian.protocols.clients.adapter import Obstacle, OwnFile, Part, Site
from historian.protocols.clients.registry import ADAPTERS
from historian.protocols.errors import HistorianError
from historian.protocols.problem import Problem
from historian.storage.receipts import Receipt, Receipts
from historian.wiring.git_setup import set_block

_BEGIN = "# historian: coding agents' local settings\n"
_END = "# historian: end of coding agents' local settings\n"
# For a file of the team's. It has git's hooks notice a branch that lacks the file.
_ONLY_WATCHED = Receipt(created=False)


def in_use(repository: Repository) -> list[str]:
    """The clients that are installed, or have files in this project or in the user's home folder."""
    teams = shared.clients(repository)  # their files in the project say nothing about this user
    return [
        name
        for name, adapter in ADAPTERS.items()
        if repository.env.get(adapter.agent_variable)
        or any(shutil.which(program) for program in adapter.signs.programs)
        or (name not in teams and any((repository.root / p).exists() for p in adapter.signs.in_project))
        or any((Path.home() / path).exists() for path in adapter.signs.in_home)
    ]


def obstacles(repository: Repository) -> list[Obstacle]:
    """What the user must still do before the wired clients run their hooks."""
    clients, here = _load(repository)
    site = _site(repository, here)
    return [each for client in clients for each in ADAPTERS[client].obstacles(site)]


def plan(repository: Repository, clients: Sequence[str]) -> list[FileEdit]:
    """What wiring these clients would write. A broken file raises here, before anything is changed."""
    _, here = _load(repository)
    parts = list(_parts(repository, clients, here))
    wanted = {part.path for part in parts}
    stale = [undone(repository, path, receipt) for path, receipt in here.items() if path not in wanted]
    return [*stale, *(merged(read(repository, part.path), part, here.get(part.path)) for part in parts)]


def apply(repository: Repository, clients: Sequence[str], changes: Sequence[FileEdit]) -> list[str]:
    """Returns a line for each file that changed."""
    receipts = Receipts.load(repository.state_dir)
    receipts.clients = clone_state.with_joined(repository, clients)
    watched = dict.fromkeys(shared.paths(repository, clients), _ONLY_WATCHED)
    receipts.worktrees[repository.worktree] = watched | {c.path: c.receipt for c in changes if c.receipt}
    _save(repository, receipts)
    lines = [line for change in changes if (line := write(repository, change))]
    own_settings.remember(repository)
    return lines


def share(repository: Repository, clients: Sequence[str]) -> list[str]:
    """Write the team's wiring, in place of this person's wherever both use one file."""
    changes = shared.plan(repository, list(dict.fromkeys(clients)), _load(repository)[1])
    return [line for change in changes if (line := write(repository, change))]


def wire_worktree(repository: Repository) -> list[str]:
    """Wire this work tree for the clients that `init` chose."""
    clients = wired_clients(repository)
    return apply(repository, clients, plan(repository, clients)) if clients else []


def unwired(repository: Repository) -> list[str]:
    """Those of the clients that `init` chose whose files no longer call Historian."""
    clients, here = _load(repository)

    def is_client_wired(client: str) -> bool:
        with suppress(HistorianError):
            parts = _parts(repository, [client], here)
            return all(is_wired(repository, p) or is_intact(repository, p, here.get(p.path)) for p in parts)
        return False

    return [client for client in clients if not is_client_wired(client)]


def restore_deleted(repository: Repository) -> list[str]:
    """Write again the untracked files of this work tree that are gone. Returns their paths."""
    receipts = Receipts.load(repository.state_dir)
    clients, here = _load(repository)
    gone = [
        merged(None, part, None)
        for part in _parts(repository, clients, here)
        if repository.relative(part.path)
        and not (repository.root / part.path).exists()
        and not is_tracked(repository, part.path)
    ]
    restored = {change.path: change.receipt for change in gone if change.receipt}
    receipts.worktrees.setdefault(repository.worktree, {}).update(restored)
    _save(repository, receipts)
    return [change.path for change in gone if write(repository, change)]


def unwire(repository: Repository, keep: Sequence[str] = ()) -> list[str]:
    """In every work tree, for every client but those in `keep`."""
    plans = [(tree, plan(tree, keep)) for tree in repository.work_trees()]
    lines = [line for tree, changes in plans for line in apply(tree, keep, changes)]
    if not keep:
        _save(repository, Receipts(clients=clone_state.with_joined(repository, [])))
    return list(dict.fromkeys(lines))


def diagnose(repository: Repository) -> Iterator[Problem]:
    clients, here = _load(repository)
    for client in clients:
        for part in _parts(repository, [client], here):
            try:
                wired = is_wired(repository, part)
            except HistorianError as error:
                yield Problem(str(error), "Repair the file, then run `historian init`.")
                continue
            if not wired:
                description = f"{client} is not wired to this installation in {part.path}."
                yield Problem(description, "historian init", partial(wire_worktree, repository))
            elif is_tracked(repository, part.path) and not shutil.which("historian"):
                description = f"{part.path} is tracked, so it runs `historian` by name, which is not on PATH."
                yield Problem(description, f"Add {Path(sys.executable).parent} to PATH.", advice=True)
    if shared.clients(repository) and clone_state.is_stale(repository):
        description = "The committed wiring does not lead to this installation."
        yield Problem(description, "historian init", partial(clone_state.write_script, repository))
    for obstacle in obstacles(repository):
        yield Problem(obstacle.description, obstacle.remedy, advice=not obstacle.pressing)


def _parts(repository: Repository, clients: Sequence[str], receipts: dict[str, Receipt]) -> Iterator[Part]:
    """Without those whose files are the team's."""
    site, teams = _site(repository, receipts), shared.paths(repository, clients)
    for client in clients:
        parts = (part for part in ADAPTERS[client].wiring(site) if part.path not in teams)
        yield from (part for part in parts if not isinstance(part, OwnFile) or site.is_free(part.path))


def _site(repository: Repository, receipts: dict[str, Receipt]) -> Site:
    # A tracked file is shared with other machines, so it can name only what is on PATH.
    tracked = cache(partial(is_tracked, repository))

    def hook_command(path: str, arguments: str) -> str:
        arguments += " 2>/dev/null"  # some clients show it after every hook, once Historian is gone
        return f"historian hook {arguments} || true" if tracked(path) else launcher.hook_command(arguments)

    def mcp_command(path: str) -> list[str]:
        return [*(["historian"] if tracked(path) else launcher.python()), "mcp"]

    def is_free(path: str) -> bool:
        ours = path in receipts and receipts[path].created
        return not tracked(path) and (ours or not (repository.root / path).exists())

    main_root = repository.common_dir.parent if repository.worktree else repository.root
    text_of, judge = partial(read_text, repository), repository.settings.judge
    return Site(
        repository.root, main_root, repository.env, hook_command, mcp_command, is_free, text_of, judge
    )


def _load(repository: Repository) -> tuple[list[str], dict[str, Receipt]]:
    """The clients that `init` chose, and the receipt of each file that it wrote for this work tree."""
    receipts = Receipts.load(repository.state_dir).worktrees.get(repository.worktree, {})
    teams = shared.paths(repository, ADAPTERS)  # a pull puts them in place of files that `init` wrote
    own = {path: each for path, each in receipts.items() if path not in teams and each != _ONLY_WATCHED}
    return wired_clients(repository), own


def _save(repository: Repository, receipts: Receipts) -> None:
    """Also has git ignore the files that the receipts name."""
    receipts.save(repository.state_dir)
    clone_state.write_script(repository)
    files = (pair for tree in receipts.worktrees.values() for pair in tree.items())
    names = {name for name, each in files if not Path(name).is_absolute() and each != _ONLY_WATCHED}
    lines = "".join(f"/{name}\n" for name in sorted(names))
    set_block(repository.common_dir / "info/exclude", _BEGIN, lines, _END)
