import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt

from combiner.significance import compare
from combiner.significance.segments import scores_by_length
from combiner.significance.table import tabulate

NAMES = ["a_b&<script>", "[x](y)|*50%*", "\\input{x}$^~`", "نظام 中", '"><img src=x>', "- \x1b[31m\n"]
MARKUP = "</p><script>alert(1)</script> <img src=x> | 100% {{ 7 * 7 }}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.text += text


@pytest.fixture
def awkward(sample, write_explanations):
    systems = {name: sample.output(0.2) for name in NAMES}
    systems[NAMES[1]][5] = MARKUP
    systems[NAMES[0]][5] = sample.reference[5]
    fields = {"reasons": {MARKUP: 0.5, "length.tokens": -0.1}, "scores": {MARKUP: 1}, "segment_id": MARKUP}
    fields["runner_up"] = {"system": NAMES[2], "text": ""}
    explain = write_explanations(systems[NAMES[1]], [NAMES[4]] * 60, **fields)
    return compare(systems, [sample.reference], metric=["bleu", "ter"], all_pairs=True, explain=explain)


@pytest.fixture
def awkward_places(sample):
    """A report by label and a main table, with such names as labels, metrics and test sets."""

    def result():
        scores = {name: sample.random.normal(size=60) for name in NAMES[:2]}
        systems, metrics = {name: sample.output(0.2) for name in scores}, {NAMES[2]: scores, NAMES[0]: scores}
        return compare(systems, metric=metrics, by=NAMES[:5] * 12, sources={"": [MARKUP] * 60}, resamples=200)

    return result(), tabulate({name: result() for name in NAMES[3:]})


def test_labels_metrics_sets_and_sources_stay_text(awkward_places):
    for report in awkward_places:
        page = Page(report.render("html"))
        assert "img" not in page.tags and page.tags.count("script") == (report is awkward_places[0])
        assert all(name in page.text for name in NAMES[:5])
        page = Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(report.render("markdown")))
        assert set(page.tags) <= {"table", "thead", "tbody", "tr", "th", "td", "strong", "p", "code"}
        assert all(name in page.text for name in NAMES[:5]) and "\x1b" not in str(report)
    assert f"Source {MARKUP}" in " ".join(Page(awkward_places[0].render("html")).text.split())


def test_a_source_that_no_page_shows_draws_a_warning(cli, files):
    assert "only in the HTML" in cli("significance", *files, "--source", files[0], "--resamples", 100).err


def test_the_matrix_repeats_the_tables_verdicts_and_stops_at_twenty_systems(sample):
    noise = np.resize([1.0, -1.0], 60)
    scores = {"base": np.zeros(60), **{f"S{n}": np.full(60, n + 1.0) for n in range(30)}}
    systems = {name: [name] * 60 for name in scores}
    page = compare(systems, metric={"M": scores}, resamples=700).render("html")
    assert page.count('class="self"') == 20 and "S29 minus base" in page
    scores = {"base": np.zeros(60), "near": noise + 0.33, **{name: np.full(60, 8.0) for name in "XYZ"}}
    systems = {name: [name] * 60 for name in scores}
    found = compare(systems, metric={"M": scores})
    assert found.result("near").significant
    assert not compare(systems, metric={"M": scores}, all_pairs=True).result("near").significant
    assert '<td class="better" title="near minus base' in found.render("html")


def test_text_keeps_a_line_for_each_system(awkward):
    rows = awkward.render("text").split("\n\n")[0].split("\n")
    assert len(rows) == 2 + len(NAMES) and "\x1b" not in awkward.render("text")


def test_markdown_shows_names_as_typed(awkward):
    page = Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(awkward.render("markdown")))
    assert set(page.tags) == {"table", "thead", "tbody", "tr", "th", "td", "strong", "p", "code"}
    assert all(name in page.text for name in NAMES[:-1])
    assert page.tags.count("td") == len(NAMES) * page.tags.count("th")


def test_html_shows_markup_as_text(awkward):
    page = Page(awkward.render("html"))
    assert "img" not in page.tags and page.tags.count("script") == 1
    assert all(text in page.text for text in [*NAMES, MARKUP])
    why = f"Chosen from {NAMES[4]}. It beat the runner-up from {NAMES[2]} on the feature {MARKUP}. It lost on length."
    assert why in " ".join(page.text.split())


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_every_format_states_the_method(awkward, format):
    report = " ".join(awkward.render(format).split())
    for fact in ("randomization", "10,000 resamples", "seed 12345", "15 comparisons", "tok:13a", "tok:tercom"):
        assert fact in report


def test_arabic_reads_right_to_left_even_after_a_latin_name():
    reference = ["BBC ذهب الولد إلى المدرسة", "one two three four"]
    systems = {"A": ["BBC ذهب الولد إلى البيت", reference[1]], "B": [reference[0], "one two three five"]}
    html = compare(systems, [reference], resamples=100).render("html")
    assert '<p dir="rtl" class="text">BBC ذهب الولد إلى <ins>المدرسة</ins></p>' in html
    assert '<p dir="ltr" class="text">one two three <del>four</del></p>' in html


def test_text_without_spaces_is_grouped_by_characters():
    reference = ["我" * 20, "你" * 20, "他" * 40]
    outputs = compare({"A": [*reference[:2], "无"]}, [reference], tokenize="zh", resamples=100)._outputs
    found = scores_by_length(outputs, outputs.measured[0], "A")
    assert (found.unit, found.ranges, found.sizes) == ("characters in the reference", [(20, 20), (40, 40)], [2, 1])
    assert found.scores["A"] == pytest.approx([100, 0])


def test_latex_compiles(awkward, awkward_places, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    document = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n%s\\end{document}"
    tables = "".join(report.render("latex") for report in (awkward, *awkward_places))
    (tmp_path / "paper.tex").write_text(document % tables, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert compiled.returncode == 0, compiled.stdout.decode(errors="replace")


def test_a_browser_logs_nothing(awkward, browse):
    """The page's policy forbids every request and every other script, so an attempt at one is logged too."""
    page, console = browse(awkward.render("html"))
    assert console == [] and page.count("<article") == 20
    page, console = browse(awkward.render("html").replace("<main>", "<main><script>document.title = 6 * 7</script>"))
    assert console and "<title>Significance report" in page


@pytest.mark.parametrize(
    ("system", "fields", "expected"),
    [
        ("A", {"agreeing": ["A", "B"]}, "several offered A 50.0% B 50.0%"),
        ("fused", {"rank": None, "spans": [{"system": name, "text": "w1"} for name in "AB"]}, "Fused from A w1, B w1."),
    ],
)
def test_choices_credit_every_system_that_gave_the_text(sample, write_explanations, system, fields, expected):
    systems = {"A": sample.output(0.3), "out": sample.output(0.1)}
    explain = write_explanations(systems["out"], [system] * 60, **fields)
    page = Page(compare(systems, [sample.reference], explain=explain, resamples=100).render("html"))
    assert expected in " ".join(page.text.split())
