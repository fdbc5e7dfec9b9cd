"""From the results of several test sets to one table."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from combiner.significance.findings import FEWEST_BOOTSTRAP_UNITS
from combiner.significance.inference import LEVEL, mark_significant, resamples_needed, smallest_p
from combiner.significance.results import MetricResult
from combiner.significance.table.averaging import average
from combiner.significance.table.report import MainTable, TableColumn, TableEntry, TableMetric
from combiner.significance.table.sets import Results, SetResult, choose_metrics, choose_systems, read_sets
from nbest.errors import counted, listed, log
from nbest.loading.inputs import UNNAMED_METRIC, as_list

_ByMetric = Mapping[str, Mapping[str, SetResult]]
_LANGUAGE_TOKENIZERS = ("tok:zh", "tok:ja-mecab", "tok:ko-mecab")


def tabulate(
    results: Results, *, metric: str | Sequence[str] | None = None, compare: str | Sequence[str] | None = None
) -> MainTable:
    """Merge what `compare` found on several test sets. The keywords are the flags of `combiner table`.

    `results` is a list of `[NAME=]PATH`, or maps each test set's name to a path or to a result of `compare`.
    `metric` and `compare` choose the columns and the rows, in order. `metric="bleu:decimals=1"` also sets the decimals.
    """
    names, by_metric = read_sets(results)
    by_metric = choose_metrics(by_metric, len(names), metric)
    if asked := as_list(compare):
        by_metric = choose_systems(by_metric, asked)
    metrics = {name: _metric(sets, averaged=len(sets) == len(names) > 1) for name, sets in by_metric.items()}
    family_size = mark_significant(column for table_metric in metrics.values() for column in _columns(table_metric))
    baselines = {column.baseline for merged in metrics.values() for column in merged.sets.values()}
    baseline = baselines.pop() if len(baselines) == 1 else None
    if asked and baseline is not None and baseline not in asked:
        asked.insert(0, baseline)
    table = MainTable(
        baseline=baseline,
        systems=list(dict.fromkeys(asked)) or _in_order(metrics, baseline),
        sets=names,
        metrics=metrics,
        family_size=family_size,
        notes=list(_notes(by_metric)),
        warnings=[*_mismatches(metrics, names, baseline), *_weak_tests(by_metric, family_size)],
    )
    for warning in table.warnings:
        log.warning(warning)
    return table


def _metric(sets: Mapping[str, SetResult], averaged: bool) -> TableMetric:
    first = next(iter(sets.values()))
    sign = 1 if first.summary.higher_is_better else -1
    # Scores such as COMET's need their four decimals, and counts of errors do not.
    large = any(abs(result.score) >= 2 for tested in sets.values() for result in tested.systems.values())
    decimals = 2 if large else first.summary.decimals
    if first.decimals is not None:
        decimals = first.decimals

    def with_best(entries: Mapping[str, TableEntry]) -> dict[str, TableEntry]:
        """Scores that print alike are equally bold."""
        shown = {name: sign * round(entry.score, decimals) for name, entry in entries.items()}
        best = max(shown.values(), default=None)
        return {name: entry.model_copy(update={"best": shown[name] == best}) for name, entry in entries.items()}

    columns = {
        name: TableColumn(
            baseline=tested.baseline,
            signature=tested.summary.signature,
            systems=with_best({system: _entry(result) for system, result in tested.systems.items()}),
        )
        for name, tested in sets.items()
    }
    everywhere = [
        name for name in first.systems if averaged and all(name in tested.systems for tested in sets.values())
    ]
    return TableMetric(
        label=first.summary.label,
        higher_is_better=first.summary.higher_is_better,
        decimals=decimals,
        sets=columns,
        average=with_best(
            {name: average([(tested.systems[name], tested.method) for tested in sets.values()]) for name in everywhere}
        ),
        baseline_average=average([(tested.systems[tested.baseline], tested.method) for tested in sets.values()])
        if averaged
        else None,
    )


def _entry(result: MetricResult) -> TableEntry:
    score, shift = result.ranked_score, result.ranked_score - result.score
    ci = result.ci[0] + shift, result.ci[1] + shift
    return TableEntry(score=score, ci=ci, delta=result.delta, delta_ci=result.delta_ci, p_value=result.p_value)


def _columns(metric: TableMetric) -> list[dict[str, TableEntry]]:
    return [*(column.systems for column in metric.sets.values()), metric.average]


def _in_order(metrics: Mapping[str, TableMetric], baseline: str | None) -> list[str]:
    """The baseline comes first. The others go by their number of test sets, then by mean gain in the first metric."""
    first = next(iter(metrics.values()))

    def place(name: str) -> tuple[bool, int, float]:
        deltas = [column.systems[name].delta or 0 for column in first.sets.values() if name in column.systems]
        return name != baseline, -len(deltas), fmean(deltas or [0]) * (-1 if first.higher_is_better else 1)

    names = {name for metric in metrics.values() for column in _columns(metric) for name in column}
    return sorted(sorted(names), key=place)


def _notes(by_metric: _ByMetric) -> Iterator[str]:
    everything = [tested for sets in by_metric.values() for tested in sets.values()]
    tests = {"bootstrap" if tested.method.test == "bootstrap" else "approximate randomization" for tested in everything}
    units = {f"{tested.method.units[1]}s" for tested in everything}
    yield f"Each set is tested by paired {' or '.join(sorted(tests))} over {' or '.join(sorted(units))}."
    for sets in by_metric.values():
        for name, tested in sets.items():
            if counts := [result.segments_scored for result in tested.systems.values() if result.segments_scored]:
                scored = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
                adjusted = any(result.adjusted is not None for result in tested.systems.values())
                yield (
                    f"In {name}, systems have {tested.summary.label} for {scored} of {tested.method.segments:,} "
                    f"segments{', and scores are adjusted for which they have' if adjusted else ''}."
                )


def _scores(column: TableColumn) -> dict[str, float]:
    return {name: entry.score for name, entry in column.systems.items()}


def _mismatches(metrics: Mapping[str, TableMetric], names: Sequence[str], baseline: str | None) -> Iterator[str]:
    if baseline is None:
        yield (
            "the baselines differ, so each set's significance marks refer to its own baseline. "
            "To avoid that, test every set with the same --baseline"
        )
    for name, metric in metrics.items():
        for (first, one), (second, other) in combinations(metric.sets.items(), 2):
            if _scores(one) == _scores(other):
                yield (
                    f"{first} and {second} have the same {metric.label} scores. "
                    "Check that one test set is not listed twice"
                )
        if lacking := [tested for tested in names if tested not in metric.sets]:
            yield f"{metric.label} has no average, because it is missing in {listed(lacking)}"
        elif len(names) > 1 and not metric.average:
            yield f"{metric.label} has no average, because no system has the same name in every set"
        elif name == UNNAMED_METRIC and metric.average:
            yield (
                f"{metric.label} is averaged, but may not be the same metric in all sets. "
                "Name it with --metric NAME=PATH"
            )
        if differing := _unexpected_settings([column.signature for column in metric.sets.values()]):
            yield f"the signatures of {metric.label} differ between sets ({listed(differing)})"


def _unexpected_settings(signatures: Sequence[str]) -> list[str]:
    """The parts that not all signatures have. A language that needs a tokenizer of its own is expected to use it."""
    parts = [set(signature.split("|")) for signature in signatures]
    differing = set.union(*parts) - set.intersection(*parts)
    differing = {part for part in differing if not part.startswith(_LANGUAGE_TOKENIZERS)}
    tokenizers = {part for part in differing if part.startswith("tok:")}
    return sorted(differing - tokenizers if len(tokenizers) == 1 else differing)


def _weak_tests(by_metric: _ByMetric, family_size: int) -> Iterator[str]:
    methods = [(name, tested.method) for sets in by_metric.values() for name, tested in sets.items()]
    if faulty := {name: None for name, method in methods if method.sacrebleu_compatible}:
        yield (
            f"{listed(faulty)} used sacrebleu's formulas, which mark too many differences as significant. "
            "Test without --sacrebleu-compatible"
        )
    bootstrapped = {name: method.units[0] for name, method in methods if method.test == "bootstrap"}
    if few := [name for name, units in bootstrapped.items() if units < FEWEST_BOOTSTRAP_UNITS]:
        yield f"the bootstrap rejects too often on sets as small as {listed(few)}. Test with --test ar"
    shuffled = {name: method.units for name, method in methods if method.test == "ar"}
    if few := [
        f"{name} ({counted(*size)})" for name, size in shuffled.items() if family_size * smallest_p(size[0]) > LEVEL
    ]:
        yield f"no difference can be significant after the correction on a test set as small as {listed(few)}"
    if few := list({name: None for name, method in methods if family_size / (method.resamples + 1) > LEVEL}):
        needed = resamples_needed(family_size)
        yield (
            f"there are too few resamples in {listed(few)} for any difference to be significant after the correction. "
            f"Test with --resamples {needed} or more"
        )
