"""Named clues, each with the sentences that show it, and their weighing."""

import math
from collections.abc import Mapping, Sequence

from historian.agents.rules import wording
from historian.agents.rules.sentences import Sentence

MAX_QUOTES = 4

# A clue that lies in acts rather than in words is just True or False.
Clues = Mapping[str, Sequence[Sentence] | bool]


def probability(clues: Clues, weights: Mapping[str, float]) -> float:
    total = weights["bias"] + sum(weights[name] for name, shown in clues.items() if shown)
    return 1 / (1 + math.exp(-total))


def quotes(*groups: Sequence[Sentence] | bool) -> tuple[str, ...]:
    """Up to two sentences from each group, in order. Those that name nothing are a last resort."""
    spoken = [group for group in groups if not isinstance(group, bool)]
    sentences = [sentence for group in spoken for sentence in group[:2]]
    telling = [sentence for sentence in sentences if not wording.NAMES_NOTHING.fullmatch(sentence.words)]
    return tuple(dict.fromkeys(sentence.text for sentence in telling or sentences))[:MAX_QUOTES]
