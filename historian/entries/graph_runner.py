"""Runs the agent graph, keeping a checkpoint only while a question is open."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, cast

import langsmith
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Command, Durability

from historian.agents.graph import build_graph
from historian.agents.state import Answer, Context, Finding, Inquiry, State
from historian.protocols.proposal import Nomination, Proposal
from historian.storage.checkpoints import CheckpointSaver

# Stored checkpoints name these by module, so they cannot move.
_CHECKPOINTED = (Answer, Finding, Inquiry, Nomination, Proposal)


class GraphRunner:
    def __init__(self, state_dir: Path | None = None, open_questions: Collection[str] = ()) -> None:
        """With `state_dir`, a run can wait there for an answer. Threads of no open question are deleted."""
        # A tracing switch inherited from the developer's shell would send turns to LangSmith.
        langsmith.configure(enabled=False)
        self._saver = None
        if state_dir:
            allowed = [(model.__module__, model.__name__) for model in _CHECKPOINTED]
            self._saver = CheckpointSaver(
                state_dir, serde=JsonPlusSerializer(allowed_msgpack_modules=allowed)
            )
            self._saver.keep_only(open_questions)
        self._graph = build_graph(self._saver)

    def start(self, context: Context, thread: str = "") -> State:
        """If the result has an `inquiry`, the thread waits for `resume`."""
        return self._invoke({}, context, thread)

    def resume(self, context: Context, thread: str, answer: Answer) -> State:
        if not self._saver or not self._saver.get_tuple(_config(thread)):
            return {}  # answered just before a crash
        return self._invoke(Command(resume=answer.model_dump()), context, thread)

    def discard(self, thread: str) -> None:
        if self._saver:
            self._saver.delete_thread(thread)

    def _invoke(self, start: Any, context: Context, thread: str) -> State:
        state: State = {}
        try:
            durability: Durability | None = "exit" if self._saver else None
            state = cast(
                State, self._graph.invoke(start, _config(thread), context=context, durability=durability)
            )
            return state
        finally:
            if not state.get("inquiry"):
                self.discard(thread)


def _config(thread: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread}}
