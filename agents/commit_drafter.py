"""Drafts the decision section of a commit message or pull request."""

from collections.abc import Iterable

from historian.protocols.commit_section import render_section
from historian.protocols.entry import Entry, newest_revisions


def draft(entries: Iterable[Entry]) -> str:
    """The section for these revisions; empty if there are none."""
    return render_section(newest_revisions(entries))
