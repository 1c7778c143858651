"""Reads commits and their snapshots in bulk, through plumbing that no setting of the user's changes."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from historian.git.repository import Repository

MAX_SNAPSHOT_BYTES = 32 << 20
# Two changes within one tick of the file system's clock look like one.
_SETTLED_NANOSECONDS = 2 * 10**9


class Change(NamedTuple):
    """A snapshot that a commit wrote, and the blobs that its parents had there."""

    blob: str
    before: list[str]


class Commit(NamedTuple):
    id: str
    time: int
    authored: int
    message: str
    changes: list[Change]


def refs_stamp(repository: Repository) -> str:
    """Changes whenever a ref or a setting does, and needs no git process. Empty if it is too early to say."""
    common = repository.common_dir
    paths: list[Path | str] = [
        common / name for name in ("HEAD", "packed-refs", "reftable", "shallow", "config", "worktrees")
    ]
    paths += [*common.glob("worktrees/*/HEAD"), *common.glob("worktrees/*/reftable")]
    # Git moves each new value of a ref into place, which touches the folder.
    paths += [folder for folder, _, _ in os.walk(common / "refs")]
    times = [_modified(Path(path)) for path in paths]
    settled = time.time_ns() - max(times) > _SETTLED_NANOSECONDS
    return f"{repository.worktree} {hash(tuple(times))}" if settled else ""


def _modified(path: Path) -> int:
    try:
        return path.stat().st_ctime_ns
    except OSError:
        return 0


def tips(repository: Repository) -> list[str]:
    """The commit of every ref and every work tree. A stash is work set aside, not history."""
    refs = ("--exclude=refs/stash", "--exclude=refs/notes/*", "--all")
    return sorted(repository.git("rev-list", "--no-walk", "--ignore-missing", *refs).split())


def between(repository: Repository, old: Iterable[str], new: Iterable[str]) -> list[str]:
    """The commits that `new` reaches and `old` does not, parents first."""
    old = set(filter(None, old))
    wanted = [tip for tip in new if tip and tip not in old]
    if not wanted:
        return []
    revisions = _lines([*wanted, *(f"^{tip}" for tip in old)])
    return repository.git("rev-list", "--reverse", "--topo-order", "--stdin", input=revisions).split()


def read_commits(repository: Repository, ids: Sequence[str], paths: Sequence[str]) -> list[Commit]:
    # With -c, a merge lists only what differs from all its parents: the rest came with their own commits.
    options = ("--stdin", "--always", "--root", "-r", "-c", "--raw", "--no-abbrev", "--no-renames")
    layout = ("--encoding=UTF-8", "--format=%x00%H %ct %at%x00%B%x00")
    command = ("--literal-pathspecs", "diff-tree", *options, *layout, "--", *paths)
    fields = repository.git(*command, input=_lines(ids)).split("\0")
    commits = []
    for header, message, raw in zip(fields[1::3], fields[2::3], fields[3::3], strict=True):
        id_, *times = header.split(" ")
        committed, authored = (min(int(each or 0), 2**37) for each in times)
        changes = [change for line in raw.split("\n") if line[:1] == ":" and (change := _change(line))]
        commits.append(Commit(id_, committed, authored, message, changes))
    return commits


def _change(line: str) -> Change | None:
    sides = line.count(":", 0, line.index(" ")) + 1
    fields = line.lstrip(":").split(" ", 2 * sides)
    files = [
        blob if mode.startswith("100") else "" for mode, blob in zip(fields, fields[sides:-1], strict=False)
    ]
    return Change(files[-1], list(filter(None, files[:-1]))) if files[-1] else None


def read_blobs(repository: Repository, ids: Sequence[str]) -> Iterator[str | None]:
    """Each blob's text, one at a time; None for one that is missing or too large."""
    if not ids:
        return
    with tempfile.TemporaryFile() as request:
        request.write(_lines(ids))
        request.seek(0)
        with subprocess.Popen(
            ["git", "cat-file", "--batch", "--buffer"],
            cwd=repository.root,
            env=repository.env,
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as git:
            assert git.stdout
            for _ in ids:
                yield _next_blob(git.stdout)


def _next_blob(stream: IO[bytes]) -> str | None:
    header = stream.readline().split()
    if len(header) != 3:
        return None
    size = int(header[2]) + 1
    if size > MAX_SNAPSHOT_BYTES:
        while size and (piece := stream.read(min(size, 1 << 20))):
            size -= len(piece)
        return None
    data = stream.read(size)[:-1]
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", errors="replace")


def _lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()
