"""The `forced` group: each listed translation model scores every candidate, whichever system made it."""

from functools import partial

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues, config_table, shared_source
from nbest.errors import require_extra
from nbest.pool.pool import ALL_SYSTEMS


def forced_columns(inputs: FeatureInputs) -> FeatureValues:
    require_extra("nmt")
    from nbest.nmt.loading import load_model
    from nbest.nmt.scoring import score_pairs

    pool, lines = inputs.corpus.pool, inputs.corpus.sources[ALL_SYSTEMS]
    sources, candidates = [lines[segment] for segment in pool.segment.tolist()], list(pool.texts)
    columns: FeatureValues = {}
    for name, spec in inputs.resources.forced.items():
        load = partial(load_model, spec.model, inputs.device, spec.prefix)
        model = inputs.resources.once(("translator", spec.model, spec.prefix, inputs.device), load)
        given, scored = (candidates, sources) if spec.reverse else (sources, candidates)
        logprob, pieces = score_pairs(model, given, scored, inputs.jobs)
        columns[f"forced.{name}.logprob"] = logprob
        columns[f"forced.{name}.per-token"] = logprob / pieces
    return columns


GROUP = FeatureGroup("forced", forced_columns, [shared_source, config_table("forced")])
