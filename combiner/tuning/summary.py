"""What `tune` found, and how it is printed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from combiner.model.model import Model
from combiner.model.selection import is_guard
from combiner.reports.tables import Table, text_table
from combiner.tuning.folds import N_FOLDS, Gain
from combiner.tuning.methods import BEST_SYSTEM
from features.metrics import Metric, make_metric

_MOST_WEIGHTS = 40


@dataclass(frozen=True)
class Validation:
    """Held-out gains over the system that is best on the other folds. Positive is better, for TER too."""

    gain: Gain
    """Of the whole procedure, the choice of method included."""
    fused_gain: Gain | None
    by_document: bool
    methods: dict[str, Gain]
    systems: dict[str, Gain]
    """What is lost without each."""
    groups: dict[str, Gain]
    """What is lost without each."""


@dataclass(frozen=True)
class Tuning:
    """The model, and what the dev set says about it. Print it for the report of `combiner tune`."""

    model: Model
    dev_score: float
    """Of the tuned weights, before any fusion. Learned features are cross-fitted; the weights are not."""
    initial_score: float | None
    """Of the weights given with `init`."""
    system_scores: dict[str, float]
    system_shares: dict[str, float]
    """The share of dev segments that each system wins."""
    length_ratio: float | None
    validation: Validation | None

    def __str__(self) -> str:
        sections = [
            self._systems(),
            self._methods(),
            self._groups(),
            weight_table(self.model, _MOST_WEIGHTS),
            self._result(),
        ]
        return "\n\n".join(text for lines in sections if (text := "\n".join(lines))) + "\n"

    @cached_property
    def _metric(self) -> Metric:
        return make_metric(self.model.metric.name)

    def _number(self, value: float, sign: str = "") -> str:
        decimals = self._metric.decimals()
        return f"{round(value, decimals) + 0.0:{sign}.{decimals}f}"

    def _gain(self, gain: Gain) -> str:
        return f"{self._number(gain.value, '+')} ± {self._number(gain.margin)}"

    def _systems(self) -> Sequence[str]:
        adds = self.validation.systems if self.validation else {}
        rows = [
            [name, self._number(score), f"{self.system_shares[name]:.0%}", *([self._gain(adds[name])] if adds else [])]
            for name, score in sorted(self.system_scores.items(), key=lambda pair: -self._metric.sign * pair[1])
        ]
        return [text_table(Table(["System", f"Dev {self._metric.label}", "Chosen", *(["Adds"] if adds else [])], rows))]

    def _methods(self) -> Sequence[str]:
        if not self.validation or len(self.validation.methods) < 2:
            return []
        rows = [
            [name + " (chosen)" * (name == self.model.settings.method), self._gain(gain)]
            for name, gain in self.validation.methods.items()
        ]
        return [text_table(Table(["Method", "Held-out gain"], rows))]

    def _groups(self) -> Sequence[str]:
        groups = self.validation.groups if self.validation else {}
        rows = [[name, self._gain(gain)] for name, gain in sorted(groups.items(), key=lambda pair: -pair[1].value)]
        return [text_table(Table(["Feature group", "Adds"], rows))] if rows else []

    def _result(self) -> Iterator[str]:
        model, label = self.model, self._metric.label
        before = self._number(self.system_scores[model.best_system])
        whose = f"best single system, {model.best_system}" if len(model.systems) > 1 else "the list's first candidates"
        yield f"Dev {label} before: {before} ({whose})"
        if self.initial_score is not None:
            yield f"Dev {label} with the initial weights: {self._number(self.initial_score)}"
        ratio = "" if self.length_ratio is None else f" (length ratio {self.length_ratio:.3f})"
        yield f"Dev {label} after:  {self._number(self.dev_score)}{ratio}"
        yield f"Signature: {model.metric.signature}"
        if not self.validation and self._metric.sign * (self.dev_score - self.system_scores[model.best_system]) < 0:
            yield "Tuning ended below where it began: these features cannot reproduce that choice. Try the defaults."
        if self.validation:
            yield from self._verdict(self.validation)

    def _verdict(self, validation: Validation) -> Iterator[str]:
        def interval(gain: Gain) -> str:
            low, high = (self._number(gain.value + side * gain.margin, "+") for side in (-1, 1))
            return f"{self._number(gain.value, '+')} {self._metric.label} (95% interval {low} to {high})"

        units = "documents" if validation.by_document else "blocks of segments"
        yield f"Expected gain on new text, by {N_FOLDS}-fold cross-validation over {units}: {interval(validation.gain)}"
        if self._metric.sign < 0:
            yield f"A gain is a fall in {self._metric.label}."
        if self.model.settings.init:
            yield "If the initial weights were tuned on this dev set, that figure is too high."
        gain = validation.fused_gain or validation.gain
        if validation.fused_gain:
            yield f"With fusion: {interval(gain)}"
            if gain.value <= validation.gain.value:
                yield "Fusion did not help on this dev set; tune again without --fuse."
        if self.model.settings.method == BEST_SYSTEM and not validation.fused_gain:
            guarded = ", unless a guard flags it" * any(is_guard(feature.group) for feature in self.model.features)
            yield f"Combining is not worth it here: the model takes {self.model.best_system}'s own output{guarded}."
        elif gain.value <= 0:
            yield f"Combining is not worth it here: expect no gain over {self.model.best_system} alone."
        elif gain.value <= gain.margin:
            yield "The interval includes 0, so this dev set cannot show that combining is worth it."


def weight_table(model: Model, most: int | None = None) -> list[str]:
    """The weights, most influential first: influence is weight times the feature's spread within a segment."""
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
