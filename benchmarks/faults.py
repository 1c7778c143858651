"""What survives `kill -9` under load, and how large the stored state grows.

usage: python -m benchmarks.faults kills [COUNT] | growth [EVENTS]
"""

import json
import multiprocessing
import os
import random
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

from benchmarks import index, speed
from historian.git.repository import Repository
from historian.hook_client import exchange
from historian.protocols.entry import new_token
from historian.protocols.events import Event, Reply
from historian.sidecar import control
from historian.storage.spool import Spool

CLIENTS = 4
WALL = "The redirects don't work on iOS, so I'm dropping that and switching to magic links."


def session_events(session: str, calls: int) -> Iterator[Event]:
    """Endless turns. Each text and title is unique, so that a lost or doubled one can be counted."""

    def event(kind: str, text: str = "", **fields: Any) -> Event:
        common = {"session": session, "attended": True, "cwd": str(Path.cwd())}
        return Event.model_validate({"type": kind, "text": f"{text} {new_token()}", **common, **fields})

    def title() -> str:
        return " ".join(random.choices(index.VOCABULARY, k=4)).capitalize()

    for turn in count(1):
        yield event("prompt", "Go on.")
        for _ in range(calls):
            yield event("tool_end", call={"kind": "shell", "name": "Bash", "command": "pytest"})
        if turn % 3 == 0:
            yield event("decision", decision={"title": title(), "area": "DB", "why": "It is simpler."})
            backtrack = {"title": title(), "status": "BACKTRACKED", "why": "Slow.", "replacement": title()}
            yield event("decision", decision={**backtrack, "area": "DB"})
        yield event("turn_end", WALL if turn % 5 == 1 else "Done.")


def acknowledged(event: Event) -> bool:
    with suppress(OSError, ValueError):
        return not Reply.model_validate_json(exchange(str(speed.STATE), [event.encode()], 30)[-1]).error
    return False


def query(database: str, sql: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect(speed.STATE / database, timeout=30)) as db:
        return db.execute(sql, values).fetchall()


def kills(rounds: int = 1000) -> None:
    """Sessions send and a person commits, while the sidecar is killed at random, even as it starts."""
    with speed.repository(2):
        repository, over = Repository.discover(Path.cwd()), threading.Event()
        journalled: dict[int, str] = {}
        control.stop(repository.state_dir)

        def client(number: int) -> list[Event]:
            sent = []
            for event in session_events(f"s{number}", calls=8):
                while not acknowledged(event):
                    if random.random() < 0.02:  # as a hook does, whether or not the event had arrived
                        Spool(repository.state_dir).add(event)
                        break
                    time.sleep(0.1)
                sent.append(event)
                if over.is_set():
                    break
            return sent

        def committer() -> int:
            made = 0
            while not over.wait(3):
                Path("work.txt").write_text(new_token())
                done = subprocess.run(
                    "git add work.txt && git commit -qm Work", shell=True, capture_output=True
                )
                assert not done.returncode, done.stderr
                made += 1
            return made

        def audit() -> None:
            """Often, because the journal forgets its oldest events."""
            new = "SELECT seq, json_extract(CAST(body AS TEXT), '$.text') FROM events WHERE seq > ?"
            journalled.update(query("journal.db", new, max(journalled, default=0)))

        with ThreadPoolExecutor(CLIENTS + 1) as pool:
            clients, commits = [pool.submit(client, n) for n in range(CLIENTS)], pool.submit(committer)
            try:
                for _ in range(rounds):
                    _kill_once(repository)
                    audit()
                control.start(repository)
            finally:
                over.set()
        sent = [event for each in clients for event in each.result()]
        control.stop(repository.state_dir)
        control.start(repository)
        speed.rest()
        audit()
        log = json.loads(index.run(*speed.HISTORIAN, "log", "--json"))
        decisions = [event.decision for event in sent if event.decision]
        titles = [title for each in decisions for title in (each.title, each.replacement) if title]
        faults = _tally("events", [event.text for event in sent], list(journalled.values()))
        faults += _tally("entries", titles, [entry["title"] for entry in log])
        print(f"{rounds:,} kills, {commits.result()} commits")
        assert not query("journal.db", "SELECT seq FROM events WHERE NOT done"), (
            "an event was left unfinished"
        )
        assert all(query(db.name, "PRAGMA integrity_check") == [("ok",)] for db in speed.STATE.glob("*.db"))
        assert not faults and not Path(".git/index.lock").exists()


def _kill_once(repository: Repository) -> None:
    """Forked with its libraries loaded, or most kills would land in an import, where nothing is at stake."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["__main__", "historian.sidecar.server", "historian.entries.graph_runner", "detect_secrets"]
    )
    sidecar = context.Process(target=_serve, args=(str(repository.root),))
    sidecar.start()
    if random.random() < 0.8:  # the others die as they start, or while they finish the last one's work
        while not control.ping(repository.state_dir, 30):
            time.sleep(0.02)
    time.sleep(random.expovariate(1 / 0.2))
    assert sidecar.is_alive()
    sidecar.kill()
    sidecar.join()


def _serve(root: str) -> None:
    from historian.sidecar import server

    os.setsid()
    sys.argv[1:] = [root, str(os.open(os.devnull, os.O_RDONLY))]
    server.main()


def _tally(name: str, wanted: list[str], found: list[str]) -> int:
    counts = Counter(found)
    lost, doubled = sum(not counts[each] for each in wanted), sum(counts[each] > 1 for each in wanted)
    print(f"{len(wanted):,} {name}: {lost} lost, {doubled} doubled")
    return lost + doubled


def growth(events: int = 100_000) -> None:
    """Sessions of one turn, each of which ends with a question that nobody answers."""
    with speed.repository(2):
        stream = (event for n in count() for event in islice(session_events(f"s{n}", calls=98), 100))
        for number, event in enumerate(islice(stream, events), 1):
            assert acknowledged(event)
            if number % (events // 5) == 0:
                megabytes = sum(file.stat().st_size for file in speed.STATE.glob("journal.*")) / 1e6
                print(f"{number:7,} events: {megabytes:.1f} MB in the journal", flush=True)


if __name__ == "__main__":
    {"kills": kills, "growth": growth}[sys.argv[1]](*map(int, sys.argv[2:]))
