"""What `tune` found, and how it is printed."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from combiner.model.model import Model
from combiner.model.selection import is_guard
from combiner.reports.tables import Table, text_table, wrapped
from combiner.tuning.folds import N_FOLDS, Gain
from combiner.tuning.methods import BEST_SYSTEM
from features.metrics import Metric
from nbest.errors import look_up, printable

FORMATS = dict.fromkeys(("text", "json"))
_MOST_WEIGHTS = 40


@dataclass(frozen=True)
class Validation:
    """Held-out gains over the system that is best on the other folds. Positive is better, for TER too."""

    gain: Gain
    """The gain of the whole procedure, the choice of method included."""
    fused_gain: Gain | None
    by_document: bool
    methods: dict[str, Gain]
    systems: dict[str, Gain]
    """What is lost without each system."""
    groups: dict[str, Gain]
    """What is lost without each feature group."""


@dataclass(frozen=True)
class DevBaseline:
    """The best system's score on the segments where both it and the tuned choice have an imported score."""

    score: float
    segments: int
    of_segments: int


@dataclass(frozen=True)
class Subset:
    """One size of `max_systems`. Its figures are held out, and each fold selects its own systems of that size."""

    systems: tuple[str, ...]
    """Those that the whole dev set selects, in the order in which they were added."""
    score: float
    against_all: Gain
    folds: int
    """How many folds selected the same systems."""


@dataclass(frozen=True)
class Tuning:
    """The model, and what the dev set says about it. Print it for the report of `combiner tune`."""

    model: Model
    dev_score: float
    """The score of the tuned weights, before any fusion. Learned features are cross-fitted; the weights are not."""
    initial_score: float | None
    """The score of the weights given with `init`."""
    system_scores: dict[str, float]
    system_shares: dict[str, float]
    """The share of dev segments that each system wins."""
    length_ratio: float | None
    validation: Validation | None
    dev_baseline: DevBaseline | None = None
    """Set where some imported scores are missing. `dev_score` is then over the same segments."""
    subsets: tuple[Subset, ...] = ()
    """With `max_systems`: one for each size up to that, and last all the systems."""

    def render(self, format: str = "text", verbose: bool = False) -> str:
        """The report as `text` or `json`. `verbose` adds methods, feature groups and weights to the text."""
        look_up(FORMATS, format, "format")
        if format == "json":
            with_nulls = json.loads(json.dumps(self._record()), parse_constant=lambda _: None)
            return json.dumps(with_nulls, indent=1, ensure_ascii=False) + "\n"
        rest = [["--verbose adds the methods, feature groups and weights."]]
        if verbose:
            rest = [self._methods(), self._groups(), weight_table(self.model, _MOST_WEIGHTS)]
        verdict = [printable(line) for line in (self._verdict(), *self._expectation())]
        dev_scores = [printable(line) for line in self._dev_scores()]
        sections = [verdict, self._subsets(), self._systems(), dev_scores, self._caution(), *rest]
        return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"

    def __str__(self) -> str:
        return self.render()

    @cached_property
    def _metric(self) -> Metric:
        return self.model.metric.make()

    @cached_property
    def _decimals(self) -> int:
        """As many as the metric prints, but fewer where that would go beyond two digits of the interval."""
        most = self._metric.decimals()
        margin = self.validation.gain.margin if self.validation else 0
        if not 0 < margin < math.inf:
            return most
        return min(most, max(2, 1 - math.floor(math.log10(margin))))

    def _number(self, value: float, sign: str = "") -> str:
        decimals = self._decimals
        return f"{round(value, decimals) + 0.0:{sign}.{decimals}f}" if math.isfinite(value) else "n/a"

    def _gain(self, gain: Gain) -> str:
        return f"{self._number(gain.value, '+')} ± {self._number(gain.margin)}"

    def _interval(self, gain: Gain) -> str:
        low, high = (self._number(gain.value + side * gain.margin, "+") for side in (-1, 1))
        return f"{self._number(gain.value, '+')} {self._metric.label} (95% interval {low} to {high})"

    def _method_name(self, method: str) -> str:
        """`xbleu` maximises the expected value of any metric."""
        return method if self._metric.name == "bleu" else method.replace("xbleu", f"expected {self._metric.label}")

    def _place(self, score: float) -> float:
        """A sort key that puts the best system first, and one without scores last."""
        return math.inf if math.isnan(score) else -self._metric.sign * score

    def _systems(self) -> Sequence[str]:
        adds = self.validation.systems if self.validation else {}
        rows = [
            [name, self._number(score), f"{self.system_shares[name]:.0%}", *([self._gain(adds[name])] if adds else [])]
            for name, score in sorted(self.system_scores.items(), key=lambda pair: self._place(pair[1]))
        ]
        table = Table(["System", f"Dev {self._metric.label}", "Chosen", *(["Adds"] if adds else [])], rows)
        legend = ["Adds: the held-out score that is lost without the system, ± half of a 95% interval."] if adds else []
        return [text_table(table), *legend]

    def _subsets(self) -> list[str]:
        if len(self.subsets) < 2:
            return []
        *smaller, everything = self.subsets
        rows = [
            [
                str(len(subset.systems)),
                ("+ " if len(subset.systems) > 1 else "") + subset.systems[-1],
                self._number(subset.score),
                self._gain(subset.against_all),
                f"{subset.folds} of {N_FOLDS}",
            ]
            for subset in smaller
        ]
        rows.append([str(len(everything.systems)), "all", self._number(everything.score), "", ""])
        header = ["Size", "Systems", f"Held-out {self._metric.label}", "Gain over all", "Folds that agree"]
        notes = [
            "Each row adds a system to those above it. Each fold selects its own, so the scores can be compared.",
            "± is half of a 95% interval.",
        ]
        if self.dev_baseline:
            notes.append(
                f"The table is on the {everything.against_all.segments:,} segments where all rows have a score."
            )
        if self.model.fusion:
            notes.append("The table is without fusion. The gain with fusion takes the model's systems as given.")
        needs = f"The model needs only {', '.join(self.model.systems)}."
        is_smaller = len(self.model.systems) < len(everything.systems)
        return [text_table(Table(header, rows, 2)), wrapped(" ".join(notes)), *([wrapped(needs)] if is_smaller else [])]

    def _caution(self) -> list[str]:
        if self._metric.name != "bleu" or not self._has_several_systems:
            return []
        return [
            wrapped(
                "BLEU can rank LLMs very wrongly. To choose what people prefer, tune on ratings, or on a neural "
                "metric: --scorer comet=comet:Unbabel/wmt22-comet-da --metric comet."
            )
        ]

    def _methods(self) -> list[str]:
        if not self.validation or len(self.validation.methods) < 2:
            return []
        rows = [
            [self._method_name(name) + (" (chosen)" if name == self.model.settings.method else ""), self._gain(gain)]
            for name, gain in self.validation.methods.items()
        ]
        return [text_table(Table(["Method", "Held-out gain"], rows))]

    def _groups(self) -> list[str]:
        groups = self.validation.groups if self.validation else {}
        rows = [[name, self._gain(gain)] for name, gain in sorted(groups.items(), key=lambda pair: -pair[1].value)]
        return [text_table(Table(["Feature group", "Adds"], rows))] if rows else []

    @property
    def _has_several_systems(self) -> bool:
        return len(self.model.systems) > 1 or len(self.subsets) > 1

    @property
    def _before(self) -> str:
        """What the model has to beat."""
        return self.model.best_system if self._has_several_systems else "the list's first candidates"

    @property
    def _score_before(self) -> float:
        return self.dev_baseline.score if self.dev_baseline else self.system_scores[self.model.best_system]

    def _verdict(self) -> str:
        model, validation = self.model, self.validation
        if validation is None:
            if self._metric.sign * (self.dev_score - self._score_before) < 0:
                return (
                    "Tuning ended below where it began: these features cannot reproduce that choice. Try the defaults."
                )
            return "Tuned without cross-validation, so the dev score may overstate the gain on new text."
        gain, work = validation.fused_gain or validation.gain, "combining" if len(model.systems) > 1 else "reranking"
        if model.settings.method == BEST_SYSTEM and not validation.fused_gain:
            if len(model.systems) == 1 and self._has_several_systems:
                return f"The best single system is {model.best_system}, and the model takes its output."
            guarded = ", unless a guard flags it" if any(is_guard(feature.group) for feature in model.features) else ""
            return (
                f"{work.capitalize()} is not worth it here: the model takes {model.best_system}'s own output{guarded}."
            )
        if gain.value <= 0:
            return f"{work.capitalize()} is not worth it here: expect no gain over {self._before}."
        if not gain.value > gain.margin:
            return f"This dev set cannot show that {work} is worth it: the interval of the gain includes 0."
        amount = f"{self._number(gain.value)} {self._metric.label}"
        return f"{work.capitalize()} is worth it: expect to gain about {amount} over {self._before}."

    def _expectation(self) -> Iterator[str]:
        validation, method = self.validation, self.model.settings.method
        if validation is None:
            return
        units = "documents" if validation.by_document else "blocks of segments"
        expected = self._interval(validation.gain)
        yield f"Expected gain on new text, by {N_FOLDS}-fold cross-validation over {units}: {expected}"
        chosen = validation.methods.get(method, validation.gain)
        if self._number(chosen.value) != self._number(validation.gain.value):
            yield (
                f"The chosen method shows {self._number(chosen.value, '+')} on the folds that chose it; "
                "the expected gain also cross-validates that choice."
            )
        if self._metric.sign < 0:
            yield f"A gain is a fall in {self._metric.label}."
        if self.model.settings.init:
            yield "If the initial weights were tuned on this dev set, the expected gain is too high."
        if validation.fused_gain:
            yield f"With fusion: {self._interval(validation.fused_gain)}"
            if validation.fused_gain.value <= validation.gain.value:
                yield "Fusion did not help on this dev set; tune again without --fuse."

    def _dev_scores(self) -> Iterator[str]:
        model, label = self.model, self._metric.label
        whose = f"best single system, {self._before}" if self._has_several_systems else self._before
        yield f"Dev {label} before: {self._number(self._score_before)} ({whose})"
        if self.initial_score is not None:
            yield f"Dev {label} with the initial weights: {self._number(self.initial_score)}"
        ratio = "" if self.length_ratio is None else f" (length ratio {self.length_ratio:.3f})"
        yield f"Dev {label} after:  {self._number(self.dev_score)}{ratio}"
        if shared := self.dev_baseline:
            yield f"Both are on the {shared.segments:,} of {shared.of_segments:,} segments where both have a score."
        yield f"Method: {self._method_name(model.settings.method)}"
        yield f"Signature: {model.metric.signature}"

    def _record(self) -> dict[str, Any]:
        """The attributes, with the model's main facts in place of the model."""
        model, validation = self.model, self.validation and asdict(self.validation)
        if validation:
            validation["methods"] = {self._method_name(name): gain for name, gain in validation["methods"].items()}
        return {
            "format_version": 1,
            "verdict": self._verdict(),
            "metric": model.metric.name,
            "signature": model.metric.signature,
            "higher_is_better": self._metric.higher_is_better,
            "method": self._method_name(model.settings.method),
            "best_system": model.best_system,
            "dev_score": self.dev_score,
            "dev_baseline": self.dev_baseline and asdict(self.dev_baseline),
            "initial_score": self.initial_score,
            "length_ratio": self.length_ratio,
            "system_scores": self.system_scores,
            "system_shares": self.system_shares,
            "validation": validation,
            **({"subsets": [asdict(subset) for subset in self.subsets]} if self.subsets else {}),
            "weights": {feature.name: feature.weight for feature in model.features if not is_guard(feature.group)},
        }


def weight_table(model: Model, most: int | None = None) -> list[str]:
    """The weights, most influential first. Influence is weight times standard deviation within a segment."""
    tuned = [feature for feature in model.features if not is_guard(feature.group)]
    tuned.sort(key=lambda feature: -abs(feature.weight * feature.scale))
    total = sum(abs(feature.weight * feature.scale) for feature in tuned) or 1
    rows = [[f.name, f"{f.weight + 0.0:.4g}", f"{abs(f.weight * f.scale) / total:.1%}"] for f in tuned[:most]]
    lines = [text_table(Table(["Feature", "Weight", "Influence"], rows))]
    if len(rows) < len(tuned):
        lines.append(f"and {len(tuned) - len(rows)} more, which `combiner weights` lists")
    if guards := [feature.name.removeprefix("guard.") for feature in model.features if is_guard(feature.group)]:
        lines.append(f"Guards, which make a candidate lose: {', '.join(guards)}")
    return lines
