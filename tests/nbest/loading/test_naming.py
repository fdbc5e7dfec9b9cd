import pytest

from nbest.errors import InputError
from nbest.loading.naming import name_systems


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["out/A.txt", "B.nbest.gz", "mine=x/y.txt", "-", "v1.2.txt"], ["A", "B", "mine", "stdin", "v1.2"]),
        (["runs/base/dev/hyp.txt", "runs/big/dev/hyp.txt", "other.txt"], ["base", "big", "other"]),
        (["hyp.marian", "hyp.fairseq.gz"], ["marian", "fairseq"]),
        (["a/1/hyp.txt", "a/2/hyp.txt", "b/1/hyp.txt"], ["a/1", "a/2", "b/1"]),
        (["a/hyp.txt", "b/hyp.nbest"], ["a", "b"]),
        (["runs/lr=0.1/hyp.txt"], ["hyp"]),
    ],
)
def test_names(arguments, names):
    assert list(name_systems(arguments)) == names


def test_a_file_that_exists_is_a_path(write, tmp_path, monkeypatch):
    write("beam=5.txt", "a\n")
    monkeypatch.chdir(tmp_path)
    assert name_systems(["beam=5.txt", "A=beam=5.txt"]) == {"beam=5": "beam=5.txt", "A": "beam=5.txt"}


@pytest.mark.parametrize("arguments", [["A=x", "A=y"], ["A.txt", "A=y"], ["A.txt", "./A.txt"], ["A.txt", "A.txt.gz"]])
def test_two_systems_with_one_name(arguments):
    with pytest.raises(InputError, match=r"two systems are named 'A'.*NAME=PATH"):
        name_systems(arguments)
