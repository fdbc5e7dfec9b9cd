"""The `causal-lm` and `forced` groups: each listed language or translation model scores every candidate."""

from functools import partial

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues, config_table, shared_source
from features.scorers.kinds.likelihood import CausalLikelihood, ForcedLikelihood
from nbest.pool.pool import ALL_SYSTEMS


def causal_lm_columns(inputs: FeatureInputs) -> FeatureValues:
    texts = list(zip(inputs.corpus.pool.texts))
    columns: FeatureValues = {}
    for name, spec in inputs.resources.causal_lms.items():
        make = partial(CausalLikelihood, spec.model, inputs.device, inputs.jobs)
        logprob, tokens = inputs.resources.once(("causal", spec.model, inputs.device), make).values(texts).T.copy()
        columns[f"causal-lm.{name}.logprob"] = logprob
        columns[f"causal-lm.{name}.log-ppl"] = -logprob / tokens
    return columns


def forced_columns(inputs: FeatureInputs) -> FeatureValues:
    pool, lines = inputs.corpus.pool, inputs.corpus.sources[ALL_SYSTEMS]
    sources, candidates = [lines[segment] for segment in pool.segment.tolist()], list(pool.texts)
    columns: FeatureValues = {}
    for name, spec in inputs.resources.forced.items():
        key = "forced", spec.model_dump_json(exclude={"reverse"}), inputs.device
        scorer = inputs.resources.once(key, partial(ForcedLikelihood, spec, inputs.device, inputs.jobs))
        context, scored = (candidates, sources) if spec.reverse else (sources, candidates)
        logprob, pieces = scorer.values(list(zip(context, scored, strict=True))).T.copy()
        columns[f"forced.{name}.logprob"] = logprob
        columns[f"forced.{name}.per-token"] = logprob / pieces
    return columns


GROUPS = (
    FeatureGroup("causal-lm", causal_lm_columns, [config_table("causal_lms")]),
    FeatureGroup("forced", forced_columns, [shared_source, config_table("forced")]),
)
