"""The model that `combine` makes for itself when it is given none."""

import pickle
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from tempfile import TemporaryFile

from combiner.model.model import GUARD_WEIGHT, Feature, FileColumn, Model
from combiner.model.selection import choose_columns, used_columns
from combiner.model.weights import Weights, resolve_weights
from features.groups import GROUPS
from features.groups.consensus import CONSENSUS
from features.groups.given import STRICT_SCORES, column_name, custom_name, score_name
from features.groups.guards import guard_flags
from features.groups.quality import QUALITY, term_name
from features.groups.surface import RANK
from features.models.quality.built_in import built_in_weights
from features.models.quality.estimates import Estimates, ScoreSample
from features.scorers import MBR
from nbest.errors import listed, log
from nbest.pool.pool import TOTAL, Corpus, Pool


def untuned_model(
    blocks: Iterator[Corpus], weights: Weights | None, custom: Collection[str], mbr: str | None
) -> tuple[Model, Iterator[Corpus]]:
    """The model for this input, and all its blocks again."""
    first = next(blocks)
    if weights is not None:
        return _weighted_model(first.pool, weights, custom), chain([first], blocks)
    if first.pool.scores.keys() == ({MBR} if mbr else set()):
        return _plain_model(first.pool), chain([first], blocks)
    sample = ScoreSample(first.pool)
    rest = _read_ahead(blocks, sample)
    estimates = sample.estimates()
    log.info("no --model, so weighing %s with the built-in weights", listed(estimates.scales))
    if flat := [name for name, scale in estimates.scales.items() if scale is None]:
        log.warning("no segment has two different scores of %s, so no effect on the choice", listed(flat))
    return estimated_model(first, estimates), chain([first], rest)


def estimated_model(corpus: Corpus, estimates: Estimates) -> Model:
    """The built-in weights of the `quality` group, and the guards. Any block of the input serves as `corpus`."""
    weights = built_in_weights(estimates)
    features = [_feature(term_name(term), QUALITY, weight) for term, weight in weights.items()]
    features += [_feature(flag, group, GUARD_WEIGHT) for flag, group in guard_flags(corpus).items()]
    model = _model(corpus.pool, features, choose_columns(corpus.pool, ["auto"], ()))
    return model.model_copy(update={"posteriors": {QUALITY: estimates}})


def report_systems(model: Model, wins: Mapping[int, int]) -> None:
    """Say what the estimates showed of each system. `wins` counts segments by the system's index."""
    estimates = model.posteriors.get(QUALITY)
    if not isinstance(estimates, Estimates) or len(model.systems) == 1:
        return
    log.info("each system's mean estimate, in standard deviations within a segment, and how often it was chosen:")
    width, segments = max(map(len, model.systems)), sum(wins.values())
    for index, name in sorted(enumerate(model.systems), key=lambda pair: -estimates.means[pair[1]]):
        share = wins.get(index, 0) / segments
        log.info("  %s  %+.2f  %3.0f%%", name.ljust(width), round(estimates.means[name], 2) + 0.0, 100 * share)


def _read_ahead(blocks: Iterator[Corpus], sample: ScoreSample) -> Iterator[Corpus]:
    """Show the sample every block now, and give them again later.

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
    """Given weights of the files' columns, the scores and the user's functions."""
    columns = choose_columns(pool, ["auto"], ())
    columns += [
        FileColumn(system=system, name=name, sparse=True, required=False)
        for system, name in sorted(pool.sparse - set(used_columns(columns)))
    ]
    groups = {column_name(*key): "given" for key in used_columns(columns)}
    groups |= {score_name(name): "scores" for name in pool.scores} | {custom_name(name): "custom" for name in custom}
    chosen = resolve_weights(weights, groups, pool.systems, columns)
    return _model(pool, [_feature(name, groups[name], weight) for name, weight in chosen.items()], columns)


def _plain_model(pool: Pool) -> Model:
    """The highest expected utility; else a single list's own best, or the consensus of several."""
    if MBR in pool.scores:
        feature = _feature(score_name(MBR), "scores", 1.0)
    elif len(pool.systems) > 1:
        log.info(
            "no --model, so taking the consensus; untuned, it often loses to the best system (see `combiner tune`)"
        )
        feature = _feature(CONSENSUS, "consensus", 1.0)
    elif (pool.systems[0], TOTAL) in pool.columns:
        feature = _feature(column_name(pool.systems[0], TOTAL), "given", 1.0)
    else:
        if pool.rank.any():
            log.info("the list has no total score, so taking each segment's first. For samples, give --mbr chrf.")
        feature = _feature(RANK, "rank", -1.0)
    return _model(pool, [feature], choose_columns(pool, ["auto"], ()))


def _feature(name: str, group: str, weight: float) -> Feature:
    version = STRICT_SCORES if group == "scores" else GROUPS[group].version
    return Feature(name=name, group=group, version=version, scale=1, weight=weight)


def _model(pool: Pool, features: Sequence[Feature], columns: Sequence[FileColumn]) -> Model:
    names = {feature.name for feature in features}
    kept = tuple(c for c in columns if not c.sparse or column_name(c.system, c.name) in names)
    return Model(systems=pool.systems, best_system=pool.systems[0], columns=kept, features=tuple(features))
