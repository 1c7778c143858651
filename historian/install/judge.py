"""Turns the `client` judge on for a new repository, and tells whether it is at work."""

from collections.abc import Iterator, Sequence

from historian.git.repository import Repository
from historian.install.clone_state import wired_clients
from historian.protocols.clients import claude_code
from historian.protocols.problem import Problem
from historian.protocols.settings import git_key
from historian.storage.mod_state import ModState

_SILENT = (
    "Mods need Claude Code 2.1.287 or later and a trusted folder, and are off under `--safe-mode` or a"
    " managed policy. Once it loads, /historian-catch-up reads what was missed."
)


def choose_default(repository: Repository, clients: Sequence[str]) -> None:
    """A judge that the user has chosen stays, `agent` included."""
    is_chosen = repository.env.get("HISTORIAN_JUDGE") or repository.git(
        "config", git_key("judge"), check=False
    )
    if claude_code.NAME in clients and not is_chosen:
        repository.save_setting("judge", "client")


def unset_default(repository: Repository) -> None:
    repository.git("config", "--local", "--unset", git_key("judge"), "^client$", check=False)


def notice(repository: Repository) -> str:
    return (
        "Claude Haiku reads each Claude Code turn in the background, on your own plan or key, for at most"
        f" ${repository.settings.daily_budget:g} a day; `historian config judge agent` turns that off."
    )


def stand_in(repository: Repository) -> Problem | None:
    """Why the coding agent is judging in place of the `client` judge, if it is."""
    if repository.settings.judge != "client":
        return None
    mod = ModState.load(repository.state_dir)
    if claude_code.NAME not in wired_clients(repository):
        cause, remedy = "Claude Code is not wired.", "historian init --client claude-code"
    elif path := claude_code.hooks_turned_off_in(repository.env, lambda path: _read(repository, path)):
        cause = "Claude Code's hooks and mods are turned off."
        remedy = f"Remove `disableAllHooks` from {path}. /historian-catch-up then reads what was missed."
    elif mod.heard is False:
        cause, remedy = "Historian's mod did not load in the last Claude Code session.", _SILENT
    elif mod.hold:
        cause, remedy = mod.hold, "None is needed: the turns wait, and are read later."
    else:
        return None
    return Problem(f"The `agent` judge stands in for `client`. {cause}", remedy, advice=True)


def diagnose(repository: Repository) -> Iterator[Problem]:
    yield from filter(None, [stand_in(repository)])


def _read(repository: Repository, path: str) -> bytes:
    try:
        return (repository.root / path).read_bytes()
    except OSError:
        return b""
