"""The mixing weights and word reward of our decoders: tuning them, storing them, and matching them to models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from combiner.decoders.loop import Decoded, Weights, run_loop
from combiner.optimizers import TUNERS
from combiner.optimizers.base import Problem, TunerOptions
from features.metrics.base import Metric
from nbest.compute.arrays import Floats
from nbest.errors import InputError, listed
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_json
from nbest.nmt.decoding import check_joint, model_columns, translate
from nbest.nmt.search import length_penalty
from nbest.nmt.settings import LARGEST_REWARD, SearchSettings
from nbest.nmt.translator import Translator

TUNING_SEARCH = SearchSettings(beam=10, nbest=10)
_REWARD = "word reward"


class MixedModel(Schema):
    name: str
    scheme: str | None
    checksum: str
    weight: float = Field(ge=0)


class Mix(Schema):
    """What `combiner tune-joint` writes."""

    format_version: int = Field(default=1, ge=1)
    models: list[MixedModel]
    privileged: str | None
    search: SearchSettings
    """That of the tuning, with the tuned `word_reward`."""
    signature: str
    seed: int
    dev_scores: list[float]
    """Of each decoding of the tuning set. The first is the starting weights', and the best is that of `models`."""

    @model_validator(mode="after")
    def _some_weight(self) -> Self:
        if not any(model.weight for model in self.models):
            raise ValueError("no model has a weight above 0")
        return self

    def weights_for(self, models: Sequence[Translator]) -> list[float]:
        """The weights in the order of `models`, which are recognised by their checksums."""
        weights = {model.checksum: model.weight for model in self.models}
        if sorted(model.checksum for model in models) != sorted(model.checksum for model in self.models):
            strangers = [model.name for model in models if model.checksum not in weights]
            raise InputError(
                f"the mixing weights were tuned for {listed(model.name for model in self.models)}"
                + (f"; other or retrained: {listed(strangers)}" if strangers else ""),
                cure="Give each of those models once, or run tune-joint again.",
            )
        return [weights[model.checksum] for model in models]


def read_mix(path: FilePath, privileged: str | None = None) -> Mix:
    """Read MIX.json. `privileged`, if given, must be the scheme that it was tuned with."""
    mix = read_json(path, Mix, "file of mixing weights")
    if privileged not in (None, mix.privileged):
        form = f"--privileged {mix.privileged}" if mix.privileged else "multi-source decoding"
        raise InputError(f"was tuned for {form}", path=path, cure="Leave out --privileged, or run tune-joint with it.")
    return mix


def tune_joint(
    models: Sequence[Translator],
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    metric: Metric,
    *,
    privileged: str | None = None,
    rounds: int = 3,
    search: SearchSettings = TUNING_SEARCH,
    seed: int = 0,
    threads: int | None = None,
) -> Mix:
    """Tune the word reward and, for several models, their mixing weights, on `references[reference][segment]`.

    The start is the reward of `search` and equal weights, or with `privileged` that scheme's model alone. It stands
    unless a round beats it. The weights are not negative, sum to 1, and do not depend on the order of `models`. To use
    them: `translate(models, lines, mix.search, weights=mix.weights_for(models), privileged=mix.privileged)`.
    """
    _check_tuning(models, sources, references, search)
    models = sorted(models, key=lambda model: model.checksum)
    names = model_columns(models) if len(models) > 1 else ["logprob"]

    def decode(weights: Weights, number: int) -> Decoded:
        lists = translate(
            models,
            sources,
            search.with_reward(weights[_REWARD]),
            weights=[weights[name] for name in names],
            privileged=privileged,
            features=number < rounds,
            threads=threads,
        )
        features = {}
        if number < rounds:
            # With the length penalty inside the features, their weighted sum is the score that the search ranks by.
            columns = {name: lists.columns[name] for name in names} | {_REWARD: lists.columns["length"]}
            penalty = length_penalty(lists.columns["length"], search.length_penalty)
            features = {name: values / penalty for name, values in columns.items()}
        statistics = metric.statistics(lists.texts, lists.offsets, references, threads)
        return Decoded(list(lists.texts), lists.offsets, features, statistics)

    def optimize(problem: Problem, start: Floats) -> Floats:
        # MERT keeps every weight at or above 0, so the reward, which is last, is the difference of two.
        both = replace(problem, features=np.vstack([problem.features, -problem.features[-1:]]))
        options = TunerOptions(seed=seed, jobs=threads, start=np.append(start, -start[-1]), nonnegative=True)
        *shares, reward, cost = TUNERS["mert"](both, options)
        if not sum(shares):
            return start
        return (np.array([*shares, reward - cost]) / sum(shares)).clip(-LARGEST_REWARD, LARGEST_REWARD)

    def describe(weights: Weights) -> str:
        shares = [f"{model.name} {weights[name]:.2f}" for model, name in zip(models, names, strict=True)]
        return " with " + ", ".join([*shares, f"{_REWARD} {weights[_REWARD]:.2f}"])

    start = dict(zip(names, _starting_weights(models, privileged).tolist(), strict=True))
    tuned = run_loop(decode, optimize, start | {_REWARD: search.word_reward}, metric, rounds, describe)
    mixed = [
        MixedModel(name=model.name, scheme=model.scheme, checksum=model.checksum, weight=tuned.weights[name])
        for model, name in zip(models, names, strict=True)
    ]
    return Mix(
        models=sorted(mixed, key=lambda model: model.name),
        privileged=privileged,
        search=search.with_reward(tuned.weights[_REWARD]),
        signature=metric.signature(references),
        seed=seed,
        dev_scores=tuned.scores,
    )


def _check_tuning(
    models: Sequence[Translator], sources: Sequence[str], references: Sequence[Sequence[str]], search: SearchSettings
) -> None:
    check_joint(models)
    if len({model.checksum for model in models}) < len(models):
        raise InputError("mixing weights need models that are all different", cure="Give each model once.")
    if not references or any(len(reference) != len(sources) for reference in references):
        raise InputError(
            f"{len(sources)} source lines, but references of {listed(map(len, references)) or 'no'} lines",
            cure="Give at least one reference, with a line for each segment.",
        )
    if not any(line.strip() for line in sources):
        raise InputError("the tuning set has no text", cure="Check its source file.")
    if search.nbest < 2:
        raise InputError("tuning needs several candidates a segment", cure="Give --nbest 2 or more.")


def _starting_weights(models: Sequence[Translator], privileged: str | None) -> Floats:
    chosen = np.array([privileged is None or model.scheme == privileged for model in models], np.float64)
    if not chosen.any():
        schemes = sorted({model.scheme or "none" for model in models})
        raise InputError(f"no model has the scheme {privileged!r}", cure=f"Their schemes are: {listed(schemes)}.")
    return chosen / chosen.sum()
