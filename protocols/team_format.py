"""An entry as it goes to the team store, and as it is read back."""

import json
import re
from typing import Any, NamedTuple

from pydantic import ValidationError

from historian.protocols.entry import Entry

FORMAT = 1
MAX_BYTES = 32_768
MAX_NAME = 100  # characters in the name of a repository or an author
CODE_MARK = "[code left out]"

# Only these fields are sent, so a new field of entries is not shared by accident.
_TEXT_FIELDS = {
    *("title", "question", "context", "decided", "why", "alternatives", "open_questions", "notes"),
    *("went_wrong", "revised_approach", "lessons", "options", "current_thinking", "waiting_on"),
    *("tags", "files", "constraints"),
}
_METADATA = {
    *("id", "status", "type", "origin", "parent", "author"),
    *("confirmed", "retired", "replaces", "replaced_by"),
}
_REQUIRED = {"key", "revision", "revised", "timestamp"}
_FENCED = re.compile(r"(`{3,}+|~{3,}+).*?(?:\1[`~]*|\Z)", re.DOTALL)
# A quote from the conversation, as in `The request: “…”`. It may hold quotation marks itself.
_CITED = re.compile(r"[^\n.“]{0,40}: “(?:.*”|.*)", re.DOTALL)


class TeamRow(NamedTuple):
    """A row for the store. With no body it withdraws a revision; with no revision, it forgets the entry."""

    key: str
    revision: str = ""
    precedence: str = ""  # an entry's current revision is the greatest by (precedence, revision)
    author: str = ""
    commit: str | None = None
    body: str | None = None


def encode(entry: Entry) -> str:
    """The shared fields as JSON, without quotes or blocks of code, and with secrets redacted."""
    from historian.protocols.text.redaction import redact  # late, for start-up time

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: cleaned(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        return redact(_FENCED.sub(CODE_MARK, value))

    entry = entry.model_copy(update={"context": _CITED.sub("", entry.context).strip()})
    body = {
        "format": FORMAT,
        **entry.model_dump(mode="json", include=_METADATA, exclude_defaults=True),
        **entry.model_dump(mode="json", include=_REQUIRED),
        **cleaned(entry.model_dump(mode="json", include=_TEXT_FIELDS, exclude_defaults=True)),
    }
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


def decode(body: str) -> Entry | None:
    """None for what this release cannot read: a later format, or anything malformed or oversized."""
    try:
        fields = json.loads(body) if len(body) <= MAX_BYTES else None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT or not fields.keys() >= _REQUIRED:
            return None
        entry = Entry.model_validate(
            {name: fields[name] for name in fields.keys() & (_TEXT_FIELDS | _METADATA | _REQUIRED)}
        )
    except (ValueError, ValidationError, RecursionError):
        return None
    dated = entry.revised.tzinfo and 1900 < entry.revised.year < 9000
    return entry if dated and len(entry.id) <= 100 and not entry.id.startswith("global:") else None
