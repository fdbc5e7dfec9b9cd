from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import sentence_chrf

from features.groups import GROUPS
from features.groups.consensus import chrf_agreement
from nbest.errors import InputError
from nbest.pool.pool import Pool, SystemList

LONG = "the committee will meet again on the first working day of next month"


def compute(group, inputs):
    return {name: values.tolist() for name, values in GROUPS[group].compute(inputs).items()}


@given(st.lists(st.lists(st.text("ab é", max_size=14), min_size=1, max_size=4), min_size=1, max_size=3))
def test_consensus_is_sacrebleus_mean_sentence_chrf(lists):
    pool = Pool.merge({f"s{number}": SystemList.of([texts, ["b a"]]) for number, texts in enumerate(lists)})
    texts = [text for part in lists for text in part]
    expected = [
        [np.mean([sentence_chrf(text, [other]).score for other in listed]) for listed in lists] for text in texts
    ]
    agreement = chrf_agreement(pool)
    np.testing.assert_allclose(agreement[: len(texts)], expected, atol=1e-9)
    np.testing.assert_allclose(agreement[len(texts) :], 100)


def test_surface_features(feature_inputs):
    inputs = feature_inputs({"A": [["a b, c", ""]], "B": ["a b"]})
    assert compute("length", inputs) == {"length.tokens": [4, 0, 2], "length.deviation": [1, 3, 1]}
    assert compute("rank", inputs) == {"rank.log": [0, np.log(2), 0], "rank.first": [1, 0, 1]}
    assert compute("system", inputs) == {"system[A]": [1, 1, 0], "system[B]": [0, 0, 1]}


def test_a_column_belongs_to_its_system_unless_shared(feature_inputs, write):
    a = write("A.nbest", ["0 ||| x y z ||| F0= -4 ||| -4", "0 |||  ||| F0= -6 ||| -6"])
    b = write("B.nbest", ["0 ||| x ||| F0= -10 ||| -10"])
    inputs = replace(feature_inputs([a, b]), file_columns=[("A", "F0"), ("B", "F0")])
    assert compute("given", inputs) == {"A:F0": [-4, -6, 0], "B:F0": [0, 0, -10]}
    shared = replace(inputs, share=["F0"])
    assert compute("given", shared) == {"*:F0": [-4, -6, -10]}
    assert compute("derived", shared) == {"*:F0/token": [-1, -6, -5], "*:F0/relative": [0, -2, 0]}


@pytest.mark.parametrize(
    ("broken", "flag"), [("", "guard.empty"), ("the committee", "guard.truncated"), (LONG * 3, "guard.runaway")]
)
def test_guards_flag_only_the_odd_one_out(feature_inputs, broken, flag):
    flags = compute("guards", feature_inputs({"A": [LONG], "B": [broken], "C": [LONG + " too"]}))
    assert {name: values for name, values in flags.items() if any(values)} == {flag: [0, 1, 0]}


@pytest.mark.parametrize("texts", [(LONG, LONG * 3), ("", "", "stray words " * 9), ("Yes.", "Yes.", "Yes, I do.")])
def test_guards_need_a_majority(feature_inputs, texts):
    flags = compute("guards", feature_inputs({f"s{number}": [text] for number, text in enumerate(texts)}))
    assert not np.any(list(flags.values()))


def test_a_copy_is_flagged_only_where_most_systems_translate(feature_inputs):
    systems = {"A": ["guten Tag", "Berlin"], "B": ["good day", "Berlin"], "C": ["hello", "Berlin!"]}
    inputs = feature_inputs(systems, sources={"": ["guten Tag", "Berlin"]})
    assert compute("copy-guard", inputs) == {"guard.copied": [1, 0, 0, 0, 0, 0]}


def test_document_agreement_favours_the_documents_own_term(feature_inputs):
    systems = {"A": ["lorry", "lorry", "truck", "truck"], "B": ["truck", "lorry", "truck", "truck"]}
    values = compute("document", feature_inputs(systems, docs=["1", "1", "2", "2"]))["document.agreement"]
    assert values[:2] == [0.25, 0]


def test_a_custom_feature_sees_each_candidates_source(feature_inputs):
    inputs = feature_inputs({"A": ["a", "bb"], "B": ["ccc", ""]}, sources={"": ["x", "yy"]})
    custom = {"gap": lambda texts, sources: [len(t) - len(s) for t, s in zip(texts, sources, strict=True)]}
    assert compute("custom", replace(inputs, custom=custom)) == {"custom[gap]": [0, 2, 0, -2]}
    with pytest.raises(InputError, match="'short' returned 1 finite numbers for 4"):
        compute("custom", replace(inputs, custom={"short": lambda texts, sources: [1]}))
    with pytest.raises(InputError, match="'words' returned 0 finite numbers for 4"):
        compute("custom", replace(inputs, custom={"words": lambda texts, sources: texts}))


@pytest.mark.parametrize("group", ["consensus", "length", "guards"])
def test_failed_systems_are_no_pseudo_references(feature_inputs, group):
    sound = {"A": ["the ferry leaves the harbour at six"], "B": ["the boat leaves the port at six sharp"]}
    inputs = feature_inputs({**sound, "C": ["x"], "D": ["x"], "E": ["x"]})
    pool = replace(inputs.corpus.pool, succeeded=np.arange(5) < 2)
    columns = GROUPS[group].compute(replace(inputs, corpus=replace(inputs.corpus, pool=pool)))
    for name, values in GROUPS[group].compute(feature_inputs(sound)).items():
        assert columns[name][:2] == pytest.approx(values), name
