import os

import pytest

from historian.cli.scripted_client import ScriptedClient


@pytest.fixture
def wired(project):
    project.historian("init", "--client", "claude-code")
    return project


@pytest.fixture
def running(wired):
    wired.historian("start")
    wired.wait_until_idle()
    return wired


@pytest.fixture
def agent(running):
    return ScriptedClient(running.root, os.environ)
