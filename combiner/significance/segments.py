"""Where a difference comes from: segments by length, and the words in which two texts differ."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np

from combiner.significance.outputs import Measured, Outputs

_LENGTH_GROUPS = 5
_LONGEST_MEAN_WORD = 15
"""Characters. Text with longer "words" is written without spaces."""
_MOST_TOKENS_EXACT = 500
"""In longer texts, the most frequent tokens do not anchor a match, which would take quadratic time."""


@dataclass(frozen=True)
class ByLength:
    unit: str
    ranges: list[tuple[int, int]]
    sizes: list[int]
    scores: dict[str, list[float | None]]
    """Each system's corpus score in each range, averaged over its runs. None if it has no scores there."""


def scores_by_length(outputs: Outputs, measured: Measured, baseline: str) -> ByLength:
    """Groups of about equal size, by the length of the reference, or without one of the baseline's text."""
    versions = outputs.references or outputs.texts[baseline][:1]
    words = [max(segment, key=lambda text: bool(text.strip())).split() for segment in zip(*versions, strict=True)]
    lengths = np.array([len(tokens) for tokens in words])
    characters = np.array([len("".join(tokens)) for tokens in words])
    unit = "words"
    if characters.sum() > _LONGEST_MEAN_WORD * lengths.sum():
        unit, lengths = "characters", characters
    edges = np.quantile(lengths, np.arange(1, _LENGTH_GROUPS) / _LENGTH_GROUPS, method="lower")
    group = np.searchsorted(edges, lengths)
    members = [group == number for number in np.unique(group)]
    return ByLength(
        unit=f"{unit} in the {'reference' if outputs.references else 'baseline'}",
        ranges=[(int(lengths[chosen].min()), int(lengths[chosen].max())) for chosen in members],
        sizes=[int(chosen.sum()) for chosen in members],
        scores={
            system: [
                float(measured.metric.score(runs[:, chosen].sum(axis=1)).mean())
                if measured.scored(system)[chosen].any()
                else None
                for chosen in members
            ]
            for system, runs in measured.statistics.items()
        },
    )


Pieces = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs."""


_ALONE = r""".,;:!?()\[\]"«»„“”،؛؟\u3001-\u30ff\u3400-\u9fff\uff01-\uff1f"""


_TOKEN = re.compile(rf"\s*(?:[{_ALONE}]|[^\s{_ALONE}]+)")


def mark_differences(first: str, second: str) -> tuple[Pieces, Pieces]:
    left, right = _TOKEN.findall(first.rstrip()), _TOKEN.findall(second.rstrip())
    matcher = SequenceMatcher(
        None,
        [token.strip() for token in left],
        [token.strip() for token in right],
        autojunk=len(right) > _MOST_TOKENS_EXACT,
    )
    blocks = matcher.get_matching_blocks()
    return (
        _pieces(left, {block.a + step for block in blocks for step in range(block.size)}),
        _pieces(right, {block.b + step for block in blocks for step in range(block.size)}),
    )


def _pieces(tokens: list[str], shared: set[int]) -> Pieces:
    pieces: Pieces = []
    for differs, places in groupby(range(len(tokens)), key=lambda place: place not in shared):
        text = "".join(tokens[place] for place in places)
        words = text.lstrip()
        pieces += [(text[: len(text) - len(words)], False), (words, differs)]
    return [piece for piece in pieces if piece[0]]
