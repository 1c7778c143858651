"""Changing a JSON file's text as little as its new value needs, so that its layout and comments stay."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"?|(//[^\r\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_NEXT_TOKEN = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | None  # None in a list
    value: Any
    start: int
    value_start: int
    end: int


def comments(text: str) -> list[str]:
    return [found[1] for found in _STRING_OR_COMMENT.finditer(text) if found[1]]


def without_comments(text: str) -> str:
    """Everything else keeps its line and column."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(r".", " ", found[0]) if found[1] else found[0], text)


def rewritten(text: str, document: dict[str, Any]) -> str:
    """`text` is a JSON object, or holds no value yet."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if "{" not in without_comments(text):
        text += (newline if comments(text) else "") + "{}" + newline
    editor = _Editor(text, newline)
    start = editor.plain.index("{")
    value, end = _DECODER.raw_decode(editor.plain, start)
    return text[:start] + editor.changed(_Member(None, value, start, start, end), document) + text[end:]


class _Editor:
    def __init__(self, text: str, newline: str) -> None:
        self.text, self.plain, self.newline = text, without_comments(text), newline
        indented = re.search(r'^([ \t]+)"', self.plain, re.MULTILINE)
        self.step = indented[1] if indented else "  "

    def changed(self, old: _Member, new: Any) -> str:
        """The text of `old`'s value, made to say `new`."""
        if old.value == new:
            return self.text[old.value_start : old.end]
        margin = re.split(r"[^ \t]", self.text[self.text.rfind("\n", 0, old.start) + 1 : old.start])[0]
        if not isinstance(new, dict | list) or type(new) is not type(old.value):
            return self._fresh(new, margin)
        members = list(self._members(old))
        kept, added = _matched(members, new)
        body, position, to_come = "", old.value_start + 1, len(kept) + len(added)
        for member in members:
            gap, position = self._gap(position, member.start), member.end
            if member.start not in kept:
                body = self._joined(body, gap.rstrip())
                continue
            to_come -= 1
            label = self.text[member.start : member.value_start]
            body = self._joined(body, gap + label + self.changed(member, kept[member.start]))
            body += "," if to_come else ""
        last = self._gap(position, old.end - 1)
        body, closing = self._joined(body, last.rstrip()), last[len(last.rstrip()) :]
        if added:
            inner = margin + self.step
            body += ",".join(f"{self.newline}{inner}{label}{self._fresh(v, inner)}" for label, v in added)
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
        """Keeps `after` out of a line comment that `before` ends in."""
        line = before[before.rfind("\n") + 1 :]
        needs_break = "//" in line and after.partition("\n")[0].strip()
        if needs_break and without_comments(f"{before}x").endswith(" "):
            return before + self.newline + after
        return before + after

    def _fresh(self, value: Any, margin: str) -> str:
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
