"""Finds the options that a document considered, and which of them it rejected."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from historian.protocols.documents.labels import part_of
from historian.protocols.documents.outline import Block, Section, join, plain
from historian.protocols.entry import Alternative, Option
from historian.protocols.model import clean_line, shorten

_NUMBERED = re.compile(
    r"^(?:(?:option|alternative|solution|方案) ?#?(\w{1,2})\b|(\d\d?)[.)](?= ))[\s:：.)–—-]*", re.I
)
_CHOSEN = re.compile(r"(?:chosen|selected) (?:option|solution)s?\W*?[:：]?\s*(.+)", re.I)
_DRAWBACK = re.compile(r"^\W*(?:bad,? because|bad:|cons?:|disadvantages?:|drawbacks?:)\s*(.+)", re.I | re.M)
_NOT_A_NAME = re.compile(
    r"(?:good|bad|neutral)\b[,:]|(?:how|where|when|what) to\b"
    r"|(?:pros?|cons?|(?:dis)?advantages|none|n/a|(?:comparison )?summary|comparison(?: table)?)\W*$",
    re.I,
)
_CLAUSE = re.compile(r"(?:we|it|this|there|and|or|but|as|such as|including|which|however)(?: |$)", re.I)
_CONTRAST = re.compile(r"(?<=.)\b(?:instead of|rather than|and not|but not|over)\b")
_VERDICT = re.compile(r"^\W*(?:rejected|discarded)\b|\((?:rejected|discarded)\)", re.I | re.M)
_INSTEAD_OF = re.compile(
    r"(?<=\S)(?: (instead of|rather than|in place of|over) |而非|而不是)([^,;:(，；]+)", re.I
)
# In "events over WebSockets" and "retry over time", "over" rejects nothing.
_MEDIUM = re.compile(
    r"(?:an? |the |plain )?(?:https?|tcp|udp|tls|ssl|ssh|vpn|stdio|g?rpc|ipc|mqtt|\w*sockets?|network"
    r"|wire|internet|time|all|each|every|multiple|several|\d+ ?[a-z%]+)\b",
    re.I,
)
_PREFERS = re.compile(r"\b(?:prefer|favou?r|cho+se|pick)", re.I)
_MAX_COMPARED = 30  # real records have fewer options, and comparing all pairs takes quadratic time
_STOP_WORDS = frozenset(
    ["a", "an", "the", "use", "using", "to", "of", "for", "and", "in", "with", "as", "we"]
)


def read_options(sections: list[Section]) -> list[Option]:
    """MADR names the options in one section and describes them in another. The two are merged."""
    options: list[Option] = []
    for section in sections:
        earlier = options[:_MAX_COMPARED]
        for name, detail in _named(section):
            if not clean_line(name) or _NOT_A_NAME.match(name):
                continue
            cons = "; ".join(each.strip().rstrip(".;") for each in _DRAWBACK.findall(detail))
            option = Option(name=shorten(name, 200), detail=detail, cons=cons)
            same = _closest(option.name, earlier, 0.6)
            if same is None:
                options.append(option)
            elif detail:
                options[same] = option.model_copy(update={"name": options[same].name})
    return options


def rejected_options(options: list[Option], decided: str, title: str) -> list[Option] | None:
    """None when the text does not show which options were rejected.

    Calling the chosen option rejected would cause false warnings, so an uncertain one is left out.
    """
    stated = _CHOSEN.search(decided)
    choice = re.split(
        r",? because\b|(?<=[a-z]{2}\.)\s", stated[1] if stated else decided.partition("\n\n")[0]
    )[0]
    chosen = set(
        _numbered(choice, options) or _named_in(choice, options) or _named_in(title, options, least=1)
    )
    if chosen:
        return [option for option in options if option not in chosen]
    return [option for option in options if _VERDICT.search(f"{option.name}\n{option.detail}")] or None


def rejected_in_title(title: str) -> list[Option]:
    """The rejected option in a title such as `Use npm instead of yarn`."""
    found = _INSTEAD_OF.search(title)
    name = found[2].strip(" .") if found else ""
    if not found or not name:
        return []
    ambiguous = (found[1] or "").lower() == "over" and not _PREFERS.search(title)
    particle = re.search(
        r"\b(?:switch|fail|hand|take|carry|cut|move|roll|start|iterate|loop|control)\w* over", title, re.I
    )
    return [] if ambiguous and (particle or _MEDIUM.match(name)) else [Option(name=name)]


def _numbered(choice: str, options: list[Option]) -> list[Option]:
    labels = re.findall(r"\b[Oo]ption #?(\d\d?|[A-H])\b", _CONTRAST.split(choice)[0]) or re.findall(
        r"\A\W*(\d)\b", choice
    )
    places = [int(label) - 1 if label.isdigit() else ord(label) - ord("A") for label in labels]
    return [option for at, option in enumerate(options) if at in places]


def _named_in(text: str, options: list[Option], least: float = 0.5) -> list[Option]:
    """The option whose name is `text`, or else those with a word in it that no other option has."""
    names = [_words(option.name) for option in options]
    if _words(text) in names:
        return [options[names.index(_words(text))]]
    said = _words(_CONTRAST.split(text)[0])
    uses = Counter(word for name in names for word in name)
    own = [{word for word in name if uses[word] == 1} for name in names]
    mentioned = [option for option, words in zip(options, own, strict=True) if words & said]
    best = _closest(text, options, least)
    if best is None:
        return mentioned if len(mentioned) == 1 and least < 1 else []
    rest = said - names[best]
    also = (
        o
        for o, words in zip(options, own, strict=True)
        if words & rest & _proper_nouns(o.name) or (words and words <= rest)
    )
    return [options[best], *also]


def is_chosen(option: Option, title: str, decided: str) -> bool:
    """A list of alternatives often includes the one that was chosen."""
    name = option.name.lower()
    if name not in title.lower():
        return False
    adopted = rf"\b(?:adopt|use|cho+sen?|select(?:ed)?|go with) {re.escape(name)}(?!\w)"
    first = _CONTRAST.split(re.split(r"\.\s|\n\n", decided)[0].lower())[0]
    chosen = re.search(adopted, first) and not re.search(r"\b(?:not|never|no)\b|n['’]t", first)
    return name == title.lower() or bool(chosen)


def as_alternative(option: Option) -> Alternative:
    """The drawbacks come first, because a short quotation shows only the start."""
    rest = _DRAWBACK.sub("", option.detail).strip()
    return Alternative(name=option.name, reason=f"{option.cons}\n\n{rest}")


def _named(section: Section) -> Iterator[tuple[str, str]]:
    headed = [child for child in section.children if not part_of(child.heading)]
    if any(not each.blocks and _has_several_options(each) for each in headed):
        return  # several questions, each with options of its own
    if headed:
        yield from (
            (_NUMBERED.sub("", child.heading) or child.heading, plain(child.text)) for child in headed
        )
        return
    blocks = section.blocks
    leads = [at for at, block in enumerate(blocks) if _starts_option(block)]
    for start, end in zip(leads, [*leads[1:], len(blocks)], strict=False):
        name, detail = _split(blocks[start].text)
        yield name, f"{detail}\n{plain(join(blocks[start + 1 : end]))}".strip()
    if leads:
        return
    items = [block.text for block in blocks if block.kind == "item"]
    rows = [": ".join(filter(None, row)) for block in blocks for row in block.rows[1:]]
    if not items and not rows and len(blocks) == 1:
        items = _inline_list(blocks[0].text)
    yield from map(_split, items or rows)


def _has_several_options(section: Section) -> bool:
    return (
        sum(not (part_of(each.heading) or _NOT_A_NAME.match(each.heading)) for each in section.children) > 1
    )


def _starts_option(block: Block) -> bool:
    return block.kind == "text" and bool(block.text.startswith("**") or _NUMBERED.match(block.text))


def _inline_list(text: str) -> list[str]:
    """`Redis (one more service), files` is two options. Running prose is none."""
    pieces = re.split(r"[;；](?![^(]*\))", text[:2000])
    if len(pieces) == 1 and not re.search(r"[:—–]| - | because ", re.sub(r"\(.*?\)", "", text[:2000])):
        pieces = re.split(r"[,，、](?![^(]*\))", text[:2000])
    names = [_split(piece)[0] for piece in pieces]
    return [] if any(len(name.split()) > 10 or _CLAUSE.match(name) for name in names) else pieces


def _split(item: str) -> tuple[str, str]:
    bold = re.match(r"\s*\*\*(.+?)\*\*[\s:：–—-]*(.*)", item, re.S)
    if bold and (name := _NUMBERED.sub("", plain(bold[1])).rstrip(":：.")):
        return name, plain(bold[2])
    text = _NUMBERED.sub("", plain(item))
    name, *detail = re.split(r"\n\s*(?=[-*+\n])|: |：| [-–—]+ |,? because |(?<=\w\w)\. ", text, maxsplit=1)
    if not detail and (aside := re.fullmatch(r"(.+?) \((.*)\)\.?", name)):
        return aside[1], aside[2]
    return name.strip().rstrip("."), "".join(detail).strip()


@lru_cache(maxsize=256)
def _words(text: str) -> frozenset[str]:
    return frozenset(word[:6] for word in re.findall(r"[^\W_]+", text.lower()) if word not in _STOP_WORDS)


def _proper_nouns(text: str) -> frozenset[str]:
    return _words(" ".join(re.findall(r"(?<= )[A-Z][a-z]\w+", text)))


def _closest(text: str, options: list[Option], least: float) -> int | None:
    words = _words(_CONTRAST.split(text)[0]) or _words(text)
    scores = []
    for option in options:
        name = _words(option.name)
        common = len(name & words)
        scores.append((common / (min(len(name), len(words)) or 1), common / (len(name | words) or 1)))
    best = max(scores, default=(0, 0))
    return scores.index(best) if best[0] >= least and scores.count(best) == 1 else None
