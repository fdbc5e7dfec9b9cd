"""The costs of typos in a reading, in natural log odds.

An edited treebank has too few typos to learn costs from, so they are set here and training works around them.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Habit(NamedTuple):
    typos: tuple[str, ...]
    """The written letter, then the right one, in Buckwalter transliteration."""
    cost: float
    denial: re.Pattern[str]
    """A match in a line shows that its writer does not have the habit."""


HABITS = (
    Habit(("A>", "A<", "A|"), 3.5, re.compile("[أإآ]")),
    Habit(("yY",), 2.0, re.compile(r"ى\b")),
    Habit(("Yy",), 3.5, re.compile(r"ي\b")),
    Habit(("hp",), 6.5, re.compile("ة")),
)
_COSTS = {typo: habit.cost for habit in HABITS for typo in habit.typos}
_OTHER_COST = 5.5
_DENIED_COST = 3.0
_SHOWN_REFUND = 2.0


def typo_cost(typos: Iterable[str]) -> float:
    """The cost of a reading's typos, wherever it stands. One typo makes the others in its word less surprising."""
    costs = [_COSTS.get(typo, _OTHER_COST) for typo in typos]
    return (sum(costs) + max(costs)) / 2 if costs else 0.0


def habits_needed(typos: Iterable[str]) -> int:
    """A bit for each of HABITS that a reading's typos suppose."""
    return sum({1 << bit for typo in typos for bit, habit in enumerate(HABITS) if typo in habit.typos})


def habits_denied(tokens: Sequence[str]) -> int:
    """A bit for each of HABITS that a line shows its writer not to have."""
    line = " ".join(tokens)
    return sum(1 << bit for bit, habit in enumerate(HABITS) if habit.denial.search(line))


def habits_shown(needed_by_word: Iterable[int]) -> int:
    """A bit for each of HABITS that the likeliest readings of two words or more suppose."""
    once = twice = 0
    for needed in needed_by_word:
        twice |= once & needed
        once |= needed
    return twice


def line_cost(needed: int, denied: int, shown: int = 0) -> float:
    """The correction to `typo_cost` from the rest of the line, since writers are fairly consistent."""
    if shown:  # who is careless in one way is likely to be in the others
        shown |= ~denied
    return _DENIED_COST * (needed & denied & ~shown).bit_count() - _SHOWN_REFUND * (needed & shown).bit_count()
