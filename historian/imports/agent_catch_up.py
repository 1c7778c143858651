"""Catching up with the user's own coding agent as the model: it answers one request at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from historian.entries.writer import Writer
from historian.imports import catch_up
from historian.imports.catch_up_plan import Planner, own_sessions
from historian.imports.transcripts import Transcript
from historian.judges import prices
from historian.judges.reading import schema_of
from historian.judges.relay import Relay
from historian.storage.jobs import Jobs
from historian.storage.journal import Journal

_HOW = (
    "Answer with `catch_up` (ticket {ticket}, and the JSON as `answer`), or else on the standard input of"
    " `historian catch-up --answer {ticket}`."
)
_NO_PROCESS = -1
_PART_SIZE = 16_000  # with the instructions, below the 30,000 at which clients cut a tool's output


@dataclass
class AgentCatchUp:
    """The agent's tokens are the user's to watch, so the daily budget does not apply."""

    writer: Writer

    def __post_init__(self) -> None:
        self._repository, self._faults = self.writer.repository, list[Exception]()
        catch_up.refuse_if_paused(self._repository)
        self._jobs = Jobs(Journal(self._repository.state_dir).db)
        self._relay = Relay(
            self._jobs,
            lambda job, judge: catch_up.read(self.writer, job, judge),
            self._faults.append,
            _PART_SIZE,
        )

    def start(self, transcripts: Sequence[Transcript] = ()) -> str:
        planner = Planner(self._repository, self.writer.ledger, self.writer.history, prices.ASSUMED)
        estimate = planner.plan(transcripts or own_sessions(self._repository), self._jobs, None)
        return "\n".join([*catch_up.describe(self._repository, estimate, None, ""), self._next("")])

    def answer(self, ticket: str, text: str) -> str:
        queued = self._jobs.by_ticket(ticket)
        if not (queued and (job := self._jobs.job(queued))):
            return f"That ticket is not open.\n{self._next('')}"
        fault = self._relay.take(queued, job, text)
        return f"{fault}\n{self._next('' if fault else job.kind)}".strip()

    def _next(self, known_kind: str) -> str:
        """The instructions are long, so they are repeated only when they change."""
        due = self._relay.next("past", _NO_PROCESS)
        lines = [f"One was left unread: {fault}" for fault in self._faults]
        if not due:
            return "\n".join(
                [*lines, "Done.", *catch_up.outcome(self._repository, self.writer.ledger, self._jobs)]
            )
        instructions, request, shape = due.request
        if due.job.kind != known_kind and shape:
            lines += (
                "<instructions>",
                instructions,
                f"Schema: {json.dumps(schema_of(shape))}",
                "</instructions>",
            )
        left = f"{self._jobs.count('past'):,} to read. {_HOW.format(ticket=due.queued.ticket)}"
        return "\n".join([*lines, "<request>", request, "</request>", left])
