"""Confirm, correct or drop pending entries and drafts, give the reasons that are missing, and say whether
a decision still stands when the code has left it.

On a terminal it goes through them one by one. Otherwise it lists them, and the flags act on those named.
Your correction also confirms, so a corrected draft becomes an entry.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from historian.agents.open_questions import still_open
from historian.cli import entry_rows
from historian.cli.screen import Row, print_rows
from historian.commits import pending
from historian.entries import working_log
from historian.entries.writer import Writer
from historian.mining.drafting import ORIGIN, draft_recent
from historian.protocols.entry import NO_REASON, STATUSES, Promotion, Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import explaining, shorten
from historian.protocols.tools import Correction
from historian.storage.drafts import Draft
from historian.verify import proof
from historian.verify.proof import Proof
from historian.workspace import Workspace

_FIELDS = (
    *("why", "title", "decided", "status", "replacement", "not_rejected"),
    *("context", "lessons", "current_thinking", "open_questions"),
)
_CHECKING_SECONDS = 2


class Item(NamedTuple):
    name: str
    reference: str
    subject: Record | Draft
    note: str = ""
    doubt: Proof | None = None  # set if the code deviates from it, or it is stale


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="entries, or drafts such as draft:3")
    verdict = parser.add_mutually_exclusive_group()
    verdict.add_argument(
        "--confirm",
        action="store_true",
        help="it is right; with no ID, all pending entries are, but no drafts",
    )
    verdict.add_argument(
        "--drop", action="store_true", help="discard it; `restore` brings back an entry, but not a draft"
    )
    parser.add_argument("--why", metavar="TEXT", help="correct the reason, or what went wrong")
    parser.add_argument("--title", metavar="TEXT", help="correct the title")
    parser.add_argument("--decided", metavar="TEXT", help="correct what was decided")
    parser.add_argument("--status", type=str.upper, choices=STATUSES, help="correct the status")
    parser.add_argument("--replacement", metavar="TEXT", help="what took an abandoned approach's place")
    parser.add_argument(
        "--not-rejected", action="append", metavar="NAME", help="remove a rejected option; repeatable"
    )
    parser.add_argument("--context", metavar="TEXT", help="correct the context")
    parser.add_argument("--lesson", dest="lessons", metavar="TEXT", help="correct what was learned")
    parser.add_argument("--thinking", dest="current_thinking", metavar="TEXT", help="correct the leaning")

    questions = parser.add_argument_group("open questions")
    questions.add_argument(
        "--open-question", dest="open_questions", action="append", metavar="TEXT", help="add one; repeatable"
    )
    questions.add_argument("--answer", metavar="TEXT", help="answer one, which closes it")
    questions.add_argument(
        "--close",
        nargs="?",
        const="",
        metavar="WHICH",
        help="the one to close, by its number or some of its words; needed only if several are open",
    )

    gate = parser.add_argument_group("overriding `historian promote`")
    gate.add_argument("--promote", action=argparse.BooleanOptionalAction, help="whether it is one that lasts")
    gate.add_argument("--because", default="", metavar="TEXT", help="why it does, or does not")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    writer = workspace.writer("user")
    changes = {name: getattr(options, name) for name in _FIELDS if getattr(options, name)}
    if options.answer is not None or options.close is not None:
        changes["answers"] = [{"question": options.close or "", "answer": options.answer or ""}]
    acts = changes or options.promote is not None
    if options.drop and acts:
        raise HistorianError("An entry can be dropped or corrected, not both.")
    if options.because and options.promote is None:
        raise HistorianError("--because goes with --promote or --no-promote. --why corrects the reason.")
    if not options.ids and (options.drop or acts):
        raise HistorianError("Name the entry, as in `historian review AUTH-001`.")
    if changes and len(options.ids) > 1:
        raise HistorianError("A correction is for one entry. Name only that one.")
    working_log.read_back(workspace.repository, workspace.ledger)
    workspace.history.refresh()
    items = _named(workspace, options.ids) if options.ids else _waiting(workspace)
    if options.drop:
        for item in items:
            print(f"Dropped {writer.drop(item.reference)}.")
    elif options.ids and (options.confirm or acts):
        for item in items:
            reference = item.reference
            if options.confirm or isinstance(item.subject, Draft):
                reference = _confirm(writer, item, changes)
            elif changes:  # from the coding agent's shell, a correction is not the user's word
                reference = _confirm(workspace.command_writer(), item, changes)
            if options.promote is not None:
                _override(writer, reference, options.promote, options.because)
    elif not items:
        print("Nothing is waiting for review.")
    elif options.confirm:
        _confirm_pending(writer, items)
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _walk(writer, items)
    else:
        for item in items:
            _show(item)
        print("Act on one with `historian review ID` and --confirm, --drop or --why TEXT.")
    return 0


def _confirm_pending(writer: Writer, items: list[Item]) -> None:
    """Drafts, stranded entries and those that the code puts in doubt must be confirmed by name."""
    plain = [item for item in items if isinstance(item.subject, Record) and not (item.note or item.doubt)]
    for item in plain:
        _confirm(writer, item, {})
    if left := [item.name for item in items if item not in plain]:
        print(
            f"{len(left)} still waiting, to be confirmed by name: `historian review {left[0]} --confirm`. "
            "`historian review` shows them."
        )


def _named(workspace: Workspace, names: list[str]) -> list[Item]:
    """All are looked up before any is changed."""
    drafts, items = {item.name: item for item in _drafts(workspace)}, []
    for name in names:
        if name in drafts:
            items.append(drafts[name])
        elif name.startswith("draft:"):
            raise HistorianError(f"There is no {shorten(name, 40)}. `historian review` lists the drafts.")
        else:
            record = workspace.history.get(name)
            workspace.proof_updater().current(record)
            items.append(_item(workspace, record))
    return list({item.reference: item for item in items}.values())


def _drafts(workspace: Workspace) -> list[Item]:
    """Those from sessions in the order that they were found, and then the mined ones, the best first."""
    drafts = sorted(
        workspace.ledger.drafts.waiting(),
        key=lambda draft: math.inf if draft.proposal.origin == ORIGIN else draft.number,
    )
    return [Item(draft.name, draft.name, draft) for draft in drafts]


def _waiting(workspace: Workspace) -> list[Item]:
    repository, ledger, history = workspace.repository, workspace.ledger, workspace.history
    draft_recent(repository, ledger, history)  # the sidecar does this, but a commit does not start it
    workspace.proof_updater().work_off(_CHECKING_SECONDS)
    items = [_item(workspace, each.record) for each in proof.questioned_entries(history, workspace.proofs)]
    for entry in pending.here(repository, ledger):
        if not entry.confirmed:
            items.append(_item(workspace, Record(entry=entry, state="pending")))
    for stored in pending.stranded(repository, ledger):
        items.append(_item(workspace, Record(entry=stored.entry, state="pending"), pending.STRANDED))
    return [*{item.reference: item for item in items}.values(), *_drafts(workspace)]


def _item(workspace: Workspace, record: Record, note: str = "") -> Item:
    proof = workspace.proofs.of(record)
    return Item(record.entry.id, record.entry.key, record, note, proof if proof and proof.finding else None)


def _walk(writer: Writer, items: list[Item]) -> None:
    for number, item in enumerate(items, 1):
        print(f"── {number} of {len(items)} " + "─" * 30)
        _show(item)
        choice = _choose(item)
        if choice == "q":
            return
        try:
            if choice == "d":
                print(f"Dropped {writer.drop(item.reference)}.")
            elif choice == "r":
                print(f"Retired {writer.retire(item.reference).id}.")
            elif choice != "s":
                reference = _confirm(writer, item, _ask(item, everything=choice == "c"))
                if choice == "p":
                    _override(writer, reference, True, "")
        except HistorianError as error:
            print(f"Not changed: {error}")
        print()


def _choose(item: Item) -> str:
    offered = {"y": "right", "p": "right, and promote", "c": "correct", "d": "drop"}
    if item.doubt:
        offered = {"y": "it stands", "r": "retire it"}
    offered |= {"s": "skip", "q": "quit"}
    keys = "  ".join(f"[{key}] {meaning}" for key, meaning in offered.items())
    while (choice := input(f"{keys} > ").strip().lower()[:1] or "s") not in offered:
        print(f"Type one of {', '.join(offered)}. Enter skips.")
    return choice


def _ask(item: Item, everything: bool) -> dict[str, Any]:
    """A title that is only a quote from a session, and a missing reason, are always asked about."""
    content = item.subject.proposal if isinstance(item.subject, Draft) else item.subject.entry
    answers: dict[str, Any] = {}
    if everything or (isinstance(item.subject, Draft) and not _is_mined(item)):
        answers["title"] = input("Title (Enter keeps it): ")
    if everything or not (content.reason or content.status == "EXPLORING" or item.doubt):
        question = "What went wrong" if content.status == "BACKTRACKED" else "Why"
        answers["why"] = input(f"{question} (Enter {'keeps it' if content.reason else 'leaves it open'}): ")
    if everything:
        answers["not_rejected"] = [each.name for each in content.alternatives if not _was_rejected(each.name)]
    return answers


def _was_rejected(name: str) -> bool:
    return not input(f"Was “{name}” rejected? [Y/n] ").strip().lower().startswith("n")


def _confirm(writer: Writer, item: Item, changes: dict[str, Any]) -> str:
    """Returns the entry's key. A draft gets one by being confirmed."""
    with explaining():
        correction = Correction.model_validate(changes)
    if item.doubt and not any(changes.values()):
        print(f"{writer.uphold(item.reference, item.doubt.finding).id} stands, despite the code.")
        return item.reference
    entry = writer.correct(item.reference, correction)
    done = "Corrected and confirmed" if any(changes.values()) else "Confirmed"
    done = done if entry.confirmed else "Corrected"
    was = f"{item.name} as " if isinstance(item.subject, Draft) else ""
    print(f"{done} {was}{entry.id}: {entry.title}")
    if correction.answers:
        print(f"The question is closed. {still_open(entry)}")
    return entry.key


def _override(writer: Writer, reference: str, promoted: bool, reason: str) -> None:
    verdict = Promotion(promoted=promoted, reason=shorten(reason, 500) or "the user said so", by="user")
    entry = writer.set_verdict(reference, verdict)
    print(f"{entry.id} is {'promoted' if promoted else 'not promoted'}.")


def _is_mined(item: Item) -> bool:
    return isinstance(item.subject, Draft) and item.subject.proposal.origin == ORIGIN


def _show(item: Item) -> None:
    if isinstance(item.subject, Record):
        print_rows(entry_rows.full(item.subject, entry_rows.Related()))
    elif _is_mined(item):
        print_rows(_mined_rows(item.subject))
    else:
        proposal = item.subject.proposal
        line = proposal.turn.partition("+")[0] if proposal.source else ""
        where = ":".join(filter(None, [proposal.source, line]))
        print(f"{item.name}  possibly {proposal.status}  {where}".rstrip())
        print(proposal.title)
        print("".join(f"  > {quote}\n" for quote in proposal.quotes), end="")
    if item.doubt:
        print(f"{'Stale:' if item.doubt.stale else item.doubt.mark} {item.doubt.summary}.")
        print(f"Does it still stand? If not, retire it, or record what `--supersedes {item.name}`.")
    print(f"{item.note}\n" if item.note else "")


def _mined_rows(draft: Draft) -> Iterator[Row]:
    proposal = draft.proposal
    yield Row(
        [(f"{draft.name}  ", "bold"), (f"possibly {proposal.status}  ", "dim")], [(proposal.title, "bold")]
    )
    yield from entry_rows.field("Went wrong" if proposal.went_wrong else "Why", proposal.reason or NO_REASON)
    yield from entry_rows.field("Rejected", "; ".join(each.name for each in proposal.alternatives))
    context = shorten(proposal.context, 500)
    yield from entry_rows.field("Context", "" if context.rstrip("…") in proposal.reason else context)
    yield from entry_rows.field("Files", shorten(", ".join(proposal.files), 200))
    yield entry_rows.labelled(
        "Commit", (proposal.describes[:7], "yellow"), (f"  {' '.join(proposal.quotes)}", "dim")
    )
