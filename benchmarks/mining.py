"""The speed of `historian mine`, and how many of its first twenty hits are real decisions.

usage: python benchmarks/mining.py speed CLONE
       python benchmarks/mining.py precision CLONE...

The clones are left as they are. mined_commits.csv holds the labels, which a model gave from each commit's
message and files. A decision chooses between real alternatives for the design, dependencies, supported
platforms or public behaviour, or abandons such a choice. Fixes, plain features, tidying and bumps do not.
"""

import csv
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from historian.git.commits import PATCH_LOG
from historian.mining.miner import Scores
from historian.mining.signals import WEIGHTS, confidence

COMMITS = 10_000
ROUNDS = 3
TOP = 20
LABELS = Path(__file__).with_name("mined_commits.csv")
MINE = (sys.executable, "-m", "historian", "mine")


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


@contextmanager
def scratch_clone(source: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        run(Path.cwd(), "git", "clone", "-q", "--shared", "--no-checkout", source, scratch)
        yield Path(scratch)


def timed(folder: Path, *command: str, input: bytes = b"") -> tuple[float, float]:
    """Elapsed seconds, and seconds of processor time."""
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        command, cwd=folder, input=input, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def tip_with_enough_commits(clone: Path) -> str:
    tips = run(clone, "git", "rev-list", "--first-parent", "--reverse", "HEAD").split()
    first = bisect_left(tips, COMMITS, key=lambda tip: int(run(clone, "git", "rev-list", "--count", tip)))
    return tips[min(first, len(tips) - 1)]


def speed(source: str) -> None:
    with scratch_clone(source) as clone:
        tip, ratios = tip_with_enough_commits(clone), []
        for _ in range(ROUNDS):
            for file in clone.glob(".git/historian/cache.db*"):
                file.unlink()
            mine = timed(clone, *MINE, tip)
            # Time git only on the commits that `mine` could read: a clone may lack some objects.
            ids, scores = run(clone, "git", "rev-list", tip).split(), Scores(clone / ".git/historian")
            with closing(scores.db):
                ids = list(filter(scores.known(ids).__contains__, ids))
            log = timed(clone, "git", *PATCH_LOG, input="\n".join(ids).encode())
            ratios.append((mine[0] / log[0], mine[1] / log[1]))
            print(
                f"git log {log[0]:.1f} s ({log[1]:.1f} s CPU), mine {mine[0]:.1f} s ({mine[1]:.1f})",
                flush=True,
            )
        clock, processors = map(statistics.median, zip(*ratios, strict=True))
        print(f"{len(ids):,} commits: {clock:.2f}x git log on the clock, {processors:.2f}x in processor time")
        print(f"run again: {timed(clone, *MINE, tip)[0]:.1f} s")


def by_plain_signals(hits: list[dict[str, Any]], order: list[str]) -> list[str]:
    """Ranks by the sum of the five weights alone, and the newest first among equals."""
    sums = {hit["commit"]: confidence(WEIGHTS.keys() & hit["signals"]) for hit in hits}
    return sorted(order, key=lambda commit: -sums.get(commit, 0))


def precision(source: str) -> None:
    with LABELS.open() as file:
        labels = {row["commit"]: row["decision"] == "1" for row in csv.DictReader(file)}
    with scratch_clone(source) as clone:
        hits = json.loads(run(clone, *MINE, "--json"))
        order = run(clone, "git", "rev-list", "HEAD").split()
    print(f"{source} at {order[0][:12]}: {len(hits):,} hits in {len(order):,} commits")
    rankings = {"mine": [hit["commit"] for hit in hits], "plain signals": by_plain_signals(hits, order)}
    for name, ranked in rankings.items():
        top = [commit[:12] for commit in ranked[:TOP]]
        unlabelled = " ".join(commit for commit in top if commit not in labels)
        real = sum(labels.get(commit, False) for commit in top)
        print(f"  {name}: {real} of {len(top)}" + (unlabelled and f"; not labelled: {unlabelled}"))


if __name__ == "__main__":
    measure = {"speed": speed, "precision": precision}.get("".join(sys.argv[1:2]))
    if not measure or not sys.argv[2:]:
        sys.exit(__doc__)
    for path in sys.argv[2:]:
        measure(path)
