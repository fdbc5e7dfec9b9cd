"""The `ibm1` and `ibm2` groups: how well a candidate and its system's source explain each other."""

import math
from functools import partial

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues
from features.groups.lm import candidate_words, check_coverage
from features.groups.source import SourceView, every_source, for_each_system, views
from nbest.compute.arrays import Ints, take_groups
from nbest.ibm.model import FLOOR
from nbest.ibm.tables import Tables, read_tables
from nbest.tokens.tokenizer import Tokens

_SUFFIXES = ("forward", "forward-per-token", "backward", "backward-per-token")


def _columns(inputs: FeatureInputs, number: int) -> FeatureValues:
    values = np.zeros((len(_SUFFIXES), len(inputs.corpus.pool)))
    for view in views(inputs):
        tables, source, target = _sentence_pairs(inputs, view)
        directions = (tables.forward[number], source, target), (tables.backward[number], target, source)
        for index, (model, context, emitted) in enumerate(directions):
            logprob, lengths = model.logprob(context, emitted, inputs.jobs), np.diff(emitted.offsets)
            values[2 * index, view.rows] = logprob
            # An empty text gets the worst value per token, where 0 would be the best.
            values[2 * index + 1, view.rows] = np.where(lengths > 0, logprob / np.maximum(lengths, 1), math.log(FLOOR))
    return {f"ibm{number}.{suffix}": column for suffix, column in zip(_SUFFIXES, values, strict=True)}


def _sentence_pairs(inputs: FeatureInputs, view: SourceView) -> tuple[Tables, Tokens, Tokens]:
    """The view's tables, and a source and a target for each of its rows."""
    path = view.side.tables
    assert path is not None
    tables = inputs.resources.once(("tables", path), lambda: read_tables(path))

    def number_words() -> tuple[Tables, Tokens, Tokens]:
        source = tables.source.read(view.lines)
        words, offsets = candidate_words(inputs, tables.target.tokenization)
        rows, offsets = take_groups(offsets, view.rows)
        target = tables.target.number(words.take(rows), offsets)
        for text, ids in ((str(view), source.ids), ("the candidates", target.ids)):
            check_coverage(inputs, path, text, int((ids < 0).sum()), len(ids), "the same scheme, the same direction")
        return tables, _take(source, inputs.corpus.pool.segment[view.rows]), target

    return inputs.once(("sentence pairs", view), number_words)


def _take(sentences: Tokens, which: Ints) -> Tokens:
    rows, offsets = take_groups(sentences.offsets, which)
    return Tokens(sentences.ids[rows], offsets)


GROUPS = [
    FeatureGroup(f"ibm{number}", partial(_columns, number=number), [every_source, for_each_system("tables")])
    for number in (1, 2)
]
