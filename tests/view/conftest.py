import shutil

import pytest

from historian.view.static_site import export
from tests.support.archive import Archive
from tests.view.viewer import Viewer

PROGRAMS = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}


@pytest.fixture
def archive(project):
    return Archive(project)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    """By the module, because Playwright keeps an event loop running that other tests could not live with."""
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not program:
        pytest.skip(f"{request.param} is not on PATH")
    api.expect.set_options(timeout=60_000)
    # This channel drives a stock Firefox, through WebDriver BiDi.
    channel = "moz-firefox" if request.param == "firefox" else None
    with api.sync_playwright() as playwright:
        yield playwright[request.param].launch(executable_path=program, channel=channel)


@pytest.fixture
def page(browser):
    """No script may fail, break the page's policy, or ask for anything from elsewhere."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(r.url))
    yield page
    page.context.close()
    assert not faults


@pytest.fixture
def serve():
    viewers = []

    def start(project):
        viewers.append(Viewer(project))
        return viewers[-1]

    yield start
    for viewer in viewers:
        viewer.close()


@pytest.fixture(params=["served", "exported"])
def publish(request, project, serve, tmp_path):
    if request.param == "served":
        return lambda: serve(project).url
    return lambda: export(project.workspace(), tmp_path / "site")[0].as_uri()
