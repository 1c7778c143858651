"""The line in CLAUDE.md or AGENTS.md that has agents load the index, and whether git would commit a file."""

from pathlib import Path

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.storage import export_marks

MEMORY_FILES = ("CLAUDE.md", "AGENTS.md")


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
