"""Deliberate changes to the log, by the user or the agent. Each is stored, and in the file, on return."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from historian.agents import curator, reviewer
from historian.agents.curator import Outcome
from historian.agents.rules.stored_chat import draft_without_chat
from historian.agents.rules.subjects import choose_area
from historian.commits import pending, shortcut
from historian.entries import working_log
from historian.entries.stored_log import StoredLog
from historian.protocols.correction import Correction
from historian.protocols.entry import Author, Entry, Record
from historian.protocols.errors import FormatError, HistorianError
from historian.protocols.model import explain
from historian.protocols.proposal import Proposal
from historian.protocols.text.redaction import redact, redact_model
from historian.protocols.tools import RecordArguments
from historian.storage.drafts import Draft
from historian.storage.faults import Faults
from historian.storage.files import locked
from historian.storage.ledger import Owner
from historian.storage.personal import personal_ledger
from historian.workspace import Workspace

_DRAFT = "draft:"
_LOCK_SECONDS = 30


class Writer:
    def __init__(
        self, workspace: Workspace, author: Author, session: str = "", turn: str = "", in_hook: bool = False
    ) -> None:
        self._workspace = workspace
        self._author = author
        self._session = session
        self._turn = turn
        self._in_hook = in_hook  # a hook may not walk history, nor wait long
        self.log_problem = ""  # why the last entry, though stored, is not in the file
        self._notebook = StoredLog(workspace, session)

    def record(self, arguments: RecordArguments) -> Outcome:
        proposal = self._proposal(arguments)
        with self._writing(despite_broken_log=True):
            return curator.curate(proposal, self._notebook)

    def record_personal(self, arguments: RecordArguments) -> Entry:
        """A decision for all of the user's repositories, which no commit carries."""
        if arguments.updates or arguments.supersedes:
            raise HistorianError(
                "A personal decision cannot update or supersede one. Use `review` or `retire`."
            )
        proposal, ledger = self._proposal(arguments), personal_ledger()
        id_ = ledger.next_id(f"global:{choose_area(proposal.area, proposal.title, [])}", 0)
        entry = Entry(**proposal.content(), id=id_, author=self._author, confirmed=self._author == "user")
        ledger.add(entry, Owner())
        self._workspace.history.refresh_pending()
        return entry

    def correct(self, reference: str, correction: Correction) -> Entry:
        """From the user, this also confirms. A draft becomes an entry."""
        with self._writing():
            if draft := self._draft(reference):
                record = Record(entry=self._accept(draft, correction), state="pending")
            else:
                record = self._workspace.history.get(reference)
            correction = redact_model(correction, self._workspace.local_paths.clean)
            entry = reviewer.apply(record.entry, correction, self._author)
            if entry is not record.entry:
                self._save(entry, record)
            if record.state == "pending":
                self._adopt_if_stranded(entry)
            if record.state != "global" and entry.status == "BACKTRACKED" and not entry.replaced_by:
                unchanged = Proposal(
                    title=entry.title, status=entry.status, updates=entry.key, author=self._author
                )
                entry = curator.curate(
                    unchanged, self._notebook
                ).entry  # links the replacement, if one is named
            return entry

    def drop(self, reference: str) -> str:
        """Take a draft or a pending revision out of the log. Returns its name."""
        with self._writing():
            if draft := self._draft(reference):
                self._workspace.drafts.close(draft.number)
                return draft.name
            record = self._workspace.history.get(reference)
            if record.state != "pending":
                raise HistorianError(
                    f"{record.entry.id} is not pending, so it cannot be dropped. Retire it instead."
                )
            self._workspace.ledger.drop(record.entry.key)
            return record.entry.id

    def retire(self, reference: str) -> Entry:
        with self._writing():
            record = self._workspace.history.get(reference)
            return record.entry if record.entry.retired else self._revise(record, retired=True)

    def restore(self, reference: str) -> Entry:
        """Undo a retirement, a superseding or a drop."""
        with self._writing():
            history = self._workspace.history
            record = history.find(reference)
            if record and record.entry.retired:
                return self._revise(record, retired=False)
            if record and record.entry.replaced_by and record.entry.status != "BACKTRACKED":
                return self._revise(record, replaced_by=None)
            record = history.get(reference, dropped=True)
            return self._revise(record) if record.state == "dropped" else record.entry

    def forget(self, reference: str) -> tuple[Entry, list[str]]:
        """The entry, and the commits that still hold it."""
        with self._writing():
            record = self._workspace.history.get(reference, dropped=True)
            if record.state == "external":
                raise HistorianError(
                    f"{record.entry.id} is read from {record.entry.source}. Remove it there, or retire it."
                )
            link = record.entry.replaced_by
            successor = link and self._workspace.history.by_key(link.key)
            if successor and curator.quotes_replaced(successor.entry):  # it holds the forgotten title
                self._save(successor.entry.revise(successor.entry.author, why=""), successor)
            commits = self._workspace.history.forget(record.entry.key)
            if commits:
                shortcut.expect_amend(self._workspace)
            return record.entry, commits

    @contextmanager
    def _writing(self, despite_broken_log: bool = False) -> Iterator[None]:
        """The file is read first, so that an edit wins. A broken one stops any change but a new record."""
        with locked(
            self._workspace.repository.state_dir / "desk.lock", 1 if self._in_hook else _LOCK_SECONDS
        ):
            self._with_log(working_log.read_back, despite_broken_log)
            history = self._workspace.history
            (history.refresh_pending if self._in_hook else history.refresh)()
            yield
            history.refresh_pending()  # the guard reads the index as it stands
        self._with_log(working_log.refresh, despite_broken_log)

    def _with_log(self, action: Callable[[Workspace], None], despite_broken_log: bool) -> None:
        try:
            action(self._workspace)
        except FormatError as error:
            if not despite_broken_log:
                raise
            self.log_problem = redact(str(error))
            Faults(self._workspace.repository.state_dir).report(self.log_problem)

    def _proposal(self, arguments: RecordArguments) -> Proposal:
        try:
            proposal = redact_model(arguments, self._workspace.local_paths.clean).proposal()
        except ValidationError as error:
            raise HistorianError(explain(error)) from None
        return proposal.model_copy(
            update={"author": self._author, "session": self._session, "turn": self._turn}
        )

    def _draft(self, reference: str) -> Draft | None:
        if not reference.startswith(_DRAFT):
            return None
        found = next((draft for draft in self._workspace.drafts.waiting() if draft.name == reference), None)
        if not found:
            raise HistorianError(f"There is no {reference}. `historian review` lists the drafts.")
        return found

    def _accept(self, draft: Draft, correction: Correction) -> Entry:
        if self._author != "user":
            raise HistorianError("Only the user can accept a draft.")
        reviewer.corrected_alternatives(draft.proposal.alternatives, correction)  # refuse before accepting
        chosen = {"title": correction.title, "status": correction.status}
        changes = {
            "author": "user",
            "origin": "review",
            **{name: value for name, value in chosen.items() if value},
        }
        entry = curator.curate(
            draft_without_chat(draft.proposal).model_copy(update=changes), self._notebook
        ).entry
        self._workspace.drafts.close(draft.number)
        return entry

    def _adopt_if_stranded(self, entry: Entry) -> None:
        if any(stored.entry.key == entry.key for stored in pending.stranded(self._workspace)):
            pending.adopt(self._workspace, entry.key)

    def _revise(self, record: Record, **changes: Any) -> Entry:
        entry = record.entry.revise(self._author, **changes)
        self._save(entry, record)
        return entry

    def _save(self, entry: Entry, before: Record) -> None:
        if before.state == "global":
            personal_ledger().add(entry, Owner())
        else:
            self._notebook.save(entry)
