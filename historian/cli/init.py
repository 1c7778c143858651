"""Wire this repository: the coding agents' hooks, the MCP server and git's hooks. Safe to run again."""

import argparse
import re
import shlex
import subprocess
import sys

from historian.cli import next_steps
from historian.commits import shortcut
from historian.git.repository import Repository
from historian.install import clients, clone_state, git, joining, lost_wiring, own_settings, shared, welcome
from historian.install.judge import choose_default, notice
from historian.judges.prices import CODEX_MODEL, DEFAULT_MODEL
from historian.judges.provider import Provider
from historian.protocols.clients import claude_code
from historian.protocols.clients.registry import ADAPTERS, DEFAULT
from historian.protocols.errors import HistorianError
from historian.protocols.settings import Settings
from historian.search import scores
from historian.workspace import Workspace

_MENU = """\
Who should notice decisions?
  1. agent      Your coding agent records them as it works. No key, and Historian calls no model.
  2. anthropic  {model} reads each turn in the background, with your own key, Bedrock or Vertex.
  3. openai     The same through an OpenAI-compatible server, such as llama.cpp or Ollama.
  4. codex      {codex_model} reads each turn through your own `codex exec`, on its login or key. Turns and
                your global AGENTS.md go to OpenAI, even if your Codex is set up for another provider.
With 2, 3 or 4, that server gets your prompts, the agent's messages, excerpts of its commands, output and
edits, and related entries, with secrets redacted. It may spend ${budget:g} a day in this repository."""
_CHOICES = {"1": "agent", "2": "anthropic", "3": "openai", "4": "codex"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--client",
        action="append",
        choices=ADAPTERS,
        help="the coding agent to wire, repeatable (default: those in use)",
    )
    parser.add_argument(
        "--shared",
        action="store_true",
        help="also write wiring to commit, so that teammates and cloud sessions get Historian too",
    )
    parser.add_argument("--from-hook", nargs="+", help=argparse.SUPPRESS)  # the committed wiring calls this


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    if options.from_hook:
        return _join(workspace, options.from_hook)
    repository, ledger, history = workspace.repository, workspace.ledger, workspace.history
    already, teams = clients.wired_clients(repository), shared.clients(repository)
    found = list(dict.fromkeys([*already, *(options.client or clients.in_use(repository))]))
    chosen = found or ([] if teams else [DEFAULT])
    clients.plan(repository, chosen)  # a broken settings file stops it before anything is changed
    print(own_settings.save_replaced(repository), end="")
    lines = clients.share(repository, options.client or [*chosen, *teams]) if options.shared else []
    choose_default(repository, chosen)
    if not already and sys.stdin.isatty() and sys.stdout.isatty() and repository.settings.judge != "client":
        _offer_judges(repository)
    changes = clients.plan(repository, chosen)
    lines = [*git.install(repository, ledger), *lines]
    before = clone_state.with_joined(repository, already)
    clone_state.turn_on(repository, [] if options.client else teams, chosen)
    welcome.mark_done(repository.state_dir)
    lines += clients.apply(repository, chosen, changes)
    wired = clone_state.with_joined(repository, chosen)
    if lines or set(wired) != set(before):
        print(f"Wired for {', '.join(wired)}. Decisions collect in {repository.settings.log_path}.")
        print("".join(f"  {line}\n" for line in _condensed(lines)), end="")
    else:
        print("Everything was already wired; nothing changed.")

    history.refresh()
    lost_wiring.remember_agents(repository, ledger, [])
    shortcut.update(repository, ledger)
    if note := scores.prepare(repository, history):
        print(note)
    if not found and not teams:
        print(f"No coding agent was found, so {DEFAULT} is assumed.")
        print(f"`--client` names another: {', '.join(ADAPTERS)}.")
    if repository.settings.judge == "client" and claude_code.NAME in chosen:
        print(notice(repository))
    for obstacle in clients.obstacles(repository):
        print(obstacle.description, obstacle.remedy)
    if options.shared:
        _say_what_to_commit(repository)
    next_steps.report(workspace, chosen or wired)
    return 0


def _join(workspace: Workspace, arguments: list[str]) -> int:
    """Set the clone up, and then answer the hook, whose payload is still on standard input."""
    if arguments[0] not in ADAPTERS:
        raise HistorianError(f"The committed wiring is for {arguments[0]}, which needs a newer Historian.")
    joining.join(workspace.repository, workspace.ledger, arguments[0])
    script = clone_state.script_path(workspace.repository)
    return subprocess.call(["sh", "-c", 'd=${0%/*/*}; . "$0"', script, *arguments])


def _condensed(lines: list[str]) -> list[str]:
    """The files that were created share a line, and those of one skill are named by its folder."""
    created = [line.removeprefix("Created ") for line in lines if line.startswith("Created ")]
    names = dict.fromkeys(re.sub(r"(?<=/skills/)([^/]+/).*", r"\1", path) for path in created)
    others = [line for line in lines if not line.startswith("Created ")]
    return [*others, f"Created {', '.join(names)}"] if names else others


def _say_what_to_commit(repository: Repository) -> None:
    if not (paths := shared.uncommitted(repository)):
        print("The team's wiring is committed already.")
        return
    force = " -f" if shared.ignored(repository) else ""
    print("\nCommit these, and teammates who have Historian get it too. They turn on no model.")
    print(f"  git add{force} {shlex.join(paths)}")
    if mixed := shared.with_untracked_settings(repository):
        print(f"Read {', '.join(mixed)} first: your own settings there would be committed too.")


def _offer_judges(repository: Repository) -> None:
    """Ask, and save the answer. Enter keeps the present judge."""
    settings = repository.settings
    print(_MENU.format(model=DEFAULT_MODEL, codex_model=CODEX_MODEL, budget=settings.daily_budget))
    try:
        chosen = _ask(settings)
    except EOFError:
        print()
        return
    for name, value in chosen.items():
        if value != getattr(settings, name):
            repository.save_setting(name, value)
    if repository.settings.judge != "agent":
        print(_outcome(repository.settings, Provider(repository.settings, repository.env)))


def _ask(settings: Settings) -> dict[str, str]:
    judge = ""
    while judge not in _CHOICES.values():
        answer = input(f"Judge (1, 2, 3 or 4) [{settings.judge}]: ").strip().lower() or settings.judge
        judge = _CHOICES.get(answer, answer)
    if judge == settings.judge:
        return {}
    # One provider's address and model mean nothing to the next, and must not get its key.
    chosen = {"judge": judge, "base_url": "", "model": ""}
    while judge == "openai" and not Provider(settings.model_copy(update=chosen), {}).host:
        chosen["base_url"] = input("Server's URL, such as http://localhost:11434/v1: ").strip()
    if judge == "openai":
        chosen["model"] = input("Model's name (Enter if the server has only one): ").strip()
    return chosen


def _outcome(settings: Settings, provider: Provider) -> str:
    if problem := provider.problem():
        return f"{problem} Until then the coding agent judges."
    price_in, price_out = provider.price
    host = provider.host or "OpenAI, through Codex"
    return (
        f"Redacted turns go to {host}. They count against the daily ${settings.daily_budget:g} at "
        f"${price_in:g} in and ${price_out:g} out per million tokens. {provider.price_advice}"
    ).strip()
