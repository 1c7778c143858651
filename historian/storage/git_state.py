"""What Historian last saw of each work tree and branch, and what it has said there."""

from typing import NamedTuple

from historian.storage.database import Database


class WorkTreeState(NamedTuple):
    """None stands for never seen."""

    branch: str | None = None  # empty for a detached HEAD
    detached_tip: str | None = None
    head_stamp: str | None = None  # of the files that change when HEAD moves
    authored: str | None = None  # HEAD's author time, which an amend keeps, if that commit touches a log
    forgotten_at: str | None = None  # `authored` when a committed entry was last forgotten
    reverting: str | None = None  # HEAD and the reverted commit, during `git revert --no-commit`
    doubted: str | None = None  # the revisions that a commit last said it had left out
    mined: str | None = None  # the newest commit that was looked at for a decision
    agents_stamp: str | None = None  # of the coding agents' settings files
    unwired: str | None = None  # the coding agents that those files did not wire


class BranchState(NamedTuple):
    tip: str | None = None
    pull_request_session: str | None = None  # the session that was last handed the pull request's section


class GitState:
    def __init__(self, db: Database) -> None:
        self._db = db

    def work_tree(self, name: str) -> WorkTreeState:
        return WorkTreeState(*self._row("work_trees", name))

    def set_work_tree(self, name: str, **columns: str | None) -> None:
        self._set("work_trees", name, columns)

    def branch(self, name: str) -> BranchState:
        return BranchState(*self._row("branches", name))

    def set_branch(self, name: str, **columns: str) -> None:
        self._set("branches", name, {**columns})

    def rendering(self, worktree: str) -> str:
        """JSON that describes the working log as it was last written."""
        return "".join(self._db.column("SELECT body FROM renderings WHERE worktree = ?", worktree)) or "{}"

    def set_rendering(self, worktree: str, body: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO renderings VALUES (?, ?)", (worktree, body))

    def stashed(self, worktree: str) -> dict[str, str]:
        """For each entry that waits for its work to come back, the stash that holds that work."""
        return dict(self._db.execute("SELECT key, stash FROM stashed WHERE worktree = ?", (worktree,)))

    def set_stashed(self, worktree: str, stashes: dict[str, str]) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM stashed WHERE worktree = ?", (worktree,))
            self._db.executemany(
                "INSERT INTO stashed VALUES (?, ?, ?)", [(worktree, *s) for s in stashes.items()]
            )

    def _row(self, table: str, name: str) -> tuple[str | None, ...]:
        return tuple(self._db.execute(f"SELECT * FROM {table} WHERE name = ?", (name,)).fetchone() or ())[1:]

    def _set(self, table: str, name: str, columns: dict[str, str | None]) -> None:
        changes = ", ".join(f"{column} = excluded.{column}" for column in columns)
        into = f"{table} (name, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})"
        self._db.execute(f"INSERT INTO {into} ON CONFLICT DO UPDATE SET {changes}", (name, *columns.values()))
