"""The calls that the served page makes. In an exported site, assets/exported.js answers the reading ones."""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field, validate_call

from historian.entries import working_log
from historian.git import worktree
from historian.protocols.errors import HistorianError
from historian.protocols.model import clean_line
from historian.protocols.tools import Correction
from historian.view import answers, pages, search
from historian.view.catalogue import MOST_SHARED, Catalogue
from historian.view.git_links import GitLinks
from historian.view.reviewing import Review, draft_card
from historian.view.rows import Json, Row
from historian.view.undoing import Verdicts
from historian.workspace import Workspace

Query = Annotated[list[search.Clause], Field(max_length=64)]
Limit = Annotated[int, Field(ge=0)]
# For each facet, the query without that facet's own filters.
Scopes = dict[Literal["status", "branch", "area", "repo"], Query]

_MOST_ANSWERS, _MOST_DRAFTS = 5, 3
_SLICE = 10  # entries made searchable at a time, since calls wait meanwhile


class Api:
    """One call runs at a time, since a workspace belongs to one thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._repository, self._ledger = workspace.repository, workspace.ledger
        self._catalogue = Catalogue(workspace)
        self._links = GitLinks(workspace)
        self._verdicts = Verdicts(workspace)
        self._lock = threading.Lock()
        self._unprepared = threading.Event()
        self._version = 0
        self._seen: object = None
        self._log_stamp: object = None
        self._log_problem = ""
        self._overview: Json = {}
        searching = (self.find, self.answers, self.complete)
        reading = (self.overview, *searching, self.outline, self.cards, self.entry, self.turn)
        reviewing = (self.waiting, self.correct, self.drop, self.uphold, self.retire, self.undo)
        self.calls: dict[str, Callable[..., Any]] = {f.__name__: f for f in (*reading, *reviewing)}
        self._refresh()

    def call(self, name: str, arguments: Json) -> Any:
        with self._lock:
            return self.calls[name](**arguments)

    def prepare_forever(self) -> None:
        """Parse entries between calls, so that the first search finds them ready."""
        while self._unprepared.wait():
            with self._lock:
                try:
                    more = self._catalogue.prepare(_SLICE)
                except Exception:  # the call that needs these entries reports it
                    more = False
                if not more:
                    self._unprepared.clear()
            time.sleep(0.001)

    @validate_call
    def overview(self, painted: bool = False) -> Json:
        """The page asks for this every second, and draws itself again when `version` has changed."""
        self._refresh()
        if painted:
            self._unprepared.set()
        return self._overview

    @validate_call
    def find(self, query: Query, limit: Limit, scopes: Scopes | None = None) -> Json:
        catalogue = self._catalogue
        if partial := bool(query) and not catalogue.ready:
            self._unprepared.set()
        self._links.follow(self._version)
        rows = catalogue.find_so_far(self._links.resolve(query))

        def counts(facet: str, scope: Query) -> Any:
            if not scope:
                return self._overview["facets"][facet]
            within = rows if scope == query else catalogue.find_so_far(self._links.resolve(scope))
            return catalogue.count(facet, within)

        facets = {facet: counts(facet, scope) for facet, scope in (scopes or {}).items()}
        return {
            "total": len(rows),
            "partial": partial,
            "cards": catalogue.cards(rows[:limit]),
            "facets": facets,
        }

    @validate_call
    def answers(self, question: Annotated[str, Field(max_length=2000)], filters: Query) -> Json:
        """What `historian why` finds for the words of a query, among the entries that its filters allow."""
        catalogue, waiting = self._catalogue, [] if filters else self._review.drafts
        records, drafts, caveat = answers.answer(self._workspace, clean_line(question), waiting)
        rows = [row for each in records if (row := catalogue.row(each.entry.key))]
        self._links.follow(self._version)
        allowed = catalogue.among(rows, self._links.resolve(filters))
        cards = [*map(draft_card, drafts[:_MOST_DRAFTS]), *catalogue.cards(allowed[:_MOST_ANSWERS])]
        return {"cards": cards, "caveat": caveat}

    @validate_call
    def complete(self, start: str) -> list[str]:
        return search.completions(self._catalogue.texts_so_far(), start)

    @validate_call
    def outline(self, query: Query, refs: list[str] | None = None) -> list[Json]:
        """The threads of the entries that the query finds, or else of those with these refs."""
        self._links.follow(self._version)
        found: set[Row | None] = set(self._catalogue.find(self._links.resolve(query)))
        found = found or set(map(self._catalogue.row, refs or ()))
        threads = (thread for thread in self._catalogue.threads() if not found.isdisjoint(thread))
        return pages.outline(self._catalogue, threads)

    @validate_call
    def cards(self, refs: list[str]) -> list[Json]:
        return self._catalogue.cards([row for ref in refs if (row := self._catalogue.row(ref))])

    @validate_call
    def entry(self, ref: str) -> Json | None:
        catalogue = self._catalogue
        if not (row := catalogue.row(ref)):
            return None
        if (record := pages.own_record(row, catalogue.entry(row))) and not self._repository.is_copy:
            with suppress(HistorianError, sqlite3.Error):  # the page then shows the last check
                self._workspace.proof_updater().current(record)
        page = catalogue.cards([row])[0] | pages.entry_page(catalogue, row) | self._review.actions(row)
        return page | {"thread": catalogue.cards(catalogue.thread_of(row))}

    @validate_call
    def turn(self, ref: str) -> list[Json]:
        from historian.imports.source_turns import source_turn  # late, for start-up time

        if not (row := self._catalogue.row(ref)) or row.place.kind == "team":
            raise HistorianError("That entry is not in this repository's log.")
        return pages.turn_lines(source_turn(self._repository, self._ledger, self._catalogue.entry(row)))

    @validate_call
    def waiting(self, limit: Limit, only: str = "") -> list[Json]:
        return self._review.items(limit, only)

    @validate_call
    def correct(self, key: str, revision: str, correction: Correction) -> Json:
        self._refresh()
        return self._verdicts.give(lambda writer: self._review.correct(writer, key, revision, correction))

    @validate_call
    def drop(self, key: str, revision: str) -> Json:
        self._refresh()
        return self._verdicts.give(lambda writer: self._review.drop(writer, key, revision))

    @validate_call
    def uphold(self, key: str, revision: str) -> Json:
        self._refresh()
        return self._verdicts.give(lambda writer: self._review.uphold(writer, key, revision))

    @validate_call
    def retire(self, key: str, revision: str) -> Json:
        self._refresh()
        return self._verdicts.give(lambda writer: self._review.retire(writer, key, revision))

    @validate_call
    def undo(self, name: str) -> Json:
        return {"said": self._verdicts.undo(name)}

    def _refresh(self) -> None:
        drafts, doubts = None, []
        if not self._repository.is_copy:
            self._read_edits()
            drafts = self._ledger.drafts.numbers()
            doubts = sorted(self._workspace.proofs.questioned())
        self._workspace.history.refresh()
        changed, undo = self._catalogue.update(), self._verdicts.latest()
        state = (drafts, doubts, self._repository.branch, self._log_problem, undo, self._catalogue.ready)
        if changed or state != self._seen:
            self._review = Review(self._catalogue)
            self._seen, self._version = state, self._version + 1
            waiting = len(self._review.rows) + len(self._review.drafts)
            live = {"version": self._version, "waiting": waiting, "notices": self._notices(), "undo": undo}
            self._overview = pages.overview(self._catalogue) | live

    def _read_edits(self) -> None:
        stamp = worktree.stamp(self._repository.log_file)
        if stamp != self._log_stamp or self._log_problem:
            try:
                working_log.read_back(self._repository, self._ledger)
                self._log_stamp, self._log_problem = stamp, ""
            except (HistorianError, OSError) as error:
                self._log_problem = f"Edits to the log are left out until it is mended. {error}"

    def _notices(self) -> list[str]:
        notices = [self._log_problem] if self._log_problem else []
        if shallow := self._workspace.history.shallow_notice():
            notices.append(shallow)
        if len(self._catalogue.shared) >= MOST_SHARED:
            notices.append(f"Of your teammates' decisions, the latest {MOST_SHARED:,} are shown.")
        return notices
