"""Finds transcripts on disk, and recognises their formats by their content."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.protocols.model import encoding_of
from historian.protocols.transcripts import aider, claude_code, codex, gemini, opencode, specstory
from historian.protocols.transcripts.records import (
    Skipped,
    as_dict,
    as_str,
    parse_record,
    read_lines,
    read_records,
)
from historian.protocols.turns import Turn

FORMATS = (
    "Claude Code transcripts, Codex rollouts, Gemini CLI chats, OpenCode's database, "
    "SpecStory Markdown and aider histories"
)
LINES_TO_RECOGNISE = 200
_SUFFIXES = (".jsonl", ".json", ".md", ".db")
_NOT_SEARCHED = {".git", "node_modules", "subagents"}

Reader = Callable[[IO[bytes], Skipped], Iterator[Turn]]


@dataclass(frozen=True)
class Transcript:
    source: str  # the path as it was given
    size: int
    reader: Reader

    def turns(self, skipped: Skipped) -> Iterator[tuple[Turn, int]]:
        """Each turn, with how many bytes have been read so far."""
        try:
            with Path(self.source).open("rb") as file:
                for turn in self.reader(file, skipped):
                    yield turn, file.tell()
        except (HistorianError, sqlite3.Error) as error:
            raise HistorianError(f"{self.source}: {error}") from None


def transcripts_at(source: str, repository: Repository) -> list[Transcript]:
    """The transcript at `source`, or those under it; empty if there are none."""
    path = Path(source)
    if not path.exists():
        raise HistorianError(f"{source} does not exist.")
    if not (path.is_dir() or path.is_file()):
        raise HistorianError(f"{source} is neither a file nor a folder. Save it to a file first.")
    sources = _files_under(source) if path.is_dir() else [source]
    readers = ((each, _reader(Path(each), repository, named=each == source)) for each in sources)
    return [Transcript(each, Path(each).stat().st_size, reader) for each, reader in readers if reader]


def claude_projects(repository: Repository) -> Path:
    """Where Claude Code keeps a folder of transcripts for each project."""
    return Path(repository.env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "projects")


def claude_sessions(repository: Repository) -> list[Transcript]:
    """Claude Code's sessions in this work tree or a folder of it, oldest first."""
    name = re.sub(r"[^a-zA-Z0-9]", "-", str(repository.root))
    # Folder names are ambiguous (`app/web` and `app-web` match, and long ones are cut), so check `cwd`.
    paths = [
        path
        for path in claude_projects(repository).glob(f"{name[:200]}*/*.jsonl")
        if path.is_file() and _is_within(_started_in(path), repository, otherwise=path.parent.name == name)
    ]
    paths.sort(key=lambda path: path.stat().st_mtime)
    return [transcript for path in paths for transcript in transcripts_at(str(path), repository)]


def codex_sessions(repository: Repository) -> list[Transcript]:
    home = Path(repository.env.get("CODEX_HOME") or Path.home() / ".codex")
    paths = (path for path in home.glob("sessions/*/*/*/rollout-*.jsonl") if path.is_file())
    ours = (path for path in paths if _is_within(_started_in(path), repository))
    return [transcript for path in ours for transcript in transcripts_at(str(path), repository)]


def files_passed_over(source: str, transcripts: Sequence[Transcript]) -> int:
    """How many files in a folder have a transcript's extension, but are in no known format."""
    return len(set(_files_under(source)) - {each.source for each in transcripts})


def _started_in(path: Path) -> str:
    with path.open("rb") as file:
        records = islice(read_records(file, Skipped()), LINES_TO_RECOGNISE)
        folders = (record.get("cwd") or as_dict(record.get("payload")).get("cwd") for _, record in records)
        return next(filter(None, map(as_str, folders)), "")


def _is_within(folder: str, repository: Repository, otherwise: bool = False) -> bool:
    return repository.relative(folder.replace("\0", "")) is not None if folder else otherwise


def _files_under(source: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(source):
        subfolders[:] = sorted(set(subfolders) - _NOT_SEARCHED)
        paths = (Path(folder, name) for name in sorted(names) if name.endswith(_SUFFIXES))
        yield from (str(path) for path in paths if path.is_file())


def _reader(path: Path, repository: Repository, named: bool) -> Reader | None:
    with path.open("rb") as file:
        head = file.read(4096)
        if head.startswith(b"SQLite format 3\0"):
            return partial(_opencode_turns, path, repository) if _is_opencode(path) else None
        if named and path.suffix in (".jsonl", ".json") and encoding_of(head).startswith("utf-16"):
            raise HistorianError(f"{path} is in UTF-16. Save it as UTF-8 first.")
        if gemini.is_document(head):
            return gemini.read_document
        file.seek(0)
        lines = (line for _, line in read_lines(file, Skipped()) if line.strip())
        for number, line in enumerate(islice(lines, LINES_TO_RECOGNISE)):
            if reader := _reader_for_line(line, path):
                return reader
            # Look past damaged or unknown records, but not past prose: a document may quote a record.
            if number >= 3 and not line.startswith("{"):
                return None
    return None


def _reader_for_line(line: str, path: Path) -> Reader | None:
    record = parse_record(line)
    if claude_code.recognises(record):
        return partial(claude_code.read_turns, open_subagent=partial(_open_subagent, path))
    if codex.recognises(record):
        return codex.read_turns
    if gemini.recognises(record):
        return gemini.read_turns
    if specstory.recognises(line):
        return specstory.read_turns
    return aider.read_turns if aider.recognises(line) else None


def _open_subagent(transcript: Path, agent_id: str) -> IO[bytes] | None:
    beside = transcript.parent
    for folder in (transcript.with_suffix("") / "subagents", beside / "subagents", beside):
        if (path := folder / f"agent-{agent_id}.jsonl").is_file():
            return path.open("rb")
    return None


def _open_database(path: Path) -> "closing[sqlite3.Connection]":
    db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    db.text_factory = lambda data: data.decode(errors="replace")
    return closing(db)


def _is_opencode(path: Path) -> bool:
    try:
        with _open_database(path) as db:
            return opencode.recognises(db)
    except sqlite3.Error as error:
        raise HistorianError(f"{path}: {error}") from None


def _opencode_turns(path: Path, repository: Repository, _file: IO[bytes], skipped: Skipped) -> Iterator[Turn]:
    with _open_database(path) as db:
        sessions = opencode.sessions(db)
        ours = [session for session, folder in sessions.items() if _is_within(folder, repository)]
        # If all sessions ran in one other folder, read them: the repository has moved, or this is a copy.
        if not ours and len(set(sessions.values())) > 1:
            raise HistorianError(f"none of its {len(sessions)} sessions ran in {repository.root}")
        yield from opencode.read_turns(db, ours or sessions, skipped)
