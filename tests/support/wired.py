"""A repository with Historian's git hooks, and the promises that hold after any git command."""

import os
import shutil
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import zmq

from historian.commits import pending
from historian.entries import working_log
from historian.git.paths import LOG_PATHS, SNAPSHOT_GLOB
from historian.install import git as wiring
from historian.protocols.commit_section import parse_section
from historian.protocols.entry import Entry
from historian.protocols.log_parser import parse_log
from historian.sidecar.git_hooks import run_hook
from historian.sidecar.intake import HookRequest
from historian.storage.ledger import Owner
from historian.workspace import Workspace
from tests.support.project import Project


class HookServer:
    """Answers git's hooks on a real socket as the sidecar does, without a process's start for each test."""

    def __init__(self, socket):
        self.socket, self.said = socket, []

    @classmethod
    @contextmanager
    def running(cls):
        folder, context = tempfile.mkdtemp(dir="/tmp"), zmq.Context()
        server = cls(f"{folder}/socket")
        router = context.socket(zmq.ROUTER)
        router.bind(f"ipc://{server.socket}")
        threading.Thread(target=server._serve, args=(router,), daemon=True).start()
        yield server
        context.term()
        shutil.rmtree(folder)

    def _serve(self, router):
        try:
            while True:
                identity, *frames = router.recv_multipart()
                router.send_multipart([identity, b"ok", self._answer(frames).encode()])
        except zmq.ContextTerminated:
            router.close(linger=0)

    def _answer(self, frames):
        if frames[0] != b"hook":
            return ""
        request = HookRequest.decode(frames)
        try:
            workspace = Workspace.discover(request.root)
            text = run_hook(
                workspace.repository.with_environment(request.env),
                workspace.ledger,
                request.arguments[1],
                request.arguments[2:],
                request.payload,
            )
        except Exception as error:
            text = repr(error)
        self.said += filter(None, [text])
        return text


class Wired(Project):
    server = None

    def wire(self, server=None, layout=None):
        if layout:
            self.git("config", "historian.layout", layout)
        if server:
            self.server, state = server, self.workspace().repository.state_dir
            (state / "address").write_text(f"1\n{os.getpid()}\n{server.socket}\n{state.stat().st_ino}\n")
        self.installed = wiring.install(*self.parts())
        return self

    def at(self, root):
        other = Wired(root)
        other.server = self.server
        return other

    def clone(self, name, source=None, layout=None):
        self.git("clone", "-q", str(source or self.root), str(self.root.parent / name))
        return self.at(self.root.parent / name).wire(self.server, layout)

    def record(self, title, area="AUTH", **fields):
        ws = self.workspace()
        entry = Entry(id=ws.ledger.next_id(area, 0), title=title, **{"why": f"Because of {title}", **fields})
        return self.store(entry)

    def store(self, entry):
        ws = self.workspace()
        ws.ledger.add(entry, Owner.here(ws.repository))
        working_log.refresh(ws.repository, ws.ledger)
        return entry

    def decide(self, title, *options):
        """Record an entry and commit it with a file of its own."""
        entry = self.record(title, files=[f"{title}.py"])
        self.stage(f"{title}.py")
        self.git("commit", "-qm", f"Add {title}", *options)
        return entry

    def stage(self, path, text=None):
        self.write(path, text or f"{path} {os.urandom(4).hex()}\n")
        self.git("add", "--", path)

    def git_version(self):
        return tuple(map(int, self.git("version").split()[2].split(".")[:2]))

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never came about"
            time.sleep(0.02)

    def refresh(self):
        working_log.refresh(*self.parts())

    @property
    def log(self):
        return self.root / self.workspace().repository.settings.log_path

    def shown(self):
        return [entry.title for entry in parse_log(self.log.read_text()).entries]

    def pending(self):
        return [entry.title for entry in pending.here(*self.parts())]

    def archive(self, *revisions):
        """Every revision that these commits added to a log, read with plain git."""
        options = ("--format=", "--raw", "-c", "--no-abbrev", "--no-renames", "--full-history")
        raw = self.git("log", *options, *revisions, "--", *LOG_PATHS, SNAPSHOT_GLOB, check=False)
        results = (line.partition("\t")[0].split()[-2] for line in raw.splitlines() if line)
        blobs = dict.fromkeys(blob for blob in results if blob.strip("0"))
        return parse_log(self.git("show", *blobs)).entries if blobs else []

    def committed(self, *revisions):
        return sorted({entry.title for entry in self.archive(*revisions or ["HEAD"])})

    def carried(self, commit="HEAD"):
        return self.committed(f"{commit}^!")

    def listed(self, commit="HEAD"):
        return [item.title for item in parse_section(self.message(commit))]

    def message(self, commit="HEAD"):
        return self.git("log", "-1", "--format=%B", commit)

    def status(self):
        return self.git("status", "--porcelain").splitlines()

    def editor(self, script):
        path = self.root.parent / "editor"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return {"GIT_EDITOR": str(path)}

    def hook(self, path, script):
        self.write(path, f"#!/bin/sh\n{script}\n")
        (self.root / path).chmod(0o755)

    def check(self, committed=(), pending=(), status=()):
        assert self.status() == list(status)
        assert (self.committed(), self.pending()) == (sorted(committed), list(pending))
        assert self.shown() == list(pending)
        history = self.workspace().history
        history.refresh()
        logged = Counter(record.entry.title for record in history.records())
        assert {logged[title] for title in (*committed, *pending, *logged)} <= {1}


def files_under(root):
    """Each file's bytes and permissions, apart from git's objects, index and logs, and Historian's data."""
    skipped = {"objects", "index", "logs", "historian"}
    paths = (path for path in Path(root).rglob("*") if skipped.isdisjoint(path.relative_to(root).parts))
    return {path: (path.is_file() and path.read_bytes(), path.lstat().st_mode) for path in paths}
