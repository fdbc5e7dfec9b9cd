"""`combine`: from new outputs and a model to one translation."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from combiner.arguments import Expand, flattened
from combiner.model.matching import match_systems
from combiner.model.model import Model
from combiner.model.weights import Weights
from combiner.rescoring.explaining import explain_choices
from combiner.rescoring.rescorer import RescoredBlock, Rescorer
from combiner.rescoring.untuned import report_systems, untuned_model
from features.groups.base import CustomFeature
from features.models.config import read_config
from nbest.compute.progress import progress
from nbest.errors import InputError, listed, log
from nbest.files.reading import FilePath
from nbest.loading import iter_corpus, load_corpus
from nbest.loading.inputs import Inputs
from nbest.loading.options import ReadOptions
from nbest.pool.pool import Corpus


@dataclass(frozen=True)
class Combination:
    texts: list[str]
    """One for each segment."""
    explanations: list[dict[str, Any]]
    """For each segment, the record that `--explain` writes."""


@flattened
def combine(
    inputs: Annotated[Inputs, Expand(Inputs.of, without=("references", "metric_scores"))],
    reading: Annotated[ReadOptions, Expand(ReadOptions.of, without=("duplicates",))],
    model: Model | FilePath | None = None,
    *,
    config: FilePath | None = None,
    custom: Mapping[str, CustomFeature] | None = None,
    weights: Weights | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Combination:
    """Choose a translation for each segment. The keywords are the flags of `combiner combine`.

    `systems` is as for `tune`, with the same names. Without a model or weights, `scores` are weighed as quality
    estimates. Without those too, this takes a single list's own best, or the consensus of several systems.
    """
    inputs = read_config(config).complete(inputs)
    loaded = model if model is None or isinstance(model, Model) else Model.load(model)
    combination = Combination([], [])
    for block in rescore_blocks(inputs, reading, loaded, weights, custom or {}, device, jobs):
        combination.texts.extend(block.texts)
        combination.explanations.extend(explain_choices(block))
    return combination


def rescore_blocks(
    inputs: Inputs,
    options: ReadOptions,
    model: Model | None,
    weights: Weights | None,
    custom: Mapping[str, CustomFeature],
    device: str,
    jobs: int | None,
) -> Iterator[RescoredBlock]:
    """Block by block, so that memory does not grow with the number of segments."""
    if model is not None and weights is not None:
        raise InputError("both --model and --weights are given", cure="Give one of them.")
    rescorer = None
    if model is not None:
        rescorer = Rescorer(model, custom, device, jobs)
        inputs = inputs.with_lower_is_better(model.settings.lower_is_better)
        blocks = iter_corpus(inputs, model.read_options(options), jobs, partial(match_systems, tuned=model.systems))
    elif weights is not None:
        # Given weights may prefer another derivation of a text, and may name a sparse feature that first fires late.
        blocks = iter([load_corpus(inputs, replace(options, duplicates="keep"), jobs)])
    else:
        # With estimates, a sample votes each time that it was drawn.
        blocks = iter_corpus(inputs, options.over(ReadOptions(duplicates="keep" if inputs.scores else None)), jobs)
    segments = blanks = 0
    wins: Counter[int] = Counter()
    with progress("Combining") as advance:
        if rescorer is None:
            untuned, blocks = untuned_model(blocks, weights, custom)
            rescorer = Rescorer(untuned, custom, device, jobs)
        for corpus in blocks:
            if model and not corpus.first_segment:
                _check_against_tuning(model, corpus)
            block = rescorer.rescore(corpus)
            segments += corpus.pool.n_segments
            blanks += sum(not text.strip() for text in block.texts)
            wins.update(corpus.pool.system[block.winners].tolist())
            advance(status=f"{segments:,} segments")
            yield block
    if model is None:
        report_systems(rescorer.model, wins)
    if blanks:
        log.warning("%d of %d lines of the output are blank, because an empty candidate won", blanks, segments)


def _check_against_tuning(model: Model, corpus: Corpus) -> None:
    if model.posteriors and model.dev_set.is_start_of(corpus):
        log.warning("this is the model's own dev set. It knows the answers, so any score will be too high.")
    if turned := sorted(corpus.negated_scores - set(model.settings.lower_is_better)):
        log.warning(
            "lower is better for %s here, but not in tuning. That is right only if those files held negated scores.",
            listed(turned),
        )
