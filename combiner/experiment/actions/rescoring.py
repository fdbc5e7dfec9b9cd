"""The action that tunes a combination on dev and applies it to test, and the paper's feature sets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from combiner.experiment.actions.building import LM_FILE, TABLES_FILE
from combiner.experiment.actions.decoding import FORCED_FILE, LIST_FILE, MIX_FILE, OUTPUT_FILE
from combiner.experiment.corpus import SOURCE_FILE, Part
from combiner.experiment.results import RescoringRecord
from combiner.experiment.steps import Work, version
from combiner.model.model import Model
from combiner.rescoring.combine import combine
from combiner.rescoring.rescorer import uses_score
from combiner.tuning.tune import tune
from features.models.config import FeatureConfig
from features.models.resources import NgramLm, Resources, SourceSide
from nbest.compute.arrays import Floats
from nbest.decoders.mix import Mix, read_mix
from nbest.files.schema import write_json
from nbest.files.writing import write_lines
from nbest.nmt.settings import search_score

TUNED_FILE, MODEL_FILE = "tuned.json", "model.json"

_STANDARD = ("given", "lm", "length", "ibm1", "ibm2")
FEATURE_SETS = {
    "standard": _STANDARD,
    "+PPL": (*_STANDARD, "ppl"),
    "+SC": (*_STANDARD, "system"),
    "+PPL+SC": (*_STANDARD, "ppl", "system"),
    "+PPL+SC+OOV": (*_STANDARD, "ppl", "system", "oov"),
    "+PPL+SC+SL": (*_STANDARD, "ppl", "system", "sl"),
    "+PPL+SC+OOV+SL": (*_STANDARD, "ppl", "system", "oov", "sl"),
}
"""Section 6.1's features, as groups."""


@version(4)
def rescore(
    work: Work, dev: dict[str, Any], test: dict[str, Any], sides: dict[str, dict[str, Any]], lm: Path, **options: Any
) -> None:
    """`dev` and `test` have the arguments of `_inputs`, and each of `sides` a `scheme`, `lm` and `tables`.

    `options` are keywords of `tune`.
    """
    systems = {
        name: SourceSide(
            scheme=side["scheme"], lm=NgramLm(path=side["lm"] / LM_FILE), tables=side["tables"] / TABLES_FILE
        )
        for name, side in sides.items()
    }
    resources = Resources(lms={"target": NgramLm(path=str(lm / LM_FILE))}, systems=systems)
    tuning = tune(
        references=Part.load(dev["part"]).targets, config=FeatureConfig(models=resources), **options, **_inputs(**dev)
    )
    tuning.model.save(work.folder / MODEL_FILE)
    write_lines(work.folder / "tuning.txt", [tuning.render(verbose=True).rstrip()])
    inputs = _inputs(**test)
    inputs["scores"] = used_scores(tuning.model, inputs["scores"])
    write_lines(work.folder / OUTPUT_FILE, combine(model=tuning.model, **inputs).texts)
    gain = tuning.validation.gain if tuning.validation else None
    tuned = RescoringRecord(
        method=tuning.model.settings.method,
        dev_before=max(tuning.system_scores.values()),
        dev_after=tuning.dev_score,
        held_out_gain=gain.value if gain else None,
        held_out_margin=gain.margin if gain else None,
    )
    write_json(work.folder / TUNED_FILE, tuned)


def _inputs(part: Path, lists: dict[str, Path], forced: dict[str, Path], mix: Path | None) -> dict[str, Any]:
    """`forced` has each model's scores of these lists. With a `mix`, the joint beam's score is made from them."""
    scores: dict[str, Floats] = {}
    for system, listed in lists.items():
        by_model = {}
        for model, folder in forced.items():
            with np.load(folder / FORCED_FILE) as arrays:
                by_model[model] = arrays[listed.name]
        scores |= forced_features(system, by_model, read_mix(mix / MIX_FILE) if mix else None)
    systems = {name: folder / LIST_FILE for name, folder in lists.items()}
    return {"systems": systems, "sources": part / SOURCE_FILE, "scores": scores, "input_format": "moses", "jobs": 1}


def forced_features(system: str, by_model: Mapping[str, Floats], joint: Mix | None) -> dict[str, Floats]:
    """The `scores` of one list, from each model's (2, lines) log-probabilities and numbers of pieces."""
    scores = {}
    for model, (logprob, pieces) in by_model.items():
        scores[f"forced-{model}:{system}"] = logprob
        scores[f"forced-{model}-per-token:{system}"] = logprob / pieces
    if joint:
        mixed = sum(model.weight * by_model[model.name][0] for model in joint.models)
        alpha, reward = joint.search["length_penalty"], joint.search["word_reward"]
        scores[f"joint:{system}"] = search_score(mixed, pieces, alpha, reward)
    return scores


def used_scores(model: Model, scores: Mapping[str, Floats]) -> dict[str, Floats]:
    """A run offers these scores unasked, so those that tuning left out are no reason for a warning."""
    return {key: values for key, values in scores.items() if uses_score(model, key.partition(":")[0])}
