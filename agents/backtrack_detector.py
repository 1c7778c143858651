"""The backtrack detector nominates a turn in which someone retreats: undoes or replaces what was tried."""

import re
from collections.abc import Callable, Mapping, Sequence

from historian.agents.rules import undoing, wording
from historian.agents.rules.sentences import (
    TERSE,
    Clues,
    Sentence,
    Speech,
    probability,
    quotes,
    read_speech,
    saying,
)
from historian.protocols.proposal import Nomination
from historian.protocols.turns import Turn

# Fitted by `python -m benchmarks.detection --fit`, with routine turns read too (benchmarks/README.md).
WEIGHTS = {
    "bias": -4.2,
    "user_retreats": 1.1,
    "agent_retreats": 1.4,
    "new_way_midway": 0.6,
    "own_work_removed": 0.8,
    "retreat_accepted": 0.6,
    "undo_mentioned": 1.2,
    "user_takes_back": 0.6,
    "opens_with_removal": 1.0,
    "many_edits": 0.9,
    "user_objects": 0.7,
    "agent_concedes": 0.4,
    "removal": 1.0,
    "git_restores": 0.6,
    "work_undone": 0.6,
}
THRESHOLD = 0.3
OUTRIGHT = ("agent_retreats", "user_retreats")
_LOOK_BACK = 12  # sentences
_OFFER = 3  # sentences at the end of a message


def detect(turn: Turn, weights: Mapping[str, float] = WEIGHTS) -> Nomination | None:
    """A retreat that someone states outright is strong. Other clues can only add up to a weak nomination."""
    found = clues(turn)
    score, strong = probability(found, weights), any(found[name] for name in OUTRIGHT)
    shown = quotes(*found.values())
    # These cases are backtracks by definition, but too rare in the data for a weight to be learnt.
    objected = found["user_takes_back"] or found["user_objects"]
    plain = found["retreat_accepted"] or (objected and found["work_undone"])
    if not (shown and (strong or plain or score >= THRESHOLD)):
        return None
    files = turn.edited
    return Nomination(kind="backtrack", score=score, strong=strong, quotes=shown, files=files)


def clues(turn: Turn) -> Clues:
    """Every clue to a backtrack. Those whose sentences make the best quotes come first."""
    speech = read_speech(turn)
    acted = speech.acted
    only_looked = bool(turn.calls) and not acted
    firm = [sentence for sentence in speech.agent if sentence.is_firm]
    midway = [sentence for sentence in firm if 0 < sentence.edits_before < speech.edits]
    not_experiments = [s for s in (*speech.typed, *firm) if not wording.EXPERIMENT.search(s.words)]
    objects = saying(wording.OBJECTS, speech.typed[:3]) or saying(wording.FAILS, speech.typed[:3])
    return {
        "user_retreats": _user_retreats(speech, only_looked),
        "agent_retreats": _agent_retreats(speech, only_looked),
        "new_way_midway": [
            s for s in saying(wording.NEW_WAY, midway) if not wording.INVESTIGATES.search(s.words)
        ],
        "own_work_removed": acted
        and [s for s in saying(wording.OWN_WORK, [*speech.typed, *firm]) if _removes(s)],
        "retreat_accepted": acted and [s for s in speech.accepted[-_OFFER:] if _offers_retreat(s)],
        "undo_mentioned": acted and saying(wording.UNDO, not_experiments),
        "user_takes_back": acted
        and [s for s in speech.typed if s.requests(wording.REMOVE) or wording.UNWANTED.search(s.words)],
        "opens_with_removal": acted and [s for s in speech.opening if s.is_firm and _removes(s)],
        "many_edits": speech.has_many_edits,
        "user_objects": acted and objects,
        "agent_concedes": acted and bool(saying(wording.CONCEDES, speech.agent[:3])),
        "removal": acted and [s for s in firm if s.does(wording.REMOVE)],
        "git_restores": undoing.restores_with_git(turn),
        "work_undone": bool(undoing.undone(turn)),
    }


def _user_retreats(speech: Speech, only_looked: bool) -> list[Sentence]:
    undo = (wording.UNDO,) if only_looked else (wording.UNDO, wording.RETURNS)
    move_on = wording.UNDO, wording.RETURNS, wording.SWITCH, wording.USES_INSTEAD, wording.GIVES_UP
    after_failure = _after_failure(speech.typed, wording.FAILS, lambda s: any(map(s.requests, move_on)))
    return after_failure + [s for s in speech.typed if any(map(s.requests, undo))]


def _agent_retreats(speech: Speech, only_looked: bool) -> list[Sentence]:
    """`only_looked`: tools ran but changed nothing, so a "switch" is usually to another way of searching."""
    # A list item without "I" or "we" may be a proposed step rather than something done.
    prose = [s for s in speech.agent if not s.listed or wording.FIRST_PERSON.search(s.words)]
    tidies_up = bool(saying(wording.FIRST_PERSON, saying(wording.EXPERIMENT, prose)))
    undo = () if tidies_up else (wording.UNDO,) if only_looked else (wording.UNDO, wording.RETURNS)

    def does(sentence: Sentence, *verbs: re.Pattern[str]) -> bool:
        return any(sentence.does(verb, at_work=speech.acted) for verb in verbs)

    def moves_on(sentence: Sentence) -> bool:
        if does(sentence, *undo, wording.GIVES_UP) or (not only_looked and does(sentence, wording.SWITCH)):
            return True
        # Before anything is built, "another way" is how agents get round a tool that failed them.
        has_built = sentence.edits_before > 0 or not speech.edits
        verbs = (wording.SWITCH, *((wording.USES_INSTEAD, wording.TAKES_NEW_WAY) if has_built else ()))
        plan = wording.FAILS.split(sentence.words)[-1]
        return does(sentence, *verbs) and not wording.INVESTIGATES.search(plan)

    swaps = [s for s in prose if does(s, wording.GIVES_UP) and does(s, wording.SWITCH, wording.USES_INSTEAD)]
    undoes = _explained([s for s in prose if does(s, *undo)], prose)
    return _after_failure(prose, wording.UNFIT if only_looked else wording.FAILS, moves_on) + swaps + undoes


def _explained(undoes: Sequence[Sentence], prose: Sequence[Sentence]) -> list[Sentence]:
    """The first undoing, with the last doubt that was voiced before it."""
    if not undoes:
        return []
    undo = undoes[0]
    before = prose[: prose.index(undo)][-_LOOK_BACK:]
    doubt = [s for s in before if wording.DOUBTS.match(s.words) or wording.FAILS.search(s.words)][-1:]
    return [*doubt, undo] if len(undo.text) < TERSE else [undo, *doubt]


def _after_failure(
    sentences: Sequence[Sentence], fails: re.Pattern[str], moves_on: Callable[[Sentence], bool]
) -> list[Sentence]:
    """Where something is said to fail and, there or within two sentences, the speaker moves on."""
    for position, sentence in enumerate(sentences):
        failure = fails.search(sentence.words)
        if failure and not wording.CONDITIONAL.search(sentence.words, 0, failure.start()):
            for move in filter(moves_on, sentences[position : position + 3]):
                return [move, sentence] if len(sentence.text) < TERSE else [sentence, move]
    return []


def _removes(sentence: Sentence) -> bool:
    return sentence.mentions(wording.REMOVE, wording.UNDO)


def _offers_retreat(sentence: Sentence) -> bool:
    verbs = wording.UNDO, wording.RETURNS, wording.GIVES_UP
    return not sentence.listed and any(sentence.names(verb) for verb in verbs)
