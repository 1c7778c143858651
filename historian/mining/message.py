"""What a commit's message says of a choice and its reason. Every excerpt is the author's own words."""

import re
from itertools import takewhile

from historian.protocols.model import shorten

_MAX_BODY = 6000  # characters
_MAX_REASON = 700
_OPENING_PARAGRAPHS = 4  # the reason is looked for only in these

_KINDS_OF_CHANGE = {"feat", "fix", "chore", "refactor", "perf", "style", "revert", "breaking", "wip", "all"}
_PREFIX = re.compile(r"(?:\[[^\]]{1,30}\] ?|[\w/.,*{}-]{1,30}(?:\([^)]{0,40}\))?!?: +)*")
_NOT_PROSE = re.compile(
    r"^ *```(?s:.*?)(?:```|\Z)|<!--(?s:.*?)-->|This reverts commit [0-9a-f]+(?:,\s+reversing\s.*)?\.?"
    r"|^\(cherry picked from .*|^-{3,}$|^(?: {4}|\t|#+ ).*"
    r"|^(?i:(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see(?: also)?|pr):? +(?:\S*#\d+|http\S+)[,.]? *)+$"
    r"|^\[\w+\]:? +http\S+$",
    re.M,
)
_BEFORE_CODE = re.compile(r":(?=\n+(?: {4}|\t| *```))")
_TRAILER = re.compile(r"^(?:[A-Za-z]+(?:-[A-Za-z]+)+|Decision): .*", re.M)
_CAUSE = re.compile(
    r"\b(?:because|since (?!\d|v\d|then)|so that|so (?:we|it|there|users?)|due to|in order to|reasons?"
    r"|motivat\w+|rationale|therefore|that way|this way|turn(?:s|ed) out|as (?:it"
    r"|they|this|we) (?!w(?:as|ere))"
    r"|to (?:avoid|prevent|reduce|allow|simplify|speed|keep|ensure)"
    r"|(?:this|it|which) (?:also |will |should |would )?(?:avoids?|prevents?|allows?"
    r"|lets?|makes?(?! up)|means"
    r"|enables?|permits?|reduces?|simplif\w+|saves?|gives?|improves?|eliminates?))\b",
    re.I,
)
_PRO_OR_CON = re.compile(
    r"\b(?:caus(?:e[sd]|ing)|br(?:eaks?(?! out| up)|oke|oken)|regress\w+"
    r"|unmaintained|obsolete|(?:is|are) deprecated"
    r"|too (?:\w+)|slow(?:er)?|faster|simpler|smaller|safer|easier|cheaper|overhead|unnecessary|bloat\w*"
    r"|problem\w*|confus\w+|error.prone|unreliable|flaky|insecure|unsafe|leak\w*|crash\w*|deadlock\w*|race"
    r"|end.of.life|EOL|(?:not|no longer|n't) (?:need(?:ed)?|worth|maintained|work"
    r"|scale|support|provide|handle))\b",
    re.I,
)
_ASIDE = re.compile(
    r"(?:note|also|as a bonus|additionally|while (?:at|here)|in addition|todo|this also)\b", re.I
)
_SUBJECT_REASON = re.compile(r"\b(?:because|since(?! v?\d)|due to|so that|to avoid|to prevent)\b.{6,}", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])")


def paragraphs(body: str) -> list[str]:
    """The body's prose, without trailers, references and code. Each item of a list is a paragraph."""
    marked = _BEFORE_CODE.sub(": […]", without_trailers(body[:_MAX_BODY]))
    pieces = re.split(r"\n\s*\n|(?:^|\n) {0,3}[*-] ", _NOT_PROSE.sub("", marked))
    return [line for piece in pieces if (line := " ".join(piece.split()))]


def without_trailers(body: str) -> str:
    return _TRAILER.sub("", body).strip()


def without_squashed(subject: str, body: str) -> str:
    """Drops the list of commits from a squash's body, but keeps the text of one with the same subject."""
    body = body.partition("Squashed commit of the following:")[0].strip()
    intro, *items = re.split(r"^\* ", body, flags=re.M)
    steps = [re.split(r"\n\s*\n|\Z", item, maxsplit=1) for item in items]
    own = [text for title, text in steps if _normalised(title) == _normalised(subject)]
    # A list that the author wrote is introduced by a colon, or has no blank lines between its items.
    spaced = len(items) > 1 and re.search(r"\n\s*\n\Z", items[0]) and not intro.rstrip().endswith(":")
    return "\n\n".join(filter(None, map(str.strip, [intro, *own]))) if own or spaced else body


def _normalised(subject: str) -> str:
    return " ".join(re.findall(r"\w+", title_of(subject.strip()).lower()))


def reason_in(subject: str, prose: list[str]) -> str:
    """The first passage that gives a reason; empty if none does. Later ones tend to be about side effects."""
    for position, paragraph in enumerate(prose[:_OPENING_PARAGRAPHS]):
        # A squashed commit repeats its subject and lists its steps. Neither is a reason.
        is_step = len(paragraph) < 100 and len(prose) > 2 and not _CAUSE.search(paragraph)
        if not (is_step or paragraph in subject or _ASIDE.match(paragraph)) and _explains(paragraph):
            return _passage(prose[position:])
    found = _SUBJECT_REASON.search(subject[:500])
    return title_of(found[0]) if found else ""


def _explains(text: str) -> bool:
    return bool(_CAUSE.search(text) or _PRO_OR_CON.search(text))


def _passage(prose: list[str]) -> str:
    """The first paragraph, and the next ones if the explanation continues, cut to whole sentences."""
    following = takewhile(lambda paragraph: not _ASIDE.match(paragraph), prose[1:])
    continues = prose[0].endswith(":") or any(map(_explains, prose[1:2]))
    sentences = _SENTENCE_END.split(" ".join([prose[0], *following]) if continues else prose[0])
    while len(" ".join(sentences)) > _MAX_REASON and sentences[1:]:
        sentences.pop(-1 if any(map(_explains, sentences[:2])) else 0)
    return shorten(" ".join(sentences), _MAX_REASON)


def title_of(subject: str) -> str:
    """The subject without the number of its pull request."""
    return re.sub(r"(?: ?\((?:\w+ )?#\d+\))+$", "", subject[:500]).rstrip(". ") or subject[:500]


def mentions(text: str, dependency: str) -> bool:
    name = re.escape(dependency.rpartition("/")[2])
    return bool(re.search(rf"(?<![\w-]){name}(?![\w-])", text, re.I))


def scope_of(subject: str) -> str:
    """The part of the project that `printer: ...` or `feat(auth): ...` names."""
    found = re.match(r"(?:\w+\(([\w/ -]+)\)!?|([\w/-]+)): ", subject)
    scope = (found[1] or found[2]).rpartition("/")[2] if found else ""
    return "" if scope.lower() in _KINDS_OF_CHANGE else scope


def without_prefix(subject: str) -> str:
    found = _PREFIX.match(subject)
    return subject[found.end() if found else 0 :]
