"""Appending one marked table to a client's TOML settings, leaving every other byte as it was."""

import re
import tomllib

from historian.protocols.errors import HistorianError

_BEGIN, _END = "# historian: begin", "# historian: end"
_MARKED = re.compile(rf"(?:\A|\r?\n){_BEGIN}\r?\n.*?{_END}(?:\r?\n|\Z)".encode(), re.DOTALL)


def with_table(data: bytes, table: str, name: str) -> bytes:
    rest, header = without_table(data), table.partition("\n")[0]
    present = _parse(rest, name, "not valid TOML")
    if _holds(present, header):
        return rest  # the user's own table stands
    if _holds(_parse(data, name, "not valid TOML"), header) and table in data.decode().replace("\r\n", "\n"):
        return data
    block = ("\n" if rest else "") + f"{_BEGIN}\n{table}{_END}\n"
    merged = rest + block.replace("\n", "\r\n" if b"\r\n" in rest else "\n").encode()
    _parse(merged, name, f"{header} cannot be added")
    return merged


def without_table(data: bytes) -> bytes:
    if not (found := _MARKED.search(data)):
        return data
    before, after = data[: found.start()], data[found.end() :]
    # A tool that edits the file may put its own tables above the closing mark.
    inner = re.search(rb"^\[(?!\w+\.historian[].]).*(?=" + _END.encode() + rb")", found[0], re.M | re.S)
    after = (inner[0] if inner else b"") + after
    return before + (b"\n" if before and after and not before.endswith(b"\n") else b"") + after


def _holds(document: dict[str, object], header: str) -> bool:
    outer, inner = header.strip("[]").split(".")
    tables = document.get(outer)
    return isinstance(tables, dict) and inner in tables


def _parse(data: bytes, name: str, failure: str) -> dict[str, object]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise HistorianError(f"{name}: {failure} ({error}); nothing was changed") from None
