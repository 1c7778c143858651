"""Makes proposals from structured signals: a menu of options, the user's pick, and an approved plan."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from historian.agents.ports import Exchange
from historian.agents.rules import chat_filter
from historian.agents.rules.chat_filter import UserWords, said_in
from historian.agents.rules.guesses import disproves, lists_causes, reports_no_cure
from historian.agents.rules.menus import Menu, menu_title, read_menu, sides_of
from historian.agents.rules.picks import Pick, changed_mind, read_pick
from historian.agents.rules.subjects import ADVANTAGES, OFFERED_AS, RECOMMENDED, named_in
from historian.protocols.entry import Alternative, Entry, Option
from historian.protocols.model import shorten
from historian.protocols.notes import PRICE, with_note
from historian.protocols.proposal import MAX_TITLE, Proposal
from historian.protocols.text.words import sentences
from historian.protocols.turns import Choice, Turn

# Menus about what to do next in the conversation, rather than about the software.
_PROCEDURAL = re.compile(
    r"(?:yes|no|ok|okay|proceed|continue|cancel|skip|stop|wait|later|commit|push|merge|none|neither"
    r"|(?:both|all)(?=$| of| three| four)"
    r"|not now|go ahead|looks good|do nothing|leave (?:it|as)|something else|other"
    r"|done|next|work on|brainstorm|plan (?:it|the)|investigate|more questions|i|you|up to you)\b(?!-|/)"
    r"|.*\bthis session\b",
    re.I,
)
_DEFERS = re.compile(r"(?:you (?:decide|choose|pick)|up to you|no preference)\b", re.I)
_ABOUT_NEXT_STEP = re.compile(r"\b(?:next|first|work on|start with|focus on|prioriti[sz]e)\b[^.?]*\?", re.I)
_CONTRAST = re.compile(
    r"(?:\binstead of|\brather than|, not)\s+(.{2,60}?)(?=[,.;:(]\s|\.?$|\s(?:because|since|so)\b)", re.I
)
_CHOOSES = re.compile(r"(?:we(?:'ll| will)? )?(?:use|adopt|store|keep|switch to|go with|move to)\b", re.I)
_BECAUSE = re.compile(r"\b(?:because|since)\s+(.+)", re.I)


class Chosen(NamedTuple):
    menu: Menu
    pick: Pick
    entry: str = ""  # the key of the open entry that it settles, if the menu came from there


def read_signals(
    turn: Turn,
    related: Sequence[Entry],
    said_before: Callable[[], Sequence[str]] = tuple,
    earlier: Callable[[], Sequence[Exchange]] = tuple,
) -> Iterator[Proposal]:
    """`said_before` gives the user's words from earlier turns, which the agent may be repeating."""

    @cache
    def user() -> UserWords:
        return UserWords([*said_before(), *said_in(turn)])

    if chosen := chosen_by(turn.prompt, turn.previous, related, earlier):
        # The menu came before this prompt, so it cannot repeat it. An entry's options are fit for the log.
        before = UserWords(() if chosen.entry else said_before())
        for proposal in _picked(chosen.menu, chosen.pick, before, quote=turn.prompt):
            yield proposal.model_copy(update={"updates": chosen.entry})
    elif prompt := changed_mind(turn.prompt):
        yield from _picked_again(prompt, turn, related, earlier())
    for call in turn.calls:
        for choice in call.choices:
            yield from _answered(choice, user())
        if call.kind == "plan" and call.ok and call.after:
            yield from _approved(call.after, related, user())
    if turn.messages and (menu := read_menu(turn.messages[-1])) and _is_a_choice(menu):
        yield from _offered(menu, user(), turn.prompt)


def chosen_by(
    prompt: str, previous: str, entries: Sequence[Entry], earlier: Callable[[], Sequence[Exchange]]
) -> Chosen | None:
    """What the prompt picks: from the message before it or, after some talk, from an entry that is open."""
    menu = read_menu(previous)
    if menu and (pick := read_pick(prompt, menu)):
        return Chosen(menu, pick) if _is_a_choice(menu, pick.option) else None
    found = []
    for entry in entries:
        if entry.status == "EXPLORING" and entry.options and not entry.retired:
            menu = _menu_of(entry, [] if read_menu(previous) else earlier())
            if pick := read_pick(prompt, menu, later=True):
                found.append(Chosen(menu, pick, entry.key))
    return found[0] if len(found) == 1 else None


def _picked_again(
    prompt: str, turn: Turn, entries: Sequence[Entry], earlier: Sequence[Exchange]
) -> Iterator[Proposal]:
    """The user goes back on a pick of this session, for an option that had lost."""
    for entry in entries:
        ours = entry.session == turn.session and entry.turn != turn.id
        if (
            ours
            and entry.status == "ACTIVE"
            and entry.alternatives
            and not (entry.replaced_by or entry.retired)
        ):
            lost = [Option(name=each.name) for each in entry.alternatives]
            reopened = entry.model_copy(update={"options": (Option(name=entry.title), *lost)})
            if (pick := read_pick(prompt, _menu_of(reopened, earlier), later=True)) and pick.option in lost:
                yield Proposal(
                    status="BACKTRACKED",
                    title=entry.title,
                    updates=entry.key,
                    revised_approach=pick.option.name,
                    origin="choice",
                    quotes=(shorten(turn.prompt, 300),),
                )


def _menu_of(entry: Entry, earlier: Sequence[Exchange]) -> Menu:
    """Its options have labels only if the session's latest menu is the one that gave them."""
    latest = next(filter(None, (read_menu(each.reply) for each in reversed(earlier))), Menu({}))
    shown, labels = list(latest.options.values()), list(latest.options)
    places = (named_in(option.name, [each.name for each in shown]) for option in entry.options)
    named = ["" if at is None else labels[at] for at in places]
    keys = (
        named if all(named) and len(set(named)) == len(named) else [option.name for option in entry.options]
    )
    return Menu(
        dict(zip(keys, entry.options, strict=True)), topic=f"{entry.title} {entry.question} {entry.context}"
    )


def disproved_picks(turn: Turn, earlier: Sequence[Exchange]) -> list[str]:
    """The names of the options, picked in this turn or the one before, that this turn shows to be no cure."""
    before_last, last = (Exchange("", ""), Exchange("", ""), *earlier)[-2:]
    outcome = "".join(turn.messages[-1:])
    tried = [
        (turn.previous, turn.prompt, last.prompt, outcome),
        (before_last.reply, last.prompt, before_last.prompt, f"{turn.prompt[:300]}\n{outcome}"),
    ]
    names = [
        pick.option.name
        for offer, answer, request, said in tried
        if reports_no_cure(said) and (menu := read_menu(offer)) and (pick := read_pick(answer, menu))
        if disproves(said, request, f"{pick.option.name} {pick.option.detail}")
    ]
    answers = (_plain(choice.answer) for call in turn.calls for choice in call.choices)
    return [*names, *(answer for answer in answers if disproves(outcome, turn.prompt, answer))]


def as_alternative(option: Option) -> Alternative:
    """An option that was not picked. If it lists no cons, its description is given, labelled as such."""
    described = option.detail or option.pros
    return Alternative(name=option.name, reason=option.cons or (described and f"{OFFERED_AS}{described}"))


def _is_a_choice(menu: Menu, chosen: Option | None = None) -> bool:
    """Whether the menu, and what was picked from it, is about how the software is built."""
    about_software = [option for option in menu.options.values() if not _PROCEDURAL.match(option.name)]
    is_choice = len(about_software) >= 2 and (not chosen or chosen in about_software)
    return is_choice and not lists_causes(menu.before, menu.after)


def _setting(menu: Menu, user: UserWords, subject: str) -> dict[str, Any]:
    return {
        "question": chat_filter.question(shorten(menu.question, 300), user, subject),
        "context": chat_filter.from_chat(menu.context, user, subject),
    }


def _offered(menu: Menu, user: UserWords, prompt: str) -> Iterator[Proposal]:
    kept = chat_filter.offered(list(menu.options.values()), user)
    if len(options := list(kept.values())) < 2:
        return
    subject, thinking = " ".join(option.name for option in options), ""
    if (recommended := menu.recommendation()) and recommended[0] in kept:
        advice = chat_filter.from_chat(shorten(recommended[1], 400), user, subject)
        thinking = f"The agent recommends {kept[recommended[0]].name}" + (f": “{advice}”" if advice else ".")
    yield Proposal(
        status="EXPLORING",
        title=menu_title(options),
        options=tuple(options),
        current_thinking=thinking,
        waiting_on="The user's choice",
        origin="choice",
        quotes=(shorten(prompt, 300),),
        **_setting(menu, user, subject),
    )


def _picked(
    menu: Menu, pick: Pick, user: UserWords, quote: str, origin: str = "choice"
) -> Iterator[Proposal]:
    """If the user says more than the pick, the reason is left for the agent or a judge to word."""
    kept = chat_filter.offered(list(menu.options.values()), user)
    if not (winner := kept.get(pick.option)):
        return
    decided = f"{winner.name}: {winner.detail}" if winner.detail else winner.name
    subject, merits = (
        " ".join(option.name for option in kept.values()),
        winner.pros and ADVANTAGES + winner.pros,
    )
    option, advice = menu.recommendation() or (None, "")
    if not merits and option == pick.option and _BECAUSE.search(advice):
        advice = chat_filter.from_chat(shorten(advice, 400), user, subject)
        merits = advice and f"{RECOMMENDED}“{advice}”"
    yield Proposal(
        title=shorten(winner.name, MAX_TITLE),
        decided=f"{decided}\n{merits}" if pick.says_more else decided,
        why="" if pick.says_more else merits,
        notes=with_note((), PRICE, winner.cons),
        alternatives=tuple(as_alternative(kept[option]) for option in kept if option != pick.option),
        origin=origin,
        quotes=(shorten(quote, 300),),
        **_setting(menu, user, subject),
    )


def _answered(choice: Choice, user: UserWords) -> Iterator[Proposal]:
    """An answer that was typed, or that picks several, is left to the judge."""
    options = [
        Option(name=_plain(option.name) or option.name, **sides_of(shorten(option.detail, 300)))
        for option in choice.options[:8]
        if not _DEFERS.match(option.name)
    ]
    chosen = next((option for option in options if option.name == _plain(choice.answer)), None)
    menu, asked = Menu({option.name: option for option in options}), shorten(choice.question, 300)
    about_next_step = _ABOUT_NEXT_STEP.search(asked) or lists_causes(asked, "")
    if chosen and _is_a_choice(menu, chosen) and not about_next_step:
        question = chat_filter.question(asked, user, " ".join(menu.options))
        for proposal in _picked(menu, Pick(chosen, False), user, f"{choice.question} {choice.answer}"):
            yield proposal.model_copy(update={"question": question})


def _plain(label: str) -> str:
    return shorten(re.sub(r"(?i)\(recommended\)|^option [a-h1-8] ?[:.)—–-] ", "", label), MAX_TITLE)


def _approved(plan: str, related: Sequence[Entry], user: UserWords) -> Iterator[Proposal]:
    """An approved plan decides by naming one of an entry's open options, or with "use X instead of Y"."""
    for entry in related:
        position = named_in(plan, [option.name for option in entry.options])
        if entry.status == "EXPLORING" and position is not None:
            chosen = entry.options[position]
            yield from _picked(_menu_of(entry, ()), Pick(chosen, False), user, chosen.name, origin="plan")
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
