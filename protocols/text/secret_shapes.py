"""Secrets that can be told by their shape: vendors' tokens and private keys.

Every repeat is possessive or bounded, which keeps the time linear in hostile text.

After adding a kind of secret, here or in `secret_context`, have stored text cleaned again: raise the version
of `INDEX` in storage/schemas.py, `_CLEANED` in storage/ledger.py and `RULES` in mining/miner.py.
"""

import re
from collections.abc import Iterator
from functools import cache

Span = tuple[int, int]

# Formats that detect-secrets lacks, or has only in part.
_PREFIXED = re.compile(
    r"""(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-Ag|gsk_|xai-|pplx-|r8_
    |AIza|GOCSPX-|ya29\.|xox[a-z][-.]|xapp-|do[opr]_v1_|shp(?:at|ca|pa|ss)_|dckr_pat_|lin_api_|ntn_|hv[sb]\.
    |sb_secret_|sbp_|sntry[su]_|lsv2_|tskey-|glsa_|PMAK-|ATATT3|dp\.(?:pt|st)\.|pscale_(?:tkn|pw)_|nfp_
    |AGE-SECRET-KEY-1|dapi(?=[0-9a-f]{32}))(?P<body>[A-Za-z0-9_-]{16})""",
    re.VERBOSE,
)
_JWT = re.compile(r"eyJ[\w-]{8,}+(?P<signed>(?:\.[\w-]*+){1,3}\.[\w-]++)?", re.ASCII)
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,}+)"
)
_REST_OF_TOKEN = re.compile(r"(?:[\w-]|\.(?=[\w-]{16}))*+", re.ASCII)
# A token starts a word, or follows an escape such as \n, %3D or a terminal's colour code.
_STARTS_WORD = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[0-9\[]m)")

_KEY_EDGE = re.compile(r"(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{0,5}|Private-Lines: \d++")
# Lines of base64, which may be quoted, escaped, numbered or part of a diff, and may have been cut short.
_KEY_BODY = re.compile(
    r"(?:(?:\\++[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+"
    r"|\d{1,6}[\t→:]|[\s\"',+>#*-]){0,200}+"
    r"(?:[A-Za-z0-9+/=]|\\/){16,}+)++"
)
_KEY_TAIL = re.compile(r"(?s).{0,120}?END [A-Z0-9 ]{0,24}PRIVATE KEY")
_HEADLESS_KEY = re.compile(r"(?m)^(?:[A-Za-z0-9+/]{60,76}\r?\n)++(?P<last>[A-Za-z0-9+/=]*+\s*+-----END )?")

_CANDIDATE = re.compile(r"[\w+/=.:-]{20,400}", re.ASCII)
_TOKEN_CHARACTERS = bytes(ord("w" if re.match(rb"[\w+/=.:\\-]", bytes([n])) else " ") for n in range(256))
_RUN = re.compile(r"[A-Za-z0-9]{10,}")
_DIGEST = re.compile(r"[0-9a-f]++")
_JOINT = re.compile(r"[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z][0-9]")
_WORDS = re.compile(r"(?:[A-Z]{0,5}[a-z]{2,}+[0-9]{0,4}+[_-]?)++[A-Z]{0,5}")


def secrets_by_shape(text: str) -> Iterator[Span]:
    if b"w" * 16 not in text.encode("ascii", "replace").translate(_TOKEN_CHARACTERS):
        return  # ordinary prose has no word as long as a token
    yield from _prefixed(text)
    yield from (match.span() for match in _JWT.finditer(text) if match["signed"])
    yield from (match.span(1) for match in _WEBHOOK.finditer(text))
    if _mentions_private_key(text):
        yield from _private_keys(text)
    for candidate in _CANDIDATE.finditer(text):
        if _worth_checking(candidate[0]):
            yield from _known_to_library(text, *candidate.span())


def has_secret_shape(text: str) -> bool:
    """Quicker than `secrets_by_shape`: unless there is a private key, only long words are searched."""
    if not _mentions_private_key(text):
        text = " ".join([word for word in text.split() if len(word) >= 16])
    return any(secrets_by_shape(text))


def looks_random(word: str) -> bool:
    """Whether case and digits alternate more often than they do in a name."""
    return len(_JOINT.findall(word)) * 8 >= max(len(word), 16) and not _WORDS.fullmatch(word)


def _token_end(text: str, position: int) -> int:
    rest = _REST_OF_TOKEN.match(text, position)
    return rest.end() if rest else position


def _prefixed(text: str) -> Iterator[Span]:
    position = 0
    while match := _PREFIXED.search(text, position):
        position = match.start() + 1
        if _STARTS_WORD.match(text, match.start()):
            position = _token_end(text, match.end())
            body = text[match.start("body") : position]
            # Names such as npm_config_registry are short lower-case words, or the same in capitals.
            if not re.fullmatch(r"(?:(?:[a-z]{1,15}+|[A-Z]{1,15}+)[0-9]{0,2}+(?:[_.-]++|\Z))++", body):
                yield match.start(), position


def _mentions_private_key(text: str) -> bool:
    return "PRIVATE KEY" in text or "Private-Lines" in text


def _private_keys(text: str) -> Iterator[Span]:
    done = 0
    for edge in _KEY_EDGE.finditer(text):
        if edge[1] != "END" and edge.end() >= done and (body := _KEY_BODY.match(text, edge.end())):
            tail = _KEY_TAIL.match(text, body.end())
            done = body.end() + len(tail[0].rpartition("END")[0].rstrip("- ")) if tail else body.end()
            yield edge.end(), done
    for match in _HEADLESS_KEY.finditer(text):
        if match["last"]:
            yield match.start(), match.end() - len("-----END ")


def _worth_checking(word: str) -> bool:
    """Loading the library costs more than a whole `record`, so paths, names and hashes do not reach it."""
    runs = _RUN.findall(word)
    if any(re.search(r"[A-Z][A-Z0-9]{19}", run) for run in runs):
        return True
    return any(
        (len(run) == 32 and "-us" in word) if _DIGEST.fullmatch(run) else looks_random(run) for run in runs
    )


def _known_to_library(text: str, start: int, end: int) -> Iterator[Span]:
    word = text[start:end]
    for rule in library_rules():
        for match in rule.finditer(word):
            first = start + match.start() + (match[0][0] in "=:")
            if _STARTS_WORD.match(text, first) or text.endswith("/bot", 0, first):
                rest = _REST_OF_TOKEN.match(word, match.end())
                yield first, start + (rest or match).end()


@cache
def library_rules() -> list[re.Pattern[str]]:
    """Only the patterns of detect-secrets are used. Its scanner would call vendors to verify a find."""
    # Imported late for start-up time.
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    # Addresses are no secrets, and the other two match a header while leaving the secret itself.
    unwanted = {"IPPublicDetector", "JwtTokenDetector", "PrivateKeyDetector"}
    plugins: list[type] = list(get_mapping_from_secret_type_to_class().values())
    rules = (
        rule
        for plugin in plugins
        if plugin.__name__ not in unwanted
        for rule in getattr(plugin(), "denylist", ())
    )
    # Its case-insensitive rules look for a name beside the value, which `secret_context` does with more care.
    return [rule for rule in rules if not rule.flags & re.IGNORECASE]
