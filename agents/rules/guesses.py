"""Tells a debugging guess from a decision: a menu of possible causes, or a pick that did not help."""

import re

from historian.agents.rules import wording
from historian.protocols.text.words import COMMON, sentences, subject_terms

_CAUSES = re.compile(
    r"\b(?:causes|culprits?|suspects|hypothes[ie]s|theories|explanations"
    r"|(?:possible|likely) (?:cause|reason)s?"
    r"|(?:could|might|may) be (?:caus\w+|happening|going on|wrong|due to|behind)"
    r"|(?:could|might|may) (?:cause|explain))\b",
    re.I,
)
_ASKS_WHERE_TO_LOOK = re.compile(
    r"\b(?:which|what|where)\b[^.?]*\b(?:(?:I|we|me to) (?:check|investigate|look|dig|rule out|debug|verify)"
    r"|(?:more|most) likely)\b[^.?]*\?",
    re.I,
)
_CAUSE = (
    r"(?:it|(?:the|our|your) (?:(?:root|real|actual) )?(?:cause|problem|issue|culprit|reason|bottleneck))"
)
_DISPROVED = re.compile(
    rf"(?:\bnot|n't) {_CAUSE}(?=\s*(?:$|[,.;:!—–-])| after all| here)"
    r"|\bred herring|\b(?:rules?|ruled) (?:that|it|this) out"
    r"|\b(?:did|does)(?: not|n't)"
    r" (?:help|(?:fix|solve|change) (?:it|that|anything|the (?:\w+ )?(?:problem|issue|bug)))\b"
    r"|\b(?:made|makes|had|has) no (?:difference|effect)\b|\bwrong guess|\bI was wrong about the cause",
    re.I,
)
_PERSISTS = re.compile(
    r"\bstill (?:\w+ )?(?:hang|fail|crash|tim(?:e|es|ing) out|happen|occur|broken|slow|leak|the same|there)"
    r"|\bsame (?:error|problem|issue|failure|result|crash|hang|timeout|\w+ as before)"
    r"|\bno (?:change|luck|improvement)\b|\bpersists\b",
    re.I,
)
_SYMPTOM = re.compile(
    r"\b(?:hang(?:s|ing)?|fail(?:s|ing|ed)|crash\w*|flaky|leak(?:s|ing)"
    r"|tim(?:es|ing) out|broken|bug|stuck|slow)\b",
    re.I,
)
_IS_NOT = re.compile(r"\b(?:it|the (?:cause|problem))(?:'s| is| was)(?: not|n't) the (?P<suspect>\w+)", re.I)
# Words that can stand before a verdict without saying what it is about.
_IDLE = (
    "again applied change checked deployed done fix hmm looks nope ran rebuilt reran restarted run"
    " sadly seems sorry test tested tried turns unfortunately"
)


def lists_causes(before: str, after: str) -> bool:
    """Whether the text above a menu, or the question at its end, shows it to be a list of suspects."""
    lead, end = sentences(before.strip())[-1], after[-300:]
    return bool(_CAUSES.search(lead) or _ASKS_WHERE_TO_LOOK.search(f"{lead}\n{end}"))


def reports_no_cure(said: str) -> bool:
    """A quick look, before the menus of earlier turns are read."""
    return any(pattern.search(said.replace("’", "'")) for pattern in (_DISPROVED, _PERSISTS, _IS_NOT))


def disproves(said: str, request: str, option: str) -> bool:
    """Whether `said` reports that `option` did not cure the trouble that `request` was about.

    That something still fails counts only if the request was about a failure, since new work often does.
    """
    debugging, own = bool(_SYMPTOM.search(request[:2000])), _subjects(option)
    asked, topic = _subjects(request[:2000]), frozenset[str]()
    for sentence in sentences(said.replace("’", "'")):
        cleared = _IS_NOT.search(sentence) if debugging else None
        named = cleared if cleared and _subjects(cleared["suspect"]) & own else None
        found = named or _DISPROVED.search(sentence) or (_PERSISTS.search(sentence) if debugging else None)
        # "That didn't help" is about whatever was spoken of last.
        topic = _subjects(sentence[: found.start() if found else None]) or topic
        is_about_it = named or topic & own or topic <= asked
        if found and is_about_it and not wording.CONDITIONAL.search(sentence.lower(), 0, found.start()):
            return True
    return False


def _subjects(text: str) -> frozenset[str]:
    return subject_terms(text) - subject_terms(" ".join([_IDLE, *COMMON]))
