"""What one clone does with the team's wiring, and the script through which that wiring finds out."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from historian import launcher, locate
from historian.git.repository import Repository
from historian.git.worktree import read_text
from historian.protocols.clients import claude_code
from historian.protocols.clients.shared_commands import SCRIPT
from historian.storage.files import read_state, write_atomically
from historian.storage.receipts import Receipts

_FILE = "shared.json"


class _State(BaseModel):
    format: int = 1
    joined: list[str] = []  # wired by the team's files alone, so Historian writes no file for them
    off: list[str] = []  # uninstalled here


def wired_clients(repository: Repository) -> list[str]:
    """Those that `init` chose."""
    joined = _load(repository).joined
    return [client for client in Receipts.load(repository.state_dir).clients if client not in joined]


def with_joined(repository: Repository, chosen: Sequence[str]) -> list[str]:
    """Every client that calls Historian here."""
    return list(dict.fromkeys([*chosen, *_load(repository).joined]))


def not_off(repository: Repository, clients: Iterable[str]) -> list[str]:
    off = _load(repository).off
    return [client for client in clients if client not in off]


def turn_on(repository: Repository, joining: Sequence[str], chosen: Sequence[str]) -> None:
    """`chosen` are those that `init` wires."""
    state, receipts = _load(repository), Receipts.load(repository.state_dir)
    state.joined = [each for each in dict.fromkeys([*state.joined, *joining]) if each not in chosen]
    state.off = [each for each in state.off if each not in (*joining, *chosen)]
    receipts.clients = list(dict.fromkeys([*chosen, *state.joined]))
    _save(repository, state, receipts)


def turn_off(repository: Repository, clients: Sequence[str]) -> None:
    state, receipts = _load(repository), Receipts.load(repository.state_dir)
    state.joined = [each for each in state.joined if each not in clients]
    state.off = list(dict.fromkeys([*state.off, *clients]))
    receipts.clients = [each for each in receipts.clients if each not in clients]
    _save(repository, state, receipts)


def script_path(repository: Repository) -> Path:
    return repository.state_dir / SCRIPT


def is_stale(repository: Repository) -> bool:
    """Whether a clone that is set up has no script, or that of another installation."""
    is_set_up = bool(Receipts.load(repository.state_dir).clients)
    return is_set_up and read_text(script_path(repository)) != _script(repository)


def write_script(repository: Repository) -> None:
    if read_text(path := script_path(repository)) != (script := _script(repository)):
        write_atomically(path, script.encode(errors="surrogateescape"))


def _script(repository: Repository) -> str:
    """Where it returns, the committed command goes on to look for `historian` on PATH."""
    on, off = " ".join(Receipts.load(repository.state_dir).clients), " ".join(_load(repository).off)
    historian, personal = shlex.join(launcher.python()), claude_code.SETTINGS
    return f"""\
# Written by Historian. The committed wiring reads this with a hook's arguments, or with CLIENT mcp,
# and with the common git directory in $d.
case " {off} " in *" $1 "*) [ "$2" = mcp ] || exit 0; program=; return 0 ;; esac
[ -x {shlex.quote(sys.executable)} ] && [ -f {shlex.quote(locate.__file__)} ] || return 0
[ "$2" = mcp ] && exec {historian} mcp
case " {on} " in *" $1 "*) ;; *) exec {historian} init --from-hook "$@" ;; esac
# Claude Code also runs the personal hooks of this work tree, and those of the first.
[ "$1" = {claude_code.NAME} ] && for own in {personal} "$d/../{personal}"; do
    [ -f "$own" ] && grep -qs 'historian.* {claude_code.NAME} .*|| true' "$own" && exit 0
done
exec {launcher.hook_command('"$@"')}
"""


def _load(repository: Repository) -> _State:
    return read_state(repository.state_dir / _FILE, _State, "Delete it and run `historian init`.") or _State()


def _save(repository: Repository, state: _State, receipts: Receipts) -> None:
    write_atomically(repository.state_dir / _FILE, state.model_dump_json().encode())
    receipts.save(repository.state_dir)
    write_script(repository)
