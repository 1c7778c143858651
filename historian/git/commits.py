"""Reads commits and blobs from git, many at a time, whatever the user's configuration says."""

import fcntl
import re
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import BytesIO
from typing import IO, NamedTuple

from historian.git.patches import GIT, PATCH, RAW, FileChange, parse_folders, parse_patch, parse_raw
from historian.git.repository import GitError, Repository

ALL_REFS = ("--exclude=refs/stash", "--exclude=refs/notes/*", "--all")  # stashes and notes are not history
_TRUNKS = ("refs/heads/main", "refs/heads/master", "refs/remotes/origin/main", "refs/remotes/origin/master")
MAX_PATCH_BYTES = 16 * 2**20  # the rest of a larger commit is not read
_LATEST_TIME = 2**37  # git accepts later times than `datetime` does

# A commit is printed as NUL, its fields, NUL, and its diff. No line of a diff starts with NUL, and the dot
# after the message keeps the second NUL from starting one.
_COMMIT_START = b"\n\0"
_FIELDS = "%x00%H%n%P%n%an%n%aN%n%ae%n%at%n%ct%n"
_WITH_MESSAGE = ("--encoding=UTF-8", f"--format={_FIELDS}%B.%x00")
_WITH_SUBJECT = ("--encoding=UTF-8", f"--format={_FIELDS}%s.%x00")
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,})", re.M)

PATCH_LOG = (
    *(*GIT, "log", "--no-walk=unsorted", "--stdin", "--root", "--no-notes"),
    *(*_WITH_MESSAGE, "--raw", "-t", *PATCH),
)


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    mailmap_author: str  # the author's name as `.mailmap` corrects it
    email: str
    authored: int  # Unix time
    committed: int
    message: str
    changes: list[FileChange]
    added_folders: Sequence[str] = ()  # only from `stream_patches`, as is the next
    deleted_folders: Sequence[str] = ()

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0].strip()

    @property
    def body(self) -> str:
        return self.message.strip().partition("\n")[2].strip()

    @property
    def reverts(self) -> list[str]:
        """The commits that `git revert` named in the message. They may be abbreviated."""
        return _REVERTS.findall(self.message)


def day_of(time: int) -> str:
    return f"{datetime.fromtimestamp(min(max(time, 0), _LATEST_TIME), UTC):%Y-%m-%d}"


def resolve(repository: Repository, name: str) -> str:
    """The id of the commit that `name` refers to; empty if there is none."""
    options = ("-q", "--verify", "--end-of-options")
    return repository.git("rev-parse", *options, f"{name}^{{commit}}", check=False)


def is_ancestor(repository: Repository, commit: str, of: str) -> bool:
    """A commit is its own ancestor. False if either is unknown."""
    return not repository.run("merge-base", "--is-ancestor", commit, of, check=False).returncode


def shallow_boundary(repository: Repository) -> set[str]:
    """The oldest commits of a shallow clone. Their parents are missing, so they seem to add every file."""
    with suppress(FileNotFoundError):
        return set((repository.common_dir / "shallow").read_text().split())
    return set()


def ref_tips(repository: Repository) -> list[str]:
    """The commit of every ref and every work tree."""
    return sorted(repository.git("rev-list", "--no-walk", "--ignore-missing", *ALL_REFS).split())


def ids_between(repository: Repository, old: Iterable[str], new: Iterable[str]) -> list[str]:
    """The commits that `new` reaches and `old` does not, parents first."""
    old = set(filter(None, old))
    wanted = [tip for tip in new if tip and tip not in old]
    if not wanted:
        return []
    revisions = _lines([*wanted, *(f"^{tip}" for tip in old)])
    return repository.git("rev-list", "--reverse", "--topo-order", "--stdin", input=revisions).split()


def count_between(repository: Repository, old: Collection[str], new: Collection[str], most: int) -> int:
    """How many commits `ids_between` would give, counting no further than `most`."""
    if set(new).issubset(old):
        return 0
    revisions = _lines([*new, *(f"^{tip}" for tip in old)])
    return int(repository.git("rev-list", "--count", f"--max-count={most}", "--stdin", input=revisions))


def branches_beyond(repository: Repository, heads: Sequence[str]) -> dict[str, str]:
    """For each commit that `heads` do not reach, a ref that does: the trunk, else a branch, else any."""
    log = (*GIT, "log", "--source", "--format=%H %S", "--ignore-missing")
    names = {}
    for refs in (("--branches", "--exclude=*/HEAD", "--remotes", *ALL_REFS), _TRUNKS):
        for line in repository.git(*log, *refs, "--not", *heads, "--", check=False).split("\n"):
            id_, _, ref = line.partition(" ")
            names[id_] = re.sub(r"^refs/(?:heads|remotes)/|^(?:.*/)?HEAD$", "", ref)
    return names


def read_headers(repository: Repository, names: Collection[str]) -> list[Commit]:
    """Those of the commits that exist, with no changes and with only the subject as their message."""
    if not names:
        return []
    command = ("rev-list", "--no-walk=unsorted", "--ignore-missing", "--stdin", *_WITH_SUBJECT)
    return _parse_all(repository.run(*command, input=_lines(names), check=False).stdout)


def read_commits(repository: Repository, ids: Sequence[str], paths: Sequence[str]) -> list[Commit]:
    """The commits in the order given, each with its changes to `paths`."""
    # With -c, a merge lists only the files that differ from all its parents.
    options = ("--stdin", "--always", "--root", "-r", "-c", *RAW, *_WITH_MESSAGE)
    return _parse_all(repository.run(*GIT, "diff-tree", *options, "--", *paths, input=_lines(ids)).stdout)


def read_log(repository: Repository, arguments: Sequence[str], pathspec: Sequence[str]) -> list[Commit]:
    """The commits that `git log` finds for `pathspec`, with their changes to it; none if git fails."""
    options = ("--root", "--full-history", "--no-show-signature", *RAW, *_WITH_MESSAGE)
    return _parse_all(repository.run("log", *options, *arguments, "--", *pathspec, check=False).stdout)


def stream_patches(repository: Repository, ids: Sequence[str], *options: str) -> Iterator[Commit]:
    """The commits in the order given, each with its patch. A merge has none, unless `options` ask for it."""
    if not ids:
        return
    with _stream(repository, "log", [*PATCH_LOG, *options], ids) as output:
        _enlarge_pipe(output)
        # Each record waits for the next, because the last one is incomplete if git fails.
        last = b""
        for record in _records(output):
            if last:
                yield _parse_with_patch(last)
            last = record
    if last:
        yield _parse_with_patch(last)


def stream_blobs(
    repository: Repository, names: Sequence[str], max_bytes: int | None = None
) -> Iterator[bytes | None]:
    """The contents of each object in turn; None for one that is missing or larger than `max_bytes`."""
    if not names:
        return
    with _stream(repository, "cat-file", ["cat-file", "--batch", "--buffer"], names) as output:
        for _ in names:
            yield _next_blob(output, max_bytes)


def read_texts(repository: Repository, names: Iterable[str]) -> dict[str, str]:
    """The text of each object that exists, by the name that it was asked for with."""
    wanted = list(dict.fromkeys(names))
    if not wanted:
        return {}
    # Git's hooks call this for a few small texts, which need none of `_stream`'s temporary files.
    output = BytesIO(repository.run("cat-file", "--batch", input=_lines(wanted)).stdout)
    blobs = ((name, _next_blob(output, None)) for name in wanted)
    return {name: data.decode(errors="replace") for name, data in blobs if data is not None}


@contextmanager
def _stream(repository: Repository, name: str, args: list[str], ids: Iterable[str]) -> Iterator[IO[bytes]]:
    """Runs git on `ids` and gives its output as it comes. Raises at the end if git failed."""
    # With pipes in place of these files, git could block on one while we wait on another.
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as errors:
        request.write(_lines(ids))
        request.seek(0)
        try:
            git = subprocess.Popen(
                ["git", *args],
                cwd=repository.root,
                env=repository.env,
                stdin=request,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except FileNotFoundError as error:
            raise GitError(f"Cannot run git: {error.filename} was not found.") from None
        with git:
            assert git.stdout
            yield git.stdout
        if git.returncode:
            errors.seek(0)
            raise GitError(f"git {name} failed: {errors.read(2000).decode(errors='replace').strip()}")


def _enlarge_pipe(pipe: IO[bytes]) -> None:
    """Lets git run ahead of a slow reader. Only Linux has the option, and it may refuse."""
    if option := getattr(fcntl, "F_SETPIPE_SZ", None):
        with suppress(OSError):
            fcntl.fcntl(pipe, option, 2**20)


def _records(output: IO[bytes]) -> Iterator[bytes]:
    """Each commit's part of the output, cut off near `MAX_PATCH_BYTES`."""
    pieces: list[bytes] = []
    size, newline = 0, b""
    output.read(1)  # the first commit's NUL
    while chunk := output.read(2**16):
        data = newline + chunk
        newline = b"\n" if data.endswith(b"\n") else b""  # the next chunk may start with NUL
        for position, piece in enumerate(data.removesuffix(newline).split(_COMMIT_START)):
            if position:
                yield b"".join(pieces)
                pieces, size = [], 0
            if size < MAX_PATCH_BYTES:
                pieces.append(piece)
                size += len(piece)
    yield b"".join(pieces)


def _parse_all(output: bytes) -> list[Commit]:
    return [_parse(record, parse_raw) for record in (b"\n" + output).split(_COMMIT_START)[1:]]


def _parse_with_patch(record: bytes) -> Commit:
    added, deleted = parse_folders(record.partition(b"\0")[2])
    return _parse(record, parse_patch)._replace(added_folders=added, deleted_folders=deleted)


def _parse(record: bytes, parse_diff: Callable[[bytes], list[FileChange]]) -> Commit:
    head, _, diff = record.partition(b"\0")
    fields = head.decode(errors="replace").split("\n", 7)
    id_, parents, name, mapped, email, authored, committed, text = fields
    times = min(int(authored or 0), _LATEST_TIME), min(int(committed or 0), _LATEST_TIME)
    return Commit(id_, tuple(parents.split()), name, mapped, email, *times, text[:-1], parse_diff(diff))


def _next_blob(output: IO[bytes], max_bytes: int | None) -> bytes | None:
    last_word = output.readline().rstrip().rpartition(b" ")[2]  # the size, or a word such as "missing"
    if not last_word.isdigit():
        return None
    size = int(last_word) + 1  # a newline follows the contents
    if max_bytes is None or size <= max_bytes:
        return output.read(size)[:-1]
    while size and (skipped := output.read(min(size, 2**20))):
        size -= len(skipped)
    return None


def _lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()
