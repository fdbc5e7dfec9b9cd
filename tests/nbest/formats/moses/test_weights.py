import io

import pytest

from combiner.decoders.weights_file import WeightsFile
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


INI = """[feature]
PhraseDictionaryMemory name=TM0 num-features=3 tuneable-components=1,0,1
LexicalReordering num-features=2 tuneable-components=false,true
[weight]#tuned
LM0= 9
TM0= 0.1 0.2 0.3#comment
LexicalReordering0= 4 5
LM0= 0.5
w_#= 2
[weight-file]
sparse
"""


def test_a_moses_ini_is_read_as_moses_reads_it(write, told):
    write("sparse", "# by kbmira\nw_a 0.25\nw_# 7\n")
    weights = {"LM0": 0.5, "TM0.0": 0.1, "TM0.1": 0.3, "LexicalReordering0": 5, "w_#": 2, "w_a": 0.25}
    assert read_weights(write("moses.ini", INI)) == weights
    assert "line 5: LM0 comes again on line 8" in told()


def test_tuned_weights_go_where_moses_reads_them(write):
    write("sparse", "w_a 0.25\n")
    file, tuned = WeightsFile(write("moses.ini", INI)), {"LM0": 1.0, "TM0.0": 2.0, "TM0.1": 3.0, "w_a": 4.0}
    assert file.weights(list(tuned), {"w_a"})["w_a"] == 0.25
    lines = file.holding(tuned, {"w_a"})
    assert lines[5:10] == ["TM0= 2.0 0.2 3.0#comment", "LexicalReordering0= 4 5", "LM0= 1.0", "w_#= 2", "w_a= 4.0"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(INI, "line 11: its .weight-file. sparse does not exist"), ("[weight]\nA= 1\n[weight-overwrite]\nA= 2", "line 4")],
)
def test_weights_from_elsewhere_are_not_ignored(write, content, message):
    with pytest.raises(InputError, match=message):
        read_weights(write("moses.ini", content))
