"""Keeps what the user said in chat out of entries, also when the agent or a judge repeats it.

A sentence from the agent's chat is dropped if it is personal or paraphrases the user. Text that was written
for the log may give the user's reason, so there only a word-for-word copy counts as repeating it.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from historian.agents.rules import wording
from historian.protocols.entry import Content, Option
from historian.protocols.model import shorten
from historian.protocols.text.words import chat_terms, subject_terms, word_sequence
from historian.protocols.turns import Message, ToolCall, Turn

REMEMBERED = 40  # how many of a session's latest prompts are compared
LONG_RUN = 6  # words in a row that two writers do not choose alike by chance
_SHORTEST_COPY = 3  # words
_READ_AT_EACH_END = 3_000  # characters: the middle of a longer prompt is something pasted
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])|\n")
_PROPER_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]{2,}\b")

C = TypeVar("C", bound=Content)

_PROSE = (
    *("question", "context", "decided", "why", "went_wrong", "revised_approach"),
    *("lessons", "current_thinking"),
)
_MAX_ACTION = 80  # characters
_PERSONAL = re.compile(
    r"\b(?:he|she|him|his|her|boss\w*|colleagues?|co-?workers?|teammates?|staffing|headcount|c[eft]o"
    r"|(?:my|your|our|their|the|a) manager|lay-?offs?|laid off|let go|(?:being|getting) fired|sacked"
    r"|resign\w*|quitting|redundancies|downsiz\w+|reorg|salar(?:y|ies)|(?:on|sick|parental) leave"
    r"|confidential(?! client)|between us|off the record|unannounced|nda|lawsuit|the merger)\b",
    re.I,
)
_ADDRESSES_USER = re.compile(
    r"\b(?:your\w*|(?:as|since|because|given|like|what) you"
    r"|you(?:'ve| have| just)? (?:said|say|mention\w*|noted|told|described|wrote))\b",
    re.I,
)
_ASIDE = re.compile(
    r"\s*(?:[,;:](?=\s)|[—–]|(?<=\s)[(-]"
    r"|\b(?:because|since|so|as|given|until|before|after|while|now that|when|once|if|who)\s)",
    re.I,
)
_ASKS = re.compile(r"(?:which|what|where|how|should|shall|do|does|is|are)\b", re.I)
_ACTION_VERBS = (
    *(wording.CHOOSES, wording.UNDO, wording.RETURNS, wording.SWITCH, wording.REMOVE, wording.USES_INSTEAD),
    re.compile(r"\buse\b|^(?:adopt|store|keep)\b"),
)


class UserWords:
    """What the user typed, and whether someone else's text repeats it."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = [text for text in texts if text]

    def holds(self, text: str) -> bool:
        return self.share_a_run(text, len(word_sequence(text)))

    def copied_by(self, sentence: str) -> bool:
        """Whether the sentence, or a long stretch of it, is the user's word for word."""
        return self.share_a_run(sentence, max(min(len(word_sequence(sentence)), LONG_RUN), _SHORTEST_COPY))

    def share_a_run(self, text: str, length: int) -> bool:
        said = word_sequence(text)
        runs = (" ".join(said[start : start + length]) for start in range(len(said) - length + 1))
        return any(f" {run} " in self._running_text for run in runs)

    def paraphrased_by(self, sentence: str, subject: str = "") -> bool:
        """Whether it has a name from the user, or two words of one of their sentences, besides `subject`."""
        own = subject_terms(sentence) - subject_terms(subject) - chat_terms()
        shares = own & self._names or any(len(own & each) >= 2 for each in self._sentences)
        return bool(shares) or self.share_a_run(sentence, LONG_RUN)

    @cached_property
    def _running_text(self) -> str:
        return "\n".join(f" {' '.join(word_sequence(text))} " for text in self.texts)

    @cached_property
    def _typed(self) -> str:
        return "\n".join(
            t if len(t) <= 2 * _READ_AT_EACH_END else f"{t[:_READ_AT_EACH_END]}\n{t[-_READ_AT_EACH_END:]}"
            for t in self.texts
        )

    @cached_property
    def _sentences(self) -> list[frozenset[str]]:
        return list(map(subject_terms, _sentences_of(self._typed)))

    @cached_property
    def _names(self) -> frozenset[str]:
        return subject_terms(" ".join(_PROPER_NAME.findall(self._typed)))


def _sentences_of(text: str) -> list[str]:
    """Also split at semicolons, so that a remark after one can be dropped by itself."""
    return list(filter(None, map(str.strip, _SENTENCE_END.split(text))))


def said_in(turn: Turn) -> list[str]:
    typed = (step.text for step in turn.steps if isinstance(step, Message) and step.by_user)
    return [turn.prompt, *typed, *(text for call in turn.calls for text in typed_into(call))]


def typed_into(call: ToolCall) -> Iterator[str]:
    """The user's own words in a tool's dialog: a typed answer, a note, or feedback on a plan."""
    if call.kind == "plan" and not call.ok:
        yield call.output
    if call.kind == "question":
        offered = [text for each in call.choices for text in (each.question, *(o.name for o in each.options))]
        for text in (call.output, *(each.answer for each in call.choices)):
            for agents_own in sorted(filter(None, offered), key=len, reverse=True):
                text = re.sub(rf"(?<!\w){re.escape(agents_own)}(?!\w)", "", text)
            yield text


def from_chat(text: str, user: UserWords, subject: str = "") -> str:
    """The sentences of the agent's chat that may be logged. Words of `subject` may be the user's too."""
    return _filtered(text, lambda each: not (_is_personal(each) or user.paraphrased_by(each, subject)))


def from_answer(text: str, user: UserWords) -> str:
    """The same for the agent's answer to Historian, which the user reads too."""
    return _filtered(text, lambda each: not (_is_personal(each) or user.copied_by(each)))


def from_judge(finding: C, user: UserWords) -> C:
    """The finding without the text that it copies from the user. This may leave its title empty."""

    def named(text: str) -> str:
        return name(text, user) if user.share_a_run(text, LONG_RUN) else text

    def own(text: str) -> str:
        return _filtered(text, lambda each: not user.copied_by(each))

    changes: dict[str, object] = {
        field: tuple(filter(None, map(own, getattr(finding, field))))
        for field in ("constraints", "tags", "open_questions", "asked_as")
    }
    notes = (each.model_copy(update={"text": own(each.text)}) for each in finding.notes)
    changes |= {"waiting_on": own(finding.waiting_on), "notes": tuple(each for each in notes if each.text)}
    return rewritten(finding, own, named).model_copy(update=changes)


def rewritten(content: C, prose: Callable[[str], str], named: Callable[[str], str]) -> C:
    """A copy with `prose` applied to its texts and `named` to its names. Nameless options are dropped."""
    changes = {
        "title": named(content.title),
        "options": tuple(filter(None, (_option(each, prose, named) for each in content.options))),
        "alternatives": tuple(
            each.model_copy(update={"name": kept, "reason": prose(each.reason)})
            for each in content.alternatives
            if (kept := named(each.name))
        ),
    }
    return content.model_copy(update=changes | {field: prose(getattr(content, field)) for field in _PROSE})


def offered(options: Sequence[Option], user: UserWords) -> dict[Option, Option]:
    """Maps each option of a menu to its filtered form. One whose name may not be logged is left out."""
    subject = " ".join(name(option.name, user) for option in options)
    cleaned = (
        _option(option, lambda text: from_chat(text, user, subject), lambda text: name(text, user))
        for option in options
    )
    return {option: kept for option, kept in zip(options, cleaned, strict=True) if kept}


def name(text: str, user: UserWords) -> str:
    """A title or an option's name, without any private remark after it. Empty if it is private itself."""
    head = _ASIDE.split(text, maxsplit=1)[0]
    aside = text[len(head) :]
    if _PERSONAL.search(head) or (user.share_a_run(head, LONG_RUN) and _action_start(head) != 0):
        return ""
    return text if from_chat(aside, user, head) == aside else head


def question(text: str, user: UserWords, subject: str) -> str:
    """The agent's question. If it paraphrases the user, as questions do, only the clause that asks."""
    if from_chat(text, user, subject) == text:
        return text
    clauses = (clause.strip(" ?") for each in _sentences_of(text) for clause in _ASIDE.split(each))
    asking = next(filter(_ASKS.match, clauses), "")
    return _capitalised(f"{asking}?") if asking and from_answer(asking, user) else ""


def act(sentence: str) -> str:
    """The few words of a sentence that say what is chosen or undone, without reasons or people."""
    start = _action_start(sentence)
    clause = "" if start is None else _ASIDE.split(sentence[start:], maxsplit=1)[0]
    return "" if _PERSONAL.search(clause) else _capitalised(shorten(clause, _MAX_ACTION))


def _action_start(text: str) -> int | None:
    return min(
        (found.start() for verb in _ACTION_VERBS if (found := verb.search(text.lower()))), default=None
    )


def _option(option: Option, prose: Callable[[str], str], named: Callable[[str], str]) -> Option | None:
    kept = named(option.name)
    sides = {field: prose(getattr(option, field)) for field in ("detail", "pros", "cons")}
    return Option(name=kept, **sides) if kept else None


def _is_personal(sentence: str) -> bool:
    return bool(_PERSONAL.search(sentence) or _ADDRESSES_USER.search(sentence))


def _filtered(text: str, may_stay: Callable[[str], bool]) -> str:
    whole = _sentences_of(text)
    kept = list(filter(may_stay, whole))
    return text if kept == whole else " ".join(kept)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
