"""What each rule holds against a block's candidates. One with a higher penalty loses, whatever its score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from combiner.rules.markup import has_markup, keeps_markup
from combiner.rules.numbers import keeps_numbers
from combiner.rules.outages import blanks
from nbest.compute.arrays import Bools, Floats, Ints, best_rows
from nbest.errors import InputError, look_up
from nbest.pool.pool import Corpus

Rule = Callable[[str, str], bool]
"""Whether a candidate passes, given its source and its text."""

RULES: dict[str, Rule] = {"markup": keeps_markup, "numbers": keeps_numbers}
_WEAKER: dict[Rule, Rule] = {keeps_markup: has_markup}
"""Where nothing passes a rule, a candidate that passes this one is still the better."""

OTHER_SYSTEM, KEEP, UNUSABLE, COPIED, BLANK = 1e4, 1e7, 1e9, 1e10, 1e11
"""Penalties, in the order in which one outweighs the other. A guard's lies between the first two."""


@dataclass(frozen=True, eq=False)
class Bar:
    flags: Bools
    """(candidates,)"""
    penalty: float


def parse_rules(given: str | Rule | Sequence[str | Rule] | None) -> dict[str, Rule]:
    """By the name that explanations give each."""
    rules: dict[str, Rule] = {}
    for entry in [given] if isinstance(given, str) or callable(given) else given or ():
        if callable(entry):
            rules = joined_rules(rules, {f"keep.{getattr(entry, '__name__', 'rule').strip('<>')}": entry})
        else:
            rules |= {f"keep.{name}": look_up(RULES, name, "--keep rule") for name in str(entry).split(",")}
    return rules


def joined_rules(first: Mapping[str, Rule], more: Mapping[str, Rule]) -> dict[str, Rule]:
    """Functions may share a name, as all lambdas do, so a later one gets a number."""
    rules = dict(first)
    for name, rule in more.items():
        rules[name if rules.get(name, rule) is rule else f"{name}-{len(rules) + 1}"] = rule
    return rules


def passes(rule: Rule, corpus: Corpus, row: int, text: str) -> bool:
    """For a text in the place of this row's."""
    system = corpus.pool.systems[corpus.pool.system[row]]
    if (lines := corpus.source_of(system)) is None:
        raise InputError(f"--keep compares with the source, and {system} has none", cure="Give --source FILE.")
    return bool(rule(lines[corpus.pool.segment[row]], text))


def find_bars(corpus: Corpus, rules: Mapping[str, Rule], usable: Bools) -> tuple[dict[str, Bar], dict[str, Bools]]:
    """The bars by name, and for each rule the rows that break it. A rule bars nothing where no rival passes it."""
    pool, bars, broken = corpus.pool, {}, {}
    if pool.voting is not None:
        blank = blanks(pool.texts)
        bars = {"blank": Bar(~pool.voting & blank, BLANK), "copied": Bar(~pool.voting & ~blank, COPIED)}
        usable = usable & pool.voting
    for name, rule in rules.items():
        broken[name], flags = _breaking(rule, corpus), np.zeros(len(pool), bool)
        for rows in (broken[name], *(_breaking(_WEAKER[own], corpus) for own in _WEAKER if own is rule)):
            flags |= rows & np.logical_or.reduceat(usable & ~rows, pool.offsets[:-1])[pool.segment]
        bars[name] = Bar(flags, KEEP)
    return bars, broken


def _breaking(rule: Rule, corpus: Corpus) -> Bools:
    return np.array([not passes(rule, corpus, row, text) for row, text in enumerate(corpus.pool.texts)], bool)


def best_allowed(scores: Floats, penalties: Floats, offsets: Ints) -> Ints:
    """The row with the best score, among those of each group with the least penalty."""
    least = np.repeat(np.minimum.reduceat(penalties, offsets[:-1]), np.diff(offsets))
    return best_rows(np.where(penalties == least, np.maximum(scores, np.finfo(float).min), -np.inf), offsets)


def other_systems(corpus: Corpus, scores: Floats, penalties: Floats) -> Bar:
    """Against all but one system in each document: that with the least penalty in it, and then the highest score."""
    pool, documents = corpus.pool, corpus.documents
    if documents is None:
        raise InputError("--per-document needs the documents", cure="Give --docs FILE.")
    rows = best_allowed(scores, penalties, pool.list_offsets).reshape(pool.firsts.shape)
    sums = np.zeros((2, documents.max() + 1, len(pool.systems)))
    for total, values in zip(sums, (np.where(np.isfinite(scores), scores, 0), penalties), strict=True):
        np.add.at(total, documents, values[rows])
    chosen = best_allowed(sums[0].ravel(), sums[1].ravel(), np.arange(len(sums[0]) + 1) * len(pool.systems))
    return Bar(pool.system != (chosen % len(pool.systems))[documents][pool.segment], OTHER_SYSTEM)
