"""Wires coding agents into a work tree, as their adapters describe."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from historian import launcher
from historian.git.repository import Repository
from historian.install import settings_files
from historian.protocols.clients.adapter import Obstacle, OwnFile, Part, Site, TomlTable
from historian.protocols.clients.registry import ADAPTERS
from historian.protocols.errors import HistorianError
from historian.protocols.model import decode_file
from historian.protocols.problem import Problem
from historian.storage.files import write_atomically
from historian.storage.receipts import Receipt, Receipts
from historian.wiring.git_setup import set_block

_BEGIN = "# historian: coding agents' local settings\n"
_END = "# historian: end of coding agents' local settings\n"


class FileEdit(NamedTuple):
    path: str
    data: bytes | None  # None deletes the file
    receipt: Receipt | None


def wired_clients(repository: Repository) -> list[str]:
    return Receipts.load(repository.state_dir).clients


def in_use(repository: Repository) -> list[str]:
    """The clients that are installed, or have files in this project or in the user's home folder."""
    return [
        name
        for name, adapter in ADAPTERS.items()
        if repository.env.get(adapter.agent_variable)
        or any(shutil.which(program) for program in adapter.signs.programs)
        or any((repository.root / path).exists() for path in adapter.signs.in_project)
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
    stale = [_undone(repository, path, receipt) for path, receipt in here.items() if path not in wanted]
    return [*stale, *(_merged(repository, part, here.get(part.path)) for part in parts)]


def apply(repository: Repository, clients: Sequence[str], changes: Sequence[FileEdit]) -> list[str]:
    """Returns a line for each file that changed."""
    receipts = Receipts.load(repository.state_dir)
    receipts.clients = list(clients)
    receipts.worktrees[repository.worktree] = {each.path: each.receipt for each in changes if each.receipt}
    _save(repository, receipts)
    return [line for change in changes if (line := _write(repository, change))]


def wire_worktree(repository: Repository) -> list[str]:
    """Wire this work tree for the clients that `init` chose."""
    clients = wired_clients(repository)
    return apply(repository, clients, plan(repository, clients)) if clients else []


def unwired(repository: Repository) -> list[str]:
    """Those of the clients that `init` chose whose files no longer call Historian."""
    clients, here = _load(repository)

    def is_wired(client: str) -> bool:
        with suppress(HistorianError):
            parts = _parts(repository, [client], here)
            return all(_is_wired(repository, p) or _is_intact(repository, p, here.get(p.path)) for p in parts)
        return False

    return [client for client in clients if not is_wired(client)]


def restore_deleted(repository: Repository) -> list[str]:
    """Write again the untracked files of this work tree that are gone. Returns their paths."""
    receipts = Receipts.load(repository.state_dir)
    here = receipts.worktrees.setdefault(repository.worktree, {})
    gone = [
        _merged(repository, part, None)
        for part in _parts(repository, receipts.clients, here)
        if repository.relative(part.path)
        and not (repository.root / part.path).exists()
        and not _is_tracked(repository, part.path)
    ]
    here.update({change.path: change.receipt for change in gone if change.receipt})
    _save(repository, receipts)
    return [change.path for change in gone if _write(repository, change)]


def unwire(repository: Repository, keep: Sequence[str] = ()) -> list[str]:
    """In every work tree, for every client but those in `keep`."""
    plans = [(tree, plan(tree, keep)) for tree in repository.work_trees()]
    lines = [line for tree, changes in plans for line in apply(tree, keep, changes)]
    if not keep:
        _save(repository, Receipts())
    return list(dict.fromkeys(lines))


def diagnose(repository: Repository) -> Iterator[Problem]:
    clients, here = _load(repository)
    for client in clients:
        for part in _parts(repository, [client], here):
            try:
                wired = _is_wired(repository, part)
            except HistorianError as error:
                yield Problem(str(error), "Repair the file, then run `historian init`.")
                continue
            if not wired:
                description = f"{client} is not wired to this installation in {part.path}."
                yield Problem(description, "historian init", partial(wire_worktree, repository))
            elif _is_tracked(repository, part.path) and not shutil.which("historian"):
                description = f"{part.path} is tracked, so it runs `historian` by name, which is not on PATH."
                yield Problem(description, f"Add {Path(sys.executable).parent} to PATH.", advice=True)
    for obstacle in obstacles(repository):
        yield Problem(obstacle.description, obstacle.remedy, advice=not obstacle.pressing)


def _parts(repository: Repository, clients: Sequence[str], receipts: dict[str, Receipt]) -> Iterator[Part]:
    site = _site(repository, receipts)
    for client in clients:
        parts = ADAPTERS[client].wiring(site)
        yield from (part for part in parts if not isinstance(part, OwnFile) or site.is_free(part.path))


def _site(repository: Repository, receipts: dict[str, Receipt]) -> Site:
    # A tracked file is shared with other machines, so it can name only what is on PATH.
    is_tracked = cache(partial(_is_tracked, repository))

    def hook_command(path: str, arguments: str) -> str:
        arguments += " 2>/dev/null"  # some clients show it after every hook, once Historian is gone
        return f"historian hook {arguments} || true" if is_tracked(path) else launcher.hook_command(arguments)

    def mcp_command(path: str) -> list[str]:
        return [*(["historian"] if is_tracked(path) else launcher.python()), "mcp"]

    def is_free(path: str) -> bool:
        ours = path in receipts and receipts[path].created
        return not is_tracked(path) and (ours or not (repository.root / path).exists())

    def read(path: str) -> str:
        text = decode_file(_read(repository, path) or b"") or ""
        return settings_files.without_comments(text) if path.endswith(".json") else text

    main_root = repository.common_dir.parent if repository.worktree else repository.root
    judge = repository.settings.judge
    return Site(repository.root, main_root, repository.env, hook_command, mcp_command, is_free, read, judge)


def _is_wired(repository: Repository, part: Part) -> bool:
    data = _read(repository, part.path)
    if isinstance(part, OwnFile):
        return data == part.text.encode()
    if isinstance(part, TomlTable):
        return data == settings_files.with_table(data or b"", part.text, part.path)
    return settings_files.contains(settings_files.parse(data or b"", part.path, part.comments), part.fragment)


def _is_intact(repository: Repository, part: Part, receipt: Receipt | None) -> bool:
    """Whether the file still holds what `init` wrote, which an earlier release may have written otherwise."""
    if not receipt or (data := _read(repository, part.path)) is None:
        return False
    if isinstance(part, OwnFile | TomlTable):
        return b"historian" in data.lower()
    document = settings_files.parse(data, part.path, part.comments)
    return bool(receipt.added) and settings_files.contains(document, receipt.added)


def _merged(repository: Repository, part: Part, receipt: Receipt | None) -> FileEdit:
    data = _read(repository, part.path)
    if isinstance(part, OwnFile):
        return FileEdit(part.path, part.text.encode(), Receipt(created=True))
    if isinstance(part, TomlTable):
        receipt = receipt or Receipt(created=data is None, table=True)
        return FileEdit(part.path, settings_files.with_table(data or b"", part.text, part.path), receipt)
    before, document = (settings_files.parse(data or b"", part.path, part.comments) for _ in range(2))
    if receipt and receipt.added:
        settings_files.unmerge(document, receipt.added)
    added = settings_files.merge(document, part.fragment, part.path)
    original = data.decode() if data is not None and not Path(part.path).is_absolute() else None
    receipt = receipt or Receipt(created=data is None, original=original)
    # Compared by `contains`, because the order of a list's items does not matter.
    same = settings_files.contains(document, before) and settings_files.contains(before, document)
    if data is None or not same:
        data = settings_files.dump(document, data or b"")
    return FileEdit(part.path, data, receipt.model_copy(update={"added": added}))


def _undone(repository: Repository, path: str, receipt: Receipt) -> FileEdit:
    data = _read(repository, path)
    if data is not None and receipt.table:
        rest = settings_files.without_table(data)
        keep = rest or not receipt.created or _is_tracked(repository, path)
        return FileEdit(path, rest if keep else None, None)
    if data is None or receipt.added is None:
        return FileEdit(path, data if _is_tracked(repository, path) else None, None)
    original = (receipt.original or "").encode()
    # A plain value, such as the format's version, stays if the user has since added what may need it.
    nested = {key: value for key, value in receipt.added.items() if isinstance(value, dict | list)}
    for added in (receipt.added, nested):
        document = settings_files.parse(data, path)
        settings_files.unmerge(document, added)
        rest = settings_files.dump(document, data) if data.strip() else data
        left = settings_files.user_content(rest, path)
        if receipt.created and not any(left) and not _is_tracked(repository, path):
            return FileEdit(path, None, None)
        if receipt.original is not None and left == settings_files.user_content(original, path):
            return FileEdit(path, original, None)
    return FileEdit(path, rest, None)


def _write(repository: Repository, change: FileEdit) -> str:
    path, before = repository.root / change.path, _read(repository, change.path)
    if before == change.data:
        return ""
    outside = Path(change.path).is_absolute()
    if change.data is not None:
        write_atomically(path, change.data, mode=0o600 if before is None and outside else None)
        line = f"{'Created' if before is None else 'Updated'} {change.path}"
        if change.receipt and _is_tracked(repository, change.path):
            line += " (tracked by git, so it names no path of this machine)"
        return line
    path.unlink()
    for folder in () if outside else Path(change.path).parents[:-1]:
        with suppress(OSError):
            (repository.root / folder).rmdir()
    return f"Removed {change.path}"


def _load(repository: Repository) -> tuple[list[str], dict[str, Receipt]]:
    """The clients that `init` chose, and the receipt of each file that it wrote for this work tree."""
    receipts = Receipts.load(repository.state_dir)
    return receipts.clients, receipts.worktrees.get(repository.worktree, {})


def _save(repository: Repository, receipts: Receipts) -> None:
    """Also has git ignore the files that the receipts name."""
    receipts.save(repository.state_dir)
    names = {name for each in receipts.worktrees.values() for name in each if not Path(name).is_absolute()}
    lines = "".join(f"/{name}\n" for name in sorted(names))
    set_block(repository.common_dir / "info/exclude", _BEGIN, lines, _END)


def _read(repository: Repository, path: str) -> bytes | None:
    try:
        return (repository.root / path).read_bytes()
    except FileNotFoundError:
        return None


def _is_tracked(repository: Repository, path: str) -> bool:
    target = (repository.root / path).resolve()  # it may be a link to a tracked file
    inside = repository.relative(str(target))
    return bool(inside and repository.git("ls-files", "--", f":(literal){inside}"))
