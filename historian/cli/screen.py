"""Prints rows of styled text: wrapped and in colour on a terminal, plain in a pipe.

Text is never read as markup, and control characters are taken out of it. `rich` is slow to load,
so it is imported only for a terminal.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from historian.protocols.model import clean_text

MAX_WIDTH = 110
STRUCK = "strike"

Span = tuple[str, str]  # text, and the name of a style


class Row(NamedTuple):
    """`lead` is printed once. `text` wraps, and its further lines are indented by the lead's width."""

    lead: Sequence[Span] = ()
    text: Sequence[Span] = ()


def print_rows(rows: Iterable[Row], page: bool = False) -> None:
    if not sys.stdout.isatty():
        sys.stdout.write("".join(map(_plain, rows)))
        return
    text, height = _styled(rows)
    if not (page and text.count("\n") >= height and _page(text)):
        sys.stdout.write(text)


def note(text: str) -> None:
    """Prints to standard error, so that it stays out of piped output."""
    if text:
        sys.stdout.flush()  # or it would come first where both go to one file
        print(clean_text(text), file=sys.stderr)


def confirm(question: str, default: bool) -> bool:
    """Off a terminal there is nobody to ask, and the answer is yes."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return True
    print(f"{question} [{'Y/n' if default else 'y/N'}] ", end="", file=sys.stderr, flush=True)
    answer = input().strip().lower()
    return answer in ("y", "yes") if answer else default


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal. Yields the function to call with how much is done."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Output scrolls above the bar, unless it is going to a file or a pipe.
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)


def _safe(text: str) -> str:
    if text.isprintable():
        return text
    return clean_text(f".{text}.")[1:-1].expandtabs(4)  # the dots keep its padding from being trimmed


def _plain(row: Row) -> str:
    spans = (*row.lead, *row.text)
    line = "".join([f"~~{text}~~" if STRUCK in style else text for text, style in spans])
    if line.isprintable():
        return f"{line.rstrip()}\n"
    lead = "".join([_safe(text) for text, _ in row.lead])
    body = "".join([f"~~{_safe(text)}~~" if STRUCK in style else _safe(text) for text, style in row.text])
    if "\n" in body:
        body = "\n".join(f"{' ' * len(lead)}{line}".rstrip() for line in body.split("\n")).lstrip()
    return f"{lead}{body}".rstrip() + "\n"


def _styled(rows: Iterable[Row]) -> tuple[str, int]:
    from rich.console import Console
    from rich.text import Text

    console = Console()
    width, lines = min(console.width, MAX_WIDTH), []
    for row in rows:
        lead, body = (Text.assemble(*((_safe(text), style) for text, style in spans)) for spans in row)
        if width - lead.cell_len < 20:  # too narrow to indent the text
            lead, body = Text(), lead + body
        for line in body.wrap(console, width - lead.cell_len):
            line.rstrip()
            lines.append(lead + line)
            lead = Text(" " * lead.cell_len)
    with console.capture() as capture:
        if lines:
            console.print(Text("\n").join(lines), soft_wrap=True)
    return capture.get(), console.height


def _page(text: str) -> bool:
    """False if the pager cannot be run."""
    # Ctrl-C is the pager's to handle. Ending it from here would leave the terminal in raw mode.
    on_interrupt = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        done = subprocess.run(
            os.environ.get("PAGER", "less") or "cat",
            shell=True,
            input=text.encode(sys.stdout.encoding, errors="replace"),
            env={**os.environ, "LESS": f"{os.environ.get('LESS', '-FX')} -R"},
            stderr=subprocess.DEVNULL,
        )
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
    return done.returncode not in (126, 127)
