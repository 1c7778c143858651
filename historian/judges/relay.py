"""Hands a queue's requests to a model that Historian cannot call, and takes back the answers.

A job is run with the replies that it has so far, and stops at the first request that has none. So nothing
waits in memory, and either side can be killed at any moment.

Only Claude Code offers its plugins a fitting model call. OpenCode's opens a whole session, whose errors show
in the terminal, and Copilot's is experimental.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel

from historian.agents.grounding import Verdict
from historian.agents.ports import JudgeUnavailable
from historian.judges import documents, doubts, questions
from historian.judges.endpoint import Reply
from historian.judges.reading import PART_SIZE, Reader, parse
from historian.judges.usage import Reservation
from historian.storage.files import is_running
from historian.storage.jobs import Job, Jobs, Lane, Lease, Queued

MAX_TRIES = 3  # for one job; after that it counts as unread
MAX_REPLY = 100_000
LEASE_SECONDS = 90
_SHAPES: dict[str, type[BaseModel]] = {
    "turn": Verdict,
    "past_turn": Verdict,
    "commit": questions.Reading,
    "document": documents.Reading,
    "doubt": doubts.Relapses,
    "pick": doubts.Picks,
}


class Request(NamedTuple):
    instructions: str
    text: str
    shape: type[BaseModel] | None  # None for a question to the session's main model


class ReplyNeeded(Exception):
    def __init__(self, request: Request) -> None:
        self.request = request


class Replayed(Reader):
    """Gives the replies that have come, in order."""

    def __init__(self, replies: Sequence[str], part_size: int) -> None:
        self._replies, self.part_size = iter(replies), part_size

    def reply_to(self, request: Request) -> str:
        if (reply := next(self._replies, None)) is None:
            raise ReplyNeeded(request)
        return reply

    def _ask(self, instructions: str, request: str, shape: type[BaseModel]) -> Reply:
        return Reply(self.reply_to(Request(instructions, request, shape)), None)


class Due(NamedTuple):
    queued: Queued
    job: Job
    request: Request


@dataclass
class Relay:
    jobs: Jobs
    run: Callable[[Job, Replayed], None]
    report: Callable[[Exception], None]
    part_size: int = PART_SIZE

    def next(self, lane: Lane, holder: int, session: str = "") -> Due | None:
        """Finishes the jobs that need no more replies, and returns the first request after them."""
        while free := next(self._free(lane, holder, session), None):
            queued, job = free
            try:
                self.run(job, Replayed(queued.progress.replies, self.part_size))
            except ReplyNeeded as needed:
                return Due(queued, job, needed.request)
            except (sqlite3.OperationalError, OSError):
                raise  # a full disk or a held lock: the job stays
            except Exception as error:
                self.report(error)
            self.jobs.finish(queued)
        return None

    def lease(self, queued: Queued, holder: int, reserved: Reservation) -> None:
        day, cost = reserved
        queued.progress.lease = Lease(holder=holder, until=time.time() + LEASE_SECONDS, day=day, cost=cost)
        self.jobs.save(queued)

    def release(self, queued: Queued) -> None:
        """No reply came, through no fault of this job."""
        queued.progress.lease = None
        self.jobs.save(queued)

    def take(self, queued: Queued, job: Job, reply: str) -> str:
        """Store a reply. Returns what is wrong with it, in which case the request may be made again."""
        progress, reply, fault = queued.progress, reply[:MAX_REPLY], ""
        if shape := _SHAPES.get(job.kind):
            try:
                parse(Reply(reply, None), shape)
            except JudgeUnavailable as error:
                fault, progress.failures = str(error), progress.failures + 1
        if not fault or progress.failures >= MAX_TRIES:
            progress.replies.append(reply)
        self.release(queued)
        return fault

    def _free(self, lane: Lane, holder: int, session: str) -> Iterator[tuple[Queued, Job]]:
        """Only its own session can put a question to the main model, or show its user a warning."""
        for queued in self.jobs.due(lane):
            job = None if is_taken(queued, holder) else self.jobs.job(queued)
            if job and (job.kind not in ("question", "doubt") or queued.session == session):
                yield queued, job


def is_taken(queued: Queued, holder: int) -> bool:
    """Whether another process, which is still running, is to answer it."""
    lease = queued.progress.lease
    return bool(lease and lease.holder != holder and lease.until > time.time() and is_running(lease.holder))
