"""Makes proposals from structured signals: a menu of options, the user's pick, and an approved plan."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from historian.agents.rules import chat_filter
from historian.agents.rules.chat_filter import UserWords, said_in
from historian.agents.rules.subjects import named_in
from historian.protocols.entry import Alternative, Entry, Option
from historian.protocols.model import shorten
from historian.protocols.proposal import MAX_TITLE, Proposal
from historian.protocols.text.words import sentences, subject_terms
from historian.protocols.turns import Choice, Turn

OFFERED_AS = "Not picked. Offered as: "

# Menus about what to do next in the conversation, rather than about the software.
_PROCEDURAL = re.compile(
    r"(?:yes|no|ok|okay|proceed|continue|cancel|skip|stop|wait|later|commit|push|merge|both|all|none|neither"
    r"|not now|go ahead|looks good|do nothing|leave (?:it|as)|something else|other"
    r"|done|next|work on|brainstorm|plan (?:it|the)|investigate|more questions|i|you|up to you)\b(?!-|/)",
    re.I,
)
_DEFERS = re.compile(r"(?:you (?:decide|choose|pick)|up to you|no preference)\b", re.I)
_ABOUT_NEXT_STEP = re.compile(r"\b(?:next|first|work on|start with|focus on|prioriti[sz]e)\b[^.?]*\?", re.I)
_CONTRAST = re.compile(
    r"(?:\binstead of|\brather than|, not)\s+(.{2,60}?)(?=[,.;:(]\s|\.?$|\s(?:because|since|so)\b)", re.I
)
_CHOOSES = re.compile(r"(?:we(?:'ll| will)? )?(?:use|adopt|store|keep|switch to|go with|move to)\b", re.I)
_BECAUSE = re.compile(r"\b(?:because|since)\s+(.+)", re.I)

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
_PRO_OR_CON = re.compile(r"(?:^|(?<=[\s(]))[*_]{0,2}(Pros?|Cons?|Downsides?)[*_]{0,2}:[*_]{0,2}", re.I)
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
_BEFORE_REASON = re.compile(r"\b(?=(?:because|since)\s)", re.I)


def read_signals(
    turn: Turn, related: Sequence[Entry], said_before: Callable[[], Sequence[str]] = tuple
) -> Iterator[Proposal]:
    """`said_before` gives the user's words from earlier turns, which the agent may be repeating."""

    @cache
    def user() -> UserWords:
        return UserWords([*said_before(), *said_in(turn)])

    if (menu := read_menu(turn.previous)) and (pick := read_pick(turn.prompt, menu)):
        # The menu came before this prompt, so it cannot repeat it.
        yield from _picked(list(menu.values()), *pick, UserWords(said_before()), quote=turn.prompt)
    for call in turn.calls:
        for choice in call.choices:
            yield from _answered(choice, user())
        if call.kind == "plan" and call.ok and call.after:
            yield from _approved(call.after, related, user())
    options = list(read_menu(turn.messages[-1]).values()) if turn.messages else []
    if _worth_keeping(options) and len(kept := [*chat_filter.offered(options, user()).values()]) >= 2:
        yield Proposal(
            status="EXPLORING",
            title=menu_title(kept),
            options=tuple(kept),
            waiting_on="The user's choice",
            origin="choice",
            quotes=(shorten(turn.prompt, 300),),
        )


def explained_pick(previous: str, prompt: str) -> str:
    """The name of the option that the prompt picks, if the prompt goes on and so may say why."""
    menu = read_menu(previous)
    if not (pick := menu and read_pick(prompt, menu)):
        return ""
    chosen, says_more = pick
    return chosen.name if says_more and _is_a_decision(list(menu.values()), chosen) else ""


def menu_title(options: Sequence[Option]) -> str:
    *others, last = (option.name for option in options)
    return shorten(" or ".join(filter(None, [", ".join(others), last])), MAX_TITLE)


def as_alternative(option: Option) -> Alternative:
    """An option that was not picked. If it lists no cons, its description is given, labelled as such."""
    described = option.detail or option.pros
    return Alternative(name=option.name, reason=option.cons or (described and f"{OFFERED_AS}{described}"))


def _worth_keeping(options: Sequence[Option]) -> bool:
    return sum(not _PROCEDURAL.match(option.name) for option in options) >= 2


def _is_a_decision(options: Sequence[Option], chosen: Option) -> bool:
    return _worth_keeping(options) and not _PROCEDURAL.match(chosen.name)


def _picked(
    options: Sequence[Option],
    chosen: Option,
    says_more: bool,
    user: UserWords,
    quote: str,
    question: str = "",
    origin: str = "choice",
) -> Iterator[Proposal]:
    """If the user `says_more` than the pick, the reason is left for the agent or a judge to word."""
    kept = chat_filter.offered(options, user) if _is_a_decision(options, chosen) else {}
    if winner := kept.get(chosen):
        decided = f"{winner.name}: {winner.detail}" if winner.detail else winner.name
        advantages = winner.pros and f"Offered with these advantages: {winner.pros}"
        subject = " ".join(option.name for option in kept.values())
        yield Proposal(
            title=shorten(winner.name, MAX_TITLE),
            question=chat_filter.question(shorten(question, 300), user, subject),
            decided=f"{decided}\n{advantages}" if says_more else decided,
            why="" if says_more else advantages,
            alternatives=tuple(as_alternative(kept[option]) for option in kept if option != chosen),
            origin=origin,
            quotes=(shorten(quote, 300),),
        )


def _answered(choice: Choice, user: UserWords) -> Iterator[Proposal]:
    """An answer that was typed, or that picks several, is left to the judge."""
    options = [
        Option(name=_plain(option.name) or option.name, detail=shorten(option.detail, 300))
        for option in choice.options[:8]
        if not _DEFERS.match(option.name)
    ]
    chosen = next((option for option in options if option.name == _plain(choice.answer)), None)
    if chosen and not _ABOUT_NEXT_STEP.search(choice.question[:500]):
        yield from _picked(
            options, chosen, False, user, f"{choice.question} {choice.answer}", choice.question
        )


def _plain(label: str) -> str:
    return shorten(re.sub(r"(?i)\(recommended\)|^option [a-h1-8] ?[:.)—–-] ", "", label), MAX_TITLE)


def _approved(plan: str, related: Sequence[Entry], user: UserWords) -> Iterator[Proposal]:
    """An approved plan decides by naming one of an entry's open options, or with "use X instead of Y"."""
    for entry in related:
        position = named_in(plan, [option.name for option in entry.options])
        if entry.status == "EXPLORING" and position is not None:
            chosen = entry.options[position]
            yield from _picked(entry.options, chosen, False, user, chosen.name, origin="plan")
            return
    prose = re.sub(r"(?s)```.*?```|\*\*", "", plan)
    for sentence in (each.lstrip("-*#0123456789.) ") for each in sentences(prose)):
        if len(sentence) < 400 and _CHOOSES.match(sentence) and (contrast := _CONTRAST.search(sentence)):
            yield from _preferred(sentence, contrast, user)
            return


def _preferred(sentence: str, contrast: re.Match[str], user: UserWords) -> Iterator[Proposal]:
    """From a plan's "use X instead of Y, because Z"."""
    reason = _BECAUSE.search(sentence)
    choice = sentence[: min(contrast.start(), reason.start() if reason else 400)].rstrip(", ")
    title, loser = chat_filter.name(choice, user), chat_filter.name(contrast[1].strip(), user)
    subject = f"{title} {loser}"
    if title:
        yield Proposal(
            title=shorten(title, 100),
            context="From a plan that the user approved.",
            decided=chat_filter.from_chat(sentence, user, subject),
            why=chat_filter.from_chat(reason[1], user, subject) if reason else "",
            alternatives=(Alternative(name=loser),) if loser else (),
            origin="plan",
            quotes=(sentence,),
        )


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
    # What follows a blank line belongs to the option only if it gives pros or cons.
    own, *later = re.split(
        r"\n\s*\n", "".join(tail) + "\n" + rest.lstrip("\n" if not "".join(tail).strip() else "")
    )
    body = "\n".join([own, *filter(_PRO_OR_CON.search, later)])
    detail, *labelled = _PRO_OR_CON.split(re.sub(r"(?m)^\s*[-*] +|[^.\n]*\?[^\n]*$", "", body))
    sides = {label[0].upper() == "P": text for label, text in zip(labelled[::2], labelled[1::2], strict=True)}
    return Option(
        name=name, detail=_tidy(detail), pros=_tidy(sides.get(True, "")), cons=_tidy(sides.get(False, ""))
    )


def _tidy(text: str) -> str:
    return shorten(text.replace("**", "").strip(" \n:—–-"), _MAX_DETAIL)


def read_pick(prompt: str, menu: dict[str, Option]) -> tuple[Option, bool] | None:
    """The option that the prompt's first sentence plainly picks, and whether the prompt says more."""
    sentence = sentences(re.sub(r"(?i)^\s*(?:ok|okay|yes|sure)\W+", "", prompt[:1000].strip()))[0]
    choice = _BEFORE_REASON.split(_RULES_OUT.sub("", sentence), maxsplit=1)[0]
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
