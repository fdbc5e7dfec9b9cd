"""Lists of candidates, chat completions and batch output."""

import math

import pytest

import combiner
from nbest.errors import InputError


@pytest.mark.parametrize(
    "record",
    [
        {"id": "s", "candidates": ["a", "b"], "total": [-1, -2]},
        {"id": 0, "text": ["a", "b"], "total": [-1, -2]},
        {"hypotheses": [{"text": "a", "total": -1}, {"text": "b", "total": -2}]},
        {"outputs": [{"text": "a", "cumulative_logprob": -1}, {"text": "b", "cumulative_logprob": -2}]},
        {
            "choices": [
                {"text": t, "finish_reason": "stop", "logprobs": {"token_logprobs": [s / 2] * 2}}
                for t, s in (("a", -1), ("b", -2))
            ]
        },
    ],
)
def test_a_record_may_hold_a_list(jsonl, load, lists, columns, record):
    pool = load([jsonl("a", [record])]).pool
    assert lists(pool) == [["a", "b"]]
    assert columns(pool)["total"] == [-1, -2]


def test_a_text_beside_a_translation_is_the_source(jsonl, load):
    path = jsonl("a", [{"id": 0, "text": "danke", "translation": "thanks"}])
    corpus = load([path], source=path)
    assert (list(corpus.pool.texts), corpus.sources) == (["thanks"], {"": ["danke"]})


def test_a_list_in_a_cell(write, load, lists):
    assert lists(load([write("a.csv", "id,samples\n0,\"['a', 'b']\"\n")]).pool) == [["a", "b"]]


def test_token_log_probabilities_are_summed(jsonl, load, columns, completion, told):
    first = completion(("a", [-0.25, -0.5], "stop"), ("b", [-9999.0, -1], "stop"), ("c", None, "stop"))
    by_name = columns(load([jsonl("a", [first])]).pool)
    assert (by_name["logprob"][:2], by_name["tokens"][:2]) == ([-0.75, -21], [2, 2])
    assert math.isnan(by_name["total"][2])
    assert "only marks a very unlikely token" in told()


def test_the_ids_of_requests_are_not_those_of_segments(jsonl, load, lists, completion):
    files = [jsonl(n, [completion((n + s, None, "stop"), name=f"chatcmpl-{n}{s}") for s in "xy"]) for n in "ab"]
    assert lists(load(files).pool) == [["ax", "bx"], ["ay", "by"]]


def test_a_failed_request_is_a_missing_segment(jsonl, write, load, completion, batch_line):
    lines = [
        batch_line(f"seg-{n}", text and completion((text, None, "stop"))) for n, text in ((2, None), (1, "b"), (0, "a"))
    ]
    path, source = jsonl("a", lines), write("source", ["x", "y", "z"])
    with pytest.raises(InputError, match="lacks 1 of 3 segments: id seg-2"):
        load([path], source=source)
    assert list(load([path], source=source, allow_missing=True).pool.texts) == ["a", "b", ""]
    again = jsonl("b", [*lines, batch_line("seg-2", completion(("c", None, "stop")))])
    assert list(load([again], source=source).pool.texts) == ["a", "b", "c"]


@pytest.mark.parametrize("tokens", [None, [-0.1]])
def test_a_cut_off_choice_loses_with_a_model_or_none(jsonl, completion, make_task, tokens):
    task = make_task({"A": 0.3}, segments=30, depth=2)
    worse = tokens and [-9.0]
    dev = jsonl("dev", [completion((a, tokens, "stop"), (b, worse, "stop")) for a, b in task.systems["A"]])
    model = combiner.tune({"A": dev}, task.references, features="given,rank", jobs=1).model
    cut = jsonl("test", [completion(("The ferry le", tokens, "length"), ("It sails.", worse, "stop"))])
    assert combiner.combine({"A": cut}).texts == combiner.combine({"A": cut}, model).texts == ["It sails."]
    only = jsonl("only", [completion(("The ferry le", tokens, "length"))])
    assert combiner.combine({"A": only, "B": only, "C": ["It sails."]}).texts == ["It sails."]


def test_a_score_that_does_not_rank_draws_a_notice(jsonl, told):
    path = jsonl("a", [{"id": 0, "text": "x", "logprob": -9}, {"id": 0, "text": "y", "logprob": -1}])
    assert combiner.combine([path]).texts == ["x"]
    assert "--field total=logprob" in told()
    assert combiner.combine([path], field="total=logprob").texts == ["y"]


def test_a_model_remembers_its_fields(jsonl, make_task):
    task = make_task({"A": 0.3, "B": 0.4}, segments=30)
    files = {name: jsonl(name, [{"de": text} for text in texts]) for name, texts in task.systems.items()}
    model = combiner.tune(files, task.references, field="text=de", features="consensus", jobs=1).model
    assert combiner.combine(files, model).texts == combiner.combine(task.systems, model).texts
