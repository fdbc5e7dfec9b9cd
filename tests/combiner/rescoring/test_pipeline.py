"""Requests one at a time, systems that fail, and rules that a winner must obey."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import combiner

SAVE = {"": ["Save the file"]}
DELETE = {"": ["Delete <b>{count}</b> files from %s?"]}
INTACT, BROKEN = "Aus %s <b>{count}</b> Dateien entfernen?", "<b>{Anzahl}</b> Dateien aus % s löschen?"
RATES = {"A": 0.2, "B": 0.25, "C": 0.3}


@pytest.fixture(scope="module")
def tuned(make_task):
    dev = make_task(RATES, segments=60)
    return combiner.tune(dev.systems, dev.references, fuse=True).model


@pytest.fixture(params=["tuned", "untuned"])
def model(request, tuned):
    return tuned if request.param == "tuned" else None


def one(a, b, c):
    return {"A": [a], "B": [b], "C": [c]}


def test_requests_from_several_threads_give_the_results_of_one_batch(model, make_task):
    systems = make_task(RATES, segments=40, seed=5).systems
    whole, shared = combiner.combine(systems, model, nbest=2), combiner.Combiner(model)
    with ThreadPoolExecutor(4) as threads:
        each = list(threads.map(lambda n: shared.combine(one(*(systems[s][n] for s in "ABC")), nbest=2), range(40)))
    assert [result.texts[0] for result in each] == whole.texts == [ranked[0]["text"] for ranked in whole.nbest]
    assert [result.explanations[0] | {"id": n} for n, result in enumerate(each)] == whole.explanations
    assert [result.nbest[0] for result in each] == whole.nbest


def test_a_call_adds_to_the_set_up(tuned):
    shared = combiner.Combiner(tuned, keep="markup", allow_missing=True)
    assert shared.combine({"A": [BROKEN], "C": [INTACT]}, sources=DELETE).texts == [INTACT]
    assert shared.combine({"B": ["ba@@ ce"]}, sources=SAVE, postprocess="bpe").texts == ["bace"]


def test_a_calls_function_does_not_drop_one_of_the_same_name():
    shared = combiner.Combiner(keep=lambda source, text: "x" not in text)
    found = shared.combine({"A": [["x", "y", "z"]]}, sources=SAVE, keep=lambda source, text: "y" not in text)
    assert found.texts == ["z"]


def test_a_calls_lowercase_keeps_the_tokenizer_of_the_set_up():
    samples = {"A": [["完全不同的句子", "今天天气很好", "今天天气很好啊", "今天天气真好"]]}
    shared = combiner.Combiner(mbr="bleu", tokenize="zh")
    assert shared.combine(samples, lowercase=True).texts == shared.combine(samples).texts == ["今天天气很好"]
    assert shared.combine(samples, tokenize="13a").texts == ["完全不同的句子"]


@pytest.mark.parametrize("failed", ["", " \u3000", None, "Save the file", "save the  file "])
def test_the_only_translation_beats_two_failures(model, failed, caplog):
    result = combiner.combine(one(failed, failed, "Datei speichern"), model, sources=SAVE, allow_missing=True)
    assert result.texts == ["Datei speichern"]
    assert list(result.explanations[0]["barred"].values()) == [["A", "B"]]
    assert f"A {'copies the source' if failed and failed.strip() else 'is blank or absent'} in 1 of 1" in caplog.text


def test_blanks_lose_without_a_source_too(model):
    assert combiner.combine(one("", "", "Datei speichern"), model).texts == ["Datei speichern"]


@pytest.mark.parametrize(
    ("source", "odd"),
    [("", "Thank you."), ("New York Times", "Neue Yorker Zeiten"), ("OK", "Gut"), ("@ann www.a.example", "an Anne")],
)
def test_a_source_that_needs_no_translating_may_stand(tuned, source, odd):
    assert combiner.combine(one(source, source, odd), tuned, sources={"": [source]}).texts == [source]


def test_a_copy_casts_no_vote_for_a_half_translated_text():
    source = "please save the open file now"
    systems = {"A": [source], "B": [source], "C": ["bitte save the open file jetzt"]}
    systems |= {"D": ["bitte die offene Datei jetzt sichern"], "E": ["bitte die offene Datei jetzt speichern"]}
    assert combiner.combine(systems, sources={"": [source]}).texts[0].startswith("bitte die offene")


def test_an_absent_system_is_a_blank_one_and_is_named(tuned, make_task, caplog):
    systems = make_task(RATES, segments=30, seed=6).systems
    del systems["A"]
    with pytest.raises(combiner.InputError, match="the model needs A"):
        combiner.combine(systems, tuned)
    texts = combiner.combine(systems, tuned, allow_missing=True).texts
    assert "A is blank or absent in 30 of 30 segments" in caplog.text
    assert all(texts)
    assert texts == combiner.combine(systems | {"A": [""] * 30}, tuned).texts


def test_a_system_with_columns_may_be_absent(fixtures, cli):
    folder = fixtures / "model"
    arguments = [folder / "B.nbest", folder / "C.txt", "--model", folder / "model.json", "--allow-missing"]
    arguments += ["--source", folder / "source.txt", "--docs", folder / "docs.txt"]
    outcome = cli("combine", *arguments, *(f"--scores=qe:{name}={folder / name}.qe" for name in "BC"))
    assert outcome.status == 0, outcome.err
    assert [bool(line) for line in outcome.out.splitlines()] == [True] * 12


def test_an_intact_candidate_wins_and_the_explanation_names_the_rule(model):
    systems = one(BROKEN, BROKEN, INTACT)
    assert combiner.combine(systems, model, sources=DELETE).texts == [BROKEN]
    result = combiner.combine(systems, model, sources=DELETE, keep=["markup", "numbers"])
    assert result.texts == [INTACT]
    assert result.explanations[0]["barred"] == {"keep.markup": ["A", "B"]}
    assert next(iter(result.explanations[0]["reasons"])) == "keep.markup"


def test_where_nothing_passes_the_usual_winner_stands_and_is_counted(model, caplog):
    systems = one(BROKEN, BROKEN, "Dateien löschen?")
    assert combiner.combine(systems, model, sources=DELETE, keep="markup").texts == [BROKEN]
    assert "breaks the rule keep.markup in 1 of 1 segment" in caplog.text


def test_places_in_the_wrong_order_beat_a_lost_place_and_lose_to_the_right_order():
    lost, swapped, right = "%s hat Dateien", "%d Dateien hat %s", "%s besitzt %d Stück"
    for third in (swapped, right):
        texts = combiner.combine(
            one(lost, lost, third) | {"D": [swapped]}, sources={"": ["%s has %d"]}, keep="markup"
        ).texts
        assert texts == [third]


def test_a_copy_does_not_win_by_keeping_everything():
    assert combiner.combine(one(BROKEN, DELETE[""][0], ""), sources=DELETE, keep="markup").texts == [BROKEN]


def test_fusion_obeys_a_rule_of_the_users(tuned, make_task):
    systems = make_task(RATES, segments=40, seed=5).systems
    offered = {text for texts in systems.values() for text in texts}
    assert not offered.issuperset(combiner.combine(systems, tuned).texts)
    result = combiner.combine(systems, tuned, sources={"": ["x"] * 40}, keep=lambda source, text: text in offered)
    assert offered.issuperset(result.texts)


def test_a_reranked_list_keeps_the_rules_order_when_it_is_read_again(cli, write):
    files = [write(f"{name}.txt", texts) for name, texts in one(BROKEN, BROKEN, INTACT).items()]
    ranked = cli("combine", *files, "--source", write("src", DELETE[""]), "--keep", "markup", "--nbest", 2)
    assert cli("combine", write("list", ranked.out)).out == INTACT + "\n"


@pytest.mark.parametrize(("flags", "hint"), [(["--keep", "numbers"], "--source"), (["--per-document"], "--docs")])
def test_a_rule_names_the_input_that_it_needs(cli, write, flags, hint):
    outcome = cli("combine", write("A", ["a"]), write("B", ["b"]), *flags)
    assert (outcome.status, f"Give {hint}" in outcome.err) == (2, True)


def test_each_document_comes_from_the_system_with_the_best_sum(cli, write):
    scores = {"A": [9, 0, 0, 1, 1], "B": [0, 3, 3, 2, 0.5]}
    files = [write(name, [f"{name} {n}" for n in range(5)]) for name in scores]
    flags = [f"--scores=q:{name}={write(f'{name}.q', own)}" for name, own in scores.items()]
    flags += ["--weights", write("w", ["score[q]= 1"]), "--docs", write("docs", list("xxxyy")), "--per-document"]
    outcome = cli("combine", *files, *flags, "--explain", why := write("why", ""))
    assert outcome.out.splitlines() == ["A 0", "A 1", "A 2", "B 3", "B 4"]
    assert "per-document" in json.loads(why.read_text().splitlines()[1])["reasons"]


def test_a_document_takes_from_another_system_only_where_its_own_failed():
    systems = {"A": ["a b", "", "e f"], "B": ["", "c d", ""]}
    result = combiner.combine(systems, docs=["x"] * 3, per_document=True)
    assert result.texts == ["a b", "c d", "e f"]


def test_a_model_sees_a_line_break_after_a_hyphen_as_the_blank_that_it_was_tuned_with(tuned):
    model, texts = tuned.model_copy(update={"fusion": None}), ["ba ce-\ndi fo", "ba ce di", "ba fo"]
    broken, joined = (combiner.combine(one(*own), model) for own in (texts, [t.replace("\n", " ") for t in texts]))
    assert broken.explanations[0]["score"] == joined.explanations[0]["score"]
