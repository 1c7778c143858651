"""Model-labelled turns: windows from a JSON Lines file, and whole turns from public repositories.

labelled_turns.csv holds no transcript text: only where each turn is, and its labels.
"""

import csv
import json
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from historian.git.repository import Repository
from historian.imports.transcripts import transcripts_at
from historian.protocols.transcripts.assembly import Event, Prompt, assemble
from historian.protocols.transcripts.other_tools import tool_calls
from historian.protocols.transcripts.records import Skipped
from historian.protocols.turns import Message, Turn

LABELS = Path(__file__).with_name("labelled_turns.csv")


@dataclass(frozen=True)
class Example:
    split: str  # windows, tuning or held-out
    repository: str
    turn: Turn
    backtrack: bool
    either: bool
    random: bool
    borderline: bool = False

    @property
    def ordinary(self) -> bool:
        return self.random and not self.either


def windows(path: Path) -> list[Example]:
    """A window has `source.repo`, `sampled`, `labels` (`decision`, `backtrack`, `borderline`), `events`."""
    return [_window(json.loads(line)) for line in path.read_text().splitlines()]


def whole_turns(clones: Path) -> tuple[list[Example], list[Turn]]:
    """The labelled turns, and the held-out transcripts' other turns, which have no labels.

    `clones` holds a `git clone --mirror` of each repository, at OWNER/NAME.
    """
    examples, unlabelled = [], []
    place = itemgetter("split", "repository", "blob")
    rows = sorted(csv.DictReader(LABELS.read_text().splitlines()), key=place)
    for (split, repository, blob), labelled in groupby(rows, key=place):
        turns = _turns(clones / repository, blob)
        for row in labelled:
            backtrack = row["backtrack"] == "1"
            either = backtrack or row["decision"] == "1"
            turn = turns.pop(row["line"])
            examples.append(Example(split, repository, turn, backtrack, either, row["sampled"] == "random"))
        if split == "held-out":
            unlabelled += turns.values()
    return examples, unlabelled


def _turns(clone: Path, blob: str) -> dict[str, Turn]:
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run(["git", "-C", clone, "cat-file", "blob", blob], stdout=file, check=True)
        (transcript,) = transcripts_at(file.name, Repository.discover())
        return {turn.id: turn for turn, _ in transcript.turns(Skipped())}


def _window(record: dict[str, Any]) -> Example:
    events: list[Event] = []
    for event in record["events"]:
        if event["role"] == "tool":
            given = {"command": event["input"], "file_path": event["input"]}
            name = "Edit" if event["name"] == "apply_patch" else event["name"]
            events += tool_calls(name, given, event["output"], event["ok"])
        elif event["role"] == "user":
            events.append(Prompt(event["text"], 1))
        else:
            events.append(Message(text=event["text"]))
    labels = record["labels"]
    return Example(
        split="windows",
        repository=record["source"]["repo"],
        turn=next(assemble(events)),
        backtrack=labels["backtrack"],
        either=labels["backtrack"] or labels["decision"],
        random=record["sampled"] == "random",
        borderline=labels["borderline"],
    )
