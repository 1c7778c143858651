"""Browse decisions in the browser: a timeline, a map of each topic, and what waits for review.

It serves this machine only, at an address that is new each time, until you press Ctrl-C.
"""

import argparse
import os
import sys
import threading
import webbrowser
from contextlib import suppress
from urllib.parse import quote

from historian.cli import reading
from historian.view.api import Api
from historian.view.server import Server
from historian.workspace import Workspace

# Without one of these, `webbrowser` would start a text browser in this terminal.
_DESKTOP = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("start", nargs="*", metavar="ID|SEARCH", help="open at an entry, or with a search")
    parser.add_argument("--no-open", action="store_true", help="only print the address")
    parser.add_argument("--port", type=_port, default=0, metavar="N", help="instead of a free one")


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    history = reading.current_history(workspace)
    start = " ".join(options.start)
    page = "#/entry/" if start and history.find(start) else "#/?q="
    fragment = start and page + quote(start, safe="", errors="replace")
    server = Server(Api(workspace), options.port)
    with suppress(KeyboardInterrupt):
        print(f"Decisions are at {server.url}{fragment}\nPress Ctrl-C to stop.", flush=True)
        if not options.no_open and (sys.platform == "darwin" or any(map(os.environ.get, _DESKTOP))):
            address = server.ticket_url() + fragment
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
    return 0


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 5 and int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)
