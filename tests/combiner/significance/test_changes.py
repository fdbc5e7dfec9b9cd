import html
import json
import re

import pytest

import combiner
from combiner.significance import compare


def cards(comparison):
    """The text of each segment's card, in the page's order."""
    found = re.findall("<article.*?</article>", comparison.render("html"), re.S)
    return [" ".join(html.unescape(re.sub("<[^>]*>", "", card)).split()) for card in found]


@pytest.fixture
def rated():
    """45 segments differ, with n - 30 more errors in segment n, and a last one has no rating. Five are the same."""
    systems = {"old": [f"old {n}" for n in range(51)], "new": [f"{'new' if n > 4 else 'old'} {n}" for n in range(51)]}
    errors = {"old": [30] * 51, "new": [*range(50), None]}
    return compare(systems, metric={"errors": errors}, lower_is_better="errors", resamples=100)


def test_every_segment_that_differs_is_shown_worst_first(rated):
    found = cards(rated)
    assert [int(card.split()[1]) for card in found] == [*range(50, 5, -1), 51]
    assert found[0] == "Line 50 worse: +19 errors old old 49 new new 49 BaselineSystem errors 30 49"
    assert [found[n].split(maxsplit=2)[2][:10] for n in (19, 20, 45)] == ["same score", "better: -1", "no score o"]


def test_a_browser_pages_filters_and_orders_them(rated, browse):
    steps = """
        const seen = [], note = () => seen.push(Array.from(list.children, (card) => Number(card.dataset.line)));
        const set = (name, value, type = "change") => {
          control(name).value = value;
          control(name).dispatchEvent(new Event(type, {bubbles: true}));
          note();
        };
        note();
        section.querySelector("[data-step='1']").click();
        note();
        set("outcome", "worse");
        set("search", "NEW 4", "input");
        set("order", "best");
        document.title = JSON.stringify(seen);
    """
    page = re.sub('<meta http-equiv="Content-Security-Policy"[^>]*>', "", rated.render("html"))
    page, console = browse(page.replace("</body>", f"<script>{steps}</script></body>"))
    expected = [range(50, 30, -1), range(30, 10, -1), range(50, 31, -1), range(50, 40, -1), range(41, 51)]
    assert json.loads(re.search("<title>(.*?)</title>", page)[1]) == list(map(list, expected)) and not console


@pytest.mark.parametrize("metric", ["bleu", "ter"])
def test_a_corpus_metric_ranks_by_the_effect_in_its_own_direction(sample, metric):
    base = sample.output(0.3)
    other = [sample.reference[0], "nothing right", *base[2:]]
    found = cards(compare({"A": base, "B": other}, [sample.reference], metric=metric, resamples=100))
    assert [card.split(":")[0] for card in found] == ["Line 2 worse", "Line 1 better"]


@pytest.mark.parametrize("name", ["A", "production"])
def test_reasons_and_raw_scores_are_against_the_baseline_under_any_name(write, name):
    systems = {"A": ["a b", ""], "B": ["c d", "e f"], "C": ["g h", "i j"]}
    scores = {"qe": {"A": [1, 0], "B": [9, 2], "C": [8, 1]}, "cost": {"A": [2, 0], "B": [4, 0], "C": [9, 0]}}
    weights = {"score[qe]": 1, "score[cost]": 1}
    made = combiner.combine(
        systems, scores=scores, lower_is_better="cost", weights=weights, sources={"": ["s t", "u v"]}
    )
    why = write("why.jsonl", map(json.dumps, made.explanations))
    tested = {name: systems["A"], "C": systems["C"], "out": made.texts}
    first, second = cards(compare(tested, [["a b", "e f"]], metric="chrf", explain=why, resamples=100))
    assert first.startswith("Line 1 (id 0) worse") and "Source s t" in first and "chrF 100 0 cost 2 4 qe 1 9" in first
    assert first.endswith("Chosen from B. It beat the baseline on the score qe. It lost on the score cost.")
    assert second.endswith("It won because the baseline is blank.")
    outsider = cards(compare({name: ["a x", "y"], "out": made.texts}, [["a b", "e f"]], metric="chrf", explain=why))
    assert "qe – 9" in outsider[0] and "It beat the runner-up from" in outsider[0] + outsider[1]


def test_records_are_named_by_their_own_ids(write):
    files = [write(f"{text}.jsonl", [json.dumps({"id": "intro", "text": text})]) for text in ("one", "two")]
    assert cards(compare(files, [["one"]], metric="chrf", resamples=100))[0].startswith("id intro worse")


def test_the_page_has_the_systems_that_are_asked_for_or_else_the_best_three(sample):
    systems = {f"S{n}": sample.output(n / 10) for n in range(1, 7)}
    for asked, shown in ((None, {"S2", "S3", "S4"}), (["S6", "S5"], {"S5", "S6"})):
        page = compare(systems, [sample.reference], compare=asked, resamples=100).render("html")
        assert set(re.findall('data-system="(.*?)"', page)) == shown


def test_explanations_of_the_first_release_give_reasons_against_the_runner_up(fixtures):
    path = fixtures / "model" / "expected.jsonl"
    texts = [json.loads(line)["text"] for line in path.read_text().splitlines()]
    found = cards(compare({"C": fixtures / "model" / "C.txt", "out": texts}, [texts], explain=path, resamples=100))
    (first,) = (card for card in found if card.startswith("Line 1 "))
    assert "It beat the runner-up from B mainly on wording that a reference is likely to have" in first
    assert first.endswith("It lost on length.")


def test_stored_explanations_give_reasons_against_the_baseline(fixtures):
    path = fixtures / "model" / "against.jsonl"
    texts = [json.loads(line)["text"] for line in path.read_text().splitlines()]
    found = cards(compare({"C": fixtures / "model" / "C.txt", "out": texts}, [texts], explain=path, resamples=100))
    assert found and all("Source" in card and " qe " in card and "the baseline" in card for card in found)
    (first,) = (card for card in found if card.startswith("Line 1 "))
    assert first.endswith("qe 0.17 0.95 Chosen from A (candidate 2). It beat the baseline on the quality estimates.")
