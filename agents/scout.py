"""The scout reads a finished turn without a model, and nominates it if it may hold a decision."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from historian.agents.rules import undoing, wording
from historian.agents.rules.sentences import TERSE, Clues, Sentence, probability, quotes, read_speech, saying
from historian.protocols.proposal import Nomination
from historian.protocols.transcripts.prompts import typed_text
from historian.protocols.turns import Turn

# Fitted by `python -m benchmarks.detection --fit`, with routine turns read too (benchmarks/README.md).
WEIGHTS = {
    "bias": -4.3,
    "choice_stated": 0.8,
    "user_chooses": 0.3,
    "user_directs": 0.6,
    "agent_settles": 0.9,
    "opens_with_switch": 0.9,
    "plan_contrasts": 0.9,
    "agent_contrasts": 0.5,
    "advice_accepted": 0.8,
    "plan_decides": 0.8,
    "user_opines": 0.6,
    "change_reported": 1.0,
    "user_gives_reason": 0.6,
    "agent_praises": 0.4,
    "agent_gives_reason": 0.6,
    "user_objects": 0.1,
    "agent_concedes": 0.4,
    "design_words": 0.9,
    "plan_drawn": 0.9,
    "acted": 0.4,
    "many_edits": 0.8,
    "no_chore": 1.0,
    "closed": 0.4,
}
THRESHOLD = 0.25
OUTRIGHT = "choice_stated"

_BRIEF_REPLY = 400
_ROUTINE_PROMPT = re.compile(
    r"/[\w:-]{1,60}|(?:(?:now|and|it|this|the changes|thanks|thank you|commit|push|hi|hello)\b\W{0,3}){1,8}"
)


def is_empty(turn: Turn) -> bool:
    """Whether the turn plainly holds nothing, so that no model need read it."""
    if any(call.kind in ("question", "plan") or undoing.changes_files(call) for call in turn.calls):
        return False
    prompt = typed_text(turn.prompt)
    if prompt.startswith("/historian") or (prompt.startswith("/") and not turn.steps):
        return True  # a command to Historian, or to the client itself
    replies = [message for message in turn.messages if not message.startswith("Historian")]
    is_routine = not prompt or bool(_ROUTINE_PROMPT.fullmatch(prompt.lower()))
    return is_routine and sum(map(len, replies)) < _BRIEF_REPLY and not any(map(_may_choose, replies))


def nominate(turn: Turn, weights: Mapping[str, float] = WEIGHTS) -> Nomination | None:
    """Never `strong`: a question about a decision can wait for the next prompt."""
    found = clues(turn)
    score, shown = probability(found, weights), quotes(_plan_title(turn), *found.values())
    if not (shown and (found[OUTRIGHT] or score >= THRESHOLD)):
        return None
    if len(shown) == 1:  # the reply tends to name what the user only calls "that"
        reply = (s.text for s in read_speech(turn).opening if len(s.text) > TERSE and s.text not in shown)
        shown = (*shown, *islice(reply, 1))
    return Nomination(kind="decision", score=score, quotes=shown, files=turn.edited)


def clues(turn: Turn) -> Clues:
    """Every clue to a decision. Those whose sentences make the best quotes come first."""
    speech = read_speech(turn)
    acted, typed = speech.acted, speech.typed
    stated = [s for s in typed if acted or not s.asks]
    firm = [s for s in speech.agent if s.is_firm and not s.mentions(wording.ROUTINE_OBJECT, wording.PASSING)]
    # The middle of a long turn is debugging, where every one of these words turns up sooner or later.
    ends = {*speech.opening, *speech.closing}
    done = [s for s in firm if acted and s in ends]
    own = saying(wording.FIRST_PERSON, firm)
    if turn.calls and not acted:  # "I'll use the docs rather than my memory"
        own = saying(wording.SETTLED, own)
    replies = acted and not all(s.asks for s in typed) and any(s.asks for s in speech.previous[-3:])
    chooses = [s for s in stated if s.mentions(wording.CHOOSES, wording.CONTRASTS, wording.RULES_OUT)]
    return {
        OUTRIGHT: _explicit_choices(typed, wording.RULES_OUT) + _explicit_choices(own),
        "user_chooses": chooses,
        "user_directs": saying(wording.RESHAPES, saying(wording.DIRECTS, stated)),
        "agent_settles": saying(wording.SETTLED, firm) + [s for s in done if s.does(wording.SWITCH)],
        "opens_with_switch": saying(wording.SWITCH, [s for s in done if s in speech.opening]),
        "plan_contrasts": acted
        and [s for s in speech.pasted if s.mentions(wording.CONTRASTS, wording.SWITCH)],
        "agent_contrasts": saying(wording.CONTRASTS, done),
        "advice_accepted": saying(wording.WEIGHS, speech.accepted or (speech.previous if replies else ())),
        "plan_decides": [s for s in speech.user if s.listed and wording.DECISION_HEADING.match(s.words)],
        "user_opines": saying(wording.OPINES, stated),
        "change_reported": saying(wording.CHANGED, [s for s in done if s in speech.closing]),
        "user_gives_reason": saying(wording.REASON, stated),
        "agent_praises": saying(wording.PRAISES, done),
        "agent_gives_reason": bool(saying(wording.REASON, done)),
        "user_objects": acted and saying(wording.OBJECTS, typed[:3]),
        "agent_concedes": (acted or not speech.is_left_open)
        and bool(saying(wording.CONCEDES, speech.agent[:3])),
        "design_words": len(saying(wording.DESIGN, [*speech.user, *done])) > 1,
        "plan_drawn": any(call.kind == "plan" for call in turn.calls),
        "acted": acted,
        "many_edits": speech.has_many_edits,
        "no_chore": not saying(wording.CHORE, typed[:1]),
        "closed": not speech.is_left_open,
    }


def _plan_title(turn: Turn) -> list[Sentence]:
    """A pasted plan's heading names the work better than any line from its middle."""
    speech = read_speech(turn)
    return [s for s in speech.typed if s.listed] if speech.pasted else []


def _explicit_choices(sentences: Sequence[Sentence], *other_verbs: re.Pattern[str]) -> list[Sentence]:
    """Sentences that state a choice together with a reason or a rejected option."""
    return [
        sentence
        for sentence in sentences
        if not sentence.asks
        and sentence.mentions(wording.CHOOSES, *other_verbs)
        and sentence.mentions(wording.REASON, wording.LOSER)
        and not wording.PASSING.search(sentence.words)
    ]


def _may_choose(reply: str) -> bool:
    patterns = wording.CHOOSES, wording.CONTRASTS, wording.UNDO, wording.SWITCH, wording.FAILS, wording.REASON
    return any(pattern.search(reply.lower()) for pattern in patterns)
