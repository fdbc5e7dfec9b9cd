"""The steps that train, tune and run each decoder, and build its resources."""

from collections.abc import Mapping, Sequence

from combiner.experiment.actions import building, decoding
from combiner.experiment.config import Config
from combiner.experiment.corpus import RESCORING, STOPPING, TEST, TRAIN, Part, store_part
from combiner.experiment.results import MULTI_SOURCE, long_name
from combiner.experiment.steps import Step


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

    def dev_outputs(self) -> list[Step]:
        """What the ranking of schemes needs."""
        return [self.decode(scheme, part) for scheme in self.models for part in (STOPPING, RESCORING)]

    def model(self, scheme: str, run: int = 0, percent: float = 100) -> Step:
        """A model of less than all the data gets no help from the rest, not even its vocabulary."""
        return Step(
            f"model.{model_name(scheme, run, percent)}",
            building.train_model,
            train=self.parts[TRAIN] if percent == 100 else self.samples[percent],
            dev=self.parts[STOPPING],
            vocabulary=self.vocabulary if percent == 100 else None,
            scheme=scheme,
            lowercase=self.lowercase,
            nmt=self.config.nmt,
            seed=self.config.seed + run,
        )

    def long_model(self, scheme: str) -> Step:
        control, nmt = self.config.control, self.config.nmt
        training = nmt.training.model_copy(update={"epochs": control.epochs, "patience": control.patience})
        arguments = self.model(scheme).arguments | {"nmt": nmt.model_copy(update={"training": training})}
        return Step(f"model.{long_name(scheme)}", building.train_model, **arguments)

    def mix(self, name: str, models: Sequence[Step], privileged: str | None = None) -> Step:
        """The tuned weights and word reward of a decoder. A privileged one starts as that scheme's own decoder."""
        joint = self.config.joint
        return Step(
            f"mix.{name}",
            decoding.tune_mix,
            models=models,
            part=self.parts[STOPPING],
            segments=joint.segments,
            privileged=privileged,
            start=self.mix(privileged, [self.models[privileged]]) if privileged else None,
            rounds=joint.rounds,
            search=self.config.search.giving(joint.nbest),
            seed=self.config.seed,
        )

    def decode_with(
        self, name: str, models: Sequence[Step], part: str, nbest: bool = False, privileged: str | None = None
    ) -> Step:
        return Step(
            f"{'nbest' if nbest else 'decode'}.{name}.{part}",
            decoding.decode,
            models=models,
            part=self.parts[part],
            search=self.config.search.giving(self.config.search.nbest if nbest else 1),
            mix=self.mix(name, models, privileged),
        )

    def decode(self, scheme: str, part: str, nbest: bool = False, run: int = 0) -> Step:
        return self.decode_with(model_name(scheme, run), [self.model(scheme, run)], part, nbest)

    def curve(self, scheme: str, percent: float) -> Step:
        return self.decode_with(model_name(scheme, 0, percent), [self.model(scheme, 0, percent)], TEST)

    def long(self, scheme: str, part: str) -> Step:
        return self.decode_with(long_name(scheme), [self.long_model(scheme)], part)

    @property
    def all_models(self) -> list[Step]:
        """By name, so that the order of schemes in the config changes nothing."""
        return [self.models[scheme] for scheme in sorted(self.models)]

    def multi_source(self, part: str, nbest: bool = True) -> Step:
        return self.decode_with(MULTI_SOURCE, self.all_models, part, nbest)

    def privileged(self, scheme: str, part: str) -> Step:
        return self.decode_with(f"privileged-{scheme}", self.all_models, part, privileged=scheme)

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


def model_name(scheme: str, run: int = 0, percent: float = 100) -> str:
    return scheme + (f"-run{run + 1}" if run else "") + (f"-{percent:g}pc" if percent < 100 else "")
