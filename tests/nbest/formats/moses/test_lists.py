import random
import tracemalloc

import numpy as np
import pytest

from nbest.errors import InputError
from nbest.formats.base import OpenedFile
from nbest.formats.moses.line import find_layout, parse_line
from nbest.formats.moses.lists import read_moses


@pytest.mark.parametrize(
    ("line", "text", "expected"),
    [
        (
            "0 ||| a b  ||| LM0= -14 TM0= -2 -3 w_a~b= 1 ||| -4",
            "a b",
            {"LM0": -14, "TM0.0": -2, "TM0.1": -3, "w_a~b": 1},
        ),
        ("0||| a  ||| d: 0 -1.5 lm: -14 ||| -4", "a", {"d.0": 0, "d.1": -1.5, "lm": -14}),
        ("0 ||| a ||| lm: 1 w: 2 lm: 3 ||| -4", "a", {"lm.0": 1, "w": 2, "lm.1": 3}),
        ("0 ||| a ||| 1 2e1 ||| -4 ||| 0.5", "a", {"F.0": 1, "F.1": 20}),
        ("0 ||| a ||| LM0= -1 ||| -4 ||| 0-1=0-1 2=2 ||| 0-0 1-1", "a", {"LM0": -1}),
        ("0 ||| hi ||| F0= -1 ||| -4 ||| 0-0", "hi", {"F0": -1}),
        ("0 ||| hi ||| 0-0 1-1 ||| WordScores= -0.9 -0.1 ||| F0= -1 ||| -4", "hi", {"F0": -1}),
        ("0 ||| hi ||| F0= -1 WordScores= -0.9 -0.1 ||| -4", "hi", {"F0": -1}),
        ("0 ||| hi ||| 0.9,0.1 1e-05,0.8 ||| F0=-1 Score= -3 ||| -4", "hi", {"F0": -1, "Score": -3}),
        ("0 ||| a ||| lm_0=-6.100 WordPenalty=-1.5 ||| -4 ||| 0.31", "a", {"lm_0": -6.1, "WordPenalty": -1.5}),
        ("0 ||| a ||| b ||| F0= -1 ||| -4", "a ||| b", {"F0": -1}),
        ("0 ||| 0-0 ||| F0= -1 ||| -4", "0-0", {"F0": -1}),
        ("0 |||  ||| F0= -1 ||| -4", "", {"F0": -1}),
        ("0 ||| x=1\t\u00a0 |||  ||| -4", "x=1\t\u00a0", {}),
        ("0 ||| a ||| -4", "a", {}),
        ("\ufeff0 ||| a|NN |0-0| ||| total= 2 ||| -4", "a|NN |0-0|", {"total'": 2}),
    ],
)
def test_layouts(read, columns, line, text, expected):
    pool = read([line])
    assert list(pool.texts) == [text]
    assert columns(pool) == {name: [value] for name, value in {**expected, "total": -4}.items()}


def test_features_are_read_by_name(read, columns):
    assert columns(read(["0 ||| a ||| A= 1 B= 2", "0 ||| b ||| B= 3 A= 4"])) == {"A": [1, 4], "B": [2, 3]}
    pool = read(["0 ||| a ||| LM=1 Glue=2 ||| 0", "0 ||| b ||| Pass=3 LM=4 ||| 0"])
    assert columns(pool) == {"total": [0, 0], "LM": [1, 4], "Glue": [2, 0], "Pass": [0, 3]}
    assert pool.sparse == {("A", "LM"), ("A", "Glue"), ("A", "Pass")}


def test_bars_in_some_texts_and_an_empty_alignment(read, lists):
    lines = [
        "0 |||  |||  ||| F0= -1 ||| -1",
        "0 ||| a ||| b ||| 0-0 ||| F0= -1 ||| -1",
        "",
        "1 ||| c ||| 0-0 ||| F0= -1 ||| -1",
    ]
    assert lists(read(lines)) == [["", "a ||| b"], ["c"]]


def test_a_failed_translation_does_not_get_the_best_score(read, told):
    pool = read(["0 ||| a ||| lm_0=-6 ||| -5", "1 ||| guten Morgen |||  ||| 0.000"])
    assert (pool.texts[1], pool.finite.tolist()) == ("guten Morgen", [True, False])
    assert told().count("\n") == 0 and "line 2: has no features" in told()


def test_values_that_are_not_finite_stay_and_draw_one_warning(read, columns, told):
    pool = read(["0 ||| c ||| F0= -1.5e-05 ||| -1", "0 ||| a ||| F0= -nan ||| nan", "0 ||| b ||| F0= -inf ||| -inf"])
    np.testing.assert_equal(columns(pool)["F0"], [-1.5e-05, np.nan, -np.inf])
    assert told().count("loses") == 1 and "line 2: F0 is nan" in told()


def test_positive_log_probabilities_draw_a_warning(read, told):
    read(["0 ||| a ||| PhrasePenalty0= 3 ||| 3"])
    assert not told()
    read(["0 ||| a ||| F0= 1e8 ||| 1e8"])
    assert "cannot be positive" in told()


GOOD = "0 ||| a ||| F0= -1 ||| -1"


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("٣ ||| a ||| F0= -1 ||| -1", "expected a segment id"),
        ("-1 ||| a ||| F0= -1 ||| -1", "expected a segment id"),
        ("0 ||| a ||| F0= 1_0 ||| -1", "expected features"),
        ("0 ||| a ||| F0= -1,5 ||| -1", "expected features"),
        ("0 ||| a ||| F0= ||| -1", "expected features"),
        ("0 ||| a ||| F0= -1 ||| 1_0", "expected a number"),
        ("0 ||| a ||| F0= -1 |||", "expected a number"),
        ("0 ||| a ||| F0= -1", "expected 4 fields"),
        ("Loading model", "expected 4 fields"),
        ("0 ||| a ||| 0-0 ||| F0= -1 ||| -1", "cannot tell where the text ends"),
        (GOOD + GOOD, "cannot tell where the text ends"),
    ],
)
def test_bad_lines(read, line, message, place):
    lines = [GOOD, GOOD]
    lines.insert(place, line)
    with pytest.raises(InputError, match=f"line {place + 1}: {message}"):
        read(lines)


@pytest.mark.parametrize("features", ["F0= -1 -2", "F1= -1", "F0= -1 F1= -1", "-1", "w_a= 1", ""])
def test_other_dense_features(read, features):
    with pytest.raises(InputError, match="line 2: has the dense features"):
        read([GOOD, f"0 ||| b ||| {features} ||| -1"])


def test_limit_on_dense_features(read):
    with pytest.raises(InputError, match="above the limit"):
        read([f"0 ||| a ||| F={' 1' * 10_001} ||| 0"])


def test_sparse_features_need_no_dense_table(read):
    lines = [
        f"{row // 10} ||| t{row} ||| F0= -1 w_{row}= 1 often_{row % 2 * (row % 3)}= 2 ||| 0" for row in range(10_000)
    ]
    read(lines[:20])
    tracemalloc.start()
    pool = read(lines)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 << 20
    assert pool.frequent_sparse(1) == [("A", "often_0")]
    assert np.flatnonzero(pool.columns["A", "w_77"]).tolist() == [77]


def random_number(rng):
    value = rng.choice([rng.uniform(-1, 1) * 10 ** rng.randrange(-30, 30), rng.randrange(-99, 99), 2**53 + 1, -0.0])
    return rng.choice([f"{value}", f"{value:g}", f"{value:+.3f}", f"{value:.15E}", ".5", "5.", "1e400", "1e-00001"])


def outcome(parse):
    try:
        return parse()
    except InputError as error:
        return error.line


@pytest.mark.parametrize("features", ["A= # B= # # w_a= # w_é=#", "# # #", "a=# b:c=# a=#", "d: # lm: # # d: #"])
def test_the_kernel_equals_the_line_parser(write, features):
    rng = random.Random(features)

    def compiled(path):
        (rows,) = read_moses(OpenedFile(path, jobs=1))
        cells = [
            {name: values[row] for name, values in rows.columns.items() if values[row]} for row in range(len(rows))
        ]
        return list(zip(rows.segment, rows.texts, cells, strict=True))

    def plain(path):
        file, parsed = OpenedFile(path), []
        layout = find_layout(file, all_sparse=False)
        for number, text in next(file.batches()):
            line = parse_line(file, layout, text, number)
            cells = dict(zip(layout.columns, line.dense, strict=True))
            for name, value in line.sparse:
                cells[name] = cells.get(name, 0) + value
            cells = {name: value for name, value in cells.items() if value}
            parsed.append((line.segment, text.encode()[line.start : line.end].decode(), cells))
        return parsed

    for trial in range(400):
        template = f"7 ||| é |x ||| {'0-0 ||| ' * (trial % 2)}{features} ||| #"
        lines = ["".join(random_number(rng) if char == "#" else char for char in template) for _ in range(3)]
        at = rng.randrange(len(lines[2]))
        lines[2] = lines[2][:at] + rng.choice(["", *" \t|=:_-+.e0x", "|||"]) + lines[2][at + rng.randrange(2) :]
        path = write("list", lines)
        assert outcome(lambda: compiled(path)) == outcome(lambda: plain(path)), lines  # noqa: B023
