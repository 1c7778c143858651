"""A real git repository, driven as a user would drive it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from historian.protocols.log_parser import parse_log
from historian.sidecar.control import ping, stop
from historian.workspace import Workspace
from tests.support.in_process import run_historian

# These take over their process, read its real environment, or leave a child running.
NEED_A_PROCESS = ("demo", "hook", "mcp", "run", "start", "view")


class Project:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, first_commit=True):
        root.mkdir(parents=True)
        project = cls(root)
        project.git("init", "-q")
        if first_commit:
            project.commit("Start", {"README.md": "A project.\n"})
        return project

    @staticmethod
    def end_sidecar(state_dir):
        stop(state_dir)

    def run(self, *command, input=None, env=None, check=True):
        done = subprocess.run(
            command,
            cwd=self.root,
            env={**os.environ, **(env or {})},
            input=input or "",
            capture_output=True,
            text=True,
            timeout=120,
        )
        return _succeeded(done) if check else done

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.rstrip("\n")

    def historian(self, *args, check=True, **options):
        """Runs a command, in the test's own process where that is possible."""
        if args[0] in NEED_A_PROCESS:
            return self.historian_process(*args, check=check, **options)
        done = run_historian(args, self.root, **options)
        return _succeeded(done) if check else done

    def historian_process(self, *args, **options):
        return self.run(sys.executable, "-I", "-m", "historian", *args, **options)

    def entries(self, *args):
        return json.loads(self.historian("log", "--json", *args).stdout)

    def committed_file(self):
        """The entries of the one file that HEAD holds in `.decisions/`."""
        (path,) = self.git("ls-tree", "--name-only", "HEAD", ".decisions/").splitlines()
        return parse_log(self.git("show", f"HEAD:{path}")).entries

    def wait_until_idle(self):
        """Until the sidecar is up and has nothing left to do in the background."""
        state_dir, deadline = self.workspace().repository.state_dir, time.monotonic() + 90
        while (ping(state_dir) or {"busy": True})["busy"]:
            assert time.monotonic() < deadline, "the sidecar never came to rest"
            time.sleep(0.05)

    def workspace(self):
        return Workspace.discover(self.root)

    def parts(self):
        """What most functions take."""
        workspace = self.workspace()
        return workspace.repository, workspace.ledger

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def read(self, path):
        return (self.root / path).read_text()

    def commit(self, message, files):
        for path, text in files.items():
            self.write(path, text)
        self.git("add", "-f", "--", *files)
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")


def _succeeded(done):
    assert done.returncode == 0, f"{done.args} failed:\n{done.stdout}{done.stderr}"
    return done
