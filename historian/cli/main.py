"""The `historian` command. Its imports are late, so that `historian hook` loads only what it uses."""

import sys

TYPE_CHECKING = False  # importing `typing` would slow every hook
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

# Where the git directory is read-only, _READING commands work on a copy of it, and _WRITING commands refuse
# before they begin. Any other fails at its first write, unless it deals with that itself, as `record` does.
_READING = (
    "why",
    "check",
    "log",
    "show",
    "summary",
    "status",
    "review",
    "export",
    "reconcile",
    "promote",
    "mine",
    "view",
)
_WRITING = ("init", "uninstall", "commit", "sync", "stop", "doctor", "catch-up", "edit")


def main() -> int:
    arguments = sys.argv[1:]
    if sys.platform == "win32":
        print("historian: native Windows is not supported. Install and run it inside WSL.", file=sys.stderr)
        return 0 if arguments[:1] == ["hook"] else 1
    if arguments[:1] == ["hook"] and arguments[1:2] not in (["-h"], ["--help"], ["--shortcut"]):
        # Before argparse, whose exit code for a usage error would block the agent's tool.
        from historian.hook_client import main as hook

        return hook(arguments[1:])
    return _reporting_errors(arguments)


def _reporting_errors(arguments: list[str]) -> int:
    import atexit
    import gc
    import io
    import os
    import sqlite3

    from historian.protocols.errors import HistorianError, in_words

    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal's encoding may lack a title's characters
        sys.stdout.reconfigure(errors="replace")
    gc.set_threshold(50_000)  # or collecting garbage during imports takes a fifth of a short command
    atexit.register(gc.freeze)
    # This saves a tenth of the time. Only for commands that start no program, which would inherit it.
    if arguments[:1] in (["log"], ["show"], ["status"], ["why"]):
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    try:
        code = _dispatch(arguments)
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (HistorianError, OSError, sqlite3.DatabaseError) as error:
        from historian.workspace.read_only import explained

        cause = explained(error)
        broken = f"its database cannot be used ({cause}). Run `historian doctor`."
        print(
            f"historian: {broken if isinstance(cause, sqlite3.Error) else in_words(cause)}", file=sys.stderr
        )
    except (KeyboardInterrupt, EOFError):
        print(file=sys.stderr)
        return 130
    return 2 if arguments[:1] == ["check"] else 1  # from `check`, 1 means that it found something


def parser_for(name: str) -> "ArgumentParser":
    import argparse
    from importlib import import_module

    module = import_module(f"historian.cli.{'import_' if name == 'import' else name.replace('-', '_')}")
    parser = argparse.ArgumentParser(
        prog=f"historian {name}",
        description=module.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if hasattr(module, "add_arguments"):
        module.add_arguments(parser)
    parser.set_defaults(command=name, run=module.run)
    return parser


def _dispatch(arguments: list[str]) -> int:
    from historian.cli.commands import COMMANDS, overview

    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    first = arguments[0] if arguments else None
    if first in COMMANDS:
        return _run(parser_for(first).parse_args(arguments[1:]))
    if first in (None, "-h", "--help"):
        print(overview(everything=first is not None))
    elif first == "--version":
        from importlib.metadata import version

        print(version("historian-sidecar"))
    else:
        from difflib import get_close_matches

        close = get_close_matches(arguments[0], COMMANDS, 1)
        advice = f"Did you mean {close[0]!r}?" if close else "`historian --help` lists them."
        print(f"historian: there is no command {first!r}. {advice}", file=sys.stderr)
        return 2
    return 0


def _run(options: "Namespace") -> int:
    if options.command not in (*_READING, *_WRITING):
        return int(options.run(options))
    from historian.workspace import read_only

    if options.command in _READING:
        with read_only.reading():
            return int(options.run(options))
    if repository := read_only.locked_repository():
        raise read_only.refusal(repository)
    return int(options.run(options))
