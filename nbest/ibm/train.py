"""Expectation-maximisation for IBM models 1 and 2."""

from collections.abc import Iterable

import numpy as np

from nbest.compute.arrays import Floats, Ints, offsets_of, take_groups
from nbest.compute.progress import Advance, progress
from nbest.errors import InputError, log
from nbest.ibm.model import N_LINK_WEIGHTS, IbmModel, IndexedBitext, Pairs
from nbest.ibm.tables import Side, Tables, TablesHeader, check_parallel
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokens
from nbest.tokens.words import Tokenization, WordVocabulary

PRUNE_BELOW = 1e-5
"""A pair that both models give less than this is dropped after training."""

_LEAST_LINK_WEIGHT = 1e-12


def train_tables(
    sources: Iterable[str],
    targets: Iterable[str],
    *,
    tokenize: str = "none",
    lowercase: bool = False,
    source_as_is: bool = False,
    iterations: int = 5,
    max_length: int = 250,
    jobs: int | None = None,
) -> Tables:
    """Train model 1 and then model 2 for `iterations` each, in both directions.

    `tokenize` and `lowercase` apply to both sides, or with `source_as_is` to the target alone.
    """
    if iterations < 1:
        raise InputError(f"iterations is {iterations}", hint="Give 1 or more.")
    for_target = Tokenization(tokenize=tokenize, lowercase=lowercase)
    for_source = Tokenization() if source_as_is else for_target
    source_words, target_words = for_source.split(sources), for_target.split(targets)
    kept = usable_pairs(np.diff(source_words[1]), np.diff(target_words[1]), max_length, "--max-length")
    source_vocabulary, source = number_words(*source_words, kept)
    target_vocabulary, target = number_words(*target_words, kept)
    source_side, target_side = Side(source_vocabulary, for_source), Side(target_vocabulary, for_target)
    n_source, n_target = len(source_vocabulary), len(target_vocabulary)
    with progress("Training IBM models", 4 * iterations) as advance:
        forward, forward_history = _train(
            IndexedBitext.of(source, target, n_target), n_source, iterations, jobs, advance
        )
        backward, backward_history = _train(
            IndexedBitext.of(target, source, n_source), n_target, iterations, jobs, advance
        )
    header = TablesHeader(
        source=for_source,
        target=for_target,
        sentence_pairs=len(kept),
        log_likelihoods={"forward": forward_history, "backward": backward_history},
    )
    return Tables(header, source_side, target_side, forward, backward)


def usable_pairs(source_lengths: Ints, target_lengths: Ints, max_length: int, setting: str) -> Ints:
    """The sentence pairs to train on. `setting` is what the user knows `max_length` as."""
    check_parallel(len(source_lengths), len(target_lengths))
    shorter, longer = np.minimum(source_lengths, target_lengths), np.maximum(source_lengths, target_lengths)
    kept = np.flatnonzero((shorter > 0) & (longer <= max_length))
    if not len(kept):
        raise InputError(
            f"no sentence pair has from 1 to {max_length} words on both sides",
            hint=f"Give one sentence a line, or raise {setting}.",
        )
    if len(kept) < len(shorter):
        log.warning(
            f"left out {len(shorter) - len(kept)} of {len(shorter)} sentence pairs, "
            f"which have a side that is empty or longer than {max_length} words ({setting})"
        )
    return kept


def number_words(words: Texts, offsets: Ints, kept: Ints) -> tuple[WordVocabulary, Tokens]:
    rows, offsets = take_groups(offsets, kept)
    vocabulary, ids = WordVocabulary.collect(words.take(rows))
    return vocabulary, Tokens(ids, offsets)


def _train(
    bitext: IndexedBitext, n_given: int, iterations: int, jobs: int | None, advance: Advance
) -> tuple[dict[int, IbmModel], list[float]]:
    """Both models of one direction, and the log-likelihood per word before each iteration and at the end."""
    pairs = bitext.cooccurring(n_given)
    uniform = np.full(len(pairs.given), 1 / (len(pairs.offsets) - 1), np.float32)
    model = IbmModel(pairs, uniform, np.ones(N_LINK_WEIGHTS))
    counts = np.zeros(len(pairs.given))
    models, history = {}, []
    for number in (1, 2):
        for _ in range(iterations):
            probability, link_counts = bitext.expect(model, counts, jobs)
            history.append(float(np.log(probability).mean()))
            links = model.links if number == 1 else _link_weights(*link_counts)
            model = IbmModel(pairs, normalized(counts, pairs), links)
            advance(status=f"model {number}, perplexity {np.exp(-history[-1]):.1f}")
        models[number] = model
    history.append(float(np.log(bitext.expect(model, None, jobs)[0]).mean()))
    return _pruned(models), history


def normalized(counts: Floats, pairs: Pairs) -> Floats:
    totals = np.maximum(np.bincount(pairs.given, counts), np.finfo(float).tiny)
    return (counts / totals[pairs.given]).astype(np.float32)


def _link_weights(chosen: Floats, chances: Floats) -> Floats:
    """A minorise-maximise step (Hunter, 2004).

    Sentences offer different sets of distances, so plain relative frequencies could lower the likelihood.
    """
    weights = np.divide(chosen, chances, np.zeros_like(chosen), where=chances > 0)
    weights[chances == 0] = weights[chances > 0].min()
    return np.maximum(weights / weights.max(), _LEAST_LINK_WEIGHT)


def _pruned(models: dict[int, IbmModel]) -> dict[int, IbmModel]:
    kept = np.maximum(models[1].translation, models[2].translation) >= PRUNE_BELOW
    full = models[1].pairs
    pairs = Pairs(offsets_of(np.add.reduceat(kept, full.offsets[:-1], dtype=np.int64)), full.given[kept], full.n_given)
    return {number: IbmModel(pairs, model.translation[kept], model.links) for number, model in models.items()}
