"""The tier of each candidate, for `tune` and `combine` alike. Scores only decide within a segment's best tier.

The lowest tiers hold failed output: a blank or a copy of the source, in a segment that also has a translation.
"""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from combiner.model.model import GUARD_WEIGHT
from combiner.model.reasons import PER_DOCUMENT
from combiner.rules.constraints import Rule, violations
from combiner.rules.markup import without_markup
from features.groups.guards import source_copies
from nbest.compute.arrays import Bools, Floats, Ints, best_rows
from nbest.compute.segments import any_in_segment
from nbest.errors import InputError
from nbest.pool.pool import Corpus, Pool
from nbest.pool.texts import Texts

_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}]+"
_NOT_LANGUAGE = r"(?<!\S)(?:[@#]\S+|\S*?\w[@_/\\.]\w\S*)"
"""Handles, addresses, paths and identifiers."""


class Tier(float, Enum):
    """The tiers below the top one, from best to worst. The value is a penalty, and a candidate's penalties add up."""

    OTHER_SYSTEM = 1e4
    FLAGGED = -GUARD_WEIGHT
    BREAKS_RULE = 1e7
    NOT_FINITE = 1e9
    COPY = 1e10
    BLANK = 1e11


@dataclass(frozen=True, eq=False)
class Tiers:
    penalties: Floats
    """(candidates,) 0 in the top tier. The lower penalty wins, whatever the scores."""
    demotions: Mapping[str, Floats]
    """(candidates,) the penalties that explanations name. Guards are explained by their weights instead."""
    breaks_rule: Mapping[str, Bools]
    """(candidates,) for each rule. Breaking one demotes a candidate only if a rival passes it."""

    @classmethod
    def of(cls, corpus: Corpus, finite: Bools, guard_flags: Iterable[Floats], rules: Mapping[str, Rule]) -> "Tiers":
        """The corpus must have been through `mark_failures`. `finite` and each flag are (candidates,)."""
        pool, demotions, breaks_rule = corpus.pool, {}, {}
        rivals = finite
        if pool.succeeded is not None:
            blank, rivals = pool.texts.blank, finite & pool.succeeded
            demotions["blank"] = Tier.BLANK.value * (~pool.succeeded & blank)
            demotions["copied"] = Tier.COPY.value * (~pool.succeeded & ~blank)
        for name, rule in rules.items():
            by_form = violations(rule, corpus)
            demoted = [rows & any_in_segment(rivals & ~rows, pool.offsets) for rows in by_form]
            breaks_rule[name], demotions[name] = by_form[0], Tier.BREAKS_RULE.value * np.any(demoted, axis=0)
        flagged = sum(guard_flags) > 0
        penalties = np.where(finite, Tier.FLAGGED.value * flagged, Tier.NOT_FINITE.value)
        return cls(sum(demotions.values(), penalties), demotions, breaks_rule)

    def per_document(self, corpus: Corpus, scores: Floats) -> "Tiers":
        """Demote all systems but one in each document: the one with the lowest penalty, then the highest score."""
        pool, documents = corpus.pool, corpus.documents
        if documents is None:
            raise InputError("--per-document needs the documents", hint="Give --docs FILE.")
        rows = best_in_top_tier(scores, self.penalties, pool.list_offsets).reshape(pool.firsts.shape)
        sums = np.zeros((2, documents.max() + 1, len(pool.systems)))
        for total, values in zip(sums, (np.where(np.isfinite(scores), scores, 0), self.penalties), strict=True):
            np.add.at(total, documents, values[rows])
        chosen = best_in_top_tier(sums[0].ravel(), sums[1].ravel(), np.arange(len(sums[0]) + 1) * len(pool.systems))
        penalties = Tier.OTHER_SYSTEM.value * (pool.system != (chosen % len(pool.systems))[documents][pool.segment])
        return Tiers(self.penalties + penalties, {**self.demotions, PER_DOCUMENT: penalties}, self.breaks_rule)


def best_in_top_tier(scores: Floats, penalties: Floats, offsets: Ints) -> Ints:
    """The row with the best score, among those of each group with the lowest penalty."""
    lowest = np.minimum.reduceat(penalties, offsets[:-1]).repeat(offsets[1:] - offsets[:-1])
    return best_rows(np.where(penalties == lowest, np.maximum(scores, -sys.float_info.max), -np.inf), offsets)


def finite_or_missing(pool: Pool) -> Bools:
    """(candidates,) False for a NaN or infinite column, or an infinite score. A score that is NaN is only missing."""
    if not pool.scores:
        return pool.finite
    scores = {name: np.where(np.isnan(values), 0, values) for name, values in pool.scores.items()}
    return replace(pool, scores=scores).finite


def mark_failures(corpus: Corpus) -> Corpus:
    """The corpus with `pool.succeeded` set to False for failed output. This comes before any score or feature."""
    pool = corpus.pool
    blank, copied = pool.texts.blank, source_copies(corpus)
    if not (blank.any() or copied.any()):
        return corpus
    blank = blank & ~copied  # a blank is the right output for a blank source
    for row in np.flatnonzero(copied):
        segment, lines = pool.segment[row], corpus.source_of(pool.systems[pool.system[row]])
        assert lines is not None
        copied[row] = _needs_translating(lines[segment], pool.texts.take(slice(*pool.offsets[segment : segment + 2])))
    failed = copied | blank
    failed &= any_in_segment(~failed, pool.offsets)
    return replace(corpus, pool=replace(pool, succeeded=~failed)) if failed.any() else corpus


def _needs_translating(source: str, candidates: Texts) -> bool:
    """Whether the source is more than a word or a name, and some candidate has replaced most of its words."""
    words = _words(source)
    if len(words) < 2 or all(word[0].isupper() for word in words):
        return False
    in_source = {word.casefold() for word in words}
    vocabularies = ({word.casefold() for word in _words(text)} for text in set(candidates))
    return any(in_text - in_source and 2 * len(in_source & in_text) <= len(in_source) for in_text in vocabularies)


def _words(text: str) -> list[str]:
    import regex

    return regex.findall(_WORD, regex.sub(_NOT_LANGUAGE, " ", without_markup(text)))
