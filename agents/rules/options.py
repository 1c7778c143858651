"""Reads a menu of options out of the agent's message, and the user's pick out of the reply."""

import re

from historian.agents.rules.subjects import named_in
from historian.protocols.entry import Option
from historian.protocols.model import shorten
from historian.protocols.text.words import subject_terms

_MAX_NAME = 80
_MAX_DETAIL = 300
_LEAD = r"^[ \t]{0,3}(?:#{1,6} +|[-*] +)?\*{0,2}"
_LABELS = (
    re.compile(_LEAD + r"(?:\d\. +\*{0,2})?(?:Option|Approach|Alternative) +([A-H1-8])\b", re.M),
    re.compile(_LEAD + r"\(?([A-H])[.):]", re.M),
    re.compile(r"\(([A-H])\)"),
)
_NUMBERED = re.compile(_LEAD + r"([1-8])[.)]", re.M)
_ANNOUNCES = re.compile(r"\b(?:options|approaches|alternatives)\b[^\n]{0,80}\s*\Z", re.I)
_ASKS = re.compile(r"\?|\blet me know\b|\byour call\b", re.I)
_VERDICT = re.compile(r"(?:^|(?<=[\s(]))[*_]{0,2}(Pros?|Cons?|Downsides?)[*_]{0,2}:[*_]{0,2}", re.I)
_CHOOSING = r"\b(?:go(?:ing)? (?:with|for)|use|do|pick|choose|prefer|take|try|implement|want|like)"
_DOUBT = re.compile(r"\?|\b(?:not|no|never|neither|unless|if|maybe|explain|compare|more about)\b|n't", re.I)
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_BY_PLACE = re.compile(
    rf"(?:^|{_CHOOSING} )(?:the )?({'|'.join(_ORDINALS)}|last)(?: (?:one|option|approach))?"
    r"(?: please)?\s*(?:$|[.!]|(?<=one|ion|ach)[,;])",
    re.I,
)
_RULES_OUT = re.compile(rf"^not [^,;?]+[,;]\s*(?=(?:let's )?{_CHOOSING} )", re.I)
_PICKING = (
    f"{' '.join(_ORDINALS)} last one ok okay yes sure please thanks let's i'd i'll do going pick prefer take"
    " try implement want like then not sounds looks good"
)
_BECAUSE = re.compile(r"\b(?=(?:because|since)\s)", re.I)


def read_menu(message: str) -> dict[str, Option]:
    """Options by label, if the message lays out at least two and leaves the choice to the user."""
    if not _ASKS.search(message[-500:]):
        return {}
    for pattern in (*_LABELS, _NUMBERED):
        marks = _in_sequence(list(pattern.finditer(message)))
        if len(marks) < 2 or (
            pattern is _NUMBERED and not _ANNOUNCES.search(message[: marks[0].start()][-200:])
        ):
            continue
        ends = [*(mark.start() for mark in marks[1:]), len(message)]
        options = [_option(message[mark.end() : end]) for mark, end in zip(marks, ends, strict=True)]
        if all(options):
            return {mark[1]: option for mark, option in zip(marks, options, strict=True) if option}
    return {}


def _in_sequence(marks: list[re.Match[str]]) -> list[re.Match[str]]:
    """The first run of A, B, C or 1, 2, 3. Later mentions of a label are not new options."""
    run: list[re.Match[str]] = []
    for mark in marks:
        if (ord(mark[1]) == ord(run[-1][1]) + 1) if run else (mark[1] in "A1"):
            run.append(mark)
    return run


def _option(block: str) -> Option | None:
    first, _, rest = block[:2000].lstrip(" *:.)—–-").partition("\n")
    name, *tail = re.split(r"\*\*|\s[—–-]\s|[:.;?]\s|[.;?]$", first, maxsplit=1)
    name = re.sub(r"\s*\([^)]*recommend[^)]*\)|,?\s+(?:or|and)\s*$|,\s*$", "", name, flags=re.I)
    name = name.strip().rstrip(".:")
    if not 0 < len(name) <= _MAX_NAME:
        return None
    # What follows a blank line belongs to the option only if it weighs it.
    own, *later = re.split(
        r"\n\s*\n", "".join(tail) + "\n" + rest.lstrip("\n" if not "".join(tail).strip() else "")
    )
    body = "\n".join([own, *filter(_VERDICT.search, later)])
    detail, *verdicts = _VERDICT.split(re.sub(r"(?m)^\s*[-*] +|[^.\n]*\?[^\n]*$", "", body))
    sides = {label[0].upper() == "P": text for label, text in zip(verdicts[::2], verdicts[1::2], strict=True)}
    return Option(
        name=name, detail=_tidy(detail), pros=_tidy(sides.get(True, "")), cons=_tidy(sides.get(False, ""))
    )


def _tidy(text: str) -> str:
    return shorten(text.replace("**", "").strip(" \n:—–-"), _MAX_DETAIL)


def read_pick(prompt: str, menu: dict[str, Option]) -> tuple[Option, bool] | None:
    """The option that the prompt's first sentence plainly picks, and whether the prompt says more."""
    sentence = re.split(
        r"(?<=[.!?])\s|\n", re.sub(r"(?i)^\s*(?:ok|okay|yes|sure)\W+", "", prompt[:1000].strip())
    )[0]
    choice = _BECAUSE.split(_RULES_OUT.sub("", sentence), maxsplit=1)[0]
    if not menu or _DOUBT.search(choice):
        return None
    alone = r"\b(?=\s*(?:$|[.,!:;)—–-]|please|then|it is|sounds|looks|is\b|and\b))"
    by_label = rf"(?i)\b(?:option|approach) *#?([a-h1-8])\b|(?:^|{_CHOOSING} )[(#]?([a-h1-8]){alone}"
    labels = {(long or bare).upper() for long, bare in re.findall(by_label, choice)}
    if labels:
        picked = menu.get(labels.pop()) if len(labels) == 1 else None
    elif place := _BY_PLACE.search(choice):
        places = dict(zip(_ORDINALS, menu.values(), strict=False)) | {"last": [*menu.values()][-1]}
        picked = places.get(place[1].lower())
    else:
        options = list(menu.values())
        position = named_in(choice, [option.name for option in options])
        plain = re.search(_CHOOSING, choice, re.I) or len(choice.split()) <= 4
        picked = options[position] if position is not None and plain else None
    of_the_pick = subject_terms(" ".join([_PICKING, *menu, *(option.name for option in menu.values())]))
    return (picked, bool(subject_terms(prompt[:1000]) - of_the_pick)) if picked else None
