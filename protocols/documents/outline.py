"""A Markdown file as a tree of sections. Headings in code fences and comments do not count."""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n((?:[\w-]+\s*[:=].*\n|#.*\n)(?:.*\n)*?)\1[ \t]*$", re.M)
_CONTROL = re.compile(r"\x1b\[[\d;]*m|\x00")  # a terminal's colours, and NUL, which would become U+FFFD
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_BULLET = re.compile(r"\A\s*(?:[-*+]|\d+[.)])\s+")
_MARK = re.compile(r"[\[*~_<&]")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_EMPHASIS = re.compile(r"\*\*|~~|(?<!\w)__(?=\w[^_]*\s)|(?<![\w*])\*(?=\w)|(?<=[\w.:])\*(?![\w*])|<br ?/?>")


class Block(NamedTuple):
    kind: Literal["text", "item", "code", "table"]
    text: str
    rows: tuple[tuple[str, ...], ...] = ()


@dataclass
class Section:
    heading: str = ""
    level: int = 0
    blocks: list[Block] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)

    def walk(self) -> Iterator["Section"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def text(self) -> str:
        """Everything under the heading, subsections included."""
        if not self.children:
            return join(self.blocks)
        below = (f"{child.heading}:\n{child.text}" for child in self.children)
        return "\n\n".join([join(self.blocks), *below]).strip()


def join(blocks: list[Block]) -> str:
    pieces = []
    for previous, block in zip([None, *blocks], blocks, strict=False):
        gap = "\n" if previous and previous.kind == block.kind == "item" else "\n\n"
        pieces += [gap, f"- {block.text}" if block.kind == "item" else block.text]
    return "".join(pieces).strip()


def plain(text: str) -> str:
    """Without the marks of links and emphasis. Code spans stay as they are."""
    if not _MARK.search(text):
        return text.strip()
    pieces = re.split(r"(`[^`\n]*`)", _LINK.sub(r"\1", text))
    pieces[::2] = [html.unescape(_EMPHASIS.sub("", piece)) for piece in pieces[::2]]
    return "".join(pieces).strip()


def outline(text: str) -> Section:
    """The whole file as the root section. Front matter becomes its first items."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    text = unicodedata.normalize("NFC", _CONTROL.sub("", text))
    root = Section()
    if front := _FRONT_MATTER.match(text):
        pairs = re.findall(r"^(title|status|date|tags)[ \t]*[:=](.*)", front[2], re.M | re.I)
        root.blocks += [Block("item", name + ": " + value.strip(" \t\"'")) for name, value in pairs]
        text = text[front.end() :]
    lines, path = text.split("\n"), [root]
    for tokens in _top_level(_PARSER.parse(text)):
        if tokens[0].type != "heading_open":
            path[-1].blocks += _blocks(tokens, lines)
            continue
        section = Section(plain(_uncommented(tokens[1].content)), int(tokens[0].tag[1]))
        while path[-1].level >= section.level:
            path.pop()
        path[-1].children.append(section)
        path.append(section)
    return root


def _top_level(tokens: list[Token]) -> Iterator[list[Token]]:
    """The tokens of each top-level block. markdown-it's SyntaxTreeNode would double the parsing time."""
    starts = [at for at, token in enumerate(tokens) if token.level == 0 and token.nesting >= 0]
    return (tokens[start:end] for start, end in pairwise([*starts, len(tokens)]))


def _blocks(tokens: list[Token], lines: list[str]) -> Iterator[Block]:
    first = tokens[0]
    if first.type in ("bullet_list_open", "ordered_list_open"):
        own = (token for token in tokens if token.level == 1 and token.type == "list_item_open")
        items = (_BULLET.sub("", _uncommented(_source(item, lines))) for item in own)
        yield from (Block("item", item) for item in items if item)
    elif first.type == "table_open":
        rows: list[list[str]] = []
        for token in tokens:
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline":
                rows[-1].append(token.content)
        yield Block("table", _source(first, lines), tuple(map(tuple, rows)))
    elif first.type in ("fence", "code_block"):
        yield Block("code", _source(first, lines))
    elif first.type != "hr" and (text := _uncommented(_source(first, lines))):
        yield Block("text", text)


def _source(token: Token, lines: list[str]) -> str:
    start, end = token.map or (0, 0)
    return "\n".join(lines[start:end]).rstrip()


def _uncommented(text: str) -> str:
    return _COMMENT.sub("", text).strip()
