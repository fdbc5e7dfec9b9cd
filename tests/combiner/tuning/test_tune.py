import gc
import random
from dataclasses import replace

import numpy as np
import pytest
from sacrebleu import corpus_bleu

import combiner
from combiner.tuning.folds import Folds
from features.metrics import make_metric
from nbest.loading import Inputs, load_corpus
from nbest.pool.pool import SystemList

RATES = {"A": 0.2, "B": 0.15, "C": 0.25, "D": 0.3}


def bleu(texts, references, **settings):
    return corpus_bleu(texts, references, **settings).score


@pytest.fixture(scope="module")
def tuned(make_task):
    dev = make_task(RATES)
    return combiner.tune(dev.systems, dev.references, docs=dev.docs)


def test_the_combination_gains_what_cross_validation_promised(tuned, make_task):
    test = make_task(RATES, segments=400, seed=1)
    texts = combiner.combine(test.systems, tuned.model, docs=test.docs).texts
    gain = bleu(texts, test.references) - bleu(test.systems["B"], test.references)
    assert tuned.model.best_system == "B"
    assert gain > 5
    assert abs(gain - tuned.validation.gain.value) < 1.5 * tuned.validation.gain.margin


def test_the_model_does_not_depend_on_jobs_or_the_order_of_systems(tuned, make_task):
    dev = make_task(RATES)
    other = combiner.tune(dict(reversed(dev.systems.items())), dev.references, docs=dev.docs, jobs=1)
    assert other.model.model_dump_json() == tuned.model.model_dump_json()
    assert str(other) == str(tuned)


def test_no_gain_is_promised_where_references_favour_no_system(make_task):
    gains = []
    for seed in range(4):
        task, rng = make_task(dict.fromkeys("ABCD", 1.0), seed=seed), random.Random(seed)
        references = [[rng.choice(texts) for texts in zip(*task.systems.values(), strict=True)]]
        gains.append(combiner.tune(task.systems, references, docs=task.docs).validation.gain)
    assert abs(np.mean([gain.value for gain in gains])) < np.mean([gain.margin for gain in gains]) / 2


def test_a_dominant_system_is_left_alone(make_task):
    task = make_task({"good": 0.01, "bad": 0.7, "worse": 0.8})
    tuning = combiner.tune(task.systems, task.references)
    assert tuning.model.settings.method == "best-system"
    assert "not worth it" in str(tuning)
    assert combiner.combine(task.systems, tuning.model).texts == task.systems["good"]


def test_a_useless_system_is_shown_to_add_nothing(make_task):
    task = make_task({"A": 0.2, "B": 0.2, "C": 0.2, "noise": 1.0}, segments=200)
    adds = combiner.tune(task.systems, task.references).validation.systems
    assert abs(adds["noise"].value) < 1
    assert all(adds[name].value > 2 for name in "ABC")


def scored_lists(task, seed, offset):
    """Lists whose column `quality` knows the share of right words, on a different scale for each system."""
    rng, systems = np.random.default_rng(seed), {}
    for number, (name, lists) in enumerate(task.systems.items()):
        right = [
            np.mean(np.equal(text.split(), reference.split()))
            for texts, reference in zip(lists, task.references[0], strict=True)
            for text in texts
        ]
        columns = {"quality": np.array(right) * 10**number - offset * number, "noise": rng.normal(size=len(right))}
        systems[name] = replace(SystemList.of(lists), columns=columns)
    return systems


@pytest.mark.parametrize("optimizer", ["mert", "mira", "pro", "xbleu", "auto"])
def test_combine_reproduces_the_dev_score_of_the_files_own_columns(make_task, optimizer):
    task = make_task({"A": 0.3, "B": 0.3}, segments=60, depth=5)
    systems = scored_lists(task, 0, offset=500)
    tuning = combiner.tune(systems, task.references, features="given,system", optimizer=optimizer)
    score = bleu(combiner.combine(systems, tuning.model).texts, task.references)
    assert score == pytest.approx(tuning.dev_score)
    assert score > max(tuning.system_scores.values()) + 15


@pytest.mark.parametrize("metric", ["chrf", "ter"])
def test_other_metrics_improve_too(make_task, metric):
    dev, test = (make_task(RATES, segments=60, seed=seed) for seed in (0, 1))
    model = combiner.tune(dev.systems, dev.references, metric=metric).model
    texts, scorer = combiner.combine(test.systems, model).texts, make_metric(metric)
    corpus = load_corpus(Inputs.of({"best": test.systems["B"], "ours": texts}, references=test.references))
    best, ours = scorer.score(scorer.corpus_statistics(corpus)[corpus.pool.firsts].sum(axis=0))
    assert scorer.sign * (ours - best) > 2


def test_imported_scores_need_no_reference(make_task):
    task = make_task(RATES, segments=60)
    scores = {name: [len(text) / 100 for text in texts] for name, texts in task.systems.items()}
    custom = {"letters": lambda texts, _: [len(text) for text in texts]}
    model = combiner.tune(task.systems, metric="scores", metric_scores=scores, custom=custom, features="system").model
    texts = combiner.combine(task.systems, model, custom=custom).texts
    assert list(map(len, texts)) == [max(map(len, own)) for own in zip(*task.systems.values(), strict=True)]
    with pytest.raises(combiner.InputError, match=r"custom=\{'letters'"):
        combiner.combine(task.systems, model)
    with pytest.raises(combiner.InputError, match="is missing"):
        combiner.tune(task.systems, metric="scores", metric_scores={"A": [float("nan")] * 60})


def test_bad_arguments_from_python_are_input_errors(make_task):
    task = make_task({"A": 0.3}, segments=10, depth=2)
    systems = scored_lists(task, 0, 0)
    with pytest.raises(combiner.InputError, match="seed is -1"):
        combiner.tune(systems, task.references, seed=-1)
    with pytest.raises(combiner.InputError, match="quality is not finite"):
        combiner.combine(systems, weights={"quality": float("nan")})


def test_an_empty_line_never_wins_against_text(tuned):
    hard = {"A": [""], "B": ["qa qb qc qd qe qf"], "C": ["qg qh qi qj qk"], "D": ["ql qm qn qo qp"]}
    assert combiner.combine(hard, tuned.model, docs=["d"]).texts != [""]


def test_candidates_with_nan_lose_in_tuning_too(make_task):
    task = make_task({"A": 0.3}, segments=30, depth=4)
    lists = scored_lists(task, 0, 0)["A"]
    lists.columns["noise"][np.argsort(-lists.columns["quality"])[:25]] = np.nan
    tuning = combiner.tune({"A": lists}, task.references, features="given", optimizer="mert")
    assert bleu(combiner.combine({"A": lists}, tuning.model).texts, task.references) == pytest.approx(tuning.dev_score)


@pytest.mark.parametrize("segments", [1, 4, 5, 7])
@pytest.mark.parametrize("texts", [("", ""), ("a", "b"), ("a b c d e", "a b c d f")])
def test_tiny_and_empty_dev_sets_give_a_model(segments, texts):
    systems = {name: [text] * segments for name, text in zip("AB", texts, strict=True)}
    tuning = combiner.tune(systems, [["a b c d g"] * segments], docs=["d"] * segments, fuse=segments >= 5)
    assert "nan" not in str(tuning)
    assert set(combiner.combine(systems, tuning.model, docs=["d"] * segments).texts) <= set(texts)


@pytest.mark.parametrize(("documents", "by_document"), [(12, True), (9, False)])
def test_folds_keep_documents_whole_or_else_blocks(documents, by_document):
    docs = [str(n % documents) for n in range(100)]
    folds = Folds.of(load_corpus(Inputs.of({"A": ["a"] * 100}, docs=docs)), seed=3)
    units = docs if by_document else [n // 4 for n in range(100)]
    assert folds.by_document == by_document
    assert len(set(zip(units, folds.fold, strict=True))) == len(set(units))
    assert set(folds.fold) == set(range(5))


@pytest.mark.parametrize(
    ("name", "target"), [("joshua-en-zh", 18.35), ("moses-europarl", 9.85), ("portage-fr-en", 19.9)]
)
def test_mert_reaches_moses_on_real_lists(data, name, target):
    folder = data / "nbest" / name
    settings = {"features": "given", "optimizer": "mert", "tokenize": "none"}
    tuning = combiner.tune([folder / "nbest.gz"], [folder / "ref.txt"], **settings)
    texts = combiner.combine([folder / "nbest.gz"], tuning.model).texts
    references = [(folder / "ref.txt").read_text().split("\n")[:-1]]
    assert bleu(texts, references, tokenize="none", force=True) == pytest.approx(tuning.dev_score)
    assert tuning.dev_score >= target


def test_iterators_and_arrays_are_read_like_lists(tmp_path, write):
    write("systems/A.txt", ["a@@ b c d e"] * 6)
    files, references = (tmp_path / "systems").iterdir, [np.array(["ab c d e"] * 6)]
    tuning = combiner.tune(files(), references, postprocess=iter(["bpe"]))
    assert combiner.combine(files(), tuning.model).texts == ["ab c d e"] * 6
    assert combiner.compare(files(), references, model=tuning.model).result("A").score == pytest.approx(100)
    with pytest.raises(combiner.InputError, match="found a Tuning"):
        combiner.combine(files(), tuning)


def test_no_cycle_keeps_a_blocks_arrays_alive(make_task):
    task = make_task(RATES, segments=30, depth=2)
    settings = {"docs": task.docs, "features": "auto,char-posterior", "optimizer": "xbleu", "fuse": True}
    model = combiner.tune(task.systems, task.references, **settings).model
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        combiner.combine(task.systems, model, docs=task.docs)
        gc.collect()
        assert not {type(found).__name__ for found in gc.garbage} & {"Corpus", "Pool", "Items", "Tokens", "Rescored"}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
