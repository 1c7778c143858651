"""Stand-ins that run the hooks `init` installed, with each client's payloads as its contract gives them."""

import itertools
import json
import os
import re
import subprocess
import time
from datetime import UTC, datetime
from typing import NamedTuple


class Call(NamedTuple):
    event: str  # its name in the client's settings
    payload: dict


class StandIn:
    """Subclasses make the calls: `start`, `prompt`, `before_shell` and so on, and a list for `stop`."""

    name = settings = ""
    prompt_field, event_field, input_field = "prompt", "hook_event_name", "tool_input"

    def __init__(self, root):
        self.root = root
        self.transcript = root.parent / f"{self.name}.jsonl"
        self.transcript.touch()

    def command(self, event):
        return json.loads((self.root / self.settings).read_text())["hooks"][event][-1]["hooks"][0]["command"]

    def send(self, *calls):
        """The answer to the last call. No hook may fail, or write anything but one object."""
        for call in calls:
            answer = self._run(self.command(call.event), call.payload)
        return answer

    def _run(self, command, payload):
        options = {"cwd": self.root, "env": os.environ, "capture_output": True, "text": True}
        done = subprocess.run(["sh", "-c", command], input=json.dumps(payload), **options)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")


class ClaudeCode(StandIn):
    name, settings = "claude-code", ".claude/settings.local.json"

    def _call(self, event, **fields):
        common = {"session_id": self.name, "transcript_path": str(self.transcript), "cwd": str(self.root)}
        return Call(event, {"hook_event_name": event, **common, **fields})

    def start(self):
        return self._call("SessionStart", source="startup")

    def end(self):
        return self._call("SessionEnd", reason="other")

    def prompt(self, text):
        return self._call("UserPromptSubmit", prompt=text)

    def before_shell(self, command):
        return self._call("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def after_edit(self, path, old, new):
        given = {"file_path": str(self.root / path), "old_string": old, "new_string": new}
        return self._call("PostToolUse", tool_name="Edit", tool_input=given, tool_response={})

    def stop(self, text):
        return [self._call("Stop", last_assistant_message=text, stop_hook_active=False)]


class Codex(ClaudeCode):
    name, settings = "codex", ".codex/hooks.json"

    def after_edit(self, path, old, new):
        added = new.replace("\n", "\n+")
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{added}\n*** End Patch\n"
        return self._call("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})


class Gemini(ClaudeCode):
    name, settings = "gemini", ".gemini/settings.json"

    def prompt(self, text):
        return self._call("BeforeAgent", prompt=text)

    def before_shell(self, command):
        return self._call("BeforeTool", tool_name="run_shell_command", tool_input={"command": command})

    def after_edit(self, path, old, new):
        given = {"file_path": str(self.root / path), "old_string": old, "new_string": new}
        return self._call(
            "AfterTool", tool_name="replace", tool_input=given, tool_response={"llmContent": ""}
        )

    def stop(self, text):
        return [self._call("AfterAgent", prompt_response=text, stop_hook_active=False)]


class OpenCode(StandIn):
    name, settings = "opencode", ".opencode/plugins/historian.js"
    prompt_field, event_field, input_field = "text", "hook", "args"

    def command(self, event):
        return json.loads(re.search(r'"hook": (".*"),', (self.root / self.settings).read_text())[1])

    def _call(self, event, **fields):
        return Call(event, {"hook": event, "sessionID": self.name, "attended": True, **fields})

    def start(self):
        return self._call("session.created")

    def end(self):
        return self._call("dispose")

    def prompt(self, text):
        return self._call("chat.message", text=text)

    def before_shell(self, command):
        return self._call("tool.execute.before", tool="bash", args={"command": command})

    def after_edit(self, path, old, new):
        given = {"filePath": str(self.root / path), "oldString": old, "newString": new}
        return self._call("tool.execute.after", tool="edit", args=given, output="Done.")

    def stop(self, text):
        return [self._call("session.idle", text=text)]


class Borrower(StandIn):
    """A client that also runs Claude Code's hooks. Each settings file that exists is used, as it would be."""

    def send(self, *calls):
        claude = ClaudeCode(self.root)
        for call in calls:
            runs = [(self.command(call.event), call.payload)] if (self.root / self.settings).exists() else []
            if (self.root / claude.settings).exists() and (borrowed := self.borrowed(call)):
                runs.append((claude.command(borrowed.event), borrowed.payload))
            answers = [answer for run in runs if (answer := self._run(*run))]
            assert len(answers) <= 1, f"answered twice: {answers}"
        return answers[0] if answers else {}


class Cursor(Borrower):
    name, settings = "cursor", ".cursor/hooks.json"
    _IN_CLAUDE = (
        ("sessionStart", "SessionStart"),
        ("beforeSubmitPrompt", "UserPromptSubmit"),
        ("postToolUse", "PostToolUse"),
        ("postToolUseFailure", "PostToolUseFailure"),
        ("stop", "Stop"),
    )

    def __init__(self, root):
        super().__init__(root)
        self._numbers, self._generation = itertools.count(), "first"

    def command(self, event):
        return json.loads((self.root / self.settings).read_text())["hooks"][event][-1]["command"]

    def borrowed(self, call):
        if call.event == "beforeShellExecution":
            shell = self._tool("preToolUse", "Shell", {"command": call.payload["command"]})
            return Call("PreToolUse", shell.payload)
        event = dict(self._IN_CLAUDE).get(call.event)
        return event and Call(event, call.payload)

    def _call(self, event, **fields):
        common = {
            "conversation_id": self.name,
            "generation_id": self._generation,
            "model": "auto",
            "cursor_version": "3.0.0",
            "workspace_roots": [str(self.root)],
            "user_email": "dev@example.com",
            "transcript_path": None,
        }
        return Call(event, {"hook_event_name": event, **common, **fields})

    def _tool(self, event, name, given, **fields):
        return self._call(
            event, tool_name=name, tool_input=given, tool_use_id=str(next(self._numbers)), **fields
        )

    def start(self):
        return self._call("sessionStart", session_id=self.name, is_background_agent=False)

    def prompt(self, text):
        self._generation = str(next(self._numbers))
        return self._call("beforeSubmitPrompt", prompt=text, attachments=[])

    def before_shell(self, command):
        return self._call("beforeShellExecution", command=command, cwd="")

    def after_shell(self, command):
        return self._tool("postToolUse", "Shell", {"command": command}, tool_output='{"exitCode": 0}')

    def failed_shell(self, command, error):
        given = {"command": command}
        return self._tool("postToolUseFailure", "Shell", given, error_message=error, failure_type="error")

    def after_edit(self, path, old, new):
        edits = [{"old_string": old, "new_string": new}]
        return self._call("afterFileEdit", file_path=str(self.root / path), edits=edits)

    def stop(self, text, status="completed", loops=0):
        return [
            self._call("afterAgentResponse", text=text),
            self._call("stop", status=status, loop_count=loops),
        ]


class Copilot(Borrower):
    name, settings = "copilot", ".github/hooks/historian.json"
    input_field = "toolArgs"

    def command(self, event):
        return json.loads((self.root / self.settings).read_text())["hooks"][event][-1]["bash"]

    def borrowed(self, call):
        """Events named as Claude Code names them get snake_case fields and an ISO date."""
        renamed = {"userPromptSubmitted": "UserPromptSubmit", "agentStop": "Stop"}
        event = renamed.get(call.event, call.event[0].upper() + call.event[1:])
        payload = _snake_case(call.payload) | {"hook_event_name": event}
        payload["timestamp"] = datetime.fromtimestamp(payload["timestamp"] / 1000, UTC).isoformat()
        if "tool_args" in payload:
            payload["tool_input"] = json.loads(payload.pop("tool_args"))
        return Call(event, payload)

    def _call(self, event, **fields):
        return Call(
            event,
            {"sessionId": self.name, "timestamp": int(time.time() * 1000), "cwd": str(self.root), **fields},
        )

    def _tool(self, event, name, given, **fields):
        return self._call(event, toolName=name, toolArgs=json.dumps(given), **fields)

    def start(self):
        return self._call("sessionStart", source="new")

    def end(self):
        return self._call("sessionEnd", reason="user_exit")

    def prompt(self, text):
        return self._call("userPromptSubmitted", prompt=text)

    def before_shell(self, command):
        return self._tool("preToolUse", "bash", {"command": command})

    def after_shell(self, command):
        result = {"resultType": "success", "textResultForLlm": "Done."}
        return self._tool("postToolUse", "bash", {"command": command}, toolResult=result)

    def failed_shell(self, command, error):
        return self._tool("postToolUseFailure", "bash", {"command": command}, error=error)

    def after_edit(self, path, old, new):
        given = {"path": str(self.root / path), "old_str": old, "new_str": new}
        result = {"resultType": "success", "textResultForLlm": "Done."}
        return self._tool("postToolUse", "edit", given, toolResult=result)

    def stop(self, text):
        with self.transcript.open("a") as file:
            file.write(json.dumps({"type": "assistant.message", "data": {"content": text}}) + "\n")
        return [self._call("agentStop", transcriptPath=str(self.transcript), stopReason="end_turn")]


def _snake_case(value):
    if not isinstance(value, dict):
        return value
    return {re.sub("[A-Z]", r"_\g<0>", key).lower(): _snake_case(each) for key, each in value.items()}


STAND_INS = (ClaudeCode, Codex, Gemini, OpenCode, Cursor, Copilot)
