"""As much of LangGraph's checkpointer as it takes to interrupt a graph and resume it.

LangGraph's own for SQLite forces WAL mode, and requires sqlite-vec, which cannot be installed on musl.
"""

import json
import threading
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
)
from langgraph.checkpoint.serde.base import SerializerProtocol

from historian.storage.database import AMONG, Database, among
from historian.storage.schemas import JOURNAL

_LATEST = """
    SELECT checkpoint_id, parent_checkpoint_id, type, checkpoint, metadata FROM checkpoints
    WHERE thread_id = ? AND checkpoint_ns = ? AND checkpoint_id = coalesce(?, checkpoint_id)
    ORDER BY checkpoint_id DESC LIMIT 1
"""
_WRITES = """
    SELECT task_id, channel, type, value FROM writes
    WHERE thread_id = ? AND checkpoint_ns = ? AND checkpoint_id = ? ORDER BY task_id, idx
"""
# A task that runs again keeps its first results, and renews its interrupt, answer or error (idx below 0).
_ADD_WRITE = """
    INSERT INTO writes (thread_id, checkpoint_ns, checkpoint_id, task_id, idx, channel, type, value)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
    DO UPDATE SET type = excluded.type, value = excluded.value WHERE idx < 0
"""


class CheckpointSaver(BaseCheckpointSaver[str]):
    """The graph's nodes must run one at a time, as writes keep no order."""

    def __init__(self, state_dir: Path, *, serde: SerializerProtocol | None = None) -> None:
        super().__init__(serde=serde)
        self._db = Database(state_dir, JOURNAL)
        self._lock = threading.Lock()  # LangGraph saves from threads of its own

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        thread = _thread(config)
        with self._lock:
            row = (
                self._db.reopen_if_replaced()
                .execute(_LATEST, (*thread, get_checkpoint_id(config)))
                .fetchone()
            )
            if not row:
                return None
            name, parent, kind, checkpoint, metadata = row
            writes = self._db.execute(_WRITES, (*thread, name)).fetchall()
        return CheckpointTuple(
            _config(*thread, name),
            self.serde.loads_typed((kind, checkpoint)),
            json.loads(metadata),
            _config(*thread, parent) if parent else None,
            [(task, channel, self.serde.loads_typed((kind, value))) for task, channel, kind, value in writes],
        )

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        place = (*_thread(config), checkpoint["id"])
        row = (*place, get_checkpoint_id(config), *self.serde.dumps_typed(checkpoint), json.dumps(metadata))
        with self._lock:
            self._db.execute("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        return _config(*place)

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        task = (*_thread(config), get_checkpoint_id(config), task_id)
        rows = [
            (*task, WRITES_IDX_MAP.get(channel, number), channel, *self.serde.dumps_typed(value))
            for number, (channel, value) in enumerate(writes)
        ]
        with self._lock, self._db.transaction():
            self._db.executemany(_ADD_WRITE, rows)

    def delete_thread(self, thread_id: str) -> None:
        with self._lock, self._db.transaction():
            for table in ("checkpoints", "writes"):
                self._db.execute(f"DELETE FROM {table} WHERE thread_id = ?", (thread_id,))

    def keep_only(self, threads: Collection[str]) -> None:
        with self._lock, self._db.transaction():
            for table in ("checkpoints", "writes"):
                self._db.execute(f"DELETE FROM {table} WHERE thread_id NOT {AMONG}", (among(threads),))

    def get_next_version(self, current: str | None, channel: None) -> str:
        """Text that sorts as a number, like the versions that SqliteSaver has stored."""
        return f"{int((current or '0').partition('.')[0]) + 1:032}"


def _thread(config: RunnableConfig) -> tuple[str, str]:
    return config["configurable"]["thread_id"], config["configurable"].get("checkpoint_ns", "")


def _config(thread: str, namespace: str, checkpoint: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint}}
