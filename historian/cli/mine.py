"""Find decisions in old commits. The most promising become drafts, which wait for `review`.

A run that was interrupted goes on where it stopped. After a review, another run drafts the next.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

from historian.agents.ports import JudgeUnavailable
from historian.cli.reading import count, print_json
from historian.cli.screen import Row, note, print_rows, progress
from historian.git.commits import day_of, shallow_boundary
from historian.git.repository import GitError
from historian.imports.catch_up import judge_commit
from historian.judges.model_judge import make_judge
from historian.mining import drafting, miner
from historian.mining.miner import Score, Scores
from historian.mining.signals import is_chore
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.protocols.proposal import doubts_in
from historian.storage.drafts import Draft
from historian.verify.reconciler import doubt_about
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "range", nargs="?", metavar="RANGE", help="such as v1.0..HEAD; all of HEAD if left out"
    )
    parser.add_argument(
        "--json", action="store_true", help="print every hit as one JSON array, the best first"
    )
    parser.add_argument(
        "--drafts", type=count, default=20, metavar="N", help="how many should wait for review (20)"
    )
    parser.add_argument("--judge", action="store_true", help="have the judge's model go through the drafts")


def run(options: argparse.Namespace) -> int:
    ws = Workspace.discover()
    repository = ws.repository
    if options.judge and not repository.settings.calls_model:
        raise HistorianError(
            "--judge needs a model. Choose one with `historian config judge anthropic`,"
            " or see `historian catch-up`."
        )
    ids = miner.commits_in(repository, options.range)
    scores = Scores(repository.state_dir)
    if repository.git("config", "--get-regexp", r"^remote\..*\.promisor$", check=False):
        note("This clone is partial, so git may download old files as it goes. That can take long.")
    unreadable: dict[str, GitError] = {}
    with progress("Reading commits", len(ids)) as on_progress:
        threshold = repository.settings.mine_threshold
        hits = miner.mine(repository, scores, ids, threshold, on_progress, unreadable.__setitem__)
    if unreadable:
        commit, error = next(iter(unreadable.items()))
        cause = str(error).rpartition("fatal: ")[2]
        note(f"Passed over {len(unreadable)} that git cannot read here, such as {commit[:7]} ({cause}).")
    if shallow_boundary(repository):
        note("This clone is shallow, so older commits are missing. `git fetch --unshallow` brings them.")
    drafts: list[Draft] = []
    if hits and not repository.is_copy:
        ws.history.refresh()
        room = options.drafts - len(_waiting(ws, hits))
        drafting.draft(
            repository, ws.ledger, ws.history, scores, hits, room, partial(doubt_about, repository)
        )
        if options.judge:
            _judge(ws, _waiting(ws, hits))
        drafts = _waiting(ws, hits)
    if options.json:
        names = {draft.proposal.describes: draft.name for draft in drafts}
        print_json([_as_json(hit, names.get(hit.commit)) for hit in hits])
        return 0
    print_rows(_rows(hits[: options.drafts] if repository.is_copy else hits, drafts, repository.is_copy))
    waiting = f" Drafts waiting for `historian review`: {len(drafts)}." if drafts else " No draft is waiting."
    note(f"{len(hits):,} of {len(ids):,} commits show signs of a decision.{waiting if hits else ''}")
    return 0


def _waiting(ws: Workspace, hits: list[Score]) -> list[Draft]:
    commits = {hit.commit for hit in hits}
    mined = (draft for draft in ws.ledger.drafts.waiting() if draft.proposal.origin == drafting.ORIGIN)
    return [draft for draft in mined if draft.proposal.describes in commits]


def _judge(ws: Workspace, drafts: list[Draft]) -> None:
    judge, writer = make_judge(ws.repository), ws.writer("model")
    assert judge
    for draft in drafts:
        try:
            outcome = judge_commit(writer, judge, draft.proposal)
        except JudgeUnavailable as error:
            note(f"{error} The other drafts stay as they are.")
            return
        if outcome:
            ws.ledger.drafts.close(draft.number)
            note(outcome)


def _rows(hits: list[Score], drafts: list[Draft], undrafted: bool) -> Iterator[Row]:
    drafted = {draft.proposal.describes: draft for draft in drafts}
    for hit in hits:
        if (draft := drafted.get(hit.commit)) or undrafted:
            name = f"{draft.name:<10}" if draft else ""
            day = f"  {day_of(hit.time)}  "
            yield Row([(name, "bold"), (hit.commit[:7], "yellow"), (day, "dim")], [(hit.subject, "")])
        if draft and draft.proposal.reason:
            yield Row([(" " * 31, "")], [(shorten(draft.proposal.reason, 150), "dim")])
        for doubt in doubts_in(draft.proposal.quotes if draft else ()):
            yield Row([(" " * 31, "")], [(doubt, "yellow")])


def _as_json(hit: Score, draft: str | None) -> dict[str, Any]:
    return {
        "commit": hit.commit,
        "confidence": hit.confidence,
        "signals": hit.signals,
        "subject": hit.subject,
        "date": day_of(hit.time),
        "chore": is_chore(hit.priority),
        "removed": [*hit.lost_dependencies, *hit.lost_modules],
        "draft": draft,
    }
