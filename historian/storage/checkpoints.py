"""The database in which LangGraph keeps the threads of open questions."""

import json
import sqlite3
from collections.abc import Callable, Collection
from pathlib import Path

from historian.storage.database import connect, is_damage, set_aside, transaction

FILE = "checkpoints.db"
# Version 0 may have these tables already, from LangGraph's SqliteSaver.
_MIGRATIONS = [
    """
    CREATE TABLE IF NOT EXISTS checkpoints (
        thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL, checkpoint_id TEXT NOT NULL,
        parent_checkpoint_id TEXT, type TEXT, checkpoint BLOB, metadata BLOB,
        PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id)
    );
    CREATE TABLE IF NOT EXISTS writes (
        thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL, checkpoint_id TEXT NOT NULL,
        task_id TEXT NOT NULL, idx INTEGER NOT NULL, channel TEXT NOT NULL, type TEXT, value BLOB,
        PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
    )
    """
]


def open_checkpoints(
    state_dir: Path, open_questions: Collection[str], report: Callable[[str], None]
) -> sqlite3.Connection:
    """Threads that a crash left without a question are deleted. A damaged file is set aside."""
    path = state_dir / FILE
    try:
        db = connect(path, _MIGRATIONS)
        if db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok":
            _keep_only(db, open_questions)
            return db
        db.close()
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    report(f"its open questions were damaged and set aside as {set_aside(path)}")
    return connect(path, _MIGRATIONS)


def _keep_only(db: sqlite3.Connection, threads: Collection[str]) -> None:
    with transaction(db):
        for table in ("checkpoints", "writes"):
            db.execute(
                f"DELETE FROM {table} WHERE thread_id NOT IN (SELECT value FROM json_each(?))",
                (json.dumps(list(threads)),),
            )
