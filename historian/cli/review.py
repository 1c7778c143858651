"""Confirm, correct or drop pending entries and drafts, give the reasons that are missing, and say whether
a decision still stands when the code has left it.

On a terminal it goes through them one by one. Otherwise it lists them. The flags act on those that you
name, or on all that the filters pick. Your correction also confirms, so a corrected draft becomes an entry.

  historian review AUTH-001 --why "The redirect never reached the app."
  historian review --drafts --until 2023 --drop
  historian review --undo
"""

import argparse
import sys
from typing import Any

from historian.cli import filters, review_items
from historian.cli.review_items import FILTERS, Item
from historian.cli.review_steps import confirm, override, show, walk
from historian.cli.screen import note
from historian.entries import working_log
from historian.entries.review_undo import UndoableWriter
from historian.protocols.entry import STATUSES
from historian.protocols.errors import HistorianError
from historian.protocols.model import shorten
from historian.storage.drafts import Draft
from historian.workspace import Workspace

_FIELDS = (
    *("why", "title", "decided", "status", "replacement", "not_rejected"),
    *("context", "lessons", "current_thinking", "open_questions"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="entries, or drafts such as draft:3")
    verdict = parser.add_mutually_exclusive_group()
    verdict.add_argument(
        "--confirm",
        action="store_true",
        help="it is right; alone, this confirms all pending entries but no draft",
    )
    verdict.add_argument("--drop", action="store_true", help="discard it")
    verdict.add_argument(
        "--undo", action="store_true", help="take back the last review or edit; repeat it to go further back"
    )
    parser.add_argument("--why", metavar="TEXT", help="correct the reason, or what went wrong")
    parser.add_argument("--title", metavar="TEXT", help="correct the title")
    parser.add_argument("--decided", metavar="TEXT", help="correct what was decided")
    parser.add_argument(
        "--status", type=str.upper, choices=STATUSES, help="correct the status; with no ID, a filter"
    )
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

    group = parser.add_argument_group("filters, in place of IDs")
    kind = group.add_mutually_exclusive_group()
    kind.add_argument("--drafts", action="store_true", help="only drafts")
    kind.add_argument("--pending", action="store_true", help="only entries")
    group.add_argument("--match", metavar="TEXT", help="only those that hold all these words")
    filters.add_arguments(group)


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    writer = UndoableWriter.like(workspace.writer("user"))
    changes = _changes(options)
    filtered = _is_filtered(options)
    _check(options, changes, filtered)
    if options.undo:
        return _undo(writer)
    working_log.read_back(workspace.repository, workspace.ledger)
    workspace.history.refresh()
    items = review_items.named(workspace, options.ids) if options.ids else review_items.waiting(workspace)
    if filtered:
        items = review_items.matching(workspace, items, options)
    about_the_past = workspace.ledger.past_keys()
    if not items:
        print("Nothing that waits for review matches." if filtered else "Nothing is waiting for review.")
    elif options.drop or options.confirm or changes or options.promote is not None:
        _act(workspace, writer, items, options, changes)
    elif sys.stdin.isatty() and sys.stdout.isatty():
        walk(writer, items)
    else:
        for item in items:
            show(item)
        print("Act on one with `historian review ID` and --confirm, --drop or --why TEXT.")
        if filtered:
            print("With the same filters, --confirm or --drop acts on all of these.")
    if workspace.ledger.past_keys() - about_the_past:
        note("Entries about the past stay out of your usual commits. `historian commit` commits them.")
    return 0


def _changes(options: argparse.Namespace) -> dict[str, Any]:
    changes = {name: getattr(options, name) for name in _FIELDS if getattr(options, name)}
    if options.answer is not None or options.close is not None:
        changes["answers"] = [{"question": options.close or "", "answer": options.answer or ""}]
    if not options.ids:
        changes.pop("status", None)  # it is a filter then
    return changes


def _is_filtered(options: argparse.Namespace) -> bool:
    given = (name for name in FILTERS if str(getattr(options, name) or "").strip())
    return any(name != "status" or not options.ids for name in given)


def _check(options: argparse.Namespace, changes: dict[str, Any], filtered: bool) -> None:
    acts = changes or options.promote is not None
    if options.undo and (options.ids or acts or filtered):
        raise HistorianError("--undo takes back the last review as a whole, so it goes alone.")
    if options.ids and filtered:
        raise HistorianError("Name the entries or give filters, not both.")
    if options.drop and acts:
        raise HistorianError("An entry can be dropped or corrected, not both.")
    if options.because and options.promote is None:
        raise HistorianError("--because goes with --promote or --no-promote. --why corrects the reason.")
    if not options.ids and acts:
        raise HistorianError("Name the entry, as in `historian review AUTH-001`.")
    if options.drop and not (options.ids or filtered):
        raise HistorianError(
            "Name the entry, as in `historian review AUTH-001`, or give a filter such as --drafts."
        )
    if changes and len(options.ids) > 1:
        raise HistorianError("A correction is for one entry. Name only that one.")


def _act(
    workspace: Workspace,
    writer: UndoableWriter,
    items: list[Item],
    options: argparse.Namespace,
    changes: dict[str, Any],
) -> None:
    chosen = items if options.ids else [item for item in items if _goes_with_the_rest(item, options)]
    for item in chosen:
        reference = item.reference
        if options.drop:
            print(f"Dropped {writer.drop(reference)}{_title(item, options)}")
        elif options.confirm or isinstance(item.subject, Draft):
            reference = confirm(writer, item, changes)
        elif changes:  # from the coding agent's shell, a correction is not the user's word
            corrector = UndoableWriter.like(workspace.command_writer())
            corrector.review = writer.review
            reference = confirm(corrector, item, changes)
        if options.promote is not None:
            override(writer, reference, options.promote, options.because)
    if chosen and not options.ids:
        note(
            f"`historian review --undo` takes back {'this' if len(chosen) == 1 else f'these {len(chosen)}'}."
        )
    if left := [item.name for item in items if item not in chosen]:
        flag = "--drop" if options.drop else "--confirm"
        print(
            f"{len(left)} still waiting, to be decided by name: `historian review {left[0]} {flag}`. "
            "`historian review` shows them."
        )


def _goes_with_the_rest(item: Item, options: argparse.Namespace) -> bool:
    """Stranded entries and those that the code puts in doubt must be named. Drafts need a filter."""
    return not (item.note or item.doubt) and (_is_filtered(options) or not isinstance(item.subject, Draft))


def _title(item: Item, options: argparse.Namespace) -> str:
    """Who names an entry knows what it is."""
    return "." if options.ids else f": {shorten(item.content.title, 100)}"


def _undo(writer: UndoableWriter) -> int:
    restored, kept = writer.undo()
    if restored:
        print(f"Undone. As before the review: {', '.join(restored)}.")
    elif not kept:
        print("There is no review to undo on this branch.")
    for reason in kept:
        note(reason)
    return int(bool(kept))
