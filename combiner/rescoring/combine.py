"""`combine` and `Combiner`: from new outputs to one translation."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from combiner.arguments import Expand, flattened
from combiner.rescoring.chooser import Chooser
from combiner.rescoring.explaining import explain_choices, ranked_lists
from combiner.rescoring.options import ChoiceOptions, check_nbest
from nbest.errors import check_positive
from nbest.loading import Inputs, ReadOptions

_Inputs = Annotated[Inputs, Expand(Inputs.of, without=("references", "metric_scores"))]
_Reading = Annotated[ReadOptions, Expand(ReadOptions.of)]
_Choice = Annotated[ChoiceOptions, Expand(ChoiceOptions.of)]
_SetUp = Annotated[Chooser, Expand(Chooser)]


@dataclass(frozen=True)
class Combination:
    texts: list[str]
    """One for each segment."""
    explanations: list[dict[str, Any]]
    """For each segment, the record that `--explain` writes."""
    nbest: list[list[dict[str, Any]]] | None = None
    """If asked for: each segment's best distinct texts, best first.

    Each has `text`, `system`, `rank` and `score`, and `scores` if outside scores were given.
    """
    failed: list[int] = field(default_factory=list)
    """The segments, from 0, that no system translated. Their texts are blank."""


@flattened
def combine(
    inputs: _Inputs, chooser: _SetUp, reading: _Reading, choice: _Choice, *, nbest: int | None = None
) -> Combination:
    """Choose a translation for each segment. The keywords are the flags of `combiner combine`.

    `systems` is as for `tune`, with the same names. Without a model or weights, `scores` are weighed as quality
    estimates. Without those too, this takes a single list's own best, or the consensus of several systems.
    `keep` may hold functions of your own, which take a source and a candidate and say whether it passes.
    """
    if nbest is not None:
        check_positive(nbest, "nbest")
    check_nbest(nbest, chooser.complete(choice))
    texts: list[str] = []
    explanations: list[dict[str, Any]] = []
    ranked: list[list[dict[str, Any]]] = []
    failed: list[int] = []
    for block in chooser.blocks(inputs, reading, choice):
        failed += (len(texts) + block.whole_failed.nonzero()[0]).tolist()
        texts += block.whole_texts
        explanations += explain_choices(block)
        ranked += ranked_lists(block, nbest) if nbest else []
    return Combination(texts, explanations, ranked if nbest else None, failed)


class Combiner:
    """`combine` with its set-up done once, for a segment, a document or a batch at a time, from any thread."""

    @flattened  # type: ignore[misc]
    def __init__(self, chooser: _SetUp, reading: _Reading, choice: _Choice) -> None:
        """The keywords are those of `combine`, less the inputs."""
        self._chooser, self._reading, self._choice = chooser, reading, choice

    @flattened
    def combine(self, inputs: _Inputs, reading: _Reading, choice: _Choice, *, nbest: int | None = None) -> Combination:
        """What `combine` returns. Keywords that are given here add to those of the set-up, or replace them."""
        reading = reading.over(self._reading).over(self._reading.remembered())
        return combine.parsed(inputs, self._chooser, reading, choice.over(self._choice), nbest=nbest)
