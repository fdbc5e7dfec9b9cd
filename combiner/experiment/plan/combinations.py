"""The steps that pool and rescore the decoders' lists, and the controls."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from combiner.experiment.actions import decoding
from combiner.experiment.actions.rescoring import FEATURE_SETS, rescore
from combiner.experiment.corpus import RESCORING, STOPPING, TEST
from combiner.experiment.plan.decoders import Decoders, model_name
from combiner.experiment.results import DRC, DRC_MULTI_SOURCE, DRC_POOLED, JOINT_POOLS, MULTI_SOURCE, ROC, ROC_ONE_BEST
from combiner.experiment.steps import Step
from nbest.decoders import NEURAL, decoder_class
from nbest.pool.pool import TOTAL


@dataclass(frozen=True)
class PooledList:
    member: str
    """The model in whose scheme the source features see the source."""
    decode: Callable[[str], Step]
    """The list for a part of the corpus."""


class Combinations:
    """The remaining steps, given the names of the models in order of dev BLEU."""

    def __init__(self, decoders: Decoders, ranking: Sequence[str]) -> None:
        config = decoders.config
        self.decoders, self.config, self.ranking = decoders, config, ranking
        best = ranking[: config.rescoring.best_schemes]
        self.best = best if len(best) < len(ranking) else []
        self.multi_sources = {
            config.name_for(kind, MULTI_SOURCE): kind for kind in decoders.joint_kinds if config.joint.multi_source
        }
        """The kind of each multi-source decoder, by its name."""
        joint = {
            name: PooledList(self.ranked(kind)[0], partial(decoders.multi_source, kind))
            for name, kind in self.multi_sources.items()
        }
        pools = {ROC_ONE_BEST: self._alone(ranking, nbest=False), ROC: self._alone(ranking, nbest=True)}
        for kind in config.kinds:
            if 1 < len(self.ranked(kind)) < len(ranking):
                pools[config.name_for(kind, ROC)] = self._alone(self.ranked(kind), nbest=True)
        pools[DRC] = self._privileged(ranking)
        if joint:
            pools |= {DRC_MULTI_SOURCE: joint, DRC_POOLED: pools[ROC] | joint}
        self.pools = {name: pool for name, pool in pools.items() if pool}
        self.forcing = sorted(name for name in ranking if decoder_class(self._kind(name)).has_forced_scores())
        self.feature_sets = list(FEATURE_SETS) if config.rescoring.ablation else []
        self.neural = self.ranked(NEURAL)
        self.ensembles: dict[str, list[tuple[str, int]]] = {}
        """The name and run of each model in the control."""
        if count := config.control.models:
            self.ensembles["seeds"] = [(self.neural[0], run) for run in range(count)]
            self.ensembles["schemes"] = [(name, 0) for name in sorted(self.neural[:count])]

    def ranked(self, kind: str) -> list[str]:
        return [name for name in self.ranking if self._kind(name) == kind]

    def _kind(self, name: str) -> str:
        return self.decoders.members[name].kind

    def targets(self) -> Iterator[Step]:
        """The main systems first."""
        decoders, config = self.decoders, self.config
        yield from (decoders.decode(name, TEST) for name in decoders.members)
        yield from (decoders.multi_source(kind, TEST, nbest=False) for kind in self.multi_sources.values())
        if config.control.epochs:
            yield from (decoders.long(self.neural[0], part) for part in (STOPPING, RESCORING, TEST))
        for name in sorted(self.pools, key=lambda name: name == DRC):
            yield from filter(None, (self.plain(name), self.forced(name)))
        for name in self.ensembles:
            yield from (self.control_joint(name), *self.control_members(name).values(), self.control_roc(name))
        for features in self.feature_sets:
            yield from filter(None, (self.ablation(features), self.ablation_of_best(features)))
        yield from filter(None, [self.drc_of_best()])
        for percent in sorted(config.learning_curve.percents, reverse=True):
            yield from (decoders.curve(name, percent) for name in decoders.curve_names())
        yield from map(decoders.statistics, decoders.members)

    def plain(self, name: str) -> Step:
        """The pools that hold a multi-source list have forced scores even here."""
        return self._rescore(name, self.pools[name], forced=name in JOINT_POOLS)

    def forced(self, name: str) -> Step | None:
        """The pools of a single kind have none, since they show what that kind can do alone."""
        if name in (ROC_ONE_BEST, ROC, DRC) and self.config.rescoring.forced and self.forcing:
            return self._rescore(name, self.pools[name], forced=True)
        return None

    def ablation(self, features: str) -> Step:
        return self._rescore(f"ablation.{features}", self.pools[ROC_ONE_BEST], features)

    def ablation_of_best(self, features: str) -> Step | None:
        pool = self._alone(self.best, nbest=False)
        return self._rescore(f"ablation-best.{features}", pool, features) if pool else None

    def drc_of_best(self) -> Step | None:
        pool = self._privileged(self.best)
        return self._rescore(f"{DRC}-best", pool) if len(pool) > 1 else None

    def control_members(self, ensemble: str) -> dict[str, Step]:
        return {
            model_name(name, run): self.decoders.decode(name, TEST, run=run) for name, run in self.ensembles[ensemble]
        }

    def control_joint(self, ensemble: str) -> Step:
        models = [self.decoders.model(name, run) for name, run in self.ensembles[ensemble]]
        return self.decoders.decode_with(f"control-{ensemble}", models, TEST)

    def control_roc(self, ensemble: str) -> Step:
        pool = {
            model_name(name, run): PooledList(name, partial(self.decoders.decode, name, nbest=True, run=run))
            for name, run in self.ensembles[ensemble]
        }
        return self._rescore(f"control-{ensemble}", pool)

    def _alone(self, names: Sequence[str], nbest: bool) -> dict[str, PooledList]:
        return {name: PooledList(name, partial(self.decoders.decode, name, nbest=nbest)) for name in sorted(names)}

    def _privileged(self, names: Sequence[str]) -> dict[str, PooledList]:
        names = [
            name for name in names if self.config.joint.privileged and self._kind(name) in self.decoders.joint_kinds
        ]
        return {name: PooledList(name, partial(self.decoders.privileged, name)) for name in sorted(names)}

    def _force(self, pool: str, part: str) -> dict[str, Step]:
        """By model. The pools overlap and so share their steps, but none waits for the slow privileged decoders."""
        pools = [DRC] if pool == DRC else [DRC_POOLED if self.multi_sources else ROC, ROC_ONE_BEST]
        lists = [pooled.decode(part) for name in pools for pooled in self.pools[name].values()]
        arguments = {"lists": lists, "part": self.decoders.parts[part]}
        return {
            name: Step(f"force.{pools[0]}.{name}.{part}", decoding.force, model=self.decoders.models[name], **arguments)
            for name in self.forcing
        }

    def _shared_columns(self, pool: Mapping[str, PooledList], with_total: bool) -> list[str]:
        """Models of one kind score on one scale, so a column has one weight, as in the paper."""
        kinds = sorted({self._kind(pooled.member) for pooled in pool.values()})
        columns = [column for kind in kinds for column in decoder_class(kind).shared_columns]
        columns = [column for column in columns if columns.count(column) == 1]
        return [*columns, TOTAL] if with_total and kinds == [NEURAL] else columns

    def _rescore(
        self, name: str, pool: Mapping[str, PooledList], features: str | None = None, forced: bool = False
    ) -> Step:
        """With the defaults of `tune`, or with one of the paper's feature sets and its optimizer."""
        decoders, joint_beam = self.decoders, None
        if name in JOINT_POOLS and NEURAL in self.multi_sources.values():
            joint_beam = decoders.multi_source(NEURAL, TEST).arguments["mix"]

        def inputs(part: str) -> dict[str, Any]:
            return {
                "part": decoders.parts[part],
                "lists": {key: pooled.decode(part) for key, pooled in pool.items()},
                "forced": self._force(name, part) if forced else {},
                "mix": joint_beam,
            }

        def side(scheme: str | None) -> dict[str, Any]:
            return {"scheme": scheme, "lm": decoders.source_lm(scheme), "tables": decoders.tables(scheme)}

        return Step(
            f"rescore.{name}-forced" if forced and name not in JOINT_POOLS else f"rescore.{name}",
            rescore,
            dev=inputs(RESCORING),
            test=inputs(TEST),
            sides={key: side(decoders.members[pooled.member].scheme) for key, pooled in pool.items()},
            lm=decoders.target_lm(),
            features=FEATURE_SETS[features] if features else ["auto"],
            optimizer="mert" if features else "auto",
            share=self._shared_columns(pool, with_total=not features),
            tokenize=self.config.data.tokenize,
            lowercase=decoders.lowercase,
            seed=self.config.seed,
        )
