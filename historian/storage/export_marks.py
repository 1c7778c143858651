"""The comment that ends an exported Markdown file. It names the entry, and its checksum shows edits."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from historian.protocols.errors import HistorianError
from historian.storage.files import write_atomically

FORMAT = 1
_MARK = re.compile(r"^<!-- historian: format (\d+) \| key: (\w+) \| check: (\w+) -->\n?", re.M)

Outcome = Literal["written", "unchanged", "edited"]


def key_in(text: str) -> str:
    """Empty for a file that Historian did not write."""
    marks = _MARK.findall(text.replace("\r\n", "\n"))
    return marks[-1][1] if marks else ""


def read(path: Path) -> str:
    """Ignores line ends and a byte order mark, which git or an editor may change without an edit."""
    return path.read_text(encoding="utf-8-sig", errors="replace")


def is_untouched(path: Path) -> bool:
    text = read(path)
    if not (marks := list(_MARK.finditer(text))):
        return False
    if int(marks[-1][1]) > FORMAT:
        raise HistorianError(f"{path} was written by a newer Historian. Upgrade to export over it.")
    return marks[-1][3] == _checksum(text[: marks[-1].start()] + text[marks[-1].end() :])


def write(path: Path, body: str, key: str) -> Outcome:
    """A file that a person has written or edited is left as it is."""
    text = f"{body.rstrip()}\n\n<!-- historian: format {FORMAT} | key: {key} | check: {_checksum(body)} -->\n"
    if path.is_symlink() or (path.exists() and not is_untouched(path)):
        return "edited"
    if path.exists() and read(path) == text:
        return "unchanged"
    write_atomically(path, text.encode())
    return "written"


def _checksum(body: str) -> str:
    return hashlib.sha256(body.rstrip().encode()).hexdigest()[:12]
