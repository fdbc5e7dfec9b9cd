"""Metrics, each as additive statistics and a score of their sum."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from features.metrics.base import Metric, MetricSettings, OptionValues
from features.metrics.bleu import Bleu
from features.metrics.chrf import Chrf, ChrfPlus
from features.metrics.scores import ImportedScores
from features.metrics.ter import Ter
from nbest.errors import InputError, listed, log
from nbest.loading.inputs import Inputs, ScoreArgument, Scores, as_list, named_pairs, score_arguments
from nbest.options import Options
from nbest.pool.pool import Corpus

__all__ = ["METRICS", "Metric", "MetricOptions", "make_metric"]

METRICS: dict[str, type[Metric]] = {metric.name: metric for metric in (Bleu, Chrf, ChrfPlus, Ter, ImportedScores)}


def make_metric(
    name: str,
    tokenize: str | None = None,
    lowercase: bool | None = None,
    *,
    lower_is_better: bool = False,
    options: OptionValues | None = None,
) -> Metric:
    """A name that is not in METRICS stands for imported scores, and `lower_is_better` applies only to those."""
    kind, settings = METRICS.get(name, ImportedScores), MetricSettings.of(tokenize, lowercase)
    if kind is ImportedScores:
        return ImportedScores(settings, name, not lower_is_better)
    return kind(settings, **(options or {}))


@dataclass(frozen=True, kw_only=True)
class MetricOptions(Options):
    """The flags that choose a metric. None leaves the choice to a model, or to the default."""

    metric: str | Scores = "bleu"
    """Each `NAME`, `NAME:OPTION=VALUE,...` or `NAME=PATH`. Or imported metrics by name, as `scores` in `Inputs.of`."""
    tokenize: str | None = None
    lowercase: bool | None = None
    _stored_options: Mapping[str, OptionValues] = field(default_factory=dict)
    """The options that a model stores, by the name of its metric."""
    _scorers: Mapping[str, Metric] = field(default_factory=dict, compare=False)

    def with_metrics(self, metrics: Iterable[Metric]) -> "MetricOptions":
        """These options, in which `metric` may also name these scorers."""
        return replace(self, _scorers={metric.name: metric for metric in metrics})

    def with_imports(self, inputs: Inputs) -> Inputs:
        """The inputs, with the scores of the imported metrics added."""
        return replace(inputs, scores=inputs.scores + self._parsed[1])

    def complete(self, inputs: Inputs) -> Inputs:
        """As `with_imports`, but it first refuses what cannot be measured, before any file is read."""
        for metric in self.make(bool(inputs.references)):
            self._warn_if_overridden(metric)
        if any(scores.is_metric and scores.name not in self._parsed[0] for scores in inputs.scores):
            log.warning("--metric-scores is not used without --metric scores")
            inputs = replace(inputs, scores=[scores for scores in inputs.scores if not scores.is_metric])
        return self.with_imports(inputs)

    def make(self, corpus: Corpus | bool) -> list[Metric]:
        """The metrics in the order given. Before there is a corpus, say whether it will have references."""
        has_references = corpus if isinstance(corpus, bool) else bool(corpus.references)
        negated = getattr(corpus, "negated_metrics", ())
        metrics = [self._make(name, name in negated) for name in self._parsed[0]]
        labels = [metric.label for metric in metrics]
        for metric in metrics:
            if metric.needs_references and not has_references:
                raise InputError(f"{metric.label} needs a reference", hint="Give --ref FILE.")
            if labels.count(metric.label) > 1:
                raise InputError(f"two metrics are called {metric.label}", hint="Give the imported one another name.")
        return metrics

    def make_one(self, corpus: Corpus | bool) -> Metric:
        first, *others = self.make(corpus)
        if others:
            raise InputError("several metrics are given", hint="Give one.")
        return first

    def warn_if_unused(self, metrics: list[Metric]) -> None:
        """For a command that computes no features, so that only its metrics could use --tokenize and --lowercase."""
        for option in vars(MetricSettings()):
            if getattr(self, option) and not any(option in metric.defaults for metric in metrics):
                log.warning(f"--{option} has no effect on {listed(metric.label for metric in metrics)}")

    def _warn_if_overridden(self, metric: Metric) -> None:
        """`--metric bleu:tokenize=zh` outranks `--tokenize`. A model's setting gives way without a warning."""
        for option, default in vars(MetricSettings()).items():
            used = getattr(metric.settings, option)
            if getattr(self, option) not in (None, default, used) and not self._stored_options:
                log.warning(f"--{option} has no effect on {metric.label}, since --metric sets {option}={used}")

    def _make(self, name: str, lower_is_better: bool) -> Metric:
        if name in self._scorers:
            return self._scorers[name]
        if name not in METRICS and all(scores.name != name for scores in self._parsed[1]):
            hint = f"Choose from: {listed(METRICS)}. For another, give --metric {name}=PATH, or add a --scorer."
            raise InputError(f"unknown metric {name!r}", hint=hint)
        options = {**self._stored_options.get(name, {}), **self._parsed[0][name]}
        return make_metric(name, self.tokenize, self.lowercase, lower_is_better=lower_is_better, options=options)

    @cached_property
    def _parsed(self) -> tuple[dict[str, OptionValues], list[ScoreArgument]]:
        """The options by the name of each metric, and the scores of the metrics that are imported."""
        computed = METRICS.keys() - {ImportedScores.name}
        by_name: dict[str, OptionValues] = {}
        imports: list[ScoreArgument] = []
        chosen = self.metric or Bleu.name
        for entry in [chosen] if isinstance(chosen, Mapping) else as_list(chosen):
            name, _, assignments = str(entry).partition(":")
            if name in computed:
                options = dict(named_pairs(assignments.split(",") if assignments else None))
                if by_name.setdefault(name, options) != options:
                    raise InputError(f"{name} is given twice, with different options", hint="Give it once.")
            elif isinstance(entry, Mapping) or "=" in str(entry):
                imports += score_arguments(entry, is_metric=True)
                by_name |= {scores.name: {} for scores in imports}
            else:
                by_name[str(entry)] = {}
        if taken := sorted(computed & {scores.name for scores in imports}):
            raise InputError(
                f"{taken[0]} is a metric that is computed here", hint="Give the imported one another name."
            )
        return by_name, imports
