"""Shows what waits for `review`, asks for a verdict on each, and carries that out."""

from collections.abc import Iterator
from typing import Any

from historian.agents.open_questions import still_open
from historian.cli import entry_rows
from historian.cli.review_items import Item
from historian.cli.screen import Row, print_rows
from historian.entries.review_undo import UndoableWriter
from historian.entries.writer import Writer
from historian.protocols.entry import NO_REASON, Promotion, Record
from historian.protocols.errors import HistorianError
from historian.protocols.model import explaining, shorten
from historian.protocols.tools import Correction
from historian.storage.drafts import Draft


def walk(writer: UndoableWriter, items: list[Item]) -> None:
    for number, item in enumerate(items, 1):
        print(f"── {number} of {len(items)} " + "─" * 30)
        show(item)
        choice = _choose(item)
        if choice == "q":
            return
        writer.start_review()  # so that `--undo` takes back one answer
        try:
            if choice == "d":
                print(f"Dropped {writer.drop(item.reference)}.")
            elif choice == "r":
                print(f"Retired {writer.retire(item.reference).id}.")
            elif choice != "s":
                reference = confirm(writer, item, _ask(item, everything=choice == "c"))
                if choice == "p":
                    override(writer, reference, True, "")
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
    content = item.content
    answers: dict[str, Any] = {}
    if everything or (isinstance(item.subject, Draft) and not item.is_mined):
        answers["title"] = input("Title (Enter keeps it): ")
    if everything or not (content.reason or content.status == "EXPLORING" or item.doubt):
        question = "What went wrong" if content.status == "BACKTRACKED" else "Why"
        opening = (
            f"{question} (Enter keeps it)"
            if content.reason
            else f"It has no reason yet. {question} (Enter for none)"
        )
        answers["why"] = input(f"{opening}: ")
    if everything:
        answers["not_rejected"] = [each.name for each in content.alternatives if not _was_rejected(each.name)]
    return answers


def _was_rejected(name: str) -> bool:
    return not input(f"Was “{name}” rejected? [Y/n] ").strip().lower().startswith("n")


def confirm(writer: Writer, item: Item, changes: dict[str, Any]) -> str:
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


def override(writer: Writer, reference: str, promoted: bool, reason: str) -> None:
    verdict = Promotion(promoted=promoted, reason=shorten(reason, 500) or "the user said so", by="user")
    entry = writer.set_verdict(reference, verdict)
    print(f"{entry.id} is {'promoted' if promoted else 'not promoted'}.")


def show(item: Item) -> None:
    if isinstance(item.subject, Record):
        print_rows(entry_rows.full(item.subject, entry_rows.Related()))
    elif item.is_mined:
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
