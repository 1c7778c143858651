"""An import parses each document once, and what it remembers never hides an edit."""

from historian import documents
from historian.protocols.documents import reader

LOG = (
    "# Decisions\n\n## D1: Use Redis\nWhy: It is fast.\n\n## D2: Use SQLite\nWhy: One file.\nSupersedes: D1\n"
)


def test_a_document_is_parsed_once_and_again_when_it_changes(project, monkeypatch):
    parsed, read = [], reader.read_decisions
    monkeypatch.setattr(
        reader, "read_decisions", lambda text, *rest: parsed.append(text) or read(text, *rest)
    )
    ws, file, edited = project.workspace(), project.root / "old.md", LOG.replace("Redis", "Mongo")
    file.write_text(LOG)
    documents.import_documents(ws, file, dry_run=True)
    file.write_text(edited)
    documents.import_documents(ws, file, dry_run=True)
    old, new = documents.import_documents(ws, file)
    assert parsed == [LOG, edited]
    assert (old.title, old.replaced_by, new.replaces) == ("Use Mongo", new.link, old.link)
