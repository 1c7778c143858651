"""Which option of a menu the user's prompt picks: by its label, its place, or in plain words."""

import re
from typing import NamedTuple

from historian.agents.rules.menus import Menu
from historian.agents.rules.option_names import chosen_side, only_option_named, options_named, shared_terms
from historian.protocols.entry import Option
from historian.protocols.text.words import COMMON, everyday_terms, sentences, subject_terms, whole_terms

_OPENING = re.compile(
    r"^\s*(?:(?:ok|okay|yes|yeah|yep|yup|sure|hm+|well|alright|right|then|so|I think|I guess|I'd say"
    r"|thanks|thank you|(?:that )?makes sense|got it|great|good"
    r"|cool|nice|perfect|fine)(?![\w-]| (?:one|option))\b\W*)+",
    re.I,
)
_PLAINLY_CHOOSING = r"go(?:ing)? (?:with|for)|pick|choose|prefer|stick with|opt for|settle (?:on|for)"
_CHOOSING = rf"\b(?:{_PLAINLY_CHOOSING}|use|do|take|try|implement|build|want|like|go)"
_DOUBT = re.compile(
    r"\?|n't|\b(?:not|no|never|neither|without|unless|if|maybe|wonder\w*|explain|compare|describe|elaborate"
    r"|summar\w+|more about|understand|know|hear|see|research|what|how|why|whether)\b",
    re.I,
)
_ALONE = r"\b(?=\s*(?:$|[.,!:;)=—–-]|please|then|it is|sounds|looks|seems|is\b|and\b|for\b))"
_NAMED_LABEL = r"\b(?:option|approach)s? *#?([a-h1-8])\b"
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_BY_PLACE = re.compile(
    rf"(?:^|{_CHOOSING} )(?:the )?({'|'.join(_ORDINALS)}|last)(?: (?:one|option|approach))?"
    r"(?: please)?\s*(?:$|[.!])",
    re.I,
)
_CLAUSE_BREAK = re.compile(r"[,;]\s*(?:(?:but|so)\s)?|\s(?:but|so)\s|\s(?=(?:and|plus|then|[+&])\s)", re.I)
_ADDS = re.compile(r"(?:and|plus|then|also|with|[+&])\s", re.I)
_CHANGES_MIND = re.compile(
    r"\b(?:actually|on second thoughts?|(?:I(?:'ve)? )?changed my mind|scratch that"
    r"|after all|instead(?! of))\b",
    re.I,
)
_PICKING = (
    f"{' '.join(_ORDINALS)} last one ok okay yes yeah yep yup sure please thanks let's i'd i'll do going pick"
    " prefer take try implement build want like then not sounds looks good fine think route way idea ahead"
    " your recommendation recommended suggestion seems best better right great works wins makes most sense"
    " obviously definitely thing"
)
_REASON = re.compile(r"\b(?:because|since)\s|\s[—–-]\s", re.I)
_CLAUSE = r"[^,;.!]+"
_THE_ONE = re.compile(
    rf"(?:^|{_CHOOSING} )(?:the|that|your) (?:one (?:with|that|using|where) (?P<after>{_CLAUSE})"
    rf"|(?P<before>{_CLAUSE}?) (?:one|option|approach|route|way|idea|solution|version)\b)",
    re.I,
)
_OBJECT = re.compile(
    rf"(?:^(?:just |please )?|\b(?:let'?s|we|I|can you|please)"
    rf"(?:'ll|'d| will| should| can)?(?: just| rather)? )"
    rf"(?:like to |want to )?(?:(?P<plainly>{_PLAINLY_CHOOSING})|{_CHOOSING}) (?P<object>.+)"
    rf"|^(?P<subject>{_CLAUSE}?)"
    r" (?:it is|please|sounds (?:good|best|right|fine)|is (?:fine|best|good)|wins)\b",
    re.I,
)
_RECOMMENDED = re.compile(r"\b(?:recommend\w*|suggest\w*)\b", re.I)
_ASSENT = re.compile(
    r"(?:(?:ok|okay|yes|yeah|yep|yup|sure|please|agreed|sounds good|go ahead|go for it"
    r"|(?:let's )?do (?:it|that))"
    r"\W*)+",
    re.I,
)
_OFFERS = re.compile(
    r"\b(?:want me to|like me to|shall I|should I|sounds? good|work for you)\b(?!.* or )", re.I
)


class Pick(NamedTuple):
    option: Option
    says_more: bool  # the prompt goes on, and so may say why


def read_pick(prompt: str, menu: Menu, later: bool = False) -> Pick | None:
    """The option that the prompt's first sentence plainly picks.

    `later` is for a prompt that does not follow the menu at once. It must say that it chooses, and about
    nothing but what the menu speaks of.
    """
    prompt = prompt[:1000].strip().replace("’", "'")
    sentence = sentences(_OPENING.sub("", prompt))[0]
    choice = _REASON.split(sentence, maxsplit=1)[0].strip()
    if not later and _accepts_recommendation(prompt, choice, menu):
        picked = recommended[0] if (recommended := menu.recommendation()) else None
    elif re.search(r"\?|\b(?:if|unless|maybe|or not)\b", choice):
        return None
    else:
        is_list = bool(re.search(r"\n\s*[2B][.)] ", prompt))  # it answers several numbered questions
        picked = _only_pick(choice, menu, later, bare_label=not (later or is_list))
    names = (option.name for option in menu.options.values())
    of_the_pick = subject_terms(" ".join([_PICKING, *menu.options, *names]))
    if picked and (frame := _THE_ONE.search(choice)):
        of_the_pick |= subject_terms(frame[0])
    return Pick(picked, bool(subject_terms(prompt) - of_the_pick)) if picked else None


def changed_mind(prompt: str) -> str:
    """What the prompt asks for, if it says that this is a change of mind. "Now do B" may want both."""
    asked, cues = _CHANGES_MIND.subn("", prompt[:1000].replace("’", "'"))
    return asked.lstrip(" ,.:!—–-") if cues else ""


def _accepts_recommendation(prompt: str, choice: str, menu: Menu) -> bool:
    if _ASSENT.fullmatch(prompt):
        return bool(_OFFERS.search(sentences(menu.after.strip())[-1]))
    rest = subject_terms(choice) - subject_terms(f"{_PICKING} what you whatever")
    return bool(_RECOMMENDED.search(choice)) and not rest and not re.search(r"\?|\bnot\b|n't", choice)


def _only_pick(choice: str, menu: Menu, later: bool, bare_label: bool) -> Option | None:
    """From the first clause that picks, since the others may speak of options to turn them down."""
    clauses = _CLAUSE_BREAK.split(choice)
    for at, clause in enumerate(clauses):
        is_aside = clauses[1:] and clause.lower() in (*_ORDINALS, "last")  # "First, fix the build"
        if is_aside or _DOUBT.search(clause) or (at and not _OBJECT.match(clause)):
            continue
        if picked := _picked(chosen_side(clause), menu, later, bare_label and not at):
            added = (each for each in clauses[at + 1 :] if _ADDS.match(each) or _is_bare_name(each, menu))
            wanted = [each for each in map(chosen_side, (clause, *added)) if not _DOUBT.search(each)]
            return picked if all(_mentioned(each, menu) <= {picked} for each in wanted) else None
    return None


def _is_bare_name(clause: str, menu: Menu) -> bool:
    return len(clause.split()) <= 3 and _only_names(clause, menu)


def _mentioned(text: str, menu: Menu) -> set[Option]:
    options = list(menu.options.values())
    found = re.findall(rf"(?i:{_NAMED_LABEL})|\b([A-H1-8])(?:{_ALONE}| as\b)", text)
    labelled = (menu.options.get((long or bare).upper()) for long, bare in found)
    named = [options[at] for at in options_named(text, [option.name for option in options])]
    for term in whole_terms(text) - everyday_terms():  # one telling word of a long name is enough here
        having = [option for option in options if term in whole_terms(option.name)]
        named += having if len(having) == 1 else []
    return {*filter(None, labelled), *named}


def _chooses(clause: str, menu: Menu) -> bool:
    """Not so "option A is too slow", nor "the queue one would take a week"."""
    is_remark = re.match(r"(?i)(?:but|those|these|they|there)\b", clause)
    if re.match(r"\W?\w[.):]", clause) or (_only_names(clause, menu) and not is_remark):
        return True
    verb = re.search(rf"{_CHOOSING}\b", clause, re.I)
    subject = clause[: verb.start()] if verb else ""
    return bool(verb) and not (_mentioned(subject, menu) or _THE_ONE.match(subject))


def _picked(choice: str, menu: Menu, later: bool, bare_label: bool) -> Option | None:
    if not _chooses(choice, menu):
        return None
    options = list(menu.options.values())
    start = "^|" * bare_label
    found = re.findall(rf"(?i){_NAMED_LABEL}|(?:{start}{_CHOOSING} )[(#]?([a-h1-8]){_ALONE}", choice)
    if labels := {(long or bare).upper() for long, bare in found}:
        chooses = not later or _OBJECT.search(choice) or len(choice.split()) <= 2
        return menu.options.get(labels.pop()) if len(labels) == 1 and chooses else None
    if place := _BY_PLACE.search(choice):
        places = dict(zip(_ORDINALS, options, strict=False)) | {"last": options[-1]}
        return None if later else places.get(place[1].lower())
    if frame := _THE_ONE.search(choice):
        return _described(frame["before"] or frame["after"], menu, by_detail=True)
    frame = _OBJECT.search(choice)
    said = frame["object"] or frame["subject"] if frame else choice
    if frame and (described := _described(said, menu, by_detail=bool(frame["plainly"]))):
        return described
    if later or not (frame or _only_names(choice, menu)):
        return None
    at = only_option_named(said, [option.name for option in options])
    return _described(said, menu, by_detail=False) if at is None else options[at]


def _only_names(clause: str, menu: Menu) -> bool:
    """Whether the clause has nothing but approval and words by which the options were offered."""
    offered = (f"{label} {each.name} {each.detail} {each.pros}" for label, each in menu.options.items())
    known = subject_terms(" ".join([_PICKING, *COMMON, *offered]))
    spellings = map(subject_terms, (clause, _plain_adjectives(clause)))
    return any(shared_terms(said, known) == said for said in spellings)


def _plain_adjectives(phrase: str) -> str:
    """The faster one is the one that was called fast."""
    return re.sub(r"(?<=[a-z]{4})(?:er|est)\b(?= (?:one|option|approach)\b|$)", "", phrase.lower())


def _described(phrase: str, menu: Menu, by_detail: bool) -> Option | None:
    """The one option that has a word of the phrase to itself, if the menu accounts for all its words."""
    idle, options = (
        subject_terms(" ".join([_PICKING, *COMMON])) - subject_terms("simple"),
        list(menu.options.values()),
    )
    names = [subject_terms(option.name) for option in options]
    texts = [subject_terms(f"{option.name} {option.detail} {option.pros}") for option in options]
    for said in dict.fromkeys(subject_terms(each) - idle for each in (phrase, _plain_adjectives(phrase))):
        for own in (names, texts) if by_detail else (names,):
            found = [shared_terms(said, each) for each in own]
            best = [at for at, each in enumerate(found) if each and len(each) == max(map(len, found))]
            if len(best) == 1 and shared_terms(said, texts[best[0]] | subject_terms(menu.topic)) == said:
                return options[best[0]]
    return None
