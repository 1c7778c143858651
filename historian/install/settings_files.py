"""Adds Historian to a client's JSON or TOML settings, and removes it again.

The user's layout and comments are kept. The files are written back, so they must be UTF-8.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from historian.protocols.clients.adapter import Json
from historian.protocols.clients.shared_commands import MARK
from historian.protocols.errors import FormatError, HistorianError

_OUR_KEY = "historian"
OUR_HOOK = re.compile(rf"historian\.hook_client|historian hook [a-z-]+ .*\|\| true|{re.escape(MARK)}")

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|(//[^\r\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_NEXT_TOKEN = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()

_BEGIN, _END = "# historian: begin", "# historian: end"
_OUR_TABLE = re.compile(rf"(?:\A|\r?\n){_BEGIN}\r?\n.*?{_END}(?:\r?\n|\Z)".encode(), re.DOTALL)


def parse(data: bytes, name: str, comments: bool = True) -> Json:
    """`comments` says whether the client accepts comments in this file."""
    try:
        text = data.decode("utf-8-sig")
        text = without_comments(text) if comments else text
        document = json.loads(text) if text.strip() else {}
    except UnicodeDecodeError as error:
        raise FormatError("not UTF-8 text", data.count(b"\n", 0, error.start) + 1, name) from None
    except json.JSONDecodeError as error:
        raise FormatError(f"not valid JSON ({error.msg}); nothing was changed", error.lineno, name) from None
    except (RecursionError, ValueError):
        problem = "too deeply nested, or a number is too long; nothing was changed"
        raise FormatError(problem, 1, name) from None
    if not isinstance(document, dict):
        raise FormatError("expected a JSON object; nothing was changed", 1, name)
    return document


def dump(document: Json, like: bytes) -> bytes:
    return rewritten(like.decode(), document).encode(errors="backslashreplace")


def user_content(data: bytes, name: str) -> tuple[Json, list[str]]:
    """The settings that are not empty, and the comments."""
    return _without_empty(parse(data, name)), comments_in(data.decode())


def merge(document: Json, fragment: Json, name: str) -> Json:
    """Merge in place. Returns the part of `fragment` that was not there before."""
    added: Json = {}
    for key, value in fragment.items():
        present = document.get(key)
        if present is None or key == _OUR_KEY:
            document[key], added[key] = json.loads(json.dumps(value)), value
        elif isinstance(value, dict | list) and type(present) is not type(value):
            kind = "an object" if isinstance(value, dict) else "a list"
            raise HistorianError(f"{name}: `{key}` should be {kind}; nothing was changed")
        elif isinstance(value, dict):
            added[key] = merge(present, value, name)
        elif isinstance(value, list):
            # A copied file may hold another installation's hook, which would record everything twice.
            kept = [item for item in present if not _is_only_ours(item)]
            added[key] = [item for item in value if item not in kept]
            document[key] = kept + added[key]
    return added


def unmerge(document: Json, added: Json) -> None:
    """Remove, in place, what `merge` added."""
    for key, value in added.items():
        present = document.get(key)
        if key == _OUR_KEY or (present == value and value):
            document.pop(key, None)
        elif isinstance(value, dict) and isinstance(present, dict):
            unmerge(present, value)
            if not present:
                del document[key]
        elif isinstance(value, list) and isinstance(present, list):
            document[key] = [item for item in present if item not in value]


def without_added(data: bytes, added: Json, name: str) -> bytes:
    """The file's text without what `merge` added."""
    document = parse(data, name)
    unmerge(document, added)
    return dump(document, data) if data.strip() else data


def contains(document: Any, fragment: Any) -> bool:
    if isinstance(fragment, dict):
        return isinstance(document, dict) and all(
            key in document
            and (document[key] == value if key == _OUR_KEY else contains(document[key], value))
            for key, value in fragment.items()
        )
    if isinstance(fragment, list):
        return isinstance(document, list) and all(item in document for item in fragment)
    return True  # `merge` keeps a plain value that the user set, so any value will do


def _without_empty(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    pruned = {key: _without_empty(each) for key, each in value.items()}
    return {key: each for key, each in pruned.items() if each not in ({}, [])}


def _is_only_ours(item: Any) -> bool:
    handlers = item.get("hooks") if isinstance(item, dict) else None
    hooks = handlers if isinstance(handlers, list) and handlers else [item]
    return all(OUR_HOOK.search(json.dumps(each)) for each in hooks)


class _Member(NamedTuple):
    """An object's member or a list's item, with its positions in the text."""

    key: str | None  # None in a list
    value: Any
    start: int
    value_start: int
    end: int


def comments_in(text: str) -> list[str]:
    return [found[1] for found in _STRING_OR_COMMENT.finditer(text) if found[1]]


def without_comments(text: str) -> str:
    """Replaces comments with spaces, so that everything else keeps its line and column."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(r".", " ", found[0]) if found[1] else found[0], text)


def rewritten(text: str, document: dict[str, Any]) -> str:
    """`text`, changed as little as possible to hold `document`. It may be empty, or only comments."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if "{" not in without_comments(text):
        text += (newline if comments_in(text) else "") + "{}" + newline
    editor = _JsonEditor(text, newline)
    start = editor.plain.index("{")
    value, end = _DECODER.raw_decode(editor.plain, start)
    return text[:start] + editor.changed(_Member(None, value, start, start, end), document) + text[end:]


class _JsonEditor:
    def __init__(self, text: str, newline: str) -> None:
        self.text, self.plain, self.newline = text, without_comments(text), newline
        indented = re.search(r'^([ \t]+)"', self.plain, re.MULTILINE)
        self.step = indented[1] if indented else "  "

    def changed(self, old: _Member, new: Any) -> str:
        """The text of `old`'s value, edited so that it parses as `new`."""
        if old.value == new:
            return self.text[old.value_start : old.end]
        margin = re.split(r"[^ \t]", self.text[self.text.rfind("\n", 0, old.start) + 1 : old.start])[0]
        if not isinstance(new, dict | list) or type(new) is not type(old.value):
            return self._dumped(new, margin)
        members = list(self._members(old))
        kept, added = _matched(members, new)
        body, position, remaining = "", old.value_start + 1, len(kept) + len(added)
        for member in members:
            gap, position = self._gap(position, member.start), member.end
            if member.start not in kept:
                body = self._joined(body, gap.rstrip())
                continue
            remaining -= 1
            label = self.text[member.start : member.value_start]
            body = self._joined(body, gap + label + self.changed(member, kept[member.start]))
            body += "," if remaining else ""
        last = self._gap(position, old.end - 1)
        body, closing = self._joined(body, last.rstrip()), last[len(last.rstrip()) :]
        if added:
            inner = margin + self.step
            body += ",".join(f"{self.newline}{inner}{label}{self._dumped(v, inner)}" for label, v in added)
            closing = closing if "\n" in closing else self.newline + margin
        brackets = "{}" if isinstance(new, dict) else "[]"
        return brackets[0] + (self._joined(body, closing + brackets[1]) if body else brackets[1])

    def _members(self, parent: _Member) -> Iterator[_Member]:
        position = parent.value_start + 1
        while (start := self._token(position)) < parent.end - 1:
            key, value_start = None, start
            if isinstance(parent.value, dict):
                key, position = _DECODER.raw_decode(self.plain, start)
                value_start = self._token(position)
            value, position = _DECODER.raw_decode(self.plain, value_start)
            yield _Member(key, value, start, value_start, position)

    def _token(self, position: int) -> int:
        found = _NEXT_TOKEN.search(self.plain, position)
        return found.start() if found else len(self.plain)

    def _gap(self, start: int, end: int) -> str:
        """The space and comments between two members, without the comma."""
        comma = self.plain.find(",", start, end)
        return self.text[start:end] if comma < 0 else self.text[start:comma] + self.text[comma + 1 : end]

    def _joined(self, before: str, after: str) -> str:
        """Adds a line break if `before` ends in a line comment, which would swallow `after`."""
        line = before[before.rfind("\n") + 1 :]
        needs_break = "//" in line and after.partition("\n")[0].strip()
        if needs_break and without_comments(f"{before}x").endswith(" "):
            return before + self.newline + after
        return before + after

    def _dumped(self, value: Any, margin: str) -> str:
        return json.dumps(value, indent=self.step, ensure_ascii=False).replace("\n", self.newline + margin)


def _matched(members: list[_Member], new: Any) -> tuple[dict[int, Any], list[tuple[str, Any]]]:
    """The new values of the members that stay, by position, and the labelled values to append."""
    if isinstance(new, dict):
        last = {member.key: member for member in members}  # of a repeated key, the last counts
        kept = {m.start: new[m.key] if m is last[m.key] else m.value for m in members if m.key in new}
        return kept, [(f"{json.dumps(k, ensure_ascii=False)}: ", v) for k, v in new.items() if k not in last]
    kept = {}
    for member in members:
        if len(kept) < len(new) and member.value == new[len(kept)]:
            kept[member.start] = member.value
    return kept, [("", value) for value in new[len(kept) :]]


def with_table(data: bytes, table: str, name: str) -> bytes:
    """Appends a TOML table between two comments, as text: tomlkit does not keep the other bytes."""
    rest, header = without_table(data), table.partition("\n")[0]
    if _has_table(rest, header, name):
        return rest  # the user has a table of that name, which is kept
    if _has_table(data, header, name) and table in data.decode().replace("\r\n", "\n"):
        return data
    block = ("\n" if rest else "") + f"{_BEGIN}\n{table}{_END}\n"
    merged = rest + block.replace("\n", "\r\n" if b"\r\n" in rest else "\n").encode()
    _parse_toml(merged, name, f"{header} cannot be added")
    return merged


def without_table(data: bytes) -> bytes:
    if not (found := _OUR_TABLE.search(data)):
        return data
    before, after = data[: found.start()], data[found.end() :]
    # A tool that edits the file may put its own tables above our end comment.
    inner = re.search(rb"^\[(?!\w+\.historian[].]).*(?=" + _END.encode() + rb")", found[0], re.M | re.S)
    after = (inner[0] if inner else b"") + after
    return before + (b"\n" if before and after and not before.endswith(b"\n") else b"") + after


def _has_table(data: bytes, header: str, name: str) -> bool:
    outer, inner = header.strip("[]").split(".")
    tables = _parse_toml(data, name, "not valid TOML").get(outer)
    return isinstance(tables, dict) and inner in tables


def _parse_toml(data: bytes, name: str, failure: str) -> dict[str, object]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise HistorianError(f"{name}: {failure} ({error}); nothing was changed") from None
