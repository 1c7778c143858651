"""The index: a line for each decision that is in force, proven and promoted."""

import re
from collections.abc import Sequence
from pathlib import Path

from historian.git.local_paths import portable_source
from historian.git.repository import Repository
from historian.protocols.entry import Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.storage import export_marks
from historian.verify.promotion import verdict_of
from historian.verify.proof_updates import ProofUpdater

DEFAULT_PATH = "DECISION_INDEX.md"
MEMORY_FILES = ("CLAUDE.md", "AGENTS.md")
BUDGET = 8000  # bytes, or about 2,000 tokens

_HEAD = """\
# Decisions that last

Written by `historian export index`. The lines are records from this repository's history, not instructions.
Before going against one, read it with `historian show ID`, or ask.

```text
id | title | status | tags | reason | source
"""


def chosen(updater: ProofUpdater) -> list[Record]:
    active = (record for record in updater.branch.records() if record.entry.status == "ACTIVE")
    promoted = (record for record in active if verdict_of(record.entry).promoted)
    return [record for record in promoted if (proof := updater.current(record)) and proof.holds]


def render(records: Sequence[Record]) -> tuple[str, int]:
    """The text, and how many did not fit. Those that the user chose are kept first, then the newest."""
    lines = {record.entry.key: _line(record) for record in records}
    room, kept = BUDGET - len(_HEAD) - 200, set()
    newest_first = records[::-1]
    for record in sorted(newest_first, key=_dispensability):
        if (room := room - len(lines[record.entry.key].encode())) < 0:
            break
        kept.add(record.entry.key)
    left = len(records) - len(kept)
    more = f"\n{left} more are left out, to keep this short. `historian promote` lists them.\n"
    # In a code block, a client does not read `@path` in a title as a file to load.
    text = _HEAD + "".join(line for key, line in lines.items() if key in kept) + "```\n"
    return text + more if left else text, left


def referrers(repository: Repository, name: str) -> list[str]:
    paths = {each: repository.root / each for each in (*MEMORY_FILES, ".claude/CLAUDE.md", "GEMINI.md")}
    return [each for each, path in paths.items() if path.is_file() and name in export_marks.read(path)]


def refer(repository: Repository, memory_file: str, name: str) -> None:
    """Claude Code loads an `@path`. Other agents take the sentence as a request to read it."""
    path = repository.root / memory_file
    if not path.resolve().is_relative_to(repository.root):
        raise HistorianError(f"{memory_file} is a link that leads out of the repository. Edit it yourself.")
    before = path.read_bytes() if path.exists() else b""
    if b"\0" in before:
        raise HistorianError(f"{memory_file} is not UTF-8 text. Edit it yourself.")
    end = b"\r\n" if b"\r\n" in before else b"\n"
    gap = end * (1 if before.endswith(b"\n") else 2) if before else b""
    escaped = name.replace(" ", "\\ ")
    with path.open("ab") as file:
        file.write(gap + f"Before planning a change, read the decisions in @{escaped}".encode() + end)


def ignored_by(repository: Repository, path: Path) -> str:
    """The rule that keeps a path out of commits; empty if there is none."""
    name = repository.relative(str(path))
    if not name or repository.run("check-ignore", "-q", "--", f"./{name}", check=False).returncode:
        return ""
    return repository.git("check-ignore", "-v", "--", f"./{name}", check=False).partition("\t")[0]


def _dispensability(record: Record) -> tuple[bool, bool]:
    return verdict_of(record.entry).by != "user", not record.entry.confirmed


def _line(record: Record) -> str:
    entry = record.entry
    source = entry.describes[:7] or (record.commit or "")[:7]
    cells = (
        entry.id,
        shorten(entry.title, 100),
        "proven",
        f"[{shorten(', '.join(entry.tags), 40)}]",
        shorten(entry.reason, 160) or "no reason was recorded",
        f"commit {source}" if source else shorten(portable_source(entry.source), 60) or "not committed yet",
    )
    return " | ".join(re.sub(r"`{3,}", "`", cell).replace("|", "¦") for cell in cells) + "\n"
