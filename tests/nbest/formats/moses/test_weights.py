import io

import pytest

from nbest.errors import InputError
from nbest.formats.moses.weights import read_weights, write_weights


def test_write_then_read(write):
    weights = {"LM0": 0.5, "TM0.0": 0.1 + 0.2, "TM0.1": -2.0, "n_tokens": 1.0, "n tokens": 2.0, "w_a": 3.0, "Glue": 4.0}
    sparse = {"w_a", "Glue"}
    write_weights(file := io.StringIO(), weights, sparse)
    expected = "[weight]\nLM0= 0.5\nTM0= 0.30000000000000004 -2\nn-tokens= 1\nn-tokens'= 2\nw_a= 3\nGlue_= 4\n"
    assert file.getvalue() == expected
    assert read_weights(write("moses.ini", expected), weights, sparse) == weights


@pytest.mark.parametrize(
    "content",
    [
        "# tuned\n[feature]\nKENLM name=LM0\n[weight]\r\nLM0= 0.5 # ok\r\nU0 UNTUNEABLE\r\nTM0= 1 2\n[threads]\n4",
        "LM0= 0.5\nTM0= 1\nTM0= 2\n",
        "LM0 0.5\nTM0.0=1\nTM0.1 = 2\n",
        "LM0=0.5\nTM0=1 2\n",
    ],
)
def test_other_spellings(write, content):
    assert read_weights(write("weights", content)) == {"LM0": 0.5, "TM0.0": 1, "TM0.1": 2}


@pytest.mark.parametrize(
    "content", ["", "[weight-l]\n0.5\n", "LM0= 0,5\n", "LM0= nan\n", "LM0=\n", "0.5\n", "0.5 0.2\n"]
)
def test_bad_files(write, content):
    with pytest.raises(InputError, match="its weights on each line"):
        read_weights(write("weights", content))
