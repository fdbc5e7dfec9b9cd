import json
import math
import re
from itertools import product

import numpy as np
import pytest

from combiner.significance import compare
from combiner.significance.inference import holm
from combiner.significance.table import tabulate
from nbest.errors import InputError


@pytest.fixture
def result():
    """A test set of synthetic scores, in which each system has the mean that is asked for, give or take noise."""
    random = np.random.default_rng(1)

    def make(means, metrics=("MQM",), segments=60, resamples=999, **options):
        scores = {name: {own: random.normal(mean, 1, segments) for own, mean in means.items()} for name in metrics}
        return compare({name: [name] * segments for name in means}, metric=scores, resamples=resamples, **options)

    return make


def rows(table):
    return [line.strip("| ").split(" | ") for line in table.render("markdown").split("\n\n")[0].splitlines()[2:]]


def test_a_result_of_the_first_release_stands_beside_a_new_one(cli, files, fixtures, tmp_path):
    assert cli("significance", *files, "-o", tmp_path / "new.json").status == 0
    old = fixtures / "significance" / "comparison.json"
    outcome = cli("table", f"old={old}", tmp_path / "new.json", "--metric", "BLEU", "--format", "json")
    table = json.loads(outcome.out)
    scores = [table["metrics"]["bleu"]["sets"][name]["systems"]["B"]["score"] for name in table["sets"]]
    assert table["sets"] == ["old", "new"] and scores[0] == 84.20540715602272
    assert table["metrics"]["bleu"]["average"]["B"]["score"] == pytest.approx(np.mean(scores))


def test_bold_marks_and_dashes(result):
    table = tabulate({"x": result({"A": 0, "B": 2, "C": -2, "D": 5}), "y": result({"A": 0, "B": 2, "C": -2})})
    found = {row[0]: row[1:4] for row in rows(table)}
    assert list(found) == ["A (baseline)", "B", "C", "D"] and found["D"][1:] == ["–", "–"]
    assert [cell.startswith("**") for cell in (found["D"][0], *found["B"])] == [True, False, True, True]
    assert all(r"\*" in cell for cell in found["B"]) and all(cell.endswith("†") for cell in found["C"])


def test_rows_and_decimals_are_as_asked_for(result):
    results = {name: result({"A": 0, "B": 2, "C": -2, "D": 5}) for name in "xy"}
    table = tabulate(results, compare=["C", "B"], metric="MQM:decimals=1")
    assert [row[0] for row in rows(table)] == ["A (baseline)", "C", "B"] and table.family_size == 2 * 3
    assert rows(table)[1][1] == f"{results['x'].result('C').score:.1f}†" and rows(table)[2][1].startswith("**")
    assert [row[0] for row in rows(tabulate(results, compare=["D", "A"]))] == ["D", "A (baseline)"]


def test_a_tokenizer_for_chinese_is_in_the_caption_and_is_no_caution(sample):
    def table(*tokenizers):
        systems = {name: {"A": sample.output(0.3), "B": sample.output(0.1)} for name in tokenizers}
        return tabulate(
            {name: compare(systems[name], [sample.reference], tokenize=name, resamples=400) for name in systems}
        )

    expected = table("13a", "zh")
    assert expected.warnings == [] and "tok:zh" in expected.render("latex")
    assert table("13a", "zh", "none").warnings == ["the signatures of BLEU differ between sets (tok:13a, tok:none)"]


def test_latex_is_a_plain_tabular_with_a_plain_caption(result):
    latex = tabulate({name: result({"A": 3, "B": 5}) for name in "xy"}).render("latex")
    frame = "usepackage begin end centering small toprule midrule cmidrule bottomrule multicolumn caption label"
    assert set(re.findall(r"\\([a-z]+)", latex)) == {
        *frame.split(),
        "textbf",
        "texttt",
        "rlap",
        "pm",
        "dagger",
        "newline",
    }
    assert latex.count(r"\begin{tabular}") == 1 and r"\texttt{imported|mean}" in latex


def test_latex_continues_in_another_float_where_one_would_be_taller_than_a_page(result):
    means = {f"S{number}": 0 for number in range(24)}
    latex = tabulate({name * 20: result(means, "MN", segments=8, resamples=20) for name in "xy"}).render("latex")
    assert latex.count(r"\begin{table*}") == 2 and r"Table~\ref{tab:main-m-n}, continued" in latex


def test_lower_is_better_turns_bold_and_marks_round(result):
    table = tabulate({name: result({"A": 3, "B": 1}, lower_is_better="MQM") for name in "xy"})
    assert all(cell.startswith("**") and r"\*" in cell for cell in rows(table)[1][1:4])


def test_the_correction_covers_every_set_metric_and_average(result):
    table = tabulate({name: result({"A": 0, "B": 0.4, "C": 0.2}, ["M", "N"]) for name in "xyz"})
    columns = [own.average for own in table.metrics.values()]
    columns += [column.systems for own in table.metrics.values() for column in own.sets.values()]
    entries = [column[name] for column in columns for name in "BC"]
    assert table.family_size == len(entries) == 16
    assert [entry.p_adjusted for entry in entries] == holm(np.array([entry.p_value for entry in entries])).tolist()
    assert any(entry.p_value <= 0.05 and not entry.significant for entry in entries)


def test_the_average_agrees_with_a_test_of_all_the_segments():
    random = np.random.default_rng(3)
    scores = {name: random.normal(mean, 1, 600) for name, mean in (("A", 0), ("B", 0.17))}

    def tested(part):
        own = {name: values[part] for name, values in scores.items()}
        return compare({name: [name] * len(own[name]) for name in own}, metric={"M": own}, resamples=4000)

    merged = tabulate({str(n): tested(slice(n, None, 3)) for n in range(3)}).metrics["M"].average["B"]
    whole = tested(slice(None)).result("B")
    assert merged.delta == pytest.approx(whole.delta) and 0.005 < whole.p_value < 0.5
    assert merged.p_value == pytest.approx(whole.p_value, rel=0.35)
    assert (*merged.ci, *merged.delta_ci) == pytest.approx((*whole.ci, *whole.delta_ci), abs=0.01)


@pytest.mark.parametrize(("differing", "sets"), list(product((1, 2, 3), (2, 5))))
def test_a_few_differing_segments_are_no_more_evidence_than_their_coins(differing, sets):
    def tested(level):
        scores = {"A": [level] * 60, "B": [level + 1] * differing + [level] * (60 - differing)}
        return compare({name: [name] * 60 for name in scores}, metric={"M": scores}, resamples=2000)

    p_value = tabulate({str(level): tested(level) for level in range(sets)}).metrics["M"].average["B"].p_value
    assert p_value >= min(0.1, 2 / 2 ** (differing * sets))


def test_different_baselines_get_a_row_of_their_own(result):
    first, second = result({"A": 0, "B": 1, "C": 2}), result({"A": 0, "B": 1, "C": 2}, baseline="B")
    table = tabulate({"x": first, "y": second})
    metric = table.metrics["MQM"]
    assert table.baseline is None and rows(table)[0][0] == "Each set's baseline"
    assert metric.average["B"].delta == pytest.approx(first.result("B").delta / 2)
    assert metric.average["C"].delta == pytest.approx(metric.average["C"].score - metric.baseline_average.score)
    assert "(x: A; y: B)" in " ".join(str(table).split())


def test_metrics_that_differ_are_not_averaged(result):
    results = {"x": result({"A": 0, "B": 1}, ["MQM"]), "y": result({"A": 0, "B": 1}, ["ESA"])}
    with pytest.raises(InputError, match="MQM in x; ESA in y"):
        tabulate(results)
    table = tabulate(results, metric=["MQM", "ESA"])
    assert "Avg." not in str(table) and "MQM has no average, because it is missing in y" in table.warnings
    with pytest.raises(InputError, match="higher in x and when lower in y"):
        tabulate({**results, "y": result({"A": 0, "B": 1}, lower_is_better="MQM")})


def test_signatures_that_differ_are_all_in_the_caption(sample):
    systems = {"A": sample.output(0.3), "B": sample.output(0.1)}
    table = tabulate(
        {name: compare(systems, [sample.reference], tokenize=name, resamples=200) for name in ("13a", "char")}
    )
    assert "the signatures of BLEU differ between sets (tok:13a, tok:char)" in table.warnings
    caption = table.render("latex").split(r"\caption")[1]
    assert all(part in caption for part in ("tok:13a", "for char", "tok:char", r"\label{tab:main-bleu}"))


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({"resamples": 40}, "--resamples 120 or more"),
        ({"segments": 6}, "on a test set as small as x (6 segments)"),
        ({"segments": 20, "test": "bootstrap"}, "rejects too often"),
        ({"sacrebleu_compatible": True}, "sacrebleu's formulas"),
        ({"metrics": ["scores"]}, "may not be the same metric"),
    ],
)
def test_what_weakens_the_marks_is_said(result, options, warning):
    assert warning in " ".join(tabulate({name: result({"A": 0, "B": 1}, **options) for name in "xy"}).warnings)


def test_one_segment_gives_no_interval(result):
    average = tabulate({name: result({"A": 0, "B": 9}, segments=1) for name in "xy"}).metrics["MQM"].average["B"]
    assert average.ci is None and math.isfinite(average.p_value) and not average.significant


@pytest.fixture
def stored(result, write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, metric in (("x", "M"), ("y", "M"), ("z", "N")):
        write(f"{name}.json", result({"A": 0, "B": 1}, [metric], resamples=200).render("json"))
    write("report.txt", ["System BLEU"])
    write("cut.json", (tmp_path / "x.json").read_text().replace('"baseline": "A"', '"baseline": "B"'))


def test_a_set_under_two_names_draws_a_warning(cli, stored):
    assert "is not listed twice" in cli("table", "x.json", "again=x.json").err


def test_files_with_one_name_are_one_set(cli, stored):
    table = json.loads(cli("table", "de=x.json", "de=z.json", "--format", "json").out)
    assert (table["sets"], list(table["metrics"])) == (["de"], ["M", "N"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x.json"], "given twice"),
        (["x=y.json"], "x has M twice"),
        (["z.json"], "cannot be averaged"),
        (["report.txt"], "significance --format json"),
        (["cut.json"], "cut.json: its figures for M are incomplete"),
        (["--metric", "bleu"], "unknown metric 'bleu'. Choose from: M"),
        (["--metric", "M:digits=1"], "NAME:decimals=N"),
        (["--compare", "Z"], "unknown system for --compare 'Z'"),
        (["--format", "pdf"], "unknown format"),
        (["y=y.json", "-o", "y.json"], "would be overwritten"),
    ],
)
def test_bad_input_exits_2(cli, stored, arguments, message):
    outcome = cli("table", "x.json", *arguments)
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err
