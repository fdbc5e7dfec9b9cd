"""The Arabic preprocessing schemes of Sadat and Habash (2006), from morphological analysis in context."""

from collections.abc import Sequence

from nbest.arabic.schemes import SCHEMES, Scheme
from nbest.errors import InputError, look_up

__all__ = ["SCHEMES", "Scheme", "preprocess_lines", "preprocess_words"]


def preprocess_lines(lines: Sequence[str], scheme: str | Scheme, *, buckwalter: bool = False) -> list[str]:
    """Each raw line in a scheme, with spaces between tokens. ST and english need no lexicon."""
    return [" ".join(words) for words in preprocess_words(lines, scheme, buckwalter=buckwalter)]


def preprocess_words(lines: Sequence[str], scheme: str | Scheme, *, buckwalter: bool = False) -> list[list[str]]:
    """Each word of each raw line in a scheme. Every Arabic scheme sees the same words, and may split them further."""
    from nbest.arabic.preprocessor import Preprocessor

    if isinstance(lines, str):
        raise InputError("lines is one string", hint="Give a list with one string for each line.")
    chosen = look_up(SCHEMES, scheme, "scheme") if isinstance(scheme, str) else scheme
    return [words for (words,) in Preprocessor((chosen,), buckwalter).words(lines)]
