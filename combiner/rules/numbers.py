"""`--keep numbers`: a translation has the digits of its source, in any script and with any separators.

It also keeps the source's minus signs. An added one is allowed, since the source may say it in words.
"""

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
_DASH_BESIDE_NUMBER = re.compile(r"[-‐‑‒–—−﹣－]\s?[$€£¥]?\s?([0-9]+)|(?<![0-9.,])([0-9]++)[0-9.,]*+[-−](?!\w)")
"""Right-to-left text may have the sign after the digits."""
_MINUS = re.compile(
    r"""(?: (?<![^\s(（=])−
      | (?<==)-
      | (?<=\S[ \xa0]) (?<![A-Z]{2}.) -(?![^\n-]{1,40}\S-(?!\w))  # not COVID -19, nor an aside between two hyphens
      | (?<![^\s(（]) -(?=[0-9.,]+\s?[°℃℉])  # without a unit, it may be a bullet
      | (?<=[(（]) -(?=[0-9.,]+\s?%)  # or mean "up to"
    ) [$€£¥]? ([0-9]+)""",
    re.VERBOSE,
)
_MAY_START_RANGE = re.compile(r"[0-9]\S*\s(?:\S+\s)?$")
_MINUS_WORD = re.compile(
    r"\b(?:m[ií]nus|moins|menos|meno|negat[ií]\w+|zero|null|zéro|cero|м[иі]нус|нул[яю]|мороз\w*|ناقص|سالب|الصفر)\b"
    r"|零下|[负負]|マイナス|氷点下|영하|마이너스",
    re.IGNORECASE,
)
"""These spell a sign out, as in `minus 5` and `5 below zero`."""
_AFTERNOON = re.compile(r"(?<![0-9.:])(0?[1-9]|1[01])(?=(?:[.:][0-9]{2})? ?p\.?m\b)", re.IGNORECASE)


class _Reading(NamedTuple):
    runs: Counter[str]
    """The runs of digits."""
    pairs: set[tuple[str, ...]]
    """Those pairs of runs that may be a number and its decimals."""
    scales: dict[tuple[str, str], set[int]]
    """For each number before a word such as `million`, how many zeros the word may stand for."""
    negative: set[str]
    """The whole parts of the numbers that surely have a minus sign."""
    may_be_negative: set[str]

    def fits(self, source: "_Reading") -> bool:
        is_swapped = any(pair[::-1] in self.pairs and pair not in self.pairs for pair in source.pairs)
        is_rescaled = any(zeros.isdisjoint(source.scales.get(number, zeros)) for number, zeros in self.scales.items())
        keeps_signs = source.negative <= self.may_be_negative
        return self.runs == source.runs and keeps_signs and not is_swapped and not is_rescaled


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
    return _Reading(runs, pairs, scales, _negative(text), _may_be_negative(text))


def _negative(text: str) -> set[str]:
    """A dash shortly after another number may mark a range, as in `5 -10` or `9 am -5 pm`."""
    return {
        match[1].lstrip("0")
        for match in _MINUS.finditer(text)
        if not _MAY_START_RANGE.search(text, max(0, match.start() - 30), match.start())
    }


def _may_be_negative(text: str) -> set[str]:
    if _MINUS_WORD.search(text):
        return {run.lstrip("0") for run in re.findall("[0-9]+", text)}
    return {(before or after).lstrip("0") for before, after in _DASH_BESIDE_NUMBER.findall(text)}
