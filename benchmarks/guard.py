"""What the dead-end guard catches, and how often it warns wrongly in real sessions.

usage: python benchmarks/guard.py [SESSIONS ADRS] [--misses]

SESSIONS is a folder of transcripts. They are replayed against a history that has nothing to do with
them: every ADR under the folder ADRS, and the entries of dead_ends.toml.
"""

import argparse
import tomllib
import uuid
from collections import Counter
from pathlib import Path

from recall import scratch_workspace

from historian.advice.advisor import Advice, Advisor
from historian.imports.transcripts import transcripts_at
from historian.protocols.entry import Entry
from historian.protocols.transcripts.records import Skipped
from historian.protocols.turns import ToolCall
from historian.search import documents, ranking
from historian.storage.ledger import Owner
from historian.workspace import Workspace

CASES = tomllib.loads(Path(__file__).with_name("dead_ends.toml").read_text())["case"]


def is_warning(advice: Advice) -> bool:
    return advice.for_agent.startswith("Historian warning")


def advise(advisor: Advisor, case: str) -> tuple[str, Advice]:
    session = uuid.uuid4().hex
    path, edit, text = case.partition(" <- ")
    if edit:
        return "tool calls", advisor.on_tool(session, ToolCall(kind="edit", path=path, after=text))
    if case.startswith("$ "):
        return "tool calls", advisor.on_tool(session, ToolCall(kind="shell", command=case[2:]))
    return "prompts", advisor.on_prompt(session, case)


def score_cases(advisor: Advisor, misses: bool) -> None:
    tally = Counter[tuple[str, str]]()
    for number, case in enumerate(CASES):
        for text in [*case["warn"], *case["quiet"]]:
            kind, advice = advise(advisor, text)
            group = f"{kind} that should {'warn' if text in case['warn'] else 'not warn'}"
            told = f"CASE-{number:03}" in advice.for_agent
            warned = is_warning(advice) and (told or text in case["quiet"])
            tally[group, "all"] += 1
            tally[group, "warned" if warned else "reminded" if told else "silent"] += 1
            if misses and warned != (text in case["warn"]):
                print(f"  {group}: {text} | {advice.for_user}")
    for group in sorted({group for group, _ in tally}):
        counts = [tally[group, outcome] for outcome in ("all", "warned", "reminded")]
        print("{}: {}; {} warned, {} only reminded of the entry".format(group, *counts))


def replay(ws: Workspace, advisor: Advisor, sessions: Path, misses: bool) -> None:
    """Each prompt and call gets a session of its own, so that warning only once hides nothing."""
    tally = Counter[str]()
    for transcript in transcripts_at(str(sessions), ws.repository):
        for turn, _ in transcript.turns(Skipped()):
            advised = [("prompts", advisor.on_prompt(uuid.uuid4().hex, turn.prompt))] if turn.prompt else []
            advised += [("tool calls", advisor.on_tool(uuid.uuid4().hex, call)) for call in turn.calls]
            for kind, advice in advised:
                outcome = "warned" if is_warning(advice) else "reminded" if advice.for_agent else "quiet"
                tally.update([kind, f"{kind} {outcome}"])
                if misses and advice.for_user:
                    print(f"  {kind}: {turn.prompt[:80]!r} | {advice.for_user[:140]}")
    print(dict(sorted(tally.items())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=lambda path: Path(path).resolve(), metavar="SESSIONS ADRS")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    with scratch_workspace() as ws:
        print(ranking.prepare(ws.repository, ws.history))
        for number, case in enumerate(CASES):
            ws.ledger.add(Entry(id=f"CASE-{number:03}", **case["entry"]), Owner.here(ws.repository))
        ws.history.refresh()
        advisor = ws.advisor
        advisor.warm()
        score_cases(advisor, options.misses)
        if options.folders:
            sessions, adrs = options.folders
            documents.import_documents(ws.repository, adrs)
            ws.history.refresh()
            ranking.embed_new(ws.repository, ws.history)
            advisor.warm()
            replay(ws, advisor, sessions, options.misses)


if __name__ == "__main__":
    main()
