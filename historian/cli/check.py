"""Name each dead end or broken constraint that a range of commits brings back. Exits 1 if there is one."""

import argparse
import os
import shlex
from typing import Any

from historian.advice import check, feedback, wording
from historian.advice.evidence import Evidence
from historian.agents.rules.dead_ends import dead_ends
from historian.cli import reading
from historian.cli.screen import note
from historian.protocols.entry import NO_REASON
from historian.protocols.model import clean_line, counted, shorten
from historian.search.copies import unique_name
from historian.wiring import git_setup
from historian.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "range",
        metavar="RANGE",
        help="as in main..HEAD; COMMIT^! for one commit; a name alone adds uncommitted work",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one array of findings")
    form.add_argument(
        "--github", action="store_true", help="print annotations; the default in GitHub Actions"
    )


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    span = check.span_of(workspace.repository, options.range)
    history = reading.current_history(workspace)
    findings, files = check.run(workspace.repository, history, span)
    namesakes = history.namesakes()
    named = [(unique_name(e.record.entry.id, e.end.key, namesakes), e) for e in findings]
    if options.json:
        reading.print_json(list(map(_as_json, findings)))
    elif options.github or os.environ.get("GITHUB_ACTIONS") == "true":
        print(*(_annotation(*each) for each in named), sep="\n", end="\n" * bool(named))
    else:
        print(*(_line(*each) for each in named), sep="\n", end="\n" * bool(named))
    if named:
        feedback.remember(workspace.advisor.told, "check", findings[:1])
        note(_what_to_do(*named[0], git_setup.is_installed(workspace.repository)))
    elif not options.json:
        note(f"No dead end comes back in {counted(files, 'changed file')}.")
    return int(bool(findings))


def _what_to_do(id_: str, found: Evidence, is_wired: bool) -> str:
    has_others = len({end.name for end in dead_ends(found.record.entry)}) > 1
    retry = shlex.join([id_, *[found.end.name] * has_others])
    dismiss = shlex.join([id_, clean_line(found.name or found.path)])
    return (
        f"\nIf it is deliberate: historian retry {retry} --why REASON\n"
        f"If it is irrelevant: historian dismiss {dismiss}\n"
        f"Then commit that:    {'' if is_wired else 'historian init && '}historian commit"
    )


def _line(id_: str, found: Evidence) -> str:
    where = f" (commit {found.record.commit[:7]})" if found.record.commit else ""
    verdict = {"backtracked": "abandoned", "rejected": "rejected", "constraint": "has the constraint"}[
        found.end.kind
    ]
    return (
        f"{clean_line(found.path)}:{found.line}: {id_}{where} {verdict}"
        f" {wording.quoted(found.end.name, 160)}."
        f" {wording.sign(found)} Reason: {shorten(wording.reason_for(found), 400) or NO_REASON}"
    )


def _annotation(id_: str, found: Evidence) -> str:
    def escaped(text: str, marks: str) -> str:
        return "".join(f"%{ord(each):02X}" if each in f"%\r\n{marks}" else each for each in text)

    place = f"file={escaped(found.path, ':,')},line={found.line},title={escaped(f'Ruled out by {id_}', ':,')}"
    return f"::error {place}::{escaped(_line(id_, found), '')}"


def _as_json(found: Evidence) -> dict[str, Any]:
    entry, end = found.record.entry, found.end
    return {
        "file": found.path,
        "line": found.line,
        "id": entry.id,
        "key": entry.key,
        "title": entry.title,
        "commit": found.record.commit,
        "kind": end.kind,
        "ruled_out": end.name,
        "reason": wording.reason_for(found),
        "evidence": found.kind,
        "subject": found.subject,
    }
