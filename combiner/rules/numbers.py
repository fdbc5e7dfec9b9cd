"""`--keep numbers`: a translation has the digits of its source, in any script and with any separators."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from combiner.rules.markup import without_markup

_SEPARATORS = ".,'’٬\u00a0\u2009\u202f"
_DOUBTFUL = " ，،"
"""These may also part two numbers, so a text is read both ways."""
_THOUSANDS = [
    re.compile(rf"(?<![0-9])[1-9][0-9]{{0,2}}(?:,[0-9]{{2}}(?=,[0-9])){{0,8}}(?:[{marks}][0-9]{{3}}(?![0-9]))+")
    for marks in (_SEPARATORS, _SEPARATORS + _DOUBTFUL)
]
_RUNS = re.compile(r"[0-9]+(?:[.,:٫．：][0-9]+)*")

Reading = tuple[Counter[str], set[tuple[str, ...]]]
"""The runs of digits, and those pairs of them that may be a number and its decimals."""


def keeps_numbers(source: str, text: str) -> bool:
    """Their order may change, as it does in dates, but not within a decimal number."""
    return any(
        runs == wanted_runs and not any(pair[::-1] in pairs and pair not in pairs for pair in wanted_pairs)
        for wanted_runs, wanted_pairs in _source_readings(source)
        for runs, pairs in _readings(text)
    )


def _readings(text: str) -> list[Reading]:
    text = re.sub(r"[^\x00-\x7f]", lambda match: str(unicodedata.digit(match[0], match[0])), without_markup(text))
    return [_read(thousands.sub(lambda match: re.sub(r"\D", "", match[0]), text)) for thousands in _THOUSANDS]


_source_readings = lru_cache(maxsize=64)(_readings)


def _read(text: str) -> Reading:
    runs: Counter[str] = Counter()
    pairs: set[tuple[str, ...]] = set()
    for number in _RUNS.findall(text):
        parts = re.split(r"\D", number)
        if len(parts) == 2:  # in 1.05 the zero counts, and in 01.05.2020 it does not
            pairs.add(own := (parts[0].lstrip("0"), parts[1] if parts[1].strip("0") else ""))
            runs.update(own)
        else:
            runs.update(part.lstrip("0") for part in parts)
    return runs, pairs
