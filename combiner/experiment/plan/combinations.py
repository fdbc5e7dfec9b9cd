"""The steps that pool and rescore the decoders' lists, and the controls."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from combiner.experiment.actions import decoding
from combiner.experiment.actions.rescoring import DECODER_COLUMNS, FEATURE_SETS, rescore
from combiner.experiment.corpus import RESCORING, STOPPING, TEST
from combiner.experiment.plan.decoders import Decoders, model_name
from combiner.experiment.results import (
    DRC,
    DRC_MULTI_SOURCE,
    DRC_POOLED,
    JOINT_POOLS,
    MULTI_SOURCE,
    ROC,
    ROC_ONE_BEST,
)
from combiner.experiment.steps import Step
from nbest.pool.pool import TOTAL


@dataclass(frozen=True)
class Member:
    """A system in a pool."""

    scheme: str
    """In which the source features see the source."""
    decode: Callable[[str], Step]
    """Its list for a part of the corpus."""


class Combinations:
    """The remaining steps, given the schemes in order of dev BLEU."""

    def __init__(self, decoders: Decoders, ranking: Sequence[str]) -> None:
        self.decoders, self.config, self.ranking = decoders, decoders.config, ranking
        best = ranking[: self.config.rescoring.best_schemes]
        self.best = best if len(best) < len(ranking) else None
        joint = {MULTI_SOURCE: Member(ranking[0], decoders.multi_source)}
        self.pools = {
            ROC_ONE_BEST: self._alone(ranking, nbest=False),
            ROC: self._alone(ranking, nbest=True),
            DRC: self._privileged(ranking),
            DRC_MULTI_SOURCE: joint,
            DRC_POOLED: self._alone(ranking, nbest=True) | joint,
        }
        count = self.config.control.models
        self.ensembles = {
            "seeds": [(ranking[0], run) for run in range(count)],
            "schemes": [(scheme, 0) for scheme in sorted(ranking[:count])],
        }
        """(scheme, run) of each model in the control."""

    def targets(self) -> Iterator[Step]:
        """The main systems first."""
        decoders, config = self.decoders, self.config
        yield from (decoders.decode(scheme, TEST) for scheme in config.schemes)
        yield decoders.multi_source(TEST, nbest=False)
        if config.control.epochs:
            yield from (decoders.long(self.ranking[0], part) for part in (STOPPING, RESCORING, TEST))
        for name in (DRC_POOLED, ROC, ROC_ONE_BEST, DRC_MULTI_SOURCE, DRC):
            yield from filter(None, (self.plain(name), self.forced(name)))
        for name in self.ensembles if config.control.models else ():
            yield from (self.control_joint(name), *self.control_members(name).values(), self.control_roc(name))
        for features in FEATURE_SETS:
            yield from filter(None, (self.ablation(features), self.ablation_of_best(features)))
        yield from filter(None, [self.drc_of_best()])
        for percent in sorted(config.learning_curve.percents, reverse=True):
            yield from (decoders.curve(scheme, percent) for scheme in config.learning_curve.schemes)
        yield from map(decoders.statistics, config.schemes)

    def plain(self, name: str) -> Step:
        """The pools that hold the joint list have forced scores even here."""
        return self._rescore(name, self.pools[name], forced=name in JOINT_POOLS)

    def forced(self, name: str) -> Step | None:
        if name in JOINT_POOLS or not self.config.rescoring.forced:
            return None
        return self._rescore(name, self.pools[name], forced=True)

    def ablation(self, features: str) -> Step:
        return self._rescore(f"ablation.{features}", self.pools[ROC_ONE_BEST], features)

    def ablation_of_best(self, features: str) -> Step | None:
        return (
            self._rescore(f"ablation-best.{features}", self._alone(self.best, False), features) if self.best else None
        )

    def drc_of_best(self) -> Step | None:
        return self._rescore(f"{DRC}-best", self._privileged(self.best)) if self.best else None

    def control_members(self, name: str) -> dict[str, Step]:
        return {
            model_name(scheme, run): self.decoders.decode(scheme, TEST, run=run) for scheme, run in self.ensembles[name]
        }

    def control_joint(self, name: str) -> Step:
        models = [self.decoders.model(scheme, run) for scheme, run in self.ensembles[name]]
        return self.decoders.decode_with(f"control-{name}", models, TEST)

    def control_roc(self, name: str) -> Step:
        pool = {
            model_name(scheme, run): Member(scheme, partial(self.decoders.decode, scheme, nbest=True, run=run))
            for scheme, run in self.ensembles[name]
        }
        return self._rescore(f"control-{name}", pool)

    def _alone(self, schemes: Sequence[str], nbest: bool) -> dict[str, Member]:
        return {name: Member(name, partial(self.decoders.decode, name, nbest=nbest)) for name in sorted(schemes)}

    def _privileged(self, schemes: Sequence[str]) -> dict[str, Member]:
        return {name: Member(name, partial(self.decoders.privileged, name)) for name in sorted(schemes)}

    def _force(self, pool: str, part: str) -> dict[str, Step]:
        """By scheme. The pools overlap and so share their steps, but none waits for the slow privileged decoders."""
        pools = [DRC] if pool == DRC else [DRC_POOLED, ROC_ONE_BEST]
        lists = [member.decode(part) for name in pools for member in self.pools[name].values()]
        arguments = {"lists": lists, "part": self.decoders.parts[part]}
        return {
            scheme: Step(f"force.{pools[0]}.{scheme}.{part}", decoding.force, model=model, **arguments)
            for scheme, model in sorted(self.decoders.models.items())
        }

    def _rescore(
        self, name: str, pool: Mapping[str, Member], features: str | None = None, forced: bool = False
    ) -> Step:
        """With the defaults of `tune`, or with one of the paper's feature sets and its optimizer."""
        decoders = self.decoders

        def inputs(part: str) -> dict[str, Any]:
            return {
                "part": decoders.parts[part],
                "lists": {key: member.decode(part) for key, member in pool.items()},
                "forced": self._force(name, part) if forced else {},
                "mix": decoders.mix(MULTI_SOURCE, decoders.all_models) if name in JOINT_POOLS else None,
            }

        def side(scheme: str) -> dict[str, Any]:
            return {"scheme": scheme, "lm": decoders.source_lm(scheme), "tables": decoders.tables(scheme)}

        return Step(
            f"rescore.{name}{'-forced' * (forced and name not in JOINT_POOLS)}",
            rescore,
            dev=inputs(RESCORING),
            test=inputs(TEST),
            sides={key: side(member.scheme) for key, member in pool.items()},
            lm=decoders.target_lm(),
            features=FEATURE_SETS[features] if features else ["auto"],
            optimizer="mert" if features else "auto",
            # The decoders are of one kind and score on one scale, so a column has one weight, as in the paper.
            share=DECODER_COLUMNS if features else [*DECODER_COLUMNS, TOTAL],
            lowercase=decoders.lowercase,
            seed=self.config.seed,
        )
