"""Parses git's diffs, as patches or as `--raw` lines, into the files that changed."""

import codecs
import re
from typing import NamedTuple

# These options are spelt out because the user's configuration could change what is printed, or run a program.
GIT = (
    *("-c", "core.quotePath=false", "-c", "log.showSignature=false", "--literal-pathspecs"),
    *("-c", "diff.autoRefreshIndex=false"),  # a refresh takes the index's lock, and the user's commit fails
)
RAW = ("--raw", "--no-abbrev", "--no-renames", "--no-color", "--no-ext-diff")
PATCH = (
    *("--patch", "--unified=0", "--inter-hunk-context=0", "--full-index", "--no-prefix", "--no-relative"),
    *("--find-renames", "-l200", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short"),
    "--diff-algorithm=myers",
)

_FILE_START = b"\ndiff --git "
# A mode for each parent and the new mode, the blobs in the same order, the status, and the path.
_RAW_LINE = re.compile(rb"^:+(?:\d{6} )+(\d{6}) ((?:[0-9a-f]+ )+)([0-9a-f]+) ([A-Z]+)\t(.*)", re.M)
_RAW_FOLDER = re.compile(rb"\n:(?:000000 040000 \S+ \S+ (A)|040000 000000 \S+ \S+ (D))\t(.*)")
_BLOBS = re.compile(rb"\nindex (?:0+|(\w+))\.\.(?:0+|(\w+))\b")
_RENAME = re.compile(rb"\nrename from (.*)\nrename to (.*)")
_ADDED = re.compile(rb"\n\+(.*)")
_REMOVED = re.compile(rb"\n-(.*)")


class FileChange(NamedTuple):
    """One file in a diff. A patch names no blobs for a file whose contents stayed the same."""

    path: str
    old_path: str
    status: str  # git's letter, such as A, D, M or R
    before: tuple[str, ...]  # the blob in each parent that has the file
    after: str  # the new blob; empty if the file was deleted
    mode: str = ""  # the new mode, such as 100644; only from raw lines
    hunks: bytes = b""  # only from a patch

    @property
    def size(self) -> int:
        """The number of lines added and removed."""
        return self.hunks.count(b"\n+") + self.hunks.count(b"\n-")

    @property
    def added(self) -> str:
        return b"\n".join(_ADDED.findall(self.hunks)).decode(errors="replace")

    @property
    def removed(self) -> str:
        return b"\n".join(_REMOVED.findall(self.hunks)).decode(errors="replace")

    @property
    def blobs(self) -> list[str]:
        return [blob for blob in (*self.before, self.after) if blob]


def parse_raw(diff: bytes) -> list[FileChange]:
    """Parses what git prints with the `RAW` options."""
    changes = []
    for mode, parents, blob, status, name in _RAW_LINE.findall(diff):
        path, before = _unquote(name), tuple([each for each in parents.decode().split() if each.strip("0")])
        after = blob.decode() if blob.strip(b"0") else ""
        changes.append(FileChange(path, path, status.decode(), before, after, mode.decode()))
    return changes


def parse_patch(diff: bytes) -> list[FileChange]:
    """Parses what git prints with the `PATCH` options."""
    return [_parse_file(section) for section in (b"\n" + diff).split(_FILE_START)[1:]]


def parse_folders(diff: bytes) -> tuple[list[str], list[str]]:
    """The folders that were added and those that were deleted, which `--raw -t` lists before the patch."""
    folders = _RAW_FOLDER.findall(diff.partition(_FILE_START)[0])
    return (
        [_unquote(name) for added, _, name in folders if added],
        [_unquote(name) for _, deleted, name in folders if deleted],
    )


def _parse_file(section: bytes) -> FileChange:
    header, _, hunks = section.partition(b"\n@@")
    if renamed := _RENAME.search(header):
        old_path, path, status = _unquote(renamed[1]), _unquote(renamed[2]), "R"
    else:
        names = header.partition(b"\n")[0]
        old_path = path = _unquote(names[: len(names) // 2])  # the line has the same name twice
        status = "A" if b"\nnew file mode" in header else "D" if b"\ndeleted file mode" in header else "M"
    old, new = blobs.groups(b"") if (blobs := _BLOBS.search(header)) else (b"", b"")
    return FileChange(path, old_path, status, (old.decode(),) if old else (), new.decode(), hunks=hunks)


def _unquote(name: bytes) -> str:
    """Git writes a path with unusual characters as a C string."""
    if name.startswith(b'"') and name.endswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return name.decode(errors="replace")
