"""The `causal-lm` group. Each distinct text is scored once, and the network is loaded only for texts not cached."""

from functools import partial
from pathlib import Path

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues, config_table
from features.models.causal.cache import Score, ScoreCache
from features.models.resources import checksum
from nbest.compute.progress import progress
from nbest.errors import InputError, log, require_extra
from nbest.nmt.folders import model_files

_SAVE_EVERY = 512


def causal_lm_columns(inputs: FeatureInputs) -> FeatureValues:
    require_extra("hf")
    texts = list(inputs.corpus.pool.texts)
    columns: FeatureValues = {}
    for name, spec in inputs.resources.causal_lms.items():
        scores = _scores(inputs, spec.model, sorted(set(texts), key=lambda text: (len(text), text)))
        logprob, tokens = np.array([scores[text] for text in texts]).T
        columns[f"causal-lm.{name}.logprob"] = np.ascontiguousarray(logprob)
        columns[f"causal-lm.{name}.log-ppl"] = -logprob / tokens
    return columns


def _scores(inputs: FeatureInputs, location: str, texts: list[str]) -> dict[str, Score]:
    cache = inputs.resources.once(("causal cache", location), lambda: ScoreCache(_identity(location)))
    scores = cache.get(texts)
    missing = [text for text in texts if text not in scores]
    if not missing:
        return scores
    from features.models.causal.model import CausalModel

    model = inputs.resources.once(("causal", location, inputs.device), partial(CausalModel, location, inputs.device))
    log.info(f"scoring {len(missing):,} distinct texts with {location} on {model.device}; {len(scores):,} were cached")
    with progress(f"Scoring with {location}", len(missing)) as advance:
        for start in range(0, len(missing), _SAVE_EVERY):
            chunk = missing[start : start + _SAVE_EVERY]
            fresh = dict(zip(chunk, model.score(chunk, inputs.jobs), strict=True))
            cache.put(fresh)
            scores |= fresh
            advance(len(chunk))
    return scores


def _identity(location: str) -> str:
    """Changes whenever the model does: a folder's checksums, or a hub model's revision."""
    if Path(location).is_dir():
        return " ".join(checksum(path) for path in model_files(location))
    from huggingface_hub import hf_hub_download

    try:
        return f"{location}@{Path(hf_hub_download(location, 'config.json')).parent.name}"
    except Exception as error:  # the hub client's errors have no common base across its versions
        raise InputError(
            f"{location!r} is not a folder, and the Hugging Face hub did not give a model of that name",
            cure="Check the name and the network connection, or name a folder that holds the model.",
        ) from error


GROUP = FeatureGroup("causal-lm", causal_lm_columns, [config_table("causal_lms")])
