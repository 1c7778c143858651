"""A program on a real terminal, through a private tmux server."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest


class Terminal:
    def __init__(self, command, cwd, env, rows=200):
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed")
        self._folder = tempfile.mkdtemp()
        line = shlex.join(
            ["env", "-i", "TERM=xterm-256color", *(f"{k}={v}" for k, v in env.items()), *command]
        )
        Path(self._folder, "run").write_text(f"{line}\necho '[exited]'; sleep 600\n")
        self._tmux(
            "new-session", "-d", "-x", "120", "-y", str(rows), "-c", str(cwd), f"sh {self._folder}/run"
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Waits for the program to go, since a client's last hook could start a sidecar after the test."""
        group, deadline = int(self._tmux("display-message", "-p", "#{pane_pid}")), time.monotonic() + 30
        self._tmux("kill-server")
        with suppress(ProcessLookupError):
            while time.monotonic() < deadline:
                os.killpg(group, 0)
                time.sleep(0.1)
        shutil.rmtree(self._folder)

    def screen(self):
        lines = self._tmux("capture-pane", "-p", "-J", "-S", "-").splitlines()
        return "\n".join(line.rstrip() for line in lines if line.strip())

    def wait_for(self, text, seconds=60):
        """The screen once it shows `text`, however that is wrapped."""
        deadline = time.monotonic() + seconds
        while "".join(text.split()) not in "".join((screen := self.screen()).split()):
            assert time.monotonic() < deadline, f"{text!r} never showed:\n{screen}"
            time.sleep(0.1)
        return screen

    def enter(self, text=""):
        if text:
            self._tmux("send-keys", "-l", text)
            self.wait_for(text)
            time.sleep(0.4)  # an Enter that comes at once is taken as part of a paste
        self._tmux("send-keys", "Enter")

    def press(self, key):
        self._tmux("send-keys", key)
        time.sleep(0.4)

    def accept(self, question):
        """Press Enter until a dialog goes. Clients ignore keys for a moment after one opens."""
        deadline = time.monotonic() + 60
        self.wait_for(question)
        while question in (screen := self.screen()):
            assert time.monotonic() < deadline, f"{question!r} never went:\n{screen}"
            self.enter()
            time.sleep(0.5)

    def _tmux(self, *args):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder}/tmux", *args]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
