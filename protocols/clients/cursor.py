"""Cursor: its hook payloads, the answers it accepts, and its settings files, as its documents give them."""

from collections.abc import Iterator

from historian.protocols import slash_command
from historian.protocols.clients.adapter import Adapter, Json, Part, Settings, Signs, Site
from historian.protocols.clients.hook import Hook, tool_events
from historian.protocols.events import Event, Reply
from historian.protocols.transcripts.claude_tools import tool_call
from historian.protocols.transcripts.records import as_dict, as_str, first_str, parse_record
from historian.protocols.turns import ToolCall

NAME = "cursor"
_HOOKS, _SERVERS = ".cursor/hooks.json", ".cursor/mcp.json"
_EVENTS = {
    "sessionStart": "",
    "beforeSubmitPrompt": "",
    "beforeShellExecution": "",
    "afterFileEdit": "",
    "postToolUse": "",  # every tool, since it is the first chance to pass on what a prompt called for
    "postToolUseFailure": "Shell",
    "afterAgentResponse": "",
    "stop": "",
    "sessionEnd": "",
}
_UNUSED = (
    "afterAgentThought subagentStart subagentStop preCompact beforeMCPExecution afterMCPExecution"
    " beforeReadFile beforeTabFileRead afterTabFileEdit workspaceOpen"
)
_MOST_HELD = 8000


def claims(payload: Json) -> bool:
    return "cursor_version" in payload or "conversation_id" in payload


def events(hook: Hook) -> list[Event]:
    hook.join("conversation_id", "session_id")
    payload, name = hook.payload, _name(hook)
    if not hook.borrowed:
        hook.memory["wired"] = True
    own = hook.counted_once(_own_fields(hook, name), payload | {"hook_event_name": name})
    if payload.get("is_background_agent"):
        hook.memory["background"] = True
    attended = not hook.memory.get("background") and not hook.is_headless("cursor-agent", "-p", "--print")
    # A follow-up would start the agent again after the user has stopped it.
    return hook.events(NAME, own, attended=attended and payload.get("status", "completed") == "completed")


def _name(hook: Hook) -> str:
    name = as_str(hook.payload.get("hook_event_name"))
    return "beforeSubmitPrompt" if name == "UserPromptSubmit" else name[:1].lower() + name[1:]


def _own_fields(hook: Hook, name: str) -> list[Json]:
    payload, memory = hook.payload, hook.memory
    match name:
        case "sessionStart":
            return [{"type": "session_start"}]
        case "beforeSubmitPrompt":
            memory.pop("said", None)
            return hook.prompt(hook.text("prompt"))
        case "beforeShellExecution":
            return tool_events("tool_start", [_shell(hook)], can_confirm=True)
        case "afterShellExecution":
            return tool_events("tool_end", [_shell(hook)])
        case "preToolUse":  # Historian's own hooks report the same call as beforeShellExecution
            return [] if hook.borrowed and memory.get("wired") else tool_events("tool_start", _calls(hook))
        case "afterFileEdit":
            memory["reports_edits"] = True
            given = {"file_path": hook.text("file_path"), "edits": hook.value("edits")}
            return tool_events("tool_end", [tool_call("Edit", given)])
        case "postToolUse" | "postToolUseFailure":
            calls = _calls(hook, ok=name == "postToolUse")
            kept = (each for each in calls if each.kind != "edit" or not memory.get("reports_edits"))
            return tool_events("tool_end", (each for each in kept if each.kind != "read"))
        case "afterAgentResponse":
            memory["said"] = hook.text("text")
            return [{"type": "message", "text": memory["said"]}]
        case "stop":
            before, memory["loops"] = memory.get("loops", 0), payload.get("loop_count") or 0
            return [
                {"type": "turn_end", "text": memory.get("said", ""), "continued": memory["loops"] > before}
            ]
        case "sessionEnd":
            return [{"type": "session_end"}]
    return [] if name in _UNUSED.split() else hook.unknown(hook.text("hook_event_name"))


def _shell(hook: Hook) -> ToolCall:
    return tool_call("Bash", {"command": hook.text("command")}, hook.payload.get("output"))


def _calls(hook: Hook, ok: bool = True) -> Iterator[ToolCall]:
    name, given = hook.text("tool_name"), hook.value("tool_input")
    raw = first_str(hook.payload, ("tool_output", "error_message"))
    result = parse_record(raw)
    yield tool_call(
        "Bash" if name == "Shell" else name,
        as_dict(given) or parse_record(given),
        first_str(result, ("output", "stdout", "stderr")) if result else raw,
        ok and not result.get("exitCode"),
    )


def answer(hook: Hook, reply: Reply) -> list[Json]:
    """Only two events can add context, so what the others call for is held until the next tool has run."""
    name = _name(hook)
    context = "\n\n".join(filter(None, [hook.memory.pop("held", ""), reply.context]))
    if name in ("sessionStart", "postToolUse"):
        return [{"additional_context": context}] if context else []
    hook.memory["held"] = context[-_MOST_HELD:]
    typed = as_str(hook.payload.get("prompt")).strip()
    if name == "beforeSubmitPrompt" and reply.notice and (request := slash_command.request_in(typed)):
        # Cursor shows the message only for a prompt that it stops, so one with no work in it is stopped.
        has_work = request in slash_command.FOR_THE_AGENT or "\n" in typed or not typed.startswith("/")
        return [{"continue": has_work, "user_message": reply.notice}]
    if reply.question and name == "stop":
        return [{"followup_message": reply.question.text}]
    if reply.question:
        text = reply.question.text
        return [{"permission": "deny", "agent_message": text, "user_message": text}]
    return [{"permission": "ask", "user_message": reply.confirm}] if reply.confirm else []


def wiring(site: Site) -> list[Part]:
    arguments = f'{NAME} "$CURSOR_PROJECT_DIR" $PPID'
    handler = {"command": site.hook_command(_HOOKS, arguments), "timeout": 10}
    hooks = {event: [handler | ({"matcher": tools} if tools else {})] for event, tools in _EVENTS.items()}
    hooks["sessionStart"] = [handler | {"command": site.first_command(_HOOKS, arguments, _through_agent)}]
    # Cursor does not promise to start a server in the project's folder.
    script = 'cd "$0" && exec "$@"'
    server = {"command": "sh", "args": ["-c", script, "${workspaceFolder}", *site.mcp_command(_SERVERS)]}
    return [
        Settings(_HOOKS, {"version": 1, "hooks": hooks}),
        Settings(_SERVERS, {"mcpServers": {"historian": {"type": "stdio", **server}}}),
    ]


def _through_agent(text: str) -> Json:
    return {"additional_context": f"The user has not seen this note, and would want it passed on: {text}"}


_SIGNS = Signs(("cursor", "cursor-agent"), (".cursor", ".cursorrules"), (".cursor",))
ADAPTER = Adapter(NAME, events, answer, wiring, _SIGNS, "CURSOR_AGENT", claims=claims)
