"""Claude Code's tools as ToolCalls, for hook payloads and transcripts alike.

Any JSON shape is accepted. A plan is clipped to 16,000 characters, a subagent's report to 8,000, a command
and each side of an edit to 4,000, and output to 2,000.
"""

import re
from collections import Counter

from historian.protocols.entry import Option
from historian.protocols.log_format import BOUNDARY
from historian.protocols.model import clean_line
from historian.protocols.transcripts.records import Json, as_dict, as_str, clip, dicts, first_str, text_of
from historian.protocols.turns import Choice, ToolCall

MAX_PLAN = 16_000
MAX_INPUT = 4_000
MAX_OUTPUT = 2_000
MAX_REPORT = 8_000
MAX_LABEL = 500
MAX_CHOICES = 12
SUBAGENT_TOOLS = ("Agent", "Task")

_HISTORIAN = re.compile(r"mcp__(?:plugin_[\w-]{1,64}_)?historian__")
_EDITS = {"Edit", "MultiEdit", "Write", "NotebookEdit"}
_READS = {"Read", "Grep", "Glob", "LS", "NotebookRead"}


def tool_call(name: object, input: object, response: object = None, ok: bool = True) -> ToolCall:
    """`response` is a hook's `tool_response` or `error`, or a transcript's result."""
    tool, given, result = clip(as_str(name), MAX_LABEL), as_dict(input), as_dict(response)
    path = clip(first_str(given, ("file_path", "notebook_path", "path")), MAX_INPUT)
    output = clip(_output(response), MAX_OUTPUT)
    if tool in ("Bash", "PowerShell"):
        command = clip(as_str(given.get("command")), MAX_INPUT)
        return ToolCall(kind="shell", name=tool, command=command, ok=ok, output=output)
    if tool in _EDITS:
        before, after = (clip(side, MAX_INPUT) for side in _before_and_after(given, result))
        return ToolCall(
            kind="edit", name=tool, path=path, before=before, after=after, ok=ok, output="" if ok else output
        )
    if tool in SUBAGENT_TOOLS:
        is_report = result.get("status") != "async_launched"
        return ToolCall(name=tool, ok=ok, output=clip(_output(response), MAX_REPORT) if is_report else "")
    if tool in _READS:
        return ToolCall(kind="read", name=tool, path=path, ok=ok)
    if tool == "AskUserQuestion":
        output = clip("\n".join(filter(None, [output, *_notes(given, result)])), MAX_OUTPUT)
        return ToolCall(kind="question", name=tool, choices=_choices(given, result), ok=ok, output=output)
    if tool == "ExitPlanMode":
        plan = clip(as_str(result.get("plan")) or as_str(given.get("plan")), MAX_PLAN)
        return ToolCall(kind="plan", name=tool, after=plan, ok=ok, output="" if ok else output)
    return ToolCall(kind="historian" if _HISTORIAN.match(tool) else "other", name=tool, ok=ok, output=output)


def choice(question: Json, answer: object) -> Choice:
    """One question of a question tool. Other clients' question tools have the same fields."""
    options = (
        Option(name=label, detail=clip(as_str(option.get("description")), MAX_OUTPUT))
        for option in dicts(question.get("options"))[:MAX_CHOICES]
        if (label := clean_line(as_str(option.get("label"))[:MAX_LABEL]))
    )
    picked = ", ".join(map(as_str, answer)) if isinstance(answer, list) else as_str(answer)
    return Choice(
        question=clip(as_str(question.get("question")), MAX_OUTPUT),
        header=clip(as_str(question.get("header")), MAX_LABEL),
        options=tuple(options),
        answer=clip(picked, MAX_OUTPUT),
    )


def _output(response: object) -> str:
    if isinstance(response, dict):
        streams = filter(None, (as_str(response.get("stdout")), as_str(response.get("stderr"))))
        return "\n".join(streams) or text_of(response.get("content")) or as_str(response.get("result"))
    return text_of(response)


def _before_and_after(given: Json, result: Json) -> tuple[str, str]:
    if "content" in given:
        before, after = as_str(result.get("originalFile")), as_str(given["content"])
        # A log is too long to keep whole, and what the agent changed in it must be known exactly.
        return (
            (_lines_not_in(after, before), _lines_not_in(before, after))
            if _is_log(before)
            else (before, after)
        )
    edits = dicts(given.get("edits")) or [given]
    before = "\n".join(as_str(edit.get("old_string")) for edit in edits)
    return before, "\n".join(first_str(edit, ("new_string", "new_source")) for edit in edits)


def _is_log(text: str) -> bool:
    return f"{BOUNDARY}\n[DECISION] " in text


def _lines_not_in(other: str, text: str) -> str:
    return "\n".join((Counter(text.splitlines()) - Counter(other.splitlines())).elements())


def _notes(given: Json, result: Json) -> list[str]:
    """What the user typed beside the options that they picked."""
    annotations = as_dict(result.get("annotations")) or as_dict(given.get("annotations"))
    return [as_str(as_dict(each).get("notes")) for each in annotations.values()]


def _choices(given: Json, result: Json) -> tuple[Choice, ...]:
    answers = as_dict(result.get("answers")) or as_dict(given.get("answers"))
    questions = dicts(given.get("questions")) or dicts(result.get("questions"))
    return tuple(choice(each, answers.get(as_str(each.get("question")))) for each in questions[:MAX_CHOICES])
