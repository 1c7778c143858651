"""The real Codex, Gemini CLI, OpenCode and Copilot: a throwaway home, a dummy key, a scripted model."""

import json
import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.claude import KEY, installed_tool
from tests.support.scripted_anthropic import MockAnthropic, tool
from tests.support.scripted_models import MockGemini, MockResponses
from tests.support.terminal import Terminal


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class _PatientTerminal(Terminal):
    def wait_for(self, text, seconds=300):
        """On a busy machine, these clients take minutes over their first turn."""
        return super().wait_for(text, seconds)

    def choose(self, option):
        """Picks a menu's second line. A menu ignores keys for a moment after it opens."""
        self.wait_for(option)
        for _ in range(20):
            self._tmux("send-keys", "Down")
            with suppress(AssertionError):
                self.wait_for(f"› {option}", seconds=10)
                return self.enter()
        raise AssertionError(f"{option!r} could not be chosen:\n{self.screen()}")


class Agent:
    """`write`, `rewrite`, `shell` and `historian` make the tool calls that this client's model would."""

    name = program = ready = ""
    flags = headless_flags = interactive_flags = ()

    def __init__(self, project):
        self.root = project.root
        self._program = installed_tool(self.program)
        kept = {name: os.environ[name] for name in ("PATH", "HOME", "HF_HOME", "GIT_CONFIG_NOSYSTEM")}
        self.env = kept | {"SHELL": "/bin/bash", "LANG": "C.UTF-8"}

    def model(self, script):
        self.api = self.Model(script)
        self.configure(self.api.url)
        return self.api

    def heard(self):
        """What the model was sent for each step of the script."""
        return [json.dumps(each, ensure_ascii=False) for each in self.api.requests if each.get("tools")]

    @contextmanager
    def interactive(self):
        with _PatientTerminal(
            [self._program, *self.flags, *self.interactive_flags], self.root, self.env
        ) as terminal:
            self.get_ready(terminal)
            yield terminal

    def get_ready(self, terminal):
        terminal.wait_for(self.ready)

    def headless(self, prompt):
        command = [self._program, *self.flags, *self.headless_flags, prompt]
        env = self.env | {"PWD": str(self.root)}
        done = subprocess.run(
            command, cwd=self.root, env=env, input="", capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done


class Codex(Agent):
    name = program = "codex"
    Model = MockResponses
    ready = "Ask Codex"
    interactive_flags = ("--no-daemon", "--no-alt-screen")
    headless_flags = ("exec", "--dangerously-bypass-hook-trust")

    def configure(self, url):
        self.env["MOCK_KEY"] = KEY
        _write(
            Path.home() / ".codex/config.toml",
            f"""\
model = "gpt-5.5"
model_provider = "mock"
sandbox_mode = "danger-full-access"
approval_policy = "on-request"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 120000  # no typist is as quick as a test
analytics.enabled = false
features = {{ plugins = false, apps = false, shell_snapshot = false }}
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
[projects."{self.root}"]
trust_level = "trusted"
""",
        )

    def get_ready(self, terminal):
        """Approves the hooks as a user would."""
        terminal.choose("2. Trust all and continue")
        terminal.choose("2. Use existing model")
        terminal.wait_for("GPT-5.5")

    def write(self, path, line):
        return tool("apply_patch", patch=f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n")

    def rewrite(self, path, old, new):
        change = f"*** Update File: {path}\n@@\n-{old}\n+{new}"
        return tool("apply_patch", patch=f"*** Begin Patch\n{change}\n*** End Patch\n")

    def shell(self, command):
        return tool("exec_command", cmd=command, login=False, yield_time_ms=30000)

    def historian(self, name, **arguments):
        return tool(f"mcp__historian.{name}", **arguments)


class Gemini(Agent):
    name = program = "gemini"
    Model = MockGemini
    ready = "Type your message"
    flags = ("-m", "gemini-2.5-flash", "--approval-mode", "auto_edit")
    headless_flags = ("-p",)

    def configure(self, url):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"allowed": ["run_shell_command"], "useRipgrep": False},
        }
        _write(Path.home() / ".gemini/settings.json", json.dumps(settings))
        _write(Path.home() / ".gemini/trustedFolders.json", json.dumps({str(self.root): "TRUST_FOLDER"}))

    def write(self, path, line):
        return tool("write_file", file_path=str(self.root / path), content=f"{line}\n")

    def rewrite(self, path, old, new):
        return tool(
            "replace", file_path=str(self.root / path), old_string=old, new_string=new, instruction="Swap"
        )

    def shell(self, command):
        return tool("run_shell_command", command=command)

    def historian(self, name, **arguments):
        return tool(f"mcp_historian_{name}", **arguments)


class OpenCode(Agent):
    name = program = "opencode"
    Model = MockAnthropic
    ready = "Ask anything"
    headless_flags = ("run",)

    def configure(self, url):
        offline = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        self.env |= {f"OPENCODE_DISABLE_{each}": "1" for each in offline} | {"npm_config_offline": "true"}
        settings = {
            "model": "anthropic/claude-haiku-4-5",
            "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}}},
        }
        _write(Path.home() / ".config/opencode/opencode.json", json.dumps(settings))

    def write(self, path, line):
        return tool("write", filePath=str(self.root / path), content=f"{line}\n")

    def rewrite(self, path, old, new):
        return tool("edit", filePath=str(self.root / path), oldString=old, newString=new)

    def shell(self, command):
        return tool("bash", command=command, description="Run it")

    def historian(self, name, **arguments):
        return tool(f"historian_{name}", **arguments)


class Copilot(Agent):
    name = program = "copilot"
    Model = MockAnthropic
    ready = "commands"
    flags = ("--allow-tool", "write", "--allow-tool", "shell", "--allow-tool", "historian")
    headless_flags = ("--silent", "-p")

    def configure(self, url):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "claude-haiku-4.5",
        }
        settings = {"trustedFolders": [str(self.root)], "banner": "never"}
        _write(Path.home() / ".copilot/config.json", json.dumps(settings))

    def write(self, path, line):
        return tool("create", path=str(self.root / path), file_text=f"{line}\n")

    def rewrite(self, path, old, new):
        return tool("edit", path=str(self.root / path), old_str=old, new_str=new)

    def shell(self, command):
        return tool("bash", command=command, description="Run it")

    def historian(self, name, **arguments):
        return tool(f"historian-{name}", **arguments)
