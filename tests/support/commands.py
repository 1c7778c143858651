"""Fixtures for tests that are mostly commands."""

import json
from typing import NamedTuple

import pytest


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def historian(project):
    def run(*arguments, at=project, check=True):
        done = at.historian(*arguments, check=check)
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def use_judge(monkeypatch):
    def use(api):
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("HISTORIAN_JUDGE", "anthropic")
        monkeypatch.setenv("HISTORIAN_BASE_URL", api.url)

    return use
