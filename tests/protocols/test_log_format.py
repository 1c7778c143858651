import pytest
from hypothesis import given
from hypothesis import strategies as st

from historian.protocols.entry import NO_REASON, STATUSES, Alternative, Entry, Link, Note, Option
from historian.protocols.errors import FormatError
from historian.protocols.log_format import BOUNDARY, render_entry, render_log
from historian.protocols.log_parser import parse_log
from historian.protocols.model import clean_line

LOOKALIKES = [
    *(
        BOUNDARY,
        "[DECISION] X-001 | ACTIVE | now",
        "### Decided",
        "### Record",
        "Record",
        "---",
        "\\",
        "|",
        ",",
    ),
    *("Waiting on: x", "Why: x", "Question: x", "Pros: x", "Cons: x", "~~[REJECTED] x~~", "**Option A: x**"),
    *(
        "- key: 1",
        "-->",
        "<!-- for Historian",
        " | check: 00000000",
        "<<<<<<< HEAD",
        "Decision: X-001",
        NO_REASON,
        "- ",
        "\n",
        "\n\n",
        " ",
    ),
]
texts = st.lists(st.sampled_from(LOOKALIKES) | st.text(max_size=5), max_size=5).map("".join)
names = texts.filter(clean_line)
few = {"max_size": 2}
entries = st.builds(
    Entry,
    id=st.just("AUTH-001"),
    status=st.sampled_from(STATUSES),
    title=names,
    **dict.fromkeys(["question", "context", "decided", "why", "went_wrong", "revised_approach"], texts),
    **dict.fromkeys(["lessons", "current_thinking", "waiting_on", "source", "session"], texts),
    **dict.fromkeys(["open_questions", "tags", "files", "constraints"], st.lists(texts, **few)),
    alternatives=st.lists(st.builds(Alternative, name=names, reason=texts), **few),
    options=st.lists(st.builds(Option, name=names, detail=texts, pros=texts, cons=texts), **few),
    notes=st.lists(st.builds(Note, heading=names, text=texts), **few),
    confidence=st.none() | st.floats(0, 1),
    confirmed=st.booleans(),
    retired=st.booleans(),
    replaced_by=st.none() | st.just(Link(id="AUTH-002", key="abc")),
)


def an_entry():
    return Entry(id="DB-001", title="Use SQLite", decided="One file.", why="No server.", author="agent")


@given(st.lists(entries, max_size=2))
def test_parse_after_render_gives_the_same_entries(written):
    assert parse_log(render_log(written)).entries == written


def test_the_specification_sample_has_three_entries(shared):
    text = (shared / "background/feature-request.txt").read_text()
    sample = text[text.index(BOUNDARY) : text.rindex(BOUNDARY) + len(BOUNDARY)]
    storage, rotation, queue = parse_log(sample).entries
    assert [(e.id, e.status) for e in (storage, rotation, queue)] == [
        ("AUTH-001", "ACTIVE"),
        ("AUTH-002", "BACKTRACKED"),
        ("DB-001", "EXPLORING"),
    ]
    assert [each.name for each in storage.alternatives] == ["httpOnly cookies", "localStorage"]
    assert rotation.reason.startswith("Race condition")
    assert len(queue.options) == 2
    assert queue.waiting_on == "User decision after pricing review"
    trimmed = "\n".join(line.rstrip() for line in sample.split("\n"))
    for entry in (storage, rotation, queue):
        assert render_entry(entry).partition("\n\n### Record")[0] in trimmed


def test_an_edit_is_a_revision_by_the_user():
    entry = an_entry()
    (edited,) = parse_log(render_log([entry]).replace("No server.", "No ops team.")).entries
    assert (edited.key, edited.parent, edited.author) == (entry.key, entry.revision, "user")
    assert edited.why == "No ops team."
    assert edited.order > entry.order


def test_windows_line_endings_and_a_byte_order_mark_are_no_edit():
    entry = an_entry()
    assert parse_log("\ufeff" + render_log([entry]).replace("\n", "\r\n")).entries == [entry]


def test_no_break_spaces_hide_no_heading_and_no_label():
    pasted = render_log([an_entry()]).replace("### ", "###\xa0").replace("Why: ", "Why:\xa0")
    (entry,) = parse_log(pasted).entries
    assert (entry.decided, entry.why) == ("One file.", "No server.")


def test_a_space_before_a_fields_colon_makes_no_second_field():
    entries = parse_log(render_log([an_entry()]).replace("by: agent", "by : user")).entries
    assert (entries[0].author, entries[0].extra) == ("user", ())
    assert parse_log(render_log(entries)).entries == entries


def test_text_outside_the_known_sections_is_kept():
    text = render_entry(an_entry()).replace("### Decided", "Ask ops.\n\n### Cost\nFree.\n\n### Decided")
    log = parse_log(f"Read me first.\n\n{text}")
    assert log.preamble == "Read me first."
    assert {note.heading: note.text for note in log.entries[0].notes} == {
        "Cost": "Free.",
        "Notes": "Ask ops.",
    }


def test_a_missing_reason_is_said_to_be_missing():
    assert f"Why: {NO_REASON}" in render_entry(Entry(id="DB-001", title="Use SQLite"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ACTIVE", "DONE", "line 2: the status 'DONE'"),
        ("DB-001 |", "DB-001", "line 2: expected"),
        ("format: 2", "format: 3", "upgrade Historian"),
        ("### Decided", "<<<<<<< HEAD\n### Decided", "line 6: an unresolved merge conflict"),
    ],
)
def test_a_broken_log_names_the_cause_and_the_line(old, new, message):
    with pytest.raises(FormatError, match=message):
        parse_log(render_log([an_entry()]).replace(old, new))


@pytest.mark.parametrize("remark", ["", "Tried on the admin pages."])
def test_a_reason_needs_no_heading(remark):
    text = f"[DECISION] UI-001 | ACTIVE | 2026-12-25 10:00\nUse htmx\n\n{remark}\nWhy: no build step\n"
    (entry,) = parse_log(text).entries
    assert (entry.why, "".join(note.text for note in entry.notes)) == ("no build step", remark)
    assert "\nWhy: no build step" in render_entry(entry)
