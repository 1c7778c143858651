"""The agent graph. Every run has a thread of its own, so an open question holds up nothing else."""

from typing import Any, Literal

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from historian.agents import nodes, scout
from historian.agents.state import Context, State

Graph = CompiledStateGraph[State, Context, State, State]


def build_graph(checkpointer: BaseCheckpointSaver[Any] | None = None) -> Graph:
    graph = StateGraph(State, context_schema=Context)
    graph.add_node("scout", nodes.nominate)
    graph.add_node("backtrack_detector", nodes.detect_backtrack)
    graph.add_node("judge", nodes.judge)
    graph.add_node("scribe", nodes.write)
    graph.add_node("curator", nodes.curate)
    graph.add_node("reviewer", nodes.review)
    graph.add_node("interviewer", nodes.interview)

    graph.add_conditional_edges(START, _first)
    graph.add_edge("scout", "backtrack_detector")
    graph.add_conditional_edges("backtrack_detector", _after_rules)
    graph.add_edge("judge", "scribe")
    graph.add_edge("scribe", "curator")
    graph.add_conditional_edges("curator", _after_curator)
    graph.add_conditional_edges("reviewer", _after_review)
    graph.add_edge("interviewer", "scribe")
    return graph.compile(checkpointer=checkpointer)


def _first(state: State, runtime: Runtime[Context]) -> Literal["scout", "curator", "reviewer"]:
    """A deliberate record needs only placing, and the check-in before a commit only the reviewer."""
    return "curator" if runtime.context.record else "reviewer" if runtime.context.committing else "scout"


def _after_rules(state: State, runtime: Runtime[Context]) -> Literal["judge", "scribe"]:
    return "judge" if runtime.context.judge and not scout.is_empty(runtime.context.turn) else "scribe"


def _after_curator(state: State, runtime: Runtime[Context]) -> Literal["reviewer", "interviewer", "__end__"]:
    return "reviewer" if runtime.context.chat else _after_review(state)


def _after_review(state: State) -> Literal["interviewer", "__end__"]:
    return "interviewer" if state.get("inquiry") else "__end__"
