"""The verdicts given since the view was started, which can be taken back, the latest first."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from historian.entries.review_undo import UndoableWriter
from historian.entries.writer import Writer
from historian.protocols.errors import HistorianError
from historian.storage.reviews import KEPT
from historian.view.rows import Json
from historian.workspace import Workspace


class _Given(NamedTuple):
    name: str
    said: str
    branch: str


class Verdicts:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._given: deque[_Given] = deque(maxlen=KEPT)

    def give(self, verdict: Callable[[Writer], str]) -> Json:
        """`verdict` changes the log, and says what it did."""
        writer, before = self._writer(), self._state()
        said = verdict(writer)
        if self._state() == before:  # it changed nothing, or a personal entry, which has another ledger
            return {"said": said, "undo": ""}
        self._given.append(_Given(writer.review, said, self._workspace.repository.branch))
        return {"said": said, "undo": writer.review}

    def latest(self) -> Json | None:
        here = self._on_this_branch()
        return {"name": here[-1].name, "said": here[-1].said} if here else None

    def undo(self, name: str) -> str:
        if not (given := next((each for each in self._on_this_branch() if each.name == name), None)):
            raise HistorianError("That was undone already, or was done on another branch.")
        restored, kept = self._writer().undo(name)
        self._given.remove(given)
        undone = [f"Undone. As before: {', '.join(restored)}."] if restored else []
        return " ".join([*undone, *kept]) or "That can no longer be undone."

    def _on_this_branch(self) -> list[_Given]:
        branch = self._workspace.repository.branch if self._given else ""
        return [each for each in self._given if each.branch == branch]

    def _state(self) -> object:
        return self._workspace.ledger.last_change(), self._workspace.ledger.drafts.numbers()

    def _writer(self) -> UndoableWriter:
        return UndoableWriter.like(self._workspace.writer("user"))
