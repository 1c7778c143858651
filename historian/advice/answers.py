"""A search, with the judge's pick among the nearest entries where a model can be reached at once."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from historian.agents.ports import JudgeUnavailable
from historian.git.repository import Repository
from historian.protocols.entry import new_token
from historian.protocols.turns import Turn
from historian.search import ranking
from historian.search.history import History, Hit
from historian.search.ranking import Ranking
from historian.storage.database import Database
from historian.storage.drafts import Draft
from historian.storage.files import is_running
from historian.storage.mod_state import ModState, call_mod
from historian.storage.pauses import Pauses
from historian.storage.schemas import JOURNAL

if TYPE_CHECKING:
    from historian.judges.reading import Reader

Pick = Callable[[str], list[int]]  # from a shortlist to the places in it of the answers
_FETCH_SECONDS = 2.0  # for the mod to take the request
_ANSWER_SECONDS = 10.0


def answer(
    repository: Repository,
    history: History,
    text: str,
    limit: int,
    drafts: Sequence[Draft] = (),
    judged: bool = True,
) -> Ranking:
    """Refresh the history first."""
    found = ranking.rank(repository, history, text, limit, drafts)
    if not (judged and found.shortlist[1:] and _has_model(repository)):
        return found
    from historian.judges import model_judge, usage  # late, for start-up time

    judge = model_judge.make_judge(repository, usage.SHARE_FOR_QUESTIONS)
    return picked(
        history, found, text, limit, by_judge(judge) if judge else partial(_through_mod, repository)
    )


def picked(history: History, found: Ranking, text: str, limit: int, pick: Pick) -> Ranking:
    """What the judge picks comes first. If it picks none, nothing answers."""
    from historian.judges import doubts  # late, for start-up time

    try:
        places = pick(doubts.shortlist(text, [each.entry for each in found.shortlist]))
    except JudgeUnavailable as error:
        return found._replace(note=f"{found.note} The judge did not pick among these. {error}".strip())
    best = [Hit(found.shortlist[at], 1) for at in places if 0 <= at < len(found.shortlist)]
    if places and not best:
        return found
    rest = [hit for hit in found.hits if best and all(hit.record != each.record for each in best)]
    hits = ranking.in_order_of_succession(history, best + rest, text)[:limit]
    said = f"The judge's model picked {len(best) or 'none'} of the {len(found.shortlist)} nearest entries."
    return found._replace(hits=hits, note=said)


def by_judge(judge: "Reader") -> Pick:
    from historian.judges import doubts  # late, for start-up time

    return partial(doubts.pick, judge)


def _has_model(repository: Repository) -> bool:
    settings = repository.settings
    if repository.is_copy or not (settings.calls_model or settings.judge == "client"):
        return False
    mod = ModState.load(repository.state_dir)
    is_reachable = settings.calls_model or (not mod.hold and any(map(is_running, mod.watchers)))
    return is_reachable and not Pauses(repository.state_dir).paused


def _through_mod(repository: Repository, request: str) -> list[int]:
    """The sidecar leaves the answer as words that are owed to the job's made-up session."""
    from historian.storage.jobs import Job, Jobs  # late, for start-up time
    from historian.storage.told import Owed

    name, began = f"pick {new_token()}", time.monotonic()
    with closing(Database(repository.state_dir, JOURNAL)) as db:
        jobs, owed = Jobs(db), Owed(db)
        jobs.add(name, Job(kind="pick", root=str(repository.root), turn=Turn(session=name), question=request))
        call_mod(repository.state_dir)
        try:
            while time.monotonic() < began + (_ANSWER_SECONDS if jobs.is_begun(name) else _FETCH_SECONDS):
                is_over = not jobs.count("quick", name)
                if owed.exists(name):
                    return list(json.loads(owed.take_words(name)[0].for_agent))
                if is_over:
                    break
                time.sleep(0.03)
        finally:
            jobs.withdraw(name)
    raise JudgeUnavailable("Claude Code's model gave no answer in time.")
