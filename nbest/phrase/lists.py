"""From the translation options of some sentences, and weights, to their n-best lists."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nbest.compute.arrays import Floats, Ints, group_of, offsets_of, take_groups
from nbest.compute.threads import thread_map
from nbest.decoders.mix import Weights
from nbest.lm.automaton import Automaton, score_phrases
from nbest.phrase.derivations import Derivations, best_derivations
from nbest.phrase.options import TranslationOptions
from nbest.phrase.search import ARC, MIX, ScoredOptions, SearchParameters, search
from nbest.phrase.settings import PhraseSearch
from nbest.pool.pool import TOTAL
from nbest.tokens.tokenizer import Tokens

_BLANK = Derivations(np.zeros(1), np.zeros(1, np.int64), np.empty(0, ARC))
_SENTENCES_A_TASK = 8


class Batch(NamedTuple):
    """Some sentences, ready to be searched with any weights."""

    options: TranslationOptions
    offsets: Ints
    """(sentences + 1,) into the source tokens."""
    lm: Automaton
    lm_ids: Ints
    """The language model's id of each target word."""
    copies: Sequence[str]
    """The unknown words that the output may hold. Their ids follow those of the target vocabulary."""


class TokenLists(NamedTuple):
    tokens: Tokens
    offsets: Ints
    """(sentences + 1,)"""
    columns: dict[str, Floats]


def decode_batch(batch: Batch, weights: Weights, settings: PhraseSearch, nbest: int, jobs: int | None) -> TokenLists:
    """The table features are the weights whose names start with `tm`, in the order of the options' scores."""
    options = batch.options
    names = ["words", "phrases", "unknown", *(name for name in weights if name.startswith("tm"))]
    values = np.column_stack([options.targets.lengths, np.ones(len(options.group)), options.is_unknown, options.scores])
    scores = sum(weights[name] * column for name, column in zip(names, values.T, strict=True))
    kept, spans, scored = _best_options(batch, weights, np.asarray(scores), settings.table_limit)
    parameters = SearchParameters(
        float(weights["lm"]), float(weights["distortion"]), settings.distortion_limit, settings.beam, nbest > 1
    )

    def decode(first: int) -> list[Derivations]:
        results = []
        for sentence in range(first, min(first + _SENTENCES_A_TASK, len(batch.offsets) - 1)):
            start, stop = batch.offsets[sentence : sentence + 2].tolist()
            graph = search(spans[start:stop], scored, batch.lm, parameters) if stop > start else None
            results.append(best_derivations(*graph, scored, stop - start, nbest) if graph else _BLANK)
        return results

    tasks = thread_map(decode, range(0, len(batch.offsets) - 1, _SENTENCES_A_TASK), jobs)
    lists = [derivations for task in tasks for derivations in task]
    totals, lengths, arcs = (np.concatenate(parts) for parts in zip(*lists, strict=True))
    steps, used = offsets_of(lengths), kept[arcs["option"]]
    candidate, n_candidates = group_of(steps), len(totals)
    sums = csr_array((np.ones(len(used)), used, steps), shape=(n_candidates, len(values))) @ values
    columns = dict(zip(names, sums.T.copy(), strict=True))
    columns["lm"] = np.bincount(candidate, arcs["lm"], n_candidates)
    columns["distortion"] = 0.0 - np.bincount(candidate, arcs["jump"], n_candidates)
    if "reordering.0" in weights:
        columns |= _reordering_columns(options.orientations, used, arcs["orientation"], steps)
    rows, offsets = take_groups(options.targets.offsets, used)
    return TokenLists(
        Tokens(options.targets.ids[rows], offsets[steps]),
        offsets_of([len(derivations.scores) for derivations in lists]),
        {name: columns[name] for name in weights} | {TOTAL: totals},
    )


def _best_options(batch: Batch, weights: Weights, scores: Floats, limit: int) -> tuple[Ints, Ints, ScoredOptions]:
    """The `limit` best options of each group: their rows, each span's range of them, and what the search needs."""
    options, alone = batch.options, np.empty(len(scores))
    score_phrases(batch.lm, batch.lm_ids[options.targets.ids], options.targets.offsets, alone)
    estimates = scores + weights["lm"] * alone
    order = np.lexsort((-estimates, options.group))
    sizes = np.bincount(options.group, minlength=1)
    kept = order[np.arange(len(order)) - offsets_of(sizes)[options.group] < limit]
    bounds = offsets_of(np.minimum(sizes, limit)).astype(np.int32)
    spans = np.stack([bounds[options.span_groups], bounds[options.span_groups + 1]], axis=2)
    spans[options.span_groups < 0] = 0
    orientations = options.orientations[kept] * np.array([weights.get(f"reordering.{n}", 0.0) for n in range(6)])
    bits = orientations[:, 3:].view(np.int64) >> 1
    next_keys = ((bits[:, 0] * MIX + bits[:, 1]) * MIX + bits[:, 2]) * 2 + ("reordering.0" in weights)
    rows, offsets = take_groups(options.targets.offsets, kept)
    words = options.targets.ids[rows]
    scored = ScoredOptions(scores[kept], estimates[kept], orientations, next_keys, offsets, words, batch.lm_ids[words])
    return kept, spans, scored


def _reordering_columns(orientations: Floats, used: Ints, orientation: Ints, steps: Ints) -> dict[str, Floats]:
    """Each phrase's orientation is scored by its own pair, and by the pair before it."""
    candidate, n_candidates = group_of(steps), len(steps) - 1
    later = np.flatnonzero(candidate[1:] == candidate[:-1]) + 1
    cells = np.append(6 * candidate + orientation, 6 * candidate[later] + 3 + orientation[later])
    values = np.append(orientations[used, orientation], orientations[used[later - 1], 3 + orientation[later]])
    sums = np.bincount(cells, values, 6 * n_candidates).reshape(n_candidates, 6)
    return {f"reordering.{index}": sums[:, index].astype(float) for index in range(6)}
