"""Every segment in which a system differs from the baseline, with what the HTML report shows of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from combiner.model.explanation import Beaten, Explanation, text_checksum
from combiner.significance.outputs import Measured, Outputs
from combiner.significance.wording import Why, why_chosen
from nbest.compute.arrays import Floats

WORSE, SAME, BETTER, UNSCORED = "worse", "same score", "better", "no score"
OUTCOMES = (WORSE, SAME, BETTER, UNSCORED)


@dataclass(frozen=True)
class Change:
    """One segment of a system beside the baseline's."""

    system: str
    segment: int
    name: str
    """Its line, and the id that other files have for it."""
    outcome: str
    effect: float
    """Under the first metric: the difference of two imported scores, or else the change in the baseline's corpus score
    if it took this one text. Sentence scores would put only short segments first."""
    text: str
    baseline_text: str
    measures: Mapping[str, tuple[float | None, float | None]]
    """By metric, the sentence scores of the baseline and of the system."""
    scores: Mapping[str, tuple[float | None, float | None]]
    """Likewise, the outside scores that the choice was made with."""
    label: str
    record: Explanation | None
    why: Why | None


def changes_of(outputs: Outputs, system: str, baseline: str) -> list[Change]:
    """Worst first. Segments without a score come last. Of several runs, the median one stands for the system."""
    first = outputs.measured[0]
    runs = {name: first.median_run(name) for name in (baseline, system)}
    base_texts, texts = (outputs.texts[name][run] for name, run in runs.items())
    effects = _effects(first, runs)
    gains = first.metric.sign * effects
    measures = {
        measured.metric.label: [_sentence_scores(measured, name, run, len(texts)) for name, run in runs.items()]
        for measured in outputs.measured
    }
    labels = {segment: label for label, segments in outputs.labels.items() for segment in segments.tolist()}
    member = _member_with(base_texts, baseline, outputs.explanations)
    changes = []
    for segment in np.argsort(gains, kind="stable").tolist():
        text, base_text = texts[segment], base_texts[segment]
        if text == base_text:
            continue
        record = outputs.explanations[segment] if system == outputs.combined else None
        if record and record.text.split() != text.split():  # It explains another run.
            record = None
        beaten = record.against.get(member) if record else None
        if beaten and beaten.checksum != text_checksum(base_text):
            beaten = None
        changes.append(
            Change(
                system=system,
                segment=segment,
                name=_name(outputs, segment),
                outcome=_outcome(gains[segment]),
                effect=float(effects[segment]),
                text=text,
                baseline_text=base_text,
                measures={label: (base[segment], own[segment]) for label, (base, own) in measures.items()},
                scores=_outside_scores(record, beaten) if record else {},
                label=labels.get(segment, ""),
                record=record,
                why=why_chosen(record, beaten, base_text) if record else None,
            )
        )
    return changes


def _effects(measured: Measured, runs: Mapping[str, int]) -> Floats:
    """(segments,) see `Change.effect`. NaN where a score is missing. `runs` has the baseline first."""
    metric, (base, rows) = measured.metric, (measured.statistics[name][run] for name, run in runs.items())
    if metric.imported:
        return metric.sentence_scores(rows) - metric.sentence_scores(base)
    total = base.sum(axis=0)
    return np.where((rows == base).all(axis=1), 0, metric.score(total + (rows - base)) - metric.score(total))


def _sentence_scores(measured: Measured, system: str, run: int, n_segments: int) -> list[float | None]:
    if system not in measured.statistics:
        return [None] * n_segments
    scores = measured.metric.sentence_scores(measured.statistics[system][run])
    return [None if np.isnan(score) else score for score in scores.tolist()]


def _outcome(gain: float) -> str:
    if np.isnan(gain):
        return UNSCORED
    if gain == 0:
        return SAME
    return BETTER if gain > 0 else WORSE


def _member_with(texts: Sequence[str], name: str, explanations: Sequence[Explanation]) -> str:
    """The system of the combination that has these texts, whatever it was called there."""
    mismatches: Counter[str] = Counter()
    members = {member for record in explanations for member in record.against}
    for record, text in zip(explanations, texts, strict=False):
        checksum, of_winner = text_checksum(text), text_checksum(record.text)
        for member in members:
            mismatches[member] += checksum != (
                record.against[member].checksum if member in record.against else of_winner
            )
    return min(members, key=lambda member: (mismatches[member], member != name, member), default=name)


def _outside_scores(record: Explanation, beaten: Beaten | None) -> dict[str, tuple[float | None, float | None]]:
    base = beaten.scores if beaten else {}
    return {name: (base.get(name), record.scores.get(name)) for name in base | record.scores}


def _name(outputs: Outputs, segment: int) -> str:
    if outputs.ids:
        return f"id {outputs.ids[segment]}"
    if not outputs.explanations:
        return f"Line {segment + 1}"
    record = outputs.explanations[segment]
    return f"Line {segment + 1} (id {record.id if record.segment_id is None else record.segment_id})"
