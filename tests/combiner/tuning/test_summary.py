import json
from dataclasses import replace

import pytest

import combiner
from combiner.tuning.folds import Gain


@pytest.fixture(scope="module")
def tuning(make_task):
    dev = make_task({f"S{number}": 0.2 + number / 100 for number in range(12)}, segments=40)
    return combiner.tune(dev.systems, dev.references, metric="chrf", features="consensus,system")


def with_gain(tuning, value, margin):
    return replace(tuning, validation=replace(tuning.validation, gain=Gain(value, margin / 2, margin)))


def test_a_dozen_systems_take_at_most_35_lines_and_verbose_has_the_rest(tuning):
    short, long = str(tuning), tuning.render(verbose=True)
    assert len(short.splitlines()) <= 35 and all(f"\n{name} " in short for name in tuning.system_scores)
    assert all(part in long and part not in short for part in ("Held-out gain", "Feature group", "Influence"))


@pytest.mark.parametrize(
    ("value", "verdict"),
    [(2, "Combining is worth it"), (0.5, "This dev set cannot show"), (-1, "Combining is not worth it")],
)
def test_the_verdict_comes_first(tuning, value, verdict):
    assert str(with_gain(tuning, value, margin=1)).startswith(verdict)


def test_a_line_says_why_the_methods_gain_is_not_the_expected_one(tuning):
    own = tuning.validation.methods[tuning.model.settings.method].value
    assert f"method shows {own:+.2f}" in str(with_gain(tuning, own - 1, margin=1))
    assert "method shows" not in str(with_gain(tuning, own, margin=1))


def test_no_method_is_named_after_another_metric(tuning):
    for report in (tuning.render(verbose=True), tuning.render("json")):
        assert "expected chrF" in report and "bleu" not in report.lower()


def test_json_has_the_attributes(tuning):
    record = json.loads(tuning.render("json"))
    assert record["validation"]["gain"] == vars(tuning.validation.gain)
    assert (record["system_scores"], record["verdict"]) == (tuning.system_scores, str(tuning).splitlines()[0])


@pytest.mark.parametrize(
    ("margin", "printed"), [(0.685, "about 0.76 "), (0.0123, "about 0.755 "), (1e-6, "about 0.7551 ")]
)
def test_a_gain_has_no_more_decimals_than_its_interval_supports(tuning, margin, printed):
    metric = tuning.model.metric.model_copy(update={"name": "MQM", "options": {}})
    rated = replace(tuning, model=tuning.model.model_copy(update={"metric": metric}))
    assert printed in str(with_gain(rated, 0.7551, margin))


def test_only_a_report_on_bleu_cautions_about_llms(tuning):
    metric = tuning.model.metric.model_copy(update={"name": "bleu", "options": {}})
    assert "BLEU can rank LLMs" in str(replace(tuning, model=tuning.model.model_copy(update={"metric": metric})))
    assert "LLMs" not in str(tuning)
