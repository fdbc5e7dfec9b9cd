"""A model's stored options act in every command that reads the model, as their flags did in tuning."""

import json
from pathlib import Path

import pytest
import typer

import combiner
from combiner.cli.app import app
from combiner.model.model import Model, ReadSettings, StoredMetric

TEXTS = ["the cat sat on the mat", "a dog ran in the park"]
WRONG = ["x y z w", "p q r s"]


def moses(*lists):
    """Each of `lists` is a text for each segment, and their total."""
    return [f"{n} ||| {texts[n]} ||| f= {total} ||| {total}" for n in range(2) for texts, total in lists]


# For each stored option: the flags that set it, and a list whose result depends on it.
READING = {
    "input_format": (["--input-format", "dev=plain"], moses((TEXTS, 0))),
    "nbest_size": (["--nbest-size", "2"], [TEXTS[0], WRONG[0], TEXTS[1], WRONG[1]]),
    "top_k": (["--top-k", "1"], moses((TEXTS, -1), (WRONG, -2))),
    "postprocess": (["--postprocess", "dev=bpe"], [text.replace("the", "th@@ e") for text in TEXTS]),
    "duplicates": (["--duplicates", "keep"], moses((TEXTS, -1), (TEXTS, -2), (WRONG, -3))),
    "field": (["--field", "text=edited"], [json.dumps({"mt": WRONG[n], "edited": TEXTS[n]}) for n in range(2)]),
}
METRIC = {"name": "chrf", "tokenize": "char", "lowercase": True}
COMMANDS = {
    "combine": ["combine", "--nbest", "3", "--format", "jsonl"],
    "features": ["features", "--format", "jsonl"],
    "parallel": ["features", "--format", "parallel"],
    "significance": ["significance", "--ref", "ref.txt", "--resamples", "50", "--format", "json"],
    "rewrite": ["rewrite", "--source", "source.txt", "--llm", "m"],
}
# These commands read only first candidates, or every line of a list, so they have no use for these options.
UNAFFECTED = {(command, option) for command in ("significance", "parallel") for option in ("top_k", "duplicates")}
UNAFFECTED |= {("parallel", "nbest_size"), ("rewrite", "duplicates")}  # an LLM sees distinct candidates


@pytest.fixture
def run(cli, tmp_path, monkeypatch, write, request):
    """Gives what a command writes with a model, or its error."""
    monkeypatch.chdir(tmp_path)
    write("ref.txt", TEXTS)
    write("source.txt", ["die Katze saß auf der Matte", "ein Hund lief im Park"])

    def output_of(command, model, *flags):
        if command == "rewrite":
            request.getfixturevalue("llm").reply = lambda prompt: prompt.encode().hex()
        model.save("model.json")
        name, *arguments = COMMANDS[command]
        outcome = cli(name, "A=list", *arguments, "--model", "model.json", *flags, "-o", command)
        return (
            outcome.err
            if outcome.status
            else Path("parallel/A.target" if command == "parallel" else command).read_text()
        )

    return output_of


def test_every_command_that_reads_a_tuned_model_is_covered():
    commands = typer.main.get_command(app).commands
    readers = {name for name, command in commands.items() if any("--model" in each.opts for each in command.params)}
    assert readers == {arguments[0] for arguments in COMMANDS.values()}


@pytest.mark.parametrize("option", ReadSettings.model_fields)
def test_a_stored_reading_option_acts_as_its_flag_does(cli, run, write, option):
    flags, lines = READING[option]
    write("list", lines)
    assert cli("tune", "dev=list", "--ref", "ref.txt", *flags, "-o", "tuned.json").status == 0
    tuned = Model.load("tuned.json")
    forgetful = tuned.model_copy(update={"reading": ReadSettings()})
    for command in COMMANDS:
        stored = run(command, tuned)
        assert "error:" not in stored
        if (command, option) not in UNAFFECTED:
            assert stored == run(command, forgetful, *(flag.replace("dev=", "A=") for flag in flags)), command
            assert stored != run(command, forgetful), command


# A signature only describes. The other two are tested with the worked metric of the docs, and with imported scores.
@pytest.mark.parametrize(
    "option", sorted(StoredMetric.model_fields.keys() - {"signature", "options", "lower_is_better"})
)
def test_a_stored_metric_option_acts_as_its_flag_does(run, write, option):
    write("list", [text.title() for text in TEXTS])
    value, forgetful = METRIC[option], Model(systems=("A",), best_system="A", features=())
    tuned = forgetful.model_copy(update={"metric": StoredMetric(**{option: value})})
    flag = {"name": f"--metric={value}", "lowercase": "--lowercase"}.get(option, f"--{option}={value}")
    assert run("significance", tuned) == run("significance", forgetful, flag) != run("significance", forgetful)


def test_a_stored_direction_of_the_metric_holds_in_significance():
    model = Model(systems=("A",), best_system="A", features=(), metric=StoredMetric(name="MQM", lower_is_better=True))
    result = combiner.compare({"A": TEXTS, "B": WRONG}, metric={"MQM": {"A": [1, 1], "B": [5, 5]}}, model=model)
    assert result.metrics["MQM"].ranking == ["A", "B"]


def test_a_stored_format_of_the_references_holds_in_significance(write):
    lines = [json.dumps({"text": text}) for text in TEXTS]
    model = Model(systems=("A",), best_system="A", features=(), reading=ReadSettings(input_format="ref=plain"))
    assert combiner.compare({"A": lines}, [write("ref", lines)], model=model).result("A").score == pytest.approx(100)


def test_stored_fields_leave_a_combined_text_file_as_it_is(write):
    table = write("A.tsv", [f"{wrong}\t{text}" for wrong, text in zip(WRONG, TEXTS, strict=True)])
    model = Model(systems=("A",), best_system="A", features=(), reading=ReadSettings(field=("text=2",)))
    result = combiner.compare([table, write("out.txt", TEXTS)], [write("ref.txt", TEXTS)], model=model)
    assert [result.result(name).score for name in ("A", "out")] == pytest.approx([100, 100])


def test_false_in_a_call_overrides_a_models_true():
    model = Model(systems=("A",), best_system="A", features=(), metric=StoredMetric(lowercase=True))
    systems = {"A": [text.upper() for text in TEXTS]}
    scores = [
        combiner.compare(systems, [TEXTS], model=model, lowercase=flag).result("A").score for flag in (None, False)
    ]
    assert scores == pytest.approx([100, 0])


@pytest.mark.parametrize(
    ("option", "systems", "keywords"),
    [
        (
            "per_document",
            {"A": [TEXTS[0], WRONG[1]], "B": [WRONG[0], TEXTS[1]]},
            {"docs": ["d", "d"], "scores": {"q": {"A": [9, 0], "B": [0, 8]}}},
        ),
        ("lowercase", {"A": [["abcd efgh", "ABCD EFGH", "Abcd Efgh", "wxyz stuv", "wxyz stuv"]]}, {"mbr": "chrf"}),
    ],
)
def test_false_in_a_call_overrides_a_combiners_true(option, systems, keywords):
    service = combiner.Combiner(**{option: True})
    on, off = (combiner.combine(systems, **keywords, **{option: value}).texts for value in (True, False))
    assert service.combine(systems, **keywords).texts == on != off
    assert service.combine(systems, **keywords, **{option: False}).texts == off


def test_a_call_may_refuse_the_missing_segments_that_its_combiner_allows():
    service, systems = combiner.Combiner(allow_missing=True), {"A": TEXTS, "B": [TEXTS[0], None]}
    assert service.combine(systems).texts == TEXTS
    with pytest.raises(combiner.InputError):
        service.combine(systems, allow_missing=False)
