"""One entry as a MADR record, with its metadata in the list that log4brains and MADR 2 tools read."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from historian.protocols.entry import NO_REASON, Entry, Link, Record
from historian.protocols.text.words import COMMON
from historian.verify.proof import Proof

_INLINE = re.compile(r"(?<!`)(`[^`\n]+`)(?!`)|([\\`*\[\]<{~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_]))")
_BLOCK = re.compile(r"^[ \t]*(?=\S)(?:(#|>|[-=+_](?=[-=+_ ]*$)|\|)|(?=(?:import|export) )(.))?", re.M)


def render(record: Record, proof: Proof | None, names: Mapping[str, str]) -> str:
    """`names` are the records' file names, by key."""
    entry = record.entry
    metadata = {
        "Status": _status(entry, names),
        "Date": entry.timestamp[:10] if re.match(r"\d{4}-\d\d-\d\d", entry.timestamp) else "",
        "Tags": ", ".join(entry.tags),
    }
    blocks = [
        f"# {_escape(entry.title)}".removesuffix("#") + "\\#" * entry.title.endswith("#"),
        "\n".join(f"- {name}: {value}" for name, value in metadata.items() if value),
        *(f"{heading}\n\n{text}" for heading, text in _sections(entry)),
        f"## Reconciliation\n\n{_reconciliation(proof)}",
        "## Links\n\n" + "\n".join(f"- {line}" for line in _links(record, names)),
    ]
    return "\n\n".join(blocks)


def _escape(words: str) -> str:
    """Escapes users' text so that it forms no heading, link or HTML. Lists and code spans are kept."""
    inline = _INLINE.sub(lambda found: found[1] or f"\\{found[2]}", words)
    # log4brains reads a record as MDX, where a line that starts with `import` is a program.
    return _BLOCK.sub(lambda m: f"\\{m[1]}" if m[1] else f"&#{ord(m[2])};" if m[2] else "", inline)


def _item(words: str) -> str:
    return f"- {_escape(' '.join(words.split()))}"


def _status(entry: Entry, names: Mapping[str, str]) -> str:
    if entry.replaced_by and entry.replaced_by.key in names:
        return f"superseded by {_link(entry.replaced_by, names)}"
    if entry.retired or entry.replaced_by or entry.status == "BACKTRACKED":
        return "deprecated"
    return {"REJECTED": "rejected", "EXPLORING": "proposed"}.get(entry.status, "accepted")


def _sections(entry: Entry) -> Iterator[tuple[str, str]]:
    context = _paragraphs(entry.question, entry.context)
    yield "## Context and Problem Statement", context or "No context was recorded."
    offered = [option.name for option in entry.options] or [entry.title]
    options = [*offered, *(each.name for each in entry.alternatives)]
    yield "## Considered Options", "\n".join(map(_item, options))
    yield "## Decision Outcome", _outcome(entry)
    yield "### Consequences", "\n".join(map(_item, _consequences(entry))) or "None were recorded."
    if lost := [
        f"### {_escape(each.name)}\n\n{_escape(each.reason) or NO_REASON}" for each in entry.alternatives
    ]:
        yield "## Pros and Cons of the Options", "\n\n".join(lost)
    if notes := [f"### {_escape(note.heading)}\n\n{_escape(note.text)}" for note in entry.notes if note.text]:
        yield "## More Information", "\n\n".join(notes)


def _outcome(entry: Entry) -> str:
    if entry.status == "EXPLORING":
        return _paragraphs("Nothing is decided yet.", entry.current_thinking)
    verdict = f'{"Rejected" if entry.status == "REJECTED" else "Chosen"} option: "{entry.title}"'
    why = f", because {_as_clause(entry.why)}" if entry.why else "." if entry.went_wrong else f". {NO_REASON}"
    ending = f"It was abandoned: {entry.went_wrong or NO_REASON}" if entry.status == "BACKTRACKED" else ""
    instead = entry.revised_approach and f"Instead: {entry.revised_approach}"
    return _paragraphs(verdict + why, "" if entry.decided == entry.title else entry.decided, ending, instead)


def _as_clause(sentence: str) -> str:
    first = sentence.split()[0]
    if first.lower() == "because":
        return sentence[len(first) :].lstrip()
    return sentence[0].lower() + sentence[1:] if first != "I" and first.lower() in COMMON else sentence


def _consequences(entry: Entry) -> Iterator[str]:
    yield from entry.constraints
    if entry.lessons:
        yield f"Lesson: {entry.lessons}"
    yield from (f"Still open: {question}" for question in entry.open_questions)


def _reconciliation(proof: Proof | None) -> str:
    """Cites only evidence from git, so that every clone writes the same file. Sessions are local to one."""
    if not proof:
        return "Not checked against the code, as it is not in force."
    if proof.state == "deviation":
        return f"[DEVIATION] {_escape(proof.reason)}."
    if proof.state != "proven":
        return f"{proof.state.capitalize()}: {_escape(proof.reason)}."
    cited = "; ".join(each.text for each in proof.evidence if each.kind == "diff")
    return _paragraphs(f"Proven: {cited}.", proof.stale and f"Stale: {proof.stale}.")


def _links(record: Record, names: Mapping[str, str]) -> Iterator[str]:
    entry = record.entry
    if entry.replaces:
        yield f"Supersedes {_link(entry.replaces, names)}"
    if entry.replaced_by:
        yield f"Superseded by {_link(entry.replaced_by, names)}"
    yield f"Entry {entry.id} in Historian's log: `historian show {entry.id}`"


def _link(link: Link, names: Mapping[str, str]) -> str:
    name = names.get(link.key)
    return f"[{_escape(name.removesuffix('.md'))}]({quote(name)})" if name else _escape(link.id)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(map(_escape, filter(None, texts)))
