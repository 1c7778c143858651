"""Send events, one JSON object a line on standard input. Prints one reply a line."""

import argparse
import sys
from collections.abc import Iterator

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.protocols.events import MAX_EVENT_BYTES, Reply, decode_event
from historian.sidecar.client import Sender


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        """example: echo '{"type": "prompt", "session": "s1", "text": "Add a cache"}' | historian emit"""
    )


def run(options: argparse.Namespace) -> int:
    sender, failed = Sender(Repository.discover()), False
    for number, line in enumerate(_lines(), 1):
        if not line.strip():
            continue
        try:
            reply = sender.send(decode_event(line.removeprefix(b"\xef\xbb\xbf")))
        except HistorianError as error:
            reply = Reply(error=str(error))
        print(reply.model_dump_json(), flush=True)
        if reply.error:
            failed = True
            print(f"historian: line {number}: {reply.error}", file=sys.stderr)
    return int(failed)


def _lines() -> Iterator[bytes]:
    """A line past the limit is cut there, so that it is refused without being held in memory."""
    while line := sys.stdin.buffer.readline(MAX_EVENT_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = sys.stdin.buffer.readline(MAX_EVENT_BYTES)
