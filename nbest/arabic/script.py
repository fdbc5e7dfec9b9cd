"""Arabic letters: cleaning, Buckwalter transliteration, and the spellings that writers confuse."""

import unicodedata

import regex

_ARABIC = "ءآأؤإئابةتثجحخدذرزسشصضطظعغفقكلمنهوىيپچڤگ"
_BUCKWALTER = "'|>&<}AbptvjHxd*rzs$SDTZEgfqklmnhwYyPJVG"
_TO_ARABIC = str.maketrans(_BUCKWALTER, _ARABIC)
_TO_BUCKWALTER = str.maketrans(
    _ARABIC + "\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652ٰٱ", _BUCKWALTER + "FNKaui~o`{"
)
_ASCII_PUNCTUATION = str.maketrans("،؛؟٪۔٭", ",;?%.*")
_UNVOWELLED = str.maketrans("{", "A", "FNKaui~o`_")
_FOLDED = str.maketrans("><|Yp&}", "AAAyhwy")

_PRESENTATION_FORM = regex.compile("[\ufb50-\ufdff\ufe70-\ufefc]")
_PHRASE_SIGNS = {"\ufdfd": "بسم الله الرحمن الرحيم"}  # NFKC leaves it whole
_INVISIBLE = regex.compile(r"[\p{Cf}\ufe00-\ufe0f]+")
_CONTROL = regex.compile(r"\p{Cc}")
_MARKS = regex.compile("[\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u08ca-\u08ff]+")
# Both sets of digits, their separators, alef wasla, and what a Persian keyboard types for yeh, kaf and heh.
_STANDARD = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹٫٬ٱیکھ", "01234567890123456789.,ايكه")


def drop_invisible(text: str) -> str:
    """Remove direction marks and other zero-width characters. A control character becomes a space."""
    return _CONTROL.sub(" ", _INVISIBLE.sub("", text))


def _letters_of(form: regex.Match[str]) -> str:
    letters = _PHRASE_SIGNS.get(form[0]) or unicodedata.normalize("NFKC", form[0])
    # NFKC puts a space before a lone diacritic, which must not cut the word that it stands in.
    return f" {letters} " if "\ufdf0" <= form[0] <= "\ufdfd" else letters.replace(" ", "")


def clean(text: str) -> str:
    """Plain letters and ASCII digits, with no tatweel, diacritics or invisible marks."""
    # Composing comes before the marks go, so that a combining hamza or madda stays on its letter.
    text = unicodedata.normalize("NFC", _PRESENTATION_FORM.sub(_letters_of, drop_invisible(text)))
    return _MARKS.sub("", text).translate(_STANDARD)


def to_buckwalter(arabic: str) -> str:
    """Transliterate letters and diacritics; any other character stays."""
    return arabic.translate(_TO_BUCKWALTER)


def to_arabic(buckwalter: str) -> str:
    """The Arabic letters of an unvowelled transliteration."""
    return buckwalter.translate(_TO_ARABIC)


def ascii_punctuation(token: str) -> str:
    """Arabic punctuation as its ASCII counterpart."""
    return token.translate(_ASCII_PUNCTUATION)


def unvowelled(buckwalter: str) -> str:
    """A vowelled transliteration as running text spells it."""
    return buckwalter.translate(_UNVOWELLED)


def fold(buckwalter: str) -> str:
    """One spelling, of the same length, for all that differ by a hamza, by Y and y, or by p and h."""
    return buckwalter.translate(_FOLDED)
