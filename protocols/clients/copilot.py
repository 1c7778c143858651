"""GitHub Copilot CLI: its hook payloads in both spellings, the answers it accepts, and its settings files."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from historian.protocols.clients.adapter import Adapter, Json, OwnFile, Part, Settings, Signs, Site
from historian.protocols.clients.hook import Hook, tool_events
from historian.protocols.events import Event, Reply
from historian.protocols.text.shell import makes_commit
from historian.protocols.transcripts.other_tools import tool_calls
from historian.protocols.transcripts.records import as_dict, as_str, as_time, first_str, parse_record
from historian.protocols.turns import ToolCall

NAME = "copilot"
_HOOKS, _SERVERS = ".github/hooks/historian.json", ".github/mcp.json"
_EVENTS = {
    "sessionStart": "",
    "userPromptSubmitted": "",
    "preToolUse": "bash|historian-.*",
    "postToolUse": "bash|create|edit|apply_patch",
    "postToolUseFailure": "bash",
    "agentStop": "",
    "sessionEnd": "",
}
# The camelCase payloads name no event. The first of these fields that is present tells which it is.
_TELLING_FIELDS = {
    "agentName": "SubagentStop",
    "errorContext": "ErrorOccurred",
    "trigger": "PreCompact",
    "toolResult": "PostToolUse",
    "error": "PostToolUseFailure",
    "toolName": "PreToolUse",
    "stopReason": "Stop",
    "transcriptPath": "Stop",
    "stop_hook_active": "Stop",
    "prompt": "UserPromptSubmit",
    "reason": "SessionEnd",
    "source": "SessionStart",
}
_UNUSED = (
    "SubagentStart",
    "SubagentStop",
    "ErrorOccurred",
    "PreCompact",
    "Notification",
    "PermissionRequest",
)
_TRANSCRIPT_FIELDS = ("transcriptPath", "transcript_path")
_TOOLS = {"create": "write", "view": "read"}
_FIELDS = {"file_text": "content", "old_str": "old_string", "new_str": "new_string"}
_FAILED = re.compile(r"exit code [1-9]\d*>\s*$")
_PROMPTS_OFF = ("--allow-all-tools", "--allow-all", "--yolo")


def claims(payload: Json) -> bool:
    if "sessionId" in payload or "tool_result" in payload or "stop_reason" in payload:
        return "last_assistant_message" not in payload
    return "timestamp" in payload and "transcript_path" not in payload  # Claude Code always names one


def events(hook: Hook) -> list[Event]:
    hook.join("sessionId", "session_id")
    payload, name = hook.payload, _name(hook.payload)
    home = Path(hook.env.get("COPILOT_HOME") or Path.home() / ".copilot")
    usual = str(home / "session-state" / hook.session / "events.jsonl")
    transcript = first_str(payload, _TRANSCRIPT_FIELDS) or usual
    own = _own_fields(hook, name, transcript)
    calls = [(each["call"].command, each["call"].path) for each in own if "call" in each]
    moment = as_time(payload.get("timestamp"))
    own = hook.counted_once(own, name, moment and round(moment.timestamp(), 3), calls)
    attended = not hook.is_headless("copilot", "-p", "--prompt")
    return hook.events(NAME, own, attended=attended, transcript=transcript)


def _name(payload: Json) -> str:
    told = (name for field, name in _TELLING_FIELDS.items() if field in payload)
    return as_str(payload.get("hook_event_name")) or next(told, "")


def _own_fields(hook: Hook, name: str, transcript: str) -> list[Json]:
    match name:
        case "SessionStart":
            return [{"type": "session_start"}]
        case "UserPromptSubmit":
            return hook.prompt(hook.text("prompt"))
        case "PreToolUse":
            calls = list(_calls(hook))
            if commit := next((call.command for call in calls if makes_commit(call.command)), ""):
                _once_written(hook, transcript, commit)
            return tool_events("tool_start", calls, can_confirm=not _prompts_off(hook))
        case "PostToolUse" | "PostToolUseFailure":
            return tool_events("tool_end", _calls(hook, ok=name == "PostToolUse"))
        case "Stop":
            said = ["", *(text for _, text in read_messages(_once_written(hook, transcript)))]
            continued = bool(hook.payload.get("stop_hook_active"))
            return [{"type": "turn_end", "text": said[-1], "continued": continued}]
        case "SessionEnd":
            return [{"type": "session_end"}]
        case "":
            hook.gaps.append("had no `prompt`, `toolName` or other field that tells which event it is")
    return [] if name in _UNUSED else hook.unknown(name)


def _once_written(hook: Hook, transcript: str, command: str = "") -> list[bytes]:
    """The transcript's end. Copilot writes it in batches, and notes in it the start and end of every hook."""
    lines, moment = hook.around.last_lines(transcript), as_time(hook.payload.get("timestamp"))
    # The file appears about a second after the first prompt, and the session's other files at once.
    begun = hook.around.first_line(str(Path(transcript).parent / "workspace.yaml"))
    unwritten = not any(lines) and (begun or first_str(hook.payload, _TRANSCRIPT_FIELDS))
    if not moment or not (unwritten or any(b'"hook.start"' in line for line in lines)):
        return lines
    stamp = b'"timestamp":%d' % round(moment.timestamp() * 1000)
    quoted = json.dumps(command, ensure_ascii=False).encode(errors="replace")

    def reaches_this_hook(written: list[bytes]) -> bool:
        # The note of a hook before a tool may have no time in it, only the call.
        last = next((line for line in reversed(written) if b'"type":"hook.' in line), b"")
        running = bool(command) and b'"hook.start"' in last and b'"preToolUse"' in last and quoted in last
        return running or any(stamp in line for line in written)

    return hook.around.last_lines(transcript, reaches_this_hook)


def _prompts_off(hook: Hook) -> bool:
    parent = hook.around.parent()
    return bool(parent and any(word in _PROMPTS_OFF for word in parent.arguments))


def _calls(hook: Hook, ok: bool = True) -> Iterator[ToolCall]:
    payload = hook.payload
    name, arguments = hook.text("toolName", "tool_name"), hook.value("toolArgs", "tool_input")
    result = as_dict(payload.get("toolResult") or payload.get("tool_result"))
    text = first_str(result, ("textResultForLlm", "text_result_for_llm")) or as_str(payload.get("error"))
    if as_str(arguments).lstrip().startswith("*** Begin Patch"):
        name, arguments = "apply_patch", {"input": arguments}
    given = {_FIELDS.get(k, k): v for k, v in (as_dict(arguments) or parse_record(arguments)).items()}
    name = re.sub("^historian-", "historian_", _TOOLS.get(name, name))
    return tool_calls(name, given, text, ok and not _FAILED.search(text[-100:]))


def read_messages(lines: Iterable[bytes]) -> Iterator[tuple[datetime | None, str]]:
    for record in (parse_record(line) for line in lines if b'"assistant.message"' in line):
        text = as_str(as_dict(record.get("data")).get("content")).strip()
        if record.get("type") == "assistant.message" and text:
            yield as_time(record.get("timestamp")), text


def answer(hook: Hook, reply: Reply) -> list[Json]:
    result: Json = {"additionalContext": reply.context} if reply.context else {}
    if reply.question and _name(hook.payload) == "Stop":
        result = {"decision": "block", "reason": reply.question.text}
    elif reply.question:
        result = {"permissionDecision": "deny", "permissionDecisionReason": reply.question.text}
    elif reply.confirm:
        result = {"permissionDecision": "ask", "permissionDecisionReason": reply.confirm}
    # Releases that know no progress lines read the whole output as one object, and would lose both.
    return [result or (_progress(reply.notice) if reply.notice else {})]


def _progress(text: str) -> Json:
    return {"type": "progress", "message": text}


def wiring(site: Site) -> list[Part]:
    arguments = f'{NAME} "$COPILOT_PROJECT_DIR" $PPID'
    handler = {"type": "command", "bash": site.hook_command(_HOOKS, arguments), "timeoutSec": 10}
    hooks = {event: [handler | ({"matcher": tools} if tools else {})] for event, tools in _EVENTS.items()}
    hooks["sessionStart"] = [handler | {"bash": site.first_command(_HOOKS, arguments, _progress)}]
    return [
        OwnFile(_HOOKS, json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"),
        Settings(_SERVERS, {"mcpServers": {"historian": site.mcp_server(_SERVERS) | {"tools": ["*"]}}}),
    ]


_SIGNS = Signs(("copilot",), (".github/copilot", ".github/copilot-instructions.md"), (".copilot",))
ADAPTER = Adapter(NAME, events, answer, wiring, _SIGNS, "COPILOT_CLI", read_messages, claims=claims)
