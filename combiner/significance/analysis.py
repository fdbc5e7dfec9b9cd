"""One metric's test, turned into the figures of a report."""

from itertools import combinations

import numpy as np

from combiner.significance import compatible, inference
from combiner.significance.inference import FEWEST_DIFFERING, LEVEL, Outcome
from combiner.significance.outputs import Measured, Outputs
from combiner.significance.resampling import Resampler, sum_by_document
from combiner.significance.results import Difference, MetricResult, TestSettings


class MetricTest:
    """Tests every system against the baseline, or with `method.all_pairs` against every other."""

    def __init__(self, outputs: Outputs, measured: Measured, method: TestSettings, baseline: str) -> None:
        self._outputs, self._baseline, self._sign = outputs, baseline, measured.metric.sign
        # By name, so that the order on the command line changes nothing.
        self._names = sorted(measured.statistics)
        units = [sum_by_document(measured.statistics[name], outputs.documents) for name in self._names]
        self._resampler = Resampler(measured.metric, units, method.resamples, method.seed, outputs.jobs)
        base = self._names.index(baseline)
        pairs = [pair for pair in combinations(range(len(units)), 2) if method.all_pairs or base in pair]
        self._columns = {pair: column for column, pair in enumerate(pairs)}
        self._outcome = self._test(method, pairs, base)
        self._adjusted = inference.holm(self._outcome.p_values)
        self._run_scores = self._resampler.observed()
        self._scores = self._resampler.mean_over_runs(self._run_scores)
        self._resampled = self._resampler.mean_over_runs(self._outcome.resampled)
        self._shares = inference.best_shares(self._sign * self._resampled, self._resampler.tolerance)
        self.ranking = [self._names[index] for index in np.argsort(-self._sign * self._scores, kind="stable")]

    def _test(self, method: TestSettings, pairs: list[tuple[int, int]], base: int) -> Outcome:
        if method.test == "bootstrap":
            return (compatible if method.sacrebleu_compatible else inference).bootstrap_test(self._resampler, pairs)
        if method.sacrebleu_compatible:
            return compatible.randomization_test(self._resampler, pairs, base)
        return inference.randomization_test(self._resampler, pairs)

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
            **against_baseline,
        )

    def difference(self, system: str, against: str) -> Difference:
        own, other = self._names.index(system), self._names.index(against)
        column = self._columns[min(own, other), max(own, other)]
        delta = float(self._scores[own] - self._scores[other])
        deltas = self._resampled[:, own] - self._resampled[:, other]
        stratified = self._outcome.p_stratified
        return Difference(
            system=system,
            against=against,
            delta=delta,
            delta_ci=tuple(inference.percentile_interval(deltas)),
            p_value=self._outcome.p_values[column],
            p_adjusted=self._adjusted[column],
            p_stratified=None if stratified is None else stratified[column],
            significant=bool(self._adjusted[column] <= LEVEL) and abs(delta) > self._resampler.tolerance,
            segments_differing=self._outputs.segments_differing(system, against),
            detectable=inference.detectable_difference(deltas) if self._enough_differ(own, other) else None,
        )

    def _enough_differ(self, own: int, other: int) -> bool:
        first, second = (self._resampler.systems[index].mean(axis=0) for index in (own, other))
        return bool((~np.isclose(first, second, rtol=1e-12, atol=0)).any(axis=1).sum() >= FEWEST_DIFFERING)

    def all_pairs(self) -> tuple[list[Difference], list[list[str]]]:
        """Every pair with the higher-ranked system first, and the clusters that follow from them."""
        pairs = {pair: self.difference(*pair) for pair in combinations(self.ranking, 2)}
        return list(pairs.values()), inference.clusters(self.ranking, lambda *pair: pairs[pair].significant)
