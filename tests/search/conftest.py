import json

import pytest

from tests.support.archive import Archive
from tests.support.commands import Outcome
from tests.support.in_process import run_historian


@pytest.fixture
def archive(project):
    return Archive(project)


@pytest.fixture
def historian(project):
    def run(*arguments, cwd=project.root):
        done = run_historian(arguments, cwd)
        return Outcome(done.returncode, done.stdout, done.stderr)

    run.ids = lambda *args, **options: [e["id"] for e in json.loads(run(*args, "--json", **options).out)]
    return run
