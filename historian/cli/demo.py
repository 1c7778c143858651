"""Play a coding session through the real hooks, sidecar, agents and git, in a scratch repository."""

import argparse
import asyncio
import os
import subprocess
import tempfile
from pathlib import Path

from rich.console import Console

from historian import launcher
from historian.demo.scripted_client import ScriptedClient
from historian.demo.story import Story
from historian.protocols.errors import HistorianError

_INTRODUCTION = (
    "Only the chat's user and coding agent are scripted. The hooks, the sidecar, its agents, the MCP server"
    " and git are the real ones, in a scratch repository that is deleted afterwards. No model is called."
)
_QUESTION = "why didn't we use OAuth?"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="historian-demo-") as scratch:
        root = Path(scratch).resolve() / "app"
        root.mkdir()
        _Demo(root, Console(highlight=False, markup=False, emoji=False)).play()
    return 0


class _Demo:
    def __init__(self, root: Path, console: Console) -> None:
        self._root = root
        self._console = console
        console.width = min(console.width, 100)
        # None of the user's settings, keys or personal decisions take part.
        kept = ("PATH", "TMPDIR", "TERM", "NO_COLOR", "LANG", "LC_ALL", "TZ", "PYTHONUSERBASE")
        self._env = {name: os.environ[name] for name in kept if name in os.environ} | {
            "HOME": str(Path.home()),
            "XDG_DATA_HOME": str(root.parent),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "HISTORIAN_EMBEDDING_MODEL": "off",
        }

    def play(self) -> None:
        self._console.print(_INTRODUCTION)
        historian = launcher.python()
        self._run("git", "init", "-q")
        self._run("git", "config", "user.name", "Historian demo")
        self._run("git", "config", "user.email", "demo@example.com")
        self._run(*historian, "init", "--client", "claude-code")
        try:
            self._run(*historian, "start")
            self._console.rule("The chat")
            asyncio.run(Story(ScriptedClient(self._root, self._env), self._console).play(self._show_log))
            self._show("The commit", self._run("git", "log", "-1", "--stat", "--format=%h %B"))
            status = self._run("git", "status", "--short") or "(nothing)"
            self._show("Afterwards", f"$ git status --short\n{status}\n$ cat DECISIONS.md\n{self._log()}")
            self._show(f'Weeks later: historian why "{_QUESTION}"', self._run(*historian, "why", _QUESTION))
        finally:
            self._run(*historian, "stop")
        self._console.print("\nTo use it, run `historian init` in a repository of yours.")

    def _show_log(self) -> None:
        self._show("DECISIONS.md, just before the commit", self._log())

    def _log(self) -> str:
        return (self._root / "DECISIONS.md").read_text()

    def _show(self, title: str, text: str) -> None:
        self._console.print()
        self._console.rule(title)
        self._console.print(text.rstrip(), soft_wrap=True)

    def _run(self, *command: str) -> str:
        done = subprocess.run(
            command, cwd=self._root, env=self._env, input="", capture_output=True, text=True
        )
        if done.returncode:
            raise HistorianError(f"The demo could not run `{' '.join(command)}`: {done.stderr.strip()}")
        return done.stdout
