"""Rewrites the parts of the manual that come from the code.

usage: python docs/generate.py

Such a part lies between `<!-- generated:NAME -->` and `<!-- /generated -->`, where NAME is a key of PARTS.
"""

import argparse
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from historian.agents.graph import build_graph
from historian.cli.commands import GROUPS
from historian.cli.main import parser_for
from historian.mcp.tools import TOOLS
from historian.protocols.events import Event, Reply
from historian.protocols.settings import Settings

DOCS = Path(__file__).parent
_PART = re.compile(r"(<!-- generated:(\w+) -->\n).*?(<!-- /generated -->)", re.DOTALL)


def commands() -> str:
    groups = (
        f"### {title}\n\n" + "\n".join(_command(name, summary) for name, summary in group.items())
        for title, group in GROUPS.items()
    )
    return "\n\n".join(groups)


def _command(name: str, summary: str) -> str:
    actions = [each for each in parser_for(name)._actions if each.dest != "help"]
    shown = [each for each in actions if each.help != argparse.SUPPRESS]
    usage = " ".join([name, *(_positional(each) for each in shown if not each.option_strings)])
    flags = " ".join(flag for each in shown for flag in each.option_strings if flag.startswith("--"))
    return f"- **`{usage}`**: {summary}." + (f" `{flags}`" if flags else "")


def _positional(action: argparse.Action) -> str:
    name = str(action.metavar or action.dest.upper())
    return {"?": f"[{name}]", "*": f"[{name}...]", "+": f"{name}..."}.get(str(action.nargs), name)


def settings() -> str:
    rows = []
    for name, field in Settings.model_fields.items():
        if name == "format":  # Historian's own
            continue
        default = str(field.default).lower() if isinstance(field.default, bool) else field.default
        values = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        meaning = f"{field.description}." + (f" One of {_listed(values)}." if values else "")
        rows.append((f"`{name.replace('_', '-')}`", "" if default in ("", None) else f"`{default}`", meaning))
    return _table(("Setting", "Default", "Meaning"), rows)


def tools() -> str:
    rows = []
    for name, tool in TOOLS.items():
        fields = tool.arguments.model_fields
        required = [f"**`{each}`**" for each in fields if fields[each].is_required()]
        optional = [f"`{each}`" for each in fields if not fields[each].is_required()]
        rows.append((f"`{name}`", ", ".join(required + optional)))
    return _table(("Tool", "Arguments"), rows)


def fields_of(model: type[BaseModel], noun: str) -> str:
    fields = model.model_fields
    plain = [name for name, field in fields.items() if not field.description]
    described = [f"- `{name}`: {field.description}." for name, field in fields.items() if field.description]
    return "\n".join([f"Besides {_listed(plain)}, {noun} has these fields:", "", *described])


def graph() -> str:
    drawing = build_graph().get_graph().draw_mermaid(with_styles=False).replace("\t", "  ")
    return f"```mermaid\n{drawing}```"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(head: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    first, *rest = (f"| {' | '.join(row)} |" for row in (head, *rows))
    return "\n".join([first, "|---" * len(head) + "|", *rest])


PARTS: dict[str, Callable[[], str]] = {
    "commands": commands,
    "settings": settings,
    "tools": tools,
    "event": lambda: fields_of(Event, "an event"),
    "reply": lambda: fields_of(Reply, "a reply"),
    "graph": graph,
}


def regenerated(page: str) -> str:
    return _PART.sub(lambda part: f"{part[1]}{PARTS[part[2]]()}\n{part[3]}", page)


if __name__ == "__main__":
    for path in sorted(DOCS.glob("*.md")):
        if (fresh := regenerated(path.read_text())) != path.read_text():
            path.write_text(fresh)
            print(f"Rewrote docs/{path.name}")
