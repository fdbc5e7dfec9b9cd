"""The quality features: the terms of the linear model that predicts a candidate's rating.

Comparing the texts is the slow part, and is done once. The terms can then be computed for any qualities of the systems.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from features.metrics.agreement import consensus_depth, map_chunks, mean_f_scores, pseudo_references
from features.metrics.chrf import ORDER
from features.models.quality.estimates import Estimated, unless_failed
from nbest.compute.arrays import Bools, Floats, Ints, group_of, offsets_of
from nbest.compute.segments import centred, means, medians
from nbest.pool.pool import ALL_SYSTEMS, Corpus, Pool
from nbest.pool.texts import Texts
from nbest.tokens.ngrams import list_items
from nbest.tokens.tokenizer import PlainWords, Tokens, characters

_NEIGHBOUR_DECAY = 12
"""A neighbour's weight is exp(this * (similarity - 1))."""
_LEAST_DISAGREEMENT = 0.02
"""Smaller differences in agreement are not scaled up to unit variance."""
_DOCUMENT_PRIOR_SEGMENTS = 3
_LARGEST_EXPONENT = 30
SIMILARITY_SCALE = 10
"""Brings differences in similarity to about the size of the other terms."""


@dataclass(frozen=True, eq=False)
class QualityFeatures:
    """How similar each candidate is to each system's pseudo-references. Each system has the same total weight."""

    corpus: Corpus
    estimated: Estimated | None
    words: Tokens
    vocabulary: list[str]
    surface: dict[str, Floats]
    similarity: Floats
    """(candidates, systems) the mean similarity, from 0 to 1.

    For the candidate's own system, and for one that failed, it is the mean over the other systems.
    """
    neighbour_shares: Floats
    """(candidates, systems) each system's share of the candidate's neighbours, which are the texts most like it."""
    weighted_similarity: Floats
    """(candidates, systems) the sum of similarity times weight, over each system's pseudo-references."""
    total_weight: Floats
    """(candidates, systems) the sum of those weights. A pseudo-reference with a better estimate weighs more."""

    @classmethod
    def of(cls, corpus: Corpus, estimated: Estimated | None, jobs: int | None) -> "QualityFeatures":
        pool, tokenizer = corpus.pool, PlainWords()
        words = tokenizer.encode(pool.texts)
        sources = tokenizer.encode(Texts.of(corpus.sources.get(ALL_SYSTEMS) or [""] * pool.n_segments))
        vocabulary = tokenizer.vocabulary
        numbers: dict[str, int] = {}
        lower = np.array([numbers.setdefault(word.lower(), len(numbers)) for word in vocabulary], np.int32)
        weight = np.ones(len(pool)) if estimated is None else _exp(estimated.overall)
        is_reference = pseudo_references(pool, consensus_depth(pool))
        length, copied = np.empty((2, len(pool)))
        tables = np.empty((4, len(pool), len(pool.systems)), np.float32)

        def fill(segments: slice, rows: slice, offsets: Ints) -> None:
            letters, lowered = characters(pool.texts.take(rows)), _part(words, rows, lower)
            length[rows] = letters.lengths
            copied[rows] = _copied(lowered, _part(sources, segments, lower), offsets, is_reference[rows])
            references = _PseudoReferences(offsets, pool.system[rows], is_reference[rows], len(pool.systems))
            tables[:, rows] = references.by_system(references.similarity(letters, lowered), weight[rows])

        map_chunks(fill, pool.texts, pool.offsets, jobs)
        ratio = np.log((length + 1) / (medians(unless_failed(length, pool), pool.offsets) + 1))
        surface = {"long": 10 * ratio.clip(0, 0.5), "short": 10 * (-ratio).clip(0, 0.5), "copied": copied}
        return cls(corpus, estimated, words, vocabulary, surface, *tables)

    @cached_property
    def distinct_words(self) -> tuple[Ints, Ints]:
        """Pairs of a candidate's row and the id of a word that it contains, in the order of the text."""
        text = group_of(self.words.offsets)
        first = np.sort(np.unique(text * len(self.vocabulary) + self.words.ids, return_index=True)[1])
        return text[first], self.words.ids[first]

    def word_sums(self, weights: Floats) -> Floats:
        """(candidates,) the sum of `weights` (vocabulary,) over the words that each has."""
        text, word = self.distinct_words
        return np.bincount(text, weights[word], len(self.words)).astype(float)

    def terms(self, quality: Floats) -> dict[str, Floats]:
        """(candidates,) each, centred within segments. `quality` is (systems,), in standard deviations."""
        pool, estimated = self.corpus.pool, self.estimated
        weight = _exp((6 if estimated is None else 3) * quality)
        total_weight = _weighted_sum(self.total_weight, weight).clip(1e-300)
        agreement = centred(_weighted_sum(self.weighted_similarity, weight) / total_weight, pool.offsets)
        variance = means(agreement**2, pool.offsets)[pool.segment]
        terms = {
            "system": quality[pool.system],
            "neighbours": _weighted_sum(self.neighbour_shares, quality),
            "long": self.surface["long"],
            "copied": self.surface["copied"],
            "agreement": agreement / np.sqrt(variance + _LEAST_DISAGREEMENT**2),
        }
        if estimated is None:
            terms["short"] = self.surface["short"]
        else:
            residual = estimated.overall - quality[pool.system]
            terms |= {"estimate": estimated.overall, "document": _document_means(residual, pool, self.corpus.documents)}
        terms["similarity"] = SIMILARITY_SCALE * self._similarity_to_good_systems(quality)
        terms["leader"] = (_exp(8 * quality) / _exp(8 * quality).sum())[pool.system]
        return {name: centred(values, pool.offsets) for name, values in terms.items()}

    def _similarity_to_good_systems(self, quality: Floats) -> Floats:
        """(candidates,) the weighted mean over the other systems, or in a single list over the other candidates."""
        if len(quality) == 1:
            return self.similarity[:, 0].astype(float)
        weights = _exp(6 * quality) * (1 - np.eye(len(quality)))
        weights /= weights.sum(axis=1, keepdims=True)
        return _weighted_sum(self.similarity, weights[self.corpus.pool.system])


class _PseudoReferences:
    """The pseudo-references of some segments, as a table with a row for each candidate."""

    def __init__(self, offsets: Ints, system: Ints, is_reference: Bools, n_systems: int) -> None:
        self._offsets, self._system, self._n_systems = offsets, system, n_systems
        segment, references = group_of(offsets), np.flatnonzero(is_reference)
        self._column = np.full(len(system), -1)
        self._column[references] = np.arange(len(references)) - references.searchsorted(offsets)[segment[references]]
        rows = np.full((len(offsets) - 1, max(self._column.max() + 1, 1)), -1)
        rows[segment[references], self._column[references]] = references
        self._rows = rows[segment]
        """(candidates, columns) the rows of the pseudo-references of each candidate's segment, padded with -1."""
        lists = segment * n_systems + system
        # A candidate's own list would always agree, so it is left out. In a single list, only the candidate is.
        side = system if n_systems > 1 else np.arange(len(system))
        counts = (self._rows >= 0) & (side[self._rows] != side[:, None])
        self._shares = counts / np.bincount(lists[references], minlength=lists[-1] + 1).clip(1)[lists][self._rows]

    def similarity(self, letters: Tokens, words: Tokens) -> Floats:
        """(candidates, columns) from 0 to 1: the mean of chrF, and the F1 of word unigrams and bigrams."""
        offsets, n_columns = self._offsets, self._rows.shape[1]
        chrf = mean_f_scores(letters, ORDER, offsets, self._column, n_columns, beta=2)
        return (chrf + mean_f_scores(words, 2, offsets, self._column, n_columns, beta=1)) / 200

    def by_system(self, similarity: Floats, weight: Floats) -> list[Floats]:
        """The last four fields of `QualityFeatures`. `weight` is (candidates,), and applies to pseudo-references."""
        n_systems, rows = self._n_systems, np.arange(len(similarity))
        cells = (rows[:, None] * n_systems + self._system[self._rows]).ravel()

        def total(values: Floats | float) -> Floats:
            sums = np.bincount(cells, (values * self._shares).ravel(), len(rows) * n_systems)
            return np.asarray(sums, float).reshape(-1, n_systems)

        mass, sums, near = total(1.0), total(similarity), total(np.exp(_NEIGHBOUR_DECAY * (similarity - 1)))
        overall = sums.sum(axis=1, keepdims=True) / mass.sum(axis=1, keepdims=True).clip(1e-9)
        mean = np.where(mass > 0, sums / mass.clip(1e-9), overall)
        near[rows, self._system] = 1
        weights = weight[self._rows]
        return [mean, near / near.sum(axis=1, keepdims=True), total(similarity * weights), total(weights)]


def _part(tokens: Tokens, texts: slice, renumbered: Ints) -> Tokens:
    offsets = tokens.offsets[texts.start : texts.stop + 1]
    return Tokens(renumbered[tokens.ids[offsets[0] : offsets[-1]]], offsets - offsets[0])


def _copied(words: Tokens, sources: Tokens, offsets: Ints, is_reference: Bools) -> Floats:
    """(candidates,) how many source words each keeps, up to 2. A word counts less if other candidates keep it too."""
    if not len(sources.ids):
        return np.zeros(len(words))
    ids = np.insert(words.ids, np.repeat(words.offsets[offsets[1:]], sources.lengths), sources.ids)
    is_source = np.insert(np.zeros(len(words), bool), offsets[1:], True)
    together = Tokens(ids, offsets_of(np.insert(words.lengths, offsets[1:], sources.lengths)))
    items = list_items(together, offsets + np.arange(len(offsets)), 1)
    holders, in_source = items.vote(is_source.astype(np.int32), np.insert(is_reference, offsets[1:], True), 2).T
    others = np.add.reduceat(is_reference, offsets[:-1], dtype=np.int64)[items.segment] - 1
    kept_by_others = (holders - 1).clip(0) / others.clip(1)
    return items.total((in_source * (1 - kept_by_others) ** 2)[:, None])[~is_source, 0].clip(max=2)


def _document_means(values: Floats, pool: Pool, documents: Ints | None) -> Floats:
    """(candidates,) the system's shrunk mean in the other segments of the document."""
    if documents is None:
        return np.zeros(len(pool))
    by_list = means(values, pool.list_offsets).reshape(pool.n_segments, -1)
    sums = np.zeros((documents.max() + 1, len(pool.systems)))
    np.add.at(sums, documents, by_list)
    others = np.bincount(documents)[documents, None] - 1
    return ((sums[documents] - by_list) / (others + _DOCUMENT_PRIOR_SEGMENTS))[pool.segment, pool.system]


def _weighted_sum(table: Floats, by_system: Floats) -> Floats:
    """`table @ by_system`, but without BLAS, whose rounding varies with the position of a row."""
    return (table * by_system).sum(axis=1)


def _exp(values: Floats) -> Floats:
    return np.exp(values.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
