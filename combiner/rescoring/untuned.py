"""The model that `combine` makes for itself when it is given none."""

import pickle
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from combiner.model.building import build_model, guard_features, make_feature
from combiner.model.model import Feature, FileColumn, Model
from combiner.model.selection import choose_columns, used_columns
from combiner.model.weights import Weights, resolve_weights
from features.groups.consensus import CONSENSUS
from features.groups.given import STRICT_SCORES, column_name, custom_name, score_name
from features.groups.guards import COPY_FLAG, LENGTH_FLAGS
from features.groups.quality import QUALITY, term_name
from features.groups.surface import RANK
from features.models.quality.built_in import untuned_weights
from features.models.quality.estimates import Estimates, ScoreSample
from features.scorers import MBR
from nbest.errors import listed, log
from nbest.pool.pool import ALL_SYSTEMS, TOTAL, Corpus, Pool


def untuned_model(
    blocks: Iterator[Corpus], weights: Weights | None, custom: Collection[str], mbr: str | None
) -> tuple[Model, Iterator[Corpus]]:
    """The model for this input, and an iterator that gives all of its blocks from the start."""
    first = next(blocks)
    if weights is not None:
        return _weighted_model(first.pool, weights, custom), chain([first], blocks)
    _warn_of_copies(first.pool)
    if first.pool.scores.keys() == ({MBR} if mbr else set()):
        return _plain_model(first), chain([first], blocks)
    sample = ScoreSample(first.pool)
    rest = _read_ahead(blocks, sample)
    estimates = sample.estimates()
    log.info("there is no --model, so the choice uses %s with the built-in weights", listed(estimates.scales))
    if flat := [name for name, scale in estimates.scales.items() if scale is None]:
        log.warning("no segment has two different scores of %s, so it has no effect on the choice", listed(flat))
    return _estimated_model(first, estimates), chain([first], rest)


def _warn_of_copies(pool: Pool) -> None:
    """Without tuning, nothing learns that two systems are one. A request of one or two segments may well agree."""
    if len(pool.systems) < 3 or pool.n_segments < 3:
        return
    by_output = defaultdict(list)
    for index, name in enumerate(pool.systems):
        by_output[tuple(pool.texts.take(np.flatnonzero(pool.system == index)))].append(name)
    for names in by_output.values():
        if 1 < len(names) < len(pool.systems):
            problem = f"the systems {listed(names)} have the same output, so it gets {len(names)} votes"
            log.warning("%s. Give it only once.", problem)


def _estimated_model(corpus: Corpus, estimates: Estimates) -> Model:
    """The built-in weights of the `quality` group, and the guards. Any block of the input serves as `corpus`."""
    features = [_feature(term_name(term), QUALITY, weight) for term, weight in untuned_weights(estimates).items()]
    return _guarded_model(corpus, features, posteriors={QUALITY: estimates})


def _read_ahead(blocks: Iterator[Corpus], sample: ScoreSample) -> Iterator[Corpus]:
    """Add every block to the sample now, and return an iterator that gives them again.

    They wait in a file without a name, because a pipe cannot be read twice and a scorer should not run twice.
    """

    def wait(second: Corpus) -> Iterator[Corpus]:
        with TemporaryFile() as file:
            for corpus in chain([second], blocks):
                sample.add(corpus.pool)
                pickle.dump(corpus, file)
            end = file.tell()
            file.seek(0)
            while file.tell() < end:
                yield pickle.load(file)

    if (second := next(blocks, None)) is None:
        return iter(())
    again = wait(second)
    return chain([next(again)], again)


def _weighted_model(pool: Pool, weights: Weights, custom: Collection[str]) -> Model:
    """The user's weights for columns, scores and functions. There are no guards, as a decoder has none."""
    columns = choose_columns(pool, ["auto"], ())
    columns += [
        FileColumn(system=system, name=name, sparse=True, required=False)
        for system, name in sorted(pool.sparse - set(used_columns(columns)))
    ]
    groups = {column_name(*key): "given" for key in used_columns(columns)}
    groups |= {score_name(name): "scores" for name in pool.scores} | {custom_name(name): "custom" for name in custom}
    chosen = resolve_weights(weights, groups, pool.systems, columns)
    columns = [column for column in columns if not column.sparse or column_name(column.system, column.name) in chosen]
    return build_model(pool, [_feature(name, groups[name], weight) for name, weight in chosen.items()], columns)


def _plain_model(corpus: Corpus) -> Model:
    """The highest expected utility; else a single list's own best, or the consensus of several."""
    pool = corpus.pool
    if MBR in pool.scores:
        feature = _feature(score_name(MBR), "scores", 1.0)
    elif len(pool.systems) > 1:
        log.info(
            "there is no --model, so the candidates are ranked by the consensus of the systems. "
            "That often loses to the best system. If you have a dev set, run `combiner tune`."
        )
        feature = _feature(CONSENSUS, "consensus", 1.0)
    elif (pool.systems[0], TOTAL) in pool.columns:
        feature = _feature(column_name(pool.systems[0], TOTAL), "given", 1.0)
    else:
        if pool.rank.any():
            log.info(
                "the list has no total score, so each segment's first candidate is taken. For samples, give --mbr chrf."
            )
        feature = _feature(RANK, "rank", -1.0)
    return _guarded_model(corpus, [feature], "sample-guards" if MBR in pool.scores else "guards")


def _feature(name: str, group: str, weight: float) -> Feature:
    feature = make_feature(name, group, weight)
    return feature.model_copy(update={"version": STRICT_SCORES}) if group == "scores" else feature


def _guarded_model(corpus: Corpus, features: list[Feature], guards: str = "guards", **fields: Any) -> Model:
    features = [*features, *guard_features(guards, *LENGTH_FLAGS)]
    if ALL_SYSTEMS in corpus.sources:
        features += guard_features("copy-guard", COPY_FLAG)
    dense = [column for column in choose_columns(corpus.pool, ["auto"], ()) if not column.sparse]
    return build_model(corpus.pool, features, dense, **fields)
