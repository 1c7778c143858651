"""Keeps a person's settings for a coding agent when git writes a tracked file over them.

`init` has git ignore the files that it adds to, and git overwrites an ignored file without a word. Often no
hook runs before that, so each file has a second name in the git directory, which outlasts the first.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from historian.git.paths import OWN_SETTINGS
from historian.git.repository import Repository
from historian.install import settings_files
from historian.install.client_files import is_tracked, read
from historian.locate import SCRATCH
from historian.protocols.errors import FormatError
from historian.storage.files import hard_link, write_atomically
from historian.storage.receipts import Receipt, Receipts


def remember(repository: Repository) -> None:
    """Call it often: a program that saves by renaming leaves the second name with the earlier text."""
    wanted = _settings_receipts(repository)
    for path in {*wanted, *_remembered(repository)}:
        file, kept = repository.root / path, _folder(repository) / path
        if path in wanted and (not file.is_file() or (kept.exists() and kept.samefile(file))):
            continue
        # Git writes the files before the index, so while it holds the lock a tracked file may look untracked.
        if (repository.git_dir / "index.lock").exists() or is_tracked(repository, path):
            continue
        if path not in wanted or file.is_symlink():  # git replaces a link, and not what it leads to
            kept.unlink(missing_ok=True)
            continue
        _folder(repository).mkdir(mode=0o700, parents=True, exist_ok=True)  # settings can hold keys
        kept.parent.mkdir(parents=True, exist_ok=True)
        hard_link(file, kept)
        if not kept.exists():
            write_atomically(kept, file.read_bytes(), mode=0o600)


def save_replaced(repository: Repository) -> str:
    """Returns what to tell the user."""
    receipts, said = _settings_receipts(repository), ""
    for path in _remembered(repository):
        if not is_tracked(repository, path):
            continue
        kept = _folder(repository) / path
        data = kept.read_bytes()
        if data != read(repository, path) and (own := _without_wiring(data, path, receipts.get(path))):
            copy = repository.state_dir / "replaced" / sha256(own).hexdigest()[:8] / path
            write_atomically(copy, own, mode=0o600)
            said += f"historian: a tracked {path} has taken the place of yours. Yours is in {copy}.\n"
        kept.unlink()
    return said


def _without_wiring(data: bytes, path: str, receipt: Receipt | None) -> bytes:
    """Empty if the file held nothing else."""
    if receipt and receipt.table:
        return settings_files.without_table(data)
    if receipt and receipt.added:
        with suppress(FormatError):
            rest = settings_files.without_added(data, receipt.added, path)
            return rest if any(settings_files.user_content(rest, path)) else b""
    return data


def _settings_receipts(repository: Repository) -> dict[str, Receipt]:
    """Of the files in this work tree that can hold settings beside Historian's."""
    receipts = Receipts.load(repository.state_dir).worktrees.get(repository.worktree, {})
    mixed = {path: each for path, each in receipts.items() if each.table or each.added is not None}
    return {path: each for path, each in mixed.items() if not Path(path).is_absolute()}


def _remembered(repository: Repository) -> list[str]:
    folder = _folder(repository)
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())


def _folder(repository: Repository) -> Path:
    return repository.git_dir / SCRATCH / OWN_SETTINGS
