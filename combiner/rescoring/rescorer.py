"""Applying weights to a block of segments."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from combiner.fusion.search import Fused, fuse_winners
from combiner.model.model import Feature, FileColumn, Model
from combiner.model.selection import check_columns, choose_columns, is_guard, used_columns
from combiner.model.weights import Weights, resolve_weights
from features.groups import GROUPS
from features.groups.base import CustomFeature, FeatureInputs, FeatureValues
from features.groups.consensus import CONSENSUS
from features.groups.given import column_name
from features.groups.posterior import WORDS, learned_posterior
from features.groups.surface import RANK
from features.metrics.base import MetricSettings
from nbest.compute.arrays import Floats, Ints, best_rows
from nbest.errors import InputError, listed, log
from nbest.pool.pool import TOTAL, Corpus, Pool


@dataclass(frozen=True, eq=False)
class RescoredBlock:
    model: Model
    corpus: Corpus
    columns: FeatureValues
    scores: Floats
    """(candidates,) -inf for a candidate with a NaN or infinite value."""
    winners: Ints
    """(segments,)"""
    fused: Mapping[int, Fused] = field(default_factory=dict)
    """By segment, where a new candidate beat the winner."""

    @property
    def texts(self) -> list[str]:
        chosen = self.corpus.pool.texts.take(self.winners)
        return [self.fused[segment].text if segment in self.fused else text for segment, text in enumerate(chosen)]

    def ranking(self, segment: int, most: int) -> list[int]:
        """The rows of the segment's best distinct texts, best first."""
        pool = self.corpus.pool
        start, stop = pool.offsets[segment : segment + 2]
        best: dict[str, int] = {}
        for row in (start + np.argsort(-self.scores[start:stop], kind="stable")).tolist():
            best.setdefault(pool.texts[row], row)
            if len(best) == most:
                break
        return list(best.values())


class Rescorer:
    """Keeps a model's resources loaded from one block to the next."""

    def __init__(self, model: Model, custom: Mapping[str, CustomFeature], device: str, jobs: int | None) -> None:
        self.model, self._custom, self._device, self._jobs = model, custom, device, jobs
        self._versions = {feature.group: feature.version for feature in model.features}
        self._check_definitions()
        self._resources = model.open_resources()

    def rescore(self, corpus: Corpus) -> RescoredBlock:
        model, pool = self.model, corpus.pool
        if not corpus.first_segment:  # a file's dense columns never change, and a short last block may lack sparse ones
            check_columns(pool, model.columns)
        inputs = FeatureInputs(
            corpus,
            self._resources,
            MetricSettings(model.metric.tokenize, model.metric.lowercase),
            self._device,
            self._jobs,
            used_columns(model.columns),
            model.settings.share,
            self._custom,
            model.posteriors,
        )
        computed = {group: self._compute(group, inputs) for group in self._versions}
        for feature in model.features:
            if feature.name not in computed[feature.group]:
                cure = GROUPS[feature.group].cure.format(name=feature.name.partition("[")[2].removesuffix("]"))
                raise InputError(f"the model needs the feature {feature.name}", cure=cure)
        columns = {feature.name: computed[feature.group][feature.name] for feature in model.features}
        scores = np.zeros(len(pool))
        for name, weight in model.weights.items():
            scores += weight * columns[name]
        scores[~pool.finite] = -np.inf
        winners = best_rows(scores, pool.offsets)
        if not model.fusion:
            return RescoredBlock(model, corpus, columns, scores, winners)
        flags = sum(columns[feature.name] for feature in model.features if is_guard(feature.group))
        allowed = pool.finite & (flags == 0)
        fused = fuse_winners(inputs, learned_posterior(WORDS, inputs), winners, allowed, model.fusion.length_cost)
        return RescoredBlock(model, corpus, columns, scores, winners, fused)

    def _compute(self, group: str, inputs: FeatureInputs) -> Mapping[str, Floats]:
        if lack := GROUPS[group].lacks(inputs):
            raise InputError(
                f"the model's feature group {group!r} needs an input that tuning had", cure=f"Give {lack}."
            )
        return GROUPS[group].compute_as(self._versions[group])(inputs)

    def _check_definitions(self) -> None:
        model = self.model
        for feature in model.features:
            if feature.group not in GROUPS or not 1 <= feature.version <= GROUPS[feature.group].version:
                problem = (
                    f"the model uses version {feature.version} of the feature group {feature.group!r}, which is unknown"
                )
                raise InputError(problem, cure="Upgrade nbest-combiner, or restore the file if it was edited.")
        needed = {*self._versions, *[WORDS] * bool(model.fusion)}
        if lacking := {group for group in needed if GROUPS[group].fit} - model.posteriors.keys():
            raise InputError(f"the model lacks its {listed(sorted(lacking))}", cure="Restore the file, or tune again.")


def untuned_model(pool: Pool, weights: Weights | None) -> Model:
    """Given weights of the files' columns and scores; else a single list's own best, or the consensus of several."""
    columns = choose_columns(pool, ["auto"], ())
    if weights is not None:
        columns += [
            FileColumn(system=system, name=name, sparse=True, required=False)
            for system, name in sorted(pool.sparse - set(used_columns(columns)))
        ]
        groups = {column_name(*key): "given" for key in used_columns(columns)}
        groups |= {f"score[{name}]": "scores" for name in pool.scores}
        chosen = resolve_weights(weights, groups, pool.systems, columns)
    elif len(pool.systems) > 1:
        log.info(
            "no --model, so taking the consensus; untuned, it often loses to the best system (see `combiner tune`)"
        )
        groups, chosen = {CONSENSUS: "consensus"}, {CONSENSUS: 1.0}
    elif (pool.systems[0], TOTAL) in pool.columns:
        total = column_name(pool.systems[0], TOTAL)
        groups, chosen = {total: "given"}, {total: 1.0}
    else:
        groups, chosen = {RANK: "rank"}, {RANK: -1.0}
    features = tuple(
        Feature(name=name, group=groups[name], version=GROUPS[groups[name]].version, scale=1, weight=weight)
        for name, weight in chosen.items()
    )
    kept = tuple(c for c in columns if not c.sparse or column_name(c.system, c.name) in chosen)
    return Model(systems=pool.systems, best_system=pool.systems[0], columns=kept, features=features)
