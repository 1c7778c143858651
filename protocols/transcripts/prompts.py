"""Separates what the user typed from the text that a client or Historian adds to prompts."""

import re

_GENERATED = re.compile(
    r"""Historian\b
      | Stop\ hook\ feedback
      | This\ session\ is\ being\ continued\ from
      | Caveat:\ The\ messages\ below
      | Base\ directory\ for\ this\ skill
      | \#\ AGENTS\.md\ instructions
      | \[Request\ interrupted
      | <(?:task-notification|local-command-|bash-|teammate-message|user_instructions|turn_aborted
           |recommended_plugins|codex_delegation
           |user_shell_command|subagent_notification|hook_prompt|state_snapshot|skill>)""",
    re.VERBOSE,
)
_CONTEXT = re.compile(r"<(system-reminder|ide_\w{1,30}|\w{1,30}_context|command-message)>")
_SLASH_COMMAND = re.compile(r"</?command-(?:name|args)>")


def typed_text(prompt: str) -> str:
    """The user's own words in a prompt; empty if all of it was generated."""
    text = _without_context(prompt).strip()
    if text.startswith("<command-name>"):
        return " ".join(_SLASH_COMMAND.sub(" ", text).split())
    return "" if _GENERATED.match(text) else text


def _without_context(text: str) -> str:
    kept, position = [], 0
    while opening := _CONTEXT.search(text, position):
        closing = text.find(f"</{opening[1]}>", opening.end())
        if closing < 0:
            break
        kept.append(text[position : opening.start()])
        position = closing + len(opening[0]) + 1
    return "".join([*kept, text[position:]])
