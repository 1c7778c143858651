"""What prompts bring up: written relapses and questions, and real prompts that decided nothing.

    python -m benchmarks.relapses SPLIT SOURCE [--judge FOLDER] [--misses]

SOURCE holds the real prompts: for `tuning` the corpus's windows.jsonl, and for `held-out` a folder of
clones, as for benchmarks/detection.py.
Each prompt has a session of its own. stand_in.py describes FOLDER.
"""

import argparse
import tomllib
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks import detection_data
from benchmarks.recall import scratch_workspace, search
from benchmarks.stand_in import FolderJudge
from historian.agents.ports import JudgeUnavailable
from historian.protocols.entry import Entry, new_token
from historian.search import scores
from historian.storage.ledger import Owner


def cases(split):
    every = tomllib.loads(Path(__file__).with_name("relapses.toml").read_text())["case"]
    return {f"CASE-{number:03}": case for number, case in enumerate(every) if case["split"] == split}


def add_entries(ws, split, judged=False):
    for id_, case in cases(split).items():
        entry = Entry(id=id_, key=id_, timestamp="2026-01-01 00:00", source="relapses.toml", **case["entry"])
        entry = entry.model_copy(update={"asked_as": tuple(case["asked_as"]) if judged else ()})
        ws.ledger.add(entry, Owner.here(ws.repository))


def real_prompts(split, source):
    if split == "tuning":
        examples = detection_data.windows(source)
    else:
        examples = [each for each in detection_data.whole_turns(source)[0] if each.split == split]
    return [each.turn.prompt for each in examples if not each.either and each.turn.prompt.strip()]


def outcome(ws, judge, prompt, id_):
    """For a prompt that is no relapse, `id_` is empty and any entry counts."""
    session, on_screen = new_token(), ""
    advice = ws.advisor.on_prompt(session, prompt)
    if judge and advice.doubted:
        with suppress(JudgeUnavailable):
            on_screen = ws.advisor.guard.confirm(session, prompt, advice.doubted, judge).for_agent
    return {
        "all": 1,
        "context": int(bool(advice.for_agent) and id_ in advice.for_agent),
        "put to a judge": int(bool(advice.doubted)) if judge else 0,
        "on screen": int(bool(advice.for_user or (on_screen and id_ in on_screen))),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", choices=["tuning", "held-out"])
    parser.add_argument("source", type=Path)
    parser.add_argument("--judge", type=lambda path: Path(path).resolve(), metavar="FOLDER")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    own = cases(options.split)
    groups = {
        "relapses that name it": [(case["relapses"][0], id_) for id_, case in own.items()],
        "relapses in other words": [(case["relapses"][1], id_) for id_, case in own.items()],
        "no relapse, same subject": [(case["near"], "") for case in own.values()],
        "real prompts": [(prompt, "") for prompt in real_prompts(options.split, options.source)],
    }
    judge, picker = (options.judge and FolderJudge(options.judge, name) for name in ("relapses", "questions"))
    with scratch_workspace() as ws:
        add_entries(ws, options.split, judged=bool(judge))
        ws.history.refresh()
        print(scores.prepare(ws.repository, ws.history))
        while ws.advisor.warm():
            pass
        for name, prompts in groups.items():
            outcomes = [(prompt, id_, outcome(ws, judge, prompt, id_)) for prompt, id_ in prompts]
            print(f"{name}: {dict(sum((Counter(each) for *_, each in outcomes), Counter()))}")
            for prompt, id_, each in outcomes if options.misses else ():
                if each["on screen" if judge else "context"] != bool(id_) and (judge or "same" not in name):
                    print(f"  {prompt[:160]!r} {id_}")
        ranks = [[e.id for e in search(ws, case["question"], picker)] for case in own.values()]
        places = [ids.index(id_) for ids, id_ in zip(ranks, own, strict=True) if id_ in ids]
        print(f"questions: {len(own)}; first {places.count(0)}, in five {len(places)}")
    if judge:
        print(f"requests without an answer: {judge.unanswered + picker.unanswered}")


if __name__ == "__main__":
    main()
