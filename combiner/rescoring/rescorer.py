"""Applying weights to a block of segments."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from combiner.fusion.search import Fused, fuse_winners
from combiner.model.model import Model
from combiner.model.selection import check_columns, is_guard, usable, used_columns
from features.groups import GROUPS
from features.groups.base import CustomFeature, FeatureInputs, FeatureValues
from features.groups.given import STRICT_SCORES, custom_name, score_name
from features.groups.posterior import WORDS, learned_posterior
from features.groups.quality import estimates_in_use
from features.metrics.base import MetricSettings
from features.models.quality.scales import limited
from nbest.compute.arrays import Floats, Ints, best_rows
from nbest.errors import InputError, listed, log
from nbest.pool.pool import Corpus, Pool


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
        self._warned = False
        self._check_definitions()
        self._resources = model.open_resources()

    def rescore(self, corpus: Corpus) -> RescoredBlock:
        model, pool = self.model, corpus.pool
        if not corpus.first_segment:  # a file's dense columns never change, and a short last block may lack sparse ones
            check_columns(pool, model.columns)
            self._warn_of_unused(pool)
        inputs = FeatureInputs(
            corpus,
            self._resources,
            MetricSettings(model.metric.tokenize, model.metric.lowercase),
            self._device,
            self._jobs,
            used_columns(model.columns),
            model.settings.share,
            {name: function for name, function in self._custom.items() if custom_name(name) in model.weights},
            model.posteriors,
        )
        computed = {group: self._compute(group, inputs) for group in self._versions}
        for feature in model.features:
            if feature.name not in computed[feature.group]:
                cure = GROUPS[feature.group].cure.format(name=feature.name.partition("[")[2].removesuffix("]"))
                raise InputError(f"the model needs the feature {feature.name}", cure=cure)
        columns = {feature.name: computed[feature.group][feature.name] for feature in model.features}
        columns |= {f.name: limited(columns[f.name], pool.offsets, f.limit) for f in model.features if f.limit}
        scores = np.zeros(len(pool))
        for name, weight in model.weights.items():
            scores += weight * columns[name]
        finite = pool.finite if self._versions.get("scores") == STRICT_SCORES else usable(pool)
        scores[~finite] = -np.inf
        winners = best_rows(scores, pool.offsets)
        if not model.fusion:
            return RescoredBlock(model, corpus, columns, scores, winners)
        flags = sum(columns[feature.name] for feature in model.features if is_guard(feature.group))
        allowed = finite & (flags == 0)
        fused = fuse_winners(inputs, learned_posterior(WORDS, inputs), winners, allowed, model.fusion.length_cost)
        return RescoredBlock(model, corpus, columns, scores, winners, fused)

    def _warn_of_unused(self, pool: Pool) -> None:
        weights, estimated = self.model.weights, estimates_in_use(self.model.posteriors)
        unused = [
            f"the score {name}" for name in pool.scores if score_name(name) not in weights and name not in estimated
        ]
        unused += [f"the custom feature {name}" for name in self._custom if custom_name(name) not in weights]
        if unused and not self._warned:
            self._warned = True
            log.warning("there is no weight for %s, so no effect on the choice. `tune` learns one.", listed(unused))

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
