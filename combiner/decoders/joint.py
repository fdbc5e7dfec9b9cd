"""Tuning our own decoders, with one model or with several that decode together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from combiner.decoders.loop import Decoded, run_loop
from combiner.decoders.optimizing import optimize_mixture, optimize_weights
from combiner.optimizers import TunerOptions
from features.metrics.base import Metric
from nbest.decoders import open_decoder
from nbest.decoders.base import Decoder, DecoderOptions
from nbest.decoders.mix import Mix, MixedModel, Weights, read_mix
from nbest.errors import InputError, listed
from nbest.files.reading import FilePath


def open_tuned(models: Sequence[FilePath], options: DecoderOptions, mix: FilePath | None) -> tuple[Decoder, Weights]:
    """A decoder, and the weights of `mix` or else its default ones."""
    if mix is None:
        decoder = open_decoder(models, options)
        return decoder, decoder.default_weights()
    tuned = read_mix(mix, options.privileged)
    decoder = open_decoder(models, replace(options, privileged=tuned.privileged))
    tuned.check_models(decoder.models)
    return decoder, decoder.weights_from(tuned)


def tune_joint(
    decoder: Decoder,
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    metric: Metric,
    *,
    rounds: int | None = None,
    nbest: int | None = None,
    seed: int = 0,
) -> Mix:
    """Tune the decoder's weights on `references[reference][segment]`. The start stands unless a round beats it."""
    rounds, nbest, jobs = rounds or decoder.tuning_rounds, nbest or decoder.tuning_nbest, decoder.options.jobs
    _check_tuning(decoder, sources, references)
    decoder.models.sort(key=lambda model: model.checksum)  # so that their order does not matter

    def decode(weights: Weights, number: int) -> Decoded:
        is_last = number == rounds
        lists = decoder.translate(sources, weights, nbest, features=not is_last)
        statistics = metric.statistics(lists.texts, lists.offsets, references, jobs)
        return Decoded(list(lists.texts), lists.offsets, {} if is_last else decoder.tuning_features(lists), statistics)

    options = TunerOptions(seed=seed, jobs=jobs)
    optimize = partial(optimize_weights, optimizer=decoder.optimizer, options=options)
    if shares := decoder.mixture_weights():
        optimize = partial(optimize_mixture, n_shares=len(shares), options=options)
    result = run_loop(decode, optimize, decoder.starting_weights(), metric, rounds, half_steps=not shares)
    models = [MixedModel(name=model.name, scheme=model.scheme, checksum=model.checksum) for model in decoder.models]
    record = Mix.model_construct(
        models=sorted(models, key=lambda model: model.name),
        privileged=decoder.options.privileged,
        signature=metric.signature(references),
        seed=seed,
        dev_scores=result.scores,
    )
    return decoder.with_weights(record, result.weights)


def _check_tuning(decoder: Decoder, sources: Sequence[str], references: Sequence[Sequence[str]]) -> None:
    if len({model.checksum for model in decoder.models}) < len(decoder.models):
        raise InputError("mixing weights need models that are all different", hint="Give each model once.")
    if not references or any(len(reference) != len(sources) for reference in references):
        raise InputError(
            f"{len(sources)} source lines, but references of {listed(map(len, references)) or 'no'} lines",
            hint="Give at least one reference, with a line for each segment.",
        )
    if not any(line.strip() for line in sources):
        raise InputError("the tuning set has no text", hint="Check its source file.")
