"""Runs `historian` in the test's own process, which spares each call an interpreter's start."""

import json
import sys
from typing import NamedTuple

import pytest

from historian.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def historian(project, capsys, monkeypatch):
    def run(*arguments, at=project, check=True):
        monkeypatch.chdir(at.root)
        monkeypatch.setattr(sys, "argv", ["historian", *map(str, arguments)])
        outcome = Outcome(main.main(), *capsys.readouterr())
        assert not (check and outcome.code), outcome.err
        return outcome

    return run


@pytest.fixture
def use_judge(monkeypatch):
    def use(api):
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("HISTORIAN_JUDGE", "anthropic")
        monkeypatch.setenv("HISTORIAN_BASE_URL", api.url)

    return use
