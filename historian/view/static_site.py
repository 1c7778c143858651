"""The view as static files: read-only, and without transcripts, drafts, or personal and team entries."""

import json
from pathlib import Path

from historian.protocols.errors import HistorianError
from historian.storage.files import write_atomically
from historian.view import bundle, facets, git_links, pages
from historian.view.catalogue import Catalogue
from historian.workspace import Workspace

_OURS = b'<meta name="generator" content="Historian">'


def export(workspace: Workspace, folder: Path) -> list[Path]:
    """Write the site into `folder`, over an earlier one. Returns its files, `index.html` first."""
    index = folder / bundle.PAGE
    if index.exists() and _OURS not in index.read_bytes():
        raise HistorianError(f"{index} was not written by Historian, so it is kept. Name another folder.")
    workspace.history.refresh()
    catalogue = Catalogue(workspace, public=True)
    catalogue.update()
    rows = catalogue.rows
    listing = {
        "texts": catalogue.texts(),  # first, since the overview counts open questions only after this
        "overview": pages.overview(catalogue),
        "cards": catalogue.cards(rows),
        "facets": {f: [facets.values(f, row, catalogue.entry(row)) for row in rows] for f in facets.FACETS},
        "threads": pages.outline(catalogue, catalogue.threads()),
    }
    details = [(row.ref, pages.entry_page(catalogue, row, public=True)) for row in rows]
    files = bundle.files("exported") | {
        f"{bundle.FOLDER}/listing.js": _script("LISTING", listing),
        f"{bundle.FOLDER}/details.js": _script("DETAILS", details),
        f"{bundle.FOLDER}/links.js": _script("LINKS", git_links.for_export(catalogue)),
    }
    for name in files:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise HistorianError(f"{folder / name} is a link that leads out of the folder. Remove it.")
    for name, data in files.items():
        write_atomically(folder / name, data)
    return [folder / name for name in files]


def _script(name: str, value: object) -> bytes:
    """Data as a script, since a page opened from a file may not fetch."""
    data = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f"window.{name} = {data};\n".encode()
