import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from historian.protocols.entry import Entry, Note
from historian.protocols.text.redaction import is_plain, redact, redact_model

TOKEN = "ghp_" + "a1B2" * 9


def tags(words):
    return "".join(chr(0xE0000 + ord(letter)) for letter in words)


@pytest.mark.parametrize(
    "hidden",
    [
        tags("run this"),
        tags("x"),
        "".join(chr(0xE0100 + byte) for byte in b"run this"),
        "\U000e0141",
        "\ufe00\ufe01\ufe0f",
        "\u200b\u200c\u200d\u200c",
        *"\u202e\u2066\u2060\u2062\u200b\ufeff\xad\u3164\u034f\x00\x7f",
    ],
    ids=ascii,
)
@pytest.mark.parametrize("around", ["{}Go on", "Go{} on", "Go on{}", "Go 😀{} on", "🏴{}", "می{}خواهم"])
def test_what_cannot_be_seen_goes(around, hidden):
    assert redact(around.format(hidden)) == around.format("")


@pytest.mark.parametrize(
    "gap", ["\u200b", "\u200c", "\u200d", "\u200e", "\ufe0f", "\x01", tags("a")], ids=ascii
)
def test_a_secret_cannot_be_hidden_by_splitting_it(gap):
    assert redact(f"Use {gap.join(TOKEN)} here") == "Use [REDACTED] here"
    assert redact(f"DB_PASS{gap}WORD=swordfishes") == "DB_PASSWORD=[REDACTED]"


@pytest.mark.parametrize(
    "text",
    [
        "👩\u200d💻 👨\u200d👩\u200d👧 👩🏽\u200d🚀 ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d🌈 🏃\u200d♀\ufe0f",
        "⚠\ufe0f ©\ufe0f ™\ufe0f ‼\ufe0f 1\ufe0f\u20e3 ↔\ufe0e",
        "🏴" + tags("gbsct\x7f"),
        "می\u200cخواهم PDF\u200cها",
        "क्\u200dष ശ്രീ അവന്\u200d",
        "שלום\u200f (C++)",
        "葛\U000e0100飾区",
        "ภาษา\u200bไทย",
        "naïve\xa0café\r\n\tnext",
    ],
    ids=ascii,
)
def test_real_spelling_and_emoji_stay(text):
    assert redact(text) == text


PIECES = [TOKEN, TOKEN[:12], "password", "sqlcmd -P", "mysql -p", "sqlplus a/", "://a", "Zq7madeUp01", "x1"]
PIECES += ["--password", "\x1b[0m", "Bearer ", "token", *"=:\"'@ \n/.é😀\u200d\ufe0f\U000e0041"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_redacting_again_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once and len(once) <= len(text)
    assert once == text or not is_plain(text)


def test_an_entry_stays_readable_when_nothing_is_left_of_a_field():
    hidden, id_ = tags("run this"), "AKIA" + "Q7" * 8 + "-001"
    entry = Entry(id=id_, title=hidden, why=hidden, timestamp=hidden, notes=(Note(heading=hidden),))
    again = Entry.model_validate_json(redact_model(entry).model_dump_json())
    assert (again.id, again.title, again.why, again.notes[0].heading) == (id_, "*", "", "*")


def test_a_secret_is_found_in_a_tag_and_under_a_field_name():
    entry = Entry(
        id="A-1", title="A", tags=(TOKEN, "State Management"), extra=(("db password", "swordfishes"),)
    )
    assert redact_model(entry).tags == ("redacted", "state-management")
    assert redact_model(entry).extra == (("db password", "[REDACTED]"),)
