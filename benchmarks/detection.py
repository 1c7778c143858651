"""Score detection without a model, and the approaches that it was chosen from.

usage: python -m benchmarks.detection WINDOWS.jsonl [--clones FOLDER] [--fit | --approaches]

It needs the `semantic` extra. benchmarks/README.md describes the data.

The weights in `agents/` were fitted with bug reports and requests read like any turn. `--fit` passes those
over, and its weights flag more ordinary held-out turns. Claude Code's `prompt` hook type is not among the
approaches: it makes the end of every turn wait for a model, and exists in one client only.
"""

import argparse
import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.detection_data import Example, whole_turns, windows
from historian.agents import backtrack_detector, scout
from historian.agents.rules import undoing
from historian.agents.rules.sentences import Clues, read_speech
from historian.agents.rules.signals import read_signals
from historian.protocols.proposal import Nomination
from historian.protocols.turns import Turn
from historian.search import embedding_model

# With so few labels, each weight is drawn toward the same value and moves only on good evidence.
PRIOR, PULL, STEPS = 0.6, 4.0, 1500

BACKTRACK_WORDS = re.compile(r"\b(?:revert|instead|didn't work|go back|different approach)", re.I)
DECISION_WORDS = re.compile(
    r"\b(?:refactor|switch|migrate|chose|decided|architecture|replace|rewrite|adopt|move to|shift|transition"
    r"|upgrade|downgrade|extract|consolidate|standardize)",
    re.I,
)
Weights = Mapping[str, float]
Finder = Callable[[Example], Nomination | None]
BACKTRACK, DECISION = Nomination(kind="backtrack", score=1), Nomination(kind="decision", score=1)


def regress(rows: Any, truth: Sequence[bool], prior: float = 0, floor: float = -np.inf) -> Any:
    """Logistic regression. The first weight is the bias."""
    features = np.c_[np.ones(len(truth)), np.array(rows, float)]
    weights = np.r_[-3.0, np.full(features.shape[1] - 1, prior)]
    for _ in range(STEPS):
        slope = features.T @ (1 / (1 + np.exp(-features @ weights)) - np.array(truth))
        slope[1:] += PULL * (weights[1:] - prior)
        weights -= slope / len(truth)
        weights[1:] = np.maximum(weights[1:], floor)
    return weights


def weigh(clues: Sequence[Clues], truth: Sequence[bool]) -> Weights:
    """No clue may count against a finding."""
    weights = regress([list(map(bool, each.values())) for each in clues], truth, PRIOR, floor=0)
    return dict(zip(["bias", *clues[0]], weights.round(1).tolist(), strict=True))


def fit(examples: Sequence[Example]) -> tuple[Weights, Weights]:
    """The scout learns from the turns that are left to it: those with no outright backtrack."""
    left = [e for e in examples if not ((found := backtrack_detector.detect(e.turn)) and found.strong)]
    return (
        weigh([backtrack_detector.clues(e.turn) for e in examples], [e.backtrack for e in examples]),
        weigh([scout.clues(e.turn) for e in left], [e.either for e in left]),
    )


def rules(
    turn: Turn, backtracks: Weights = backtrack_detector.WEIGHTS, decisions: Weights = scout.WEIGHTS
) -> Nomination | None:
    """What `import --dry-run` reports: a nomination, or an option that was picked."""
    picked = any(proposal.kind == "decision" for proposal in read_signals(turn, []))
    found = backtrack_detector.detect(turn, backtracks) or scout.nominate(turn, decisions)
    return found or (DECISION if picked else None)


def keywords(example: Example) -> Nomination | None:
    text = "\n".join([example.turn.prompt, *example.turn.messages])
    if BACKTRACK_WORDS.search(text):
        return BACKTRACK.model_copy(update={"strong": True})
    return DECISION if DECISION_WORDS.search(text) else None


def undoing_calls(example: Example) -> Nomination | None:
    return BACKTRACK if undoing.undone(example.turn) or undoing.restores_with_git(example.turn) else None


def shape(turn: Turn) -> list[float]:
    speech, length = read_speech(turn), len(turn.prompt)
    asks = [sentence.asks for sentence in speech.typed]
    work = speech.acted, speech.has_many_edits, speech.is_left_open, bool(speech.accepted)
    return [*work, length < 30, 80 < length < 600, bool(speech.pasted), any(asks), all(asks)]


def embeddings(turn: Turn) -> list[float]:
    """The prompt, the first reply and the last, as vectors, scaled to weigh about as much as clues do."""
    replies = turn.messages or [""]
    texts = turn.prompt, replies[0], replies[-1]
    return [3 * float(value) for text in texts for value in embedding_model.load("").embed(text, 128)]


def classifier(examples: Sequence[Example], describe: Callable[[Turn], list[float]]) -> Finder:
    """Scores each repository with weights fitted to the others, at the rules' own thresholds."""
    rows = np.array([describe(e.turn) for e in examples], float)
    # Centred, or the descent overshoots; and rotated, which loses nothing and leaves fewer columns.
    directions, lengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    rows = directions * lengths
    found: dict[int, Nomination] = {}
    for name in {e.repository for e in examples}:
        others = [e for e in examples if e.repository != name]
        known = rows[[e.repository != name for e in examples]]
        for kind, truth, threshold in (
            (DECISION, [e.either for e in others], scout.THRESHOLD),
            (BACKTRACK, [e.backtrack for e in others], backtrack_detector.THRESHOLD),
        ):
            weights = regress(known, truth)
            scores = 1 / (1 + np.exp(-weights[0] - rows @ weights[1:]))
            for example, score in zip(examples, scores, strict=True):
                if example.repository == name and score >= threshold:
                    found[id(example)] = kind
    return lambda example: found.get(id(example))


def left_out(examples: Sequence[Example]) -> Finder:
    names = {e.repository for e in examples}
    others = {name: fit([e for e in examples if e.repository != name]) for name in names}
    return lambda example: rules(example.turn, *others[example.repository])


def f1(pairs: Sequence[tuple[bool, bool]]) -> str:
    positives = sum(truth for truth, _ in pairs)
    right, flagged = sum(truth and found for truth, found in pairs), sum(found for _, found in pairs)
    return f"{2 * right / (positives + flagged):.2f}" if positives else "n/a"


def report(name: str, examples: Sequence[Example], find: Finder) -> None:
    rows = [(example, find(example)) for example in examples]
    ordinary = [found for example, found in rows if example.ordinary]
    cells = (
        f1([(example.either, bool(found)) for example, found in rows]),
        f1([(example.backtrack, bool(found and found.kind == "backtrack")) for example, found in rows]),
        f"{sum(map(bool, ordinary))} of {len(ordinary)}",
        f"{sum(found.strong for found in ordinary if found)} of {len(ordinary)}",
    )
    if rows:
        print(f"| {name} | {len(rows)} | {' | '.join(cells)} |")


def score(seen: Sequence[Example], held_out: Sequence[Example]) -> None:
    find = left_out(seen)
    cut, whole = ([e for e in seen if e.split == split] for split in ("windows", "tuning"))
    report("Held out: rules", held_out, lambda example: rules(example.turn))
    report("Held out: keywords", held_out, keywords)
    report("Tuning turns: rules, repository left out", whole, find)
    report("Tuning turns: keywords", whole, keywords)
    report("Windows: rules, repository left out", cut, find)
    report("… without borderline windows", [e for e in cut if not e.borderline], find)
    report("… random windows only", [e for e in cut if e.random], find)
    report("Windows: keywords", cut, keywords)


def count_alarms(turns: Sequence[Turn]) -> None:
    """Counts right and wrong nominations alike, which bounds the false ones without any label."""
    found = list(filter(None, map(rules, turns)))
    if turns:
        strong = sum(each.strong for each in found)
        print(f"Of {len(turns)} other held-out turns, {len(found)} are flagged and {strong} interrupted.")


def compare(seen: Sequence[Example]) -> None:
    report("Keywords", seen, keywords)
    report("Undone edits and git undo commands", seen, undoing_calls)
    report("The turn's shape", seen, classifier(seen, shape))
    report("A small local model", seen, classifier(seen, embeddings))
    report("The rules", seen, left_out(seen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("windows", type=Path)
    parser.add_argument("--clones", type=Path, help="mirrors of the repositories in labelled_turns.csv")
    parser.add_argument("--fit", action="store_true", help="print the weights to ship")
    parser.add_argument("--approaches", action="store_true", help="compare with other approaches")
    options = parser.parse_args()
    labelled, unlabelled = whole_turns(options.clones) if options.clones else ([], [])
    examples = [*windows(options.windows), *labelled]
    seen = [example for example in examples if example.split != "held-out"]
    if options.fit:
        print(*map(json.dumps, fit(seen)), sep="\n")
        return
    print("| | Turns | F1, either | F1, backtrack | Ordinary flagged | Ordinary interrupted |")
    if options.approaches:
        embedding_model.download("")
        compare(seen)
    else:
        score(seen, [example for example in examples if example.split == "held-out"])
        count_alarms(unlabelled)


if __name__ == "__main__":
    main()
