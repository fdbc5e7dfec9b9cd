"""Which steps make up the experiment, and what each depends on. Asking twice for a step gives the same key."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from combiner.experiment.actions import building, decoding
from combiner.experiment.actions.rescoring import DECODER_COLUMNS, FEATURE_SETS, rescore
from combiner.experiment.config import Config
from combiner.experiment.corpus import RESCORING, STOPPING, TEST, TRAIN, Part, store_part
from combiner.experiment.results import DRC, DRC_MULTI_SOURCE, MULTI_SOURCE, ROC, ROC_ONE_BEST
from combiner.experiment.steps import Step
from nbest.pool.pool import TOTAL


@dataclass(frozen=True)
class Member:
    """A system in a pool."""

    scheme: str
    """In which the source features see the source."""
    decode: Callable[[str], Step]
    """Its list for a part of the corpus."""


class Decoders:
    """The steps that do not depend on which schemes turn out best."""

    def __init__(self, config: Config, corpus: Mapping[str, Part]) -> None:
        self.config, self.corpus, self.lowercase = config, corpus, config.data.lowercase
        self.parts = {name: Step(name, store_part, **part.arguments) for name, part in corpus.items()}
        vocabulary = {"size": config.nmt.vocabulary.target_size, "lowercase": self.lowercase}
        self.vocabulary = Step("vocabulary", building.target_vocabulary, train=self.parts[TRAIN], **vocabulary)
        self.models = {scheme: self.model(scheme) for scheme in config.schemes}
        self.samples = {
            percent: Step(f"train-{percent:g}pc", store_part, **corpus[TRAIN].sample(percent, config.seed).arguments)
            for percent in config.learning_curve.percents
            if percent < 100
        }

    def targets(self) -> Iterator[Step]:
        for scheme in self.config.schemes:
            yield from (self.decode(scheme, part) for part in (STOPPING, RESCORING, TEST))
            yield from (self.decode(scheme, part, nbest=True) for part in (RESCORING, TEST))
        yield from (self.multi_source(part, nbest) for part, nbest in ((RESCORING, True), (TEST, True), (TEST, False)))
        for scheme in self.config.schemes:
            yield from (self.privileged(scheme, part) for part in (RESCORING, TEST))
        curve = self.config.learning_curve
        yield from (self.curve(scheme, percent) for percent in sorted(curve.percents)[::-1] for scheme in curve.schemes)
        yield from map(self.statistics, self.config.schemes)

    def dev_outputs(self) -> list[Step]:
        """What the ranking of schemes needs."""
        return [self.decode(scheme, part) for scheme in self.models for part in (STOPPING, RESCORING)]

    def model(self, scheme: str, run: int = 0, percent: float = 100) -> Step:
        """A model of less than all the data gets no help from the rest, not even its vocabulary."""
        return Step(
            f"model.{_label(scheme, run, percent)}",
            building.train_model,
            train=self.parts[TRAIN] if percent == 100 else self.samples[percent],
            dev=self.parts[STOPPING],
            vocabulary=self.vocabulary if percent == 100 else None,
            scheme=scheme,
            lowercase=self.lowercase,
            nmt=self.config.nmt,
            seed=self.config.seed + run,
        )

    def decode(self, scheme: str, part: str, nbest: bool = False, run: int = 0) -> Step:
        return self.decode_with(_label(scheme, run), [self.model(scheme, run)], part, nbest)

    def decode_with(
        self, name: str, models: Sequence[Step], part: str, nbest: bool = False, mix: Step | None = None
    ) -> Step:
        search = self.config.search.giving(self.config.search.nbest if nbest else 1)
        name = f"{'nbest' if nbest else 'decode'}.{name}.{part}"
        return Step(name, decoding.decode, models=models, part=self.parts[part], search=search, mix=mix)

    def curve(self, scheme: str, percent: float) -> Step:
        return self.decode_with(_label(scheme, 0, percent), [self.model(scheme, 0, percent)], TEST)

    @property
    def all_models(self) -> list[Step]:
        """By name, so that the order of schemes in the config changes nothing."""
        return [self.models[scheme] for scheme in sorted(self.models)]

    def mix(self, privileged: str | None) -> Step:
        joint = self.config.joint
        return Step(
            f"mix.{privileged or MULTI_SOURCE}",
            decoding.tune_mix,
            models=self.all_models,
            part=self.parts[STOPPING],
            segments=joint.segments,
            privileged=privileged,
            rounds=joint.rounds,
            search=self.config.search.giving(joint.nbest),
            seed=self.config.seed,
        )

    def multi_source(self, part: str, nbest: bool = True) -> Step:
        return self.decode_with(MULTI_SOURCE, self.all_models, part, nbest, self.mix(None))

    def privileged(self, scheme: str, part: str) -> Step:
        return Step(
            f"decode.privileged-{scheme}.{part}",
            decoding.decode_privileged,
            models=self.all_models,
            part=self.parts[part],
            search=self.config.search.giving(1),
            mix=self.mix(scheme),
            alone=self.decode(scheme, part),
        )

    def preprocess(self, scheme: str, part: str) -> Step:
        return Step(f"preprocess.{scheme}.{part}", building.preprocess, part=self.parts[part], scheme=scheme)

    def source_lm(self, scheme: str) -> Step:
        order = self.config.rescoring.lm_order
        return Step(f"lm.{scheme}", building.source_lm, preprocessed=self.preprocess(scheme, TRAIN), order=order)

    def target_lm(self) -> Step:
        order = self.config.rescoring.lm_order
        return Step("lm.target", building.target_lm, train=self.parts[TRAIN], order=order, lowercase=self.lowercase)

    def tables(self, scheme: str) -> Step:
        source, train = self.preprocess(scheme, TRAIN), self.parts[TRAIN]
        return Step(f"align.{scheme}", building.align, preprocessed=source, train=train, lowercase=self.lowercase)

    def statistics(self, scheme: str) -> Step:
        lm, source = self.source_lm(scheme), self.preprocess(scheme, TEST)
        return Step(f"statistics.{scheme}", building.scheme_statistics, lm=lm, preprocessed=source)


def _label(scheme: str, run: int = 0, percent: float = 100) -> str:
    return scheme + (f"-run{run + 1}" if run else "") + (f"-{percent:g}pc" if percent < 100 else "")


class Combinations:
    """The remaining steps, given the schemes in order of dev BLEU."""

    def __init__(self, decoders: Decoders, ranking: Sequence[str]) -> None:
        self.decoders, self.config, self.ranking = decoders, decoders.config, ranking
        best = ranking[: self.config.rescoring.best_schemes]
        self.best = best if len(best) < len(ranking) else None
        self.pools = {
            ROC_ONE_BEST: self._alone(ranking, nbest=False),
            ROC: self._alone(ranking, nbest=True),
            DRC: self._privileged(ranking),
            DRC_MULTI_SOURCE: {MULTI_SOURCE: Member(ranking[0], decoders.multi_source)},
        }
        count = self.config.control.models
        self.ensembles = {
            "seeds": [(ranking[0], run) for run in range(count)],
            "schemes": [(scheme, 0) for scheme in sorted(ranking[:count])],
        }
        """(scheme, run) of each model in the control."""

    def targets(self) -> Iterator[Step]:
        for name in self.ensembles if self.config.control.models else ():
            yield from (self.control_joint(name), *self.control_members(name).values(), self.control_roc(name))
        for name in self.pools:
            yield from filter(None, (self.plain(name), self.forced(name)))
        for features in FEATURE_SETS:
            yield from filter(None, (self.ablation(features), self.ablation_of_best(features)))
        yield from filter(None, [self.drc_of_best()])

    def plain(self, name: str) -> Step:
        return self._rescore(name, self.pools[name])

    def forced(self, name: str) -> Step | None:
        """None for the multi-source list, which has every model's score already."""
        if name == DRC_MULTI_SOURCE or not self.config.rescoring.forced:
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
            _label(scheme, run): self.decoders.decode(scheme, TEST, run=run) for scheme, run in self.ensembles[name]
        }

    def control_joint(self, name: str) -> Step:
        models = [self.decoders.model(scheme, run) for scheme, run in self.ensembles[name]]
        return self.decoders.decode_with(f"control-{name}", models, TEST)

    def control_roc(self, name: str) -> Step:
        pool = {
            _label(scheme, run): Member(scheme, partial(self.decoders.decode, scheme, nbest=True, run=run))
            for scheme, run in self.ensembles[name]
        }
        return self._rescore(f"control-{name}", pool)

    def _alone(self, schemes: Sequence[str], nbest: bool) -> dict[str, Member]:
        return {name: Member(name, partial(self.decoders.decode, name, nbest=nbest)) for name in sorted(schemes)}

    def _privileged(self, schemes: Sequence[str]) -> dict[str, Member]:
        return {name: Member(name, partial(self.decoders.privileged, name)) for name in sorted(schemes)}

    def _rescore(
        self, name: str, pool: Mapping[str, Member], features: str | None = None, forced: bool = False
    ) -> Step:
        """With the defaults of `tune`, or with one of the paper's feature sets and its optimizer."""
        decoders = self.decoders

        def inputs(part: str) -> dict[str, Any]:
            given = {"part": decoders.parts[part], "lists": {key: member.decode(part) for key, member in pool.items()}}
            scorers = sorted(decoders.models.items()) if forced else []
            scores = [
                Step(f"force.{name}.{key}.{part}", decoding.force, model=model, **given) for key, model in scorers
            ]
            return {**given, "forced": scores}

        def side(scheme: str) -> dict[str, Any]:
            return {"scheme": scheme, "lm": decoders.source_lm(scheme), "tables": decoders.tables(scheme)}

        return Step(
            f"rescore.{name}{'-forced' * forced}",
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
