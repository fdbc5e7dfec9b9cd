import contextlib
import gzip
import io
import random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nbest.compute.arrays import offsets_of
from nbest.errors import InputError
from nbest.formats.jsonl import write_jsonl
from nbest.formats.moses.lists import write_moses
from nbest.pool.pool import SystemList
from nbest.pool.texts import Texts

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("saved", [str.encode, lambda text: gzip.compress(text.replace("\n", "\r\n").encode("utf-16"))])
def test_one_pool_reads_the_same_in_every_format(read, lists, columns, one_pool, one_pool_file, saved):
    name, content = one_pool_file
    pool = read(saved(content), nbest_size=2)
    depth = 1 if name in ("wmt-xml", "sgml") else 2
    assert lists(pool) == [[text for text, _ in segment[:depth]] for segment in one_pool]
    if name not in ("wmt-xml", "sgml", "blocks"):
        assert columns(pool)["total"] == pytest.approx([score for segment in one_pool for _, score in segment])


PIECES = [*b'\n\r\t |=:"<>/&{}[],-.e09\\\x00\xff', b"|||", b"nan", b"9" * 30, b"\xef\xbb\xbf", b"null", b"<seg>"]


def mutate(data, rng):
    for _ in range(rng.randrange(1, 4)):
        start = rng.randrange(len(data) + 1)
        piece = rng.choice(PIECES)
        piece = rng.choice([b"", data[start // 2 : start], bytes([piece]) if isinstance(piece, int) else piece])
        data = data[:start] + piece + data[start + rng.choice([0, 0, 1, 1, 5, 40, 1000]) :]
    return data


def test_a_mutated_file_gives_a_pool_or_an_input_error(read, one_pool_file):
    name, content = one_pool_file
    rng = random.Random(name)
    refused = 200
    for trial in range(200):
        with contextlib.suppress(InputError):
            pool = read(mutate(content.encode(), rng), nbest_size=2, allow_missing=trial % 2 == 0)
            assert np.diff(pool.offsets).min() > 0
            assert {len(list(pool.texts)), *map(len, pool.columns.values())} == {len(pool)}
            refused -= 1
    assert 0 < refused < 200


@st.composite
def system_lists(draw, text):
    sizes = draw(st.lists(st.integers(1, 3), min_size=1, max_size=4))
    rows = sum(sizes)
    names = ["LM0", "TM0.0", "TM0.1", "x%:y", "total", "w_a", "w_é=b"]
    values = st.lists(st.floats() | st.just(0.0), min_size=rows, max_size=rows)
    columns = {name: np.array(draw(values)) for name in names}
    texts = Texts.of(draw(st.lists(text, min_size=rows, max_size=rows)))
    return SystemList(texts, offsets_of(sizes), columns, frozenset(names[-2:]))


LINE = st.text(st.characters(codec="utf-8", exclude_characters="\n\0"), max_size=12)
FIELD = (LINE | st.sampled_from(["a ||| b", "| |", "F0= 1", "0-0"])).map(lambda text: text.strip(" "))


@pytest.mark.parametrize(("writer", "text"), [(write_moses, FIELD), (write_jsonl, LINE)])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(drawn=st.data())
def test_write_then_read_is_the_identity(read, writer, text, drawn):
    written = drawn.draw(system_lists(text))
    writer(file := io.StringIO(newline=""), written)
    pool = read(file.getvalue(), duplicates="keep")
    assert (list(pool.texts), pool.offsets.tolist()) == (list(written.texts), written.offsets.tolist())
    expected = {("A", name): values for name, values in written.columns.items() if values.any() or "_" not in name}
    np.testing.assert_equal(
        dict(pool.columns), {key: values + 0 if key in pool.sparse else values for key, values in expected.items()}
    )
    assert pool.sparse == {key for key in expected if "_" in key[1]}


def test_moses_labels_suit_its_tuner():
    columns = {"n_tokens": np.array([3.0]), "my lm": np.array([-1.5]), "Glue": np.array([2.0])}
    candidates = SystemList(Texts.of(["a"]), np.array([0, 1]), columns, frozenset({"Glue"}), {"qe": np.array([0.5])})
    write_moses(file := io.StringIO(), candidates, first_segment=7)
    assert file.getvalue() == "7 ||| a ||| n-tokens= 3 my-lm= -1.5 qe= 0.5 Glue_= 2 ||| 0\n"
