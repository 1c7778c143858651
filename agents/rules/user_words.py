"""What the user said in chat, and whether someone else's sentence repeats it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from historian.protocols.text.words import chat_terms, subject_terms, word_sequence
from historian.protocols.turns import ToolCall, Turn

REMEMBERED = 40  # of a session's latest prompts
LONG_RUN = 6  # words in a row that two writers do not choose alike by chance
_SHORTEST_COPY = 3  # words
_ENDS = 3_000  # characters: the middle of a longer prompt is something pasted
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])|\n")
_PROPER_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]{2,}\b")


class UserWords:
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

    def echoed_by(self, sentence: str, subject: str = "") -> bool:
        """Whether it takes up a name, or two words of one sentence, beyond those of `subject`."""
        own = subject_terms(sentence) - subject_terms(subject) - chat_terms()
        shares = own & self._names or any(len(own & each) >= 2 for each in self._sentences)
        return bool(shares) or self.share_a_run(sentence, LONG_RUN)

    @cached_property
    def _running_text(self) -> str:
        return "\n".join(f" {' '.join(word_sequence(text))} " for text in self.texts)

    @cached_property
    def _typed(self) -> str:
        return "\n".join(t if len(t) <= 2 * _ENDS else f"{t[:_ENDS]}\n{t[-_ENDS:]}" for t in self.texts)

    @cached_property
    def _sentences(self) -> list[frozenset[str]]:
        return list(map(subject_terms, sentences(self._typed)))

    @cached_property
    def _names(self) -> frozenset[str]:
        return subject_terms(" ".join(_PROPER_NAME.findall(self._typed)))


def sentences(text: str) -> list[str]:
    return list(filter(None, map(str.strip, _SENTENCE_END.split(text))))


def said_in(turn: Turn) -> list[str]:
    return [turn.prompt, *(text for call in turn.calls for text in typed_into(call))]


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
