"""Splits text into words, and reduces words to the terms by which two texts are compared.

A term is a word's stem in lower case, so `rotateTokens`, `rotating` and `token rotation` share one.
The full-text index is given words instead, because FTS5 stems them itself.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

MAX_QUERY_CHARACTERS = 20_000
MAX_TERMS = 48

# Patterns with these ranges are slow to compile, so that waits for a text that is not ASCII.
_KANA_AND_HAN = "\u3040-\u30ff\u3400-\u9fff"
# Searched by pairs of characters: Thai, kana and Han have no spaces, and Hangul joins particles to words.
_UNSPACED = "\u0e01-\u0e30\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
_PLUSES = re.compile(r"\+\+(?<=[A-Za-z]\+\+)")
_SHARP = re.compile(r"#(?<=\b[A-Za-z]#)")
# Accents and the vowel signs of Indic scripts belong to their word, though `\w` does not match them.
_WORD = re.compile(rf"(?:[^\W_]++|[\u0300-\u036f\u0900-\u0dff])+(?:{_PLUSES.pattern}|{_SHARP.pattern})?")
_CAMEL_CASE = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
# Names that are spelt with and without their ending: postgresql, mongodb, nodejs.
_ENDING = re.compile(r"(?:sql(?<=[a-z]{3}sql)|db(?<=[a-z]{3}db)|js(?<=[a-z]{3}js))\b")
_WRAPPER = re.compile(r"(?:py|node)([a-z]{3,30})|([a-z]{3,30})(?:py|js)")

# Stop words. Each kind of comparison leaves out as many of these groups as it can afford to.
_LINKING = "a an and as at be by for from in is it of on our that the this to we with use used using"
_GRAMMAR = f"""{_LINKING}
    about all also any are because been being but can could did do does had has have how i if instead into its
    just ll m me my no not or rather re s should so some than them then there they us ve was were what when
    where which who why will would you your
"""
_RARER_GRAMMAR = """
    again am aren before d didn doesn doing don here isn let please shouldn t their these those uses wasn
    weren won wouldn
"""
_CHAT = "add each get like make more need now one only out over own since too up want without"
_REQUESTS = """
    added adding adopt after already always another approach back based both current currently directly either
    else etc even ever every existing few go going hasn haven having he her his implement introduce keep
    keeping lets making many may maybe might most move much must needs new next nor nothing off ok okay once
    option other per put really same set shall she simple simply solution stay staying stick still such switch
    thank thanks thing things through try under until very via way well whether while whole within yes yet
"""
_NOT_A_SUBJECT = frozenset(f"{_LINKING} approach choose chose go option switch via".split())
_NOT_SEARCHED = frozenset(
    f"{_GRAMMAR} {_RARER_GRAMMAR} choose chose chosen decide decided decision pick picked reason".split()
)
COMMON = frozenset(f"{_GRAMMAR} {_RARER_GRAMMAR} {_CHAT} {_REQUESTS}".split())
_EVERYDAY = """
    access account action active address agent alert api app apply argument array async attribute auth await
    base batch before black block body boolean box branch buffer build bull bundle button byte cache call
    callback capture card case catch chain chalk change channel chart check child class clean clear click
    client clone close code collection color column command comment commit compare component compose condition
    config connection console constant container content context control convert copy core count create cursor
    custom data database date day debug default define delete dependency description detail dict direct
    directory display document domain dump edit element else email empty enable end engine entity entry enum
    environment error event exception exist expect export express extension factory fail false feature fetch
    field file filter find fire fix flag float flow folder form format frame full function gem generate global
    got graph grid group handle hash head header help hook host html http icon id image import index info
    inline input insert instance integer interest interface item job join json key kind label layer layout
    length less level library limit line link list load local lock log loop main manager manual map mark match
    material memory menu merge message meta method mock mode model module moment motion name native nest
    network next node none note null number object offset open order output package page parameter parent
    parse pass patch path pattern pipe plain plugin point port position post print process project promise
    prompt property provider public pull push query queue range raw react read record reference relay remote
    render report request resolve resource response rest result return rich role root route row rule run save
    schema scope screen script search section select send server service session setting shared shell signal
    size socket solid sort source space split spring stack standard start state static status step store
    storage stream string struct style success sync system table tag target task template test text thread
    time title token tool tree true type unit update url user util valid value variable version view wait
    warning watch web window word work worker wrapper write validation verification summary plan overview
"""


def words(text: str) -> list[str]:
    """As they are written. A run of Chinese or Japanese is one word."""
    if not text.isascii():
        text = re.sub(f"[{_KANA_AND_HAN}]+", r" \g<0> ", unicodedata.normalize("NFC", text))
    return _WORD.findall(text)


def word_sequence(text: str) -> list[str]:
    """For finding copied text: case is ignored, and each Chinese or Japanese character is a word."""
    return [each for word in words(text.casefold()) for each in (word if _is_kana_or_han(word) else [word])]


def parts(word: str) -> list[str]:
    """`utf8Decoder` as `utf` and `Decoder`."""
    return re.findall(r"[A-Za-z]+", _CAMEL_CASE.sub(r" \g<0>", word)) if len(word) <= 60 else []


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n", text)


def first_sentence(text: str) -> str:
    """Of an entry's field, which may be wrapped over several lines."""
    return re.split(r"(?<=[.;!])\s|\n\n", text[:300], maxsplit=1)[0]


def proper_names(phrase: str, prose: str, shortest_title: int) -> list[str]:
    """The words of `phrase` that are capitalised because they are names, judging also by `prose` about it.

    A capital says nothing in a phrase of `shortest_title` words or more that is all in Title Case.
    """
    in_prose, mid_sentence = set(words(prose)), set(re.findall(r"(?<=[a-z,] )[A-Z]\w+", prose))
    head = words(phrase.partition("(")[0])
    is_title = len(head) >= shortest_title and all(word[0].isupper() for word in head if len(word) > 3)
    starts_with_name = head[1:2] in ([], ["for"], ["as"])  # "Redis", "Redis for sessions"
    return [
        word
        for at, word in enumerate(words(phrase))
        if word[0].isupper() and word.lower() not in in_prose
        if word in mid_sentence or (starts_with_name if at == 0 else not is_title)
    ]


def whole_terms(text: str) -> set[str]:
    """The terms of the words that are not in COMMON."""
    return {term for word in words(text) for term in _whole(word)}


def all_terms(text: str) -> set[str]:
    """`whole_terms`, and the terms of the parts of each word in camel case."""
    return {term for word in set(words(text)) for term in _with_parts(word)}


def subject_terms(text: str) -> frozenset[str]:
    """For titles and names of options, where "not", "before" or a number can be the only difference."""
    found = words(text.lower().replace("n't", " not"))
    return frozenset(_stem(word) for word in found if word not in _NOT_A_SUBJECT)


def joined_terms(text: str) -> set[str]:
    """Neighbouring words as one, because people say "local storage" for `localStorage`."""
    plain = [word for word in words(text.lower()) if word.isascii() and word.isalpha() and len(word) > 1]
    return {_stem("".join(pair)) for pair in pairwise(plain) if COMMON.isdisjoint(pair)}


def wrapped_products(text: str) -> set[str]:
    """The terms of the products that packages may be named after: Mongo and MongoDB for `pymongo`."""
    cores = (found[1] or found[2] for word in words(text.lower()) if (found := _WRAPPER.fullmatch(word)))
    return {term for core in cores for name in (core, f"{core}db") for term in _whole(name)}


@cache
def chat_terms() -> frozenset[str]:
    """The `subject_terms` that any two sentences in a chat may share by chance."""
    return subject_terms(f"{_GRAMMAR} {_CHAT}")


@cache
def everyday_terms() -> frozenset[str]:
    """Terms that code and prompts are full of, though a library may be called by one of them."""
    return frozenset(whole_terms(_EVERYDAY))


def without_accents(text: str) -> str:
    """And in lower case."""
    return (
        text if text.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    ).lower()


def searchable(text: str) -> str:
    """What the full-text index stores: `text`, and after it the parts of each compound name in it."""
    text = _spell_symbols(text)
    compounds = [word for word in text.split() if not (word.islower() or word.istitle() or word.isupper())]
    if compounds:
        text += " " + " ".join(filter(None, map(_spaced, compounds)))
    if "sql" in text or "db" in text or "js" in text:
        text += " " + " ".join(_spaced(word) for word in text.split() if word.islower())
    return text if text.isascii() else re.sub(f"[{_UNSPACED}]", r" \g<0> ", text)


def query_terms(question: str) -> list[str]:
    """What to look for in the full-text index. One with spaces in it is a phrase."""
    text = _spell_symbols(question[:MAX_QUERY_CHARACTERS])
    pairs: list[str] = []
    if not text.isascii():
        for run in re.findall(f"[{_UNSPACED}]+", text):
            pairs += [" ".join(pair) for pair in pairwise(run)] or [run]
        text = re.sub(f"[{_UNSPACED}]", " ", text)
    every = words(text)
    kept = [word for word in every if word.lower() not in _NOT_SEARCHED]
    if not kept and not pairs and 0 < len(every) <= 2:
        kept = [" ".join(every)]
    pieces = [part for word in kept for part in _spaced(word).split() if part.lower() not in _NOT_SEARCHED]
    return list(dict.fromkeys(term.lower() for term in [*kept, *pairs, *pieces]))[:MAX_TERMS]


def any_of(wanted: list[str], ending: str = "") -> str:
    """An FTS5 query. Terms hold no quotation mark, so quoting them is enough."""
    return " OR ".join(f'"{term}"{ending}' for term in wanted)


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    # Imported late for start-up time: most commands stem nothing.
    from Stemmer import Stemmer  # type: ignore[import-not-found]

    # Threads must not share a stemmer, and one without a cache is quick to make.
    return str(Stemmer("english", 0).stemWord(word))


@lru_cache(maxsize=4096)
def _whole(word: str) -> tuple[str, ...]:
    if _is_kana_or_han(word):
        return tuple(map("".join, pairwise(word)))
    if word.lower() in COMMON or not 2 <= len(word) <= 40 or word.isdigit():
        return ()
    return (_stem(word.lower()),)


@lru_cache(maxsize=4096)
def _with_parts(word: str) -> tuple[str, ...]:
    split = [] if word.isalpha() and word.islower() else parts(word)
    return (*_whole(word), *(term for part in split if len(split) > 1 for term in _whole(part)))


def _is_kana_or_han(word: str) -> bool:
    return not word.isascii() and re.match(f"[{_KANA_AND_HAN}]", word) is not None


def _spell_symbols(text: str) -> str:
    """FTS5 drops symbols, which would turn both C++ and C# into C."""
    text = unicodedata.normalize("NFC", text)
    if "++" in text:
        text = _PLUSES.sub("plusplus ", text)
    return _SHARP.sub("sharp ", text) if "#" in text else text


def _spaced(word: str) -> str:
    """`HttpClient` as `Http Client` and `mongodb` as `mongo db`; empty for a word that has no parts."""
    pattern = _ENDING if word.islower() else _CAMEL_CASE
    return pattern.sub(r" \g<0>", word) if pattern.search(word) else ""
