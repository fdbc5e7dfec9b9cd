"""Broken output ranks the same in `tune` and in `combine`, with or without a model."""

import pytest
from sacrebleu import corpus_bleu

import combiner

SOURCE = "please save the 2 open files before you leave the office tonight"
GOOD = "bitte speichern Sie heute Abend die 2 offenen Dateien vor dem Gehen"
OTHERS = [
    "sichere 2 Akten, ehe du nachher das Büro endgültig verlässt",
    "man möge 2 Dokumente ablegen, bevor Feierabend ist",
]
RUNAWAY = " ".join([GOOD, *OTHERS])


def test_the_tiers_from_best_to_worst():
    ranked = [GOOD, RUNAWAY.replace("2", "zwei", 2), GOOD.replace("2", "3"), OTHERS[0], SOURCE.upper(), ""]
    systems = {name: [text] for name, text in zip("FEDCBA", ranked, strict=True)}
    scores = {name: [score] for name, score in zip("FEDCBA", [1, 2, 3, float("inf"), 5, 6], strict=True)}
    result = combiner.combine(systems, scores={"qe": scores}, sources={"": [SOURCE]}, keep="numbers", nbest=6)
    assert [candidate["text"] for candidate in result.nbest[0]] == ranked


@pytest.mark.parametrize("options", [{}, {"mbr": "chrf"}, {"scores": {"qe": {name: [0.5] for name in "ABCD"}}}])
def test_a_runaway_output_loses_with_or_without_scores(options):
    systems = {name: [text] for name, text in zip("ABCD", [RUNAWAY, GOOD, *OTHERS], strict=True)}
    assert combiner.combine(systems, nbest=4, **options).nbest[0][-1]["text"] == RUNAWAY


def test_samples_are_compared_with_all_the_others_and_not_only_the_first():
    assert combiner.combine({"A": [["a", "b", "c", *[GOOD] * 5]]}, mbr="chrf").texts == [GOOD]


def test_an_untuned_list_gets_no_columns_for_the_guards(cli, write):
    listed = cli("combine", write("A", ["a b"]), write("B", ["a c"]), "--nbest", 2).out
    assert ("consensus.chrf" in listed, "guard" in listed) == (True, False)


@pytest.mark.parametrize("failed", ["", SOURCE])
@pytest.mark.parametrize("options", [{"mbr": "chrf"}, {"scores": {"qe": [0.9, 0.9, 0.1]}}])
def test_failures_in_a_single_list_neither_win_nor_vote(failed, options):
    result = combiner.combine({"A": [[failed, failed, GOOD]]}, sources={"": [SOURCE]}, **options)
    assert result.texts == [GOOD]
    assert "mbr" not in options or result.explanations[0]["score"] == 100


@pytest.mark.parametrize("single_list", [False, True])
def test_tune_scores_the_choices_that_combine_makes(make_task, single_list):
    task = make_task({"A": 0.05, "B": 0.3, "C": 0.4}, segments=60)
    systems = task.systems | {"A": [text if number % 2 else "" for number, text in enumerate(task.systems["A"])]}
    if single_list:
        systems = {"A": [list(texts) for texts in zip(*systems.values(), strict=True)]}
    tuning = combiner.tune(systems, task.references, features="system,rank", optimizer="mert")
    texts = combiner.combine(systems, tuning.model).texts
    assert texts[1::2] == task.systems["A"][1::2]
    assert all(texts)
    assert tuning.dev_score == pytest.approx(corpus_bleu(texts, task.references).score)


@pytest.mark.parametrize(("name", "expected"), [("single-list.json", "text"), ("single-list-0fba8e4.json", "")])
def test_a_stored_model_treats_a_single_list_as_it_was_tuned_to(fixtures, name, expected):
    assert combiner.combine({"A": [["", "text"]]}, fixtures / "model" / name).texts == [expected]


def test_the_guard_and_the_failures_have_one_test_for_a_copy():
    systems = {"A": ["new  YORK"], "B": ["Nueva York"], "C": ["Nueva York."]}
    ranked = combiner.combine(systems, sources={"": ["New York"]}, nbest=3).nbest[0]
    assert (ranked[-1]["system"], round(ranked[-1]["score"], -3)) == ("A", -1e6)
