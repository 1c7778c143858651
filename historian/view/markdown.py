"""Markdown as a tree of harmless elements, from which assets/markdown.js builds the page's nodes.

An element is `[tag, attributes, *children]`. No HTML passes through, and an image is only named.
"""

import html
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Tree = list[Any]

_DEEPEST = 40
_WEB_ADDRESS = re.compile(r"(?:https?://|mailto:)", re.I)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_ANY_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
# Anything else between angle brackets is more likely a placeholder or a type, and is shown as it is written.
_FORMATTING_TAG = re.compile(
    r"</?(?:a|b|code|del|details|div|em|font|i|img|kbd|li|mark|ol|p|s|small|span|strong|su[bp]|summary|u|ul)"
    r"(?:\s[^<>]*)?/?>"
)


def tree(text: str, entry_at: Callable[[str], str] = lambda _: "") -> Tree:
    """`entry_at` gives the ref of the entry that a relative link leads to, if there is one."""
    open_: list[Tree] = [[]]
    for token in _tokens(text):
        if token.hidden:  # a paragraph in a tight list
            continue
        if token.nesting < 0:
            open_.pop()
        elif token.nesting == 0:
            open_[-1] += _leaves(token, in_link=any(each[:1] == ["a"] for each in open_[1:]))
        elif len(open_) > _DEEPEST:
            open_.append(open_[-1])
        else:
            open_[-1].append(element := _element(token, entry_at))
            open_.append(element)
    return open_[0]


def words(text: str) -> str:
    """Its prose on one line, without tables and blocks of code. Code within a sentence keeps its marks."""

    def of(node: str | Tree) -> str:
        if isinstance(node, str):
            return node
        tag, _, *children = node
        inner = "" if tag in ("table", "pre") else "".join(map(of, children))
        marked = {"code": f"`{inner}`", "li": f" • {inner} ", "p": f" {inner}{'.' * inner[-1:].isalnum()} "}
        return marked.get(tag, inner if tag in ("a", "em", "s", "span", "strong") else f" {inner} ")

    return " ".join("".join(map(of, tree(text))).split()).removeprefix("• ")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # late, for start-up time

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _tokens(text: str) -> Iterator["Token"]:
    for token in _parser().parse(text):
        yield from (token.children or []) if token.type == "inline" else [token]


def _element(token: "Token", entry_at: Callable[[str], str]) -> Tree:
    if token.tag != "a":
        return [token.tag, {"start": token.attrs["start"]} if "start" in token.attrs else {}]
    if _WEB_ADDRESS.match(address := str(token.attrs["href"])):
        return ["a", {"href": address}]
    return ["a", {"entry": ref}] if (ref := entry_at(address)) else ["span", {}]


def _leaves(token: "Token", in_link: bool) -> Tree:
    content = token.content
    match token.type:
        case "code_inline":
            return [["code", {}, content]]
        case "fence" | "code_block":
            return [["pre", {}, content.rstrip()]]
        case "hardbreak" | "hr":
            return [[token.tag, {}]]
        case "softbreak":
            return [" "]
        case "image":
            name, address = f"[Image: {content}]" if content else "[Image]", str(token.attrs["src"])
            return [["a", {"href": address}, name] if _WEB_ADDRESS.match(address) and not in_link else name]
        case "html_block":
            said = html.unescape(_ANY_TAG.sub(" ", _COMMENT.sub("", content))).strip()
            return [["p", {}, said]] if said else []
        case "html_inline" if re.fullmatch(r"<br\s*/?>", content, re.I):
            return [["br", {}]]
        case "html_inline" if _COMMENT.match(content) or _FORMATTING_TAG.fullmatch(content):
            return []
    return [content] if content else []
