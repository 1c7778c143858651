"""Turns entries and questions into the words that FTS5 matches. Both sides are spelt the same way."""

import re
import unicodedata

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_QUERY_CHARACTERS = 20_000
MAX_TERMS = 48

_STOP_TEXT = """
    a about again all also am an and any are aren as at be because been before being but by can could d did
    didn do does doesn doing don for from had has have here how i if in instead into is isn it its just let ll
    m me my no not of on or our please rather re s should shouldn so some t than that the their them then
    there these they this those to us ve was wasn we were weren what when where which who why will with won
    would wouldn you your
    choose chose chosen decide decided decision pick picked reason use used uses using
"""
_STOP_WORDS = frozenset(_STOP_TEXT.split())
# Scripts that are written without spaces: Thai, kana and Han. Hangul glues its particles on.
_UNSPACED = "\u0e01-\u0e30\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
# Accents and the vowel signs of Indic scripts belong to their word, though Python calls them no letters.
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0dff])+")
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
# Names that are spelt with and without their ending: postgresql, mongodb, nodejs.
_ENDING = re.compile(r"(?:sql(?<=[a-z]{3}sql)|db(?<=[a-z]{3}db)|js(?<=[a-z]{3}js))\b")
_PLUSES = re.compile(r"\+\+(?<=[A-Za-z]\+\+)")
_SHARP = re.compile(r"#(?<=\b[A-Za-z]#)")


def searchable(text: str) -> str:
    """`text`, and after it the parts of each compound name in it."""
    text = _spell_symbols(text)
    compounds = [word for word in text.split() if not (word.islower() or word.istitle() or word.isupper())]
    if compounds:
        text += " " + " ".join(filter(None, map(_parts, compounds)))
    if "sql" in text or "db" in text or "js" in text:
        text += " " + " ".join(_parts(word) for word in text.split() if word.islower())
    return text if text.isascii() else re.sub(f"[{_UNSPACED}]", r" \g<0> ", text)


def terms(question: str) -> list[str]:
    """What to look for. A term with spaces in it is a phrase."""
    text = _spell_symbols(question[:MAX_QUERY_CHARACTERS])
    pairs: list[str] = []
    if not text.isascii():
        for run in re.findall(f"[{_UNSPACED}]+", text):
            pairs += [" ".join(run[at : at + 2]) for at in range(max(len(run) - 1, 1))]
        text = re.sub(f"[{_UNSPACED}]", " ", text)
    words = _WORD.findall(text)
    telling = [word for word in words if word.lower() not in _STOP_WORDS]
    if not telling and not pairs and len(words) <= 2:
        telling = [" ".join(words)] if words else []
    parts = [part for word in telling for part in _parts(word).split() if part.lower() not in _STOP_WORDS]
    return list(dict.fromkeys(term.lower() for term in [*telling, *pairs, *parts]))[:MAX_TERMS]


def any_of(wanted: list[str], ending: str = "") -> str:
    """An FTS5 query. Terms hold no quotation mark, so quoting them is enough."""
    return " OR ".join(f'"{term}"{ending}' for term in wanted)


def _spell_symbols(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    if "++" in text:
        text = _PLUSES.sub("plusplus ", text)
    return _SHARP.sub("sharp ", text) if "#" in text else text


def _parts(word: str) -> str:
    """`HttpClient` as `Http Client`; empty for a word that has no parts."""
    pattern = _ENDING if word.islower() else _HUMP
    return pattern.sub(r" \g<0>", word) if pattern.search(word) else ""
