"""Times what Historian adds to `git commit`, with and without the sidecar running, against `python -c pass`.

usage: python benchmarks/commit.py [--runs N] [COMMITS_OF_HISTORY ...]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from historian.commits.layouts import file_name
from historian.protocols.entry import Entry
from historian.protocols.log_format import render_log
from historian.sidecar import control

CASES = ("with an entry", "with none", "with none and no sidecar")
HISTORIES = (10, 100_000)
RUNS = 21
COMMITS_PER_ENTRY = 10
HISTORIAN = (sys.executable, "-m", "historian")


class Result(NamedTuple):
    commits: int
    case: str
    added: float  # seconds: the median commit with Historian, less the median one without
    baseline: float  # seconds: the median `python -c pass`

    @property
    def ratio(self) -> float:
        return self.added / self.baseline


def measure(histories: Sequence[int] = HISTORIES, runs: int = RUNS) -> list[Result]:
    """Each round takes every timing once, so that a change of load bears on all of them alike."""
    times: dict[object, list[float]] = defaultdict(list)
    with ExitStack() as stack:
        pairs = {size: stack.enter_context(_repositories(size)) for size in histories}
        # An empty environment, since an editable install slows its interpreter's start and would flatter us.
        venv.create(bare := stack.enter_context(tempfile.TemporaryDirectory()), symlinks=True)
        for number in range(runs):
            for size, (plain, wired) in pairs.items():
                _run(
                    wired, *HISTORIAN, "record", f"Use cache {number}", "--area", "DB", "--why", "It is fast."
                )
                _run(wired, *HISTORIAN, "start")
                for case in CASES:
                    wait_until_idle(wired)
                    if "no sidecar" in case:
                        _run(wired, *HISTORIAN, "stop")
                    times["python"].append(_run(plain, f"{bare}/bin/python", "-c", "pass"))
                    times[size].append(_commit(plain))
                    times[size, case].append(_commit(wired))
                    carried = "Decision: DB-" in (wired / ".git/COMMIT_EDITMSG").read_text()
                    assert carried == (case == "with an entry"), "the hooks did not do their work"
    middle = {name: statistics.median(values) for name, values in times.items()}
    return [
        Result(size, case, middle[size, case] - middle[size], middle["python"])
        for size in histories
        for case in CASES
    ]


@contextmanager
def _repositories(commits: int) -> Iterator[tuple[Path, Path]]:
    """Two copies of one history. Only the second is wired."""
    with tempfile.TemporaryDirectory() as folder:
        plain, wired = Path(folder, "plain"), Path(folder, "wired")
        plain.mkdir()
        Path(folder, ".gitconfig").write_text(
            "[user]\nname = Dev\nemail = dev@example.com\n[historian]\nembedding-model = off\n"
        )
        _run(plain, "git", "init", "-qb", "main")
        _run(plain, "git", "fast-import", "--quiet", input=b"".join(map(_imported, range(commits))))
        _run(plain, "git", "reset", "-q", "--hard")
        shutil.copytree(plain, wired)
        try:
            _run(wired, *HISTORIAN, "init", "--client", "claude-code")
            _run(wired, *HISTORIAN, "start")
            wait_until_idle(wired)
            yield plain, wired
        finally:
            _run(wired, *HISTORIAN, "stop")


def _imported(number: int) -> bytes:
    files = {f"src/{number % 10}/module_{number % 200}.py": f"value = {number}\n"}
    if number % COMMITS_PER_ENTRY == 0:
        entry = Entry(id=f"OLD-{number + 1:03}", title=f"Use queue {number}", why="It was at hand.")
        text = render_log([entry])
        files[file_name(text, [entry])] = text
    header = f"commit refs/heads/main\ncommitter Dev <dev@example.com> {1_600_000_000 + number} +0000\n"
    changes = (f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n" for path, text in files.items())
    return f"{header}data 6\nChange\n{''.join(changes)}".encode()


def _commit(root: Path) -> float:
    (root / "work.py").write_text(f"value = {time.time_ns()}\n")
    _run(root, "git", "add", "work.py")
    return _run(root, "git", "commit", "-qm", "Change")


def wait_until_idle(root: Path) -> None:
    deadline = time.monotonic() + 600
    while (control.ping(root / ".git/historian") or {"busy": True})["busy"]:
        assert time.monotonic() < deadline, "the sidecar never came to rest"
        time.sleep(0.02)


def _run(root: Path, *command: str, input: bytes = b"") -> float:
    env = {"PATH": os.environ["PATH"], "HOME": str(root.parent), "GIT_CONFIG_NOSYSTEM": "1"}
    started = time.perf_counter()
    subprocess.run(command, cwd=root, env=env, input=input, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("histories", nargs="*", type=int, default=HISTORIES)
    parser.add_argument("--runs", type=int, default=RUNS)
    results = measure(**vars(parser.parse_args()))
    print(f"python -c pass: {results[0].baseline * 1000:.1f} ms.")
    for each in results:
        print(f"{each.commits:>7,} commits, {each.case:24}  +{each.added * 1000:5.1f} ms  {each.ratio:.1f}x")


if __name__ == "__main__":
    main()
