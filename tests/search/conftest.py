import json
import sys
from types import SimpleNamespace

import pytest

from historian.cli import main
from tests.support.archive import Archive


@pytest.fixture
def archive(project):
    return Archive(project)


@pytest.fixture
def historian(project, monkeypatch, capsys):
    def run(*arguments, cwd=project.root):
        monkeypatch.chdir(cwd)
        monkeypatch.setattr(sys, "argv", ["historian", *arguments])
        try:
            code = main.main()
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    run.ids = lambda *args, **options: [e["id"] for e in json.loads(run(*args, "--json", **options).out)]
    return run
