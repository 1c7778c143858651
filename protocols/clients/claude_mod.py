"""The files of the mod through which Claude Code's own small model reads turns."""

import json
from importlib.resources import files

from historian.protocols.clients.adapter import OwnFile, Part, Site

HEARTBEAT = "HISTORIAN_MOD_SESSION"  # the mod sets it to the session's id, and the hooks inherit it
_FOLDER = ".claude/skills/historian-judge"
_CODE = f"{_FOLDER}/hooks/register.js"
_MANIFEST = {"name": "historian-judge", "version": "1.0.0", "description": "Reads turns for Historian"}


def wiring(site: Site) -> list[Part]:
    values = {
        "__PIPE__": ["sh", "-c", site.hook_command(_CODE, 'judge "$PWD" $PPID')],
        "__PLAN__": [*site.mcp_command(_CODE)[:-1], "catch-up"],
    }
    code = files(__package__).joinpath("claude_mod.js").read_text(encoding="utf-8")
    for name, value in values.items():
        code = code.replace(name, json.dumps(value), 1)
    return [
        OwnFile(f"{_FOLDER}/.claude-plugin/plugin.json", json.dumps(_MANIFEST) + "\n"),
        OwnFile(f"{_FOLDER}/hooks/hooks.json", '{"modules": ["./register.js"]}\n'),
        OwnFile(_CODE, code),
    ]
