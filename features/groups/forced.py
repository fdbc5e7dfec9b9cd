"""The `forced` group: each listed translation model scores every candidate, whichever system made it."""

from functools import partial

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues, config_table, shared_source
from features.scorers.kinds.forced import ForcedLikelihood
from nbest.pool.pool import ALL_SYSTEMS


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


GROUP = FeatureGroup("forced", forced_columns, [shared_source, config_table("forced")])
