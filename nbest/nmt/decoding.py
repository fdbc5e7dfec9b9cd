"""Translating with one model, or with several in one beam."""

import re
from collections.abc import Sequence

import numpy as np
import torch

from nbest.compute.arrays import Floats, Ints, group_of, offsets_of
from nbest.compute.progress import progress
from nbest.decoders.base import prepare_sources
from nbest.errors import InputError, listed, log
from nbest.nmt.batches import lengths_of, run_batches, to_device
from nbest.nmt.devices import computing
from nbest.nmt.scoring import cut_sources, force_pieces
from nbest.nmt.search import Hypothesis, Mixture, beam_search
from nbest.nmt.settings import SearchSettings
from nbest.nmt.translator import Pieces, Translator
from nbest.pool.pool import TOTAL, SystemList
from nbest.pool.texts import Texts

_BATCH_TOKENS = {"cpu": 5000, "cuda": 60000}
"""Source pieces times the beam."""


def translate(
    models: Sequence[Translator],
    lines: Sequence[str],
    search: SearchSettings | None = None,
    *,
    weights: Sequence[float] | None = None,
    privileged: str | None = None,
    features: bool = True,
    threads: int | None = None,
) -> SystemList:
    """Up to `search.nbest` distinct translations of each raw line, best first. A blank line gives one blank.

    Several models are mixed log-linearly by `weights` (default equal; scaled to sum to 1). Each reads the source in
    its own scheme, or all in the `privileged` one. The column TOTAL is the search's score. With `features` there are
    also `logprob`, `pertoken`, `distortion` and `coverage` (weighted means over the models), `length` (pieces, with
    the end symbol), and for several models each one's own log-probability, named by `model_columns`.
    These are forced scores of the finished text, so they agree with `score_pairs`.
    """
    check_joint(models)
    shares = _shares(weights, len(models))
    if not len(lines):
        return SystemList.of([])
    sources = _read_sources(models, lines, privileged)
    wanted = np.flatnonzero([bool(line.strip()) for line in lines])
    with computing(threads):
        translations = search_texts(models, shares, sources, wanted, search or SearchSettings())
        offsets = offsets_of([len(candidates) for candidates in translations])
        texts = [text for candidates in translations for text in candidates]
        columns = _feature_columns(models, shares, sources, group_of(offsets), texts) if features else {}
    columns[TOTAL] = np.array([score for candidates in translations for score in candidates.values()])
    return SystemList(Texts.of(texts), offsets, columns)


def model_columns(models: Sequence[Translator]) -> list[str]:
    """The column of each model's own score: `logprobNAME`, or `logprob1`, ... where names do not tell them apart."""
    names = [re.sub(r"[^A-Za-z0-9]", "", model.name) for model in models]
    if len(set(names)) < len(names) or not all(names):
        names = [str(number) for number in range(1, len(models) + 1)]
    return [f"logprob{name}" for name in names]


def check_joint(models: Sequence[Translator]) -> None:
    """Raise unless the models can share a beam."""
    if not models:
        raise InputError("no model to translate with", hint="Give at least one.")
    for model in models[1:]:
        if model.target_key != models[0].target_key:
            problem = f"{model.name} and {models[0].name} differ in target vocabulary or casing, so cannot share a beam"
            hint = "Train them with the same --target-vocab and --lowercase, or translate apart and `combine`."
            raise InputError(problem, hint=hint)


def _shares(weights: Sequence[float] | None, n_models: int) -> Floats:
    values = np.ones(n_models) if weights is None else np.asarray(weights, np.float64)
    if values.shape != (n_models,) or not (np.isfinite(values).all() and values.min() >= 0 and values.max() > 0):
        hint = "Give one for each model, none negative and not all 0."
        raise InputError(f"the mixing weights {listed(values.ravel())} do not suit {n_models} model(s)", hint=hint)
    return values / values.sum()


def _read_sources(models: Sequence[Translator], lines: Sequence[str], privileged: str | None) -> list[list[Pieces]]:
    """[model][line]"""
    readings = [(privileged or model.scheme, model.lowercase) for model in models]
    prepared = {reading: prepare_sources(lines, *reading) for reading in dict.fromkeys(readings)}
    sources = [model.encode_sources(prepared[reading]) for model, reading in zip(models, readings, strict=True)]
    too_long: set[int] = set()
    for model, pieces in zip(models, sources, strict=True):
        too_long.update(index + 1 for index in cut_sources(model, pieces))
    if too_long:
        log.warning(
            f"only the first {min(model.max_source_length for model in models)} subword tokens "
            f"of line(s) {listed(sorted(too_long))} are translated. Split long lines into sentences."
        )
    return sources


@torch.inference_mode()
def search_texts(
    models: Sequence[Translator],
    shares: Floats,
    sources: Sequence[Sequence[Pieces]],
    wanted: Ints,
    search: SearchSettings,
) -> list[dict[str, float]]:
    """For each of `sources[model][line]`, its texts and their scores, best first. A line not `wanted` is blank."""
    weighted, first = [index for index, share in enumerate(shares) if share], models[0]
    lengths = np.max([lengths_of(sources[index]) for index in weighted], axis=0)
    limits = (search.max_length_ratio * lengths).astype(np.int64) + search.max_length_extra
    for model in models:
        limits = limits.clip(max=model.max_target_length or limits.max())
    search = search.model_copy(update={"beam": max(search.beam, search.nbest)})

    def decode(batch: Ints) -> list[list[Hypothesis]]:
        scorers = [models[index].begin([sources[index][line] for line in batch]) for index in weighted]
        scorer = scorers[0] if len(scorers) == 1 else Mixture(scorers, shares[weighted].tolist())
        return beam_search(scorer, to_device(limits[batch], first.device), first.end, first.banned, search)

    translations = [{"": 0.0} for _ in lengths]
    order = wanted[np.argsort(lengths[wanted], kind="stable")]
    with progress("translating", len(wanted)) as advance:
        for batch, results in run_batches(decode, order, lengths, _BATCH_TOKENS[first.device.type] // search.beam):
            for line, hypotheses in zip(batch, results, strict=True):
                translations[line] = _distinct(first, hypotheses, search.nbest)
            advance(len(batch))
    return translations


def _distinct(model: Translator, hypotheses: Sequence[Hypothesis], nbest: int) -> dict[str, float]:
    """Of the ways to spell one text in pieces, the best stands."""
    if not hypotheses:
        raise InputError(f"{model.name} gives no translation a finite score", hint="Its weights are damaged: retrain.")
    scores: dict[str, float] = {}
    for text, hypothesis in zip(model.decode_targets([h.pieces for h in hypotheses]), hypotheses, strict=True):
        if len(scores) < nbest:
            scores.setdefault(text, hypothesis.score)
    return scores


def _feature_columns(
    models: Sequence[Translator], shares: Floats, sources: Sequence[Sequence[Pieces]], owners: Ints, texts: list[str]
) -> dict[str, Floats]:
    targets = models[0].encode_targets(texts)
    forced = np.array(
        [force_pieces(model, pieces, owners, targets) for model, pieces in zip(models, sources, strict=True)]
    )
    logprob, distortion, coverage = (forced * shares[:, None, None]).sum(axis=0)
    length = lengths_of(targets).astype(np.float64)
    columns = {
        "logprob": logprob,
        "pertoken": logprob / length,
        "distortion": distortion,
        "coverage": coverage,
        "length": length,
    }
    if len(models) > 1:
        columns.update(zip(model_columns(models), forced[:, 0], strict=True))
    return columns
