"""Start the sidecar, then run a command, such as `historian run -- claude`."""

import argparse
import os
import signal
import sys

from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.sidecar import control
from historian.storage.receipts import Receipts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("program", nargs=argparse.REMAINDER, metavar="-- COMMAND")


def run(options: argparse.Namespace) -> int:
    command = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not command:
        raise HistorianError("Name a command, as in `historian run -- claude`.")
    repository = Repository.discover()
    if not Receipts.load(repository.state_dir).clients:
        print("historian: no coding agent is wired here; `historian init` does that.", file=sys.stderr)
    try:
        control.start(repository)
    except HistorianError as error:
        print(f"historian: {error}", file=sys.stderr)  # the command runs even without a sidecar
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"historian: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 127
