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

# Listed, so that a field added to entries stays at home until someone decides otherwise.
_WORDS = {
    *("title", "question", "context", "decided", "why", "alternatives", "open_questions", "notes"),
    *("went_wrong", "revised_approach", "lessons", "options", "current_thinking", "waiting_on"),
    *("tags", "files", "constraints"),
}
_FACTS = {
    "id",
    "status",
    "type",
    "origin",
    "parent",
    "author",
    "confirmed",
    "retired",
    "replaces",
    "replaced_by",
}
_ALWAYS = {"key", "revision", "revised", "timestamp"}
_FENCED = re.compile(r"(`{3,}+|~{3,}+).*?(?:\1[`~]*|\Z)", re.DOTALL)
# How a context cites the conversation, as in `The request: “…”`. What is cited may hold quotation marks.
_CITED = re.compile(r"[^\n.“]{0,40}: “(?:.*”|.*)", re.DOTALL)


class TeamRow(NamedTuple):
    """A row for the store. With no body it withdraws a revision; with no revision, it forgets the entry."""

    key: str
    revision: str = ""
    precedence: str = ""  # of an entry's revisions, the greatest by this and then by `revision` is current
    author: str = ""
    commit: str | None = None
    body: str | None = None


def encode(entry: Entry) -> str:
    """The fields that may leave, without quotes or blocks of code, and with secrets redacted."""
    from historian.protocols.text.redaction import redact

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: cleaned(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        return redact(_FENCED.sub(CODE_MARK, value))

    entry = entry.model_copy(update={"context": _CITED.sub("", entry.context).strip()})
    body = {
        "format": FORMAT,
        **entry.model_dump(mode="json", include=_FACTS, exclude_defaults=True),
        **entry.model_dump(mode="json", include=_ALWAYS),
        **cleaned(entry.model_dump(mode="json", include=_WORDS, exclude_defaults=True)),
    }
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


def decode(body: str) -> Entry | None:
    """None for what this release cannot read: a later format, or anything malformed or oversized."""
    try:
        fields = json.loads(body) if len(body) <= MAX_BYTES else None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT or not fields.keys() >= _ALWAYS:
            return None
        entry = Entry.model_validate(
            {name: fields[name] for name in fields.keys() & (_WORDS | _FACTS | _ALWAYS)}
        )
    except (ValueError, ValidationError, RecursionError):
        return None
    dated = entry.revised.tzinfo and 1900 < entry.revised.year < 9000
    return entry if dated and len(entry.id) <= 100 and not entry.id.startswith("global:") else None
