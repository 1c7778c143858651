"""The real Claude Code, with a throwaway home, a dummy key and a scripted model."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.terminal import Terminal

KEY = "dummy-key"
_MODE_SHOWN = {
    "acceptEdits": "accept edits on",
    "auto": "auto mode on",
    "dontAsk": "don't ask on",
    "plan": "plan mode on",
}


def installed_tool(name):
    """A program from the npm prefix that TEST_TOOLS names. The developer's own install is never used."""
    path = Path(os.environ.get("TEST_TOOLS", "/nonexistent"), "node_modules/.bin", name)
    if not path.exists():
        pytest.skip(f"{name} is not installed under TEST_TOOLS; .ci/run does that")
    return str(path)


def said_to_model(request):
    """Every text in a request's conversation."""

    def texts(value):
        if isinstance(value, dict):
            value = list(value.values())
        return (
            [value]
            if isinstance(value, str)
            else [t for v in value for t in texts(v)]
            if isinstance(value, list)
            else []
        )

    return "\n".join(texts(request["messages"]))


def rewind(terminal, prompt):
    """Take the conversation back to before a prompt, and empty the input box, where that prompt reappears."""
    terminal.enter("/rewind")
    terminal.wait_for("(current)")
    for _ in range(20):
        if f"❯ {prompt}" in terminal.screen().rpartition("Rewind")[2]:
            break
        terminal.press("Up")
    terminal.enter()
    terminal.accept("Restore conversation")
    terminal.press("C-u")


class Claude:
    def __init__(self, project, api):
        self._program, self._root = installed_tool("claude"), project.root
        kept = {name: os.environ[name] for name in ("PATH", "HOME", "HF_HOME", "GIT_CONFIG_NOSYSTEM")}
        self.env = kept | {
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "ANTHROPIC_BASE_URL": api.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # On a busy machine it would otherwise start before the MCP server has.
            "MCP_CONNECTION_NONBLOCKING": "0",
            "MCP_CONNECT_TIMEOUT_MS": "120000",
            "MCP_TIMEOUT": "120000",
        }
        state = Path.home() / ".claude.json"
        known = json.loads(state.read_text()) if state.exists() else {}
        known |= {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY], "rejected": []},
        }
        known.setdefault("projects", {}).setdefault(str(self._root), {})["hasTrustDialogAccepted"] = True
        state.write_text(json.dumps(known))

    def interactive(self, mode="acceptEdits"):
        command = [self._program, "--permission-mode", mode, "--allowedTools", "Bash"]
        command += ["Bash(git add *)", "Bash(git commit *)"]  # auto mode sets the broad rule aside
        terminal = Terminal(command, self._root, self.env)
        terminal.wait_for(_MODE_SHOWN[mode])
        return terminal

    def headless(self, prompt, *options):
        command = [self._program, "-p", prompt, *options, "--permission-mode", "acceptEdits"]
        command += ["--allowedTools", "Bash"]
        done = subprocess.run(
            command, cwd=self._root, env=self.env, input="", capture_output=True, text=True, timeout=180
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
