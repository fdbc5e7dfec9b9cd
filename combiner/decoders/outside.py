"""`tune-decoder`: Och's loop around any program that turns a weights file into an n-best list."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np

from combiner.arguments import Expand, flattened
from combiner.decoders.command import DecoderCommand
from combiner.decoders.loop import Decoded, run_loop
from combiner.decoders.optimizing import optimize_weights
from combiner.decoders.weights_file import WeightsFile
from combiner.model.building import build_model, make_feature
from combiner.model.model import DevSet, FileColumn, Model, ReadSettings, StoredMetric, TuningSettings
from combiner.model.selection import check_columns, choose_columns
from combiner.optimizers import TUNERS, Problem, TunerOptions
from combiner.reports.tables import Table, text_table
from combiner.tuning.preparation import TuneOptions
from combiner.tuning.tuning_set import standardise
from features.groups.given import column_name
from features.metrics import MetricOptions
from nbest.compute.arrays import Floats
from nbest.decoders.mix import Weights
from nbest.errors import InputError, look_up
from nbest.files.reading import FilePath
from nbest.files.writing import check_output
from nbest.loading import ReadOptions
from nbest.loading.inputs import as_list
from nbest.loading.naming import exists
from nbest.pool.pool import TOTAL, Corpus

ROUNDS = 25
_GIVEN = "given"


@dataclass(frozen=True)
class DecoderTuning:
    model: Model
    """With the weights that decoded best."""
    label: str
    scores: list[float]
    """Of the decoder's own first candidates, in each round."""
    best: int

    def __str__(self) -> str:
        rows = [[str(number), f"{score:.2f}"] for number, score in enumerate(self.scores)]
        rows[self.best][0] += " (kept)"
        lines = [
            text_table(Table(["Round", f"Dev {self.label}"], rows)),
            "",
            f"Dev {self.label} before: {self.scores[0]:.2f}",
            f"Dev {self.label} after:  {self.scores[self.best]:.2f}",
            f"Signature: {self.model.metric.signature}",
        ]
        return "\n".join(lines) + "\n"


@flattened
def tune_decoder(
    command: str,
    references: FilePath | Sequence[FilePath],
    init: FilePath,
    metrics: Annotated[MetricOptions, Expand(MetricOptions)],
    reading: Annotated[ReadOptions, Expand(ReadOptions.of)],
    options: Annotated[
        TuneOptions, Expand(TuneOptions, without=("custom", "fuse", "max_systems", "init", "device"), optimizer="mert")
    ],
    *,
    output: FilePath | None = None,
    rounds: int = ROUNDS,
) -> DecoderTuning:
    """Tune a decoder's weights by Och's loop. The keywords are the flags of `combiner tune-decoder`.

    `command` reads the file of weights that stands in it as {weights}, and prints an n-best list. `init` is the file
    of weights to start from. With `output`, the model is saved there, and the same call resumes after a kill.
    """
    look_up(TUNERS, options.optimizer, "optimizer")
    if not (references := as_list(references)):
        raise InputError("tuning a decoder needs references", hint="Give --ref FILE.")
    with TemporaryDirectory() as scratch:
        decoder = DecoderCommand(command, references, reading, output or Path(scratch, "model.json"), options.jobs)
        check_output(output, [*references, init, *filter(exists, decoder.arguments)])
        tuning = _run(decoder, init, metrics, options, rounds)
        if output:
            tuning.model.save(output)
        decoder.forget()
    return tuning


def _run(
    decoder: DecoderCommand, init: FilePath, metrics: MetricOptions, request: TuneOptions, rounds: int
) -> DecoderTuning:
    """Tune a weight for each column of the list that the decoder gives with `init`."""
    file, metric, optimizer = WeightsFile(init), metrics.make_one(True), request.optimizer
    metrics.warn_if_unused([metric])
    if not metric.scores_new_text:
        raise InputError(
            "imported scores cannot be the metric, because each round makes new candidates",
            hint="Use another --metric.",
        )
    first = decoder.decode(file.lines, 0)
    columns = _columns(first)
    (system,), used = first.pool.systems, [column for column in columns if column.used]
    sparse = {column.name for column in used if column.sparse}
    start = file.weights([column.name for column in used], sparse)

    def decode(weights: Weights, number: int) -> Decoded:
        corpus = decoder.decode(file.holding(weights, sparse), number) if number else first
        pool = corpus.pool
        check_columns(pool, [column for column in columns if not column.sparse])
        features = {name: pool.columns[system, name] for name in start if (system, name) in pool.columns}
        return Decoded(list(pool.texts), pool.offsets, features, metric.corpus_statistics(corpus, request.jobs))

    scales = np.ones(len(start))

    def optimize(problem: Problem, last: Floats) -> Floats:
        scratch = np.empty_like(problem.features[0])
        scales[:] = [standardise(values, problem.offsets, scratch) for values in problem.features]
        options = TunerOptions(seed=request.seed, jobs=request.jobs, restarts=request.restarts)
        return optimize_weights(problem, last, optimizer=optimizer, options=options)

    tuned = run_loop(decode, optimize, start, metric, rounds)
    features = [
        make_feature(column_name(system, name), _GIVEN, weight, scale)
        for (name, weight), scale in zip(tuned.weights.items(), scales.tolist(), strict=True)
    ]
    model = build_model(
        first.pool,
        features,
        columns,
        metric=StoredMetric.of(metric, first.references),
        seed=request.seed,
        settings=TuningSettings(
            features=(_GIVEN,),
            optimizer=request.optimizer,
            restarts=request.restarts,
            init={column_name(system, name): weight for name, weight in start.items()},
            method=optimizer,
        ),
        reading=ReadSettings.of(decoder.reading),
        dev_set=DevSet.of(first),
    )
    return DecoderTuning(model, metric.label, tuned.scores, tuned.best)


def _columns(corpus: Corpus) -> list[FileColumn]:
    columns = choose_columns(corpus.pool, [_GIVEN], ())
    if len(corpus.pool.systems) > 1:
        raise InputError("the decoder's output holds several systems", hint="Have it print one n-best list.")
    if all(column.name == TOTAL for column in columns):
        hint = "Have it print the value of each feature: `0 ||| text ||| LM0= -8.1 TM0= -2 -3 ||| -4.2`."
        raise InputError("the decoder's list has no features to weigh", hint=hint)
    if len(corpus.pool) == corpus.pool.n_segments:
        raise InputError("the decoder gives one candidate a segment", hint="Have it print an n-best list.")
    return columns
