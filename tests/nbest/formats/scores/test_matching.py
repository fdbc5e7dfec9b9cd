"""Scores meet their own segments, or the file is refused."""

import json
import random

import numpy as np
import pytest

import combiner
from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, load_corpus

NAN = np.nan
MQM_HEADER = "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity"


@pytest.fixture
def plain(write):
    return lambda size, names="AB": [write(f"{n}.txt", [f"{n} {i}" for i in range(size)]) for n in names]


@pytest.fixture
def records(write):
    def systems(ids):
        return [write(f"{n}.jsonl", [json.dumps({"id": i, "mt": f"{n} {i}"}) for i in ids]) for n in "AB"]

    return systems


def scores_of(systems, path, **options):
    """A row for each system."""
    pool = load_corpus(Inputs.of(systems, scores={"qe": path}), ReadOptions.of(**options)).pool
    return pool.scores["qe"].reshape(-1, len(pool.systems)).T.tolist()


def warnings(caplog):
    return "\n".join(record.getMessage() for record in caplog.records if record.levelname == "WARNING")


@pytest.mark.parametrize("first", [0, 1])
def test_the_first_id_is_decided_once_for_a_file(write, plain, told, first):
    rows = [f"A,{i + first},{10 * i}" for i in range(5)] + [f"B,{i + first},{10 * i}" for i in (1, 3)]
    found = scores_of(plain(5), write("s.csv", ["system,id,score", *rows]))
    np.testing.assert_equal(found, [[0, 10, 20, 30, 40], [NAN, 10, NAN, 30, NAN]])
    how = '(score from "score", system from "system", id from "id"), matched by id, counting from'
    assert f"s.csv: read 7 scores of 2 systems {how} {first}" in told()


def test_a_system_that_is_not_given_can_show_the_first_id(write, plain):
    found = scores_of(plain(3, "A"), write("s.csv", ["system,id,score", "A,1,5", "C,3,0"]))
    np.testing.assert_equal(found, [[5, NAN, NAN]])


@pytest.mark.parametrize("first", [0, 1])
def test_repeated_texts_show_the_first_id(write, plain, first):
    found = scores_of(plain(4, "A"), write("s.csv", ["id,mt,score", f"{1 + first},A 1,5", f"{2 + first},A 2,6"]))
    np.testing.assert_equal(found, [[NAN, 5, 6, NAN]])


@pytest.mark.parametrize("ids", [(1, 2, 4), (2, 3)])
def test_an_unclear_first_id_is_refused(write, plain, ids):
    with pytest.raises(InputError, match=r"may count from 0 or from 1.*--field first_id=0"):
        scores_of(plain(5, "A"), path := write("s.csv", ["id,score", *(f"{i},1" for i in ids)]))
    for first in (0, 1):
        (found,) = scores_of(plain(5, "A"), path, field=[f"first_id={first}"])
        assert [place + first for place, score in enumerate(found) if score == 1] == list(ids)


def test_a_format_that_counts_from_one_meets_records_that_count_from_zero(write, records):
    path = write("s.tsv", ["system mqm_avg_score seg_id", "A\t-1 1", "B\t-2 2"])
    np.testing.assert_equal(scores_of(records(range(3)), path), [[-1, NAN, NAN], [NAN, -2, NAN]])


def test_an_id_column_of_another_name(write, records, plain, caplog):
    path = write("s.csv", ["item_id,A,B", "2,1,9", "1,9,1", "4,1,9", "3,9,1"])
    by_id = [[9, 1, 9, 1], [1, 9, 1, 9]]
    assert scores_of(records([1, 2, 3, 4]), path) == scores_of(plain(4), path, field=["id=item_id"]) == by_id
    assert scores_of(plain(4), path, field=["id="]) == by_id[::-1] and not warnings(caplog)
    with pytest.raises(InputError, match="--field id=item_id to match by them"):
        scores_of(plain(4), path)


@pytest.mark.parametrize(
    "rows",
    [
        ["id,score", "seg-1,5", "seg-0,6", "seg-2,7"],
        ["index,item_id,score", "0,2,5", "1,1,6", "2,3,7"],
        [",score", "2,5", "0,6", "1,7"],
    ],
)
def test_order_never_counts_against_a_possible_id(write, plain, rows):
    with pytest.raises(InputError, match="give the rows another order"):
        scores_of(plain(3, "A"), write("s.csv", rows))


@pytest.mark.parametrize(
    ("ids", "rows", "message"),
    [
        ([10, 20, 30], ["task,A,B", "30,1,9", "10,9,1", "20,5,9"], "--field id=task"),
        ("xyz", ["Phrase,A,B", "z,1,9", "x,9,1", "Y,5,9"], "line 4: id Y is in no other input"),
        ("xyz", ["Phrase,A,B", "z,1,9", "x,9,1", ",5,9"], "line 4: expected a string"),
        (3, ["item_id,A,B", "3,1,9", "1,9,1", ",5,9"], "--field id=item_id"),
        (4, ["item_id,A,B", "3,1,9", "1,9,1", "2,5,9", "1,4,4"], "--field id=item_id"),
        (2, ["system,item,score", "A,0,1", "A,1,2", "B,1,1", "B,2,3"], "--field id=item"),
        (4, ["system,hash,score", *(f"A,{h},1" for h in "wxyz"), *(f"B,{h},2" for h in "zwxy")], "--field id=hash"),
        (2, ["id,A,B", "1,4,4", "2,6,6", "Mittelwert,5,5"], "line 4: id Mittelwert is no segment's number"),
        (2, ["id,A,B", "1,4/5,4", "2,#DIV/0!,3"], "line 2: expected a number as .A."),
    ],
)
def test_a_damaged_or_foreign_column_is_not_passed_over(write, plain, records, ids, rows, message):
    with pytest.raises(InputError, match=message):
        scores_of(plain(ids) if isinstance(ids, int) else records(ids), write("s.csv", rows))


def test_a_source_column_may_have_gaps_beside_ids(write, plain):
    path = write("s.csv", ["system,id,source,score", "A,0,x,1", "A,1,y,2", "B,1,y,3"])
    np.testing.assert_equal(scores_of(plain(2), path), [[1, 2], [NAN, 3]])


def test_ids_that_nothing_else_has_draw_a_warning(write, plain, caplog):
    assert scores_of(plain(2, "A"), write("s.csv", ["id,score", "save,5", "open,6"])) == [[5, 6]]
    assert 'matched by position, as no other input has ids like its "id"' in warnings(caplog)


def test_a_column_of_ids_among_bare_numbers(write, plain, caplog):
    load_corpus(Inputs.of(plain(3, "A"), scores={"qe": write("s", ["2\t0.5", "0\t0.25", "1\t0.75"])}))
    assert "--field id=1 --field score=2" in warnings(caplog)
    path = write("s", [f"{n}\t0.{n}" for n in (2, 0, 1, 4, 3)])
    with pytest.raises(InputError, match="numbers the rows in another order"):
        scores_of(plain(5, "A"), path)
    assert scores_of(plain(5, "A"), path, field=["id=1", "score=2"]) == [[0, 0.1, 0.2, 0.3, 0.4]]


@pytest.mark.parametrize("seed", range(4))
def test_a_changed_file_gives_the_clean_result_or_an_error(write, plain, records, seed):
    """Rows are shuffled, the id is renamed or counts from 1, and scores are dropped, in every combination."""
    rng, outcomes = random.Random(seed), []
    for _ in range(60):
        size, start = rng.randint(2, 9), rng.randint(0, 1)
        clean = [[rng.choice([rng.randint(0, 4), rng.random()]) for _ in range(size)] for _ in "AB"]
        step = rng.choice([1, 1, 10])
        prefix, has_ids = rng.choice(["", "", "seg-"]), rng.random() < 0.5
        ids = [f"{prefix}{start + i * (step if has_ids else 1)}" for i in range(size)]
        systems = records(ids) if has_ids else plain(size)
        key = rng.choice(["id", "seg_id", "item_id", "Nr", "uid", "sentence", "task"])
        if rng.random() < 0.5:
            rows = [{key: ids[i], "A": clean[0][i], "B": clean[1][i]} for i in range(size)]
        else:
            rows = [{"system": n, key: ids[i], "score": clean[s][i]} for s, n in enumerate("AB") for i in range(size)]
        if rng.random() < 0.5:
            rng.shuffle(rows)
        for _ in range(rng.choice([0, 0, 1, size - 1])):
            row = rows.pop(rng.randrange(len(rows)))
            for system in ["AB".index(row["system"])] if "system" in row else [0, 1]:
                clean[system][ids.index(row[key])] = NAN
        if rng.random() < 0.5:
            path = write("s.jsonl", map(json.dumps, rows))
        else:
            path = write("s.csv", [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)])
        try:
            found = scores_of(systems, path)
        except InputError:
            found = None
        outcomes.append(found is not None)
        if found is not None:
            np.testing.assert_equal(found, clean, path.read_text())
    assert sum(outcomes) > 20


@pytest.mark.parametrize("other", ["south 2", "South  2", "South ２"])
def test_a_system_spelled_in_two_ways(write, plain, caplog, other):
    scores_of(plain(2, ["South 2"]), write("s.csv", ["system,id,score", "South 2,0,1", f"{other},1,2"]))
    assert f"line 3: '{other}' differs from 'South 2' only in letter case" in warnings(caplog)


def test_a_blank_system_cell(write, plain):
    with pytest.raises(InputError, match=r'line 3: has no "system" in 2 records.*cells were merged'):
        scores_of(plain(2), write("s.csv", ["system,id,score", "A,0,1", ",1,2", "B,0,1", ",1,2"]))


def test_columns_named_by_number_have_no_header_and_a_raters_repeats_are_averaged(write, plain, caplog):
    path = write("s.csv", ["u1,a,0,TGT,80", "u1,refA,0,TGT,95", "u1,a,1,TGT,10", "u1,a,1,TGT,30", "u2,a,1,TGT,60"])
    fields = ["system=2", "id=3", "score=5"]
    assert scores_of(plain(2, "a"), path, field=[*fields, "rater=1"]) == [[80, 40]]
    assert "line 4: in 1 row, a rater rates the same translation again" in warnings(caplog)
    with pytest.raises(InputError, match="Its columns are: u1, a, 0, TGT, 80"):
        scores_of(plain(2, "a"), path)
    with pytest.raises(InputError, match="--field rater=KEY"):
        scores_of(plain(2, "a"), path, field=fields)


def test_a_raters_rows_go_to_the_candidates_of_a_list(write):
    path = write("s.csv", ["id,rater,score", "0,u,1", "0,u,5", "0,v,3", "0,v,7"])
    assert scores_of({"A": [["a", "b"]]}, path) == [[2, 6]]


def test_ratings_of_different_segments_are_not_averaged(write, plain):
    with pytest.raises(InputError, match='line 3: id 0 is also on line 2, with another "doc"'):
        scores_of(plain(2, "A"), write("s.csv", ["doc,seg_id,rater,score", "d1,0,u,1", "d2,0,v,5"]))


def test_appraises_export(write, plain, caplog):
    rows = [
        "u1,ende-tutorial1,1000001,TGT,eng,ces,0,ende-tutorial1,False",
        "u1,A,1,TGT,eng,ces,80,d,False",
        "u1,A,1,BAD,eng,ces,3,d#bad,False",
        "u1,A,1,TGT,eng,ces,90,d#dup,False",
        "u1,A,2,TGT,eng,ces,1,d,True",
        "u1,refA,1,TGT,eng,ces,95,d,False",
        "u2,B,2,TGT,eng,ces,70,d,False",
        "u3,A,1,TGT,eng,hin,0,d,False",
    ]
    path = write("esa.csv", [f'{row},"[{{""start_i"":1,""end_i"":2}}]",1.5,2.5' for row in rows])
    with pytest.raises(InputError, match="may count from 0 or from 1"):
        scores_of(plain(4), path, where=["6=ces"])
    systems = [write(f"{n}.txt", ["CANARY GUID 0", "a", "b", "c"]) for n in "AB"]
    np.testing.assert_equal(scores_of(systems, path, where=["6=ces"]), [[NAN, 85, NAN, NAN], [NAN, NAN, 70, NAN]])
    assert "line 1: left out 3 ratings of tutorials, quality-control items or whole documents" in warnings(caplog)
    with pytest.raises(InputError, match="line 1: rates the system's canary line"):
        scores_of(systems, write("shifted.csv", ["u1,A,0,TGT,eng,ces,80,d,False", "u1,B,1,TGT,eng,ces,70,d,False"]))
    with pytest.raises(InputError, match=r"line 8: has ratings of several language pairs \(eng-ces, eng-hin\)"):
        scores_of(plain(4), path)


@pytest.mark.parametrize("lower", [(), "MQM"])
def test_googles_mqm_file_gives_the_weighted_sum_averaged_over_raters(write, plain, caplog, lower):
    errors = [
        (1, "r1", "<v>A</v> 0", "Accuracy/Mistranslation", "Major"),
        (1, "r1", "A <v>0</v>", "Fluency/Punctuation", "Minor"),
        (1, "r2", "A 0", "No-error", "No-error"),
        (1, "r3", "A <v>9</v>", "Found", "HOTW-test"),
        (2, "r1", "<v>A 1</v>", "Non-translation!", "Major"),
        (3, "r1", "A 2", "Source issue", "Major"),
        (3, "r1", "<v>A</v> 2", "Style/Awkward", "Minor"),
        (3, "r1", "<v>A</v> 2", "Style/Awkward", "Neutral"),
    ]
    path = write("mqm.tsv", [MQM_HEADER, *("A\td\t1\t{}\t{}\ts\t{}\t{}\t{}".format(*error) for error in errors)])
    for systems in (plain(4, "A"), [f"A={path}"]):
        result = combiner.find_oracle(systems, metric=f"MQM={path}", lower_is_better=lower)
        assert result.score == pytest.approx((2.55 + 25 + 1) / 3) and "Lower is better" in str(result)
    assert not any(words in warnings(caplog) for words in ("scores the text", "again", "far from"))


@pytest.mark.parametrize("indent", [None, 4])
def test_comet_compare(write, plain, indent):
    systems = [{"name": f"{n}.txt", "mt": [f"{n} 0", f"{n} 1"], "scores": [s, s + 1]} for n, s in (("B", 3), ("A", 1))]
    whole = {"model": "m", "t_tests": [{"x_name": "A.txt"}], "source": ["s", "t"], "translations": systems}
    assert scores_of(plain(2), write("c.json", json.dumps(whole, indent=indent))) == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("name", "rows", "expected"),
    [
        ("s.csv", ["id,A", "0,4", "1,6", "Average,5"], [4, 6]),
        ("s.csv", ["id;score", "1;4", "2;6", "Total;10", "Mean;5,0"], [4, 6]),
        ("s.csv", ["score", "0,81", "1"], [0.81, 1]),
        ("s.csv", ["kiwi", "85,5", "-3,25"], [85.5, -3.25]),
        ("s.csv", ["score", '"0,81"', '"0,5"'], [0.81, 0.5]),
        ("s.txt", ["0,81", "0,5"], [0.81, 0.5]),
        ("s.txt", ["85,5", "70"], [85.5, 70]),
        ("s.csv", ['"85,5"', '"70,25"'], [85.5, 70.25]),
        ("s.txt", ["85%", "7.5 %"], [85, 7.5]),
        ("s.csv", ["id;score", "0;85%", "1;7,5 %"], [85, 7.5]),
        ("s.jsonl", ['{"score": "85%"}', '{"score": "7%"}'], [85, 7]),
    ],
)
def test_scores_as_spreadsheets_save_them(write, plain, name, rows, expected):
    assert scores_of(plain(2, "A"), write(name, rows)) == [expected]


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("s.txt", ["0,81", "1,75"], "may be a decimal comma"),
        ("s.txt", ["85%", "0.7"], "fraction"),
        ("s.tsv", ["A\t0,81", "A\t0,5", "A\t0,25"], "if there is no header"),
        ("s.csv", ["id,score", "0,85%", "1,0.7"], "line 3 has a fraction"),
    ],
)
def test_unclear_numbers(write, plain, name, rows, message):
    with pytest.raises(InputError, match=message):
        scores_of(plain(2, "A"), write(name, rows))


@pytest.mark.parametrize("rows", [["A, B", "1, 2", "3, 4"], ["Ratings", "", "A,B", "1,2", "3,4"]])
def test_the_systems_names_make_a_header(write, plain, rows):
    assert scores_of(plain(2), write("s.csv", rows)) == [[1, 3], [2, 4]]


def test_a_file_of_no_format_is_refused_by_its_line(write, plain):
    with pytest.raises(InputError, match=r"line 1: expected numbers.*decimal point"):
        scores_of(plain(1), write("s.txt", ["A 0,81", "B 0,5"]))


def test_a_systems_score_that_is_no_number_draws_a_warning(write, caplog):
    load_corpus(Inputs.of([write("A.csv", ["mt,logprob", "a,(1.25)", "b,(2.5)"])]))
    assert "must be a single number: logprob" in warnings(caplog)


def test_a_segment_may_be_called_total(write, records):
    path = write("s.csv", ["id,A,B", "save,1,2", "total,3,4"])
    assert scores_of(records(["save", "total"]), path) == [[1, 3], [2, 4]]


@pytest.mark.parametrize(("factor", "shift"), [(100, 50), (100, 0), (1, 50)])
def test_one_systems_scores_on_another_scale(plain, caplog, factor, shift):
    values = dict(zip("ABC", np.random.default_rng(0).uniform(size=(3, 10)), strict=True))
    load_corpus(Inputs.of(plain(10, "ABC"), scores={"qe": values}))
    assert not warnings(caplog)
    load_corpus(Inputs.of(plain(10, "ABC"), scores={"qe": values | {"B": factor * values["B"] + shift}}))
    assert "for B, but from" in warnings(caplog) and "one scale" in warnings(caplog)


def test_one_system_given_three_times(make_task, caplog):
    systems = make_task({"A": 0.1, "B": 0.2, "C": 0.6}, segments=5).systems
    combiner.combine(systems)
    assert "same output" not in warnings(caplog)
    combiner.combine(systems | {"D": systems["C"], "E": systems["C"]})
    assert "the systems C, D, E have the same output, so it gets 3 votes" in warnings(caplog)


def test_a_lone_estimate_in_the_wrong_direction(make_task, caplog):
    noise = {"A": 0.1, "B": 0.2, "C": 0.6}
    inputs = {"systems": make_task(noise, segments=30).systems, "scores": {"qe": {n: [noise[n]] * 30 for n in noise}}}
    load_corpus(Inputs.of(**inputs, lower_is_better="qe"))
    assert not warnings(caplog)
    load_corpus(Inputs.of(**inputs))
    assert "least in common" in warnings(caplog) and "--lower-is-better qe" in warnings(caplog)
