"""The view's real server in a thread, and ways to read its page."""

import http.client
import json
import threading

from historian.protocols.entry import Alternative, Option
from historian.view.api import Api
from historian.view.server import Server
from tests.support.archive import entry


class Viewer:
    def __init__(self, project):
        self.server = Server(Api(project.workspace()))
        self.url, self.port, self.token = self.server.url, self.server.port, self.server.token
        self.thread = threading.Thread(target=self.server.serve_forever, daemon=True)
        self.thread.start()

    def close(self):
        self.server.should_exit = True
        self.thread.join()

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode(), response.headers
        finally:
            connection.close()

    def post(self, name, body, **headers):
        headers = {"Origin": f"http://127.0.0.1:{self.port}"} | headers
        return self.request("POST", f"/{self.token}/api/{name}", body, **headers)[:2]

    def call(self, name, **arguments):
        status, text = self.post(name, json.dumps(arguments))
        assert status == 200, text
        return json.loads(text)


def settled(page):
    """Once the page shows what its address names."""
    page.wait_for_function("() => document.querySelector('main').dataset.shows === location.hash")
    return page


def visit(page, url, route=""):
    page.goto(f"{url}#/{route}")
    return settled(page)


def back(page):
    left = page.evaluate("location.hash")
    page.evaluate("history.back()")
    page.wait_for_function("(left) => location.hash !== left", arg=left)
    return settled(page)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def search(page, query):
    page.fill("#search", query)
    return texts(settled(page), ".card .id")


def chain(*entries):
    """Each replaced by the next."""
    return [
        each.model_copy(update={"replaces": old and old.link, "replaced_by": new and new.link})
        for old, each, new in zip([None, *entries], entries, [*entries[1:], None], strict=False)
    ]


def sign_in_story(archive):
    """A dead end and what replaced it, a library, and a question that is still open."""
    oauth = entry(
        "AUTH-001",
        "OAuth providers",
        question="How do people sign in?",
        why="One tap.",
        alternatives=(Alternative(name="Custom JWT", reason="We would own the security work."),),
        tags=("ios",),
        files=("src/auth/oauth.py",),
    )
    archive.commit(oauth, message="Add OAuth")
    failed = oauth.revise("agent", status="BACKTRACKED", went_wrong="Redirects break deep links.")
    links = entry(
        "AUTH-002", "Magic links", why="No redirect.", tags=("ios", "ios-mail"), files=("src/auth/",)
    )
    archive.commit(*chain(failed, links), message="Switch to magic links")
    store = entry("DB-001", "SQLite through HttpClient", why="Café 数据库 migration in C++.", type="library")
    cache = entry(
        "DBA-001", "A cache", status="EXPLORING", options=(Option(name="Redis"), Option(name="LRU"))
    )
    archive.commit(store, cache, message="Add storage")
