"""Secrets that are recognised by the text around them: assignments, URLs, headers and command lines.

Every repeat is possessive or bounded, which keeps the time linear in hostile text.
"""

import re
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase

from historian.protocols.text.secret_shapes import Span, looks_random

# Patterns without IGNORECASE are several times faster. `str.lower` may change a text's length.
_LOWER = bytes.maketrans(ascii_uppercase.encode(), ascii_lowercase.encode())

_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)?|pwd|pw(?<=[_-]pw)|secret(?:_key_base)?|token|key(?:-data)?|credentials?"
    r"|auth|signature|sig)"
    r"(?:_(?:[0-9]{1,2}|prod|production|dev|staging|test|live|old|new|value))?(?![a-z0-9])"
)
_PASSWORD_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)|[_.-]pass|(?:^|[_;])pwd|[_-]pw|secret|secret[_-]?key|key_base)"
    r"(?:_[a-z0-9]+)?$"
)
_KEY_NAME = re.compile(
    r"(?:(?:api|access|private|signing|encryption|master|account|license|auth|app|client|service|role"
    r"|subscription)[_ -]?key(?:-data)?|token|credentials?|auth|pass|pwd)(?:_[a-z0-9]+)?$"
)
_VALUE = (
    r"""(?:[bru]?(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,4096}+)(?P=quote)"""
    r"""|\\?["'`]?(?P<bare>(?:[^\s"'`\\&;,]|[&;,](?![\w-]{1,40}=|[\s&"']|$))++))"""
)
_ASSIGNED = re.compile(
    r"""(?:\\?["'`]|\*\*)?\]?(?:: ?(?:str|string|&str)(?= ?=))?"""
    r"(?P<sign>[ \t\xa0]{0,40}+(?::=|=>|=(?!=)|:(?![:/])(?:\*\*)?)[ \t\xa0]{0,40}+"
    r"| {1,40}+\| {1,40}+(?=\S{1,200}+ {1,40}+\|)"  # a table's next cell
    r"""|(?<=["']), ?(?=["'])|>(?=[^<\s]{1,200}</)|\s{1,40}+value: | (?:is|was|to):? | )""" + _VALUE,
    re.IGNORECASE,
)
_LOCATED = [
    # The name and the password may hold an @, so the password runs to the last one before the host.
    # In `ssh://git@host:owner/name@tag` the colon starts a path.
    (
        "://",
        re.compile(r"://(?!git@)[^\s/:\"']{0,200}+:(?!\d{1,5}[/?#,])((?:(?!://)[^\s\"'`]){1,300})(?<!/)@"),
    ),
    ("@tcp(", re.compile(r":([^\s:\"']{1,100})@tcp\(")),
    ("curl", re.compile(r" (?:-u ?|--user[ =])[\"']?[^\s:\"']{1,100}+:([^\s\"']++)")),
    ("sshpass", re.compile(r"sshpass -p ?[\"']?([^\s\"']++)")),
    (
        "auth",
        re.compile(r"""(?:auth ?= ?|basic_?auth)\(["'][^"'\n]{1,100}+["'], ?["']([^"'\n]{1,200}+)["']\)"""),
    ),
    (" /p ", re.compile(r"(?:sqlcmd|bcp|osql)[^\n]{0,200}? /p \"?([^\s\"'`]++)")),
    ("sqlpackage", re.compile(r" /[st]p:\"?([^\s\"'`]++)")),
    ("etcdctl", re.compile(r" --user[ =][\"']?[^\s:\"']{1,100}+:([^\s\"']++)")),
    ("identified ", re.compile(r"identified (?:with \w{1,40}+ )?by '([^'\n]{1,200}+)'")),
    ("identified by", re.compile(r"(?:create|alter) user \S{1,100}+ identified by \"?([^\s'\";`]{1,200}+)")),
    ("connect to", re.compile(r"connect to \w{1,60}+ user \w{1,60}+ using ['\"]?([^\s'\";`]{1,200}+)")),
    (".logon ", re.compile(r"\.logon [\w.-]{1,200}+/\w{1,60}+, ?([^\s;`]{1,200}+)")),
    (":5432:", re.compile(r":5432:[a-z_*][\w-]{0,60}+:[\w*.@-]{1,60}+:([^\s\"'`]{1,200}+)")),  # .pgpass
    ("digest ", re.compile(r"\bresponse=\\?\"?([0-9a-f]{32,128}+)")),
    ("aws4-hmac", re.compile(r"\bsignature=([0-9a-f]{64})")),
    ("cookie: ", re.compile(r"cookie: ([\w.-]{1,60}+=[^\s;\"']++(?:; [\w.-]{1,60}+=[^\s;\"']++)*+)")),
]
_HEADER = re.compile(
    r"(?:(?P<header>authorization[\\\"'\]]{0,3}+ ?[:=,] ?[\\\"'`]{0,2}+)"
    r"(?P<scheme>(?:bearer|basic|token|bot|apikey|api-key|key|negotiate) )?|bearer )"
    r"(?P<value>[\w.~+/=:|-]{6,}+)"
)
_URL_TOKEN = re.compile(r"://([\w-]{20,}+)(?::|:x-oauth-basic)?@")
_NAME_STARTS = ("pass", "pw", "secret", "token", "key", "credential", "auth", "sig")  # those of _NAME
_CUES = ("bearer ", *(cue for cue, _ in _LOCATED))

PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Z_]+[A-Z0-9_]*$|\$[a-z_:]+$|[{<]|%[s(vq]|%\w+%|#\{|\[?REDACTED|\*\*\*|\*+$|\.\.\.|…"
    r"|~?/[a-z]+/|\./|(?i:x{3,}$|your[_ -])"
)
_NAMES_A_SECRET = re.compile(r"(?i)[a-z_. -]*(?:pass|pwd|secret|token|key|credential|auth)[a-z_. -]*")
_CODE = re.compile(r"[&*!@]?[A-Za-z_][\w]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:[(\[<].*|[!?)\]}:.]*)")
_IDENTIFIER = re.compile(r"[A-Za-z_-]+(?:\.[A-Za-z_-]+)*[.:)\]}]*")
_NOT_A_VALUE = re.compile(
    r"(?i)(?:true|false|none|null|nil|undefined|yes|no|str|string|text|bytes|bool|boolean|int|number|any"
    r"|required|optional|inherit|read|write)\W*|\W+"
)


def lowered(text: str) -> str:
    return text.encode("ascii", "replace").translate(_LOWER).decode()


def has_context_cue(lower: str) -> bool:
    """False if `secrets_by_context` can find nothing, in this text or in any piece of it."""
    holds = lower.__contains__  # several times quicker than a pattern of the same words
    return any(map(holds, _CUES)) or (any(map(holds, _NAME_STARTS)) and _NAME.search(lower) is not None)


def secrets_by_context(text: str, lower: str) -> Iterator[Span]:
    yield from _assignments(text, lower)
    for cue, pattern in _LOCATED:
        if cue in lower:
            spans = (match.span(1) for match in pattern.finditer(lower))
            yield from (span for span in spans if not PLACEHOLDER.match(text[slice(*span)]))
    yield from (match.span(1) for match in _URL_TOKEN.finditer(text) if looks_random(match[1]))
    if "authorization" in lower or "bearer " in lower:
        for match in _HEADER.finditer(lower):
            value = text[slice(*match.span("value"))].rstrip(".:")
            certain = match["header"] and match["scheme"] and not _is_word(value)
            if certain or (len(value) >= 12 and _is_opaque(value)):
                yield match.start("value"), match.start("value") + len(value)


def _assignments(text: str, lower: str) -> Iterator[Span]:
    position = 0
    while name := _NAME.search(lower, position):
        position = name.end()
        # The window bounds the work on a value that turns out to be harmless.
        match = _ASSIGNED.match(text, position, position + 300)
        if match and _holds_secret(text, lower[max(0, name.start() - 20) : position], match):
            match = _ASSIGNED.match(text, position) or match
            start, position = match.span("quoted" if match["quoted"] else "bare")
            if match["sign"] == ">":
                position = text.index("</", start)
            yield start, start + len(_trimmed(text[start:position]) if match["bare"] else match["quoted"])


def _holds_secret(text: str, name: str, match: re.Match[str]) -> bool:
    value = match["quoted"] or _trimmed(match["bare"])
    sign = match["sign"].strip(" \t\xa0*")
    if sign == ">":
        value = value.partition("</")[0]
    if not value or PLACEHOLDER.match(value) or _NOT_A_VALUE.fullmatch(value):
        return False
    line = text[max(0, match.start() - 60) : match.start()].rpartition("\n")[2]
    is_flag = bool(re.search(r"(?:^|\s)--[\w-]+$", line))
    in_prose = (sign in ("", ",", "|") or sign.rstrip(":") in ("is", "was", "to")) and not is_flag
    if _PASSWORD_NAME.search(name):
        if in_prose:
            return _is_password_in_prose(name, value, match)
        return _is_password(text, line, value, match)
    if _KEY_NAME.search(name):
        if in_prose:
            return len(value) >= 20 and _is_opaque(value)
        if _is_variable(line, match) and len(value) >= 8 and not value.isdigit():
            return _is_password(text, line, value, match)
        is_numbered = re.fullmatch(r"(?=.*[A-Za-z])(?=.*\d{3})[\w-]+", value)
        return len(value) >= 8 and bool(is_numbered or _is_opaque(value))
    # Any key or signature: most are the names of things, and hexadecimal ones are hashes.
    if _is_variable(line, match) or re.search(r"[?&](?:key|sig|(?:x-\w+-)?signature)$", name):
        return len(value) >= 16 and _is_opaque(value)
    return name.endswith("key") and len(value) >= 24 and value.lower() != value and _is_opaque(value)


def _is_variable(line: str, match: re.Match[str]) -> bool:
    """An environment variable being set."""
    is_set = match["sign"] == "=" or (match["sign"] == ": " and "_" in line[-12:])
    return is_set and line[-3:].isupper()


def _is_password(text: str, line: str, value: str, match: re.Match[str]) -> bool:
    if match["quoted"] or match["sign"] == ">":
        is_label = value.lower() in line.lower() or value.isupper() or " " in value
        return not (is_label and _NAMES_A_SECRET.fullmatch(value))
    names_a_secret = _NAMES_A_SECRET.fullmatch(value)
    if match["sign"] == "=" and line[-3:].isupper():
        return not (_is_code(match["bare"]) and (names_a_secret or re.search(r"[(\[]", value)))
    if names_a_secret or _is_code(match["bare"]):
        return False
    if not _IDENTIFIER.fullmatch(value):
        return len(value) >= 4
    # A plain word: a value in a shell, a connection string or a configuration file, but not in code or prose.
    after = text[match.end() : match.end() + 2]
    if match["sign"] == "=":
        return not (match["bare"].endswith(")") or after.startswith(","))
    starts_line = re.fullmatch(r"[\s+-]*[\w.-]+", line)
    return bool(starts_line) and after[:1] in ("", "\n", "\r") and match["bare"] == value


def _is_password_in_prose(name: str, value: str, match: re.Match[str]) -> bool:
    if len(value) >= 16 and _is_opaque(value):
        return True
    if "pass" not in name[-10:] or _is_code(value) or _NAMES_A_SECRET.fullmatch(value):
        return False
    if match["quoted"]:
        return match["quote"] in ("'", '"') and "," not in match["sign"]
    has_digit_inside = re.fullmatch(r"(?=.*[A-Za-z])[^\s/-]*\d[^\s/-]*", value) is not None
    is_algorithm = re.match(r"(?i)argon2|pbkdf2|sha\d|base64|utf8|aes\d|oauth", value)
    return len(value) >= 6 and has_digit_inside and not is_algorithm


def _trimmed(bare: str) -> str:
    return bare.rstrip(".,:)]}")


def _is_code(value: str) -> bool:
    """A call, a subscript or an attribute."""
    head = re.split(r"[(\[<]", value)[0]
    is_compound = head != value or re.search(r"\.[A-Za-z_]|::|->", value)
    return bool(is_compound and _CODE.fullmatch(value) and not looks_random(head))


def _is_word(value: str) -> bool:
    """Prose about a header, or a stand-in such as ACCESS_TOKEN."""
    is_plain = len(value) < 16 and value.isalpha() and value[1:].islower()
    return is_plain or bool(re.fullmatch(r"[A-Z_]+|(?i:x+|your[\w-]*)", value))


def _is_opaque(value: str) -> bool:
    """Made by a generator, or at least not a name, a number, a path or a piece of code."""
    if not re.fullmatch(r"[\w.~+/=:|%!@#$^*-]+", value, re.ASCII) or _is_code(value) or "://" in value:
        return False
    pieces = re.split(r"[\W_]+", value)
    if looks_random(value) and max(map(len, pieces)) >= 8:
        return True
    return any(
        re.fullmatch(r"[a-z]{20,}|[A-Z]{20,}|\d{20,}|[A-Za-z]{3,}\d{4,}[A-Za-z]*", piece)
        or (len(piece) >= 8 and looks_random(piece))
        for piece in pieces
    )
