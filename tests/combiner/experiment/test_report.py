import json

import pytest

from combiner.experiment.report import experiment_tables, render_experiment, summary_text
from combiner.experiment.results import Variants, read_results
from nbest.errors import InputError


@pytest.fixture
def stored(fixtures):
    return fixtures / "experiment" / "results.json"


@pytest.mark.parametrize("name", ["results.json", "results-controls.json"])
def test_stored_results_give_the_same_summary(stored, name):
    stored = stored.with_name(name)
    assert summary_text(read_results(stored)) + "\n" == stored.with_suffix(".expected").read_text()


def test_newer_results_are_refused(stored, write):
    with pytest.raises(InputError, match="format_version 2"):
        read_results(write("results.json", json.dumps({**json.loads(stored.read_text()), "format_version": 2})))


def test_the_page_has_every_table_and_escapes_the_title(stored):
    results = read_results(stored)
    config = results.config.model_copy(update={"title": "<b>Mine</b>"})
    page = render_experiment(results.model_copy(update={"config": config}))
    assert "<b>Mine" not in page
    assert "The corpus is synthetic" in page
    tables = experiment_tables(results)
    assert page.count("<table") == len(tables) == 8
    assert all(len(row) == len(table.header) for table in tables.values() for row in table.rows)


def test_parts_that_were_not_asked_for_are_left_out(stored):
    page = render_experiment(read_results(stored).model_copy(update={"control": None, "learning_curve": []}))
    assert page.count("<table") == 6
    assert "#control" not in page


def test_forced_scores_are_chosen_by_dev_and_not_by_test(stored):
    plain = read_results(stored).rescored["ROC"].plain
    for gain, bleu, chosen in ((0.1, -5, True), (-0.1, 5, False), (0, 5, False)):
        forced = plain.model_copy(update={"held_out_gain": plain.held_out_gain + gain, "bleu": plain.bleu + bleu})
        assert Variants(plain=plain, forced=forced).takes_forced is chosen
