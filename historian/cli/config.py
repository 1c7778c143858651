"""Show settings, or change one. They live in git's configuration; a variable such as HISTORIAN_JUDGE wins."""

import argparse

from historian.commits import layouts
from historian.git.repository import Repository
from historian.install import clients, judge
from historian.protocols.clients import claude_code
from historian.protocols.errors import HistorianError
from historian.protocols.settings import Settings, git_key
from historian.storage.mod_state import ModState

_NAMES = [name for name in Settings.model_fields if name != "format"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument("value", nargs="?", metavar="VALUE")
    parser.add_argument("--unset", action="store_true", help="go back to the default")
    parser.add_argument("--global", dest="everywhere", action="store_true", help="for all your repositories")


def run(options: argparse.Namespace) -> int:
    repository, name = Repository.discover(), (options.name or "").replace("-", "_")
    scope = "--global" if options.everywhere else "--local"
    if name not in _NAMES and (name or options.unset):
        known = ", ".join(each.replace("_", "-") for each in _NAMES)
        raise HistorianError(f"There is no setting {options.name or 'named'}. The settings are {known}.")
    if options.unset:
        repository.git("config", scope, "--unset-all", git_key(name), check=False)
    elif options.value is not None:
        repository.save_setting(name, options.value, scope)
    elif name:
        print(_shown(getattr(_in_force(repository), name)))
        return 0
    else:
        _list(_in_force(repository))
    if name == "judge":
        _rewire(Repository.discover())
    if name == "log_path":
        print("Run `historian init` to apply it.")
    return 0


def _rewire(repository: Repository) -> None:
    """Claude Code's mod is installed only for the `client` judge."""
    ModState.load(repository.state_dir).change(repository.state_dir, heard=None, hold="")
    if claude_code.NAME in clients.wired_clients(repository):
        for line in dict.fromkeys(
            line for tree in repository.work_trees() for line in clients.wire_worktree(tree)
        ):
            print(line)
    if repository.settings.judge == "client":
        problem = judge.stand_in(repository)
        print(problem.description if problem else judge.notice(repository))


def _in_force(repository: Repository) -> Settings:
    settings = repository.settings
    layout = layouts.in_force(settings, layouts.committed_log(repository, settings.log_path))
    return settings.model_copy(update={"layout": layout})


def _list(settings: Settings) -> None:
    for name in _NAMES:
        pair = f"{name.replace('_', '-')} = {_shown(getattr(settings, name))}"
        print(f"{pair:<32} {Settings.model_fields[name].description}")


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
