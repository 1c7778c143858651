"""Streams commits out of one `git log`, each with what it did to every file."""

import codecs
import fcntl
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from historian.git.repository import GitError, Repository

# Each is spelt out, since the user's configuration could change what is printed or run a program.
PATCH = (
    *("--patch", "--unified=0", "--inter-hunk-context=0", "--full-index", "--no-prefix", "--no-relative"),
    *("--find-renames", "-l200", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short"),
    "--diff-algorithm=myers",
)
GIT = ("-c", "core.quotePath=false", "-c", "log.showSignature=false", "--literal-pathspecs")
LOG = (
    *(*GIT, "log", "--no-walk=unsorted", "--stdin", "--root", "--no-notes", "--encoding=UTF-8"),
    *("--format=%x00%H%x00%P%x00%an <%ae>%x00%at%x00%B.%x00", "--raw", "-t", *PATCH),
)
MAX_PATCH_BYTES = 16 * 2**20  # the rest of a larger commit is not read

_START = b"\n\0"  # every line of a patch starts with something else
_FOLDER = re.compile(rb"^:(?:000000 040000 \S+ \S+ (A)|040000 000000 \S+ \S+ (D))\t(.*)", re.M)
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")
_RENAME = re.compile(rb"\nrename from (.*)\nrename to (.*)")
_ADDED = re.compile(rb"\n\+(.*)")
_REMOVED = re.compile(rb"\n-(.*)")


class FileChange(NamedTuple):
    path: str
    status: str  # A, D, M or R
    old_path: str
    header: bytes
    hunks: bytes

    @property
    def size(self) -> int:
        return self.hunks.count(b"\n+") + self.hunks.count(b"\n-")

    @property
    def added(self) -> str:
        return b"\n".join(_ADDED.findall(self.hunks)).decode(errors="replace")

    @property
    def removed(self) -> str:
        return b"\n".join(_REMOVED.findall(self.hunks)).decode(errors="replace")

    @property
    def blobs(self) -> tuple[str, str]:
        """The file's contents before and after, as git names them."""
        found = _BLOBS.search(self.header)
        return (found[1].decode(), found[2].decode()) if found else ("", "")


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    time: int
    subject: str
    body: str
    files: list[FileChange]
    new_folders: list[str]
    gone_folders: list[str]


def read_commits(repository: Repository, ids: Sequence[str], *options: str) -> Iterator[Commit]:
    """In the order given. A merge has no changes, unless `options` say otherwise."""
    if not ids:
        return
    with tempfile.TemporaryFile() as wanted, tempfile.TemporaryFile() as errors:
        wanted.write("".join(f"{id_}\n" for id_ in ids).encode())
        wanted.seek(0)
        command = ["git", *LOG, *options]
        with subprocess.Popen(
            command,
            cwd=repository.root,
            env=repository.env,
            stdin=wanted,
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as git:
            assert git.stdout
            _widen(git.stdout)
            last = b""
            for record in _records(git.stdout):
                if last:
                    yield _commit(last)
                last = record
        if git.returncode:  # the last record may be cut short
            errors.seek(0)
            raise GitError(f"git log failed: {errors.read(2000).decode(errors='replace').strip()}")
        if last:
            yield _commit(last)


def shallow_edge(repository: Repository) -> set[str]:
    """A shallow clone's oldest commits, whose diffs are not to be had."""
    with suppress(FileNotFoundError):
        return set((repository.common_dir / "shallow").read_text().split())
    return set()


def parse_patch(patch: bytes) -> list[FileChange]:
    return [_file(section) for section in (b"\n" + patch).split(b"\ndiff --git ")[1:]]


def _widen(pipe: IO[bytes]) -> None:
    """Lets git run ahead while a batch is scored. Only Linux has the option, and it may refuse."""
    if option := getattr(fcntl, "F_SETPIPE_SZ", None):
        with suppress(OSError):
            fcntl.fcntl(pipe, option, 2**20)


def _records(stream: IO[bytes]) -> Iterator[bytes]:
    pieces: list[bytes] = []
    size, held = 0, b""
    stream.read(1)
    while chunk := stream.read(2**16):
        data = held + chunk
        held = b"\n" if data.endswith(b"\n") else b""  # it may be half of a start
        for position, piece in enumerate(data.removesuffix(held).split(_START)):
            if position:
                yield b"".join(pieces)
                pieces, size = [], 0
            if size < MAX_PATCH_BYTES:
                pieces.append(piece)
                size += len(piece)
    yield b"".join(pieces)


def _commit(record: bytes) -> Commit:
    *fields, patch = [*record.split(b"\0", 5), b""][:6]
    id_, parents, author, time, message = (field.decode(errors="replace") for field in fields)
    subject, _, body = message[:-1].strip().partition("\n")
    folders = _FOLDER.findall(patch.partition(b"\ndiff --git ")[0])
    return Commit(
        *(id_, parents.split(), author, int(time or 0), subject.strip(), body.strip(), parse_patch(patch)),
        new_folders=[_path(path) for added, _, path in folders if added],
        gone_folders=[_path(path) for _, deleted, path in folders if deleted],
    )


def _file(section: bytes) -> FileChange:
    header, _, hunks = section.partition(b"\n@@")
    if renamed := _RENAME.search(header):
        return FileChange(_path(renamed[2]), "R", _path(renamed[1]), header, hunks)
    names = header.partition(b"\n")[0]
    path = _path(names[: len(names) // 2])  # the same name, twice
    status = "A" if b"\nnew file mode" in header else "D" if b"\ndeleted file mode" in header else "M"
    return FileChange(path, status, path, header, hunks)


def _path(name: bytes) -> str:
    if name.startswith(b'"') and name.endswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return name.decode(errors="replace")
