"""Times the index and the reading commands, each against a baseline taken in the same run.

usage: python benchmarks/index.py [DECISIONS ...]
"""

import contextlib
import itertools
import os
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from historian.protocols.commit_section import render_section
from historian.protocols.entry import Alternative, Entry
from historian.protocols.log_format import render_log
from historian.protocols.text import words
from historian.search.history import History
from historian.workspace import Workspace

PER_COMMIT = 2
STOP_WORDS = 100
RANDOM = random.Random(1)
VOCABULARY = ["".join(RANDOM.choices("bcdfghklmnprtvaeiou", k=RANDOM.randint(4, 9))) for _ in range(20_000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))
TELLING = VOCABULARY[STOP_WORDS:]
TELLING_ZIPF = [total - ZIPF[STOP_WORDS - 1] for total in ZIPF[STOP_WORDS:]]
NUMBERS = itertools.count(1)
HISTORIAN = [sys.executable, "-m", "historian"]

Job = Callable[[], object]


def sentence(length: int) -> str:
    return " ".join(RANDOM.choices(VOCABULARY, cum_weights=ZIPF, k=length)).capitalize()


def question(length: int) -> list[str]:
    return RANDOM.choices(TELLING, cum_weights=TELLING_ZIPF, k=length)


def new_entry() -> Entry:
    """About sixty words, one of them an identifier."""
    identifier = sentence(2).title().replace(" ", "")
    return Entry(
        id=f"AREA-{next(NUMBERS):03}",
        title=sentence(5),
        context=f"{sentence(14)} {identifier}.",
        decided=f"{sentence(12)}.",
        why=f"{sentence(14)}.",
        alternatives=(Alternative(name=sentence(2), reason=f"{sentence(12)}."),),
        tags=(sentence(1),),
        files=(f"src/{sentence(1)}.py",),
    )


def commit_stream(count: int, resume: bool) -> Iterator[str]:
    for position in range(count):
        entries = [new_entry() for _ in range(PER_COMMIT)]
        message, log = f"{sentence(4)}\n\n{render_section(entries)}\n", render_log(entries)
        yield f"commit refs/heads/main\ncommitter Dev <dev@example.com> {10**9 + next(NUMBERS)} +0000\n"
        yield f"data {len(message.encode())}\n{message}"
        yield "from refs/heads/main^0\n" if resume and not position else ""
        yield f"M 100644 inline DECISIONS.md\ndata {len(log.encode())}\n{log}\n"


def run(*command: str, input: bytes = b"") -> bytes:
    return subprocess.run(command, input=input, capture_output=True, check=True).stdout


def add_commits(count: int, resume: bool = True) -> None:
    run("git", "fast-import", input="".join(commit_stream(count, resume)).encode())


def bare_index() -> sqlite3.Connection:
    """The least that could work: read every snapshot, split it, and put it in an FTS5 table in memory."""
    raw = run("git", "log", "--full-history", "--raw", "--no-abbrev", "--no-renames", "--", "DECISIONS.md")
    blobs = b"\n".join(re.findall(rb"^:\d+ \d+ \w+ (\w+)", raw, re.M))
    pieces = run("git", "cat-file", "--batch", input=blobs).decode().split("[DECISION] ")[1:]
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE words USING fts5(header, title, body, tokenize='porter unicode61')")
    db.executemany("INSERT INTO words VALUES (?, ?, ?)", (piece.split("\n", 2) for piece in pieces))
    db.commit()
    return db


def full_index() -> History:
    for file in Path(".git/historian").glob("index.db*"):
        file.unlink()
    history = Workspace.discover().history
    history.refresh()
    return history


def timed(job: Job) -> float:
    start = time.perf_counter()
    job()
    return (time.perf_counter() - start) * 1000


def compare(name: str, baseline: str, pairs: list[tuple[Job, Job]]) -> None:
    """The two take turns, so that a busy machine slows both alike."""
    report(name, baseline, [(timed(ours), timed(theirs)) for ours, theirs in pairs])


def report(name: str, baseline: str, times: list[tuple[float, float]]) -> None:
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    print(
        f"  {name:<34}{ours:>10.2f} ms  {baseline:<24}{theirs:>10.2f} ms {ours / theirs:>6.2f}x", flush=True
    )


def compare_queries(history: History, bare: sqlite3.Connection, length: int) -> None:
    def raw(terms: list[str]) -> Job:
        query = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words) LIMIT 10"
        return lambda: bare.execute(query, (words.any_of(terms),)).fetchall()

    def ours(method: Callable[[str], object], terms: list[str]) -> Job:
        return lambda: method(" ".join(terms))

    for name, method in (("", history.match), (", entries parsed", history.search)):
        asked = [question(length) for _ in range(200)]
        compare(f"{length}-word query{name}", "raw FTS5", [(ours(method, each), raw(each)) for each in asked])


def compare_commands() -> None:
    word = question(1)[0]
    grep = ("git", "log", "-i", f"-G{word}", "--", "DECISIONS.md")
    compare("why", "git log -i -G", [(lambda: run(*HISTORIAN, "why", word), lambda: run(*grep))] * 5)
    for arguments in (["log", "-n", "20"], ["log"]):
        pair = (lambda a=arguments: run(*HISTORIAN, *a), lambda: run(sys.executable, "-c", "pass"))
        compare(" ".join(arguments), "python -c pass", [pair] * 7)


def measure(decisions: int) -> None:
    print(f"{decisions:,} decisions")
    run("git", "init", "-q", "-b", "main")
    add_commits(decisions // PER_COMMIT, resume=False)
    run("git", "gc", "-q")
    compare(
        "full index", "bare read and parse", [(full_index, bare_index)] * (3 if decisions < 50_000 else 1)
    )
    history, bare = full_index(), bare_index()
    assert len(history.changes(0)[1]) == decisions
    for length in (3, 12):
        compare_queries(history, bare, length)

    def one_process() -> bytes:
        return run("git", "rev-parse", "HEAD")

    times = []
    for _ in range(11):
        add_commits(1)
        times.append((timed(history.refresh), timed(one_process)))
    report("one new commit", "git rev-parse HEAD", times)
    time.sleep(2)  # refs that changed a moment ago are always asked of git
    compare("nothing new", "git rev-parse HEAD", [(history.refresh, one_process)] * 21)
    compare_commands()
    run("git", "reset", "-q", "--hard")
    for distance in (10, 100, min(1000, decisions // PER_COMMIT)):
        times = []
        for target in (f"main~{distance}", "main") * 3:
            run("git", "checkout", "-q", target)
            times.append((timed(history.refresh_pending), timed(one_process)))
        report(f"a switch across {distance:,} commits", "git rev-parse HEAD", times)


def main() -> None:
    os.environ["HISTORIAN_EMBEDDING_MODEL"] = "off"
    for decisions in map(int, sys.argv[1:] or ["1000", "10000", "100000"]):
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            os.environ["XDG_DATA_HOME"] = scratch
            measure(decisions)


if __name__ == "__main__":
    main()
