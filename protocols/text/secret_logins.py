"""Passwords in the way one logs in to a database: a client's flags, and `user/password@host`.

Every repeat is possessive or bounded, which keeps the time linear in hostile text.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from historian.protocols.text.secret_context import PLACEHOLDER
from historian.protocols.text.secret_shapes import Span

_FLAG = re.compile(r"""-(?<![^\s"'`(]-)[-A-Za-z]""")
_VALUE = (
    r"""(?:(?P<quote>\\?["'])(?!(?P=quote))(?P<quoted>[^\n]{1,200}?)(?P=quote)"""
    r"""|(?P<bare>[^\s"'`\\-][^\s"'`]{0,200}+))"""
)
_SPACE = r"""(?:["'], ?(?=["'])|(?:[ \t]|\\\r?\n){1,40}+)"""  # also in a list of arguments
_LONGEST_COMMAND = 600

# Each client with its flag. To other programs the same letter is a port or a path.
_MYSQL = r"mysql[a-z_]{0,20}+|mariadb[a-z-]{0,20}+|mariabackup|xtrabackup"
_CLIENTS = {
    _MYSQL: "p",
    r"sqlcmd|bcp|[iot]sql|sqsh|mssql-cli|mosquitto_[ps]ub": "P",
    r"mongo(?:sh|dump|restore|export|import|stat|top|files)?|cqlsh|cypher-shell|beeline|hdbsql|isql-fb|influx"
    r"|mycli|mydumper|myloader|couchbase-cli|cb(?:q|import|export|backupmgr)|rabbitmqadmin"
    r"|(?:docker|podman|az|oc|helm registry) login": "p",
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": r"a\b",
    r"vsql|ldap(?:search|add|modify|delete|whoami)": r"w\b",
    r"influx": r"(?:t|-token)\b",
    r"nodetool": r"pw\b",
}
_LONG_FLAG = re.compile(
    r"""-(?<![^\s"'`(]-)(?:-?(?:[a-z]{1,20}+[.-]){0,3}pass(?:word|wd)|-(?:pass|pwd|requirepass|masterauth))"""
    rf"(?<!no-password)(?<!ask-password)(?P<space>=|{_SPACE}){_VALUE}"
)
# Between a client and a flag: arguments in quotes, the start of another command, and prose.
_QUOTED = re.compile(r"""(?<=[ =])(?:"[^"\n]*+"|'[^'\n]*+')""")
_NEXT_COMMAND = re.compile(
    r"(?<!\\)(?<!\\\r)\n|[;|] |&&|[a-z]\. [A-Z]"
    r"|(?<! -\w)[ `](?:mkdir|cp|ssh|scp|docker|podman|kubectl|git|psql|pg_\w+|grep|xargs|rsync|ls) "
)
_SENTENCE = re.compile(r"(?: [a-z]++,?){4}")
# What follows a flag when a sentence speaks of the flag, or when a port is published.
_NO_PASSWORD = re.compile(
    r"(?:flags?|options?|arguments?|switch|is|was|and|or|to|for|on|in|as|at|the|an?|with|without"
    r"|if|when|so|but|because|instead|which|that|from|prompts?|asks|takes|shows|puts|leaks|exposes|would|will"
    r"|can|does|has|password|PASSWORD|passwd|pass|pwd|(?:[\d.]++:){1,2}\d++(?:/tcp)?|\W++)"
)
_OTHER_FLAG = re.compile(r"(?i)-p(?:ort|rint0?|rune|erm|ath|retty|recision|assword)\b")

# user/password@host or user:password@host
_PAIR = re.compile(
    r"""(?<![\w@/.#$-])[A-Za-z][\w$#-]{0,60}+(?:\[\w{1,60}+\])?(?P<sign>[/:])"""
    r"""(?:\\?"(?P<quoted>[^"\n]{1,100}?)\\?"(?=@)|(?P<bare>[^\s/:"'`]{1,100})(?=@))"""
    r"""@(?P<host>[^\s"'`@]{1,200}+)"""
)
_ORACLE_CLIENT = r"sqlplus|sqlcl|sqlldr|expdp|impdp|dgmgrl|rman"
_ORACLE_WORD = r"(?:sql|exp|imp|conn|connect) "  # commands that are also everyday words
_ORACLE_CUES = (*_ORACLE_CLIENT.split("|"), "userid=", "sql ", "exp ", "imp ", "conn ", "connect ")
_AFTER_ORACLE_CLIENT = re.compile(
    rf"""(?:(?:{_ORACLE_CLIENT})(?:\.exe)?(?: +(?:-\w{{1,12}}+|target)){{0,4}} """
    rf"""|userid=|(?P<word>\b{_ORACLE_WORD})) *+"""
    r"""\\?["']{0,2}+[a-z][\w$#]{0,60}+/(?!or\b)"""
    r"""(?:\\?"(?P<quoted>[^"\n\\]{1,100}+)|(?P<bare>[^\s/"'`@]{1,100}+)(?!/))"""
)
_ORACLE = re.compile(rf"(?:{_ORACLE_CLIENT}|oracle|\btns|userid=|\b{_ORACLE_WORD}\W?$)")
# What follows the @: certainly a server, probably a database, or a version of a package.
_ADDRESS = re.compile(r"(?://|tcps?://|\(|(?!sha\d)[\w.-]+:\d{4,5}\b(?!\.\d)|(?:\d{1,3}\.){3}\d)")
_DATABASE_HOST = re.compile(
    r"(?:[a-z][\w-]*\.)+[a-z]{2,}/\w|(?:[a-z][\w-]*\.){2,}[a-z]{2}|\w*orcl|db|\w*db\d*\b|xe\b|localhost"
)
_REVISION = re.compile(
    r"v?\d|[\^~<>=*$]|[0-9a-f]{7,64}\b|sha\d+:"
    r"|(?:main|master|head|latest|next|stable|beta|canary|develop|release)\b"
)
_PRINCIPAL = re.compile(r"\w+/[a-z\d-]+(?:\.[a-z\d-]+)+@[A-Z.]{4}")  # Kerberos: service/host@REALM
_FILE_NAME = re.compile(r".*\.(?:sql|ctl|par|dmp|log|sh|rman|txt|py|[jt]sx?|java|go|md)")


def has_login_cue(lower: str) -> bool:
    """False if `passwords_in_logins` can find nothing, in this text or in any piece of it."""
    return "@" in lower or bool(_FLAG.search(lower)) or _names_oracle_client(lower)


def passwords_in_logins(text: str, lower: str) -> Iterator[Span]:
    if _FLAG.search(text):
        yield from _flags(text, lower)
    if "@" in text:
        yield from _pairs(text, lower)
    if _names_oracle_client(lower):
        yield from _oracle_arguments(text, lower)


def _names_oracle_client(lower: str) -> bool:
    return "/" in lower and any(map(lower.__contains__, _ORACLE_CUES))


def _oracle_arguments(text: str, lower: str) -> Iterator[Span]:
    """Here `user/password` needs no host."""
    for match in _AFTER_ORACLE_CLIENT.finditer(lower):
        for span in _value(text, match):
            if not _FILE_NAME.fullmatch(lower, *span) and (
                not match["word"] or _is_mixed(text[slice(*span)])
            ):
                yield span


def _flags(text: str, lower: str) -> Iterator[Span]:
    for match in _LONG_FLAG.finditer(lower):
        yield from _value(text, match)
    for names, letters in _CLIENTS.items():
        start_of_flag = rf"""-(?<![^\s"'`]-){letters}"""
        if not re.search(start_of_flag, text):  # much quicker than looking for the names
            continue
        flag = re.compile(f"{start_of_flag}(?P<space>=|{_SPACE})?{_VALUE}")
        mentions = re.finditer(rf"(?:{names})(?:\.exe)?(?=[\s\"'`])", lower)
        ends = [each.end() for each in mentions if not text[each.start() - 1 : each.start()].isalnum()]
        for start, following in pairwise([*ends, len(text)]):
            # A value may run on into the next mention of the client, but its flag comes before that.
            for match in flag.finditer(text, start, min(following + 200, start + _LONGEST_COMMAND)):
                between = _QUOTED.sub("''", text[start : match.start()])
                if match.start() >= following or _NEXT_COMMAND.search(between):
                    break
                # After `mysql -p` and a space comes a database's name, or a password by mistake.
                in_doubt = (names == _MYSQL and match["space"]) or _SENTENCE.search(between)
                if not _OTHER_FLAG.match(text, match.start()):
                    yield from (s for s in _value(text, match) if not in_doubt or _is_mixed(text[slice(*s)]))
                    break


def _pairs(text: str, lower: str) -> Iterator[Span]:
    """Packages, images and actions are written the same way: `actions/checkout@v4`."""
    for match in _PAIR.finditer(text):
        host = lower[slice(*match.span("host"))]
        before = lower[max(0, match.start() - 80) : match.start()].rpartition("\n")[2]
        is_mixed = _is_mixed(match["quoted"] or match["bare"])
        if match["sign"] == ":":  # a URL without its scheme
            is_host = _ADDRESS.match(host) or _DATABASE_HOST.match(host)
            is_login = is_mixed and bool(is_host) and not match[0].startswith("mailto:")
        elif _ADDRESS.match(host) or re.search(r"jdbc:oracle:\w+:$", before):
            is_login = True
        else:
            is_name = re.match(r"[a-z][\w.-]*+(?!/)", host)
            is_likely = _ORACLE.search(before) or _DATABASE_HOST.match(host) or (is_mixed and is_name)
            is_login = bool(is_likely) and not (_REVISION.match(host) or _PRINCIPAL.match(match[0]))
        if is_login:
            yield from _value(text, match)


def _value(text: str, match: re.Match[str]) -> Iterator[Span]:
    start, end = match.span("quoted" if match["quoted"] else "bare")
    value = text[start:end]
    if match["bare"] and text[end : end + 1] != "@":
        value = value.rstrip(".,;:)]\\")
    if value and not (PLACEHOLDER.match(value) or _NO_PASSWORD.fullmatch(value)):
        yield start, start + len(value)


def _is_mixed(word: str) -> bool:
    """Whether it looks like a password rather than a name: it has a symbol, or mixes letters and digits."""
    return len(word) >= 6 and bool(
        re.search(r"[!#$%^&*+?@]", word)
        or (re.search(r"\d", word) and re.search(r"[A-Z]", word) and re.search(r"[a-z]", word))
        or re.fullmatch(r"[a-z]+\d{3,}|(?:[a-z]+\d+){2,}[a-z]*", word)
    )
