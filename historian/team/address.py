"""Reads a connection URL as people paste it. No message here repeats any part of one."""

import re
from urllib.parse import quote, unquote

from historian.protocols.errors import HistorianError

MAX_LENGTH = 4000
EXAMPLE = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"

# The password runs to the last @, unless what follows the colon is a port and the @ is in the query.
_URL = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?=.)(?:([^:/?]*)(?::(?!\d+/\w*\?\w+=)(.*))?@)?([^?]*)(?:\?(.*))?"
)
_ASSIGNMENT = re.compile(r"(?:export\s+)?\w+=(?=['\"]?postgres)")
# Options that Supabase and its integrations add for other drivers. libpq refuses them.
_IGNORED_OPTIONS = ("pgbouncer", "supa", "connection_limit", "pool_timeout", "schema")
_THIS_MACHINE = re.compile(r"|localhost|127\.\d+\.\d+\.\d+|::1|/.*")


def normalise(pasted: str) -> str:
    """The URL as libpq wants it."""
    text = _ASSIGNMENT.sub("", pasted[: MAX_LENGTH + 1].strip("\ufeff \t\r\n"), count=1).strip("'\"")
    parts = _URL.fullmatch(text) if len(pasted) <= MAX_LENGTH and text.isprintable() else None
    if not parts:
        raise HistorianError(f"That is not a PostgreSQL URL. One looks like {EXAMPLE}.")
    user, password, place, query = parts.groups(default="")
    if "YOUR-PASSWORD" in password:
        raise HistorianError("The URL still says [YOUR-PASSWORD]. Put the database's password in its place.")
    options = [each for each in query.split("&") if each and each.partition("=")[0] not in _IGNORED_OPTIONS]
    return _join(user, password, place, "&".join(options))


def for_login(url: str, current: str, login: str, password: str) -> str:
    """The same database's URL for another login. Supabase's pooler wants `LOGIN.PROJECT` as the user."""
    parts = _URL.fullmatch(url)
    assert parts
    user, _, place, query = parts.groups(default="")
    project = unquote(user).removeprefix(current) if unquote(user).startswith(f"{current}.") else ""
    # Other options may name the owner, or files on the owner's machine.
    kept = ("host", "port", "dbname", "options", "sslmode", "sslrootcert", "channel_binding")
    options = [each for each in query.split("&") if each.partition("=")[0] in kept]
    if not place.partition("/")[2] and "dbname=" not in query:
        place = f"{place.rstrip('/')}/{quote(current, safe='')}"  # libpq would take the new login's name
    return _join(login + project, password, place, "&".join(options))


def is_remote(hosts: str) -> bool:
    return not all(map(_THIS_MACHINE.fullmatch, hosts.split(",")))


def _join(user: str, password: str, place: str, query: str) -> str:
    login = _escaped(user) + (password and f":{_escaped(password)}")
    return f"postgresql://{login and f'{login}@'}{place}{query and f'?{query}'}"


def _escaped(text: str) -> str:
    """Percent-encodes `text`. Existing escapes are kept, unless a stray % shows that it has none."""
    return quote(text, safe="" if re.search("%(?![0-9A-Fa-f]{2})", text) else "%")
