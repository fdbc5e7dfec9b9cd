"""What the metrics that compare texts with references share."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from features.metrics.base import Metric, OptionValues
from nbest.compute.arrays import Bools, Floats, Ints, group_ranges
from nbest.compute.progress import progress
from nbest.compute.threads import thread_map
from nbest.errors import InputError
from nbest.pool.texts import Texts

_UNSPACED_RUN = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{8,}")
"""Longer than a word of Thai, Lao, Burmese, Khmer, Japanese or Chinese mostly is."""


class OverlapMetric(Metric):
    """Works through the segments in chunks on threads, so that only a chunk's tokens are ever in memory."""

    dtype: ClassVar[type] = np.float32
    chunk_rows: ClassVar[int] = 4096
    sacrebleu_class: str
    sacrebleu_options: ClassVar[OptionValues] = {}
    """The metric of sacrebleu that writes the signature, and its arguments beyond those in `defaults`."""

    def statistics(
        self, texts: Texts, offsets: Ints, references: Sequence[Sequence[str]], jobs: int | None = None
    ) -> Floats:
        _check_references(references, len(offsets) - 1)
        offsets = np.asarray(offsets, np.int64)
        usable = usable_references(references)
        statistics: Floats = np.empty((len(texts), self.formula.width), self.dtype)

        def fill(segments: tuple[int, int]) -> None:
            start, stop = segments
            rows = slice(offsets[start], offsets[stop])
            lines = Texts.of(reference[segment] for segment in range(start, stop) for reference in references)
            local = offsets[start : stop + 1] - offsets[start]
            statistics[rows] = self.chunk_statistics(texts.take(rows), local, lines, usable[start:stop])
            advance(stop - start)

        with progress(f"Scoring {self.label}", len(offsets) - 1) as advance:
            thread_map(fill, group_ranges(offsets, self.chunk_rows), jobs)
        return statistics

    @abstractmethod
    def chunk_statistics(self, texts: Texts, offsets: Ints, references: Texts, usable: Bools) -> Floats:
        """(candidates, statistics). `usable` is (segments, references), and `references` is in the same order."""

    def signature(self, references: Sequence[Sequence[str]]) -> str:
        import sacrebleu

        counts = set(usable_references(references).sum(axis=1).tolist()) or {len(references)}
        settings = {name: value for name, value in vars(self.settings).items() if name in self.defaults}
        metric = getattr(sacrebleu, self.sacrebleu_class)(**settings, **self.sacrebleu_options)
        metric.num_refs = counts.pop() if len(counts) == 1 else -1
        return str(metric.get_signature())


def usable_references(references: Sequence[Sequence[str]]) -> Bools:
    """(segments, references) False for a blank reference whose segment has another."""
    usable = np.array([[bool(text.strip()) for text in reference] for reference in references], bool, ndmin=2).T
    return np.ascontiguousarray(usable | ~usable.any(axis=1, keepdims=True))


def is_unspaced(references: Sequence[Sequence[str]]) -> bool:
    """Whether much of the text is in a script without spaces between words, and has not been segmented."""
    text = " ".join(line for lines in references for line in lines[:: max(1, len(lines) // 200)])
    return sum(map(len, _UNSPACED_RUN.findall(text))) > 0.25 * len(text)


def _check_references(references: Sequence[Sequence[str]], n_segments: int) -> None:
    if not len(references):
        raise InputError("there is no reference to score against", hint="Give at least one, with --ref.")
    for number, reference in enumerate(references, 1):
        if isinstance(reference, str) or len(reference) != n_segments:
            problem = "is a single string" if isinstance(reference, str) else f"has {len(reference)} segments"
            raise InputError(
                f"reference {number} {problem}, but the candidates have {n_segments} segments",
                hint="Give each reference as a list with one string for every segment.",
            )
