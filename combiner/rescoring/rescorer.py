"""Applying weights to a block of segments."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from combiner.documents.joining import demote_unfitting, surely_cut
from combiner.fusion.search import Fused, fuse_winners
from combiner.model.model import GUARD_WEIGHT, Model
from combiner.model.selection import check_columns, is_guard, used_columns
from combiner.rules.constraints import Rule, passes
from combiner.rules.tiers import Tiers, best_in_top_tier, finite_or_missing
from features.groups import GROUPS
from features.groups.base import CustomFeature, FeatureInputs, FeatureValues
from features.groups.given import STRICT_SCORES, column_name, custom_name, score_name
from features.groups.posterior import WORDS, learned_posterior
from features.groups.quality import estimates_in_use
from features.metrics.base import MetricSettings
from features.models.quality.scales import limited
from features.models.resources import Resources, StoredResources
from nbest.compute.arrays import Bools, Floats, Ints, best_rows
from nbest.errors import InputError, listed, log
from nbest.pool.pool import Corpus, Pool

_NO_RESOURCES = StoredResources()


def uses_score(model: Model, name: str) -> bool:
    return score_name(name) in model.weights or name in estimates_in_use(model.posteriors)


@dataclass(frozen=True, eq=False)
class RescoredBlock:
    model: Model
    corpus: Corpus
    columns: FeatureValues
    scores: Floats
    """(candidates,) with the penalties subtracted, and -inf for a candidate with a NaN or infinite value."""
    tiers: Tiers
    winners: Ints
    """(segments,)"""
    fused: Mapping[int, Fused] = field(default_factory=dict)
    """By segment, where a new candidate beat the winner."""

    @property
    def texts(self) -> list[str]:
        chosen = self.corpus.pool.texts.take(self.winners)
        return [self.fused[segment].text if segment in self.fused else text for segment, text in enumerate(chosen)]

    @property
    def spaced_texts(self) -> list[str]:
        """`texts`, each with the white space that its winner has around it in the whole text."""
        if (pieces := self.corpus.pieces) is None:
            return self.texts
        texts = list(pieces.spaced.take(self.winners))
        for unit, fused in self.fused.items():
            texts[unit] = texts[unit].replace(texts[unit].strip(), fused.text, 1)
        return texts

    @cached_property
    def whole_texts(self) -> list[str]:
        """The output for each segment of the input. Its units' winners are put together again."""
        if (pieces := self.corpus.pieces) is None:
            return self.texts
        texts = self.spaced_texts
        return ["".join(texts[start:stop]) for start, stop in pairwise(pieces.offsets)]

    @cached_property
    def whole_winners(self) -> Ints:
        """For each segment of the input, the row in the whole pool that won the most units."""
        if (pieces := self.corpus.pieces) is None:
            return self.winners
        pool = pieces.whole.pool
        return best_rows(np.bincount(pieces.parent[self.winners], minlength=len(pool)).astype(float), pool.offsets)

    @property
    def whole_failed(self) -> Bools:
        """`failed` for each segment of the input. A text without a translation is never cut."""
        return self.failed[self.corpus.pieces.offsets[:-1]] if self.corpus.pieces else self.failed

    @cached_property
    def failed(self) -> Bools:
        """(segments,) True where every candidate is blank, and the source is not known to be blank too."""
        pool = self.corpus.pool
        failed = pool.texts.blank[self.winners]
        for segment in np.flatnonzero(failed).tolist():
            texts = pool.texts.take(slice(*pool.offsets[segment : segment + 2]))
            has_blank_source = any(not lines[segment].strip() for lines in self.corpus.sources.values())
            failed[segment] = texts.blank.all() and not has_blank_source
        return failed

    def ranking(self, segment: int, most: int) -> list[int]:
        """The rows of the segment's best distinct texts, best first."""
        pool = self.corpus.pool
        start, stop = pool.offsets[segment : segment + 2]
        best: dict[str, int] = {}
        for row in (start + np.lexsort((-self.scores[start:stop], self.tiers.penalties[start:stop]))).tolist():
            best.setdefault(pool.texts[row], row)
            if len(best) == most:
                break
        return list(best.values())


class Rescorer:
    """Keeps a model's resources loaded from one block to the next."""

    def __init__(self, model: Model, custom: Mapping[str, CustomFeature], device: str, jobs: int | None) -> None:
        self.model, self._custom, self._device, self._jobs = model, custom, device, jobs
        self._versions = {feature.group: feature.version for feature in model.features}
        self._guards = [f.name for f in model.features if is_guard(f.group) and f.weight <= GUARD_WEIGHT]
        self._warned = False
        self._check_definitions()
        self._resources = Resources() if model.resources == _NO_RESOURCES else model.open_resources()

    def rescore(self, corpus: Corpus, rules: Mapping[str, Rule], per_document: bool) -> RescoredBlock:
        model, pool = self.model, corpus.pool
        inputs, columns = self._columns(corpus)
        scores = np.zeros(len(pool))
        for feature in model.features:
            scores += feature.weight * columns[feature.name]
        finite = pool.finite if self._versions.get("scores") == STRICT_SCORES else finite_or_missing(pool)
        scores[~finite] = -np.inf
        tiers = Tiers.of(corpus, finite, [columns[name] for name in self._guards], rules)
        if per_document:
            tiers = tiers.per_document(corpus, scores)
        if corpus.pieces:
            tiers = demote_unfitting(corpus, tiers, scores)
        for penalties in tiers.demotions.values():
            scores -= penalties
        winners, fused = best_in_top_tier(scores, tiers.penalties, pool.offsets), {}
        if model.fusion and not per_document:
            posterior, is_sure = learned_posterior(WORDS, inputs), surely_cut(corpus)
            allowed = (tiers.penalties == 0) & is_sure
            for segment, new in fuse_winners(inputs, posterior, winners, allowed, model.fusion.length_cost).items():
                winner = winners[segment]
                if is_sure[winner] and all(passes(rule, corpus, winner, new.text) for rule in rules.values()):
                    fused[segment] = new
        return RescoredBlock(model, corpus, columns, scores, tiers, winners, fused)

    def _columns(self, corpus: Corpus) -> tuple[FeatureInputs, FeatureValues]:
        model, pool = self.model, corpus.pool
        absent = _wholly_blank(pool) if model.columns else set()
        if not corpus.first_segment:  # a file's dense columns never change, and a short last block may lack sparse ones
            check_columns(
                pool, [c for c in model.columns if c.system not in absent or (c.system, c.name) in pool.columns]
            )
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
        normalised = _hyphens_kept(inputs)
        computed = {group: self._compute(group, normalised) for group in self._versions}
        columns = {}
        for feature in model.features:
            if feature.name in computed[feature.group]:
                values = computed[feature.group][feature.name]
            elif any(feature.name.startswith(column_name(system, "")) for system in absent):
                values = np.zeros(len(pool))
            else:
                hint = GROUPS[feature.group].hint.format(name=feature.name.partition("[")[2].removesuffix("]"))
                raise InputError(f"the model needs the feature {feature.name}", hint=hint)
            columns[feature.name] = limited(values, pool.offsets, feature.limit) if feature.limit else values
        return inputs, columns

    def _warn_of_unused(self, pool: Pool) -> None:
        weights = self.model.weights
        unused = [f"the score {name}" for name in pool.scores if not uses_score(self.model, name)]
        unused += [f"the custom feature {name}" for name in self._custom if custom_name(name) not in weights]
        if unused and not self._warned:
            self._warned = True
            why = (
                "Tuning did not have it, or found no use for it."
                if self.model.settings.method
                else "Run `combiner tune` to learn one."
            )
            log.warning("there is no weight for %s, so it has no effect on the choice. %s", listed(unused), why)

    def _compute(self, group: str, inputs: FeatureInputs) -> Mapping[str, Floats]:
        if lack := GROUPS[group].lacks(inputs):
            raise InputError(
                f"the model's feature group {group!r} needs an input that tuning had", hint=f"Give {lack}."
            )
        return GROUPS[group].compute_as(self._versions[group])(inputs)

    def _check_definitions(self) -> None:
        model = self.model
        for feature in model.features:
            if feature.group not in GROUPS or not 1 <= feature.version <= GROUPS[feature.group].version:
                problem = (
                    f"the model uses version {feature.version} of the feature group {feature.group!r}, which is unknown"
                )
                raise InputError(problem, hint="Upgrade nbest-combiner, or restore the file if it was edited.")
        needed = {*self._versions, WORDS} if model.fusion else self._versions
        if lacking := {group for group in needed if GROUPS[group].fit} - model.posteriors.keys():
            raise InputError(f"the model lacks its {listed(sorted(lacking))}", hint="Restore the file, or tune again.")


def _wholly_blank(pool: Pool) -> set[str]:
    """The systems whose output is all blank, and whose columns may therefore be missing."""
    return set(pool.systems) - {pool.systems[index] for index in np.unique(pool.system[~pool.texts.blank])}


def _hyphens_kept(inputs: FeatureInputs) -> FeatureInputs:
    """The 13a tokenizer joins words at a hyphen before a line break. Stored models were tuned with a blank there."""
    corpus, data = inputs.corpus, inputs.corpus.pool.texts.data
    breaks = np.flatnonzero(data[1:] == ord("\n"))
    if not len(breaks := breaks[data[breaks] == ord("-")]):
        return inputs
    data = data.copy()
    data[breaks + 1] = ord(" ")
    pool = replace(corpus.pool, texts=replace(corpus.pool.texts, data=data))
    return replace(inputs, corpus=replace(corpus, pool=pool))
