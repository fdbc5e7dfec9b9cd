"""Running one metric's test, on all segments or on those of each label, and computing the figures of its report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from combiner.significance import compatible, gaps, inference
from combiner.significance.inference import FEWEST_DIFFERING, LEVEL, Outcome, mark_significant
from combiner.significance.outputs import Measured, Outputs
from combiner.significance.resampling import Pairs, Resampler, sum_by_document
from combiner.significance.results import Difference, LabelResult, MetricResult, TestSettings
from nbest.compute.arrays import Floats, Ints
from nbest.errors import InputError, listed

_PAIRS_AT_ONCE = 100
_MOST_LABELS = 200


@dataclass(frozen=True)
class _Tested:
    """One system minus another."""

    delta: float
    interval: Floats
    detectable: float
    p_value: float
    p_stratified: float | None
    units_differing: int


class MetricTest:
    """Tests every system against the baseline, or with `method.all_pairs` against every other."""

    def __init__(self, outputs: Outputs, measured: Measured, method: TestSettings, baseline: str) -> None:
        self._outputs, self._measured, self._method, self._baseline = outputs, measured, method, baseline
        # By name, so that the order on the command line changes nothing.
        self._names = names = sorted(measured.statistics)
        statistics = [measured.statistics[name] for name in names]
        scored = np.array([measured.scored(name) for name in names])
        self._has_gaps, self._uneven = not scored.all(), bool((scored != scored[0]).any())
        base = names.index(baseline)
        pairs = [
            (first, second)
            for first, second in combinations(range(len(names)), 2)
            if (method.all_pairs or base in (first, second)) and (scored[first] & scored[second]).any()
        ]
        self._resampler = resampler = self._resampler_of(statistics)
        self._outcome = self._test(resampler, [] if self._uneven else pairs, base)
        self._run_scores = resampler.observed()
        self._scores = resampler.mean_over_runs(self._run_scores)
        if self._uneven:
            tested = self._on_shared_segments(statistics, pairs)
            like_for_like = self._resampler_of(gaps.adjusted(statistics))
            self._ranked, resampled = like_for_like.observed(), like_for_like.bootstrap()
        else:
            tested = self._differences(resampler, self._outcome, pairs)
            self._ranked, resampled = self._scores, resampler.mean_over_runs(self._outcome.resampled)
        self._tested = dict(zip([(names[first], names[second]) for first, second in pairs], tested, strict=True))
        p_values = np.array([difference.p_value for difference in self._tested.values()])
        self._p_adjusted = dict(zip(self._tested, inference.holm(p_values), strict=True))
        sign = measured.metric.sign
        self._shares = inference.best_shares(sign * resampled, resampler.tolerance)
        self.ranking = [names[index] for index in np.argsort(-sign * self._ranked, kind="stable")]

    def _resampler_of(self, statistics: Sequence[Floats]) -> Resampler:
        units = [sum_by_document(runs, self._outputs.documents) for runs in statistics]
        return Resampler(self._measured.metric, units, self._method.resamples, self._method.seed, self._outputs.jobs)

    def _test(self, resampler: Resampler, pairs: Pairs, base: int) -> Outcome:
        if self._method.test == "bootstrap":
            return (compatible if self._method.sacrebleu_compatible else inference).bootstrap_test(resampler, pairs)
        if self._method.sacrebleu_compatible:
            return compatible.randomization_test(resampler, pairs, base)
        return inference.randomization_test(resampler, pairs)

    def _on_shared_segments(self, statistics: Sequence[Floats], pairs: Pairs) -> Iterator[_Tested]:
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            some = pairs[start : start + _PAIRS_AT_ONCE]
            copies = [runs for first, second in some for runs in gaps.shared(statistics[first], statistics[second])]
            resampler, neighbours = self._resampler_of(copies), [(n, n + 1) for n in range(0, len(copies), 2)]
            yield from self._differences(resampler, self._test(resampler, neighbours, 0), neighbours)

    def _differences(self, resampler: Resampler, outcome: Outcome, pairs: Pairs) -> Iterator[_Tested]:
        scores, resampled = map(resampler.mean_over_runs, (resampler.observed(), outcome.resampled))
        units, method = [runs.mean(axis=0) for runs in resampler.systems], self._method
        for column, (first, second) in enumerate(pairs):
            deltas = resampled[:, first] - resampled[:, second]
            differing = int((~np.isclose(units[first], units[second], rtol=1e-12, atol=0)).any(axis=1).sum())
            p_value = outcome.p_values[column]
            # Sampled shuffles can fall below the exact test's least p, and one unit gives the bootstrap no variance.
            if not method.sacrebleu_compatible and (method.test == "ar" or differing < 2):
                p_value = max(p_value, inference.smallest_p(differing))
            yield _Tested(
                delta=float(scores[first] - scores[second]),
                interval=inference.percentile_interval(deltas),
                detectable=inference.detectable_difference(deltas),
                p_value=p_value,
                p_stratified=None if outcome.p_stratified is None else outcome.p_stratified[column],
                units_differing=differing,
            )

    def result(self, system: str) -> MetricResult:
        index = self._names.index(system)
        runs = slice(*self._resampler.run_offsets[index : index + 2])
        run_scores = self._run_scores[runs]
        against_baseline = {}
        if system != self._baseline:
            against_baseline = self.difference(system, self._baseline).model_dump(exclude={"system", "against"})
        return MetricResult(
            score=self._scores[index],
            ci=tuple(self._outcome.intervals[index]),
            best_share=self._shares[index],
            run_scores=run_scores.tolist(),
            s_opt=run_scores.std(ddof=1) if len(run_scores) > 1 else None,
            s_sel=self._outcome.resampled[:, runs].std(axis=0, ddof=1).mean(),
            segments_scored=int(self._measured.scored(system).sum()) if self._has_gaps else None,
            adjusted=self._ranked[index] if self._uneven else None,
            **against_baseline,
        )

    def units_differing(self, system: str) -> int:
        """Segments, or documents, whose statistics are not the baseline's."""
        return self._tested[_in_order(system, self._baseline)].units_differing

    def difference(self, system: str, against: str) -> Difference:
        pair, sign, documents = _in_order(system, against), 1 if system < against else -1, self._outputs.documents
        tested, both = self._tested[pair], self._measured.scored(system, against)
        return Difference(
            system=system,
            against=against,
            delta=sign * tested.delta + 0.0,
            delta_ci=tuple(np.sort(sign * tested.interval) + 0.0),
            p_value=tested.p_value,
            p_adjusted=self._p_adjusted[pair],
            p_stratified=tested.p_stratified,
            significant=bool(self._p_adjusted[pair] <= LEVEL) and abs(tested.delta) > self._resampler.tolerance,
            segments_differing=int(self._outputs.differing(system, against)[both].sum()),
            detectable=tested.detectable if tested.units_differing >= FEWEST_DIFFERING else None,
            segments_compared=int(both.sum()) if self._has_gaps else None,
            documents_compared=len(np.unique(documents[both])) if self._has_gaps and documents is not None else None,
        )

    def all_pairs(self) -> tuple[list[Difference], list[list[str]]]:
        """Every pair that shares a segment, with the higher-ranked system first, and the clusters that follow."""
        pairs = [self.difference(*pair) for pair in combinations(self.ranking, 2) if _in_order(*pair) in self._tested]
        differ = {(pair.system, pair.against) for pair in pairs if pair.significant}
        return pairs, inference.clusters(self.ranking, lambda *pair: pair in differ)


def _in_order(first: str, second: str) -> tuple[str, str]:
    return min(first, second), max(first, second)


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
