"""Turns the `client` judge on for a new repository, and tells whether it is at work."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from historian.git.repository import Repository
from historian.protocols.clients import claude_code, opencode
from historian.protocols.problem import Problem
from historian.protocols.settings import git_key
from historian.storage.mod_state import ModState
from historian.storage.receipts import Receipts


class _Wording(NamedTuple):
    reader: str
    silent: str  # why a session had no heartbeat
    remedy: str


_WORDING = {
    claude_code.NAME: _Wording(
        "Claude Haiku reads each Claude Code turn",
        "Historian's mod did not load in the last Claude Code session.",
        "Mods need Claude Code 2.1.287 or later and a trusted folder, and are off under `--safe-mode` or a"
        " managed policy. Once it loads, /historian-catch-up reads what was missed.",
    ),
    opencode.NAME: _Wording(
        "OpenCode's small model, if you have one, reads each OpenCode turn",
        "Historian's plugin had no small model in the last OpenCode session.",
        "Set `small_model` in OpenCode's configuration and restart it, or `historian config judge agent`.",
    ),
}


def able(clients: Iterable[str]) -> list[str]:
    """Those of the clients whose own model can read turns."""
    return sorted(_WORDING.keys() & set(clients))


def choose_default(repository: Repository, clients: Sequence[str]) -> None:
    """A judge that the user has chosen stays, `agent` included."""
    is_chosen = repository.env.get("HISTORIAN_JUDGE") or repository.git(
        "config", git_key("judge"), check=False
    )
    if able(clients) and not is_chosen:
        repository.save_setting("judge", "client")
        forget_silence(repository)


def forget_silence(repository: Repository) -> None:
    """Sessions under another judge have no heartbeat, which is no fault."""
    for client in _WORDING:
        if (mod := ModState.load(repository.state_dir, client)).heard is False:
            mod.change(repository.state_dir, heard=None)


def notice(repository: Repository) -> str:
    readers = ", and ".join(_WORDING[client].reader for client in _wired(repository))
    return (
        f"{readers} in the background, on your own plan or key, for at most"
        f" ${repository.settings.daily_budget:g} a day; `historian config judge agent` turns that off."
    )


def stand_in(repository: Repository) -> Problem | None:
    """Why the coding agent is judging in place of the `client` judge, in the client that was used last."""
    if repository.settings.judge != "client":
        return None
    mods = [ModState.load(repository.state_dir, client) for client in _wired(repository)]
    mod = min(mods, key=lambda each: each.superseded, default=None)
    if not mod:
        cause = "Neither Claude Code nor OpenCode is wired."
        remedy = "historian init --client claude-code, or --client opencode"
    elif mod.client == claude_code.NAME and (
        path := claude_code.hooks_turned_off_in(repository.env, lambda path: _read(repository, path))
    ):
        cause = "Claude Code's hooks and mods are turned off."
        remedy = f"Remove `disableAllHooks` from {path}. /historian-catch-up then reads what was missed."
    elif mod.heard is False:
        _, cause, remedy = _WORDING[mod.client]
    elif mod.hold:
        cause, remedy = mod.hold, "None is needed: the turns wait, and are read later."
    else:
        return None
    return Problem(f"The `agent` judge stands in for `client`. {cause}", remedy, advice=True)


def diagnose(repository: Repository) -> Iterator[Problem]:
    yield from filter(None, [stand_in(repository)])


def _wired(repository: Repository) -> list[str]:
    return able(Receipts.load(repository.state_dir).clients)


def _read(repository: Repository, path: str) -> bytes:
    try:
        return (repository.root / path).read_bytes()
    except OSError:
        return b""
