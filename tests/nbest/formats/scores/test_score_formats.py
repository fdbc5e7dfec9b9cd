import json
import random

import numpy as np
import pytest

import combiner
from features.metrics import MetricOptions
from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, iter_corpus, load_corpus

TEXTS = {"A": ["one a", "two a", "three a"], "B": ["one b", "two b", "three b"], "C": ["x", "y", "z"]}
SCORES = {"A": [0.5, 0.25, 1], "B": [0.75, 0.125, 2], "C": [7, 7, 7]}
EXPECTED = [0.5, 0.75, 0.25, 0.125, 1, 2]
ALL = [(name, index, TEXTS[name][index], SCORES[name][index]) for index in range(3) for name in "CBA"]


def lines(records):
    return [json.dumps(record) for record in records]


@pytest.fixture
def load(write, tmp_path, monkeypatch):
    """The pool's `qe` for the files out/A.txt and out/B.txt."""
    monkeypatch.chdir(tmp_path)
    for name in "AB":
        write(f"out/{name}.txt", TEXTS[name])

    def scores(location, systems=("out/A.txt", "out/B.txt"), lower=(), **options):
        inputs = Inputs.of(systems, scores={"qe": location}, lower_is_better=lower)
        return load_corpus(inputs, ReadOptions.of(**options)).pool.scores["qe"].tolist()

    return scores


TOGETHER = {
    "comet.log": [
        "Predicting",
        *(f"./out/{n}.txt\tSegment {i}\tscore: {s:.4f}" for n, i, _, s in ALL),
        "./out/A.txt\tscore: 0.5",
        "Predictions saved in: out.json.",
    ],
    "comet.json": json.dumps(
        {f"/gone/{n}.txt": [{"src": "s", "mt": t, "COMET": s} for m, _, t, s in ALL if m == n] for n in "CBA"}, indent=4
    ),
    "en-de.mqm.seg.score": [f"{n}\t{s}" for n, _, _, s in sorted(ALL)],
    "spaces": [f"{n}  {s}" for n, _, _, s in sorted(ALL)],
    "mqm.avg_seg_scores.tsv": ["system mqm_avg_score seg_id", *(f"{n}\t{s} {i + 1}" for n, i, _, s in ALL[::-1])],
    "long.csv": ["Ratings;;", "System;ID;Score", *(f"{n};{i};{str(s).replace('.', ',')}" for n, i, _, s in ALL[::-1])],
    "from one.tsv": ["seg_id\tsystem\tlength\tQE", *(f"{i + 1}\t{n}\t9\t{s}" for n, i, _, s in ALL[::-1])],
    "wide.csv": ["B,A,C", *(",".join(str(SCORES[n][i]) for n in "BAC") for i in range(3))],
    "long.jsonl": lines({"id": i, "system": n, "hypothesis": t, "score": s} for n, i, t, s in ALL[::-1]),
}
APART = {
    "numbers": lambda i, t, s: s,
    "marian-scorer": lambda i, t, s: f"{s} ||| WordScores= -0.4 -0.2",
    "ctranslate2": lambda i, t, s: f"{s} ||| ▁{t.replace(' ', ' ▁')} </s> ||| -0.1 -0.2",
    "records": lambda i, t, s: json.dumps({"id": f"seg-{i}", "mt": f" {t}", "score": s}),
}


@pytest.mark.parametrize("name", TOGETHER)
def test_a_file_with_several_systems(load, write, caplog, name):
    assert load(write(name, TOGETHER[name])) == EXPECTED
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize("name", APART)
def test_a_folder_with_a_file_for_each_system(load, write, caplog, name):
    for system in "ABC":
        write(f"scores/qe/{system}.txt.qe", [APART[name](i, t, s) for n, i, t, s in ALL if n == system])
    write("scores/qe/A.1.txt", ["0"])
    assert load("scores") == load("scores/qe") == EXPECTED
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize("lower", [(), "qe"])
def test_metricx_is_negated_once(load, write, lower):
    for system in "AB":
        rows = [{"source": "s", "hypothesis": t, "reference": "", "prediction": s} for n, _, t, s in ALL if n == system]
        write(f"mx/{system}.jsonl", lines(rows))
    assert load("mx", lower=lower) == [-score for score in EXPECTED]
    oracle = combiner.find_oracle(["out/A.txt", "out/B.txt"], metric="MetricX=mx")
    assert (oracle.texts, oracle.score) == (["one a", "two b", "three a"], pytest.approx(1.625 / 3))
    assert "Lower is better" in str(oracle)


def test_a_path_as_typed_finds_a_named_system(load, write):
    assert load(write("log", TOGETHER["comet.log"]), ["x=out/A.txt", "y=out/B.txt"]) == EXPECTED


def test_wmt25s_documents_get_the_mean_of_their_lists(load, write):
    documents = [("en-is_IS", "b"), ("en-is_IS", "a"), ("cs-de_DE", "a")]
    write("S.jsonl", lines({"doc_id": f"{p}_#_news_#_{d}", "hypothesis": f"{d}\n\n{d}"} for p, d in documents))
    scores = [
        {"language_pair": p, "domain": "news", "document_id": d, "metric_scores": {"Kiwi-XL": [i, 5, None], "X": [0]}}
        for i, (p, d) in enumerate(documents)
    ]
    write("automatic_scores/S.jsonl", lines(scores[::-1]))
    assert load("automatic_scores", ["S.jsonl"], where=["doc_id=en-is*"], field=["score=Kiwi-XL"]) == [2.5, 3]
    with pytest.raises(InputError, match="--field score=KEY: Kiwi-XL, X"):
        load("automatic_scores", ["S.jsonl"])


def test_wmt25s_speech_documents_are_matched_and_other_rows_are_counted(load, write, told):
    write("S.jsonl", lines({"doc_id": f"en-is_IS_#_speech_#_vid_{d}", "hypothesis": d} for d in ("-9d", "x")))
    scores = [
        {"language_pair": "en-is_IS", "domain": "speech", "document_id": d, "metric_scores": {"qe": [i]}}
        for i, d in enumerate(["vid_x", "y", "-9d", "z"])
    ]
    assert load(write("scores.jsonl", lines(scores)), ["S.jsonl"]) == [2, 0]
    assert "line 2: id en-is_IS_#_speech_#_y is in no other input" in told() and "2 rows" in told()


def test_ids_align_scores_with_lists_of_candidates(load, write):
    write("S.jsonl", lines([{"id": "p", "candidates": ["a", "b"]}, {"id": "q", "candidates": ["c"]}]))
    scores = write("s.jsonl", lines([{"id": "q", "out": {"v": 3}}, {"id": "p", "out": {"v": [1, 2]}}]))
    assert load(scores, ["S.jsonl"], field=["score=out.v"]) == [1, 2, 3]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a", ["1", "None", "NA"]),
        ("a", ["1", "nan", ""]),
        ("a", ["A\t1", "A\tNone", "A\t"]),
        ("a", ["system mqm_avg_score seg_id", "A\t1 1", "A\tNone 2"]),
        ("a.csv", ["id,score", "1,", "0,1"]),
        ("a", lines([{"score": 1}, {"score": None}, {"note": "failed"}])),
        (None, [1, None, ""]),
    ],
)
def test_missing_scores(load, write, told, name, content):
    np.testing.assert_equal(load(write(name, content) if name else content, ["out/A.txt"]), [1, np.nan, np.nan])
    assert "qe is missing for 2 candidates" in told()


def test_a_file_goes_to_the_system_with_the_longer_name(load, write):
    write("qe/hyp.v2.txt", ["1"])
    np.testing.assert_equal(load("qe", {"hyp": ["a"], "hyp.v2": ["b"]}), [np.nan, 1])


def test_a_system_that_a_file_lacks_is_missing(load, write, told):
    assert np.isnan(load(write("a", ["A 1", "A 2", "A 3"]))).tolist() == [False, True] * 3
    assert "given for A, but not for B" in told()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", lines({"hypothesis": t, "prediction": 1} for t in TEXTS["B"]), "line 1: scores the text 'one b'"),
        ("a", ["out/A.txt\tscore: 0.5"], "--only_system"),
        ("a", ["a\tSegment 0\tscore: 1", "a\tSegment 2\tscore: 1"], "line 2: has segment 2"),
        ("a", ["0 ||| a ||| F0= -1 Score= -2 ||| -1"], "is an n-best list"),
        ("a", ["X 1", "Y 2"], "scores X, Y, but not A"),
        ("a", ["A 1", "A 2"], "has 2 rows"),
        ("a", ["x/A.txt 1", "y/A.txt 1"], "cannot be told apart"),
        ("a", ["system mqm_avg_score seg_id", "A\t1 4"], "scores id 4, but out/A.txt has 3 segments"),
        ("a.csv", ["id,score", "1,5", "2,5"], "may count from 0 or from 1"),
        ("a.csv", ["id,score", "0,5", "0,6"], "line 3: has 2 scores for id 0"),
        ("a.csv", ["id,fluency,adequacy", "0,5,5"], "id, fluency, adequacy. Name one with --field score=KEY"),
    ],
)
def test_files_that_would_be_misread(load, write, name, content, message):
    with pytest.raises(InputError, match=message):
        load(write(name, content), ["out/A.txt"])


def test_a_text_may_have_been_scored_after_postprocessing(load, write, told):
    scores = write("a", lines([{"mt": "it's", "score": 1}]))
    assert load(scores, {"A": ["it &apos;s"]}, postprocess=["unescape,detokenize"]) == [1]
    assert "scores the text" not in told()


def test_scores_made_with_references_are_no_feature(load, write):
    write("scores/A.txt", ["1"] * 3), write("scores/.reads-references", "")
    with pytest.raises(InputError, match="--metric qe=scores"):
        load("scores", ["out/A.txt"])


def test_a_failed_scorers_value_is_named_with_its_line(load, write, told):
    values = [random.Random(index).uniform(0, 100) for index in range(200)]
    load(values, {"A": ["a"] * 200})
    assert not told()
    load(write("a", [*values[:41], -999, *values[42:]]), {"A": ["a"] * 200})
    assert "a, line 42: qe is -999, far from" in told()


def test_a_rating_too_large_to_average(write):
    with pytest.raises(InputError, match=r"line 2: MQM is 1e\+308, which is too large"):
        combiner.find_oracle({"A": ["a", "b"]}, metric=f"MQM={write('a', [1, 1e308])}")


def test_a_score_that_runs_against_the_others(told):
    rng = np.random.default_rng(0)
    systems, quality = {name: [name] * 30 for name in "ABC"}, rng.normal(size=(3, 30))
    noisy = [dict(zip("ABC", sign * quality + rng.normal(0, 0.5, (3, 30)), strict=True)) for sign in (1, 1, -1)]
    scores = dict(zip(["kiwi", "gemba", "errors"], noisy, strict=True))
    load_corpus(Inputs.of(systems, scores=scores, lower_is_better="errors"))
    assert not told()
    load_corpus(Inputs.of(systems, scores=scores))
    assert told().startswith("errors disagrees with gemba, kiwi") and told().endswith("--lower-is-better errors.")
    with pytest.raises(InputError, match="names 'eror', which is no score"):
        load_corpus(Inputs.of(systems, scores=scores, lower_is_better="eror"))


@pytest.mark.parametrize("keyed", [False, True])
def test_scores_stay_aligned_across_chunks_and_blocks(write, tiny_chunks, keyed):
    records = [{"hypothesis": f"text {i}", "score": i} | ({"id": i} if keyed else {}) for i in range(100)]
    system, scores = write("A", [r["hypothesis"] for r in records]), write("s", lines(records[:: 1 - 2 * keyed]))
    blocks = list(iter_corpus(Inputs.of([system], scores={"qe": scores})))
    assert len(blocks) > 3 and [score for block in blocks for score in block.pool.scores["qe"]] == list(range(100))


def test_the_oracle_uses_the_ratings_that_exist():
    ratings = {"A": [-1, None, None, -4], "B": [-2, -9, None, -2]}
    oracle = combiner.find_oracle({name: [name] * 4 for name in "AB"}, metric={"MQM": ratings})
    assert (oracle.texts, oracle.score, oracle.system_scores) == (list("ABAB"), -4, {"A": -2.5, "B": -13 / 3})
    assert oracle.shares == {"A": 1 / 3, "B": 2 / 3}
    assert "(+1.0000 against the best system, A)" in str(oracle)


def test_no_false_alarm_on_real_ratings(data, told):
    halves = sorted(data.glob("rated/*/dev"))
    for half in halves:
        inputs = Inputs.of(sorted(half.glob("systems/*")), scores={qe.name: qe for qe in half.glob("qe/*")})
        load_corpus(MetricOptions(metric=f"people={half / 'ratings'}").complete(inputs))
    assert halves and "disagrees with" not in told() and "far from" not in told()
