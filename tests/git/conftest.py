import os

import pytest

from tests.support.tiers import first_quick
from tests.support.wired import HookServer, Wired


@pytest.fixture(autouse=True)
def ref_format(private_home, monkeypatch):
    """TEST_REF_FORMAT=reftable runs these tests on reftable repositories."""
    if chosen := os.environ.get("TEST_REF_FORMAT"):
        monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", chosen)


@pytest.fixture(scope="session")
def hook_server():
    with HookServer.running() as server:
        yield server


@pytest.fixture
def server(hook_server):
    """Fails the test if a hook said anything that the test did not expect and clear."""
    hook_server.said.clear()
    yield hook_server
    assert hook_server.said == []


@pytest.fixture
def plain(tmp_path):
    return Wired.create(tmp_path / "project")


@pytest.fixture
def repo(plain, server):
    return plain.wire(server)


@pytest.fixture
def in_file(plain, server):
    return plain.wire(server, "file")


@pytest.fixture(params=first_quick(None, "file"), ids=["folder", "file"])
def either(request, plain, server):
    """Each layout in turn, with one decision already committed."""
    plain.wire(server, request.param).decide("base")
    return plain
