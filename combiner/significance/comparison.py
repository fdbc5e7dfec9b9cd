"""From systems' outputs to a Comparison."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from combiner.significance import roles
from combiner.significance.analysis import Analysis
from combiner.significance.compatible import BOOTSTRAP_RESAMPLES
from combiner.significance.evidence import Evidence, gather
from combiner.significance.findings import cautions, finding
from combiner.significance.inference import resamples_needed
from combiner.significance.results import Comparison, Method, MetricResult, MetricSummary, SystemResult
from features.metrics import Metric, make_metric
from nbest.errors import InputError, log, look_up
from nbest.files.reading import FilePath
from nbest.loading import load_corpus
from nbest.loading.inputs import Inputs, Lines, Scores, Systems, reusable
from nbest.loading.options import ReadOptions

if TYPE_CHECKING:
    from combiner.model.model import Model

RESAMPLES = 10_000
MOST_RESAMPLES = 1_000_000
SEED = 12345
"""sacrebleu's default, so that the compatibility mode needs no other flag."""


def compare(
    systems: Systems,
    references: Sequence[Lines] = (),
    *,
    metric: str | Sequence[str] | None = None,
    metric_scores: Scores = (),
    tokenize: str | None = None,
    lowercase: bool = False,
    model: "Model | FilePath | None" = None,
    baseline: str | None = None,
    docs: Lines | None = None,
    test: str = "ar",
    resamples: int | None = None,
    all_pairs: bool = False,
    sacrebleu_compatible: bool = False,
    explain: FilePath | None = None,
    seed: int = SEED,
    jobs: int | None = None,
    input_format: str | None = None,
    nbest_size: int | None = None,
    encoding: str | None = None,
    postprocess: Sequence[str] = (),
    allow_missing: bool = False,
) -> Comparison:
    """Test whether systems differ. The keywords are the flags of `combiner significance`.

    `systems` is a list of `[NAME=]PATH`, or maps each name to a path or to a list of strings. `NAME#1` and `NAME#2`
    are runs of one system. Each of `references` is a path or a list of strings.
    """
    model, systems = _loaded(model), reusable(systems)
    metrics = _metrics(metric, tokenize, lowercase, model, references)
    _check_settings(test, resamples, seed)
    options = ReadOptions(input_format, nbest_size, None, encoding, postprocess, allow_missing, duplicates="keep")
    if model is not None:
        options = roles.read_as_tuned(options, model, list(Inputs.of(systems, (), None, None, (), ()).systems))
    corpus = load_corpus(
        systems, references=references, docs=docs, metric_scores=metric_scores, options=options, jobs=jobs
    )
    if model is not None and model.dev_set.has_documents and docs is None and not sacrebleu_compatible:
        log.warning("the dev set had documents. If this text has too, give --docs, or the p-values will be too small.")
    runs = roles.group_runs(corpus.given_order)
    if sacrebleu_compatible:
        _check_compatible(runs, docs is not None, seed)
    elif test == "ar":
        roles.require_equal_runs(runs)
    baseline, rivals = roles.choose_baseline(list(runs), baseline, model)
    evidence = gather(corpus, runs, metrics, explain, jobs)
    family_size = math.comb(len(runs), 2) if all_pairs else len(runs) - 1
    method = Method(
        test="ar" if test == "ar" else "bootstrap",
        resamples=resamples or _default_resamples(test, sacrebleu_compatible, family_size),
        seed=seed,
        sacrebleu_compatible=sacrebleu_compatible,
        all_pairs=all_pairs,
        segments=evidence.n_segments,
        documents=None if corpus.documents is None else int(corpus.documents.max()) + 1,
        family_size=family_size,
    )
    comparison = _run(evidence, method, baseline, roles.choose_focus(list(runs), baseline, evidence.combined, model))
    _notice_better_rival(comparison, rivals, metrics[0])
    for warning in comparison.warnings:
        log.warning(warning)
    return comparison


def _loaded(model: "Model | FilePath | None") -> "Model | None":
    if model is None:
        return None
    from combiner.model.model import Model

    return model if isinstance(model, Model) else Model.load(model)


def _metrics(
    names: str | Sequence[str] | None,
    tokenize: str | None,
    lowercase: bool,
    model: "Model | None",
    references: Sequence[Lines],
) -> list[Metric]:
    if model is not None:
        names, tokenize = names or model.metric.name, tokenize or model.metric.tokenize
        lowercase = lowercase or model.metric.lowercase
    names = [names] if isinstance(names, str) else names or ["bleu"]
    metrics = [make_metric(name, tokenize or "13a", lowercase) for name in dict.fromkeys(names)]
    for metric in metrics:
        if metric.name != "scores" and not references:
            raise InputError(f"{metric.label} needs a reference", cure="Give --ref FILE.")
    return metrics


def _check_settings(test: str, resamples: int | None, seed: int) -> None:
    look_up(dict.fromkeys(("ar", "bootstrap")), test, "test")
    if seed < 0:
        raise InputError(f"the seed is {seed}", cure="Give 0 or more.")
    if resamples is not None and not 2 <= resamples <= MOST_RESAMPLES:
        raise InputError(f"resamples is {resamples}", cure=f"Give 2 to {MOST_RESAMPLES:,}, or leave it out.")


def _default_resamples(test: str, sacrebleu_compatible: bool, family_size: int) -> int:
    if sacrebleu_compatible:
        return BOOTSTRAP_RESAMPLES if test == "bootstrap" else RESAMPLES
    return max(RESAMPLES, resamples_needed(family_size))


def _check_compatible(runs: Mapping[str, Sequence[str]], by_document: bool, seed: int) -> None:
    if by_document:
        raise InputError("sacrebleu cannot resample documents", cure="Leave out --docs or --sacrebleu-compatible.")
    if any(len(own) > 1 for own in runs.values()):
        raise InputError(
            "sacrebleu has no test for several runs", cure="Give one run a system, or leave out --sacrebleu-compatible."
        )
    if seed == 0:
        raise InputError(
            "sacrebleu takes seed 0 to mean no seed, so its figures cannot be matched", cure="Give another --seed."
        )


def _run(evidence: Evidence, method: Method, baseline: str, focus: str | None) -> Comparison:
    summaries: dict[str, MetricSummary] = {}
    results: dict[str, dict[str, MetricResult]] = {}
    for measured in evidence.measured:
        metric, analysis = measured.metric, Analysis(evidence, measured, method, baseline)
        results[metric.name] = {name: analysis.result(name) for name in analysis.ranking}
        small_scale = metric.name == "scores" and all(abs(own.score) < 10 for own in results[metric.name].values())
        decimals = 4 if small_scale else 2
        pairs, clusters = analysis.all_pairs() if method.all_pairs else (None, None)
        summaries[metric.name] = MetricSummary(
            label=metric.label,
            signature=measured.signature,
            higher_is_better=metric.higher_is_better,
            decimals=decimals,
            finding=finding(results[metric.name], metric, decimals, baseline, focus),
            ranking=analysis.ranking,
            pairs=pairs,
            clusters=clusters,
        )
    comparison = Comparison(
        baseline=baseline,
        focus=focus,
        method=method,
        metrics=summaries,
        systems=[
            SystemResult(name=name, metrics={metric: by_system[name] for metric, by_system in results.items()})
            for name in evidence.texts
        ],
        warnings=cautions(method),
    )
    comparison._evidence = evidence
    return comparison


def _notice_better_rival(comparison: Comparison, rivals: Sequence[str], metric: Metric) -> None:
    gains = {name: metric.sign * (comparison.result(name).delta or 0) for name in rivals}
    if gains and gains[best := max(gains, key=gains.__getitem__)] > 0:
        log.info(
            f"the baseline is {comparison.baseline}, but {best} scores better on this test set; "
            f"--baseline {best} compares with it"
        )
