"""`--keep numbers`: a translation has the digits of its source, in any script and with any separators."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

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
    "万亿|萬億|兆|trillion|tril[hl][õã]|tn\\b|трлн|триллион|трильйон|billionen|bill[óo]n|biljoen|bio\\b": (12,),
    "(?<=\\b1\\s)billion|bili[oóõã]": (9, 12),
    "千[亿億]": (11,),
    "百[亿億]": (10,),
    "(?:mil|thousand) mil[lh]|十[亿億]|billion|bn\\b|bilh[õã]|mill?iar|mil[jy]ar|mrd\\b|mld\\b"
    "|млрд|миллиард|мільярд|مليار": (9,),
    "[多余]?[亿億억]": (8,),
    "千[万萬]|천만": (7,),
    "百[万萬]|백만|million|mill[óo]n|mil[iy]on|miljo[eon]|milh[õã]|mio\\b|mln\\b|млн|миллион|мільйон|مليون|ملايين": (
        6,
    ),
    "十[万萬]|hundred thousand": (5,),
    "[多余]?[万萬만]": (4,),
    "千|thousand|tausend|tis[íi]c|tys|mille\\b|mil\\b|k\\b|тыс|тис|ألف|آلاف": (3,),
}
"""The beginnings of words that stand for zeros. Some differ by language: a German Billion has 12."""
_SCALED = re.compile(rf"(?<![0-9])([0-9]{{1,15}})(?:[.,]([0-9]{{1,3}}))?\s?(?:({')|('.join(_SCALES)}))", re.IGNORECASE)
_NUMBER_PAIR = re.compile(r"(?<![0-9])(?<![0-9][.,:])([$€£¥]\s?)?([0-9]++)([.,:٫])([0-9]++)(?![.,:][0-9])(\s?[$€£¥%])?")
_AFTERNOON = re.compile(r"(?<![0-9.:])(0?[1-9]|1[01])(?=(?:[.:][0-9]{2})? ?p\.?m\b)", re.IGNORECASE)


class _Reading(NamedTuple):
    runs: Counter[str]
    """The runs of digits."""
    pairs: set[tuple[str, ...]]
    """Those pairs of runs that may be a number and its decimals."""
    scales: dict[tuple[str, str], set[int]]
    """For each number before a word such as `million`, how many zeros the word may stand for."""

    def fits(self, source: "_Reading") -> bool:
        is_swapped = any(pair[::-1] in self.pairs and pair not in self.pairs for pair in source.pairs)
        is_rescaled = any(zeros.isdisjoint(source.scales.get(number, zeros)) for number, zeros in self.scales.items())
        return self.runs == source.runs and not is_swapped and not is_rescaled


def keeps_numbers(source: str, text: str) -> bool:
    """Their order may change, as it does in dates, but not within a decimal number."""
    return any(reading.fits(wanted) for reading in _readings(text) for wanted in _source_readings(source))


def _readings(text: str) -> list[_Reading]:
    """As it is written, and with 20万 as 200000, 7 pm as 19, and 10,00 as 10."""
    text = re.sub(r"[^\x00-\x7f]", lambda match: str(unicodedata.digit(match[0], match[0])), without_markup(text))
    text = re.sub(r"&#x?[0-9a-fA-F]+;", " ", text)
    forms = {thousands.sub(lambda match: re.sub(r"\D", "", match[0]), text) for thousands in _THOUSANDS}
    forms |= {_SCALED.sub(partial(_multiplied, pick), form) for form in forms for pick in (min, max)}
    forms |= {_AFTERNOON.sub(lambda match: str(int(match[0]) + 12), form) for form in forms}
    forms |= {_NUMBER_PAIR.sub(_without_final_zeros, form) for form in forms}
    return [_read(form) for form in forms]


def _zeros(match: re.Match[str]) -> tuple[int, ...]:
    return next(zeros for zeros, word in zip(_SCALES.values(), match.groups()[2:], strict=True) if word)


def _multiplied(pick: Callable[[tuple[int, ...]], int], match: re.Match[str]) -> str:
    """The underscore keeps the rest of the word from being read as another scale."""
    return f"{match[1]}{(match[2] or '').ljust(pick(_zeros(match)), '0')}_"


def _without_final_zeros(match: re.Match[str]) -> str:
    """Version 3.10 is not 3.1, so after a point only a currency or percent sign shows that these are decimals."""
    before, whole, mark, decimals, after = match.groups("")
    if not decimals.strip("0"):
        return f"{before}{whole}{after}"
    if mark in ",٫" or (mark == "." and (before or after)):
        return f"{before}{whole}{mark}{decimals.rstrip('0')}{after}"
    return match[0]


_source_readings = lru_cache(maxsize=64)(_readings)


def _read(text: str) -> _Reading:
    runs: Counter[str] = Counter()
    pairs: set[tuple[str, ...]] = set()
    for number in _RUNS.findall(text):
        parts = re.split(r"\D", number)
        if len(parts) == 2:  # in 1.05 the zero counts, and in 01.05.2020 it does not
            pairs.add(pair := (parts[0].lstrip("0"), parts[1] if parts[1].strip("0") else ""))
            runs.update(pair)
        else:
            runs.update(part.lstrip("0") for part in parts)
    scales: dict[tuple[str, str], set[int]] = {}
    for match in _SCALED.finditer(text):
        scales.setdefault((match[1], (match[2] or "").rstrip("0")), set()).update(_zeros(match))
    return _Reading(runs, pairs, scales)
