"""A slip in one entry's header or headings never changes its neighbour."""

import pytest

from historian.commits.snapshots import readable_entries
from historian.protocols.entry import Entry
from historian.protocols.errors import FormatError
from historian.protocols.log_format import render_log
from historian.protocols.log_parser import parse_log

ENTRIES = [
    Entry(id=f"{area}-001", title=f"Title of {area}", why=f"Reason of {area}", timestamp="2026-01-15 14:30")
    for area in ("DB", "AUTH", "UI")
]
LOG = render_log(ENTRIES)


def said(entries):
    return [(entry.key, entry.id, entry.title, entry.why, entry.notes) for entry in entries]


@pytest.mark.parametrize("slipped", ENTRIES, ids=lambda entry: entry.id)
@pytest.mark.parametrize(
    "tag",
    [
        "[Decision] ",
        "[DECISON] ",
        "DECISION] ",
        "[DECISION ",
        " [DECISION] ",
        "## [DECISION] ",
        "x[DECISION] ",
        "",
    ],
)
def test_a_mistyped_tag_is_read_as_meant(slipped, tag):
    log = parse_log(LOG.replace(f"[DECISION] {slipped.id}", f"{tag}{slipped.id}"))
    assert (log.preamble, said(log.entries)) == ("", said(ENTRIES))


@pytest.mark.parametrize("slipped", ENTRIES, ids=lambda entry: entry.id)
@pytest.mark.parametrize("header", ["", "oops\n", "[DECISON] {} - ACTIVE\n", "[decision] {}\n"])
def test_a_header_beyond_repair_is_named_and_costs_history_only_that_entry(slipped, header):
    text = LOG.replace(f"[DECISION] {slipped.id} | ACTIVE | 2026-01-15 14:30\n", header.format(slipped.id))
    with pytest.raises(FormatError, match=r"line \d+: expected `\[DECISION\]"):
        parse_log(text)
    assert readable_entries(text) == [entry for entry in ENTRIES if entry != slipped]


def test_entries_typed_without_boundaries_stay_apart():
    text = "[DECISION] A-1 | ACTIVE | 2026-01-15\nOne\nWhy: a\n\n"
    text += "[decison] B-1 | active | 2026-01-15\nTwo\nWhy: b\n"
    assert [(entry.title, entry.why) for entry in parse_log(text).entries] == [("One", "a"), ("Two", "b")]


@pytest.mark.parametrize(("old", "new"), [("### Record", "### Recrod"), ("### Decided", "### decided:")])
def test_a_slip_in_a_heading_costs_nothing(old, new):
    assert said(parse_log(LOG.replace(old, new, 1)).entries) == said(ENTRIES)


@pytest.mark.parametrize(
    "line", ["AUTH-009 | ACTIVE | 2026-01-15", "[Decision] pending", "| DB-002 | ACTIVE | 2026-01-15 |"]
)
def test_text_that_looks_like_a_header_stays_text_also_after_an_edit(line):
    text = render_log([Entry(id="DB-001", title="Tables", context=f"See:\n{line}")]).replace("Tables", "Rows")
    (entry,) = parse_log(text).entries
    assert entry.context == f"See:\n{line}"
