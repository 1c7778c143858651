"""Characters that a person cannot see but a model reads. They can carry instructions, or split a secret."""

import re

# Unicode's Default_Ignorable_Code_Point, annotation marks, and controls other than white space and escape.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_NOT_LATIN = "[\u0590-\u1dff\u2190-\U0010ffff]"
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"  # Thai, Lao, Myanmar, Khmer
_FLAG_TAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
# Invisible characters that some scripts and emoji need, each with the character before and after it.
# It is slow to compile and seldom used, so that is left to the first use.
_NEEDED = "(?s)" + "|".join(
    [
        f"{_NOT_LATIN}[\u200c-\u200f\u061c].|.[\u200c-\u200f\u061c]{_NOT_LATIN}",  # joiner, direction
        "[^\x00-\xa8][\ufe00-\ufe0f].|[0-9#*]\ufe0f\u20e3",  # the form of a symbol; a keycap
        f"{_NOT_LATIN}\ufe0f\u200d{_NOT_LATIN}",  # emoji joined into one
        f"\U0001f3f4(?:{_FLAG_TAGS}).",  # the flags of England, Scotland and Wales
        "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff][\U000e0100-\U000e01ef].",  # a kanji's form
        "[\u1820-\u18aa][\u180b-\u180f].",  # a Mongolian letter's form
        f"{_UNSPACED}\u200b{_UNSPACED}",  # a break between words
    ]
)


def has_invisible(text: str) -> bool:
    is_plain = text.isascii() and text.replace("\n", "").isprintable()  # much quicker than the search
    return not is_plain and _INVISIBLE.search(text) is not None


def without_invisible(text: str) -> str:
    def kept(run: re.Match[str]) -> str:
        before, after = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1]
        return run[0] if before and re.fullmatch(_NEEDED, before + run[0] + (after or " ")) else ""

    return _INVISIBLE.sub(kept, text) if has_invisible(text) else text
