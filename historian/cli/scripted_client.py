"""Stands in for Claude Code: it runs the hooks that `init` installed, with the payloads that client sends."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from historian.protocols.entry import new_token, now


class HookAnswer(NamedTuple):
    for_user: str = ""
    for_model: str = ""
    permission: str = ""  # `ask` or `deny`
    reason: str = ""


class ScriptedClient:
    def __init__(self, root: Path, env: Mapping[str, str], attended: bool = True) -> None:
        self.root = root
        self.session = new_token()
        self.transcript = root.parent / f"{self.session}.jsonl"
        self.transcript.touch()
        hints = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ATTENDED": str(int(attended))}
        self.env = {**env, **hints, "CLAUDE_PROJECT_DIR": str(root)}

    def start(self) -> HookAnswer:
        return self.hook("SessionStart", source="startup")

    def prompt(self, text: str) -> HookAnswer:
        return self.hook("UserPromptSubmit", prompt=text)

    def say(self, text: str) -> None:
        self._add_to_transcript({"type": "text", "text": text})

    def stop(self, text: str, continued: bool = False) -> HookAnswer:
        return self.hook("Stop", last_assistant_message=text, stop_hook_active=continued)

    def write(self, path: str, content: str) -> HookAnswer:
        file = self.root / path
        original = file.read_text() if file.exists() else None
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        return self.after_tool(
            "Write", {"file_path": str(file), "content": content}, {"originalFile": original}
        )

    def run(self, command: str) -> HookAnswer:
        done = subprocess.run(
            command, shell=True, cwd=self.root, env=self.env, capture_output=True, text=True, check=True
        )
        return self.after_tool("Bash", {"command": command}, {"stdout": done.stdout})

    def before_tool(self, name: str, arguments: dict[str, Any], **fields: Any) -> HookAnswer:
        call_id = f"toolu_{new_token()}"
        self._add_to_transcript({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        return self.hook("PreToolUse", tool_name=name, tool_input=arguments, tool_use_id=call_id, **fields)

    def after_tool(self, name: str, arguments: dict[str, Any], response: object) -> HookAnswer:
        return self.hook("PostToolUse", tool_name=name, tool_input=arguments, tool_response=response)

    def hook(self, event: str, **fields: Any) -> HookAnswer:
        settings = json.loads((self.root / ".claude/settings.local.json").read_text())
        common = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.root)}
        done = subprocess.run(
            settings["hooks"][event][-1]["hooks"][0]["command"],
            shell=True,
            cwd=self.root,
            env=self.env,
            input=json.dumps({"hook_event_name": event, **common, **fields}),
            capture_output=True,
            text=True,
            check=True,
        )
        answer = json.loads(done.stdout or "{}")
        specific = answer.get("hookSpecificOutput", {})
        names = ("additionalContext", "permissionDecision", "permissionDecisionReason")
        return HookAnswer(answer.get("systemMessage", ""), *(specific.get(name, "") for name in names))

    def _add_to_transcript(self, block: dict[str, Any]) -> None:
        line = {"type": "assistant", "timestamp": now().isoformat(), "message": {"content": [block]}}
        with self.transcript.open("a") as file:
            file.write(json.dumps(line) + "\n")
