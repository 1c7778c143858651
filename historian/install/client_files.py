"""Puts one part of a client's wiring into its file, and takes it out again."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from historian.git.repository import Repository
from historian.install import settings_files
from historian.protocols.clients.adapter import OwnFile, Part, TomlTable
from historian.protocols.model import decode_file
from historian.storage.files import write_atomically
from historian.storage.receipts import Receipt


class FileEdit(NamedTuple):
    path: str
    data: bytes | None  # None deletes the file
    receipt: Receipt | None


def is_wired(repository: Repository, part: Part) -> bool:
    data = read(repository, part.path)
    if isinstance(part, OwnFile):
        return data == part.text.encode()
    if isinstance(part, TomlTable):
        return data == settings_files.with_table(data or b"", part.text, part.path)
    return settings_files.contains(settings_files.parse(data or b"", part.path, part.comments), part.fragment)


def is_intact(repository: Repository, part: Part, receipt: Receipt | None) -> bool:
    """Whether the file still holds what `init` wrote, which an earlier release may have written otherwise."""
    if not receipt or (data := read(repository, part.path)) is None:
        return False
    if isinstance(part, OwnFile | TomlTable):
        return b"historian" in data.lower()
    document = settings_files.parse(data, part.path, part.comments)
    return bool(receipt.added) and settings_files.contains(document, receipt.added)


def merged(data: bytes | None, part: Part, receipt: Receipt | None) -> FileEdit:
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


def undone(repository: Repository, path: str, receipt: Receipt) -> FileEdit:
    data = read(repository, path)
    if data is not None and receipt.table:
        rest = settings_files.without_table(data)
        keep = rest or not receipt.created or is_tracked(repository, path)
        return FileEdit(path, rest if keep else None, None)
    if data is None or receipt.added is None:
        return FileEdit(path, data if is_tracked(repository, path) else None, None)
    original = (receipt.original or "").encode()
    # A plain value, such as the format's version, stays if the user has since added what may need it.
    nested = {key: value for key, value in receipt.added.items() if isinstance(value, dict | list)}
    for added in (receipt.added, nested):
        rest = settings_files.without_added(data, added, path)
        left = settings_files.user_content(rest, path)
        if receipt.created and not any(left) and not is_tracked(repository, path):
            return FileEdit(path, None, None)
        if receipt.original is not None and left == settings_files.user_content(original, path):
            return FileEdit(path, original, None)
    return FileEdit(path, rest, None)


def write(repository: Repository, change: FileEdit) -> str:
    """Returns a line that says what changed, if anything did."""
    path, before = repository.root / change.path, read(repository, change.path)
    if before == change.data:
        return ""
    outside = Path(change.path).is_absolute()
    if change.data is not None:
        write_atomically(path, change.data, mode=0o600 if before is None and outside else None)
        line = f"{'Created' if before is None else 'Updated'} {change.path}"
        if change.receipt and is_tracked(repository, change.path):
            line += " (tracked by git, so it names no path of this machine)"
        return line
    path.unlink()
    for folder in () if outside else Path(change.path).parents[:-1]:
        with suppress(OSError):
            (repository.root / folder).rmdir()
    return f"Removed {change.path}"


def read(repository: Repository, path: str) -> bytes | None:
    try:
        return (repository.root / path).read_bytes()
    except FileNotFoundError:
        return None


def read_text(repository: Repository, path: str) -> str:
    """JSON comes without its comments."""
    text = decode_file(read(repository, path) or b"") or ""
    return settings_files.without_comments(text) if path.endswith(".json") else text


def is_tracked(repository: Repository, path: str) -> bool:
    target = (repository.root / path).resolve()  # it may be a link to a tracked file
    inside = repository.relative(str(target))
    return bool(inside and repository.git("ls-files", "--", f":(literal){inside}"))
