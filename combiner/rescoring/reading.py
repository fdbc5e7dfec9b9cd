"""Reading the input of `combine` in blocks, the way that the model or the weights expect."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from combiner.model.matching import match_name, match_systems
from combiner.model.model import Model
from combiner.rules.tiers import mark_failures
from nbest.loading import Inputs, ReadOptions, iter_corpus
from nbest.loading.inputs import is_path
from nbest.pool.pool import TOTAL, Corpus


def without_absent(inputs: Inputs, reading: ReadOptions) -> tuple[Inputs, ReadOptions]:
    """With --allow-missing, a system that is given as None is read as absent."""
    present = {name: output for name, output in inputs.systems.items() if output is not None}
    if not (reading.allow_missing and 0 < len(present) < len(inputs.systems)):
        return inputs, reading
    absent = tuple(name for name in inputs.systems if name not in present)
    return replace(inputs, systems=present), replace(reading, absent=absent)


def read_for_model(model: Model, inputs: Inputs, reading: ReadOptions, jobs: int | None) -> Iterator[Corpus]:
    """The blocks under the model's names for the systems, prepared as its dev set was."""
    inputs = inputs.with_lower_is_better(model.settings.lower_is_better)
    reading = replace(reading, totalled=_totalled(inputs, model))
    if reading.allow_missing:
        reading = replace(reading, absent=_absent(list(inputs.systems), model.systems))
    blocks = iter_corpus(inputs, model.read_options(reading), jobs, partial(match_systems, tuned=model.systems))
    return map(mark_failures, blocks) if len(model.systems) > 1 or model.single_list_failures else blocks


def _absent(names: Sequence[str], tuned: Sequence[str]) -> tuple[str, ...]:
    """The model's systems that are not among `names`, provided that every name is one of its other systems."""
    matches = {match_name(name, tuned) for name in names}
    return () if None in matches else tuple(name for name in tuned if name not in matches)


def _totalled(inputs: Inputs, model: Model) -> tuple[str, ...]:
    """The files whose score must be read as the decoder's total, because it was in tuning."""
    if any(role in ("total", "score") for role, _ in model.reading.options().fields):
        return ()
    with_total = {column.system for column in model.columns if column.name == TOTAL}
    with_total -= {column.system for column in model.columns if column.name in ("score", "scores")}
    return tuple(
        str(output)
        for name, output in inputs.systems.items()
        if is_path(output) and with_total and match_name(name, model.systems) in {*with_total, None}
    )
