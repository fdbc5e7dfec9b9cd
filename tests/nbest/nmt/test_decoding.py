import math

import numpy as np
import pytest
import torch

from nbest.compute.arrays import group_of
from nbest.errors import InputError
from nbest.nmt.decoding import model_columns, translate
from nbest.nmt.loading import load_model
from nbest.nmt.scoring import force_pieces, score_pairs
from nbest.nmt.settings import SearchSettings
from nbest.nmt.vocabulary import END, Vocabulary
from nbest.pool.pool import TOTAL

LINES = ["a b c d e", "", "f", " \t", "c a"]
FOUR = SearchSettings(nbest=4)


def test_lists_are_distinct_sorted_and_in_input_order(random_model):
    model = random_model()
    lists = translate([model], LINES, FOUR)
    texts = list(lists.texts)
    for line, start, stop in zip(LINES, lists.offsets[:-1], lists.offsets[1:], strict=True):
        assert texts[start:stop] == (list(translate([model], [line], FOUR).texts) if line.strip() else [""])
        assert len(set(texts[start:stop])) == stop - start <= 4
        assert (np.diff(lists.columns[TOTAL][start:stop]) <= 0).all()
    assert list(translate([model], LINES).texts) == [texts[row] for row in lists.offsets[:-1]]


def test_each_models_column_is_its_forced_score(random_model):
    models = [random_model(0), random_model(1, attention="none")]
    lists = translate(models, LINES, FOUR, weights=[3, 1])
    sources, columns = [LINES[line] for line in group_of(lists.offsets)], lists.columns
    for model, name in zip(models, ["logprobm0", "logprobm1"], strict=True):
        scores, lengths = score_pairs(model, sources, list(lists.texts))
        assert columns[name] == pytest.approx(scores, abs=1e-4)
        assert columns["length"].tolist() == lengths.tolist()
    assert columns["logprob"] == pytest.approx(0.75 * columns["logprobm0"] + 0.25 * columns["logprobm1"])
    assert columns["pertoken"] == pytest.approx(columns["logprob"] / columns["length"])


def test_one_model_with_weight_one_equals_plain_decoding(random_model):
    plain = translate([random_model(1)], LINES, FOUR)
    joint = translate([random_model(0), random_model(1)], LINES, FOUR, weights=[0, 1])
    assert list(joint.texts) == list(plain.texts)
    for name, values in plain.columns.items():
        assert joint.columns[name].tolist() == values.tolist()


def test_models_read_their_own_scheme_unless_one_is_privileged(random_model, monkeypatch):
    schemes = {"same": lambda line: line, "backwards": lambda line: line[::-1]}
    monkeypatch.setattr("nbest.arabic.preprocess_lines", lambda lines, name: [schemes[name](line) for line in lines])
    models = [random_model(0, scheme="same"), random_model(1, scheme="backwards")]
    for privileged, read in [(None, ["a b c", "c b a"]), ("same", ["a b c"] * 2), ("backwards", ["c b a"] * 2)]:
        lists = translate(models, ["a b c"], privileged=privileged)
        for seed, source in enumerate(read):
            expected, _ = score_pairs(random_model(seed), [source], list(lists.texts))
            assert lists.columns[f"logprobm{seed}"] == pytest.approx(expected, abs=1e-4)


def test_distortion_and_coverage_by_hand(random_model, monkeypatch):
    model = random_model()
    attention = torch.tensor([[[0.1, 0.1, 0.8, 0], [0.9, 0.1, 0, 0], [0.1, 0.2, 0.7, 0], [0, 1, 0, 0]]] * 2)
    monkeypatch.setattr(model, "force", lambda *_: (torch.full((2, 4), -1.0), attention))
    forced = force_pieces(model, [[5, 5, END]], np.zeros(2, int), [[5, 5, END], [5, 5, 5, END]])
    assert forced.log_probability.tolist() == [-3, -4]
    assert forced.distortion.tolist() == [-(2 + 3 + 1), -(2 + 3 + 1 + 2)]
    assert forced.coverage == pytest.approx([math.log(0.4), 0], abs=1e-6)


def test_an_over_long_line_is_cut_with_a_warning(random_model, caplog):
    lists = translate([random_model()], ["a " * 11, "a " * 50])
    assert lists.texts[0] == lists.texts[1]
    assert "first 12 subword tokens of line(s) 2 are translated." in caplog.text


def test_running_out_of_memory_halves_the_batch(random_model, monkeypatch, caplog):
    model, lines = random_model(), ["a b", "c", "d e f", "b b", "e"]
    expected, begin, most = list(translate([model], lines).texts), model.begin, 2

    def cramped(sources):
        if len(sources) > most:
            raise torch.cuda.OutOfMemoryError
        return begin(sources)

    monkeypatch.setattr(model, "begin", cramped)
    assert list(translate([model], lines).texts) == expected
    assert "smaller batches" in caplog.text
    most = 0
    with pytest.raises(InputError, match="single sentence"):
        translate([model], lines)


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, math.nan]])
def test_bad_weights_are_refused(random_model, weights):
    with pytest.raises(InputError, match="mixing weights"):
        translate([random_model(0), random_model(1)], LINES, weights=weights)


def test_different_target_vocabularies_cannot_share_a_beam(random_model):
    with pytest.raises(InputError, match="--target-vocab"):
        translate([random_model(0), random_model(1, target=Vocabulary.learn(["x y"], 8))], LINES)


def test_columns_are_numbered_when_names_collide(random_model):
    assert model_columns([random_model(3), random_model(3)]) == ["logprob1", "logprob2"]


@pytest.mark.hub
def test_t5_translates_and_scores_as_transformers_does():
    pytest.importorskip("transformers")
    model = load_model("google-t5/t5-small", "cpu", prefix="translate English to German: ")
    lines = ["The house is small, but the garden is big.", "Thank you."]
    lists = translate([model], lines, SearchSettings(beam=2, nbest=2, length_penalty=0))
    assert lists.texts[0] == "Das Haus ist klein, aber der Garten ist groß."
    assert lists.columns[TOTAL] == pytest.approx(lists.columns["logprob"], abs=1e-4)
    batch = model.tokenizer(model.prefix + lines[1], text_target=lists.texts[2], return_tensors="pt")
    assert lists.columns["pertoken"][2] == pytest.approx(-model.network(**batch).loss.item(), abs=1e-4)
