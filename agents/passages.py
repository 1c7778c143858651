"""A turn as a model judge sees it: labelled passages, in parts of bounded size."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from historian.agents.rules.subjects import is_rough
from historian.protocols.entry import Entry, header_time, is_after
from historian.protocols.model import shorten
from historian.protocols.text.shell import makes_commit
from historian.protocols.transcripts.claude_tools import SUBAGENT_TOOLS
from historian.protocols.turns import Choice, Message, ToolCall, Turn

MAX_PARTS = 8
MAX_KNOWN = 16
MAX_AREAS = 60
_PIECE = 3_000
_REMARK = 200
_ACTIONS = {"ran", "failed", "output", "edit", "tool"}
_OUR_TAGS = re.compile(
    r"<(?=/?(?:areas|known|earlier|previous|turn|user|agent|subagent|asked|plan|ran|failed|output|edit|tool)>)"
)


class Passage(NamedTuple):
    label: str
    text: str

    def __str__(self) -> str:
        return f"<{self.label}>{_OUR_TAGS.sub('‹', self.text)}</{self.label}>"


class Part(NamedTuple):
    """What one request shows of a turn."""

    previous: str
    opening: tuple[Passage, ...]  # the prompt, repeated in every part
    passages: tuple[Passage, ...]
    is_whole: bool = True
    earlier: tuple[Passage, ...] = ()  # what was said before `previous`
    session: str = ""
    turn: str = ""
    began: str = ""  # as an entry's header gives a time

    def halves(self) -> list["Part"]:
        middle = len(self.passages) // 2
        sides = self.passages[:middle], self.passages[middle:]
        return [self._replace(passages=side, is_whole=False) for side in sides] if middle else []


def split_turn(turn: Turn, size: int) -> list[Part]:
    """At most MAX_PARTS parts of about `size` characters. If too long, tool calls go, then the middle."""
    previous = _clip(turn.previous, size // 3)
    earlier = _earlier(turn, max(size // 4 - len(previous), size // 12))
    prompt = list(_pieces("user", turn.prompt))
    passages = prompt[1:] + [passage for step in turn.steps for passage in _step(step, turn)]
    if not prompt and not passages:
        return []
    room = size - len(previous) - _length(earlier) - _length(prompt[:1])
    if _length(passages) > room:
        passages = [_abridged(passage) for passage in passages]
    if _length(passages) > room * 3:
        passages = [passage for passage in passages if passage.label not in _ACTIONS]
    groups = _pack(passages, room)
    if len(groups) > MAX_PARTS:
        groups = groups[: MAX_PARTS // 2] + groups[-MAX_PARTS // 2 :]
    began = header_time(turn.started) if turn.started else ""
    shared = Part(previous, tuple(prompt[:1]), (), len(groups) == 1, earlier, turn.session, turn.id, began)
    return [shared._replace(passages=tuple(group)) for group in groups]


def _earlier(turn: Turn, room: int) -> tuple[Passage, ...]:
    """The latest messages that fit. A short remark between two tool calls is not worth its room."""
    kept: list[Passage] = []
    is_last = True  # of the agent's messages before the user spoke again
    for message in reversed(turn.before):
        matters = message.by_user or is_last or len(message.text) >= _REMARK
        if matters and message.text.strip() != turn.previous.strip() and room >= _REMARK:
            # The agent's own message may be a menu, of which no option may be cut.
            most = room if message.speaker == "agent" else min(room, _PIECE)
            kept.append(Passage(message.speaker, _clip(message.text, most)))
            room -= _length(kept[-1:])
        is_last = message.by_user
    return tuple(reversed(kept))


def render(part: Part, known: Sequence[Entry], areas: Sequence[str], found: Sequence[str] = ()) -> str:
    """The request's text. `found` are the titles found in the turn's earlier parts."""
    lines = []
    if areas:
        lines.append(str(Passage("areas", ", ".join(areas[:MAX_AREAS]))))
    if known:
        lines.append(str(Passage("known", "\n".join(_known(each, part) for each in known[:MAX_KNOWN]))))
    if part.earlier:
        lines += "<earlier>", *map(str, part.earlier), "</earlier>"
    if part.previous:
        lines.append(str(Passage("previous", part.previous)))
    lines += "<turn>", *map(str, part.opening + part.passages), "</turn>"
    if not part.is_whole:
        lines.append("This is one part of a long turn; each part repeats the start of the prompt.")
    if found:
        lines.append("Found in earlier parts. Give one again, under the same title, only to change it:")
        lines += (f"- {title}" for title in found)
    return "\n".join(lines)


def _known(entry: Entry, part: Part) -> str:
    options = "; ".join(option.name for option in entry.options)
    reason = entry.reason or ("" if entry.status == "EXPLORING" else "(no reason yet)")
    details = (entry.title, entry.question, entry.decided, options, reason, " ".join(entry.files))
    is_later = entry.session != part.session and is_after(entry.timestamp, part.began)
    status = entry.status + ", LATER" * is_later + ", ROUGH" * is_rough(entry, part.session, part.turn)
    return " | ".join([entry.id, status, *(shorten(detail, 160) for detail in details if detail)])


def _step(step: Message | ToolCall, turn: Turn) -> Iterator[Passage]:
    if isinstance(step, Message):
        yield from _pieces(step.speaker, step.text)
    elif step.name in SUBAGENT_TOOLS and step.ok:
        # The subagent's own transcript, if it was found, holds the report too.
        if not any(step.output[:_REMARK] in message for message in turn.messages):
            yield from _pieces("subagent", step.output)
    elif step.kind == "question":
        for choice in step.choices:
            yield from _pieces("asked", _asked(choice))
    elif step.kind == "plan":
        outcome = "The user approved this plan." if step.ok else "The user did not approve this plan."
        yield from _pieces("plan", f"{outcome}\n{step.after}\n{'' if step.ok else _clip(step.output, 600)}")
    elif step.kind == "edit":
        change = (
            f"{sign} {_clip(text, 300)}" for sign, text in (("-", step.before), ("+", step.after)) if text
        )
        yield Passage("edit" if step.ok else "failed", "\n".join([_clip(step.path, 300), *change]))
    elif step.kind == "shell":
        yield Passage(
            "ran" if step.ok else "failed", _clip(step.command, 2_000 if makes_commit(step.command) else 400)
        )
    elif step.kind == "other":
        yield Passage("tool" if step.ok else "failed", _clip(f"{step.name} {step.command or step.path}", 200))
    if isinstance(step, ToolCall) and step.kind in ("shell", "edit", "other"):
        wanted = step.kind == "shell" or not step.ok
        if wanted and step.output.strip():
            yield Passage("output", _clip(step.output, 200 if step.ok else 500))


def _asked(choice: Choice) -> str:
    options = (f"- {option.name}: {option.detail}" for option in choice.options)
    return "\n".join([choice.question, *options, f"The user answered: {choice.answer or '(nothing)'}"])


def _pieces(label: str, text: str) -> Iterator[Passage]:
    """Splits a long message into several passages, at line ends where it can."""
    text, start = text.strip(), 0
    while start < len(text):
        end = start + _PIECE
        if end < len(text):
            cuts = (text.rfind(gap, start + _PIECE // 2, end) + 1 for gap in ("\n", ". ", " "))
            end = next(filter(None, cuts), end)
        yield Passage(label, text[start:end].strip())
        start = end


def _abridged(passage: Passage) -> Passage:
    return passage._replace(text=_clip(passage.text, 160)) if passage.label in _ACTIONS else passage


def _clip(text: str, limit: int) -> str:
    text = text.strip()
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-(limit // 2) :]}"


def _length(passages: Sequence[Passage]) -> int:
    return sum(len(passage.text) + 2 * len(passage.label) + 6 for passage in passages)


def _pack(passages: Sequence[Passage], room: int) -> list[list[Passage]]:
    groups: list[list[Passage]] = [[]]
    used = 0
    for passage in passages:
        if groups[-1] and used + _length([passage]) > room:
            groups.append([])
            used = 0
        groups[-1].append(passage)
        used += _length([passage])
    return groups
