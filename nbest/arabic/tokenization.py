"""Simple tokenization of both languages: punctuation and numbers are split from words."""

import unicodedata

import regex

from nbest.arabic.script import clean, drop_invisible

_ARABIC_LETTER = r"[\p{Script=Arabic}&&\p{L}]"
_OTHER_LETTER = r"[[\p{L}\p{M}]--\p{Script=Arabic}]"
_URL = r"""(?i:https?://|ftp://|www\.)[^\s<>"«»“”،؛؟]*[\p{L}\p{N}/=#_]"""
_EMAIL = r"[A-Za-z0-9][A-Za-z0-9._+\-]{0,63}@[A-Za-z0-9\-]+(?:\.[A-Za-z0-9\-]+)+"
_NUMBER = r"\d+(?:[.,:]\d+)*"
_FOREIGN_WORD = rf"{_OTHER_LETTER}(?:{_OTHER_LETTER}|\d|['’\-](?={_OTHER_LETTER}))*"
_SIGN = r"\.{2,}|\S"

_ARABIC_TOKEN = regex.compile("|".join([f"{_ARABIC_LETTER}+", _URL, _EMAIL, _NUMBER, _FOREIGN_WORD, _SIGN]), regex.V1)
_ANY_ARABIC_LETTER = regex.compile(_ARABIC_LETTER, regex.V1)
_ENGLISH_WORD = r"\w(?:\w|-(?=\w)|'(?!s\b)(?=\w)|(?<=\d)[.,:](?=\d))*"
_ENGLISH_TOKEN = regex.compile("|".join([_URL, _EMAIL, r"'s\b", _ENGLISH_WORD, _SIGN]), regex.V1)


def arabic_tokens(line: str) -> list[str]:
    """Cleaned Arabic words, numbers, foreign words, addresses and signs. No token is empty or holds a space."""
    return _ARABIC_TOKEN.findall(clean(line))


def is_arabic(token: str) -> bool:
    """Whether one of `arabic_tokens` is an Arabic word."""
    return _ANY_ARABIC_LETTER.match(token) is not None


def has_arabic(line: str) -> bool:
    """Whether a raw line has an Arabic letter."""
    return _ANY_ARABIC_LETTER.search(line) is not None


def english_tokens(line: str) -> list[str]:
    """Lower case, with punctuation and 's split off."""
    return _ENGLISH_TOKEN.findall(unicodedata.normalize("NFC", drop_invisible(line)).lower().replace("’", "'"))
