"""The page and its assets, as they are served or exported."""

from importlib.resources import files as resources
from typing import Literal

PAGE = "index.html"
FOLDER = "historian-view"

_STYLES = ("page.css", "map.css", "markdown.css")
# Plain scripts in one scope, since a page opened from a file may not import modules.
_SCRIPTS = (
    *("dom", "query", "parts", "markdown", "answers", "facets", "timeline", "trail", "atlas"),
    *("story", "entry", "correction", "review", "presses", "keys", "app"),
)


def files(source: Literal["served", "exported"]) -> dict[str, bytes]:
    """The files by path. `source` picks served.js or exported.js, which fetches the page's entries."""
    return {
        PAGE: _joined(PAGE),
        f"{FOLDER}/icon.svg": _joined("icon.svg"),
        f"{FOLDER}/view.css": _joined(*_STYLES),
        f"{FOLDER}/view.js": b'"use strict";\n' + _joined(*(f"{name}.js" for name in (source, *_SCRIPTS))),
    }


def _joined(*names: str) -> bytes:
    return b"\n".join((resources("historian.view") / "assets" / name).read_bytes() for name in names)
