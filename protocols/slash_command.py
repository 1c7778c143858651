"""`/historian`: the command that clients are given, and what a prompt asks of it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Literal, get_args

from historian.protocols.entry import ID_PATTERN

# In the order in which one line of a prompt wins over another.
Request = Literal["pause", "resume", "doubtful_resume", "dismiss", "retry", "why", "review", "correction"]

DESCRIPTION = "Review Historian's pending decisions, ask why, or go off the record"
FOR_THE_AGENT: dict[Request, str] = {
    "review": "call `search_decisions` with no query, show each pending entry and draft in one line with its"
    " reason, and ask whether they are right. Apply each answer, worded for teammates, with"
    " `correct_decision`.",
    "why": "call `search_decisions`, and answer with the decision, its reason, what lost and the commit.",
    "correction": "take it as a correction, or an open question's answer, and apply it with"
    " `correct_decision`. If it is neither,"
    " say that the commands are `review`, `why`, `dismiss`, `retry`, `pause` and `resume`.",
}

_EXPANDED = re.compile(r"\s*The user ran `(/historian.*?)`\.\n", re.DOTALL)
# It begins a line or a sentence, and is no path such as /historian/cli.py.
_COMMAND = re.compile(
    r"(?:^(?P<lead>[^\w\n/]{0,40})|[.,;:!?] {1,4}|\b(?:please|ok|okay|now) )"
    r"/(?P<name>h[a-z]{6,15})(?![\w/]|\.\w)(?=(?P<rest>.{0,200})(?P<next>\n.{0,200})?)",
    re.MULTILINE,
)
_NAME = "historian"
_POLITE = {"please", "pls", "thanks", "thank", "you", "now", "again", "recording", "ok", "okay"}
_OFF = ("off", "stop", "mute", "suspend", "disable", "private", "dont", "do not", "no")
_OFF_THE_RECORD = re.compile(r"\b(?:off (?:the )?record|(?:stop|dont|do not|no) (?:record|logg?)(?:ing)?)\b")
_RESUME = ("resume", "unpause")
_ON = ("on", "start", "continue", "unmute", "enable", "record")
_OPENING_WORDS = 4


def prompt(arguments: str) -> str:
    """`arguments` is the client's placeholder for what follows the command."""
    return f"""\
The user ran `/historian {arguments}`.

- With no arguments, or `review` or `summary`: {FOR_THE_AGENT["review"]}
- `why ...`: {FOR_THE_AGENT["why"]}
- `pause`, `resume`, `dismiss` or `retry`: Historian's hook says what it did. Pass that on in a few words.
- Anything else: {FOR_THE_AGENT["correction"]}
"""


def as_typed(text: str) -> str:
    """Some clients show hooks the command's prompt in place of the command."""
    expanded = _EXPANDED.match(text)
    return expanded[1].strip() if expanded else text


def request_in(text: str) -> Request | None:
    """A wrong pause costs some capture and a wrong resume leaks, so only a resume must be exact."""
    return min(_requests(text), key=get_args(Request).index, default=None)


def entry_named(text: str) -> str:
    """The id after `dismiss` or `retry`, if there is one."""
    found = re.search(rf"\b(?:dismiss|retry) +((?:global:)?{ID_PATTERN}(?:#\w+)?)", text, re.I)
    return found[1] if found else ""


def reason_given(text: str) -> str:
    """What follows `--why`, which unlike the rest of a prompt is written for the record."""
    return text.strip().partition("\n")[0].partition(" --why ")[2].strip().strip("\"'")


def _requests(text: str) -> Iterator[Request]:
    text = unicodedata.normalize("NFKC", text).strip().lower().replace("\r", "\n")
    for found in _COMMAND.finditer(text):
        name, rest = found["name"], found["rest"]
        if name.startswith(_NAME) and len(name) > len(_NAME) + 2:  # the space was left out
            name, rest = _NAME, name.removeprefix(_NAME) + rest
        if not _resembles(name, [_NAME], 0.85):
            continue
        request = _meaning(rest)
        if not rest.strip() and _meaning(found["next"] or "") == "pause":  # Enter for a space
            request = "pause"
        exact = found.start("name") == 1 and name == _NAME and not re.search("[?`]", rest)
        if request in ("dismiss", "retry") and not exact:  # these write, so a mention must not count
            request = "correction"
        if request == "pause" or found["lead"] is not None:
            yield "doubtful_resume" if request == "resume" and not exact else request


def _meaning(arguments: str) -> Request:
    words = re.findall(r"[^\W_]+", re.sub("['\u2019]", "", arguments))
    opening = words[:_OPENING_WORDS]
    bare = " ".join(word for word in words if word not in _POLITE)
    if opening[:1] == ["why"]:
        return "why"
    if bare in _RESUME:
        return "resume"
    if (
        any(word.startswith("paus") or sorted(word) == sorted("pause") for word in opening)
        or _OFF_THE_RECORD.search(" ".join(opening))
        or bare in _OFF
        or _resembles(bare, ["pause"])
    ):
        return "pause"
    if opening[:1] in (["dismiss"], ["retry"]):
        return "retry" if opening[0] == "retry" else "dismiss"
    if bare in _ON or any(_resembles(word, _RESUME) for word in opening[:2]):
        return "doubtful_resume"
    return "review" if not bare or _resembles(bare, ["review", "summary"]) else "correction"


def _resembles(word: str, names: Sequence[str], likeness: float = 0.75) -> bool:
    return bool(get_close_matches(word, names, 1, likeness))
