"""Records in every role, aligned by id."""

import json
from dataclasses import replace

import pytest

from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, iter_corpus, load_corpus


@pytest.fixture
def keyed(write):
    """A file whose every text is its name and the id."""

    def make(name, ids, id_key="id", key="text"):
        return write(name, [json.dumps({id_key: id_, key: f"{name}{id_}"}) for id_ in ids])

    return make


def load(systems, references=(), source=None, **options):
    return load_corpus(Inputs.of(systems, references, sources=source), ReadOptions.of(**options))


def test_the_order_is_the_sources_or_else_the_first_files(keyed):
    systems, reference = [keyed("B", "yxz"), keyed("A", "zyx")], keyed("R", "xzy")
    corpus = load(systems, [reference])
    assert (" ".join(corpus.pool.texts), corpus.references) == ("Ay By Ax Bx Az Bz", [["Ry", "Rx", "Rz"]])
    corpus = load(systems, [reference], keyed("S", "xyz"))
    assert (" ".join(corpus.pool.texts), corpus.references) == ("Ax Bx Ay By Az Bz", [["Rx", "Ry", "Rz"]])


@pytest.mark.parametrize("first", [0, 1])
def test_numbers_are_one_id_however_they_are_spelled(keyed, write, first):
    a, b = first, first + 1
    systems = [keyed("A", [b, a]), keyed("B", [f"0{a}", f"{b}.0"], key="mt"), keyed("C", [float(b), str(a)])]
    assert " ".join(load(systems, [write("ref", "x\ny")]).pool.texts) == f"A{a} B0{a} C{a} A{b} B{b}.0 C{b}.0"
    assert list(load(systems[:1], source=keyed("S", [b, a])).pool.texts) == [f"A{b}", f"A{a}"]


def test_a_missing_or_foreign_id_is_named(keyed):
    whole, short = keyed("A", "xyz"), keyed("B", "xz")
    for systems in ([whole, short], [short, whole]):
        with pytest.raises(InputError, match=r"B: lacks 1 of 3 segments: id y\."):
            load(systems)
    assert list(load([whole, short], allow_missing=True).pool.texts) == ["Ax", "Bx", "Ay", "", "Az", "Bz"]
    with pytest.raises(InputError, match="B: lacks 1 of 3 segments, such as id y"):
        load([whole], [short])
    with pytest.raises(InputError, match="A, line 2: id y is not in"):
        load([whole], source=short)


def test_a_repeated_id_is_named(keyed, write, told):
    assert load([keyed("A", "xxyz")], duplicates="keep").pool.offsets.tolist() == [0, 2, 3, 4]
    assert "line 2: id x is also on line 1" in told()
    with pytest.raises(InputError, match="line 3: id x is also on line 1"):
        load([keyed("A", "xyx", "doc_id", "hypothesis")])
    with pytest.raises(InputError, match="line 3: id x is also on line 2"):
        load([keyed("A", "x")], [write("r.csv", "id,ref\nx,a\nx,b")])


def test_ids_that_start_again_in_each_document(write):
    path = write("a.csv", "doc_id,seg_id,mt\nd,1,a\nd,2,b\ne,1,c\n")
    with pytest.raises(InputError, match="--field id=doc_id --field id=seg_id"):
        load([path])
    corpus = load_corpus(Inputs.of([path], docs=path), ReadOptions.of(field=["id=doc_id", "id=seg_id"]))
    assert (list(corpus.pool.texts), corpus.documents.tolist()) == (["a", "b", "c"], [0, 0, 1])


def test_an_order_that_plain_files_may_not_share_draws_a_warning(keyed, write, told):
    load([keyed("A", ["s2", "s1"])], [write("ref", "a\nb")])
    assert "files without ids must follow it" in told()
    load([keyed("B", [1, 2, 4], key="mt")])
    assert "the ids skip 3" in told()


@pytest.mark.parametrize("refs", [lambda text: {"refA": {"ref": text, "note": "n"}}, lambda text: {"refPE": text}])
def test_a_wmt_test_set_serves_in_every_role(keyed, write, refs):
    records = [
        {"doc_id": name, "domain": domain, "tgt_lang": name[:2], "src_text": f"S\n\n{name}", "refs": refs(f"R{name}")}
        for name, domain in (("is_2", "news"), ("cs_1", "news"), ("is_1", "social"))
    ]
    test_set = write("test.jsonl", map(json.dumps, records))
    system = keyed("A", ["cs_1", "is_1", "is_2"], "doc_id", "hypothesis")
    inputs = replace(Inputs.of([system], [test_set], sources=test_set, docs=test_set), by=test_set)
    for where in ("doc_id=is*", "tgt_lang=is"):
        corpus = load_corpus(inputs, ReadOptions.of(where=where))
        assert (list(corpus.pool.texts), corpus.references) == (["Ais_2", "Ais_1"], [["Ris_2", "Ris_1"]])
        assert corpus.sources == {"": ["S\n\nis_2", "S\n\nis_1"]}
        assert (corpus.labels, corpus.documents.tolist()) == (["news", "social"], [0, 1])


def test_a_wmt_documents_file(write, told):
    path = write("en-de.docs", ["news\td1", "news\td1", "social\td2"])
    corpus = load_corpus(replace(Inputs.of({"A": ["a", "b", "c"]}, docs=path), by=path))
    assert (corpus.labels, corpus.documents.tolist(), told()) == (["news", "news", "social"], [0, 0, 1], "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"field": "text=targte"}, "--field text=targte has no effect.*id, text"),
        ({"field": "colour=red"}, "unknown --field role"),
        ({"field": "text"}, "ROLE=KEY"),
        ({"where": "lp=en-de"}, "--where lp=en-de has no effect"),
        ({"where": "id=q*"}, r"no record with id=q\*. Check --where. It has x, y"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(keyed, options, message):
    with pytest.raises(InputError, match=message):
        load([keyed("A", "xy")], **options)


def test_a_models_fields_hold_where_a_file_has_them(keyed):
    options = ReadOptions().over(ReadOptions.of(field=["text=de", "ref=gold"]).remembered())
    assert list(load_corpus(Inputs.of([keyed("A", "x", key="de"), keyed("B", "x")]), options).pool.texts) == [
        "Ax",
        "Bx",
    ]


def test_blocks_give_what_the_whole_gives(keyed, tiny_chunks):
    ids = [f"s{number * 7 % 40}" for number in range(40)]
    inputs = Inputs.of([keyed("A", sorted(ids)), keyed("B", ids[::-1])], sources=keyed("S", ids))
    blocks = list(iter_corpus(inputs))
    assert len(blocks) > 1
    assert [text for block in blocks for text in block.pool.texts] == [name + id_ for id_ in ids for name in "AB"]


def test_systems_that_failed_in_memory():
    with pytest.raises(InputError, match="allow_missing"):
        load({"A": ["a", None]})
    options = replace(ReadOptions.of(allow_missing=True), absent=("C",))
    pool = load_corpus(Inputs.of({"A": ["a", None], "B": [None, None]}), options).pool
    assert (pool.systems, list(pool.texts)) == (("A", "B", "C"), ["a", "", "", "", "", ""])


def test_a_column_that_is_imported_as_the_metric_is_no_feature(write):
    path = write("a.csv", "id,mt,score,qe\nx,a,0.5,1\ny,b,0.25,2\n")
    corpus = load_corpus(Inputs.of([path], metric_scores={"a": path}))
    assert list(corpus.pool.columns) == [("a", "qe")]
    assert corpus.metric_scores["scores"].tolist() == [0.5, 0.25]
