"""The mixing weights of joint decoding: tuning them by Och's loop, storing them, and matching them to models."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from combiner.optimizers import TUNERS
from combiner.optimizers.base import Problem, TunerOptions
from features.metrics.base import Metric
from nbest.compute.arrays import Floats, group_of, offsets_of
from nbest.errors import InputError, listed, log
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_json
from nbest.nmt.decoding import check_joint, model_columns, translate
from nbest.nmt.search import length_penalty
from nbest.nmt.settings import SearchSettings
from nbest.nmt.translator import Translator
from nbest.pool.pool import SystemList

TUNING_SEARCH = SearchSettings(beam=10, nbest=10)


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
    """Och's loop: decode, merge the lists, run MERT, for up to `rounds` rounds and one last decoding.

    The start is equal weights, or with `privileged` that scheme's model alone. The weights that decoded
    `references[reference][segment]` best are kept, so the start stands unless it is beaten. They are not negative,
    sum to 1, and do not depend on the order of `models`. To use them:
    `translate(models, lines, weights=mix.weights_for(models), privileged=mix.privileged)`.
    """
    _check_tuning(models, sources, references, search)
    models = sorted(models, key=lambda model: model.checksum)
    tried, scores = [_starting_weights(models, privileged)], []
    merged = _MergedLists(len(sources), model_columns(models), search.length_penalty)
    for number in range(rounds + 1):
        last = number == rounds
        lists = translate(
            models, sources, search, weights=list(tried[-1]), privileged=privileged, features=not last, threads=threads
        )
        statistics = metric.statistics(lists.texts, lists.offsets, references, threads)
        scores.append(float(metric.score(statistics[lists.offsets[:-1]].sum(axis=0, dtype=np.float64))))
        shown = ", ".join(f"{model.name} {weight:.2f}" for model, weight in zip(models, tried[-1], strict=True))
        log.info(f"round {number}: {metric.label} {scores[-1]:.2f} with {shown}")
        if last or not merged.add(lists, statistics):
            break
        options = TunerOptions(seed=seed, jobs=threads, start=tried[-1], nonnegative=True)
        weights = TUNERS["mert"](merged.problem(metric), options)
        if not weights.any() or any(np.allclose(weights / weights.sum(), old, atol=1e-3) for old in tried):
            break
        tried.append(weights / weights.sum())
    best = int(np.argmax(metric.sign * np.array(scores)))
    if best == 0:
        log.info("no round beat the starting weights, so they stand")
    mixed = [
        MixedModel(name=model.name, scheme=model.scheme, checksum=model.checksum, weight=weight)
        for model, weight in zip(models, tried[best].tolist(), strict=True)
    ]
    return Mix(
        models=sorted(mixed, key=lambda model: model.name),
        privileged=privileged,
        search=search,
        signature=metric.signature(references),
        seed=seed,
        dev_scores=scores,
    )


def _check_tuning(
    models: Sequence[Translator], sources: Sequence[str], references: Sequence[Sequence[str]], search: SearchSettings
) -> None:
    check_joint(models)
    if len(models) < 2 or len({model.checksum for model in models}) < len(models):
        raise InputError("mixing weights need two or more models, all different", cure="Give each model once.")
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


class _MergedLists:
    """The distinct candidates of all rounds so far."""

    def __init__(self, n_segments: int, columns: Sequence[str], alpha: float) -> None:
        self.columns, self.alpha = columns, alpha
        self.segments: list[dict[str, tuple[Floats, Floats]]] = [{} for _ in range(n_segments)]

    def add(self, lists: SystemList, statistics: Floats) -> bool:
        """Whether any candidate was new."""
        # With the length penalty inside the features, their weighted sum is the score that the search ranks by.
        penalty = length_penalty(lists.columns["length"], self.alpha)
        features = np.stack([lists.columns[name] / penalty for name in self.columns], axis=1)
        before = sum(map(len, self.segments))
        for row, (segment, text) in enumerate(zip(group_of(lists.offsets), lists.texts, strict=True)):
            self.segments[segment].setdefault(text, (features[row], statistics[row]))
        return sum(map(len, self.segments)) > before

    def problem(self, metric: Metric) -> Problem:
        features, statistics = zip(*(row for segment in self.segments for row in segment.values()), strict=True)
        offsets = offsets_of([len(segment) for segment in self.segments])
        return Problem(np.ascontiguousarray(np.transpose(features), np.float32), np.array(statistics), offsets, metric)
