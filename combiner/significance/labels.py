"""`--by`: the same test for the segments of each domain, or of any other label."""

from collections.abc import Sequence

import numpy as np

from combiner.significance.analysis import MetricTest
from combiner.significance.inference import mark_significant
from combiner.significance.outputs import Outputs
from combiner.significance.results import LabelResult, TestSettings
from nbest.compute.arrays import Ints
from nbest.errors import InputError, listed

_MOST_LABELS = 200


def segments_by_label(labels: Sequence[str]) -> dict[str, Ints]:
    """The segments of each label, with the labels in order of first appearance."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    if len(numbers) > _MOST_LABELS:
        raise InputError(
            f"--by has {len(numbers):,} labels ({listed(numbers, most=3)}), and a report holds {_MOST_LABELS}",
            hint="Give each segment's domain, or another label that many segments share.",
        )
    numbered = np.array([numbers[label] for label in labels])
    return {label: np.flatnonzero(numbered == number) for label, number in numbers.items()}


def results_by_label(outputs: Outputs, metric: int, method: TestSettings, baseline: str) -> dict[str, LabelResult]:
    """Test each label under `outputs.measured[metric]`. A label in which the baseline has no score gets no systems."""
    method, results = method.model_copy(update={"all_pairs": False}), {}
    for label, segments in outputs.labels.items():
        part, systems = outputs.take(segments), {}
        if (measured := part.measured[metric].comparable(baseline)).statistics:
            test = MetricTest(part, measured, method, baseline)
            systems = {name: test.result(name) for name in test.ranking}
        documents = None if part.documents is None else int(part.documents.max()) + 1
        results[label] = LabelResult(segments=len(segments), documents=documents, systems=systems)
    mark_significant(result.systems for result in results.values())
    return results
