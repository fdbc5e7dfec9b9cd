"""The result files that a table is made of, and whether they can stand side by side."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from combiner.significance.results import ComparisonRecord, MetricResult, MetricSummary, TestSettings
from nbest.errors import InputError, listed, look_up
from nbest.files.reading import FilePath
from nbest.files.schema import read_json
from nbest.loading.inputs import as_list
from nbest.loading.naming import name_systems, split_name

Results = Sequence[FilePath] | Mapping[str, FilePath | ComparisonRecord]

_WHAT = "result of `combiner significance --format json`"


@dataclass(frozen=True)
class SetResult:
    """One metric on one test set."""

    summary: MetricSummary
    method: TestSettings
    baseline: str
    systems: Mapping[str, MetricResult]
    decimals: int | None = None
    """Set only if the user asks for a number."""


def read_sets(results: Results) -> tuple[list[str], dict[str, dict[str, SetResult]]]:
    """The names of the sets, and their results by metric and set. Files with the same name belong to one set."""
    named = _named(results)
    by_metric: dict[str, dict[str, SetResult]] = {}
    for name, entry in named:
        path = None if isinstance(entry, ComparisonRecord) else entry
        record = entry if isinstance(entry, ComparisonRecord) else read_json(entry, ComparisonRecord, _WHAT)
        for metric, result in _by_metric(record, path):
            sets = by_metric.setdefault(metric, {})
            if name in sets:
                raise InputError(
                    f"{name} has {result.summary.label} twice", path=path, hint="Give each test set its own name."
                )
            for other, other_result in sets.items():
                _require_same_direction(name, result, other, other_result)
            sets[name] = result
    names = list(dict.fromkeys(name for name, _ in named))
    return names, {metric: {name: sets[name] for name in names if name in sets} for metric, sets in by_metric.items()}


def _named(results: Results) -> list[tuple[str, FilePath | ComparisonRecord]]:
    if not results:
        raise InputError("no results are given", hint=f"Give a {_WHAT} for each test set.")
    if isinstance(results, Mapping):
        return list(results.items())
    pairs = [split_name(argument) for argument in as_list(results)]
    unnamed = [path for name, path in pairs if name is None]
    if repeated := [path for path in unnamed if unnamed.count(path) > 1]:
        raise InputError("is given twice", path=repeated[0], hint="List each test set once.")
    defaults = iter(name_systems(unnamed))
    return [(name or next(defaults), path) for name, path in pairs]


def _by_metric(record: ComparisonRecord, path: FilePath | None) -> Iterator[tuple[str, SetResult]]:
    for metric, summary in record.metrics.items():
        systems = {system.name: system.metrics[metric] for system in record.systems if metric in system.metrics}
        others = [result for name, result in systems.items() if name != record.baseline]
        tested = all(other.delta is not None and other.delta_ci and 0 < (other.p_value or 0) <= 1 for other in others)
        if record.baseline not in systems or not tested or record.method.units[0] < 1:
            problem = f"its figures for {summary.label} are incomplete"
            raise InputError(problem, path=path, hint="Run `combiner significance` again.")
        yield metric, SetResult(summary, record.method, record.baseline, systems)


def _require_same_direction(name: str, result: SetResult, other: str, other_result: SetResult) -> None:
    label = result.summary.label
    if result.summary.higher_is_better != other_result.summary.higher_is_better:
        higher, lower = (name, other) if result.summary.higher_is_better else (other, name)
        raise InputError(
            f"{label} is better when higher in {higher} and when lower in {lower}, so it cannot be averaged",
            hint="Test both with the same --lower-is-better, or give the two metrics their own names.",
        )


def choose_metrics(
    by_metric: Mapping[str, dict[str, SetResult]], n_sets: int, asked: str | Sequence[str] | None
) -> dict[str, dict[str, SetResult]]:
    """The metrics that are asked for by name or label, or else all of them."""
    if asked:
        names = {_label(sets): name for name, sets in by_metric.items()} | {name: name for name in by_metric}
        chosen = {}
        for entry in as_list(asked):
            key, decimals = (entry, None) if entry in names else _without_decimals(entry)
            name = look_up(names, key, "metric")
            chosen[name] = {tested: replace(result, decimals=decimals) for tested, result in by_metric[name].items()}
        return chosen
    if all(len(sets) < n_sets for sets in by_metric.values()):
        held = "; ".join(f"{_label(sets)} in {listed(sets)}" for sets in by_metric.values())
        raise InputError(
            f"no metric is in every test set ({held}), and metrics that differ cannot be averaged",
            hint="Test every set with one metric. Or give files of one set the same name, as NAME=FILE. "
            "Or name the columns with --metric, for a table without an average.",
        )
    return dict(by_metric)


def _without_decimals(entry: str) -> tuple[str, int | None]:
    """`bleu` and 1 for `bleu:decimals=1`."""
    if ":" not in entry:
        return entry, None
    if not (match := re.fullmatch("(.+):decimals=([0-9])", entry)):
        raise InputError(f"cannot read --metric {entry!r}", hint="Write NAME, or NAME:decimals=N with N from 0 to 9.")
    return match[1], int(match[2])


def choose_systems(
    by_metric: Mapping[str, dict[str, SetResult]], asked: Sequence[str]
) -> dict[str, dict[str, SetResult]]:
    """The results of each set's baseline, and of the systems that are asked for."""
    known = {system: None for sets in by_metric.values() for tested in sets.values() for system in tested.systems}
    for system in asked:
        look_up(known, system, "system for --compare")

    def restricted(tested: SetResult) -> SetResult:
        kept = {system: result for system, result in tested.systems.items() if system in (tested.baseline, *asked)}
        return replace(tested, systems=kept)

    return {metric: {name: restricted(sets[name]) for name in sets} for metric, sets in by_metric.items()}


def _label(sets: Mapping[str, SetResult]) -> str:
    return next(iter(sets.values())).summary.label
