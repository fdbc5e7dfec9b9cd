"""The plain code that spares a small input a compile gives exactly what the kernel gives."""

import math
import random

import numpy as np
import pytest

from features.metrics.agreement import mean_f_scores
from features.metrics.matches import clipped_matches
from nbest.compute import kernels
from nbest.compute.arrays import offsets_of
from nbest.errors import InputError
from nbest.formats.base import OpenedFile
from nbest.formats.moses.lists import read_moses
from nbest.pool.copies import first_copies
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import PlainWords, Tokenizer, Tokens, characters


@pytest.fixture
def same_both_ways(monkeypatch):
    def check(work):
        monkeypatch.setattr(kernels, "_is_compiled", lambda _: False)
        results = []
        for patience in (math.inf, 0):
            monkeypatch.setattr(kernels, "_FALLBACK_SECONDS", patience)
            results.append(work())
        np.testing.assert_equal(*results)
        assert len({repr([getattr(part, "dtype", None) for part in result]) for result in results}) == 1

    return check


def random_texts(count):
    rng = random.Random(0)
    return Texts.of("".join(rng.choices("aaB1.,-中é   \t\xa0", k=rng.randrange(7))) for _ in range(count))


@pytest.mark.parametrize(("kind", "name"), [(PlainWords, "plain"), *((Tokenizer, n) for n in ("13a", "none", "zh"))])
def test_words(same_both_ways, kind, name):
    same_both_ways(lambda: [*vars(kind(name, lowercase=True).encode(random_texts(500))).values()])


def test_characters(same_both_ways):
    same_both_ways(lambda: [*vars(characters(random_texts(500))).values()])


def test_copies(same_both_ways):
    same_both_ways(lambda: [first_copies(random_texts(500), offsets_of([0, 300, 1, 199]))])


@pytest.mark.parametrize(("segments", "longest"), [(40, 12), (3, 1), (0, 1)])
@pytest.mark.parametrize("n_references", [1, 3])
def test_matches(same_both_ways, segments, longest, n_references):
    rng = np.random.default_rng(0)

    def tokens(count):
        return Tokens.of([rng.integers(3, size=rng.integers(longest)).tolist() for _ in range(count)])

    offsets, against = offsets_of(rng.integers(5, size=segments)), rng.integers(50, size=(segments, n_references))
    arguments = tokens(offsets[-1]), offsets, tokens(50), against, 6
    same_both_ways(lambda: [clipped_matches(*arguments)])


@pytest.mark.parametrize(("segments", "longest"), [(60, 30), (60, 5), (3, 1), (0, 1)])
@pytest.mark.parametrize(("n_orders", "beta"), [(6, 2), (2, 1)])
def test_f_scores(same_both_ways, segments, longest, n_orders, beta):
    rng = np.random.default_rng(0)
    offsets = offsets_of(rng.integers(1, 12, size=segments))
    tokens = Tokens.of([rng.integers(3, size=rng.integers(longest)).tolist() for _ in range(offsets[-1])])
    group = rng.integers(-1, 3, size=offsets[-1])
    same_both_ways(lambda: [mean_f_scores(tokens, n_orders, offsets, group, 3, beta)])


@pytest.mark.parametrize(
    "line",
    [
        "1 |||  é  b ||| B= 0.12345678901234567890 A= -0 1e-3 ||| nan",
        "1 ||| a ||| b ||| A= 1e999 2 B= 3 ||| 1e999",
        "1 ||| c |||  ||| 0",
        "1 ||| c ||| B= 3 A= 1 2 s_a= 1 ||| 0\n1 ||| d ||| A= 1 2 B= 3 s_b= 1 ||| 0",
        "1 ||| c ||| A= 1 B= 3 ||| 0",
        "  ",
    ],
)
def test_moses_lines(same_both_ways, write, line):
    path = write("list", ["0 ||| a ||| A= 1 2 B= 3 ||| -4"] * 3 + [line, "2 ||| z ||| A= 4 5 B= 6.5 ||| 1"])

    def read():
        try:
            (rows,) = read_moses(OpenedFile(path))
        except InputError as error:
            return [str(error)]
        return [list(rows.texts), rows.segment, rows.line, rows.unscored, list(rows.columns), rows.columns.dense]

    same_both_ways(read)
