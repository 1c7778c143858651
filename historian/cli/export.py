"""Write the decisions in another form. The same history gives the same files, so it is safe to repeat."""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from historian.cli.reading import current_history
from historian.cli.screen import confirm, note
from historian.exports import adr, archive, index, index_reference
from historian.git.repository import Repository
from historian.protocols.errors import HistorianError
from historian.storage import export_marks
from historian.storage.files import locked
from historian.workspace import Workspace

_LOCK_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "format",
        choices=("index", "adr", "json", "html"),
        metavar="FORMAT",
        help="index (one page of what is in force and what failed), adr (a Markdown record "
        "for each promoted decision), json (everything, which `import` reads back) or html (a static site)",
    )
    parser.add_argument(
        "--to", type=Path, metavar="PATH", help="the file or folder; json is printed without it"
    )
    parser.add_argument(
        "--by-area", action="store_true", help="json: a file for each area, in the folder --to"
    )
    parser.add_argument(
        "--link", choices=index_reference.MEMORY_FILES, help="index: refer to it from this file"
    )


def run(options: argparse.Namespace) -> int:
    if options.by_area and not (options.format == "json" and options.to):
        raise HistorianError("--by-area goes with `export json --to FOLDER`.")
    if options.link and options.format != "index":
        raise HistorianError("--link goes with `export index`.")
    ws = Workspace.discover()
    current_history(ws)
    to = Path(os.path.normpath(options.to.absolute())) if options.to else None
    repository = ws.repository
    with locked(repository.state_dir / "export.lock", _LOCK_SECONDS):
        if options.format == "json":
            _json(ws, to, options.by_area)
        elif options.format == "index":
            _index(ws, to or _inside(repository, repository.root / index.DEFAULT_PATH), options.link)
        elif options.format == "adr":
            _adr(ws, _folder(to or _inside(repository, adr.default_folder(repository))))
        else:
            _html(ws, _folder(to or _inside(repository, repository.root / "historian-site")))
    return 0


def _json(ws: Workspace, to: Path | None, by_area: bool) -> None:
    entries = archive.entries(ws.ledger, ws.history)
    if not to:
        sys.stdout.buffer.write(archive.render(entries).encode())
        return
    files = archive.by_area(entries, _folder(to)) if by_area else {_file(to, "decisions.json"): entries}
    changed = archive.write(files)
    for path, listed in files.items():
        _print_outcome(path, path in changed, len(listed))


def _index(ws: Workspace, path: Path, link: str | None) -> None:
    path = _file(path, index.DEFAULT_PATH)
    page = index.page(index.chosen(ws.history, ws.repository.settings.confirmed_only), ws.proof_updater())
    outcome = export_marks.write(path, page.text, "index")
    if outcome == "edited":
        raise HistorianError(
            f"{_shown(path)} was written or edited by a person, so it is left alone. Delete it, or use --to."
        )
    _print_outcome(path, outcome == "written", page.listed)
    if page.left_out:
        note(f"{page.left_out:,} more did not fit. `historian review ID --promote` puts one first.")
    if page.doubted:
        ids = ", ".join(page.doubted)
        note(f"Left out, since later changes put them in doubt: {ids}. `historian review` asks about them.")
    _warn_if_ignored(ws.repository, path)
    if name := ws.repository.relative(str(path)):
        _offer_reference(ws.repository, name, link)
    elif link:
        raise HistorianError(f"The index is outside the repository, so {link} cannot refer to it.")


def _offer_reference(repository: Repository, name: str, link: str | None) -> None:
    referrers = index_reference.referrers(repository, name)
    if not (link or referrers):
        usual = next(
            (each for each in index_reference.MEMORY_FILES if (repository.root / each).exists()), "AGENTS.md"
        )
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            note(f"To have agents load it, add --link {usual}.")
        elif confirm(f"Refer to it from {usual}, so that agents load it?", default=False):
            link = usual
    if link and link not in referrers:
        index_reference.refer(repository, link, name)
        print(f"{link} now refers to it.")


def _adr(ws: Workspace, folder: Path) -> None:
    counts: Counter[str] = Counter()
    for path, outcome in adr.export(ws.repository, ws.ledger, ws.history, ws.proof_updater(), folder):
        if not counts:
            _warn_if_ignored(ws.repository, path)
        counts[outcome] += 1
        if outcome == "edited":
            note(f"Kept {_shown(path)}, which a person has edited. Delete it to have it written again.")
        elif outcome != "unchanged":
            print(f"{'Wrote' if outcome == 'written' else 'Removed'} {_shown(path)}")
    summary = ", ".join(f"{number} {outcome}" for outcome, number in sorted(counts.items()))
    print(
        f"{_shown(folder)}: {summary}" if counts else "No decision is promoted yet. See `historian promote`."
    )


def _html(ws: Workspace, folder: Path) -> None:
    from historian.view.static_site import export  # late, for start-up time

    ws.proof_updater().work_off(float("inf"))
    export(ws, folder)
    print(f"Wrote {_shown(folder / 'index.html')}")


def _warn_if_ignored(repository: Repository, path: Path) -> None:
    if rule := index_reference.ignored_by(repository, path):
        note(f"Warning: {_shown(path)} is git-ignored ({rule}), so other clones will not have it.")


def _inside(repository: Repository, path: Path) -> Path:
    """Refuses a default path that a symbolic link, perhaps a committed one, leads out of the repository."""
    if not path.resolve().is_relative_to(repository.root):
        raise HistorianError(f"{_shown(path)} leads out of the repository. Name a path with --to.")
    return path


def _file(path: Path, name: str) -> Path:
    return path / name if path.is_dir() else path


def _folder(path: Path) -> Path:
    if path.exists() and not path.is_dir():
        raise HistorianError(f"{_shown(path)} is a file, and this export needs a folder.")
    return path


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _print_outcome(path: Path, changed: bool, entries: int) -> None:
    size = f"{entries:,} {'entry' if entries == 1 else 'entries'}"
    print(f"{'Wrote' if changed else 'Unchanged:'} {_shown(path)} ({size})")
