"""The terms that predict a rating: what the texts give once, and what each system's quality adds to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from features.metrics.agreement import consensus_depth, map_chunks, mean_f_scores, pseudo_references
from features.metrics.chrf import ORDER
from features.models.quality.estimates import Estimated, if_voting
from nbest.compute.arrays import Bools, Floats, Ints, group_of, offsets_of
from nbest.compute.segments import centred, means, medians
from nbest.pool.pool import ALL_SYSTEMS, Corpus, Pool
from nbest.pool.texts import Texts
from nbest.tokens.ngrams import list_items
from nbest.tokens.tokenizer import PlainWords, Tokens, characters

_NEARNESS = 12
"""A text that is a twelfth less similar counts 1 / e as much as a neighbour."""
_LEAST_DISAGREEMENT = 0.02
"""Smaller differences in agreement are not stretched to a spread of 1."""
_DOCUMENT_DOUBT = 3
_LARGEST_EXPONENT = 30


@dataclass(frozen=True, eq=False)
class QualityFeatures:
    """A corpus, with all pairs of candidates summed up by system. Each system has one vote, however long its list."""

    corpus: Corpus
    estimated: Estimated | None
    words: Tokens
    vocabulary: list[str]
    surface: dict[str, Floats]
    similarity: Floats
    """(candidates, systems) from 0 to 1, the mean against each system. For its own or a silent one, against all."""
    nearness: Floats
    """(candidates, systems) each system's share of the texts that are much like this one."""
    support: Floats
    """(candidates, systems) the similarity to each system's voters, times their `votes`."""
    votes: Floats
    """(candidates, systems) more for voters with better estimates."""

    @classmethod
    def of(cls, corpus: Corpus, estimated: Estimated | None, jobs: int | None) -> "QualityFeatures":
        pool, tokenizer = corpus.pool, PlainWords()
        words = tokenizer.encode(pool.texts)
        sources = tokenizer.encode(Texts.of(corpus.sources.get(ALL_SYSTEMS) or [""] * pool.n_segments))
        vocabulary = tokenizer.vocabulary
        numbers: dict[str, int] = {}
        lower = np.array([numbers.setdefault(word.lower(), len(numbers)) for word in vocabulary], np.int32)
        say = np.ones(len(pool)) if estimated is None else _exp(estimated.overall)
        voting = pseudo_references(pool, consensus_depth(pool))
        length, copied = np.empty((2, len(pool)))
        by_system = np.empty((4, len(pool), len(pool.systems)), np.float32)

        def fill(segments: slice, rows: slice, offsets: Ints) -> None:
            letters, lowered = characters(pool.texts.take(rows)), _part(words, rows, lower)
            length[rows] = letters.lengths
            copied[rows] = _copied(lowered, _part(sources, segments, lower), offsets, voting[rows])
            panel = _Panel(offsets, pool.system[rows], np.flatnonzero(voting[rows]), len(pool.systems))
            by_system[:, rows] = panel.sum_up(panel.similarity(letters, lowered), say[rows])

        map_chunks(fill, pool.texts, pool.offsets, jobs)
        ratio = np.log((length + 1) / (medians(if_voting(length, pool), pool.offsets) + 1))
        surface = {"long": 10 * ratio.clip(0, 0.5), "short": 10 * (-ratio).clip(0, 0.5), "copied": copied}
        return cls(corpus, estimated, words, vocabulary, surface, *by_system)

    @cached_property
    def distinct_words(self) -> tuple[Ints, Ints]:
        """Each candidate's row, and the id of each word that it has, in pairs. They are in the order of the text."""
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
        say = _exp((6 if estimated is None else 3) * quality)
        agreement = centred(_weigh(self.support, say) / _weigh(self.votes, say).clip(1e-300), pool.offsets)
        variance = means(agreement**2, pool.offsets)[pool.segment]
        terms = {
            "system": quality[pool.system],
            "neighbours": _weigh(self.nearness, quality),
            "long": self.surface["long"],
            "copied": self.surface["copied"],
            "agreement": agreement / np.sqrt(variance + _LEAST_DISAGREEMENT**2),
        }
        if estimated is None:
            terms["short"] = self.surface["short"]
        else:
            surprise = estimated.overall - quality[pool.system]
            terms |= {"estimate": estimated.overall, "document": _elsewhere(surprise, pool, self.corpus.documents)}
        return {name: centred(values, pool.offsets) for name, values in terms.items()}


class _Panel:
    """The voters of some segments, each in a seat of its segment."""

    def __init__(self, offsets: Ints, system: Ints, voting: Ints, n_systems: int) -> None:
        self._offsets, self._system, self._n_systems = offsets, system, n_systems
        segment = group_of(offsets)
        self._seat = np.full(len(system), -1)
        self._seat[voting] = np.arange(len(voting)) - np.searchsorted(voting, offsets)[segment[voting]]
        seated = np.full((len(offsets) - 1, max(self._seat.max() + 1, 1)), -1)
        seated[segment[voting], self._seat[voting]] = voting
        self._voter = seated[segment]
        """(candidates, seats) the row in each seat, or -1."""
        lists = segment * n_systems + system
        # Where lists compete, a candidate's own list has no say: it would always agree.
        side = system if n_systems > 1 else np.arange(len(system))
        counts = (self._voter >= 0) & (side[self._voter] != side[:, None])
        self._shares = counts / np.bincount(lists[voting], minlength=lists[-1] + 1).clip(1)[lists][self._voter]

    def similarity(self, letters: Tokens, words: Tokens) -> Floats:
        """(candidates, seats) from 0 to 1: the mean of chrF and the F1 of words and pairs of words."""
        offsets, seats = self._offsets, self._voter.shape[1]
        chrf = mean_f_scores(list_items(letters, offsets, ORDER), offsets, self._seat, seats, beta=2)
        return (chrf + mean_f_scores(list_items(words, offsets, 2), offsets, self._seat, seats, beta=1)) / 200

    def sum_up(self, similarity: Floats, say: Floats) -> list[Floats]:
        """The four tables of a `QualityFeatures`. `say` is (candidates,)."""
        n_systems, rows = self._n_systems, np.arange(len(similarity))
        cells = (rows[:, None] * n_systems + self._system[self._voter]).ravel()

        def total(values: Floats | float) -> Floats:
            sums = np.bincount(cells, (values * self._shares).ravel(), len(rows) * n_systems)
            return np.asarray(sums, float).reshape(-1, n_systems)

        heard, sums, near = total(1.0), total(similarity), total(np.exp(_NEARNESS * (similarity - 1)))
        overall = sums.sum(axis=1, keepdims=True) / heard.sum(axis=1, keepdims=True).clip(1e-9)
        mean = np.where(heard > 0, sums / heard.clip(1e-9), overall)
        near[rows, self._system] = 1
        votes = say[self._voter]
        return [mean, near / near.sum(axis=1, keepdims=True), total(similarity * votes), total(votes)]


def _part(tokens: Tokens, texts: slice, renumbered: Ints) -> Tokens:
    offsets = tokens.offsets[texts.start : texts.stop + 1]
    return Tokens(renumbered[tokens.ids[offsets[0] : offsets[-1]]], offsets - offsets[0])


def _copied(words: Tokens, sources: Tokens, offsets: Ints, voting: Bools) -> Floats:
    """(candidates,) up to 2: words kept from the source, each counting less the more other voters keep it too."""
    if not len(sources.ids):
        return np.zeros(len(words))
    ids = np.insert(words.ids, np.repeat(words.offsets[offsets[1:]], sources.lengths), sources.ids)
    is_source = np.insert(np.zeros(len(words), bool), offsets[1:], True)
    together = Tokens(ids, offsets_of(np.insert(words.lengths, offsets[1:], sources.lengths)))
    items = list_items(together, offsets + np.arange(len(offsets)), 1)
    holders, in_source = items.vote(is_source.astype(np.int32), np.insert(voting, offsets[1:], True), 2).T
    others = np.add.reduceat(voting, offsets[:-1], dtype=np.int64)[items.segment] - 1
    support = (holders - 1).clip(0) / others.clip(1)
    return items.total((in_source * (1 - support) ** 2)[:, None])[~is_source, 0].clip(max=2)


def _elsewhere(values: Floats, pool: Pool, documents: Ints | None) -> Floats:
    """(candidates,) the system's shrunk mean in the other segments of the document."""
    if documents is None:
        return np.zeros(len(pool))
    by_list = means(values, pool.list_offsets).reshape(pool.n_segments, -1)
    sums = np.zeros((documents.max() + 1, len(pool.systems)))
    np.add.at(sums, documents, by_list)
    others = np.bincount(documents)[documents, None] - 1
    return ((sums[documents] - by_list) / (others + _DOCUMENT_DOUBT))[pool.segment, pool.system]


def _weigh(table: Floats, by_system: Floats) -> Floats:
    """Not by BLAS, whose rounding varies with a row's place."""
    return (table * by_system).sum(axis=1)


def _exp(values: Floats) -> Floats:
    return np.exp(values.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
