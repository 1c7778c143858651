"""Builds a history of decisions with plain git, as a clone would receive it."""

from historian.protocols.entry import Entry
from historian.protocols.log_format import render_log
from historian.storage.ledger import Owner
from tests.support.project import Project


def entry(id="AUTH-001", title="Magic links", **fields):
    return Entry(id=id, title=title, **fields)


class Archive:
    def __init__(self, project):
        self.project = project
        self.git = project.git

    def commit(self, *entries, message="Work", path="DECISIONS.md", files=None):
        return self.project.commit(message, {path: render_log(entries), **(files or {})})

    def pend(self, *entries):
        workspace = self.project.workspace()
        for each in entries:
            workspace.ledger.add(each, Owner.here(workspace.repository))

    def history(self):
        history = self.project.workspace().history
        history.refresh()
        return history

    def commits(self):
        """Each entry's title, with the commit that it is shown with."""
        records = self.history().records()
        assert len({record.entry.key for record in records}) == len(records)
        return {record.entry.title: record.commit for record in records}

    def clone(self, *options):
        target = self.project.root.with_name("clone")
        self.git("clone", "-q", *options, self.project.root.as_uri(), str(target))
        return Archive(Project(target))
