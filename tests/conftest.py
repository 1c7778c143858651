import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"
SLOW_FIXTURES = {"browser", "postgres"}


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run the slow tests too")


@pytest.hookimpl(tryfirst=True)  # so that `-m slow` sees the marks added here
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    folders = quick_folders(config)
    left_out = [item for item in items if item.get_closest_marker("slow") and folders & {*item.path.parents}]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


def pytest_collection_finish():
    gc.freeze()  # later collections need not walk through every imported library


def pytest_terminal_summary(terminalreporter, config):
    if quick_folders(config):
        terminalreporter.write_line("Slow tests were left out. Add --slow, or name their file, to run them.")


def quick_folders(config):
    """The folders asked for, of which only the quick tests run. A file or test that is named runs whole."""
    if config.option.slow or config.option.markexpr:
        return set()
    paths = (config.invocation_params.dir / argument.partition("::")[0] for argument in config.args)
    return {Path(os.path.normpath(path)) for path in paths if path.is_dir()}


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's settings, keys or coding agent."""
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")))
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
        "[historian]\nembedding-model = off\n"
    )
    for name in list(os.environ):
        if name.startswith(
            ("HISTORIAN_", "CLAUDE", "ANTHROPIC_", "OPENAI_", "XDG_", "GIT_", "GITHUB_ACTIONS")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


@pytest.fixture(autouse=True)
def few_open_files():
    """A workspace's databases close when it is collected, which a whole suite cannot wait for."""
    if sum(1 for _ in Path("/dev/fd").iterdir()) > 120:
        gc.collect()


@pytest.fixture
def project(tmp_path):
    """A git repository with one commit and no Historian. Any sidecar in it is stopped afterwards."""
    project = Project.create(tmp_path / "project")
    yield project
    for lock in tmp_path.rglob("historian/starting.lock"):
        Project.end_sidecar(lock.parent)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the shared test data is not beside this checkout")
    return SHARED
