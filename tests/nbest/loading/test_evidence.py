"""A guess that could change the result needs evidence, and what was read is said."""

import json
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, load_corpus

OURS = ["We have missed the bus.", "The ferry goes at six."]
THEIRS = ["We missed the bus.", "The ferry leaves at six."]
GERMAN = ["Der Bus ist schon weg.", "Um sechs legt sie ab."]
COLUMNS = {"ours": OURS, "theirs": THEIRS, "german": GERMAN, "topic": ["news", "news"], "n": [0, 1]}


def load(systems, references=(), docs=None, by=None, **options):
    return load_corpus(replace(Inputs.of(systems, references, docs=docs), by=by), ReadOptions.of(**options))


@pytest.fixture
def jsonl(write):
    return lambda name, records: write(name, map(json.dumps, records))


@pytest.fixture
def having(jsonl):
    """A file from `key=column ...`."""

    def make(description):
        pairs = [entry.split("=") for entry in description.split()]
        return jsonl("a", [{key: COLUMNS[column][row] for key, column in pairs} for row in range(2)])

    return make


@pytest.mark.parametrize(
    "keys",
    [
        "target=theirs prediction=ours",
        "text=german translation=ours",
        "source=german target=ours comment=theirs",
        "target=ours gold=theirs",
        "de=german target=ours",
        "mt=ours output=ours",
        "id=n source=german text=ours target=theirs",
    ],
)
def test_names_or_contents_settle_the_text(having, keys):
    assert list(load([having(keys)]).pool.texts) == OURS


@pytest.mark.parametrize(
    "keys",
    [
        "target=theirs mine=ours",
        "text=german model_answer=ours",
        "target=theirs text=ours",
        "id=n text=german pred=ours",
        "input=german output=theirs predict=ours",
    ],
)
def test_two_keys_that_could_be_the_text_are_refused(having, keys):
    path, right = having(keys), keys.rpartition(" ")[2].partition("=")[0]
    with pytest.raises(InputError, match=f"two keys that could be the text.*--field text={right}"):
        load([path])
    assert list(load([path], field=f"text={right}").pool.texts) == OURS


@pytest.mark.parametrize(
    ("keys", "field"),
    [
        ("label=theirs predictions=ours", ()),
        ("label=theirs predictions=ours", "text=predictions"),
        ("gold=theirs target=ours", ()),
        ("label=topic source=german mt=theirs", ()),
        ("text=german translation=theirs mt=ours", ()),
    ],
)
def test_an_output_is_the_reference_only_where_it_stands_alone(having, jsonl, keys, field):
    system = jsonl("b", [{"predictions": text} for text in OURS])
    assert load([system], [having(keys)], field=field).references == [THEIRS]


@pytest.mark.parametrize(
    "keys",
    ["mt=ours human=theirs", "prediction=ours text=theirs", "target=ours label=theirs", "tgt=ours target=theirs"],
)
def test_two_keys_that_could_be_the_reference_are_refused(having, keys):
    with pytest.raises(InputError, match=r"two keys that could be the reference.*--field ref="):
        load({"A": OURS}, [having(keys)])


@pytest.mark.parametrize("ids", [["1", "1.0", "1.1"], ["0", "1", "01"], ["0", "0.0", "1"]])
def test_ids_that_differ_within_a_file_are_different(cli, jsonl, ids):
    first = jsonl("a", [{"id": name, "text": f"text {name}"} for name in ids])
    second = jsonl("b", [{"id": name, "mt": f"text {name}"} for name in ids[1:]])
    written = cli("combine", first, "--format", "records").out
    assert [json.loads(line)["id"] for line in written.splitlines()] == ids
    assert list(load([first, second], allow_missing=True).pool.texts)[1::2] == ["", *(f"text {n}" for n in ids[1:])]


@pytest.mark.parametrize(
    ("ids", "pattern"), [([2, 3], "003"), (["002", "003"], "3"), ([2.0, 3.0], "3"), (["3", "03"], "03")]
)
def test_where_finds_a_number_however_it_is_spelled(jsonl, ids, pattern):
    path = jsonl("a", [{"id": name, "mt": text} for name, text in zip(ids, OURS, strict=True)])
    assert list(load([path], where=f"id={pattern}").pool.texts) == OURS[1:]


def test_an_index_that_never_changes_is_no_id(jsonl):
    path = jsonl("a", [{"index": 0, "output": text} for text in OURS])
    with pytest.raises(InputError, match=r"--field id= \(with no key\) to match by position"):
        load([path])
    assert load([path], field="id=").pool.n_segments == 2
    assert load([path], field="id=index").pool.n_segments == 1


def test_two_keys_that_could_be_the_id_are_refused(jsonl):
    with pytest.raises(InputError, match="--field id=sample_id or --field id=seg_id"):
        load([jsonl("a", [{"sample_id": 0, "seg_id": n, "mt": text} for n, text in enumerate(OURS)])])
    rows = [{"key": name, "mt": text} for name, text in zip("xy", OURS, strict=True)]
    files = [jsonl(name, [{"id": n, **row} for n, row in enumerate(r)]) for name, r in (("b", rows), ("c", rows[::-1]))]
    with pytest.raises(InputError, match=r'would be matched by "id", but its "key" are in another order'):
        load(files)
    assert list(load(files, field="id=key").pool.texts) == [text for text in OURS for _ in files]


@pytest.mark.parametrize("ids", [(1, 0), (2, 0, 1), (3, 1, 2), (2, 0, 4, 1, 3)])
@pytest.mark.parametrize(("header", "key"), [("", "1"), ("Unnamed: 0", "Unnamed: 0")])
@pytest.mark.parametrize("other_is_table", [False, True])
def test_an_unnamed_column_of_shuffled_ids_is_refused(write, ids, header, key, other_is_table):
    def table(name, order):
        return write(name, [f"{header},mt", *(f"{n},text {n}" for n in order)])

    clean = [f"text {n}" for n in sorted(ids)]
    files = [table("a.csv", ids), table("b.csv", sorted(ids)) if other_is_table else write("b.txt", clean)]
    with pytest.raises(InputError, match=f"would be matched by position.*--field '?id={key}"):
        load(files)
    assert list(load(files, field=f"id={key}").pool.texts) == [text for text in clean for _ in files]
    assert list(load(files, field="id=").pool.texts)[::2] == [f"text {n}" for n in ids]


def test_a_short_column_that_may_be_a_feature_draws_a_warning_and_a_rising_index_none(write, caplog):
    plain = write("b.txt", list("xyz"))
    load([write("a.csv", [",mt", "0,a", "1,b", "3,c"]), plain])
    assert "another order" not in caplog.text
    load([write("a.csv", ["Zeile,mt", "2,a", "0,b", "1,c"]), plain])
    assert "--field 'id=Zeile'" in caplog.text


@pytest.mark.parametrize("names", [["town", "town", "port", "port"], [0, 0, 1, 1]])
@pytest.mark.parametrize("has_ids", [False, True])
def test_a_row_for_each_segment_gives_its_document_and_group(jsonl, names, has_ids):
    path = jsonl("meta", [{"domain": "news" if n < 2 else "speech", "docid": name} for n, name in enumerate(names)])
    system = jsonl("a", [{"id": n, "mt": text} for n, text in enumerate("abcd")]) if has_ids else list("abcd")
    corpus = load({"A": system}, docs=path, by=path)
    assert (corpus.documents.tolist(), corpus.labels) == ([0, 0, 1, 1], ["news", "news", "speech", "speech"])


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("d.csv", "id,doc_id,domain\n1,d1,news\n2,,\n", "line 3: no document in 1 row"),
        ("d.csv", "id,doc_id,domain\n1,d1,news\n2,d1,\n", "line 3: no group in 1 row"),
        ("d.csv", "id,doc_id,domain\n1,South,news\n2,south,news\n", "line 3: 'south' differs from 'South' only in"),
        ("d.csv", "doc_id,domain\nd1,news\n,news\n", "line 3: no document in 1 row"),
        ("d.txt", "\nd1\n", "line 1: no document in 1 row"),
    ],
)
def test_blank_or_misspelled_names_draw_a_warning(write, caplog, name, content, warning):
    path = write(name, content)
    load({"A": OURS}, docs=path, by=path)
    assert warning in caplog.text


def test_a_blank_system_is_named_by_its_line(write):
    with pytest.raises(InputError, match='line 3: has no "system" in 1 record'):
        load([write("a.csv", "system,id,mt\nA,0,a\n,1,b\nB,0,c\nB,1,d\n")])


@pytest.mark.parametrize(
    ("records", "notice"),
    [
        ([{"mt": "a"}], 'read 1 segment (text from "mt"), matched by position'),
        (
            [{"key": "k", "mt": "a"}] * 2,
            'read 1 segment in 2 records (text from "mt"), matched by "key", starting with k',
        ),
        (
            [{"id": n, "text": "a"} for n in (0, 1)],
            'read 2 segments (text from "text"), matched by "id", starting with 0',
        ),
    ],
)
def test_one_notice_says_how_a_file_was_read(jsonl, told, records, notice):
    path = jsonl("a", records)
    load([path])
    assert told() == f"{path}: {notice}"


def test_a_long_file_is_read_in_pieces_like_a_short_one(jsonl, tiny_chunks):
    records = [{"id": f"s{n}", "mt": f"text {n}", **({"bonus": 1} if n < 30 else {})} for n in range(40)]
    pool = load([jsonl("a", [*records, {"id": "s0", "mt": "again"}])]).pool
    assert (pool.n_segments, list(pool.texts)[:3], pool.columns["a", "bonus"].sum()) == (
        40,
        ["text 0", "again", "text 1"],
        30,
    )


def test_changed_ids_give_the_clean_result_or_an_error(write, jsonl):
    rng, outcomes = random.Random(0), []

    def saved(name, size, first, key):
        rows = [{key: first + n, "ref" if name == "R" else "mt": f"{name} says {n}"} for n in range(size)]
        rows = rng.sample(rows, size) if rng.random() < 0.5 else rows
        rows = rows[1:] if rng.random() < 0.05 and name != "A" else rows
        if rng.random() < 0.5:
            return jsonl(f"{name}.jsonl", rows)
        return write(f"{name}.csv", [",".join(map(str, row)) for row in [rows[0], *(row.values() for row in rows)]])

    for _ in range(150):
        size, first = rng.randint(4, 7), rng.randint(0, 1)
        keys = rng.sample(["id", "seg_id", "index", "item_id", "uid", "foo", "Zeile"], 2)
        files = [saved(name, size, first ^ (rng.random() < 0.1), rng.choice(keys)) for name in "ABR"]
        clean = [f"R says {n}" for n in range(size)]
        reference = write("R.txt", clean) if rng.random() < 0.3 else files[2]
        with suppress(InputError):
            corpus = load(files[:2], [reference])
            texts = list(corpus.pool.texts)
            rows = sorted(zip(texts[::2], texts[1::2], corpus.references[0], strict=True))
            assert rows == [(f"A says {n}", f"B says {n}", clean[n]) for n in range(size)]
            outcomes.append(True)
    assert 20 < len(outcomes) < 150


def test_labels_of_one_word_are_references_if_they_are_as_long(write):
    path = write("old.tsv", ["label\tpredictions", "offen\töffnen", "Haus\tHeim"])
    assert load({"A": ["a", "b"]}, [path]).references == [["offen", "Haus"]]
    with pytest.raises(InputError, match="two keys that could be the reference"):
        load({"A": ["a"]}, [write("short.tsv", ["label\tpredictions", "Yes\tWe will do that."])])


def test_what_a_file_of_several_systems_may_hide_is_pointed_out(jsonl, caplog):
    path = jsonl("a", [{"id": 0, "system": name, "text": name} for name in ("A", "refA")])
    load([path])
    assert "give --field system=system" in caplog.text
    assert load([path], field="system=system").pool.systems == ("A", "refA")
    assert "system refA is named like a reference" in caplog.text


def test_a_list_that_numpy_shortened_is_refused(write):
    with pytest.raises(InputError, match="line 2: has a broken or shortened list"):
        load([write("a.csv", "id,samples\n0,['a' 'b' ... 'c']\n")])


def test_times_and_the_order_of_arrival_are_no_ids(jsonl):
    timed = [jsonl(f"t{late}", [{"created": late + n, "mt": "x"} for n in range(20)]) for late in (1, 3)]
    orders = {"a": [1, 0, 3, 2], "b": [2, 3, 1, 0]}
    named = [jsonl(f, [{"id": f"s{n}", "no": no, "mt": "x"} for n, no in enumerate(orders[f])]) for f in orders]
    assert (load(timed).pool.n_segments, load(named).pool.n_segments) == (20, 4)
