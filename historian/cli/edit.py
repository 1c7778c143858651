"""Open an entry in your editor, and store what you change as a new revision.

The editor is $VISUAL, or $EDITOR, or else git's. Earlier revisions stay, and `historian show` lists them.
For an imported ADR it opens the document itself.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from historian.cli.screen import confirm, note
from historian.entries.typed_changes import TypedChanges
from historian.git.repository import Repository
from historian.protocols.entry import STATUSES, Entry
from historian.protocols.errors import HistorianError
from historian.protocols.log_format import render_visible
from historian.protocols.model import decode_file
from historian.workspace import Workspace

_ADVICE = f"<!-- Change any text, then save and close. Statuses: {', '.join(STATUSES)}. -->"
_ADVICE_LINE = re.compile(r"<!--\sChange\sany\stext.*?-->")
_NOT_WAITING_SECONDS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a pending or committed entry, as in AUTH-001")


def run(options: argparse.Namespace) -> int:
    if options.id.startswith("draft:"):
        raise HistorianError(
            f"A draft is no entry yet. `historian review {options.id} --confirm` makes it one."
        )
    workspace = Workspace.discover()
    writer, repository = TypedChanges.like(workspace.command_writer()), workspace.repository
    record, editor = writer.current(options.id), _editor(repository)
    shown = record.entry
    if record.state == "external":
        note(f"{shown.id} is read from {shown.source}, so that is opened.")
        _open(editor, repository.root / shown.source)
        return 0
    path = Path(tempfile.mkdtemp(prefix="historian-"), f"{shown.id.replace(':', '-')}.md")
    original = f"{_ADVICE}\n\n{render_visible(shown)}\n".encode()
    path.write_bytes(original)
    began = time.monotonic()
    try:
        entry = _edit(writer, shown, editor, path)
    except BaseException:
        if path.is_file() and path.read_bytes() != original:
            note(f"Nothing was stored. Your text is kept in {path}.")
        else:
            shutil.rmtree(path.parent)
        raise
    shutil.rmtree(path.parent)
    if not entry:
        print(f"{shown.id} is unchanged.")
        if time.monotonic() - began < _NOT_WAITING_SECONDS:
            note("If your editor is still open, have it wait, as in EDITOR='code --wait'.")
        return 0
    print(f"Stored a new revision of {entry.id}: {entry.title}")
    if record.state == "committed":
        note("It is pending until your next commit, or `historian commit`.")
    return 0


def _edit(writer: TypedChanges, shown: Entry, editor: str, path: Path) -> Entry | None:
    while True:
        _open(editor, path)
        try:
            if (text := decode_file(path.read_bytes())) is None:
                raise HistorianError("The text cannot be read. Save it as UTF-8.")
            text = _ADVICE_LINE.sub("", text, count=1)
            return writer.store(shown, text) if text.strip() else None
        except HistorianError as error:
            if not (sys.stdin.isatty() and sys.stderr.isatty()):
                raise
            if not confirm(f"{error}\nEdit it again?", default=True):
                raise HistorianError(f"{shown.id} is unchanged.") from None


def _editor(repository: Repository) -> str:
    if editor := repository.env.get("VISUAL") or repository.env.get("EDITOR"):
        return editor
    # Without a terminal, git's default editor would wait for keys that never come.
    if sys.stdin.isatty() and (editor := repository.git("var", "GIT_EDITOR", check=False)):
        return editor
    raise HistorianError("Set $EDITOR. Without one, use `historian review ID` with --why, --title and so on.")


def _open(editor: str, path: Path) -> None:
    """Through a shell, as git does, since the setting may hold options."""
    if code := subprocess.run(["sh", "-c", f'{editor} "$@"', editor, path]).returncode:
        raise HistorianError(f"The editor ({editor}) ended with status {code}.")
