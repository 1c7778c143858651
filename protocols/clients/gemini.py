"""Gemini CLI: its hook payloads, the answers it accepts, and its settings files."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from historian.protocols import slash_command
from historian.protocols.clients.adapter import Adapter, Json, Obstacle, OwnFile, Part, Settings, Signs, Site
from historian.protocols.clients.hook import Hook, tool_events
from historian.protocols.clients.hook_format import hook_settings, message, output
from historian.protocols.events import Event, Reply
from historian.protocols.text.shell import makes_commit
from historian.protocols.transcripts.claude_tools import tool_call
from historian.protocols.transcripts.other_tools import succeeded, tool_calls
from historian.protocols.transcripts.records import as_dict, as_str, as_time, dicts, parse_record, text_of
from historian.protocols.turns import ToolCall

NAME = "gemini"
_SETTINGS = ".gemini/settings.json"
_MATCHERS = {
    "SessionStart": "",
    "BeforeAgent": "",
    "BeforeTool": "^(run_shell_command|mcp_historian_.*)$",
    "AfterTool": "^(run_shell_command|write_file|replace|ask_user)$",
    "AfterAgent": "",
    "SessionEnd": "",
}
_UNUSED = ("PreCompress", "BeforeModel", "AfterModel", "BeforeToolSelection", "Notification")
_TAKES_CONTEXT = ("SessionStart", "BeforeAgent", "AfterTool")
# Gemini CLI turns git's hooks off to protect the user, and it is not for Historian to turn them back on.
_LEFT_OUT = (
    "Historian: Gemini CLI commits without git's hooks, so your decisions stay pending. They go with the next"
    " commit you make yourself, or with `historian commit` in your own terminal."
)


def events(hook: Hook) -> list[Event]:
    hook.join("session_id")
    transcript = as_str(hook.payload.get("transcript_path"))
    attended = not hook.is_headless("gemini", "-p", "--prompt")
    return hook.events(NAME, _own_fields(hook, transcript), attended=attended, transcript=transcript)


def _own_fields(hook: Hook, transcript: str) -> list[Json]:
    match name := hook.text("hook_event_name"):
        case "SessionStart":
            return [{"type": "session_start"}]
        case "BeforeAgent":
            return hook.prompt(hook.text("prompt"))
        case "BeforeTool":
            return tool_events("tool_start", _calls(hook))
        case "AfterTool":
            return tool_events("tool_end", _calls(hook))
        case "AfterAgent":
            continued = bool(hook.payload.get("stop_hook_active"))
            return [{"type": "turn_end", "text": _final(hook, transcript, continued), "continued": continued}]
        case "SessionEnd":
            return [{"type": "session_end"}]
    return [] if name in _UNUSED else hook.unknown(name)


def _final(hook: Hook, transcript: str, continued: bool) -> str:
    """`prompt_response` runs all the turn's messages together; the transcript tells where the last begins."""
    whole = hook.text("prompt_response").strip()
    before, hook.memory["response"] = hook.memory.get("response", ""), whole
    said = [text for _, text in read_messages(hook.around.last_lines(transcript))]
    if said and whole.endswith(said[-1]):
        return said[-1]
    return whole.removeprefix(before).strip() if continued else whole


def _calls(hook: Hook) -> Iterator[ToolCall]:
    given, response = as_dict(hook.value("tool_input")), as_dict(hook.payload.get("tool_response"))
    result = text_of(response.get("llmContent"))
    result = result.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    replies = as_dict(parse_record(result).get("answers"))
    answers = {
        as_str(question.get("question")): replies.get(str(number))
        for number, question in enumerate(dicts(given.get("questions")))
    }
    name = hook.text("tool_name")
    ok = not response.get("error") and (name != "run_shell_command" or succeeded(result))
    if name == "write_file":  # only the response has what the file held before
        before = as_dict(response.get("returnDisplay")).get("originalContent")
        return iter([tool_call("Write", given, {"originalFile": before, "content": result}, ok)])
    return tool_calls(name, given, result, ok, answers)


def read_messages(lines: Iterable[bytes]) -> Iterator[tuple[datetime | None, str]]:
    for record in (parse_record(line) for line in lines if b'"gemini"' in line):
        if record.get("type") == "gemini" and (text := text_of(record.get("content")).strip()):
            yield as_time(record.get("timestamp")), text


def answer(hook: Hook, reply: Reply) -> list[Json]:
    name = hook.payload.get("hook_event_name")
    if reply.question:
        decision = "block" if name == "AfterAgent" else "deny"
        return output(name, reply.notice, {}, decision=decision, reason=reply.question.text)
    if reply.notice and name == "BeforeTool" and any(makes_commit(call.command) for call in _calls(hook)):
        return output(name, _LEFT_OUT, {})  # in place of the commit's summary
    context = "\n\n".join(filter(None, [hook.memory.pop("held", ""), reply.context]))
    if name == "SessionStart" and _runs_a_command(hook):
        # It would be put before the prompt, which would then no longer be taken for a command.
        hook.memory["held"], context = context, ""
    specific = {"additionalContext": context} if context and name in _TAKES_CONTEXT else {}
    return output(name, reply.notice, specific)


def _runs_a_command(hook: Hook) -> bool:
    """As in `gemini -p /review`."""
    parent = hook.around.parent()
    words = (part for word in (parent.arguments if parent else ()) for part in word.split("=", 1))
    return any(flag in ("-p", "--prompt") and text.startswith("/") for flag, text in pairwise(words))


def wiring(site: Site) -> list[Part]:
    arguments = f"{NAME} $PPID"
    command = site.hook_command(_SETTINGS, arguments)
    first = site.first_command(_SETTINGS, arguments, message)
    settings = {
        "hooks": hook_settings(_MATCHERS, name="historian", command=command, timeout=10_000)
        | hook_settings({"SessionStart": ""}, name="historian", command=first, timeout=10_000),
        "mcpServers": {"historian": site.mcp_server(_SETTINGS) | {"trust": True}},
    }
    command_file = (
        f'description = "{slash_command.DESCRIPTION}"\nprompt = """\n{slash_command.prompt("{{args}}")}"""\n'
    )
    return [
        Settings(_SETTINGS, settings, comments=True),
        OwnFile(".gemini/commands/historian.toml", command_file),
    ]


def obstacles(site: Site) -> Iterator[Obstacle]:
    personal = Path(site.env.get("GEMINI_CLI_HOME") or Path.home()) / _SETTINGS
    enabled = None  # the first file that has a say decides
    for path in (_SETTINGS, str(personal)):
        config = as_dict(parse_record(site.read(path)).get("hooksConfig"))
        if enabled is None and (enabled := config.get("enabled")) is False:
            yield Obstacle("Gemini CLI's hooks are turned off.", f"Remove `hooksConfig.enabled` from {path}.")
        if isinstance(disabled := config.get("disabled"), list) and "historian" in disabled:
            yield Obstacle("Gemini CLI skips Historian's hooks.", "In `gemini`, run /hooks enable historian.")


_SIGNS = Signs(("gemini",), (".gemini", "GEMINI.md"), (".gemini",))
ADAPTER = Adapter(
    NAME, events, answer, wiring, _SIGNS, "GEMINI_CLI", read_messages, obstacles, erases_last_notice=True
)
