"""The sections that Historian adds to an entry beside the fixed ones. Each is a note with a known heading."""

from historian.protocols.entry import Content, Note

PRICE = "Price Accepted"
ANSWERED = "Answered Questions"
ABANDONED_PARTS = "Abandoned Parts"
STILL_IN_FORCE = "Still in Force"
# In an imported document that is in force only in part: its own words for that.
LIMITED_STATUS = "Status as Written"
# In an imported document that could not be read as a decision: why not, and all its text.
NOT_UNDERSTOOD = "Not Understood"
AS_WRITTEN = "As Written"


def note_text(content: Content, heading: str) -> str:
    return next((each.text for each in content.notes if each.heading == heading), "")


def is_understood(content: Content) -> bool:
    """False for such a document, until someone gives it a status."""
    return (
        content.origin != "document"
        or content.status != "EXPLORING"
        or not note_text(content, NOT_UNDERSTOOD)
    )


def with_note(notes: tuple[Note, ...], heading: str, text: str) -> tuple[Note, ...]:
    """Adds `text` as a line under the heading, unless it is there already."""
    known = next((each for each in notes if each.heading == heading), None)
    if not text or (known and text in known.text):
        return notes
    if not known:
        new = Note(heading=heading, text=text)
        return (new, *notes) if heading == PRICE else (*notes, new)
    longer = Note(heading=heading, text=f"{known.text}\n{text}")
    return tuple(longer if each is known else each for each in notes)
