"""Stop the sidecar. Nothing is lost, and the next hook starts it again."""

import argparse

from historian.git.repository import Repository
from historian.sidecar import control


def run(options: argparse.Namespace) -> int:
    was_running = control.stop(Repository.discover().state_dir)
    print("The sidecar has stopped." if was_running else "The sidecar was not running.")
    return 0
