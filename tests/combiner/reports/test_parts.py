import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from combiner.reports.figures import Estimate, ForestPlot, LineChart, PlotAxis
from combiner.reports.tables import Cell, Table, escape_latex, markdown_code, text_table
from combiner.significance.segments import mark_differences


@given(st.text(), st.text())
def test_marking_loses_no_text(first, second):
    left, right = mark_differences(first, second)
    assert ["".join(text for text, _ in pieces) for pieces in (left, right)] == [first.rstrip(), second.rstrip()]


@pytest.mark.parametrize(
    ("first", "second", "marked"),
    [
        ("the big cat.", "the small old cat.", "small old"),
        ("我喜欢猫。", "我喜欢狗。", "狗"),
        ("كَتَبَ هو", "كُتِبَ هو", "كُتِبَ"),
    ],
)
def test_whole_words_or_single_characters_are_marked(first, second, marked):
    assert [text for text, differs in mark_differences(first, second)[1] if differs] == [marked]


@given(st.lists(st.integers(-(10**6), 10**6), min_size=1), st.sampled_from([1e-6, 0.01, 1]))
def test_an_axis_holds_its_values_and_has_distinct_ticks(values, scale):
    axis = PlotAxis.covering([value * scale for value in values])
    assert all(0 < axis.percent(value * scale) < 100 for value in values)
    assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 7


def test_a_far_off_estimate_does_not_squeeze_the_rest():
    plot = ForestPlot([Estimate("", value, (value - 1, value + 1), "") for value in (2, 1, 0, -1, -2, -40)], "")
    assert plot.has_arrows and -4 < plot.axis.low < -3


def test_a_line_leaves_out_missing_points():
    chart = LineChart(["a", "b"], {"one": [None, 3.0]}, "", "")
    assert chart.points("one") == [(75, 50, 3)]


def test_text_columns_line_up_despite_wide_characters_and_stars():
    table = Table(["Name", "Δ"], [["系统", Cell("+1.0", starred=True)], ["B", "-10.0"]])
    assert text_table(table).split("\n") == ["Name      Δ", "----  ------", "系统   +1.0*", "B     -10.0"]


def test_latex_tells_a_minus_from_a_hyphen():
    assert escape_latex("GPT-4 [-1.5, -0.2] --docs é") == "GPT-4 [$-$1.5, $-$0.2] -{}-docs é"


@pytest.mark.parametrize("text", ["tok:13a|<b>", "`", "a``<b>`"])
def test_code_stays_code(text):
    (token,) = MarkdownIt().parseInline(markdown_code(text))[0].children
    assert (token.type, token.content) == ("code_inline", text)


def test_a_wide_table_is_cut_between_groups_and_a_wide_group_within():
    table = Table(["System", *"abcde"], [["A", *["10.00"] * 5]], groups=["", "one", "one", "two", "two", "two"])
    assert [list(part.header[1:]) for part in table.split(30)] == [["a", "b"], ["c", "d", "e"]]
    assert [list(part.groups) for part in table.split(23)][1:] == [["", "two", "two"], ["", "two"]]
    assert text_table(table.split(30)[0]).splitlines()[:2] == ["            one", "System      a      b"]
