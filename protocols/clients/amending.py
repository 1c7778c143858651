"""For a client whose hook can change a `gh pr create` line, which then need not be held.

These pass only between an adapter and the sidecar, and are no part of the protocol.
"""

from historian.protocols.events import Event, Reply

TO_USER = "Historian added this branch's decisions to the description in `gh pr create`."
TO_AGENT = (
    "Historian added a section with this branch's decisions to the end of the description in that command,"
    " and changed nothing else. It leaves a description alone that has a `## Decisions` heading."
)


class AmendableEvent(Event):
    """The start of a line into which the adapter can put the section."""


class AmendingReply(Reply):
    section: str
