"""Go back on the record. What was said during the pause stays out, also for `import`."""

import argparse

from historian.git.repository import Repository
from historian.storage.pauses import RESUMED, Pauses


def run(options: argparse.Namespace) -> int:
    Pauses(Repository.discover().state_dir).resume()
    print(RESUMED)
    return 0
