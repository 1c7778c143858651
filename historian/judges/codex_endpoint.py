"""The user's own `codex exec`, with no hooks, MCP servers or tools. Codex signs in by itself."""

import json
import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from historian.judges.endpoint import RETRIES, Reply, Tokens, Unanswered, reply_to_error
from historian.judges.provider import Provider
from historian.protocols.model import shorten
from historian.protocols.text.redaction import redact
from historian.protocols.transcripts.records import as_dict, as_str

_EXEC = (
    *("exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check"),
    *("--sandbox=read-only", "--output-schema=schema.json"),
    # `--disable` fails on an unknown name, so a Codex that renames one of these does not run with it on.
    *(f"--disable={name}" for name in ("hooks", "plugins", "apps", "goals", "shell_tool", "sleep_tool")),
    *(f"--disable={name}" for name in ("view_image", "image_generation")),
)
_CONFIG = {
    "model_instructions_file": "instructions.md",
    "model_catalog_json": "catalog.json",
    "model_reasoning_effort": "low",
    "web_search": "disabled",
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "project_doc_max_bytes": 0,  # Codex has no such switch for the AGENTS.md in its own home
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "analytics.enabled": False,  # the user may have opted out in the configuration that is ignored
    "features.shell_snapshot": False,  # it would run the user's shell profile
    "features.incremental_tools": False,  # it sends the instructions twice
    "features.unbounded_connection_retries": False,
}
# No flag removes the tools that a model's entry in Codex's catalog asks for.
_PLAIN_MODEL: dict[str, Any] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
    "default_service_tier": None,  # the faster tier costs more than the listed price
}


class CodexEndpoint:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider

    def ask(self, instructions: str, request: str, schema: dict[str, Any]) -> Reply:
        config = [f"--config={name}={json.dumps(value)}" for name, value in self._config().items()]
        try:
            with tempfile.TemporaryDirectory(prefix="historian-", dir=_outside_repositories()) as folder:
                Path(folder, "instructions.md").write_text(instructions, encoding="utf-8")
                Path(folder, "schema.json").write_text(json.dumps(schema))
                Path(folder, "catalog.json").write_text(json.dumps({"models": [self._model(folder)]}))
                done = self._run([*_EXEC, f"--model={self.provider.model}", *config, "-"], folder, request)
        except subprocess.TimeoutExpired:
            raise Unanswered("did not answer in time", maybe_billed=True) from None
        except OSError as error:
            raise Unanswered(f"cannot be reached, as `codex` did not start: {error.strerror}") from None
        try:
            return _reply(done)
        except (LookupError, TypeError, ValueError):
            raise Unanswered("sent something other than a model's reply", maybe_billed=True) from None

    def _config(self) -> dict[str, object]:
        if not self.provider.base_url:
            return _CONFIG
        # Codex sends its login only to its built-in provider, so another server does not get it.
        server = {
            "name": "historian",
            "base_url": self.provider.base_url,
            "request_max_retries": RETRIES,
            "stream_max_retries": 0,
            **({"env_key": "HISTORIAN_API_KEY"} if self.provider.key else {}),
        }
        named = {f"model_providers.historian.{name}": value for name, value in server.items()}
        return {**_CONFIG, **named, "model_provider": "historian"}

    def _model(self, folder: str) -> dict[str, Any]:
        """The model's entry in Codex's catalog. One that is not listed borrows the first entry."""
        done = self._run(["debug", "models", "--bundled"], folder)
        try:
            models = json.loads(done.stdout)["models"]
            listed = next((each for each in models if each["slug"] == self.provider.model), None)
            unlisted = {**models[0], "slug": self.provider.model, "use_responses_lite": False}
            return {**(listed or unlisted), **_PLAIN_MODEL}
        except (LookupError, TypeError, ValueError):
            raise _stopped(done) from None

    def _run(self, arguments: list[str], folder: str, text: str = "") -> subprocess.CompletedProcess[str]:
        # Some versions of Codex follow OPENAI_BASE_URL, which would send turns where `init` did not say.
        env = {name: value for name, value in self.provider.env.items() if name != "OPENAI_BASE_URL"}
        with subprocess.Popen(
            [self.provider.codex, *arguments],
            cwd=folder,
            env=env | {"PWD": folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(text, self.provider.seconds)
            except BaseException:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)  # npm's `codex` runs the program as its child
                raise
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def _outside_repositories() -> str:
    usual = Path(tempfile.gettempdir()).resolve()
    return "/tmp" if any((each / ".git").exists() for each in (usual, *usual.parents)) else str(usual)


def _reply(done: subprocess.CompletedProcess[str]) -> Reply:
    text = ""
    for event in (json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")):
        if event["type"] == "item.completed" and event["item"]["type"] == "agent_message":
            text = as_str(event["item"]["text"])
        elif event["type"] == "turn.completed":
            return Reply(text, _tokens(as_dict(event.get("usage"))))
        elif event["type"] == "turn.failed":
            return _reply_to_failure(as_str(event["error"]["message"]))
    raise _stopped(done, maybe_billed=bool(done.stdout))


def _tokens(usage: dict[str, Any]) -> Tokens | None:
    prompt, output, written, read = (
        int(usage.get(f"{kind}_tokens", 0))
        for kind in ("input", "output", "cache_write_input", "cached_input")
    )
    return Tokens(max(prompt - written - read, 0), output, written, read) if prompt else None


def _reply_to_failure(message: str) -> Reply:
    """Codex reports a failure only as a sentence."""
    if status := re.search(r"status:? (\d{3})\b", message):
        if status[1] == "401":
            raise Unanswered("did not accept Codex's login or key; see `codex login status` (HTTP 401)")
        return reply_to_error(int(status[1]), message)
    if "context window" in message:
        return Reply("", Tokens(), too_long=True)
    if "usage limit" in message:
        raise Unanswered("says that the Codex plan's usage limit is reached")
    if "error sending request" in message or "Connection failed" in message:
        raise Unanswered("cannot be reached")
    if "stream disconnected" in message:
        raise Unanswered("sent something other than a model's reply", maybe_billed=True)
    raise Unanswered(f"failed: {shorten(redact(message), 200).rstrip('.')}")


def _stopped(done: subprocess.CompletedProcess[str], maybe_billed: bool = False) -> Unanswered:
    said = next((line for line in done.stderr.splitlines() if line.lower().startswith("error")), "")
    detail = shorten(redact(said), 200) or f"exit status {done.returncode}"
    return Unanswered(f"gave no reply, as `codex` stopped ({detail}); it may need an update", maybe_billed)
