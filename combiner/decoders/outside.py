"""`tune --decoder`: Och's loop around any program that turns a weights file into an n-best list."""

from dataclasses import dataclass, replace

import numpy as np

from combiner.decoders.command import DecoderCommand
from combiner.decoders.loop import Decoded, Weights, run_loop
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
from nbest.errors import InputError
from nbest.files.reading import FilePath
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
        rows = [
            [f"{number}{' (kept)' * (number == self.best)}", f"{score:.2f}"] for number, score in enumerate(self.scores)
        ]
        lines = [
            text_table(Table(["Round", f"Dev {self.label}"], rows)),
            "",
            f"Dev {self.label} before: {self.scores[0]:.2f}",
            f"Dev {self.label} after:  {self.scores[self.best]:.2f}",
            f"Signature: {self.model.metric.signature}",
        ]
        return "\n".join(lines) + "\n"


def tune_decoder(
    decoder: DecoderCommand, init: FilePath, metrics: MetricOptions, request: TuneOptions, rounds: int = ROUNDS
) -> DecoderTuning:
    """Tune a weight for each column of the list that the decoder gives with `init`. `request` names an optimizer."""
    file, metric, optimizer = WeightsFile(init), metrics.make_one(True), request.optimizer
    if metric.imported:
        raise InputError("each round has new candidates, and so no imported scores", cure="Use another --metric.")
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
        features = np.empty_like(problem.features)
        scales[:] = [standardise(problem.features[row], problem.offsets, out) for row, out in enumerate(features)]
        begin = last * scales
        if optimizer != "mert":  # the others take steps of a fixed size, whatever the size of the decoder's weights
            begin /= np.linalg.norm(begin[problem.varying]) or 1
        options = TunerOptions(seed=request.seed, jobs=request.jobs, restarts=request.restarts, start=begin)
        found = TUNERS[optimizer](replace(problem, features=features), options) / scales
        # A decoder prunes by differences of scores, so the weights that can matter keep their size.
        varying, weights = problem.varying, last.copy()
        weights[varying] = found[varying] * (np.abs(last[varying]).sum() or 1) / (np.abs(found[varying]).sum() or 1)
        return weights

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
        raise InputError("the decoder's output holds several systems", cure="Have it print one n-best list.")
    if all(column.name == TOTAL for column in columns):
        cure = "Have it print the value of each feature: `0 ||| text ||| LM0= -8.1 TM0= -2 -3 ||| -4.2`."
        raise InputError("the decoder's list has no features to weigh", cure=cure)
    if len(corpus.pool) == corpus.pool.n_segments:
        raise InputError("the decoder gives one candidate a segment", cure="Have it print an n-best list.")
    return columns
