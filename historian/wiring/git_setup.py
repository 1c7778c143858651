"""The clone's own attributes, exclusions and configuration. Nothing here is tracked."""

import re
import sys
from pathlib import Path

from historian.git.paths import FILTER, SNAPSHOT_GLOB, WIRED
from historian.git.repository import Repository
from historian.git.worktree import read_text, stamp
from historian.locate import SCRATCH
from historian.storage.files import locked, write_atomically
from historian.storage.receipts import Receipts
from historian.wiring import git_hooks, git_scripts, hook_files, hooks_path

_START, _END = "# Historian's log: start\n", "# Historian's log: end\n"


def is_installed(repository: Repository) -> bool:
    return _receipt(repository).exists()


def was_wanted(repository: Repository) -> bool:
    """True if an agent is wired: `init` wires git along with it, and `uninstall` unwires agents first."""
    return bool(Receipts.load(repository.state_dir).clients)


def wire(repository: Repository) -> list[str]:
    """Returns what had to change."""
    receipt = _receipt(repository)
    receipt.parent.mkdir(exist_ok=True)
    with locked(receipt.with_name("wiring.lock"), 3):
        changes = git_hooks.wire(repository)
        blocks, settings = wrong_blocks(repository), wrong_settings(repository)
        for name, block in blocks.items():
            set_block(repository.common_dir / name, _START, block, _END)
        for key, value in settings.items():
            repository.git("config", "--local", key, value)
        if (blocks or settings) and not changes:
            changes.append(f"Set git up for {repository.settings.log_path}")
        write_atomically(receipt, _fingerprint(repository))
    return changes


def mend(repository: Repository) -> None:
    """Wire again if another tool has replaced the hooks, or the repository has moved."""
    if _may_have_changed(repository):
        wire(repository)


def is_lost(repository: Repository) -> bool:
    """Whether git would commit without running our pre-commit hook, which mends the rest."""
    if not is_installed(repository):
        return True
    if not _may_have_changed(repository):
        return False
    hook = repository.root / repository.git("rev-parse", "--git-path", "hooks/pre-commit")
    return not (hook_files.has_our_part(hook) and hook_files.is_executable(hook))


def _may_have_changed(repository: Repository) -> bool:
    return not is_installed(repository) or _receipt(repository).read_bytes() != _fingerprint(repository)


def watched(repository: Repository) -> list[Path]:
    """The files on which the wiring depends."""
    common, home = repository.common_dir, Path(repository.env.get("HOME", "/"))
    files = [common / "config", common / "info/attributes", common / "info/exclude", home / ".gitconfig"]
    return [*files, Path(git_scripts.__file__), *git_hooks.watched(repository)]


def unwire(repository: Repository) -> list[str]:
    _receipt(repository).unlink(missing_ok=True)
    changes = git_hooks.unwire(repository)
    for name in _blocks(repository):
        if _START in read_text(repository.common_dir / name):
            set_block(repository.common_dir / name, _START, "", _END)
            changes.append(f"Removed Historian's lines from .git/{name}")
    for section in (f"filter.{FILTER}", f"merge.{FILTER}"):
        if not repository.run("config", "--local", "--remove-section", section, check=False).returncode:
            changes.append(f"Removed {section} from .git/config")
    return changes


def wrong_blocks(repository: Repository) -> dict[str, str]:
    common, wanted = repository.common_dir, _blocks(repository).items()
    return {name: block for name, block in wanted if _START + block + _END not in read_text(common / name)}


def wrong_settings(repository: Repository) -> dict[str, str]:
    wanted = {
        f"filter.{FILTER}.clean": git_scripts.clean_filter(),
        f"merge.{FILTER}.driver": git_scripts.merge_driver(),
    }
    return {
        key: value for key, value in wanted.items() if repository.git("config", key, check=False) != value
    }


def _blocks(repository: Repository) -> dict[str, str]:
    log, both = repository.settings.log_path, f"merge={FILTER} -text"
    return {
        "info/attributes": f"/{log} filter={FILTER} {both}\n/{SNAPSHOT_GLOB} {both}\n",
        "info/exclude": f"/{log}\n/{SNAPSHOT_GLOB}\n",
    }


def set_block(path: Path, start: str, lines: str, end: str) -> None:
    """A new block goes first, so that removing it restores the file even if that lacked a final newline."""
    before, block = read_text(path), lines and start + lines + end
    after, replaced = re.subn(f"(?s){re.escape(start)}.*?{re.escape(end)}", lambda _: block, before)
    if (after := after if replaced else block + before) == before:
        return
    if after:
        write_atomically(path, after.encode(errors="surrogateescape"))
    else:
        path.unlink()


def _receipt(repository: Repository) -> Path:
    return repository.common_dir / SCRATCH / WIRED


def _fingerprint(repository: Repository) -> bytes:
    stamps = stamp(*watched(repository)) + hooks_path.state(repository)
    return f"{repository.common_dir}\n{sys.executable}\n{stamps}\n".encode(errors="surrogateescape")
