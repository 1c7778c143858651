"""The commands in wiring that is committed, and so runs on machines with and without Historian.

Each first reads the clone's own script, which names the installation there. None runs a tracked file, so a
branch cannot change what an approved hook does.
No variable is in braces, since clients expand those themselves.
"""

import json
import re
import shlex

from historian.protocols.clients.adapter import Json

SCRIPT = "shared.sh"  # in Historian's state folder
MARK = f"historian/{SCRIPT}"  # a file that holds this is the team's
ADDRESS = r"(?:https://|ssh://(?:git@)?)[A-Za-z0-9.-]+(?::\d+)?/[A-Za-z0-9._~/-]+"

# Without that setting, a folder of the work tree could pass for a git directory.
_GIT_DIR = "git -c safe.bareRepository=explicit rev-parse --git-common-dir 2>/dev/null"
_READ_SCRIPT = f'd=.git; [ -d .git ] || d=$({_GIT_DIR}) && f=$d/{MARK} && [ -O "$f" ] && . "$f"'
_ABOUT = {"uri": "historian:off", "name": "Historian is off here"}
_RESULTS: Json = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"resources": {}},
        "serverInfo": {"name": "historian", "version": "0"},
    },
    "ping": {},
    "tools/list": {"tools": []},
    "resources/list": {"resources": [_ABOUT]},  # Gemini CLI reports a server that offers nothing at all
    "resources/read": {"contents": []},
}


def hook_command(arguments: str, if_missing: Json | None = None) -> str:
    """`arguments` is shell text. `if_missing` is the answer, once for a clone, where Historian is not."""
    enter = 'cd "$2"; ' if "_PROJECT_DIR" in arguments else ""  # the agent may be in another repository
    script = f'{enter}{_READ_SCRIPT}; historian init --from-hook "$@"'
    if if_missing:
        # A headless Claude Code shows nothing, so it does not use up the one time.
        said = '"$d/historian-advised-$1$CLAUDE_CODE_SESSION_ATTENDED"'
        answer = json.dumps(if_missing, ensure_ascii=False).replace('"', r"\"")
        script += f' || {{ [ -n "$d" ] && set -C && true >{said} && echo "{answer}"; }}'
    # Some clients run a hook in the user's own shell, which may have another syntax.
    return f"sh -c {shlex.quote(script)} historian {arguments} 2>/dev/null || true"


def mcp_command(client: str) -> list[str]:
    run = 'command -v "$program" >/dev/null && exec "$program" mcp'
    script = f"program=historian; {_READ_SCRIPT}; {run}; {_server_without_tools()}"
    return ["sh", "-c", script, "historian", client, "mcp"]


def _server_without_tools() -> str:
    """In shell alone. A client would report a server that exits as a failure."""
    replies = {f'*\\"{method}\\"*': {"result": result} for method, result in _RESULTS.items()}
    replies["*"] = {"error": {"code": -32601, "message": "Method not found"}}
    cases = " ".join(
        f"{pattern}) reply='{json.dumps(reply, separators=(',', ':'))[1:-1]}';;"
        for pattern, reply in replies.items()
    )
    return (
        "set -f; IFS=',:{} '; while read -r line; do number=; last=;"
        """ for word in $line; do [ "$last" = '"id"' ] && number=$word; last=$word; done;"""
        f" case $line in {cases} esac;"
        """ [ -z "$number" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\\n' "$number" "$reply"; done"""
    )


def how_to_install(address: str) -> str:
    """It holds nothing that a shell acts on between double quotes, if `address` matches ADDRESS."""
    source = f"clone {address}" if address else "clone its repository (ask your team where)"
    return (
        "This project keeps its decisions with Historian, which is missing or out of date here."
        f" Nothing else is affected. To install it, {source} and run “uv tool install .” or"
        " “pipx install .” in it. The package called historian on PyPI is another project."
    )


def address_in(wiring: str) -> str:
    found = re.search(rf"To install it, clone ({ADDRESS}) ", wiring)
    return found[1] if found else ""
