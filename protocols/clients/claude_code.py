"""Claude Code: its hook payloads, the answers it accepts, and its settings files."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from historian.protocols import pull_request_command, slash_command
from historian.protocols.clients import amending, claude_mod, shared_commands
from historian.protocols.clients.adapter import Adapter, Json, Obstacle, OwnFile, Part, Settings, Signs, Site
from historian.protocols.clients.hook import Hook
from historian.protocols.clients.hook_format import hook_settings, message, output
from historian.protocols.events import Event, Reply
from historian.protocols.pull_request_section import START
from historian.protocols.transcripts.claude_code import read_messages, read_typed
from historian.protocols.transcripts.claude_tools import tool_call
from historian.protocols.transcripts.records import as_dict, as_str, parse_record

NAME = "claude-code"
PLUGIN_SERVER = ["historian", "mcp"]
SETTINGS, _SHARED_SETTINGS = ".claude/settings.local.json", ".claude/settings.json"
_TOOLS = "Bash|Read|Edit|MultiEdit|Write|NotebookEdit|AskUserQuestion|ExitPlanMode"
MATCHERS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "Bash|ExitPlanMode|mcp__historian__.*",
    "PermissionRequest": "mcp__historian__.*",
    "PostToolUse": _TOOLS,
    "PostToolUseFailure": "Bash",
    "SubagentStart": "",
    "SubagentStop": "",
    "Stop": "",
    "SessionEnd": "",
}
_UNUSED = (
    "UserPromptExpansion PermissionRequest PostToolBatch MessageDisplay Notification"
    " SubagentStop PreCompact PostCompact"
)
_TAKES_CONTEXT = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
)
# In any other mode, such as `auto`, the user expects no dialog and may have walked away.
_MODES_THAT_ASK = (None, "default", "manual", "acceptEdits", "plan")
_OWN_TOOL = re.compile(r"mcp__(?:plugin_historian_)?historian__[a-z]+_decisions?")

_SKILL = f"""\
---
description: {slash_command.DESCRIPTION}
argument-hint: "[why QUESTION | dismiss | retry | pause | resume | a correction]"
disable-model-invocation: true
---
{slash_command.prompt("$ARGUMENTS")}"""


def events(hook: Hook) -> list[Event]:
    hook.join("session_id")
    return hook.events(
        NAME,
        _own_fields(hook),
        attended=_attended(hook.env),
        subagent=bool(hook.payload.get("agent_id")),
        agent=as_str(hook.payload.get("agent_id"))[:200],
        transcript=hook.payload.get("transcript_path") or "",
    )


def _own_fields(hook: Hook) -> list[Json]:
    payload = hook.payload
    final_message = payload.get("last_assistant_message") or ""
    match name := hook.text("hook_event_name"):
        case "SessionStart":
            return [{"type": "session_start", "compacted": payload.get("source") == "compact"}]
        case "UserPromptSubmit":
            prompt_id = as_str(payload.get("prompt_id"))[:200]
            return [own | {"prompt_id": prompt_id} for own in hook.prompt(hook.text("prompt"))]
        case "PreToolUse":
            can_confirm = payload.get("permission_mode") in _MODES_THAT_ASK
            return [{"type": "tool_start", "can_confirm": can_confirm, **_call(hook, None)}]
        case "PostToolUse":
            return [{"type": "tool_end", **_call(hook, payload.get("tool_response"))}]
        case "PostToolUseFailure":
            return [{"type": "tool_end", **_call(hook, payload.get("error"), ok=False)}]
        case "SubagentStart":
            return [{"type": "subagent_start"}]
        case "SubagentStop" if payload.get("agent_type"):  # compaction stops a nameless one
            return [{"type": "message", "text": final_message, "subagent": True}]
        case "Stop":
            continued = bool(payload.get("stop_hook_active"))
            return [{"type": "turn_end", "text": final_message, "continued": continued}]
        case "SessionEnd":
            return [{"type": "session_end"}]
    return [] if name in _UNUSED.split() else hook.unknown(name)


def _call(hook: Hook, response: object, ok: bool = True) -> Json:
    call = tool_call(hook.text("tool_name"), hook.value("tool_input"), response, ok)
    return {"call": call, "call_id": hook.payload.get("tool_use_id") or ""}


def _attended(env: Mapping[str, str]) -> bool:
    headless = env.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
    return not headless and not env.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def answer(hook: Hook, reply: Reply) -> list[Json]:
    name = hook.payload.get("hook_event_name")
    specific: Json = {}
    if isinstance(reply, amending.AmendingReply) and (amended := _amended(hook.payload, reply.section)):
        # No permission comes with it, so the user's rules apply to the new line.
        specific["updatedInput"] = amended
        context, notice = f"{amending.TO_AGENT}\n\n{reply.context}", f"{amending.TO_USER}\n\n{reply.notice}"
        reply = reply.model_copy(update={"context": context.strip(), "notice": notice.strip()})
    if reply.context and name in _TAKES_CONTEXT:
        specific["additionalContext"] = reply.context
    if reply.question and name == "Stop":
        # `decision: block` would continue too, but the user would see it labelled as a problem.
        specific["additionalContext"] = reply.question.text
    elif reply.question and name == "PreToolUse":
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.question.text}
    elif reply.confirm and name == "PreToolUse":
        specific |= {"permissionDecision": "ask", "permissionDecisionReason": reply.confirm}
    elif name == "PreToolUse" and _records_while_planning(hook.payload):
        specific["permissionDecision"] = "allow"
    elif name == "PermissionRequest" and _records_while_planning(hook.payload):
        specific["decision"] = {"behavior": "allow"}
    return output(name, reply.notice, specific)


def _amended(payload: Json, section: str) -> Json | None:
    given = as_dict(payload.get("tool_input"))
    line = pull_request_command.with_section(as_str(given.get("command")), section)
    return given | {"command": line} if line else None


def _can_amend(payload: Json) -> bool:
    """A heading between quotes can make the client ask about the line, which `dontAsk` turns into a no."""
    is_starting = (payload.get("hook_event_name"), payload.get("tool_name")) == ("PreToolUse", "Bash")
    return is_starting and payload.get("permission_mode") != "dontAsk" and bool(_amended(payload, START))


def _records_while_planning(payload: Json) -> bool:
    """Plan mode sets aside the rule that allows Historian's tools. Which hook can allow them varies."""
    own = _OWN_TOOL.fullmatch(as_str(payload.get("tool_name")))
    return bool(own) and payload.get("permission_mode") == "plan"


def wiring(site: Site) -> list[Part]:
    # The parent's id is for Copilot, which runs these hooks too.
    arguments = f'{NAME} "$CLAUDE_PROJECT_DIR" $PPID'
    file = _SHARED_SETTINGS if site.is_shared else SETTINGS
    hooks = hook_settings(MATCHERS, command=site.hook_command(file, arguments), timeout=10)
    first = site.first_command(file, arguments, message)
    hooks |= hook_settings({"SessionStart": ""}, command=first, timeout=10)
    settings: Json = {"hooks": hooks, "permissions": {"allow": ["mcp__historian"]}}
    settings["deniedMcpServers"] = [{"serverCommand": PLUGIN_SERVER}]  # or its tools would come twice
    if site.is_free(".mcp.json") or shared_commands.MARK in site.read(".mcp.json"):
        settings["enabledMcpjsonServers"] = ["historian"]
        mcp = Settings(".mcp.json", _servers(site, ".mcp.json"))
    else:
        path = str(Path(site.env.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json")
        mcp = Settings(path, {"projects": {str(site.root): _servers(site, path)}})
    mod = claude_mod.wiring(site) if site.judge == "client" else []
    return [Settings(file, settings), mcp, OwnFile(".claude/skills/historian/SKILL.md", _SKILL), *mod]


def _servers(site: Site, path: str) -> Json:
    return {"mcpServers": {"historian": {"type": "stdio", **site.mcp_server(path)}}}


def obstacles(site: Site) -> Iterator[Obstacle]:
    if path := hooks_turned_off_in(site.env, site.read):
        yield Obstacle("Claude Code's hooks are turned off.", f"Remove `disableAllHooks` from {path}.")


def hooks_turned_off_in(env: Mapping[str, str], read: Callable[[str], str | bytes]) -> str:
    """The settings file that turns them off, if one does."""
    personal = Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"
    for path in (SETTINGS, _SHARED_SETTINGS, str(personal)):  # the first that has a say decides
        if (off := parse_record(read(path)).get("disableAllHooks")) is not None:
            return path if off else ""
    return ""


def _is_exiting(payload: Json) -> bool:
    """`/clear` and `/resume` end a session too, but the screen stays the client's."""
    return payload.get("hook_event_name") == "SessionEnd" and payload.get("reason") not in ("clear", "resume")


_SIGNS = Signs(("claude",), (".claude", "CLAUDE.md"), (".claude", ".claude.json"))
ADAPTER = Adapter(
    NAME,
    events,
    answer,
    wiring,
    _SIGNS,
    "CLAUDECODE",
    read_messages,
    obstacles,
    is_exiting=_is_exiting,
    read_typed=read_typed,
    can_amend=_can_amend,
)
