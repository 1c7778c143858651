"""Structured signals: menus, picks and approved plans. They make entries of what the agent offered."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from historian.agents.rules import chat_filter
from historian.agents.rules.options import read_menu, read_pick
from historian.agents.rules.subjects import named_in
from historian.agents.rules.user_words import UserWords, said_in
from historian.protocols.entry import Alternative, Entry, Option
from historian.protocols.model import shorten
from historian.protocols.proposal import MAX_TITLE, Proposal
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


def read_signals(
    turn: Turn, related: Sequence[Entry], said_before: Callable[[], Sequence[str]] = tuple
) -> Iterator[Proposal]:
    """`said_before` gives the user's words from earlier turns, which the agent may be echoing."""

    @cache
    def user() -> UserWords:
        return UserWords([*said_before(), *said_in(turn)])

    if (menu := read_menu(turn.previous)) and (pick := read_pick(turn.prompt, menu)):
        # The menu came before this prompt, so it cannot be an echo of it.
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


def lost(option: Option) -> Alternative:
    """An option that was not picked. Its description is kept as that, and not passed off as the reason."""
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
            alternatives=tuple(lost(kept[option]) for option in kept if option != chosen),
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
    """A plan settles the open options of which it names one, and what it says to use instead of what."""
    for entry in related:
        position = named_in(plan, [option.name for option in entry.options])
        if entry.status == "EXPLORING" and position is not None:
            chosen = entry.options[position]
            yield from _picked(entry.options, chosen, False, user, chosen.name, origin="plan")
            return
    prose = re.sub(r"(?s)```.*?```|\*\*", "", plan)
    sentences = (each.lstrip("-*#0123456789.) ") for each in re.split(r"(?<=[.!?])\s+|\n", prose))
    for sentence in sentences:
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
