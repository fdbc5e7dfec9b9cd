"""From systems' outputs to a Comparison."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Annotated

from combiner.arguments import Expand, flattened
from combiner.model.explanation import read_explanations
from combiner.significance import roles
from combiner.significance.analysis import MetricTest, results_by_label, segments_by_label
from combiner.significance.borrowing import unlisted_scores
from combiner.significance.comparison import Comparison
from combiner.significance.compatible import BOOTSTRAP_RESAMPLES
from combiner.significance.findings import Finding, cautions, gap_cautions, resampling_caution
from combiner.significance.inference import resamples_needed
from combiner.significance.outputs import Explained, Outputs, find_combined, gather
from combiner.significance.results import MetricResult, MetricSummary, SystemResult, TestSettings
from features.metrics import Metric, MetricOptions
from features.scorers import ScorerOptions
from nbest.errors import InputError, check_choice, listed, log
from nbest.files.reading import FilePath
from nbest.loading import ReadOptions, load_corpus
from nbest.loading.inputs import Inputs, Lines, as_list
from nbest.pool.pool import Corpus

if TYPE_CHECKING:
    from combiner.model.model import Model

RESAMPLES = 10_000
MOST_RESAMPLES = 1_000_000
SEED = 12345
"""sacrebleu's default, so that the compatibility mode needs no other flag."""


@dataclass(frozen=True, kw_only=True)
class TestOptions:
    test: str = "ar"
    resamples: int | None = None
    all_pairs: bool = False
    sacrebleu_compatible: bool = False
    seed: int = SEED

    def __post_init__(self) -> None:
        check_choice(("ar", "bootstrap"), self.test, "test")
        if self.seed < 0:
            raise InputError(f"the seed is {self.seed}", hint="Give 0 or more.")
        if self.resamples is not None and not 2 <= self.resamples <= MOST_RESAMPLES:
            raise InputError(f"resamples is {self.resamples}", hint=f"Give 2 to {MOST_RESAMPLES:,}, or leave it out.")

    def settle(self, corpus: Corpus, runs: Mapping[str, Sequence[str]]) -> TestSettings:
        """The settings with which these systems are tested. It raises an error if they cannot be."""
        family_size = math.comb(len(runs), 2) if self.all_pairs else len(runs) - 1
        resamples = max(RESAMPLES, resamples_needed(family_size))
        if self.sacrebleu_compatible:
            _check_compatible(runs, corpus.documents is not None, self.seed)
            resamples = BOOTSTRAP_RESAMPLES if self.test == "bootstrap" else RESAMPLES
        elif self.test == "ar":
            roles.require_equal_runs(runs)
        return TestSettings(
            **asdict(replace(self, resamples=self.resamples or resamples)),
            segments=corpus.pool.n_segments,
            documents=None if corpus.documents is None else int(corpus.documents.max()) + 1,
            family_size=family_size,
        )


@flattened
def compare(
    inputs: Annotated[Inputs, Expand(Inputs.of, without=("scores",))],
    metrics: Annotated[MetricOptions, Expand(MetricOptions, metric=None)],
    reading: Annotated[ReadOptions, Expand(ReadOptions.of, without=("top_k", "duplicates"))],
    testing: Annotated[TestOptions, Expand(TestOptions)],
    scoring: Annotated[ScorerOptions, Expand(ScorerOptions.of)],
    *,
    model: "Model | FilePath | None" = None,
    baseline: str | None = None,
    compare: str | Sequence[str] | None = None,
    explain: FilePath | None = None,
    by: Lines | None = None,
    jobs: int | None = None,
    device: str = "auto",
) -> Comparison:
    """Test whether systems differ. The keywords are the flags of `combiner significance`.

    `systems` is a list of `[NAME=]PATH`, or maps each name to a path or to a list of strings. `NAME#1` and `NAME#2`
    are runs of one system. `by` and each of `references` is a path or a list of strings. `compare` names
    the systems to test against the baseline; the others then only lend their imported scores.
    """
    flags = metrics
    if model is not None:
        from combiner.model.model import Model

        model = model if isinstance(model, Model) else Model.load(model)
        metrics = flags.over(model.metric.defaults())
        reading = roles.read_as_tuned(reading, model, list(inputs.systems))
        named = {*scoring.specs, *(scores.name for scores in metrics.with_imports(inputs).scores)}
        if model.metric.lower_is_better and model.metric.name in named:
            inputs = replace(inputs, lower_is_better=inputs.lower_is_better | {model.metric.name})
    scorers, inputs, metrics = scoring.as_metrics(inputs, metrics, device, jobs)
    inputs = metrics.complete(replace(inputs, by=by))
    corpus = load_corpus(inputs, replace(reading, duplicates="keep"), jobs)
    measures = metrics.make(corpus)
    flags.warn_if_unused(measures)
    if (
        model is not None
        and model.dev_set.has_documents
        and corpus.documents is None
        and not testing.sacrebleu_compatible
    ):
        log.warning("the dev set had documents. If this text has too, give --docs, or the p-values will be too small.")
    runs = roles.group_runs(corpus.given_order)
    is_first_listed = baseline is None and model is None
    baseline, rivals = roles.choose_baseline(list(runs), baseline, model)
    if is_first_listed and len(runs) > 2:
        log.info(f"the baseline is {baseline}, which is listed first; --baseline NAME chooses another")
    runs = roles.choose_compared(runs, baseline, as_list(compare))
    method = testing.settle(corpus, runs)
    labels = segments_by_label(corpus.labels or ())
    explained = None
    if explain is not None:
        records = read_explanations(explain, corpus.pool.n_segments, corpus.origins.ids if corpus.origins else ())
        combined = find_combined(corpus, records, explain)
        explained = Explained(records, combined, unlisted_scores(inputs, corpus, records, combined))
    outputs = gather(corpus, runs, measures, baseline, explained, jobs)
    outputs = replace(outputs, labels=labels, asked=tuple(runs)[1:] if compare else ())
    choosers = outputs.explanations[0].scorers if outputs.explanations else {}
    scorers.warn_if_they_chose((model.scorers if model else {}) | choosers)
    for metric in measures:
        if borrowers := outputs.borrowers.get(metric.name):
            log.info(
                f"no {metric.label} is given for {listed(borrowers)}, so each segment takes the score of a system "
                "that has the same text"
            )
    comparison = run_tests(outputs, method, baseline, roles.choose_focus(list(runs), baseline, outputs.combined, model))
    _notice_better_rival(comparison, rivals, measures[0])
    for warning in comparison.warnings:
        log.warning(warning)
    return comparison


def compare_corpus(corpus: Corpus, metric: Metric, baseline: str, jobs: int | None) -> Comparison:
    """The default test of a loaded corpus. Its warnings are in the result, and not logged."""
    runs = roles.group_runs(corpus.given_order)
    focus = roles.choose_focus(list(runs), baseline, None, None)
    return run_tests(
        gather(corpus, runs, [metric], baseline, None, jobs), TestOptions().settle(corpus, runs), baseline, focus
    )


def _check_compatible(runs: Mapping[str, Sequence[str]], by_document: bool, seed: int) -> None:
    if by_document:
        raise InputError("sacrebleu cannot resample documents", hint="Leave out --docs or --sacrebleu-compatible.")
    if any(len(names) > 1 for names in runs.values()):
        raise InputError(
            "sacrebleu has no test for several runs", hint="Give one run a system, or leave out --sacrebleu-compatible."
        )
    if seed == 0:
        raise InputError(
            "sacrebleu takes seed 0 to mean no seed, so its figures cannot be matched", hint="Give another --seed."
        )


def run_tests(outputs: Outputs, method: TestSettings, baseline: str, focus: str | None) -> Comparison:
    summaries: dict[str, MetricSummary] = {}
    results: dict[str, dict[str, MetricResult]] = {}
    warnings = list(cautions(method))
    for index, measured in enumerate(outputs.measured):
        metric, analysis = measured.metric, MetricTest(outputs, measured, method, baseline)
        results[metric.name] = rows = {name: analysis.result(name) for name in analysis.ranking}
        decimals = metric.decimals(*(result.score for result in rows.values()))
        finding = Finding(rows, metric, decimals, method, baseline)
        warnings += gap_cautions(outputs, metric, rows, method)
        pairs, clusters = analysis.all_pairs() if method.all_pairs else (None, None)
        summaries[metric.name] = MetricSummary(
            label=metric.label,
            signature=measured.signature,
            higher_is_better=metric.higher_is_better,
            decimals=decimals,
            finding=finding.about_one(focus, analysis.units_differing(focus), outputs.differing(focus, baseline).sum())
            if focus and focus in rows
            else finding.about_all(),
            ranking=analysis.ranking,
            pairs=pairs,
            clusters=clusters,
            by_label=results_by_label(outputs, index, method, baseline) or None,
        )
    warnings += resampling_caution(method.resamples, len(outputs.labels) * (len(outputs.texts) - 1), " within a label")
    has_gaps = any(rows[baseline].segments_scored or len(rows) < len(outputs.texts) for rows in results.values())
    comparison = Comparison(
        format_version=2 if has_gaps or outputs.labels else 1,
        baseline=baseline,
        focus=focus,
        method=method,
        metrics=summaries,
        systems=[
            SystemResult(name=name, metrics={metric: rows[name] for metric, rows in results.items() if name in rows})
            for name in outputs.texts
        ],
        warnings=warnings,
    )
    comparison._outputs = outputs
    return comparison


def _notice_better_rival(comparison: Comparison, rivals: Sequence[str], metric: Metric) -> None:
    """Name a harder baseline for the system in question. Without one, the best may be what the user hoped for."""
    if comparison.focus is None:
        return
    ranked = set(comparison.metrics[metric.name].ranking) - {comparison.focus}
    gains = {name: metric.sign * (comparison.result(name).delta or 0) for name in rivals if name in ranked}
    if gains and gains[best := max(gains, key=gains.__getitem__)] > 0:
        log.info(
            f"for a harder test of {comparison.focus}, give --baseline {best}: it beats {comparison.baseline} here"
        )
