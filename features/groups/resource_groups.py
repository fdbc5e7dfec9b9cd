"""The feature groups that consult a trained model or the source."""

from collections.abc import Callable
from importlib import import_module

from features.groups.base import Columns, FeatureGroup, FeatureInputs
from nbest.errors import listed
from nbest.pool.pool import ALL_SYSTEMS

Lack = Callable[[FeatureInputs], str | None]


def _group(module: str, function: str, *needs: Lack) -> FeatureGroup:
    """A group whose module, and the libraries behind it, load only when it is computed."""

    def compute(inputs: FeatureInputs) -> Columns:
        return getattr(import_module(f"features.groups.{module}"), function)(inputs)

    return FeatureGroup(
        compute, lacks=lambda inputs: " and ".join(filter(None, (need(inputs) for need in needs))) or None
    )


def _target_lm(inputs: FeatureInputs) -> str | None:
    return None if inputs.resources.lms else "--lm FILE"


def _table(name: str) -> Lack:
    return lambda inputs: None if getattr(inputs.resources, name) else f"--config FILE with a [{name}] table"


def lacks_shared_source(inputs: FeatureInputs) -> str | None:
    return None if ALL_SYSTEMS in inputs.corpus.sources else "--source FILE"


def _sources(inputs: FeatureInputs) -> str | None:
    corpus = inputs.corpus
    if not corpus.sources:
        return "--source FILE"
    return (
        listed(f"--source {system}=FILE" for system in corpus.pool.systems if corpus.source_of(system) is None) or None
    )


def _for_each_system(key: str) -> Lack:
    def lack(inputs: FeatureInputs) -> str | None:
        systems = inputs.corpus.pool.systems
        without = [system for system in systems if getattr(inputs.resources.side_of(system), key) is None]
        if len(without) == len(systems):
            return f"--config FILE with the key '{key}' under [source] or under each [systems.NAME]"
        return (
            f"the key '{key}' in --config under {listed(f'[systems.{name}]' for name in without)}" if without else None
        )

    return lack


RESOURCE_GROUPS: dict[str, FeatureGroup] = {
    "lm": _group("lm", "lm_columns", _target_lm),
    "target-oov": _group("lm", "target_oov_columns", _target_lm),
    "ibm1": _group("ibm", "model1_columns", _sources, _for_each_system("tables")),
    "ibm2": _group("ibm", "model2_columns", _sources, _for_each_system("tables")),
    "ppl": _group("source", "ppl_columns", _sources, _for_each_system("lm")),
    "oov": _group("source", "oov_columns", _sources, _for_each_system("lm")),
    "sl": _group("source", "sl_columns", _sources),
    "causal-lm": _group("causal_lm", "causal_lm_columns", _table("causal_lms")),
    "forced": _group("forced", "forced_columns", lacks_shared_source, _table("forced")),
}
