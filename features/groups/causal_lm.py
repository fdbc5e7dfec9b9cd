"""The `causal-lm` group: each listed pretrained language model scores every candidate."""

from functools import partial

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues, config_table
from features.scorers.kinds.causal import CausalLikelihood


def causal_lm_columns(inputs: FeatureInputs) -> FeatureValues:
    texts = list(zip(inputs.corpus.pool.texts))
    columns: FeatureValues = {}
    for name, spec in inputs.resources.causal_lms.items():
        make = partial(CausalLikelihood, spec.model, inputs.device, inputs.jobs)
        logprob, tokens = inputs.resources.once(("causal", spec.model, inputs.device), make).values(texts).T.copy()
        columns[f"causal-lm.{name}.logprob"] = logprob
        columns[f"causal-lm.{name}.log-ppl"] = -logprob / tokens
    return columns


GROUP = FeatureGroup("causal-lm", causal_lm_columns, [config_table("causal_lms")])
