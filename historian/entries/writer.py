"""The one writer of entries. Commands, MCP tools, the view, imports, hooks and judges all go through it.

A proposal goes through the graph, whose curator saves it in `log`. The ledger redacts what it stores.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

from historian.agents import curator, reviewer
from historian.agents.replacements import without_copies
from historian.agents.rules.stored_chat import draft_without_chat
from historian.agents.rules.subjects import choose_area, namesakes, reversed_by
from historian.agents.state import Context, Outcome, State
from historian.commits import pending, shortcut
from historian.entries import working_log
from historian.entries.stored_log import StoredLog
from historian.git.commits import read_headers
from historian.git.repository import Repository
from historian.protocols.entry import Author, Entry, Promotion, Record, header_time, is_after, now
from historian.protocols.errors import FormatError, HistorianError
from historian.protocols.model import explaining
from historian.protocols.notes import STILL_IN_FORCE, note_text
from historian.protocols.proposal import Proposal
from historian.protocols.side_effects import with_side_effects
from historian.protocols.text.redaction import redact, redact_model
from historian.protocols.tools import Correction, RecordArguments
from historian.search.history import History
from historian.storage.database import Database
from historian.storage.drafts import Draft
from historian.storage.faults import Faults
from historian.storage.files import locked
from historian.storage.ledger import Ledger, Owner, personal_ledger
from historian.storage.schemas import JOURNAL
from historian.storage.told import Owed, Told

_DRAFT = "draft:"
_LOCK_SECONDS = 30
Imported = tuple[Entry, str | None]  # with the commit that held it where it was exported

if TYPE_CHECKING:
    from historian.entries.graph_runner import GraphRunner


@dataclass
class Writer:
    """On return from any method, the change is stored, indexed and in the working log."""

    repository: Repository
    ledger: Ledger
    history: History
    author: Author
    session: str = ""
    turn: str = ""
    in_hook: bool = False  # a hook may not walk history, nor wait long
    log_problem: str = ""  # why the last entry, though stored, is not in the file

    def __post_init__(self) -> None:
        self.log = StoredLog(self.repository, self.ledger, self.history, self.session, self.turn)

    def record(self, arguments: RecordArguments) -> Outcome:
        proposal = self._proposal(arguments)
        _graph()  # loaded before the lock is taken, so that no hook waits for that
        with self._writing(despite_broken_log=True):
            return self._place(proposal)

    def advice_on(self, entry: Entry) -> str:
        """What the recorder of a new entry should know of its effect on another; mostly nothing."""
        if rest := note_text(entry, STILL_IN_FORCE):
            return f"It is taken as one part of a decision. The rest stands: {rest}."
        related = self.log.related(entry.title)
        if not entry.parent and (standing := namesakes(entry, related)):
            ids = ", ".join(sorted(each.id for each in standing))
            return (
                f"Still in force under this title: {ids}. If one of them was abandoned, drop {entry.id} and"
                " record this again with `updates` and that id."
            )
        if not entry.replaces and (opposite := reversed_by(entry, related)):
            return (
                f"{opposite.id} chose the opposite, and is still in force. If it no longer holds, record this"
                f" again with `supersedes` {opposite.id}."
            )
        return ""

    def record_personal(self, arguments: RecordArguments) -> Entry:
        """A decision for all of the user's repositories, which no commit carries."""
        if arguments.updates or arguments.supersedes:
            raise HistorianError(
                "A personal decision cannot update or supersede one. Use `review` or `retire`."
            )
        proposal, ledger = self._proposal(arguments), personal_ledger()
        id_ = ledger.next_id(f"global:{choose_area(proposal.area, proposal.title, [])}", 0)
        entry = Entry(**proposal.content(), id=id_, author=self.author, confirmed=self.author == "user")
        ledger.add(entry, Owner())
        self.history.refresh_pending()
        return entry

    def correct(self, reference: str, correction: Correction) -> Entry:
        """From the user, this also confirms. A draft becomes an entry."""
        with self._writing():
            if draft := self._draft(reference):
                record = Record(entry=self._accept(draft, correction), state="pending")
            else:
                record = self._own(reference)
            correction = redact_model(correction, self.ledger.paths.clean)
            entry = reviewer.apply(record.entry, correction, self.author)
            if entry is not record.entry:
                self._save(entry, record)
            if record.state == "pending":
                self._adopt_if_stranded(entry)
            unlinked = entry.status == "BACKTRACKED" and entry.revised_approach and not entry.replaced_by
            if unlinked and record.state != "global":  # the curator makes the entry for its replacement
                same = Proposal(title=entry.title, status=entry.status, updates=entry.key, author=self.author)
                if draft:  # the replacement was chosen in the same turn or commit
                    shared = ("timestamp", "session", "turn", "source", "describes", "files")
                    same = same.model_copy(update={name: getattr(entry, name) for name in shared})
                entry = self._place(same, entry.key in self.ledger.past_keys()).entry
            return entry

    def drop(self, reference: str) -> str:
        """Take a draft or a pending revision out of the log. Returns its name."""
        with self._writing():
            if draft := self._draft(reference):
                self.ledger.drafts.close(draft.number)
                return draft.name
            record = self._stranded_or_current(reference)
            if record.state != "pending":
                raise HistorianError(
                    f"{record.entry.id} is not pending, so it cannot be dropped. Retire it instead."
                )
            self.ledger.drop(record.entry.key)
            self._take_back_copies(record.entry)
            return record.entry.id

    def retire(self, reference: str) -> Entry:
        with self._writing():
            record = self.history.get(reference)
            return record.entry if record.entry.retired else self._revise(record, retired=True)

    def restore(self, reference: str) -> Entry:
        """Undo a retirement, a superseding, a drop or a revert, or bring another branch's entry here."""
        with self._writing():
            record = self.history.find(reference)
            if record and record.reverted_by:
                despite = (*record.entry.despite, f"the revert {record.reverted_by[:12]}")
                return self._revise(record, retired=False, despite=despite)
            if record and record.entry.retired:
                return self._revise(record, retired=False)
            if record and record.entry.replaced_by and record.entry.status != "BACKTRACKED":
                return self._revise(record, replaced_by=None)
            record = self.history.get(reference, dropped=True)
            return self._revise(record) if record.state == "dropped" or record.branch else record.entry

    def forget(self, reference: str) -> tuple[Entry, list[str]]:
        """The entry, and the commits that still hold it."""
        with self._writing():
            record = self.history.get(reference, dropped=True)
            if record.state == "external":
                raise HistorianError(
                    f"{record.entry.id} is read from {record.entry.source}. Remove it there, or retire it."
                )
            self._take_back_copies(record.entry, for_good=True)
            commits = self.history.commits_holding(record.entry.key)
            ledger = personal_ledger() if record.entry.id.startswith("global:") else self.ledger
            ledger.forget(record.entry.key)
            self.history.scrub()
            with closing(Database(self.repository.state_dir, JOURNAL)) as journal, journal.recovering():
                Told(journal).forget_entry(record.entry.key)
                Owed(journal).forget_entry(record.entry.id)
                journal.erase_deleted()
            if commits:
                shortcut.expect_amend(self.repository, self.ledger)
            return record.entry, commits

    def set_verdict(self, reference: str, verdict: Promotion) -> Entry:
        with self._writing():
            record = self._own(reference)
            if record.state not in ("pending", "committed"):
                raise HistorianError(f"{record.entry.id} is not in this project's log, so it has no gate.")
            before = record.entry.promotion
            if before == verdict or (before and before.by == "user" and verdict.by != "user"):
                return record.entry
            return self._revise(record, promotion=verdict)

    def uphold(self, reference: str, finding: str) -> Entry:
        """The user has seen what the code does, and the decision stands."""
        with self._writing():
            record = self.history.get(reference)
            return self._revise(record, despite=(*record.entry.despite, finding), confirmed=True)

    def make_exception(self, reference: str, evidence: str) -> Entry:
        """The user has found that this evidence does not go against the entry."""
        with self._writing():
            record = self.history.get(reference)
            despite = (*record.entry.despite, self.ledger.paths.clean(evidence))
            return record.entry if evidence in record.entry.despite else self._revise(record, despite=despite)

    def record_exception(self, proposal: Proposal, dead_end: str) -> Entry:
        """A decision that stands despite a dead end. The curator would merge it into that entry."""
        proposal = redact_model(proposal, self.ledger.paths.clean)
        with self._writing():
            known = (
                each
                for each in self.log.related(proposal.title)
                if each.status == "ACTIVE" and not each.retired
            )
            if entry := next(
                (each for each in known if dead_end in each.despite and not each.replaced_by), None
            ):
                if proposal.why in ("", entry.why):
                    return entry
                entry = entry.revise(self.author, why=proposal.why)
            else:
                fields = proposal.content() | {
                    "session": self.session,
                    "turn": self.turn,
                    "despite": (dead_end,),
                }
                id_ = self.log.new_id(
                    choose_area(proposal.area, proposal.title, self.log.areas(), exact=True)
                )
                entry = Entry(**fields, id=id_, author=self.author, confirmed=self.author == "user")
            self.log.save(entry)
            return entry

    def record_mined(self, proposal: Proposal) -> Entry:
        """Make an unreviewed entry of a mined draft that the judge has found to be a decision."""
        with self._writing():
            return self._place(self._backdated(proposal), past=True).entry

    def read_past(self, context: Context) -> State:
        """Take a past turn through the graph. The caller rewrites the working log when it is done."""
        return _graph().start(replace(context, log=replace(self.log, past=True)))

    def import_revisions(self, find_new: Callable[[], list[Imported]]) -> list[Imported]:
        """Store finished revisions, all or none. `find_new` runs under the lock, as it may give out ids."""
        with self._writing(), self.ledger.transaction():
            revisions = find_new()
            for entry, commit in revisions:
                self.ledger.add(entry, Owner.here(self.repository), commit)
        return revisions

    def _take_back_copies(self, entry: Entry, for_good: bool = False) -> None:
        """The words of an entry that is taken out must not stay in its replacement."""
        successor = entry.replaced_by and self.history.by_key(entry.replaced_by.key)
        if not successor or not successor.applies or not (for_good or successor.state == "pending"):
            return
        if (own := without_copies(successor.entry, entry)) is not successor.entry:
            with self.ledger.transaction():
                self.log.save(own)
                if for_good:
                    self.ledger.erase_earlier(own)

    def _place(self, proposal: Proposal, past: bool = False) -> Outcome:
        log = replace(self.log, past=past)
        return _graph().start(Context(log, self.repository.settings, record=proposal))["outcome"]

    def _backdated(self, proposal: Proposal) -> Proposal:
        """A mined decision dates from its commit, not from the day on which it was found."""
        commit = next(iter(read_headers(self.repository, [proposal.describes])), None)
        made = header_time(min(datetime.fromtimestamp(commit.authored, UTC), now())) if commit else ""
        return proposal.model_copy(update={"timestamp": made})

    @contextmanager
    def _writing(self, despite_broken_log: bool = False) -> Iterator[None]:
        """The file is read first, so that an edit wins. A broken one stops any change but a new record."""
        with locked(self.repository.state_dir / "writer.lock", 1 if self.in_hook else _LOCK_SECONDS):
            self._with_log(working_log.read_back, despite_broken_log)
            (self.history.refresh_pending if self.in_hook else self.history.refresh)()
            yield
            self.history.refresh_pending()  # the guard reads the index as it stands
        self._with_log(working_log.refresh, despite_broken_log)

    def _with_log(self, action: Callable[[Repository, Ledger], None], despite_broken_log: bool) -> None:
        try:
            action(self.repository, self.ledger)
        except FormatError as error:
            if not despite_broken_log:
                raise
            self.log_problem = redact(str(error))
            Faults(self.repository.state_dir).report(self.log_problem)

    def _proposal(self, arguments: RecordArguments) -> Proposal:
        with explaining():
            proposal = redact_model(arguments, self.ledger.paths.clean).proposal()
        return proposal.model_copy(update={"author": self.author, "session": self.session, "turn": self.turn})

    def _draft(self, reference: str) -> Draft | None:
        if not reference.startswith(_DRAFT):
            return None
        found = next((draft for draft in self.ledger.drafts.waiting() if draft.name == reference), None)
        if not found:
            raise HistorianError(f"There is no {reference}. `historian review` lists the drafts.")
        return found

    def _accept(self, draft: Draft, correction: Correction) -> Entry:
        if self.author != "user":
            raise HistorianError("Only the user can accept a draft.")
        reviewer.corrected_alternatives(draft.proposal.alternatives, correction)  # refuse before accepting
        chosen = {"title": correction.title, "status": correction.status}
        changes = {"author": "user", "origin": "review"} | {k: v for k, v in chosen.items() if v}
        proposal = self._backdated(draft.proposal) if draft.proposal.origin == "commit" else draft.proposal
        proposal = draft_without_chat(proposal)
        accepted = with_side_effects(proposal, proposal.model_copy(update=changes))
        entry = self._place(accepted, _is_old(proposal)).entry
        self.ledger.drafts.close(draft.number)
        return entry

    def _stranded_or_current(self, reference: str) -> Record:
        record = self.history.get(reference)
        if any(each.branch for each in self.history.life(record.entry.key)):
            for stored in pending.stranded(self.repository, self.ledger):
                if stored.entry.key == record.entry.key and stored.entry.order >= record.entry.order:
                    return Record(entry=stored.entry, state="pending")
        return record

    def _own(self, reference: str) -> Record:
        """A revision made here of another branch's entry would put that entry in force here."""
        record = self._stranded_or_current(reference)
        if record.branch:
            raise HistorianError(
                f"{record.entry.id} is only on branch “{record.branch}”. Change it there, or bring it here"
                f" with `historian restore {record.entry.id}`."
            )
        return record

    def _adopt_if_stranded(self, entry: Entry) -> None:
        if any(stored.entry.key == entry.key for stored in pending.stranded(self.repository, self.ledger)):
            pending.adopt(self.repository, self.ledger, entry.key)

    def _revise(self, record: Record, **changes: Any) -> Entry:
        entry = record.entry.revise(self.author, **changes)
        self._save(entry, record)
        return entry

    def _save(self, entry: Entry, before: Record) -> None:
        if before.state == "global":
            personal_ledger().add(entry, Owner())
        else:
            self.log.save(entry, *curator.followers(before.entry, entry, self.log))


def _is_old(draft: Proposal) -> bool:
    return is_after(header_time(now() - timedelta(days=1)), draft.timestamp)


@cache
def _graph() -> "GraphRunner":
    from historian.entries.graph_runner import GraphRunner  # late: LangGraph takes most of a second to load

    return GraphRunner()
