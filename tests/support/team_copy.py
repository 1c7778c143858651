"""Puts a teammate's entry in the local copy of the team store, as a sync would, without PostgreSQL."""

from historian.protocols.team_format import encode
from historian.team.replica import with_replica


def receive(project, entry, repository="acme/api", author="Dev Two", commit=None):
    def store(replica):
        seq, precedence = replica.progress.pulled + 1, entry.revised.isoformat()
        row = (seq, repository, entry.key, entry.revision, precedence, author, commit, encode(entry))
        replica.receive([row])
        replica.index()

    with_replica(project.workspace().repository, store)
