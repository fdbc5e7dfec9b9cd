"""The steps that train, tune and run each decoder, and build its resources."""

from collections.abc import Mapping, Sequence
from typing import Any

from combiner.experiment.actions import building, decoding
from combiner.experiment.config import TOKENIZE, Config
from combiner.experiment.corpus import RESCORING, STOPPING, TEST, TRAIN, Part, store_part
from combiner.experiment.results import MULTI_SOURCE, long_name
from combiner.experiment.steps import Step
from nbest.decoders import NEURAL, decoder_class
from nbest.decoders.training import settings_files, with_paths_from
from nbest.files.reading import FilePath, checksum


class Decoders:
    """The steps that do not depend on which models turn out best. A `name` is that of a member of the config.

    An argument that the first release lacked is given only where it matters, so that its steps stay cached.
    """

    def __init__(self, config: Config, config_path: FilePath, corpus: Mapping[str, Part]) -> None:
        self.config, self.corpus, self.members = config, corpus, config.members
        self.lowercase, tokenize = config.data.lowercase, config.data.tokenize
        self._tokenize = {} if tokenize == TOKENIZE else {"tokenize": tokenize}
        self._settings = {kind: with_paths_from(config_path, config.settings(kind)) for kind in config.kinds}
        self._checksums = {
            kind: [checksum(path) for path in settings_files(settings).values()]
            for kind, settings in self._settings.items()
        }
        self.parts = {name: Step(name, store_part, **part.arguments) for name, part in corpus.items()}
        self.models = {name: self.model(name) for name in self.members}
        self.samples = {
            percent: Step(f"train-{percent:g}pc", store_part, **corpus[TRAIN].sample(percent, config.seed).arguments)
            for percent in config.learning_curve.percents
            if percent < 100
        }
        self.joint_kinds = [
            kind for kind in config.kinds if decoder_class(kind).decodes_jointly and len(config.names_of(kind)) > 1
        ]

    def dev_outputs(self) -> list[Step]:
        """What the ranking of the models needs."""
        return [self.decode(name, part) for name in self.models for part in (STOPPING, RESCORING)]

    def model(self, name: str, run: int = 0, percent: float = 100) -> Step:
        """A model of less than all the data gets no help from the rest, not even its vocabulary."""
        kind, scheme = self.members[name]
        arguments: dict[str, Any] = {"vocabulary": None, **self._tokenize}
        if kind != NEURAL:
            arguments |= {"kind": kind, "checksums": self._checksums[kind]}
        elif percent == 100:
            vocabulary = {"size": self.config.neural.vocabulary.target_size, "lowercase": self.lowercase}
            arguments["vocabulary"] = Step(
                "vocabulary", building.target_vocabulary, train=self.parts[TRAIN], **vocabulary
            )
        if name != scheme:
            arguments["name"] = name
        return Step(
            f"model.{model_name(name, run, percent)}",
            building.train_model,
            train=self.parts[TRAIN] if percent == 100 else self.samples[percent],
            dev=self.parts[STOPPING],
            scheme=scheme,
            lowercase=self.lowercase,
            nmt=self._settings[kind],
            seed=self.config.seed + run,
            **arguments,
        )

    def long_model(self, name: str) -> Step:
        control, nmt = self.config.control, self.config.neural
        training = nmt.training.model_copy(update={"epochs": control.epochs, "patience": control.patience})
        arguments = self.model(name).arguments | {"nmt": nmt.model_copy(update={"training": training})}
        return Step(f"model.{long_name(name)}", building.train_model, **arguments)

    def mix(self, name: str, models: Sequence[Step], privileged: str | None = None) -> Step | None:
        """The tuned weights of a decoder, unless it has its own. With a `privileged` member it starts as that one."""
        joint, kind = self.config.joint, _kind_of(models)
        if len(models) == 1 and decoder_class(kind).is_tuned_in_training:
            return None
        tuning: dict[str, Any] = {"segments": len(self.corpus[STOPPING]), "rounds": None, "search": {}}
        if kind == NEURAL:
            tuning = {"segments": joint.segments, "rounds": joint.rounds, "search": self._search(kind, joint.nbest)}
        return Step(
            f"mix.{name}",
            decoding.tune_mix,
            models=models,
            part=self.parts[STOPPING],
            privileged=self.members[privileged].scheme if privileged else None,
            start=self.mix(privileged, [self.models[privileged]]) if privileged else None,
            seed=self.config.seed,
            **tuning,
            **self._tokenize,
        )

    def _search(self, kind: str, nbest: int) -> dict[str, Any]:
        return (dict(self.config.search) if kind == NEURAL else {}) | {"nbest": nbest}

    def decode_with(
        self, name: str, models: Sequence[Step], part: str, nbest: bool = False, privileged: str | None = None
    ) -> Step:
        return Step(
            f"{'nbest' if nbest else 'decode'}.{name}.{part}",
            decoding.decode,
            models=models,
            part=self.parts[part],
            search=self._search(_kind_of(models), self.config.search.nbest if nbest else 1),
            mix=self.mix(name, models, privileged),
        )

    def decode(self, name: str, part: str, nbest: bool = False, run: int = 0) -> Step:
        return self.decode_with(model_name(name, run), [self.model(name, run)], part, nbest)

    def curve_names(self) -> list[str]:
        schemes = self.config.learning_curve.schemes
        return [name for scheme in schemes for name, member in self.members.items() if member.scheme == scheme]

    def curve(self, name: str, percent: float) -> Step:
        return self.decode_with(model_name(name, 0, percent), [self.model(name, 0, percent)], TEST)

    def long(self, name: str, part: str) -> Step:
        return self.decode_with(long_name(name), [self.long_model(name)], part)

    def models_of(self, kind: str) -> list[Step]:
        """By name, so that the order of schemes in the config changes nothing."""
        return [self.models[name] for name in self.config.names_of(kind)]

    def multi_source(self, kind: str, part: str, nbest: bool = True) -> Step:
        return self.decode_with(self.config.name_for(kind, MULTI_SOURCE), self.models_of(kind), part, nbest)

    def privileged(self, name: str, part: str) -> Step:
        return self.decode_with(f"privileged-{name}", self.models_of(self.members[name].kind), part, privileged=name)

    def preprocess(self, scheme: str | None, part: str) -> Step:
        if scheme is None:
            return self.parts[part]
        return Step(f"preprocess.{scheme}.{part}", building.preprocess, part=self.parts[part], scheme=scheme)

    def source_lm(self, scheme: str | None) -> Step:
        arguments: dict[str, Any] = {"order": self.config.rescoring.lm_order}
        if scheme is None:
            arguments |= {"tokenize": self.config.data.tokenize, "lowercase": self.lowercase}
        name, source = f"lm.{scheme or 'source'}", self.preprocess(scheme, TRAIN)
        return Step(name, building.source_lm, preprocessed=source, **arguments)

    def target_lm(self) -> Step:
        arguments = {"order": self.config.rescoring.lm_order, "lowercase": self.lowercase, **self._tokenize}
        return Step("lm.target", building.target_lm, train=self.parts[TRAIN], **arguments)

    def tables(self, scheme: str | None) -> Step:
        arguments = {"train": self.parts[TRAIN], "lowercase": self.lowercase, **self._tokenize}
        name, source = f"align.{scheme or 'source'}", self.preprocess(scheme, TRAIN)
        return Step(name, building.align, preprocessed=source, **arguments)

    def statistics(self, name: str) -> Step:
        scheme = self.members[name].scheme
        lm, source = self.source_lm(scheme), self.preprocess(scheme, TEST)
        return Step(f"statistics.{scheme or 'source'}", building.scheme_statistics, lm=lm, preprocessed=source)


def _kind_of(models: Sequence[Step]) -> str:
    return models[0].arguments.get("kind", NEURAL)


def model_name(name: str, run: int = 0, percent: float = 100) -> str:
    return name + (f"-run{run + 1}" if run else "") + (f"-{percent:g}pc" if percent < 100 else "")
