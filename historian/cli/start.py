"""Start the sidecar, and return once it answers. Hooks also start it when they need it."""

import argparse

from historian.git.repository import Repository
from historian.sidecar import control


def run(options: argparse.Namespace) -> int:
    print(f"The sidecar is running (pid {control.start(Repository.discover())}).")
    return 0
