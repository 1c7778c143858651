"""The tools in other clients' transcripts, read as the Claude Code tools that do the same."""

import re
from collections.abc import Iterator

from historian.protocols.text import shell
from historian.protocols.transcripts.claude_tools import tool_call
from historian.protocols.transcripts.records import Json, as_str, first_str
from historian.protocols.turns import ToolCall

_SAME_AS = {
    alias: tool
    for tool, aliases in {
        "Bash": "bash shell shell_command exec exec_command local_shell run_shell_command",
        "Edit": "edit replace",
        "Write": "write write_file",
        "Read": "read read_file read_many_files glob grep grep_search list list_directory",
        "AskUserQuestion": "question ask_user request_user_input",
    }.items()
    for alias in aliases.split()
}
_FIELDS = {"filePath": "file_path", "oldString": "old_string", "newString": "new_string", "cmd": "command"}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_HISTORIAN = re.compile(r"(?:mcp_+)?historian[_.]")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit [Cc]ode:) (-?\d+)", re.MULTILINE)


def tool_calls(
    name: str, given: Json, output: str, ok: bool, answers: Json | None = None
) -> Iterator[ToolCall]:
    """One call, or for a patch one for each file. `answers` maps a question's text to its answer."""
    if name == "apply_patch":
        pieces = _PATCHED_FILE.split(first_str(given, ("input", "patchText", "command")))
        for path, diff in zip(pieces[1::2], pieces[2::2], strict=True):
            yield diff_edit(path.strip(), diff, ok)
        return
    given = {_FIELDS.get(key, key): value for key, value in given.items()}
    if isinstance(given.get("command"), list):
        given["command"] = shell.line_of([as_str(word) for word in given["command"]])
    tool = f"mcp__historian__{name}" if _HISTORIAN.match(name) else _SAME_AS.get(name, name)
    yield tool_call(tool, given, {"content": output, "answers": answers}, ok)


def diff_edit(path: str, diff: str, ok: bool = True) -> ToolCall:
    lines = diff.splitlines()
    before, after = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "-+")
    return tool_call("Edit", {"file_path": path, "old_string": before, "new_string": after}, ok=ok)


def succeeded(output: str) -> bool:
    """Codex and Gemini CLI give a command's exit code only in its output."""
    code = _EXIT_CODE.search(output)
    return not code or code[1] == "0"
