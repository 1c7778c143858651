"""Wire this repository: the coding agents' hooks, the MCP server and git's hooks. Safe to run again."""

import argparse
import sys

from historian.commits import shortcut
from historian.git.repository import Repository
from historian.install import clients, git, lost_wiring
from historian.install.judge import choose_default, notice
from historian.judges.prices import CODEX_MODEL, DEFAULT_MODEL
from historian.judges.provider import Provider
from historian.protocols.clients import claude_code
from historian.protocols.clients.registry import ADAPTERS, DEFAULT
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


def run(options: argparse.Namespace) -> int:
    workspace = Workspace.discover()
    repository, ledger, history = workspace.repository, workspace.ledger, workspace.history
    already = clients.wired_clients(repository)
    found = list(dict.fromkeys([*already, *(options.client or clients.in_use(repository))]))
    chosen = found or [DEFAULT]
    clients.plan(repository, chosen)  # a broken settings file stops it before anything is changed
    choose_default(repository, chosen)
    if not already and sys.stdin.isatty() and sys.stdout.isatty() and repository.settings.judge != "client":
        _offer_judges(repository)
    changes = clients.plan(repository, chosen)
    lines = [*git.install(repository, ledger), *clients.apply(repository, chosen, changes)]
    print("\n".join(lines) or "Everything was already wired; nothing changed.")

    history.refresh()
    lost_wiring.remember_agents(repository, ledger, [])
    shortcut.update(repository, ledger)
    if note := scores.prepare(repository, history):
        print(note)
    if lines:
        log = repository.settings.log_path
        print(f"\nWired for {', '.join(chosen)}. Work as usual: decisions collect in {log}.")
    if repository.settings.judge == "client" and claude_code.NAME in chosen:
        print(notice(repository))
        if not already:
            print("To have it read past sessions and commits too, run /historian-catch-up there.")
    if not found:
        print(f"No coding agent was found, so {DEFAULT} is assumed.")
        print(f"`--client` names another: {', '.join(ADAPTERS)}.")
    for obstacle in clients.obstacles(repository):
        print(obstacle.description, obstacle.remedy)
    return 0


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
