"""Times the team store against baselines taken in the same run. It starts a PostgreSQL of its own.

usage: python -m benchmarks.team [DECISIONS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.index import new_entry, question
from historian.protocols.entry import new_token
from historian.protocols.team_format import TeamRow, encode
from historian.team import exchange
from historian.team.replica import Replica
from historian.team.store import invite, opened
from tests.support.postgres import Postgres, find_program
from tests.support.project import Project
from tests.team.clone import Clone

WRITERS = 20
SMALL = 100


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def medians(rounds: int, *jobs: Callable[[], float]) -> list[float]:
    """Interleaved, so that a change in the machine's load falls on all of them."""
    samples = [[job() for job in jobs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


class Team:
    """Each writer has a login and an equal share of the decisions. One of them is a real git repository."""

    def __init__(self, server: Postgres, folder: Path, decisions: int) -> None:
        self.server, self.folder, self.decisions = server, folder, decisions
        self.database = server.new_database()
        self.url = server.url(self.database, self.database)
        with opened(self.url) as store:
            logins = [invite(store.connection, self.url, "default")[1] for _ in range(WRITERS)]
        entries = [new_entry() for _ in range(decisions // WRITERS)]
        self.clone = Clone(Project.create(folder / "clone")).join(logins[0], "repository-0")
        self.clone.commit(*entries)
        self._write_all([(each.key, each.revision, encode(each)) for each in entries], logins[1:])
        server.sql("VACUUM ANALYZE", database=self.database)

    def _write_all(self, share: list[tuple[str, str, str]], logins: list[str]) -> None:
        def write(number: int, url: str) -> None:
            changes = []
            for key, revision, body in share:
                own = new_token()
                changes.append(TeamRow(own, revision, "1", "Dev", "0" * 40, body.replace(key, own)))
            with opened(url) as store:
                for start in range(0, len(changes), exchange.BATCH):
                    store.push(f"repository-{number}", changes[start : start + exchange.BATCH])

        with ThreadPoolExecutor(WRITERS) as pool, closing(Replica(self.folder)) as reader:
            writers = [pool.submit(write, number, url) for number, url in enumerate(logins, 1)]
            writers.append(pool.submit(self.clone.sync))
            with opened(self.url) as store:
                while not all(each.done() for each in writers):
                    exchange.pull(store, reader)
                    time.sleep(0.05)
                exchange.pull(store, reader)
            for each in writers:
                each.result()
            missed = self.decisions - reader.count_foreign(0)
        print(f"{WRITERS} writers, {self.decisions:,} decisions: a reader among them missed {missed}")

    def one_change(self) -> float:
        """One decision goes and one comes, from finding the change to having it searchable."""
        theirs = new_entry()
        with opened(self.url) as store:
            store.push("other", [TeamRow(theirs.key, theirs.revision, "1", "Dev", None, encode(theirs))])
        self.clone.pend(new_entry().model_copy(update={"confirmed": True}))
        start = time.perf_counter()
        assert self.clone.sync()[1:3] == (1, 1)
        return time.perf_counter() - start

    def search(self) -> float:
        return seconds(partial(self.clone.team.search, " ".join(question(4)), 5))

    def copy(self, direction: str) -> float:
        """psql, as a superuser, between a local file and the table or an empty twin of it."""
        twin = "DROP TABLE IF EXISTS twin; CREATE TABLE twin (LIKE historian.revisions INCLUDING ALL)"
        self.server.sql(twin, database=self.database)
        table = "historian.revisions" if direction == "TO" else "twin"
        statement = f"\\copy {table} {direction} '{self.folder / 'dump'}'"
        command = [find_program("psql"), "-Xq", self.server.url(self.database), "-c", statement]
        return seconds(partial(subprocess.run, command, check=True))

    def first_pull(self) -> float:
        for old in self.folder.glob("team.db*"):
            old.unlink()
        start = time.perf_counter()
        with opened(self.url) as store, closing(Replica(self.folder)) as replica:
            exchange.pull(store, replica)
        return time.perf_counter() - start

    def first_indexing(self) -> float:
        with closing(Replica(self.folder)) as replica:
            return seconds(replica.index)


def main(decisions: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, Postgres() as server:
        folder = Path(scratch)
        (folder / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        os.environ.update(HOME=scratch, XDG_CONFIG_HOME=scratch, XDG_DATA_HOME=scratch)
        small, large = Team(server, folder / "small", SMALL), Team(server, folder / "large", decisions)
        out, back, pull = medians(5, partial(large.copy, "TO"), partial(large.copy, "FROM"), large.first_pull)
        print(f"COPY to a file: {out:.2f} s; COPY from it into a table with the same indexes: {back:.2f} s")
        print(
            f"first pull: {pull:.2f} s, {pull / out:.1f} times the one and {pull / back:.1f} times the other"
        )
        small.clone.sync()
        large.clone.sync()
        for name in ("one_change", "search"):
            few, many = medians(31, getattr(small, name), getattr(large, name))
            print(f"{name}: {many * 1000:.1f} ms, {many / few:.2f} times that with {SMALL} decisions")
        print(f"making it searchable afterwards: {large.first_indexing():.1f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
