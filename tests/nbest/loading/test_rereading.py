import io
import os
import sys

import pytest

from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.loading.rereading import muted, rereadable


def test_streams_are_read_twice_and_warn_once(monkeypatch, told):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"caf\xe9@@ s\n"))))
    pipe, end = os.pipe()
    os.write(end, b"0.5\n")
    os.close(end)
    given = Inputs.of({"A": "-", "B": iter(["b"])}, scores={"qe": {"A": f"/dev/fd/{pipe}", "B": [1]}})
    with rereadable(given, ReadOptions.of(encoding="-=latin-1")) as (inputs, options):
        with muted():
            first = load_corpus(inputs, options).pool
        for pool in (first, load_corpus(inputs, options).pool):
            assert (list(pool.texts), pool.scores["qe"].tolist()) == (["café@@ s", "b"], [0.5, 1])
        assert told().count("subword marks") == 1
        with pytest.raises(InputError, match=r"^standard input, line 1"):
            load_corpus(inputs)
    os.close(pipe)
    assert not os.path.exists(inputs.systems["A"])  # noqa: PTH110
