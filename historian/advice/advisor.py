"""What Historian tells a coding session. Context goes to the agent alone; a warning also to the user."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from historian.advice import lookup, related
from historian.advice.briefing import brief
from historian.advice.context import Context
from historian.advice.guard import Guard
from historian.agents.rules.intent import Effect, effect_of, requests_in, wanted
from historian.git.repository import Repository
from historian.protocols.turns import ToolCall
from historian.search import scores
from historian.search.history import History
from historian.storage.database import Database
from historian.storage.ledger import Ledger
from historian.storage.schemas import JOURNAL
from historian.storage.told import Owed, Told, Words
from historian.verify.proof import Proofs

WARMING_SECONDS = 3.0
MODEL_WAIT_SECONDS = 1.0


class Advice(NamedTuple):
    for_agent: str = ""
    for_user: str = ""
    doubted: Sequence[str] = ()  # as `Guard.doubted` gives them
    is_complete: bool = True  # False if something was not ready: then ask again later


class Advisor:
    """One for each work tree and thread. Only `warm` is slow; the rest read what is ready.

    A `listener` is a session, or one of its subagents, which has a context of its own.
    """

    def __init__(self, repository: Repository, ledger: Ledger, history: History, proofs: Proofs) -> None:
        self._repository = repository
        self._ledger = ledger
        self._history = history
        self._proofs = proofs
        journal = Database(repository.state_dir, JOURNAL)
        self.told, self.owed = Told(journal), Owed(journal)
        self.guard = Guard(repository, history, proofs, self.told)
        self._context = Context(repository, history, proofs, self.told)

    def warm(self) -> bool:
        """Load the model and index what is new. True if work is left: then call it again."""
        related.start_loading(self._repository, again=True).join()
        with lookup.opened(self._repository, self._history) as index:
            index.update()
            index.recheck_recent_code()
            is_done = index.update_code(seconds=WARMING_SECONDS)
        return scores.embed_new(self._repository, self._history, WARMING_SECONDS) > 0 or not is_done

    def is_ready(self) -> bool:
        """Whether advice would now be complete."""
        with lookup.opened(self._repository, self._history) as index:
            is_indexed = index.update(lookup.QUICK_CHANGES) and index.update_code(lookup.QUICK_BACKTRACKS)
        return (
            is_indexed and not self._history.is_behind() and related.is_ready(self._repository, self._history)
        )

    def briefing(self, session: str, again: bool = False) -> Advice:
        """With `again`, the session has lost its context, and nothing counts as shown."""
        if again:
            self.told.forget_context(session)
        self._history.refresh_pending()
        shown = self.told.keys(session, "shown")
        briefing = brief(self._repository, self._ledger, self._history, self._proofs, shown)
        self.told.add(session, "shown", briefing.keys)
        return Advice(briefing.text, briefing.summary)

    def on_prompt(self, session: str, text: str, seconds: float = MODEL_WAIT_SECONDS) -> Advice:
        """For a plan too. It waits this long for the embedding model to load."""
        self._history.refresh_pending()
        about = related.find(self._repository, self._history, text, seconds)
        worded = self._context.by_words(Effect(wanted(text), []))
        near = [each for each in about.matches if each.margin >= 0][: related.MOST]
        context = self._context.on_matches(session, worded or [], near, "this request")
        records = [each.record for each in worded or ()] + [each.record for each in about.matches]
        doubted = self.guard.doubted(session, records) if requests_in(text) else []
        advice = self._advice(Words(context), worded is not None and about.is_complete)
        return advice._replace(doubted=doubted)

    def on_tool(self, session: str, call: ToolCall, cwd: str = "", listener: str = "") -> Advice:
        listener = listener or session
        if call.kind == "plan":
            return self.on_prompt(listener, call.after)
        if call.kind == "read":
            self._history.refresh_pending()
            path = call.path and self._repository.relative(str(Path(cwd, call.path)))
            context = self._context.on_file(listener, path) if path else ""
            return self._advice(Words(context or ""), context is not None)
        subject = "that edit" if call.kind == "edit" else "that command"
        found, is_complete = self.guard.in_call(listener, call, cwd) if call.ok else ([], True)
        if found:
            return self._advice(self.guard.warn(session, listener, found, subject), is_complete)
        worded = self._context.by_words(effect_of(call)) if is_complete else None
        return self._advice(Words(self._context.on_matches(listener, worded or [], [], subject)), is_complete)

    def on_subagent(self, session: str) -> Advice:
        self._history.refresh_pending()
        return Advice(self._context.for_subagent(session))

    def _advice(self, words: Words, is_complete: bool) -> Advice:
        return Advice(*words, is_complete=is_complete and not self._history.is_behind())
