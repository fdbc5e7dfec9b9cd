import json

import pytest

from combiner.significance import Comparison, compare
from nbest.errors import InputError
from nbest.files.schema import read_json

DOMAINS = ["news", "speech"] * 30


def test_a_label_has_the_figures_of_its_segments_corrected_over_all_labels(sample):
    systems = {"A": sample.output(0.3), "B": sample.output(0.1)}
    found = compare(systems, [sample.reference], by=DOMAINS, resamples=999).metrics["bleu"].by_label["speech"]
    alone = compare({name: own[1::2] for name, own in systems.items()}, [sample.reference[1::2]], resamples=999)
    assert (found.segments, alone.result("B").p_adjusted) == (30, 0.001)
    assert found.systems["B"] == alone.result("B").model_copy(update={"p_adjusted": 0.002})


def test_wmts_documents_file_gives_both_domains_and_documents(cli, files, write):
    docs = write("docs", [f"{'news' if line < 45 else 'speech'}\tdoc{line // 5}" for line in range(60)])
    flags = [*files, "--docs", docs, "--by", docs, "--resamples", 500]
    labels = json.loads(cli("significance", *flags, "--format", "json").out)["metrics"]["bleu"]["by_label"]
    assert {label: (own["segments"], own["documents"]) for label, own in labels.items()} == {
        "news": (45, 9),
        "speech": (15, 3),
    }
    assert "Too few documents for any p-value to reach 5%: speech (3)." in " ".join(
        cli("significance", *flags).out.split()
    )


def test_a_label_without_scores_has_a_dash():
    ratings = {"A": [1, 2, 3, None, 1, 1], "B": [2, 4, None, 5, None, None]}
    found = compare({name: [name] * 6 for name in ratings}, metric={"M": ratings}, by=list("xxyzww"), resamples=200)
    assert {label: list(own.systems) for label, own in found.metrics["M"].by_label.items()} == {
        "x": ["B", "A"],
        "y": ["A"],
        "z": [],
        "w": ["A"],
    }
    assert all("–" in found.render(format) for format in ("text", "markdown", "html"))


def test_a_label_for_each_segment_is_refused():
    with pytest.raises(InputError, match="201 labels"):
        compare({"A": ["a"] * 201}, [["a"] * 201], by=[str(number) for number in range(201)])


def test_a_stored_report_with_gaps_and_labels_is_reproduced(fixtures):
    stored = read_json(fixtures / "significance" / "comparison-v2.json", Comparison, "comparison")
    assert stored.render("markdown") == (fixtures / "significance" / "comparison-v2.md").read_text(encoding="utf-8")
    assert "By label" in stored.render("html")


def test_without_gaps_or_labels_the_json_keeps_the_keys_of_version_1(fixtures):
    def keys(value):
        if isinstance(value, dict):
            return {key: keys(own) for key, own in value.items()}
        return keys(value[0]) if isinstance(value, list) and value and isinstance(value[0], dict) else None

    folder = fixtures / "significance"
    again = compare([folder / f"{name}.txt" for name in "ABC"], [folder / "ref.txt"], all_pairs=True, resamples=200)
    assert keys(json.loads(again.render("json"))) == keys(json.loads((folder / "comparison.json").read_text()))
    assert again.format_version == 1
