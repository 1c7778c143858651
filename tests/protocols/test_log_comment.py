"""The comment that keeps keys and checksums out of the log's visible text."""

import re

import pytest
from markdown_it import MarkdownIt

from historian.git.local_paths import LocalPaths
from historian.protocols.entry import Entry, Link, new_token
from historian.protocols.log_format import render_log
from historian.protocols.log_parser import parse_log, split_log
from historian.search import copies

# As the first release wrote it.
FORMAT_1 = """\
================================================================================
[DECISION] AUTH-001 | BACKTRACKED | 2026-01-15 16:45
OAuth
================================================================================

### What Went Wrong
No deep links.

### Record
- replaced by: AUTH-002 (5d0e61c7b9a4)
- review: unreviewed | by: agent | origin: record | session: s1
- key: 3f9a1c2e77b0 | revision: 9c41d07e52aa \
| revised: 2026-01-15T16:45:00.000Z | format: 1 | check: 21a7fea8

================================================================================
"""


def linked():
    first = Entry(
        id="AUTH-002",
        title="Magic links",
        why="No redirect.",
        author="agent",
        session="0b9d2c1e-7a31-4c55-9d0e-5f6a7b8c9d0e",
        turn="a --> b",
        source="0b9d2c1e-7a31-4c55-9d0e-5f6a7b8c9d0e.jsonl",
        describes="35a780b1c2d3",
        despite=("the revert 6776b8a1c2d3",),
        replaces=Link(id="AUTH-001", key=new_token()),
        replaced_by=Link(id="AUTH-003", key=new_token()),
    )
    return first.revise("agent")


def test_the_rendered_log_shows_no_hash():
    page = MarkdownIt().render(render_log([linked(), linked()]))
    visible = re.sub(r"(?s)<!--.*?-->", "", page)
    assert visible.count("replaces: AUTH-001 | replaced by: AUTH-003") == 2
    assert not re.search(r"[0-9a-f]{7}|key|revision|check", visible)


def test_an_entry_in_format_1_opens_whole_and_counts_as_unedited():
    (entry,) = parse_log(FORMAT_1).entries
    assert (entry.key, entry.revision, entry.author) == ("3f9a1c2e77b0", "9c41d07e52aa", "agent")
    assert (entry.replaced_by, entry.session) == (Link(id="AUTH-002", key="5d0e61c7b9a4"), "s1")
    assert (entry.went_wrong, entry.confirmed, entry.notes) == ("No deep links.", False, ())
    assert parse_log(render_log([entry])).entries == [entry]
    assert copies.from_chunk(split_log(FORMAT_1)[1][0], "c").key == entry.key


def test_the_visible_link_decides():
    entry = linked()
    log = render_log([entry])
    (changed,) = parse_log(log.replace("replaced by: AUTH-003", "replaced by: AUTH-009")).entries
    assert (changed.replaces, changed.replaced_by) == (entry.replaces, Link(id="AUTH-009", key=""))
    (removed,) = parse_log(log.replace(" | replaced by: AUTH-003", "")).entries
    assert (removed.replaced_by, removed.extra) == (None, ())


@pytest.mark.parametrize(
    ("old", "new"),
    [(r" -->\n", "\n-->\n"), (r" -->\n", "\n"), (r"<!-- for Historian\n", ""), (r" \| check: \w+", "")],
)
def test_a_damaged_comment_loses_nothing_and_leaves_no_stray_text(old, new):
    entry = linked()
    free, (read,) = parse_log(re.sub(old, new, render_log([entry])))
    assert (free, read.key, read.content(), read.replaces) == ("", entry.key, entry.content(), entry.replaces)


def test_a_committed_entry_is_indexed_without_being_parsed(monkeypatch):
    (chunk,) = split_log(render_log([Entry(id="DB-001", title="Use SQLite", why="No server.")]))[1]
    monkeypatch.delattr(copies, "parse_entry")
    assert copies.cleaned(copies.from_chunk(chunk, "c"), LocalPaths()).title == "Use SQLite"
