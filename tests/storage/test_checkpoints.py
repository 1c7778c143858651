import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from historian.agents.state import Answer, Context
from historian.entries.graph_runner import GraphRunner
from historian.entries.stored_log import BlankLog
from historian.protocols.settings import Settings
from historian.storage.checkpoints import CheckpointSaver
from historian.storage.journal import Journal


class Asked(TypedDict, total=False):
    subject: str
    answers: list[str]


def ask_twice(state):
    return {"answers": [interrupt(f"Why {state['subject']}?"), interrupt("Why not before?")]}


def invoke(folder, start, thread):
    """Each time as after a restart."""
    graph = StateGraph(Asked).add_node(ask_twice).add_edge(START, "ask_twice")
    return graph.compile(CheckpointSaver(folder)).invoke(start, {"configurable": {"thread_id": thread}})


def test_threads_wait_apart_and_across_restarts(tmp_path):
    assert invoke(tmp_path, {"subject": "SQLite"}, "a")["__interrupt__"][0].value == "Why SQLite?"
    invoke(tmp_path, {"subject": "Redis"}, "b")
    assert invoke(tmp_path, Command(resume="One file."), "a")["__interrupt__"][0].value == "Why not before?"
    done = invoke(tmp_path, Command(resume="No need."), "a")
    assert done == {"subject": "SQLite", "answers": ["One file.", "No need."]}
    CheckpointSaver(tmp_path).delete_thread("a")
    assert Journal(tmp_path).db.column(
        "SELECT thread_id FROM checkpoints UNION SELECT thread_id FROM writes"
    ) == ["b"]


def test_a_question_that_sqlite_saver_stored_can_be_answered(tmp_path):
    with closing(sqlite3.connect(tmp_path / "checkpoints.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(Path(__file__).with_name("checkpoints_of_sqlite_saver.sql").read_text())
    context = Context(BlankLog(), Settings())
    state = GraphRunner(tmp_path, ["t1"]).resume(context, "t1", Answer(text="Deep links fail.", direct=True))
    assert "dropping OAuth" in str(state) and state["answer"].text == "Deep links fail."
    assert Journal(tmp_path).db.column("SELECT * FROM checkpoints") == []
