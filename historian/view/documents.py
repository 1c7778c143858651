"""How an imported decision is shown: as its author wrote it, or else section by section."""

import posixpath
from contextlib import suppress
from urllib.parse import unquote

from historian.protocols.documents import front_matter
from historian.protocols.documents.labels import labelled
from historian.protocols.documents.markup import normalised
from historian.protocols.documents.outline import plain
from historian.protocols.entry import Entry
from historian.protocols.model import clean_text, decode_file
from historian.protocols.text.redaction import redact
from historian.search.document_files import MAX_BYTES
from historian.view import markdown
from historian.view.catalogue import Catalogue
from historian.view.rows import Json, Row

_MARKDOWN = ("", ".md", ".markdown")


def rendered(catalogue: Catalogue, row: Row, entry: Entry) -> Json:
    """`document` is a whole ADR. `markdown` pairs each of the entry's texts with its tree."""
    if entry.origin != "document":
        return {}
    if text := _own_file(catalogue, row, entry):
        return {"document": _document(catalogue, entry, text)}
    texts = [entry.context, entry.decided, entry.why, entry.went_wrong, entry.revised_approach, entry.lessons]
    texts += [entry.current_thinking, *(each.text for each in entry.notes)]
    texts += [each.reason for each in entry.alternatives]
    texts += [text for each in entry.options for text in (each.detail, each.pros, each.cons)]
    return {"markdown": [(text, markdown.tree(text)) for text in dict.fromkeys(texts) if text]}


def _own_file(catalogue: Catalogue, row: Row, entry: Entry) -> str:
    """The text, without secrets, of a Markdown file that holds this decision and no other. Else empty."""
    file = catalogue.workspace.repository.root / entry.source
    is_alone = entry.area == "ADR" and catalogue.documents().get(entry.source) == [row]
    with suppress(OSError):
        if is_alone and file.suffix.lower() in _MARKDOWN and not file.is_symlink():
            written = decode_file(file.read_bytes()) if file.stat().st_size <= MAX_BYTES else None
            text = catalogue.workspace.ledger.paths.clean(clean_text(normalised(written or "")))
            # Markup can hide a secret from redaction. The entry's own texts were redacted without it.
            return text if redact(unmarked := plain(text)) == unmarked else ""
    return ""


def _document(catalogue: Catalogue, entry: Entry, text: str) -> markdown.Tree:
    def entry_at(address: str) -> str:
        name = unquote(address.partition("#")[0])
        path = posixpath.normpath(posixpath.join(posixpath.dirname(entry.source), name))
        rows = catalogue.documents().get(path, [])
        return rows[0].ref if len(rows) == 1 else ""

    fields, body = front_matter.split(text)
    nodes = markdown.tree(body, entry_at)
    if nodes and nodes[0][0] == "h1":
        del nodes[0]  # the page has the title already
    # The other fields are for a site generator, such as `nav_order`.
    given = [
        ["li", {}, each.text] for each in fields if (field := labelled(each.text)) and field[0] and field[2]
    ]
    return [["ul", {}, *given], *nodes] if given else nodes
