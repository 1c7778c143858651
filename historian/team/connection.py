"""One connection to the team store. The driver's messages can quote the URL, so none is passed on."""

import logging
import os
import re
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from historian.protocols.errors import HistorianError
from historian.team import address
from historian.team.membership import Unavailable

try:
    import psycopg
    from psycopg import sql
    from psycopg.conninfo import conninfo_to_dict, make_conninfo
except ImportError:
    raise HistorianError(
        "Syncing needs the `team` extra, which brings psycopg. "
        "Run `pip install '.[team]'` in a clone of Historian."
    ) from None

__all__ = ["Connection", "connected", "sql"]

ANSWER_SECONDS = 60.0

_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")  # weakest first
_RETYPE = "Give the URL again with `historian sync -`."
_REFUSALS = {
    "password|authentication|no such user|user not found|role .* does not exist|not permitted to log in": (
        f"The team store refused the login. {_RETYPE}"
    ),
    "database .* does not exist|no such database": f"The team store's database does not exist. {_RETYPE}",
    "does not support SSL": "The team store offers no TLS. To do without, end the URL with ?sslmode=disable.",
    "certificate": "The team store's TLS certificate could not be verified.",
    "pg_hba|permission denied for database": "The team store does not let this login in from this machine.",
    "invalid sslmode": "The TLS mode in the URL, PGSSLMODE or a service file is misspelt.",
    "service file|definition of service": "The PostgreSQL service file is unreadable or lacks that service.",
    "invalid .*value|invalid port": f"An option or the port in the URL is not valid. {_RETYPE}",
}
_OUTAGES = {
    "resolve|translate host": "its host name is not known",
    "unreachable|no route": "there is no route to it (without IPv6, use Supabase's pooler URL)",
    "timeout|timed out": "it did not answer in time",
    "too many|slots|max_client_conn": "it has too many connections",
    "starting up|shutting down|recovery": "it is restarting",
    "refused|no such file": "nothing is listening there",
}
# Classes of SQLSTATE: connection, rollback, resources, a lock not available, operator intervention.
_TEMPORARY = ("08", "40", "53", "55P03", "57")

logging.getLogger("psycopg").setLevel(logging.CRITICAL)  # its warnings name the host and the user


class Connection:
    """Holds no session state, so a pooler may give each transaction to another backend."""

    def __init__(self, driver: "psycopg.Connection[Any]") -> None:
        self.driver = driver

    def rows(self, query: str | sql.Composed, values: Sequence[Any] | None = None) -> list[Any]:
        # TCP cannot tell when a pooler or proxy stays connected and says nothing.
        watchdog = threading.Timer(ANSWER_SECONDS, self._disconnect)
        watchdog.daemon = True
        watchdog.start()
        try:
            cursor = self.driver.execute(query, values)
        finally:
            watchdog.cancel()
        return cursor.fetchall() if cursor.description else []

    def value(self, query: str, values: Sequence[Any] | None = None) -> Any:
        return self.rows(query, values)[0][0]

    def _disconnect(self) -> None:
        with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(self.driver.fileno())) as copy:
            copy.shutdown(socket.SHUT_RDWR)


@contextmanager
def connected(url: str) -> Iterator[Connection]:
    failure = None
    try:
        with _connect(url) as driver:
            yield Connection(driver)
    except psycopg.Error as error:
        failure = _interruption(error)
    if failure:  # raised outside `except`, so that no traceback shows the driver's error
        raise failure


def parameters(url: str) -> dict[str, Any]:
    given = conninfo_to_dict(url)
    defaults = {"connect_timeout": 10, "application_name": "historian", "client_encoding": "UTF8"}
    return {**defaults, **given, "sslmode": _ssl_mode(given)}


def _ssl_mode(given: dict[str, Any]) -> str:
    """The strictest TLS mode set anywhere, as a pasted URL often says `require`. Only `disable` opts out."""
    in_url = given.get("sslmode")
    if in_url == "disable":
        return "disable"
    found = _with_libpq_defaults(given | {"sslmode": None})
    least = "require" if address.is_remote(found.get("hostaddr") or found.get("host", "")) else "disable"
    asked = [in_url or least, found.get("sslmode", "prefer"), os.environ.get("PGSSLMODE")]
    if found.get("sslrootcert") == "system":
        asked.append("verify-full")  # anyone can get a public certificate, so the host name must match
    # A misspelt mode goes to libpq, which refuses it. It may have been meant as the strictest.
    return max(filter(None, asked), key=lambda mode: (*_SSL_MODES, mode).index(mode))


def _with_libpq_defaults(given: dict[str, Any]) -> dict[str, str]:
    """`given`, plus what service files and PG* variables add. libpq reports that only for a connection."""
    # An invalid `channel_binding` stops libpq after it has read its settings, and before it connects.
    unopened = psycopg.pq.PGconn.connect_start(make_conninfo(**given | {"channel_binding": "-"}).encode())
    try:
        return {each.keyword.decode(): os.fsdecode(each.val) for each in unopened.info if each.val}
    finally:
        unopened.finish()


def _connect(url: str) -> "psycopg.Connection[Any]":
    try:
        return psycopg.connect(autocommit=True, prepare_threshold=None, **parameters(url))
    except (psycopg.ProgrammingError, UnicodeError):
        failure = HistorianError(f"The URL is malformed or has an unknown option. Write {address.EXAMPLE}.")
    except psycopg.Error as error:
        failure = _refusal(str(error))
    raise failure


def _refusal(message: str) -> HistorianError:
    unquoted = re.sub(r'"[^"]*"|\'[^\']*\'', "_", message)  # a host's name must not match a cause

    def explained(causes: dict[str, str]) -> str:
        return next((text for words, text in causes.items() if re.search(words, unquoted, re.I)), "")

    if refusal := explained(_REFUSALS):
        return HistorianError(refusal)
    return Unavailable(f"The team store cannot be reached: {explained(_OUTAGES) or 'the connection failed'}.")


def _in_words(error: psycopg.Error) -> str:
    """The name of its kind, as in "disk full". The server's own message may quote an entry."""
    kind = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
    return f"{kind}, PostgreSQL error {error.sqlstate}"


def _interruption(error: psycopg.Error) -> HistorianError:
    state = error.sqlstate or ""
    cause = _in_words(error) if state else "the connection was lost"
    if not state or state.startswith(_TEMPORARY):
        return Unavailable(f"The sync was interrupted ({cause}). The next one carries on from there.")
    if state == "42501":
        return HistorianError(
            "This login lacks a privilege in the team store. The store's owner can make one that works "
            "with `historian sync --invite`."
        )
    return HistorianError(f"The team store refused a request ({cause}).")
