"""Play a coding session through the real hooks, sidecar, agents and git, in a scratch repository."""

import argparse
import asyncio
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from rich.console import Console
from rich.table import Table
from rich.text import Text

from historian import launcher
from historian.cli import demo_script as script
from historian.cli.scripted_client import HookAnswer, ScriptedClient
from historian.protocols.errors import HistorianError

_INTRODUCTION = (
    "Only the chat's user and coding agent are scripted. The hooks, the sidecar, its agents, the MCP server"
    " and git are the real ones, in a scratch repository that is deleted afterwards. No model is called."
)
_STYLES = {"You": "bold cyan", "Agent": "bold", "Historian": "bold yellow"}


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
            self._show(
                f'Weeks later: historian why "{script.QUESTION}"',
                self._run(*historian, "why", script.QUESTION),
            )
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


class Story:
    def __init__(self, agent: ScriptedClient, console: Console) -> None:
        self._agent = agent
        self._console = console

    async def play(self, before_commit: Callable[[], None]) -> None:
        program, *arguments = [*launcher.python(), "mcp"]
        server = StdioServerParameters(
            command=program, args=arguments, env=self._agent.env, cwd=self._agent.root
        )
        async with Client(server) as tools:
            self._show_answer(self._agent.start(), show_context=False)
            self._user(script.REQUEST)
            self._reply(script.SIGN_IN_OPTIONS)

            self._user(script.PICK)
            await self._call(tools, "record_decision", **script.CHOICE)
            self._write("auth/signin.py", "def sign_in(provider):\n    return oauth.authorize(provider)\n")
            self._reply("OAuth sign-in is in place.")

            self._user(script.TRY)
            self._write("auth/signin.py", "def sign_in(email):\n    return links.send(email)\n")
            self._reply(script.WALL)
            await self._call(tools, "record_decision", **script.BACKTRACK)
            await self._call(tools, "correct_decision", **script.LEFT_OPEN)
            self._reply("Recorded.", continued=True)

            self._user(script.OBJECTION)
            await self._call(tools, "correct_decision", **script.CORRECTION)
            self._reply(script.MAIL_OPTIONS)

            self._user(script.PUT_OFF)
            await self._call(tools, "record_decision", **script.WAITING)
            self._show_answer(self._agent.before_tool("Bash", {"command": script.COMMIT}))
            self._line("You", "Yes")
            before_commit()
            self._agent.run(script.COMMIT)
            self._agent.stop("Committed.")

    def _user(self, text: str) -> None:
        self._console.print()
        self._line("You", text)
        self._show_answer(self._agent.prompt(text), show_context=False)

    def _reply(self, text: str, continued: bool = False) -> None:
        self._line("Agent", text)
        self._show_answer(self._agent.stop(text, continued))

    def _write(self, path: str, content: str) -> None:
        self._line("Agent", f"(writes {path})", "dim")
        self._show_answer(self._agent.write(path, content))

    async def _call(self, tools: Client, name: str, **arguments: Any) -> None:
        self._agent.before_tool(f"mcp__historian__{name}", arguments)
        result = await tools.call_tool(name, arguments)
        said = " ".join(block.text for block in result.content if block.type == "text")
        self._line("Agent", f"(calls {name}) {said}", "dim")

    def _show_answer(self, answer: HookAnswer, show_context: bool = True) -> None:
        for text in filter(None, [answer.for_user, answer.reason, answer.for_model if show_context else ""]):
            self._line("Historian", text, "yellow")

    def _line(self, speaker: str, text: str, style: str = "") -> None:
        row = Table.grid(padding=(0, 1))
        row.add_column(width=10, style=_STYLES[speaker])
        row.add_column()
        row.add_row(speaker, Text(text, style))
        self._console.print(row)
