"""A copy is one revision in one place: a commit, a message, a ledger or a document."""

import hashlib
import re
from collections.abc import Collection
from datetime import UTC
from functools import lru_cache
from typing import Literal, NamedTuple

from historian.git.local_paths import LocalPaths
from historian.protocols.entry import ID_PATTERN, NO_REASON, STATUSES, Entry, Note, Status
from historian.protocols.errors import FormatError
from historian.protocols.log_format import COMMENT_END, READABLE_FORMATS, RECORD_HEADING, render_entry
from historian.protocols.log_parser import Chunk, parse_entry
from historian.protocols.model import clean_line
from historian.protocols.notes import NOT_UNDERSTOOD, is_understood

Place = Literal["snapshot", "message", "ledger", "global", "external"]
State = Literal["pending", "committed", "dropped", "external", "global"]

UNCLEAR = "not understood"  # the mark of a document that could not be read as a decision

_RECORD = f"\n### {RECORD_HEADING}\n"
_HEAD = re.compile(
    rf"=+\n\[DECISION\] ({ID_PATTERN}) \| ({'|'.join(STATUSES)}) \| (\d{{4}}-\d\d-\d\d \d\d:\d\d)\n"
    r"([^\\\n].*)\n=+\n"
)
_CHAIN = re.compile(
    r"\n- key: (\w+) \| revision: (\w+)(?: \| parent: \w+)?"
    rf" \| revised: (\d{{4}}-[\d-]{{5}}T[\d:.]{{12}})Z \| format: (?:{'|'.join(READABLE_FORMATS)}) "
)
_PLAIN_CHAIN = re.compile(
    r"\n- key: [0-9a-f]{12} \| revision: [0-9a-f]{12}(?: \| parent: [0-9a-f]{12})? \| revised: [-\d:.T]{23}Z"
)
_DESCRIBES = re.compile(r"(?:\n-| \|) describes: (\w+)")
_RULER = re.compile(rf"\n={{8,}}(?=\n|\Z)|(?<=check: [0-9a-f]{{8}}) {COMMENT_END}")
_DATED = re.compile(r"\d{4}-\d\d-\d\d")
_HEADINGS = re.compile(
    r"\n(?:###.*|={8,}|~~\[REJECTED\]|\*\*Option \w+:|(?:Why|Question|Pros|Cons|Waiting on):)"
)
_LABELS = re.compile(r"(?:- |\| )(?:tags|files|constraint|asked as): ([^|\n]*)")


class Copy(NamedTuple):
    key: str
    revision: str
    revised: str  # UTC, in a form that sorts
    id: str
    status: Status
    title: str
    moment: str  # the header's time
    mark: str  # "retired", "superseded", UNCLEAR or nothing
    body: str  # the entry as JSON, or as the log holds it, which is parsed only when it is asked for
    describes: str
    owner_tree: str  # for a copy in the ledger, the work tree and branch that it belongs to
    owner_branch: str
    place: Place
    state: State
    commit: str | None


def from_entry(entry: Entry, place: Place, state: State, commit: str | None = None) -> Copy:
    revised = entry.revised.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="milliseconds")
    moment = entry.timestamp if _DATED.match(entry.timestamp) else revised
    moment = moment[:16].replace("T", " ")
    header = (entry.id, entry.status, entry.title, moment, mark_of(entry))
    body = (entry.model_dump_json(), entry.describes)
    return Copy(entry.key, entry.revision, revised, *header, *body, "", "", place, state, commit)


def from_chunk(chunk: Chunk, commit: str) -> Copy:
    """What Historian wrote needs only its first and last lines read. Anything else is parsed in full."""
    text = chunk.text
    head = _HEAD.match(text)
    chain = _CHAIN.match(text, text.rfind("\n- key: "))
    if not (head and chain and chunk.untouched) or NOT_UNDERSTOOD in text:
        return from_entry(parse_entry(chunk), "snapshot", "committed", commit)
    key, revision, revised = chain.groups()
    id_, status, moment, title = head.groups()
    record = text[text.rfind(_RECORD) :]
    replaced = "\n- replaced by: " in record or " | replaced by: " in record
    superseded = replaced and status != "BACKTRACKED"
    mark = "retired" if " | retired: yes" in record else "superseded" if superseded else ""
    title = title if title.isprintable() else clean_line(title)
    describes = found[1] if (found := _DESCRIBES.search(record)) else ""
    fields = (key, revision, revised, id_, status, title, moment, mark, text, describes)
    return Copy._make((*fields, "", "", "snapshot", "committed", commit))


def cleaned(copy: Copy, paths: LocalPaths) -> Copy:
    """Most entries are seen to be clean without being parsed."""
    from historian.protocols.text.redaction import is_plain  # slow to load, and only new commits need it

    if not copy.body.startswith("{"):
        # Its id (AUTH-001), its rulers, its `key:` line and its `-->` would make every entry look suspect.
        text = _RULER.sub("", _PLAIN_CHAIN.sub("", copy.body.partition(copy.id)[2]))
        # An escape can hide a secret from `is_plain`, and a source may be a path of any kind.
        needs_parsing = "\\" in text or "source: " in text or paths.appear_in(text)
        if not needs_parsing and is_plain(text):
            return copy
    entry = load(copy)
    clean = paths.clean_entry(entry)
    if clean is entry and entry.title == copy.title and entry.key == copy.key:
        return copy
    title, moment, body = clean_line(clean.title), paths.clean(copy.moment), clean.model_dump_json()
    return copy._replace(key=clean.key, revision=clean.revision, title=title, moment=moment, body=body)


def mark_of(entry: Entry) -> str:
    """Empty for an entry in force. A backtrack stays in force when something has taken its place."""
    superseded = entry.replaced_by and entry.status != "BACKTRACKED"
    doubt = "" if is_understood(entry) else UNCLEAR
    return "retired" if entry.retired else "superseded" if superseded else doubt


def digest(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode(errors="replace")).hexdigest()[:12]


def is_summary(entry: Entry) -> bool:
    """Whether this revision is known only from a commit message, which does not say who made it."""
    return entry.revision == digest(entry.key, entry.status, entry.reason)


@lru_cache(maxsize=128)
def load(copy: Copy) -> Entry:
    if copy.body.startswith("{"):
        return Entry.model_validate_json(copy.body)
    try:
        return parse_entry(Chunk(copy.body, 1))
    except FormatError as error:
        # Its checksum was right, so another release wrote it. Its text is still worth showing.
        return Entry(
            id=copy.id,
            status=copy.status,
            title=copy.title or copy.id,
            timestamp=copy.moment,
            key=copy.key,
            revision=copy.revision,
            notes=(Note(heading=f"Shown as written ({error.problem})", text=copy.body),),
        )


def prose(copy: Copy) -> str:
    """An entry's own words, without the headings and labels that all entries share."""
    text = render_entry(load(copy)) if copy.body.startswith("{") else copy.body
    start, end = text.find("\n=", text.find("[DECISION]")), text.rfind(_RECORD)
    body = _HEADINGS.sub("\n", text[start:end]).replace(NO_REASON, "")
    return " ".join([copy.id, body, *_LABELS.findall(text, end)])


def unique_name(id_: str, key: str, namesakes: Collection[str]) -> str:
    """What to type to mean this entry and no other."""
    return f"{id_}#{key[:6]}" if id_ in namesakes else id_
