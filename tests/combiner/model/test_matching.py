import pytest

from combiner.model.matching import match_systems
from nbest.errors import InputError


@pytest.mark.parametrize(
    ("given", "tuned", "expected"),
    [
        (["B", "A"], ["A", "B"], ["B", "A"]),
        (["anything"], ["dev"], ["dev"]),
        (["b.test", "a.test"], ["a.dev", "b.dev"], ["b.dev", "a.dev"]),
        (["test_a", "b"], ["dev_a", "b-dev"], ["dev_a", "b-dev"]),
    ],
)
def test_names_match(given, tuned, expected):
    assert match_systems(given, tuned) == expected


@pytest.mark.parametrize(
    ("given", "tuned", "words"),
    [
        (["A"], ["A", "B"], "needs B.*B=PATH"),
        (["A", "C"], ["A", "B"], "not tuned with C.*B=PATH"),
        (["A", "B", "C"], ["A", "B"], "not tuned with C"),
        (["latest", "B"], ["la", "B"], "not tuned with latest"),
        (["a.test", "test.a"], ["a.dev", "b.dev"], "a.dev=PATH b.dev=PATH"),
    ],
)
def test_other_names_are_refused(given, tuned, words):
    with pytest.raises(InputError, match=words):
        match_systems(given, tuned)
