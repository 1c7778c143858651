"""How much a commit that passed the signals is worth a person's time."""

import re
from collections.abc import Collection

from historian.git.commits import Commit
from historian.mining import message
from historian.mining.dependencies import Turnover
from historian.mining.kinds import kind_of

_CHORE = -100.0  # below any other merit

_BOT = re.compile(r"\[bot\]|\b(?:dependabot|renovate|greenkeeper|pyup|snyk)\b|[ -]bot\b|^bot\b", re.I)
_BUMP = re.compile(
    r"(?:bump\w*|release[sd]?\b(?! \w+ \w+ \w+)|prepare\w* (?:for )?(?:release|v?\d)"
    r"|publish|(?:\S+[ @-])?v?\d+\.\d+\S*$"
    r"|(?:start |new )?version v?\d|use v\d|lock ?file|(?:up(?:date|grade)[sd]?|refresh|pin) (?:\S+ ){0,3}"
    r"(?:dep(?:endenc)?\w*|requirements|packages|lock\w*|versions?|to v?\d\S*)$)",
    re.I,
)
_MINOR_KIND = re.compile(
    r"\W*(?:docs?|tests?|style|ci|changelog|readme|examples?|bench\w*|fuzz\w*)\b[^:]{0,40}:", re.I
)
_FIX = re.compile(r"(?:^|: )(?:(?:bug ?)?fix|prevent|ensure|correct)|\bfix(?:e[sd])?:? #\d", re.I)
_TRIVIA = re.compile(
    r"\b(?:typos?|lint\w*|clippy|format(?:ting)?|whitespace|clean ?up|tidy|unused"
    r"|dead code|renam\w+|comments?"
    r"|docs?|docstrings?|documentation|readme|changelog|tests?|warnings?|wip|minor"
    r"|small|misc|various|some|stuff|old"
    r"|tweak\w*|polish|temporar\w+|for now|accidental\w*|mistake|imports|guides?"
    r"|initial commit|helpers?)\b",
    re.I,
)
_ONE_FOR_ANOTHER = re.compile(
    r"\b(?:replac\w+ .+ (?:with|by)|instead of|rather than|in favou?r of|swap\w* .+ (?:for|with)"
    r"|(?:switch|migrat|port)(?:e|es|ed|ing)? (?:.+ )?(?:to|from)|mov\w+ (?:to|off|away)|adopt\w*|chose)\b",
    re.I,
)
_TAKES_A_STAND = re.compile(
    r"^(?:drop|remov|deprecat|stop|rewrit|redesign|rework|overhaul|introduc|requir"
    r"|use |no longer|split|vendor)"
    r"|\b(?:by default|architecture|rewrite)\b",
    re.I,
)
_ROUTINE = re.compile(
    r"(?:add|new |allow|improv|updat|implement|support|expos|simplif|handl|extract|tweak|optimi[sz])", re.I
)
_WEIGHS = re.compile(
    r"\b(?:instead|rather than|in favou?r of|trade.?offs?|downsides?|alternative\w*|decided?|decision|chose"
    r"|previously|originally|used to|design|approach|considered|we (?:now|no longer)"
    r"|at the (?:cost|expense))\b",
    re.I,
)
_SETS_POLICY = re.compile(r"^deprecate |^(?:drop|remov)\w* .*\bsupport\b|\bby default\b", re.I)
_WAS_DUE = re.compile(r"^(?:drop|remov)\w* .*(?:deprecated|compat|leftover)", re.I)
_IDENTIFIER = re.compile(r"[a-z][A-Z][a-z]|[a-z]\.[A-Z]|\w\(")
_BREAKING = re.compile(r"^\S+!:|BREAKING[ -]CHANGE")


def merit_of(commit: Commit, signals: Collection[str], dependencies: Turnover) -> float:
    """What the author said counts for more than how much changed, since size is mostly churn."""
    kinds = {kind_of(file.path) for file in commit.changes}
    subject = commit.subject[:300]
    said = message.title_of(message.without_prefix(subject))
    if _is_upkeep(commit, said, kinds, dependencies):
        return _CHORE
    prose = message.paragraphs(commit.body) if commit.body else []
    body = " ".join(prose)
    gives_up = any(message.mentions(subject, name) for name in dependencies.lost[:50])
    size = sum(file.size for file in commit.changes if kind_of(file.path) == "source")
    swaps, takes_a_stand = _ONE_FOR_ANOTHER.search(said), _TAKES_A_STAND.search(said)
    clues = (
        (3.0, message.reason_in(subject, prose)),
        (2.5, swaps),
        (1.5, takes_a_stand),
        (1.5, _SETS_POLICY.search(said)),
        (-1.5, _WAS_DUE.search(said)),  # decided by an earlier commit
        # Careful authors explain their fixes and features too.
        (-1.5, not (swaps or takes_a_stand or gives_up or "revert" in signals)),
        (0.5, min(len({each.lower() for each in _WEIGHS.findall(body)}), 3)),
        (1.0, min(len(body) / 400, 1)),
        (1.0, _BREAKING.search(subject) or _BREAKING.search(body)),
        (1.5, gives_up),
        (1.0, gives_up and dependencies.needed),
        (1.0, swaps and dependencies.lost and not gives_up),
        # One function for another is mostly tidying.
        (-1.5, _IDENTIFIER.search(said) and not dependencies.lost),
        (1.0, "revert" in signals),
        (0.5, dependencies.gained and dependencies.lost),
        (0.5, "module-removed" in signals),
        (0.5, "new-directory" in signals or "import-pattern-change" in signals),
        (1.0, min(size / 200, 1)),
        (-1.5, size < 10 and not gives_up),
        (-3.0, _MINOR_KIND.match(subject) or (kinds and kinds <= {"prose", "test"})),
        (-1.5, _ROUTINE.match(said)),
        (-2.0, _FIX.search(subject)),
        (-2.5, _TRIVIA.search(said)),
        (-2.0, len(commit.parents) != 1),
    )
    return round(sum(w * (found if isinstance(found, int | float) else bool(found)) for w, found in clues), 2)


def is_chore(merit: float) -> bool:
    return merit <= _CHORE


def _is_upkeep(commit: Commit, said: str, kinds: Collection[str], dependencies: Turnover) -> bool:
    if _BOT.search(f"{commit.author} <{commit.email}>") or _BUMP.match(said):
        return True
    only_versions = not (dependencies.gained or dependencies.lost or commit.body)
    return bool(kinds) and all(kind == "lock" or (kind == "manifest" and only_versions) for kind in kinds)
