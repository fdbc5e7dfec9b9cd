import inspect
import math
import sys

import pytest

from nbest.errors import InputError

LN2 = math.log(2)


def test_fairseq_scores_become_natural_logs(read, columns):
    expected = {"total": [-0.6931], "logprob": [-1.3863], "tokens": [2]}
    by_name = columns(read("H-0\t-1.0\thi\nP-0\t-1.5000 -0.5000\n"))
    assert by_name == {name: pytest.approx(values, abs=1e-4) for name, values in expected.items()}


def test_fairseq_tags_count_only_at_the_start_of_a_line(read, lists, columns):
    log = [
        "2024-05-02 10:00:00 | INFO | fairseq_cli.generate | H-5\t-1\tloading",
        *("S-1\tsrc", "T-1\tref", "H-1\t-1.5e-05\tye@@ s", "D-1\t-1.5e-05\tyes", "H-1\t-2\t", "D-1\t-2"),
        *("H-0\t-0.5\tan H-1B visa", "D-0\t-0.5\tan H-1B visa\t!", "A-0\t0-0"),
        "Generate test with beam=2: BLEU4 = 1.00",
    ]
    pool = read(log)
    assert lists(pool) == [["an H-1B visa\t!"], ["yes", ""]]
    assert columns(pool)["total"] == pytest.approx([-0.5 * LN2, -0.000015 * LN2, -2 * LN2])


def test_old_fairseq_logs_are_in_natural_logs(read, columns):
    assert columns(read("| loading model\nH-0\t-1\ta\n"))["total"] == [-1]
    assert columns(read("H-0\t-1\ta\n", input_format="fairseq-ln"))["total"] == [-1]


def test_sockeye_costs_ids_and_blank_marker(read, lists, columns, told):
    pool = read(
        [
            '{"sentence_id": 1, "translations": ["a", "b"], "scores": [[0.2, 7], [0.9, 7]], "text": "source"}',
            '{"score": -Infinity, "sentence_id": 2, "translation": ""}',
            '{"sentence_id": 3, "translations": ["\\u00e9", "d"], "scores": [0.3, 0.4]}',
        ]
    )
    assert lists(pool) == [["a", "b"], [""], ["é", "d"]]
    assert columns(pool) == {"total": [-0.2, -0.9, 0, -0.3, -0.4]}
    assert not told()


@pytest.mark.parametrize(
    ("lines", "options", "texts", "totals"),
    [
        (["a\tb\t-0.4", "c ||| 0-0\t-0.6", "\t-1", ""], {"nbest_size": 2}, [["a\tb", "c"], [""]], [-0.4, -0.6, -1]),
        (
            ["-0.4 ||| a ||| b", "-1 ||| c", "0 ||| ", "0 |||"],
            {"nbest_size": 2},
            [["a ||| b", "c"], [""]],
            [-0.4, -1, 0],
        ),
        (["0 ||| a", "0 ||| b"], {"nbest_size": 1}, [["a"], ["b"]], [0, 0]),
        (["-0.4 ||| a ||| -0.1 -0.7"], {"nbest_size": 1}, [["a"]], [-0.4]),
        (["0.4\ta", "-inf\t"], {"input_format": "sockeye-text"}, [["a"], [""]], [-0.4, 0]),
        (["a b ||| 0-0 1-1 ||| WordScores= -1 -2", "c ||| 0-0 ||| WordScores= -1"], {}, [["a b"], ["c"]], None),
        (["0 ||| a", "0 ||| b", "1 ||| c"], {}, [["a", "b"], ["c"]], None),
    ],
)
def test_lines_with_one_score_or_none(read, lists, columns, lines, options, texts, totals):
    pool = read(lines, **options)
    assert (lists(pool), columns(pool).get("total")) == (texts, totals)


def test_json_lines(read, lists, columns, told):
    pool = read(
        [
            '\ufeff{"id": 1, "text": "two\\nlines", "logprob": -1, "model": "m", "tokens": [1], "rare": 2}',
            '{"id": 0, "text": "a", "logprob": -2.5, "ok": true}',
            '{"id": "1", "text": "b", "logprob": -3, "sparse": {"w": 4}}',
        ]
    )
    assert lists(pool) == [["a"], ["two\nlines", "b"]]
    assert columns(pool) == {"logprob": [-2.5, -1, -3], "rare": [0, 2, 0], "w": [0, 0, 4]}
    for remark in ("without rare count it as 0", "a single number: tokens", "id 1 comes again"):
        assert remark in told()


@pytest.mark.parametrize(
    "lines",
    [
        ["a ||| b", "c ||| d"],
        ["1 ||| intro", "second line", "third line"],
        ["{name} is here", "{ or not }"],
        ["<b>bold</b>", "<seg> is a tag"],
        ["H-1B visas", "D-1 is a road"],
        ["total\t12", "a b\tc d", "text"],
        ["12", "-0.5", "[1]"],
        ["  blanks stay  ", "\ufeffand so does this"],
    ],
)
def test_plain_text_that_resembles_a_format(read, lines):
    assert list(read(lines).texts) == lines


@pytest.mark.parametrize(
    ("lines", "flag"),
    [
        (["a\t-0.4", "b\t-0.6"], "--nbest-size"),
        (["-0.4 ||| a", "-0.6 ||| b"], "--nbest-size"),
        (["0 ||| a", "0 ||| b"], "--input-format moses"),
        (["0.4\ta", "0.6\tb"], "--input-format sockeye-text"),
        (['{"sentence_id": 1, "translations": ["a", "b"], "scores": [40.1, 9.5]}'], "sockeye-reranked"),
        (["{", '"id": 0, "text": "a"}'], "--input-format plain"),
    ],
)
def test_where_content_cannot_decide_the_flag_is_named(read, lines, flag):
    with pytest.raises(InputError, match=flag):
        read(lines)
    assert list(read(lines, input_format="plain").texts) == lines


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["H-0\t-1\ta", "H-٣\t-1\tb"], "line 2: expected a segment id"),
        (["H-0\t1_0\ta"], "line 1: expected a number"),
        (["H-0\t-1\ta", "H-1 -1 b"], "line 2: expected a tab"),
        (["H-0\t-1\ta", "D-0\t-1\ta", "H-0\t-2\tb"], "2 H, 1 D and 0 P"),
        (["H-0\t-1\ta", "P-0\t-1", "H-1\t-2\tb"], "line 3: has the scores"),
        (['{"sentence_id": 0, "translation": "a"}'], "1 or more"),
        (['{"sentence_id": 2, "translation": "a"}'], "id 1. Ids must count from 1"),
        (['{"sentence_id": 1, "translations": ["a", "b"], "scores": [1]}'], "one for each translation"),
        (['{"id": 0, "text": "a"}', '{"id": 1, "text": "b"'], "line 2: is not valid JSON"),
        (['{"id": 0, "text": "a", "logprob": -1}', '{"id": 0, "text": "b"}'], 'line 2: has no "logprob"'),
        (['{"id": 0, "text": "a", "x": -1}', '{"id": 0, "text": "b", "x": "1_0"}'], "line 2: expected a number"),
        (["[INFO] loading", '{"sentence_id": 1, "translation": "a"}'], "line 1: is not valid JSON"),
        (['{"id": 0, "deutsch": "a"}'], 'has no "text"'),
        (['{"id": true, "text": "a"}'], "whole number"),
        (['{"id": 0.5, "text": "a"}'], "whole number"),
        (['{"id": 0, "text": "a"}', '{"id": 1, "text": 5}'], "a string"),
        (['{"id": 0, "text": "\\ud800"}'], "surrogate"),
        ([f'{{"id": {"9" * 5000}, "text": "a"}}'], "huge number"),
        ([f'{{"id": 0, "text": "a", "x": {"[" * 100_000}}}'], "nested deeper"),
    ],
)
def test_bad_files(read, lines, message):
    with pytest.raises(InputError, match=message):
        read(lines)


def test_no_depth_of_nesting_ends_in_a_traceback(read):
    room = sys.getrecursionlimit() - len(inspect.stack(0))
    messages = set()
    for depth in range(room - 80, room + 1):
        with pytest.raises(InputError, match=r"expected a string|nested deeper") as error:
            read(f'{{"id": 0, "text": [1, {"[" * depth}{"]" * depth}]}}')
        messages.add(error.value.problem[:8])
    assert "expected" in messages
