import random
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, iter_corpus, load_corpus


def moses(ids):
    return [f"{id_} ||| text {id_} ||| F0= -1 ||| -1" for id_ in ids]


def test_files_and_strings_mix(write, lists):
    corpus = load_corpus(
        Inputs.of(
            {"deep": [["a", "b"], "c"], "file": write("list", moses([0, 1])), "blank": ["x\n", ""]},
            references=[write("ref", ["r0", "r1"]), ["s0", None]],
            sources={"": ["q0", "q1"], "file": write("src", ["p0", "p1"])},
            docs=[7, 3],
        )
    )
    assert corpus.given_order == ("deep", "file", "blank")
    assert lists(corpus.pool) == [["x", "a", "b", "text 0"], ["", "c", "text 1"]]
    assert corpus.references == [["r0", "r1"], ["s0", ""]]
    assert (corpus.source_of("deep"), corpus.source_of("file")) == (["q0", "q1"], ["p0", "p1"])
    assert corpus.documents.tolist() == [0, 1]


def test_options_may_use_a_systems_given_or_final_name():
    corpus = load_corpus(
        Inputs.of({"test": ["a@@ b"]}, sources={"test": ["s"]}, scores={"qe:dev": [2]}),
        ReadOptions.of(postprocess=["dev=bpe"]),
        rename=lambda names: ["dev"],
    )
    assert (corpus.pool.systems, corpus.pool.texts[0], corpus.sources) == (("dev",), "ab", {"dev": ["s"]})


@pytest.mark.parametrize("name", ["dev", "test"])
def test_a_format_may_use_a_systems_given_or_final_name(write, name):
    options = ReadOptions.of(input_format=f"{name}=plain")
    corpus = load_corpus(
        Inputs.of([write("test.txt", ["0 ||| a ||| F0= -1 ||| -1"])]), options, rename=lambda _: ["dev"]
    )
    assert list(corpus.pool.texts) == ["0 ||| a ||| F0= -1 ||| -1"]


def test_input_paths():
    paths = Inputs.of(["A=a", "b"], references=["r", ["x"]], sources=["A=s"], docs="d", scores=["q:A=f"]).paths()
    assert paths == ["a", "b", "r", "s", "d", "f"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"references": [["a b c d"]]}, r"system A: has 2 segments, but references\[0\] has 1 segment"),
        ({"references": [["a", "b", "c"], ["d", "e", "f"]]}, "not a list for each segment"),
        ({"references": ["a b c d", "x y z w"]}, r"\[sentences\]"),
        ({"references": [[["a"], ["b"]]]}, "not a string"),
        ({"sources": ["guten Morgen", "guten Tag"]}, '{"": sentences}'),
        ({"sources": ["hallo", "danke"]}, '{"": sentences}'),
        ({"sources": {"B": ["a", "b"]}}, "'B', which is not given"),
        ({"docs": ["d"]}, "docs has 1"),
        ({"references": ["-"], "docs": "-"}, "more than once"),
    ],
)
def test_arguments_in_the_wrong_shape(arguments, message):
    with pytest.raises(InputError, match=message):
        load_corpus(Inputs.of({"A": ["a b c d", "x y z w"]}, **arguments))


@pytest.mark.parametrize("systems", [[], [["a"]], ["a b", "c d"], {"A": 3}, {"A": [1]}, {"A": []}, {"A": ["\ud800"]}])
def test_what_is_not_a_system(systems):
    with pytest.raises(InputError):
        load_corpus(Inputs.of(systems))


def test_the_odd_file_is_blamed(write):
    systems = [write("A", ["a", "b"]), write("B", ["a", "b"])]
    with pytest.raises(InputError, match=r"ref: has 3 lines, but .*A has 2 lines"):
        load_corpus(Inputs.of(systems, references=[write("ref", ["a", "b", "c"])]))


def test_blank_lines_at_the_end(write, told):
    corpus = load_corpus(
        Inputs.of([write("A", moses([0, 1])), write("B", "a\n\n\n")], references=[write("ref", "x\ny\n\n")])
    )
    assert corpus.pool.n_segments == 2
    assert told().count("dropped 1 blank line") == 2


def test_missing_segments_are_named_or_filled_in(write, lists, told):
    system, source = write("A.log", "H-2\t-1\tc\nH-0\t-1\ta\n"), write("src", ["w", "x", "y", "z"])
    with pytest.raises(InputError, match=r"lacks 2 of 4 segments: ids 1, 3.*--allow-missing"):
        load_corpus(Inputs.of([system], sources=source))
    pool = load_corpus(Inputs.of([system], sources=source), ReadOptions.of(allow_missing=True)).pool
    assert lists(pool) == [["a"], [""], ["c"], [""]]
    assert pool.finite.tolist() == [True, False, True, False]
    assert "2 missing segments, from id 1" in told()


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([1, 2], "id 0. Ids must count from 0"),
        ([0, 1, 0, 1], "line 3: id 0 comes again"),
        ([0, 1, 2], "has 3 segments, but .* has 2"),
        ([0], "lacks 1 of 2 segments: id 1"),
    ],
)
def test_wrong_ids(write, ids, message):
    with pytest.raises(InputError, match=message):
        load_corpus(Inputs.of([write("A", moses(ids))], references=[["a"] * (3 if ids == [1, 2] else 2)]))


def test_ids_sort_as_numbers(read):
    assert list(read(moses(sorted(range(12), key=str))).texts) == [f"text {id_}" for id_ in range(12)]


@pytest.mark.parametrize("allow_missing", [False, True])
@pytest.mark.parametrize("huge", [999999999999, 99999999, "9" * 5000])
def test_a_huge_id_allocates_nothing_large(read, huge, allow_missing):
    read(moses([0, 0]))
    tracemalloc.start()
    with pytest.raises(InputError, match=r"limit|lacks"):
        read(moses([0, huge]), allow_missing=allow_missing)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 << 20


def test_limit_on_a_text(write):
    long = write("long", ["a", "é" * 600_000])
    for arguments in ({"systems": [long]}, {"systems": {"A": ["a", "b"]}, "references": [long]}):
        with pytest.raises(InputError, match="line 2: the text is longer than the limit"):
            load_corpus(Inputs.of(**arguments))


def test_blocks(write, read, lists):
    assert lists(read(["a", "", " ", "", "b", "", "", "", ""], nbest_size=3)) == [["a"], ["", "b"], [""]]
    with pytest.raises(InputError, match="has 6 lines, but 4 are expected"):
        load_corpus(Inputs.of([write("A", list("abcdef"))], sources={"": ["x", "y"]}), ReadOptions.of(nbest_size=2))
    with pytest.raises(InputError, match="not a multiple of --nbest-size 4"):
        read(list("abcdef"), nbest_size=4)


def test_one_best_beside_blocks(write, lists):
    systems = [write("A", list("abcd")), write("B", list("xy"))]
    with pytest.raises(InputError, match="--input-format B=plain"):
        load_corpus(Inputs.of(systems, references=[["r", "s"]]), ReadOptions.of(nbest_size=2))
    pool = load_corpus(Inputs.of(systems), ReadOptions.of(nbest_size=2, input_format="B=plain")).pool
    assert lists(pool) == [["a", "b", "x"], ["c", "d", "y"]]


def flatten(corpora):
    rows, segments = [], []
    for corpus in corpora:
        pool = corpus.pool
        for row, text in enumerate(pool.texts):
            values = {key: str(column[row]) for key, column in {**pool.columns, **pool.scores}.items() if column[row]}
            rows.append((corpus.first_segment + pool.segment[row], pool.system[row], pool.rank[row], text, values))
        segments += zip(corpus.references[0], corpus.source_of("A"), strict=True)
    return rows, segments


@pytest.mark.parametrize("seed", range(8))
def test_blocks_of_documents_equal_the_whole(write, tiny_chunks, seed):
    rng = random.Random(seed)
    size = rng.randrange(30, 60)
    ids = [id_ for id_ in range(size - 9 * (seed % 4 == 1)) if seed % 4 != 3 or rng.random() < 0.9]
    listed = [
        f"{id_} ||| w{rng.randrange(3)} ||| F0= {-rng.random()} s_{rng.randrange(9)}= 1 ||| {-rng.random()}"
        for id_ in ids
        for _ in range(rng.randrange(1, 9))
    ]
    docs = np.cumsum([rng.random() < 0.4 for _ in range(size)]).tolist()
    systems = [write("A", listed), write("B", [f"b{rng.random()}" for _ in range(2 * size)] + [""])]
    arguments = {
        "references": [write("ref", [f"r{index}" for index in range(size)])],
        "sources": write("src", [f"s{index}" for index in range(size)] + ["", ""]),
        "docs": write("docs", docs),
        "scores": {"q:A": write("qa", range(len(listed))), "q:B": write("qb", range(2 * size))},
    }
    setup = Inputs.of(systems, **arguments), ReadOptions.of(nbest_size=2, top_k=5, allow_missing=seed % 2 == 1)
    blocks = list(iter_corpus(*setup))
    assert len(blocks) > 3
    assert all(docs[block.first_segment] != docs[block.first_segment - 1] for block in blocks[1:])
    assert flatten(blocks) == flatten([load_corpus(*setup)])


@pytest.mark.parametrize(
    ("ids", "references", "scores"),
    [(range(99), 100, 99), (range(100), 99, 100), ([*range(50), *range(51, 100)], 100, 99), (range(100), 100, 60)],
)
def test_late_faults_read_the_same_in_blocks(write, tiny_chunks, ids, references, scores):
    arguments = {"references": [write("ref", ["r"] * references)], "scores": {"q": write("q", range(scores))}}
    messages = set()
    for load in (load_corpus, lambda inputs: list(iter_corpus(inputs))):
        with pytest.raises(InputError) as error:
            load(Inputs.of([write("A", moses(ids))], **arguments))
        messages.add(str(error.value))
    assert len(messages) == 1


def test_memory_in_blocks_does_not_grow_with_the_segments(write, monkeypatch):
    monkeypatch.setattr("nbest.files.reading.CHUNK_BYTES", 1 << 14)
    monkeypatch.setattr("nbest.loading.BLOCK_CANDIDATES", 500)
    peaks = []
    for size in (100, 5_000, 50_000):
        system, docs = write("A", moses(range(size))), write("docs", (index // 9 for index in range(size)))
        tracemalloc.start()
        assert sum(len(block.pool) for block in iter_corpus(Inputs.of([system], docs=docs), jobs=1)) == size
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_plain_text_loads_no_compiler(write):
    program = (
        "import sys, nbest.loading as l; l.load_corpus(l.Inputs.of(sys.argv[1:])); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, write("A", ["a"]), write("B", ["b"])], check=True)
