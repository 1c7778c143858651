"""Reads source code in any common language, well enough to tell code from comments and strings."""

import re
from typing import NamedTuple

MAX_CODE = 500_000  # characters read of one file

_STRING = r""""(?:[^"\\\n]|\\.){0,500}+"|'(?:[^'\\\n]|\\.){0,500}+'|`[^`\n]{0,500}+`"""
# A docstring counts as a comment. `#include`, `#[derive]` and `this.#field` do not.
_COMMENT = (
    r'^[ \t]*(?P<quotes>"""|' + r"''')(?s:.*?)(?:(?P=quotes)|\Z)"
    r"|(?<![\w*/.])/\*(?s:.*?)(?:\*/|\Z)|<!--(?s:.*?)(?:-->|\Z)"
    r"|(?<![:\\])//.*|(?<!\S)#(?!include|\[).*|^[ \t]*(?:--|\*) .*"
)
_LONG_STRING = r'"""(?s:.*?)(?:"""|\Z)|' + r"'''(?s:.*?)(?:'''|\Z)"
_STRING_OR_COMMENT = re.compile(rf"(?P<comment>{_COMMENT})|(?P<long>{_LONG_STRING})|{_STRING}", re.M)
_TOKEN = re.compile(rf"{_STRING}|\w+|\S")


class Token(NamedTuple):
    text: str
    line: int


def without_comments(code: str) -> str:
    """Every line keeps its number. Strings that span lines are emptied, since they often hold examples."""

    def kept(found: re.Match[str]) -> str:
        if not (found["comment"] or found["long"]):
            return found[0]
        return ('""' if found["long"] else "") + "\n" * found[0].count("\n")

    return _STRING_OR_COMMENT.sub(kept, code[:MAX_CODE])


def without_strings(line: str) -> str:
    return re.sub(_STRING, '""', line)


def tokens(lines: list[str]) -> list[Token]:
    """Words, whole strings and single marks."""
    return [Token(text, number) for number, line in enumerate(lines, 1) for text in _TOKEN.findall(line)]
