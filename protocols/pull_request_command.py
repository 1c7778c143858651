"""Puts the decision section into the description that a `gh pr create` line gives.

The section must land between quotes. So unlike `text/shell.py`, which makes what it can of any text, this
accepts only a few forms, and gives up on a line with anything else in it.
"""

import re
from itertools import pairwise

from historian.protocols.pull_request_section import HEADING

_EXPANSION = r"\$\w++|\$\([\w ./-]++\)"
_PIECE = (
    r"""(?P<document>"\$\(cat <<(?P<quote>['"])(?P<name>[A-Za-z_]\w*+)(?P=quote)\n"""
    r"""(?:(?!(?P=name))[^\n]*+\n)*+)(?P=name)\n\s*+\)\""""
    rf"""|(?P<quoted>'[^']*+'|"(?:[^"\\`$]|\\[\s\S]|{_EXPANSION})*+")"""
    rf"|(?P<bare>[\w.,:/@%+=~*-]++|{_EXPANSION})"
)
_TOKEN = re.compile(rf"{_PIECE}|(?P<gap>(?:[ \t]|\\\n)++(?:2>&1)?)|(?P<end>&&|\|\|?|[;\n])")
_LEAVES_QUOTES = re.compile(r"""['"$`]|\\[\\\n]|\\\Z|^[A-Za-z_]""", re.M)
# The bash of macOS counts brackets inside a here-document.
_BRACKET = re.compile(r"(\([^()\n]*\))|[()]")
_ELSEWHERE = re.compile(r"cd|pushd|popd|-R.*|--repo(?:=.*)?|GH_REPO=.*")

_Word = list[re.Match[str]]


def with_section(line: str, section: str) -> str | None:
    """None unless the section is sure to stay text, in a pull request for this repository and branch."""
    commands = _commands(line) if "gh pr " in line else []
    texts = [["".join(piece[0] for piece in word) for word in command] for command in commands]
    creating = [
        at for at, words in enumerate(texts) if words[:3] in (["gh", "pr", "create"], ["gh", "pr", "new"])
    ]
    if len(creating) != 1 or HEADING in line or _LEAVES_QUOTES.search(section):
        return None
    if any(map(_goes_elsewhere, texts[: creating[0] + 1])):
        return None
    pieces = pairwise(piece for word in commands[creating[0]] for piece in word)
    bodies = [after for before, after in pieces if before[0] in ("--body", "--body=", "-b")]
    if (
        len(bodies) != 1
        or bodies[0]["bare"]
        or not any(word[-1] is bodies[0] for word in commands[creating[0]])
    ):
        return None
    if bodies[0]["document"]:
        at = bodies[0].end("document")
        paired = _BRACKET.sub(lambda found: found[1] or f"&#{ord(found[0])};", section)
        return f"{line[:at]}\n{paired}\n{line[at:]}"
    at = bodies[0].end() - 1
    return f"{line[:at]}\n\n{section}{line[at:]}"


def _goes_elsewhere(words: list[str]) -> bool:
    switches = "git" in words and {"switch", "checkout"} & {*words} and not {"-c", "-b"} & {*words}
    return bool(switches) or any(map(_ELSEWHERE.fullmatch, words))


def _commands(line: str) -> list[list[_Word]]:
    """Empty if any of the line is in another form."""
    commands: list[list[_Word]] = [[]]
    position, in_word = 0, False
    while position < len(line):
        if not (token := _TOKEN.match(line, position)):
            return []
        if token["end"]:
            commands.append([])
        elif in_word and not token["gap"]:
            commands[-1][-1].append(token)
        elif not token["gap"]:
            commands[-1].append([token])
        position, in_word = token.end(), not (token["end"] or token["gap"])
    return commands
