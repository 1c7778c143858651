"""A repository that syncs, driven in this process."""

from historian.protocols.tools import Correction, RecordArguments
from historian.search.teammates import Teammates
from historian.team import membership
from historian.team.replica import with_replica
from tests.support.archive import Archive


class Clone(Archive):
    def join(self, url, name):
        self.membership = membership.Membership(url=url, repository=name)
        membership.save(self.project.workspace().repository, self.membership)
        return self

    def twin(self):
        """A teammate's clone of the same repository."""
        twin = Clone(self.clone().project)
        twin.git("config", "user.name", "Dev Two")
        return twin.join(self.membership.url, self.membership.repository)

    def writer(self, author="user"):
        return self.project.workspace().writer(author)

    def record(self, title, author="user", **fields):
        return self.writer(author).record(RecordArguments(title=title, **{"area": "DB", **fields})).entry

    def correct(self, reference, **fields):
        return self.writer().correct(reference, Correction(**fields))

    def sync(self):
        from historian.team.exchange import sync

        workspace = self.project.workspace()
        workspace.history.refresh()
        return with_replica(
            workspace.repository,
            lambda replica: sync(
                workspace.repository, workspace.ledger, workspace.history, self.membership, replica
            ),
        )

    @property
    def team(self):
        return Teammates(self.project.workspace().repository.state_dir)

    def seen(self):
        """After a sync, the titles of what the others decided."""
        self.sync()
        return sorted(each.entry.title for each in self.team.records())

    def bytes_on_disk(self):
        state_dir = self.project.workspace().repository.state_dir
        return b"".join(path.read_bytes() for path in state_dir.iterdir() if path.is_file())
