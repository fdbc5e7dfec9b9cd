import inspect
import pickle
from typing import Annotated

import pytest

import combiner
from combiner.arguments import Expand, flattened


def size(width, *, height=1, depth=1):
    return width, height, depth


@flattened
def box(own: Annotated[tuple, Expand(size, without=("depth",), height=2)], label="", *, lid=False):
    return own, label, lid


def test_a_groups_arguments_are_offered_one_by_one_and_arrive_as_a_record():
    assert str(inspect.signature(box)) == "(width, label='', *, height=2, lid=False)"
    assert box(5, "a", lid=True) == ((5, 2, 1), "a", True)
    assert box.parsed((1, 1, 1)) == ((1, 1, 1), "", False)
    with pytest.raises(TypeError, match="depth"):
        box(5, depth=3)


def test_public_functions_can_be_sent_to_other_processes():
    assert pickle.loads(pickle.dumps(combiner.combine)) is combiner.combine
