import math

import numpy as np
import pytest

from features.groups import GROUPS
from features.groups.base import FeatureInputs
from features.models.resources import Resources
from nbest.errors import InputError
from nbest.ibm.tables import read_tables, write_tables
from nbest.ibm.train import train_tables
from nbest.lm.arpa import read_arpa, write_arpa
from nbest.lm.train import train_lm
from nbest.pool.pool import ALL_SYSTEMS, Corpus, Pool, SystemList

LISTS = {"A": [["The house is small.", ""], "A book"], "B": ["small is house zzz", ["The book.", "A book"]]}
SOURCES = {ALL_SYSTEMS: ["Das Haus ist klein.", "Ein Buch"], "B": ["d+ haus klein neu", ""]}
CLASSIC = ["lm", "target-oov", "ibm1", "ibm2", "ppl", "oov", "sl"]


def inputs_of(resources, lists=LISTS, sources=SOURCES):
    pool = Pool.merge({name: SystemList.of(segments) for name, segments in lists.items()})
    return FeatureInputs(Corpus(pool, sources=sources), resources, device="cpu")


def compute(inputs, *groups):
    assert not any(GROUPS[group].lacks(inputs) for group in groups)
    return {name: values for group in groups for name, values in GROUPS[group].compute(inputs).items()}


@pytest.fixture
def resources(fixtures, tmp_path):
    segmented = ["d+ haus klein", "e+ buch"]
    write_arpa(tmp_path / "de.arpa", train_lm(["Das Haus ist klein."], tokenize="13a"))
    write_arpa(tmp_path / "b.arpa", train_lm(segmented))
    write_tables(tmp_path / "b.npz", train_tables(segmented, ["The house is small.", "A book"]))
    return Resources(
        lms=[fixtures / "lm/trigram.arpa"],
        source={"lm": tmp_path / "de.arpa", "tables": fixtures / "ibm/tables.npz"},
        systems={"B": {"lm": tmp_path / "b.arpa", "tables": tmp_path / "b.npz"}},
    )


def test_target_lm_meets_text_prepared_as_in_training(resources):
    columns = compute(inputs_of(resources), "lm", "target-oov")
    logprob = read_arpa(resources.lms["trigram"].path).score(["the house is small ."]).log10[0] * math.log(10)
    assert columns["lm.trigram.logprob"][0] == pytest.approx(logprob)
    assert columns["lm.trigram.log-ppl"][0] == pytest.approx(-logprob / 6)
    assert columns["target-oov.trigram"].tolist() == [0, 0, 1, 0, 0, 0]


def test_each_system_has_its_own_source_and_source_lm(resources):
    columns = compute(inputs_of(resources), "ppl", "oov", "sl")
    assert columns["source.length"].tolist() == [5, 5, 4, 2, 0, 0]
    assert columns["source.oov"].tolist() == [0, 0, 1, 2, 0, 0]
    assert (
        columns["source.log-ppl"][2] == read_arpa(resources.systems["B"].lm.path).score(SOURCES["B"]).log_perplexity[0]
    )


@pytest.mark.parametrize("number", [1, 2])
def test_each_system_has_its_own_tables(resources, number):
    inputs = inputs_of(resources)
    columns, pool = compute(inputs, f"ibm{number}"), inputs.corpus.pool
    for row, text in enumerate(pool.texts):
        system = pool.systems[pool.system[row]]
        tables = read_tables(resources.side_of(system).tables)
        source = tables.source.read([inputs.corpus.source_of(system)[pool.segment[row]]])
        target = tables.target.read([text])
        forward = tables.forward[number].logprob(source, target)
        backward = tables.backward[number].logprob(target, source)
        assert (columns[f"ibm{number}.forward"][row], columns[f"ibm{number}.backward"][row]) == (
            forward[0],
            backward[0],
        )
    per_token = columns[f"ibm{number}.forward-per-token"]
    assert per_token[0] == pytest.approx(columns[f"ibm{number}.forward"][0] / 5)
    assert per_token[1] == per_token.min()


def test_values_are_finite_and_the_same_in_blocks(resources):
    whole = compute(inputs_of(resources), *CLASSIC)
    for path in resources.files():
        if "fixtures" not in path.parts:
            path.unlink()  # a later block uses the models that are already loaded
    lists, sources = ({name: lines[1:] for name, lines in table.items()} for table in (LISTS, SOURCES))
    block = compute(inputs_of(resources, lists, sources), *CLASSIC)
    for name, values in whole.items():
        assert np.isfinite(values).all()
        assert values[3:].tolist() == block[name].tolist()


def test_scheme_is_applied_to_the_raw_source():
    inputs = inputs_of(Resources(systems={"B": {"scheme": "ST"}}), sources={ALL_SYSTEMS: ["نعم، شكرا.", "لا"]})
    assert compute(inputs, "sl")["source.length"].tolist() == [2, 2, 4, 1, 1, 1]


def test_foreign_lm_takes_its_tokenization_from_the_settings(fixtures, write, caplog):
    path = write("foreign.arpa", (fixtures / "lm/trigram.arpa").read_text().partition("\n")[2])
    lists = {"A": ["THE HOUSE IS SMALL."] * 6}
    settings = Resources(lms={"x": {"path": path, "tokenize": "13a", "lowercase": True}})
    assert not compute(inputs_of(settings, lists), "target-oov")["target-oov.x"].any()
    assert not caplog.text
    compute(inputs_of(Resources(lms=[path]), lists), "lm", "target-oov")
    assert caplog.text.count("100% of the words in the candidates are unknown") == 1


def test_groups_say_what_they_lack():
    bare = inputs_of(Resources(), sources={})
    assert all("--" in group.lacks(bare) for group in GROUPS.values() if group.needs)
    partial = inputs_of(Resources(systems={"B": {"tables": "b.npz"}}), sources={"A": ["", ""]})
    assert GROUPS["ibm1"].lacks(partial) == "--source B=FILE and the key 'tables' in --config under [systems.A]"


@pytest.mark.hub
def test_forced_scores_of_a_pretrained_model():
    pytest.importorskip("transformers")
    name, prefix = "google-t5/t5-small", "translate English to German: "
    resources = Resources(forced={"f": {"model": name, "prefix": prefix}})
    english, german = "The house is small.", "Das Haus ist klein."
    columns = compute(inputs_of(resources, {"A": [[german, english, "", german]]}, {ALL_SYSTEMS: [english]}), "forced")
    assert columns["forced.f.logprob"][0] == columns["forced.f.logprob"][3] > -3
    assert columns["forced.f.per-token"].argmax() == 0
    assert np.isfinite(list(columns.values())).all()


def test_forced_scores_of_our_own_models(fixtures):
    pytest.importorskip("torch")
    reverse, copy = fixtures / "nmt/reverse", fixtures / "nmt/copy"
    resources = Resources(forced={"reversing": reverse, "copying": copy})
    columns = compute(inputs_of(resources, {"A": [["A E C", "C E A", ""]]}, {ALL_SYSTEMS: ["a e c"]}), "forced")
    assert (columns["forced.copying.logprob"].argmax(), columns["forced.reversing.per-token"].argmax()) == (0, 1)
    backward = Resources(forced={"b": {"model": reverse, "reverse": True}})
    swapped = compute(inputs_of(backward, {"A": [["c e a", "a e c"]]}, {ALL_SYSTEMS: ["C E A"]}), "forced")
    assert swapped["forced.b.logprob"][1] == pytest.approx(columns["forced.reversing.logprob"][1], abs=1e-4)


def test_missing_translation_model(tmp_path):
    pytest.importorskip("torch")
    with pytest.raises(InputError, match="does not exist"):
        compute(inputs_of(Resources(forced=[tmp_path / "absent"])), "forced")
