"""Delete an entry from this clone for good. Commits are never rewritten, so it names those that hold it."""

import argparse

from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    entry, commits = workspace.command_writer().forget(options.id)
    print(f"Forgot {entry.id}.")
    if commits:
        print("These commits still hold its text, and other clones will still show it:")
        print("\n".join(f"  {commit[:12]}" for commit in commits))
        if workspace.repository.head() in commits:
            print("`git commit --amend --no-edit` takes it out of the last commit.")
    return 0
