"""Codex: its hook payloads, the answers it accepts, its settings files and its approval of hooks."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from historian.protocols.clients.adapter import (
    Adapter,
    Json,
    Obstacle,
    Part,
    Settings,
    Signs,
    Site,
    TomlTable,
)
from historian.protocols.clients.hook import Hook, tool_events
from historian.protocols.clients.hook_format import hook_settings, message, output
from historian.protocols.events import Event, Reply
from historian.protocols.transcripts.other_tools import succeeded, tool_calls
from historian.protocols.transcripts.records import as_dict, as_str, as_time, dicts, parse_record, text_of
from historian.protocols.turns import ToolCall

NAME = "codex"
_HOOKS, _CONFIG = ".codex/hooks.json", ".codex/config.toml"
_MATCHERS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "Bash|mcp__historian__.*",
    "PostToolUse": "Bash|apply_patch",
    "Stop": "",
}
_UNUSED = ("PermissionRequest", "PreCompact", "PostCompact", "SubagentStart", "SubagentStop", "Interrupt")
_HEADLESS = re.compile(rb'"source":\s*"exec"')


def events(hook: Hook) -> list[Event]:
    hook.join("session_id")
    transcript = as_str(hook.payload.get("transcript_path"))
    # `codex exec` shows only in the transcript's header. `--ephemeral`, which keeps none, is headless too.
    ephemeral = hook.payload.get("transcript_path", "") is None and hook.is_headless("codex", "exec", "e")
    attended = not ephemeral and not _HEADLESS.search(hook.around.first_line(transcript))
    subagent = bool(hook.payload.get("agent_id"))
    return hook.events(NAME, _own_fields(hook), attended=attended, subagent=subagent, transcript=transcript)


def _own_fields(hook: Hook) -> list[Json]:
    payload = hook.payload
    match name := hook.text("hook_event_name"):
        case "SessionStart":
            return [{"type": "session_start", "compacted": payload.get("source") == "compact"}]
        case "UserPromptSubmit":
            return [] if payload.get("agent_id") else hook.prompt(hook.text("prompt"))
        case "PreToolUse":
            return tool_events("tool_start", _calls(hook), call_id=as_str(payload.get("tool_use_id")))
        case "PostToolUse":
            return tool_events("tool_end", _calls(hook))
        case "Stop":
            text, continued = hook.text("last_assistant_message"), bool(payload.get("stop_hook_active"))
            return [{"type": "turn_end", "text": text, "continued": continued}]
        case "SessionEnd":
            return [{"type": "session_end"}]
    return [] if name in _UNUSED else hook.unknown(name)


def _calls(hook: Hook) -> list[ToolCall]:
    result = as_str(hook.payload.get("tool_response"))
    name, given = hook.text("tool_name"), as_dict(hook.value("tool_input"))
    if not (calls := list(tool_calls(name, given, result, succeeded(result)))):
        hook.gaps.append("had a patch that names no file")
    return calls


def read_messages(lines: Iterable[bytes]) -> Iterator[tuple[datetime | None, str]]:
    for record in (parse_record(line) for line in lines if b'"assistant"' in line):
        item = as_dict(record.get("payload"))
        if item.get("role") == "assistant" and (text := text_of(item.get("content")).strip()):
            yield as_time(record.get("timestamp")), text


def answer(hook: Hook, reply: Reply) -> list[Json]:
    name = hook.payload.get("hook_event_name")
    if reply.question and name == "Stop":
        return output(name, reply.notice, {}, decision="block", reason=reply.question.text)
    specific = {"additionalContext": reply.context} if reply.context and name != "Stop" else {}
    if reply.question and name == "PreToolUse":
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.question.text}
    return output(name, reply.notice, specific)


def wiring(site: Site) -> list[Part]:
    server = site.mcp_server(_CONFIG) | {
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],  # or the model sees the tools only once it searches for them
        "startup_timeout_sec": 120,  # no prompt waits for it, and on a busy machine 30 can be too few
    }
    lines = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in server.items())
    return [
        Settings(_HOOKS, {"hooks": _hooks(site)}),
        TomlTable(_CONFIG, f"[mcp_servers.historian]\n{lines}"),
    ]


def _hooks(site: Site) -> Json:
    arguments = f"{NAME} $PPID"
    command, first = site.hook_command(_HOOKS, arguments), site.first_command(_HOOKS, arguments, message)
    at_start = hook_settings({"SessionStart": ""}, command=first, timeout=10)
    at_exit = hook_settings({"SessionEnd": ""}, command=command, timeout=3)  # the most that Codex allows
    return hook_settings(_MATCHERS, command=command, timeout=10) | at_start | at_exit


def obstacles(site: Site) -> Iterator[Obstacle]:
    """Historian reads Codex's record of approvals, and never writes it."""
    path = Path(site.env.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        config = tomllib.loads(site.read(str(path)))
    except tomllib.TOMLDecodeError as error:
        yield Obstacle(f"Codex cannot read {path}: {error}", "Repair the file.")
        return
    if as_dict(config.get("features")).get("hooks") is False:
        yield Obstacle("Codex's hooks are turned off.", "codex features enable hooks")
    roots = (site.root, site.main_root)
    approved = {
        as_dict(state).get("trusted_hash")
        for key, state in as_dict(as_dict(config.get("hooks")).get("state")).items()
        if key.startswith(tuple(f"{root / _HOOKS}:" for root in roots))
        and as_dict(state).get("enabled") is not False
    }
    if any(_approval(event, group) not in approved for event, group in _installed(site)):
        yield Obstacle(
            "Codex skips Historian's hooks until you approve them.",
            "Start `codex` here, trust the folder, and approve the hooks when it asks or under /hooks.",
            pressing=any(str(root) in as_dict(config.get("projects")) for root in roots),
        )


def _installed(site: Site) -> Iterator[tuple[str, Json]]:
    """Historian's hooks as the file has them, since they may be the team's."""
    for event, groups in as_dict(parse_record(site.read(_HOOKS)).get("hooks")).items():
        for group in dicts(groups):
            for handler in dicts(group.get("hooks")):
                if re.search(rf"historian.* {NAME} \$PPID", as_str(handler.get("command"))):
                    yield event, group | {"hooks": [handler]}


def _approval(event: str, group: Json) -> str:
    """The hash under which Codex notes that a hook was approved."""
    identity = group | {
        "event_name": re.sub(r"\B[A-Z]", r"_\g<0>", event).lower(),
        "hooks": [group["hooks"][0] | {"async": False}],
    }
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


_SIGNS = Signs(("codex",), (".codex",), (".codex",))
ADAPTER = Adapter(
    NAME, events, answer, wiring, _SIGNS, "CODEX_THREAD_ID", read_messages, obstacles, erases_last_notice=True
)
