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
_SCALES = {
    "百万|百萬|million|mill[óo]n|milion|miljoen|milhõ|milhão|mio\\b|млн|миллион|мільйон|مليون|ملايين": 6,
    "十亿|十億|billion|bn\\b|mill?iard|miljard|mrd\\b|млрд|миллиард|мільярд|مليار": 9,
    "[多余]?[万萬만]": 4,
    "[多余]?[亿億억]": 8,
    "千|thousand|tausend|tis[íi]c|tys|mille\\b|mil\\b|k\\b|тыс|тис|ألف|آلاف": 3,
}
"""The beginnings of words that stand for zeros."""
_SCALED = re.compile(rf"(?<![0-9])([0-9]{{1,15}})(?:[.,]([0-9]{{1,3}}))? ?(?:({')|('.join(_SCALES)}))", re.IGNORECASE)
_AFTERNOON = re.compile(r"(?<![0-9.:])(0?[1-9]|1[01])(?=(?:[.:][0-9]{2})? ?p\.?m\b)", re.IGNORECASE)

_Digits = tuple[Counter[str], set[tuple[str, ...]]]
"""The runs of digits, and those pairs of them that may be a number and its decimals."""


def keeps_numbers(source: str, text: str) -> bool:
    """Their order may change, as it does in dates, but not within a decimal number."""
    return any(
        runs == wanted_runs and not any(pair[::-1] in pairs and pair not in pairs for pair in wanted_pairs)
        for wanted_runs, wanted_pairs in _source_readings(source)
        for runs, pairs in _readings(text)
    )


def _readings(text: str) -> list[_Digits]:
    """As it is written, and with 20万 as 200000 and 7 pm as 19."""
    text = re.sub(r"[^\x00-\x7f]", lambda match: str(unicodedata.digit(match[0], match[0])), without_markup(text))
    text = re.sub(r"&#x?[0-9a-fA-F]+;", " ", text)
    forms = {thousands.sub(lambda match: re.sub(r"\D", "", match[0]), text) for thousands in _THOUSANDS}
    forms |= {_SCALED.sub(_multiplied, form) for form in forms}
    forms |= {_AFTERNOON.sub(lambda match: str(int(match[0]) + 12), form) for form in forms}
    return [_read(form) for form in forms]


def _multiplied(match: re.Match[str]) -> str:
    whole, decimals, *scales = match.groups("")
    zeros = next(zeros for zeros, scale in zip(_SCALES.values(), scales, strict=True) if scale)
    return f"{whole}{decimals.ljust(zeros, '0')} "


_source_readings = lru_cache(maxsize=64)(_readings)


def _read(text: str) -> _Digits:
    runs: Counter[str] = Counter()
    pairs: set[tuple[str, ...]] = set()
    for number in _RUNS.findall(text):
        parts = re.split(r"\D", number)
        if len(parts) == 2:  # in 1.05 the zero counts, and in 01.05.2020 it does not
            pairs.add(pair := (parts[0].lstrip("0"), parts[1] if parts[1].strip("0") else ""))
            runs.update(pair)
        else:
            runs.update(part.lstrip("0") for part in parts)
    return runs, pairs
