"""The Arabic preprocessing schemes of Sadat and Habash (2006), from morphological analysis in context."""

from collections.abc import Sequence

from nbest.arabic.schemes import SCHEMES, Scheme
from nbest.errors import InputError, look_up

__all__ = ["SCHEMES", "Scheme", "preprocess_lines"]


def preprocess_lines(lines: Sequence[str], scheme: str | Scheme, *, buckwalter: bool = False) -> list[str]:
    """Each raw line in a scheme, with spaces between tokens. ST and english need no lexicon."""
    from nbest.arabic.preprocessor import Preprocessor

    if isinstance(lines, str):
        raise InputError("lines is one string", hint="Give a list with one string for each line.")
    chosen = look_up(SCHEMES, scheme, "scheme") if isinstance(scheme, str) else scheme
    return [text for (text,) in Preprocessor((chosen,), buckwalter).stream(lines)]
