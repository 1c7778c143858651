"""How well and how quickly past decisions come back.

usage: python benchmarks/recall.py quality FOLDER [--misses] [--held-out]
       python benchmarks/recall.py speed [DECISIONS]

FOLDER holds queries.jsonl and adrs/<repo>/. With --held-out, each repository is also scored with the
settings that are best on the others.
"""

import argparse
import contextlib
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import index
from commit import wait_until_idle

from historian.advice import related
from historian.advice.advisor import Advisor
from historian.protocols.turns import ToolCall
from historian.search import documents, embedding_model, ranking
from historian.workspace import Workspace

Query = dict[str, Any]
Setting = tuple[float, float]
WEIGHTS = (0.0, 0.015, 0.035, 0.06)
THRESHOLDS = (0.21, 0.24, 0.27, 0.3, 0.33, 0.36)
# Model-written, and about no repository in particular.
CHORES = Path(__file__).with_name("ordinary_prompts.txt").read_text().splitlines()


@contextlib.contextmanager
def scratch_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["XDG_DATA_HOME"] = scratch
        subprocess.run(["git", "init", "-q", "-b", "main"], check=True)
        yield Workspace.discover()


def score(ws: Workspace, queries: list[Query], misses: bool = False) -> Counter[str]:
    advisor, tally = ws.advisor, Counter[str]()
    names = {each.entry.id: Path(each.entry.source).name for each in ws.history.records()}
    for query in queries:
        context = advisor.on_prompt(uuid.uuid4().hex, query["query"]).for_agent
        shown = {name for id_, name in names.items() if id_ in context}
        hits = [
            names[hit.record.entry.id] in query["expected"]
            for hit in ranking.rank(ws.repository, ws.history, query["query"], 5).hits
        ]
        if query["expected"]:
            found = {
                "first": any(hits[:1]),
                "five": any(hits),
                "unasked": bool(shown & set(query["expected"])),
            }
            tally.update(questions=1, shown=len(shown), **found)
        else:
            tally.update(ordinary=1, disturbed=bool(shown), answered=bool(hits))
        if misses and (not any(hits[:1]) if query["expected"] else shown):
            print(f"  {query['query']} | {sorted(shown)}")
    return Counter({name: int(count) for name, count in tally.items()})


def merit(tally: Counter[str]) -> float:
    """A disturbed prompt costs as much as three questions answered."""
    return tally["first"] + tally["five"] + tally["unasked"] - 3 * tally["disturbed"]


def quality(folder: Path, misses: bool, held_out: bool) -> None:
    queries = [json.loads(line) for line in (folder / "queries.jsonl").read_text().splitlines()]
    settings = list(itertools.product(WEIGHTS, THRESHOLDS)) if held_out else []
    shipped, tried = Counter[str](), {}
    for repo in sorted({query["repo"] for query in queries}):
        own = [query for query in queries if query["repo"] == repo]
        with scratch_workspace() as ws:
            print(ranking.prepare(ws.repository, ws.history))
            documents.import_documents(ws.repository, folder / "adrs" / repo)
            ws.history.refresh()
            ranking.embed_new(ws.repository, ws.history)
            ws.advisor.warm()
            shipped += (tally := score(ws, own, misses))
            chores = score(ws, [{"query": text, "expected": []} for text in CHORES], misses)
            shipped.update(more_ordinary=chores["ordinary"], more_disturbed=chores["disturbed"])
            print(f"{repo}: {dict(tally)}")
            tried[repo] = {setting: score_with(ws, own, *setting) for setting in settings}
    print(f"as shipped: {dict(shipped)}")
    if held_out:
        leave_one_out(tried, settings)


def leave_one_out(tried: dict[str, dict[Setting, Counter[str]]], settings: list[Setting]) -> None:
    held_out = Counter[str]()
    for repo, own_scores in tried.items():
        others = [scores for other, scores in tried.items() if other != repo]
        best = max(settings, key=lambda setting, others=others: sum(merit(each[setting]) for each in others))
        print(f"without {repo}, the best word weight and threshold are {best}")
        held_out += own_scores[best]
    print(f"leaving one repository out: {dict(held_out)}")


def score_with(ws: Workspace, queries: list[Query], weight: float, threshold: float) -> Counter[str]:
    with mock.patch.object(ranking, "WORD_WEIGHT", weight), mock.patch.object(related, "LEAST", threshold):
        return score(ws, queries)


def speed(decisions: int) -> None:
    with scratch_workspace() as ws:
        print(ranking.prepare(ws.repository, ws.history))
        index.add_commits(decisions // index.PER_COMMIT, resume=False)
        index.run("git", "gc", "-q")
        ws.history.refresh()
        advisor = ws.advisor

        advisor.warm()
        with borrowed_vectors(ws):
            while advisor.warm():
                pass
        print(f"{decisions:,} decisions")
        time_hooks(ws, advisor)
        word = index.VOCABULARY[5000]
        why = [*index.HISTORIAN, "why", " ".join([word, *index.question(5)])]
        log = ["git", "log", "-i", f"-G{word}", "--", "DECISIONS.md"]
        pairs = [(lambda: index.run(*why), lambda: index.run(*log))] * 7
        index.compare("why, no sidecar", "git log -i -G", pairs)
        index.run(*index.HISTORIAN, "start")
        try:
            wait_until_idle(Path.cwd())
            index.compare("why, sidecar running", "git log -i -G", pairs)
        finally:
            index.run(*index.HISTORIAN, "stop")


def borrowed_vectors(ws: Workspace) -> contextlib.AbstractContextManager[object]:
    """Embedding every entry would take many minutes, so they share the vectors of 500 sentences."""
    model = embedding_model.loaded(ws.repository.settings.embedding_model)
    if not model:
        return contextlib.nullcontext()
    vectors = [model.embed(index.sentence(12)) for _ in range(500)]
    return mock.patch.object(model, "embed", lambda _: index.RANDOM.choice(vectors))


def time_hooks(ws: Workspace, advisor: Advisor) -> None:
    def text(length: int) -> str:
        return " ".join(index.question(length))

    def edit(lines: int) -> ToolCall:
        code = "\n".join("{} = {}({}, {})".format(*index.question(4)) for _ in range(lines))
        return ToolCall(kind="edit", path="src/app.py", after=code)

    hooks: dict[str, tuple[Callable[[str, Any], object], Callable[[], object]]] = {
        "a shell call": (advisor.on_tool, lambda: ToolCall(kind="shell", command=f"pytest -k {text(1)}")),
        "an install": (advisor.on_tool, lambda: ToolCall(kind="shell", command=f"npm install {text(1)}")),
        "an edit of 20 lines": (advisor.on_tool, lambda: edit(20)),
        "an edit of 400 lines": (advisor.on_tool, lambda: edit(400)),
        "an everyday prompt": (advisor.on_prompt, iter(CHORES).__next__),
        # A made-up word is about four tokens, and to the model all such text is alike.
        "a prompt of 12 made-up words": (advisor.on_prompt, lambda: text(12)),
        "a prompt of 200 made-up words": (advisor.on_prompt, lambda: text(200)),
        "a briefing": (advisor.briefing, lambda: False),
    }
    for name, (hook, make) in hooks.items():
        times = [
            (index.timed(lambda: hook(uuid.uuid4().hex, given)), index.timed(ws.repository.head))  # noqa: B023
            for given in (make() for _ in range(41))
        ]
        ours, git = (statistics.median(each) for each in zip(*times, strict=True))
        print(f"  {name}: {ours:.2f} ms, {ours / git:.2f} times git rev-parse HEAD")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["quality", "speed"])
    parser.add_argument("subject", nargs="?", default="10000", metavar="FOLDER or DECISIONS")
    parser.add_argument("--misses", action="store_true")
    parser.add_argument("--held-out", action="store_true")
    options = parser.parse_args()
    if options.what == "quality":
        quality(Path(options.subject).resolve(), options.misses, options.held_out)
    else:
        speed(int(options.subject))


if __name__ == "__main__":
    main()
