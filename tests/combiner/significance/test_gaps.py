import json

import numpy as np
import pytest

from combiner.significance import compare, gaps
from nbest.errors import InputError


def rated(ratings, **options):
    """Systems whose texts all differ, under one imported metric."""
    systems = {name: [f"{name} {segment}" for segment in range(len(own))] for name, own in ratings.items()}
    return compare(systems, metric={"MQM": ratings}, resamples=500, **options)


@pytest.fixture
def ratings():
    """B is the better by 1 everywhere, but was rated on the hard half only. C lacks a third at random."""
    random = np.random.default_rng(0)
    ease = np.repeat([0.0, 10.0], 60)
    found = {name: ease + gain + random.normal(size=120) for name, gain in (("A", 0), ("B", 1), ("C", -1))}
    found["B"][60:], found["C"][random.random(120) < 1 / 3] = np.nan, np.nan
    return found


@pytest.mark.parametrize("test", ["ar", "bootstrap"])
def test_a_comparison_is_that_of_the_segments_that_both_have(ratings, test):
    result = rated(ratings, test=test).result("B")
    alone = rated({name: ratings[name][:60] for name in "AB"}, test=test).result("B")
    assert (result.segments_compared, result.segments_scored, result.segments_differing) == (60, 60, 60)
    assert (result.score, result.delta) == pytest.approx((alone.score, alone.delta))
    assert result.delta_ci == pytest.approx(alone.delta_ci, abs=0.1) and result.significant


def test_hard_segments_do_not_lower_a_systems_rank(ratings):
    found = rated(ratings, all_pairs=True)
    assert found.result("B").score < found.result("C").score < found.result("A").score
    assert found.metrics["MQM"].ranking == ["B", "A", "C"] and found.result("B").best_share > 0.99
    assert all(pair.delta > 0 for pair in found.metrics["MQM"].pairs)
    assert json.loads(found.render("json"))["format_version"] == 2
    for format in ("text", "markdown", "latex", "html"):
        assert "Shared" in found.render(format) and "Adjusted" in found.render(format)


def test_adjusted_scores_are_those_of_least_squares_and_spread_like_them(ratings):
    table = np.array(list(ratings.values()))

    def fitted(table):
        system, segment = np.nonzero(~np.isnan(table))
        design = np.hstack([np.eye(3)[system], np.eye(table.shape[1])[segment]])
        solution = np.linalg.lstsq(design, table[system, segment], rcond=None)[0]
        return solution[:3] + solution[3:].mean()

    statistics = [np.column_stack([np.nan_to_num(own), ~np.isnan(own)])[None] for own in table]
    values = np.array([own[0, :, 0] for own in gaps.adjusted(statistics)])
    assert values.mean(axis=1) == pytest.approx(fitted(table))
    for left_out in (0, 100):
        rest = np.delete(values, left_out, axis=1).mean(axis=1)
        assert np.diff(rest) == pytest.approx(np.diff(fitted(np.delete(table, left_out, axis=1))), abs=0.001)


def test_the_headline_says_how_many_segments_were_compared(ratings):
    assert "on the 60 segments that both have" in rated({name: ratings[name] for name in "AB"}).metrics["MQM"].finding


@pytest.mark.parametrize("test", ["ar", "bootstrap"])
def test_one_shared_segment_is_no_evidence(test):
    found = rated({"A": [5.0] * 60, "B": [9.0, *[None] * 59]}, test=test)
    assert (found.result("B").p_value, found.result("B").ci) == (1, (9, 9))
    assert "shares fewer than 50 segments with B (1)" in found.warnings[0]


def test_systems_that_share_nothing_with_each_other_are_not_compared():
    found = rated({"A": [1, 2, 3, 4], "B": [1, 5, None, None], "C": [None, None, 1, 2]}, all_pairs=True)
    assert len(found.metrics["MQM"].pairs) == 2 and "No segment has a score for both" in found.render("html")


def test_a_segment_counts_if_every_run_has_it():
    result = rated({"A#1": [1, 2, 3], "A#2": [1, 2, 3], "B#1": [2, 3, 9], "B#2": [4, 5, None]}).result("B")
    assert (result.run_scores, result.delta, result.segments_compared) == ([2.5, 4.5], 2, 2)


def test_metrics_share_a_report_each_on_its_own_scale_and_with_the_systems_that_it_has(sample):
    systems = {name: [f"{name} {line}" for line in sample.output(0.2)] for name in "ABC"}
    metrics = ["bleu", {"errors": {"A": [3.0] * 60, "B": [2.0] * 60}}]
    found = compare(systems, [sample.reference], metric=metrics, lower_is_better="errors", resamples=200)
    assert (found.result("B", "errors").score, found.result("B", "errors").delta) == (2, -1)
    assert found.metrics["errors"].ranking == ["B", "A"] and len(found.metrics["bleu"].ranking) == 3
    for format in ("text", "markdown", "latex", "html"):
        report = " ".join(found.render(format).split())
        assert all(part in report for part in ("B is significantly better", "lower is better", "errors leaves out C"))
    with pytest.raises(InputError, match=r"baseline C .* --metric errors:C=FILE"):
        compare(systems, [sample.reference], metric=metrics, baseline="C")
