"""Take the conversation off the record until `resume`. Pending entries are still committed."""

import argparse

from historian.git.repository import Repository
from historian.storage.pauses import PAUSED, Pauses


def run(options: argparse.Namespace) -> int:
    Pauses(Repository.discover().state_dir).pause()
    print(PAUSED)
    return 0
