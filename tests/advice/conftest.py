import pytest

from tests.support.archive import Archive


@pytest.fixture
def archive(project):
    return Archive(project)


@pytest.fixture
def advisor(project):
    """Makes an advisor as a sidecar that has just started would have it."""

    def start():
        workspace = project.workspace()
        workspace.history.refresh()
        made = workspace.advisor
        while made.warm():
            pass
        return made

    return start
