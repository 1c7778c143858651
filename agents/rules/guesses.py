"""Tells a debugging guess from a decision: a menu of possible causes, or a pick that did not help."""

import re

from historian.agents.rules import wording
from historian.protocols.text.words import sentences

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
    r"|\bsame (?:error|problem|failure|result|crash)|\bno (?:change|luck|improvement)\b|\bpersists\b",
    re.I,
)
_SYMPTOM = re.compile(
    r"\b(?:hang(?:s|ing)?|fail(?:s|ing|ed)|crash\w*|flaky|leak(?:s|ing)"
    r"|tim(?:es|ing) out|broken|bug|stuck|slow)\b",
    re.I,
)


def lists_causes(before: str, after: str) -> bool:
    """Whether the text above a menu, or the question at its end, shows it to be a list of suspects."""
    lead, end = sentences(before.strip())[-1], after[-300:]
    return bool(_CAUSES.search(lead) or _ASKS_WHERE_TO_LOOK.search(f"{lead}\n{end}"))


def disproves(said: str, request: str) -> bool:
    """Whether `said` reports that what was picked did not cure the trouble that `request` was about.

    That something still fails counts only if the request was about a failure, since new work often does.
    """
    debugging = bool(_SYMPTOM.search(request[:2000]))
    for sentence in sentences(said.replace("’", "'")):
        found = _DISPROVED.search(sentence) or (_PERSISTS.search(sentence) if debugging else None)
        if found and not wording.CONDITIONAL.search(sentence.lower(), 0, found.start()):
            return True
    return False
