"""Takes out of the log what rewound turns put there, and asks whether it was a dead end."""

from collections.abc import Collection

from historian.protocols.entry import Content, Entry
from historian.protocols.model import shorten
from historian.protocols.proposal import MAX_TITLE, Proposal
from historian.storage.ledger import Ledger, Stored

ORIGIN = "rewind"
_ANSWERS = "If so, confirm this draft and say what went wrong. If not, drop it."
_MAX_DECIDED = 4000


def question(title: str) -> str:
    return f"“{shorten(title, 80)}” came from a turn that was rewound. Was it a dead end?"


def take_back(ledger: Ledger, session: str, turns: Collection[str]) -> list[Entry]:
    """Returns the entries as the turns had left them. It is safe to repeat.

    Their revisions are dropped, so each entry is again as it stood before, and `restore` undoes that.
    """
    with ledger.transaction():
        undone = _undoable(ledger, session, turns)
        if undone:
            ledger.set_state([s.entry.revision for chain in undone.values() for s in chain], "dropped")
        taken = [chain[-1].entry for chain in undone.values()]
        for entry in taken:
            before = next((s.entry for s in reversed(_standing(ledger, entry.key))), None)
            if not before or before.status != entry.status:
                linked = (each.id for each in taken if each.key in _links(undone[entry.key]))
                stands = f"`historian restore {' '.join([entry.id, *linked])}` brings back what was logged."
                updates = before.key if before and before.status == "ACTIVE" else ""
                _ask(ledger, session, entry, entry.area, updates, stands)
        for draft in ledger.drafts.take_from_turns(session, turns, other_than=ORIGIN):
            _ask(ledger, session, draft, draft.area, draft.updates, *draft.quotes)
        withdraw_repeated(ledger, session)
    return taken


def _undoable(ledger: Ledger, session: str, turns: Collection[str]) -> dict[str, list[Stored]]:
    """By key, the revisions to drop: those at the end of a chain that nobody has confirmed or committed."""

    def is_undoable(stored: Stored) -> bool:
        entry, owner = stored.entry, stored.owner
        made_in = (owner.session, owner.turn) if owner.turn else (entry.session, entry.turn)
        unreviewed = stored.state == "pending" and not entry.confirmed and entry.author != "user"
        return unreviewed and made_in[0] == session and made_in[1] in turns

    undone: dict[str, list[Stored]] = {}
    for key in ledger.pending_keys(session):
        chain = _standing(ledger, key)
        while chain and is_undoable(chain[-1]):
            undone.setdefault(key, []).insert(0, chain.pop())
    # A dead end and its replacement stay together, or a link would lead nowhere.
    while needed := [key for key in undone if _is_linked_to(ledger, key, undone)]:
        undone = {key: chain for key, chain in undone.items() if key not in needed}
    return undone


def _is_linked_to(ledger: Ledger, key: str, undone: dict[str, list[Stored]]) -> bool:
    """Whether these revisions made a link whose other end stays."""
    chain = _standing(ledger, key)
    before = chain[: -len(undone[key])]
    made = _links(chain) - _links(before)
    return any(key in _links(_standing(ledger, other)) for other in made - undone.keys())


def _links(chain: list[Stored]) -> set[str]:
    return {link.key for s in chain[-1:] for link in (s.entry.replaces, s.entry.replaced_by) if link}


def _standing(ledger: Ledger, key: str) -> list[Stored]:
    return sorted((s for s in ledger.revisions(key) if s.state != "dropped"), key=lambda s: s.entry.order)


def _ask(ledger: Ledger, session: str, tried: Content, area: str, updates: str, *quotes: str) -> None:
    """A rewind does not say why, so the draft gives no reason. Open options were never tried."""
    if tried.status == "EXPLORING":
        return
    kept = ("tags", "files", "turn", "source")
    proposal = Proposal(
        status="REJECTED" if tried.status == "REJECTED" else "BACKTRACKED",
        title=shorten(tried.title, MAX_TITLE),
        decided=tried.decided[:_MAX_DECIDED],
        area=area,
        updates=updates,
        origin=ORIGIN,
        session=session,
        quotes=(question(tried.title), _ANSWERS, *quotes),
        **{name: getattr(tried, name) for name in kept},
    )
    ledger.drafts.add(proposal, f"{ORIGIN}:{session}:{proposal.title.casefold()}")


def withdraw_repeated(ledger: Ledger, session: str) -> None:
    """There is nothing to ask about what was logged again after the rewind, or was restored."""
    drafts = ledger.drafts.of_session(session)
    if not (asked := [d for d in drafts if d.proposal.origin == ORIGIN]):
        return
    chosen: list[Content] = [d.proposal for d in drafts if d.proposal.origin != ORIGIN]
    chosen += [s.entry for key in ledger.pending_keys(session) for s in _standing(ledger, key)[-1:]]
    statuses = {each.title.casefold(): each.status for each in chosen}
    for number, draft in asked:
        # A draft that updates an entry asks about one that is still ACTIVE.
        unsettled = (None, "EXPLORING", "ACTIVE") if draft.updates else (None, "EXPLORING")
        if statuses.get(draft.title.casefold()) not in unsettled:
            ledger.drafts.delete([number])
