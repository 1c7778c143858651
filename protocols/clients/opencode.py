"""OpenCode runs no hook commands, so a plugin (opencode.js) passes its handlers' arguments on as payloads."""

import json
from collections.abc import Iterator
from importlib.resources import files

from historian.protocols import slash_command
from historian.protocols.clients.adapter import Adapter, Json, OwnFile, Part, Signs, Site
from historian.protocols.clients.hook import Hook, tool_events
from historian.protocols.events import Event, Reply
from historian.protocols.transcripts.other_tools import tool_calls
from historian.protocols.transcripts.records import as_dict, as_str, dicts
from historian.protocols.turns import ToolCall

NAME = "opencode"
_PLUGIN = ".opencode/plugins/historian.js"


def events(hook: Hook) -> list[Event]:
    hook.join("sessionID")
    attended, subagent = (bool(hook.payload.get(name)) for name in ("attended", "subagent"))
    return hook.events(NAME, _own_fields(hook), attended=attended, subagent=subagent)


def _own_fields(hook: Hook) -> list[Json]:
    match name := hook.text("hook"):
        case "session.created":
            return [{"type": "session_start"}]
        case "chat.message":
            return hook.prompt(hook.text("text"))
        case "experimental.text.complete":
            return [{"type": "message", "text": hook.text("text")}]
        case "tool.execute.before":
            return tool_events("tool_start", _calls(hook))
        case "tool.execute.after":
            return tool_events("tool_end", _calls(hook))
        case "session.idle":
            continued = bool(hook.payload.get("continued"))
            return [{"type": "turn_end", "text": hook.text("text"), "continued": continued}]
        case "dispose":
            return [{"type": "session_end"}]
    return hook.unknown(name)


def _calls(hook: Hook) -> Iterator[ToolCall]:
    payload, given = hook.payload, as_dict(hook.value("args"))
    questions = (as_str(each.get("question")) for each in dicts(given.get("questions")))
    answers = dict(zip(questions, payload.get("answers") or (), strict=False))
    return tool_calls(
        hook.text("tool"), given, as_str(payload.get("output")), not payload.get("exit"), answers
    )


def answer(hook: Hook, reply: Reply) -> list[Json]:
    said = {
        "context": reply.context,
        "notice": reply.notice,
        "question": reply.question and reply.question.text,
    }
    return [{name: text for name, text in said.items() if text}]


def wiring(site: Site) -> list[Part]:
    installed = {
        "hook": site.first_command(_PLUGIN, NAME, lambda text: {"notice": text}),
        "server": list(site.mcp_command(_PLUGIN)),
        "command": {"description": slash_command.DESCRIPTION, "template": slash_command.prompt("$ARGUMENTS")},
    }
    plugin = files(__package__).joinpath("opencode.js").read_text(encoding="utf-8")
    return [
        OwnFile(_PLUGIN, plugin.replace("INSTALLED = {}", f"INSTALLED = {json.dumps(installed, indent=2)}"))
    ]


_SIGNS = Signs(
    ("opencode",), (".opencode", "opencode.json", "opencode.jsonc"), (".config/opencode", ".opencode")
)
ADAPTER = Adapter(NAME, events, answer, wiring, _SIGNS, "OPENCODE")
