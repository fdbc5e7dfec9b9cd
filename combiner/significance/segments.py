"""Where a difference comes from: segments by length, and those that moved the score most."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np

from combiner.significance.outputs import Measured, Outputs
from nbest.compute.arrays import Floats

_LENGTH_GROUPS = 5
_LONGEST_MEAN_WORD = 15
"""Characters. Text with longer "words" is written without spaces."""


@dataclass(frozen=True)
class ByLength:
    unit: str
    ranges: list[tuple[int, int]]
    sizes: list[int]
    scores: dict[str, list[float | None]]
    """Each system's corpus score in each range, averaged over its runs. None if it has no scores there."""


@dataclass(frozen=True)
class Change:
    """One segment of a system beside the baseline's."""

    segment: int
    effect: float
    """How the baseline's corpus score would change if it took this one text."""
    text: str
    score: float
    baseline_text: str
    baseline_score: float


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


def largest_changes(
    outputs: Outputs, measured: Measured, system: str, baseline: str, most: int
) -> tuple[list[Change], list[Change]]:
    """The gains and the losses, largest first. Ranking by sentence scores would show only short segments."""
    metric, run, base_run = measured.metric, measured.median_run(system), measured.median_run(baseline)
    rows, base = measured.statistics[system][run], measured.statistics[baseline][base_run]
    both = measured.scored(system, baseline)[:, None]
    rows, base = rows * both, base * both
    total = base.sum(axis=0)
    effects = metric.score(total + (rows - base)) - metric.score(total)
    scores, base_scores = metric.sentence_scores(rows), metric.sentence_scores(base)

    def largest(gains: Floats) -> list[Change]:
        return [
            Change(
                segment=int(segment),
                effect=float(effects[segment]),
                text=outputs.texts[system][run][segment],
                score=float(scores[segment]),
                baseline_text=outputs.texts[baseline][base_run][segment],
                baseline_score=float(base_scores[segment]),
            )
            for segment in np.argsort(-gains, kind="stable")[:most]
            if gains[segment] > 0
        ]

    return largest(metric.sign * effects), largest(-metric.sign * effects)


Pieces = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs."""


_ALONE = r""".,;:!?()\[\]"«»„“”،؛؟\u3001-\u30ff\u3400-\u9fff\uff01-\uff1f"""


_TOKEN = re.compile(rf"\s*(?:[{_ALONE}]|[^\s{_ALONE}]+)")


def mark_differences(first: str, second: str) -> tuple[Pieces, Pieces]:
    left, right = _TOKEN.findall(first.rstrip()), _TOKEN.findall(second.rstrip())
    matcher = SequenceMatcher(
        None, [token.strip() for token in left], [token.strip() for token in right], autojunk=False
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
