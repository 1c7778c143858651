"""Record a decision. It is stored, and in the log, when the command returns."""

import argparse
from pathlib import Path
from typing import get_args

from historian.agents.rules.menus import sides_of
from historian.cli.screen import note
from historian.protocols.entry import STATUSES, DecisionType, normalise_area
from historian.protocols.errors import HistorianError
from historian.protocols.model import explaining
from historian.protocols.tools import RecordArguments
from historian.workspace import Workspace, read_only

_VERBS = {"new": "Recorded", "supersede": "Recorded", "update": "Updated", "unchanged": "Already recorded as"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def repeatable(flag: str, metavar: str, help: str) -> None:
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=f"{help}; repeatable")

    parser.add_argument("title", help="the choice, or for BACKTRACKED what was abandoned")
    parser.add_argument("--area", default="", help="the id's prefix, such as AUTH; guessed if left out")
    parser.add_argument("--why", default="", metavar="TEXT", help="the reason, or what went wrong")
    parser.add_argument("--status", type=str.upper, choices=STATUSES, help="ACTIVE if left out")
    parser.add_argument("--question", default="", metavar="TEXT", help="what had to be settled")
    parser.add_argument("--context", default="", metavar="TEXT", help="the problem that raised it")
    parser.add_argument(
        "--decided", default="", metavar="TEXT", help="the choice in more words than the title"
    )
    repeatable("--rejected", "'NAME: REASON'", "an option that lost")
    repeatable(
        "--option",
        "'NAME: DETAIL'",
        "with EXPLORING, an open option; DETAIL may end in `Pros: ... Cons: ...`",
    )
    parser.add_argument("--thinking", default="", metavar="TEXT", help="with EXPLORING, the leaning so far")
    parser.add_argument(
        "--waiting-on", default="", metavar="TEXT", help="with EXPLORING, what would settle it"
    )
    parser.add_argument(
        "--replacement", default="", metavar="TEXT", help="with BACKTRACKED, what took its place"
    )
    parser.add_argument(
        "--part", action="store_true", help="with BACKTRACKED, the rest of the entry in --updates stands"
    )
    repeatable("--lesson", "TEXT", "what was learned")
    repeatable("--open-question", "TEXT", "a question that is left for later")
    parser.add_argument("--updates", default="", metavar="ID", help="revise this entry instead of adding one")
    parser.add_argument("--supersedes", default="", metavar="ID", help="the decision that this one replaces")
    parser.add_argument("--type", choices=get_args(DecisionType))
    repeatable("--tag", "TAG", "a topic")
    repeatable("--file", "PATH", "a file that it is about")
    repeatable("--constraint", "TEXT", "a rule that later work must keep")
    parser.add_argument(
        "--global",
        dest="personal",
        action="store_true",
        help="for all your repositories, and never committed",
    )


def run(options: argparse.Namespace) -> int:
    arguments = _arguments(options)
    if options.personal:
        entry = Workspace.discover().command_writer().record_personal(arguments)
        print(f"Recorded {entry.id}: {entry.title}")
        return 0
    with read_only.recording() as kept_where:
        workspace = Workspace.discover()
        writer = workspace.command_writer()
        action, entry, linked = writer.record(arguments)
        advice = writer.advice_on(entry) if action == "new" else ""
    print(f"{_VERBS[action]} {entry.id} ({entry.status}): {entry.title}")
    if linked:
        print(f"{'It supersedes' if action == 'supersede' else 'Replaced by'} {linked.id}: {linked.title}")
    note(advice)
    note(kept_where)
    if writer.log_problem:
        note(f"It is kept, but the log cannot be read until it is mended. {writer.log_problem}")
    for path in arguments.files:
        if workspace.repository.relative(path) is None:
            note(f"{path} is outside the repository, so the entry does not name it.")
    if not entry.reason and entry.status != "EXPLORING":
        note(f"It has no reason yet: historian review {entry.id} --why TEXT")
    return 0


def _arguments(options: argparse.Namespace) -> RecordArguments:
    if not options.title.strip():
        raise HistorianError("A decision needs a title.")
    if options.area and not normalise_area(options.area):
        raise HistorianError("--area needs a letter from A to Z, as it begins the entry's id.")
    if (options.replacement or options.part) and options.status != "BACKTRACKED":
        flag = "--part" if options.part else "--replacement"
        raise HistorianError(f"{flag} goes with --status BACKTRACKED. Nothing was recorded.")
    exploring = options.status == "EXPLORING"
    plain = "title area why status question context decided replacement part updates supersedes type"
    given = {name: getattr(options, name) for name in plain.split()}
    fields = {name: value for name, value in given.items() if value is not None} | {
        "lessons": "\n".join(options.lesson),
        "open_questions": options.open_question,
        "current_thinking": options.thinking,
        "rejected": [{"name": name, "reason": reason} for name, reason in map(_pair, options.rejected)],
        "options": [{"name": name, **sides_of(rest)} for name, rest in map(_pair, options.option)],
        "waiting_on": options.waiting_on or ("A decision" if exploring else ""),
        "tags": options.tag,
        "files": [str(Path(path).absolute()) for path in options.file],
        "constraints": options.constraint,
    }
    with explaining():
        return RecordArguments.model_validate(fields)


def _pair(text: str) -> tuple[str, str]:
    """Splits at the first colon and space, so that `std::map: too slow` and URLs survive."""
    name, _, rest = text.partition(": ")
    return name, rest
