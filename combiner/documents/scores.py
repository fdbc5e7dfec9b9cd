"""Between the scores of aligned pieces and those in files, which are for a text's own paragraphs or sentences."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from combiner.documents.sentences import Sentences
from nbest.compute.arrays import Floats, Ints, group_of, offsets_of, take_spans
from nbest.errors import counted, log
from nbest.pool.pool import Pieces


def scores_of_pieces(pieces: Pieces) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The pieces' scores and imported metrics. A piece has the mean over its own part of the text, by length."""
    whole = pieces.whole
    scores, metrics = (
        {name: values[pieces.parent] for name, values in columns.items()}
        for columns in (whole.pool.scores, whole.metric_scores or {})
    )
    if whole.paragraph_scores:
        texts = [Sentences.of(text) for text in whole.pool.texts]
        for (name, is_metric), listed in whole.paragraph_scores.items():
            means = (whole.metric_scores or {})[name] if is_metric else whole.pool.scores[name]
            by_sentence = _by_sentence(name, texts, listed, means, pieces)
            (metrics if is_metric else scores)[name] = _weighted_means(by_sentence, texts, pieces)
    is_blank = pieces.sentences[:, 0] == pieces.sentences[:, 1]
    for values in (*scores.values(), *metrics.values()):
        values[is_blank] = np.nan
    return scores, metrics


def scores_of_parts(pieces: Pieces, values: Floats, by_paragraph: bool) -> Iterator[list[float]]:
    """For each whole candidate, the score of the piece that each of its paragraphs or sentences is in, or NaN."""
    texts = [Sentences.of(text) for text in pieces.whole.pool.texts]
    offsets = offsets_of(list(map(len, texts)))
    rows, taken = _sentences_in(pieces, offsets)
    sums, counts = (np.bincount(rows, weights, offsets[-1]) for weights in (np.repeat(values, np.diff(taken)), None))
    by_sentence = np.where(counts > 0, sums / counts.clip(1), np.nan)
    for text, (start, stop) in zip(texts, pairwise(offsets), strict=True):
        own = by_sentence[start:stop]
        if by_paragraph and len(text):
            paragraph = text.paragraphs()
            own = own[np.searchsorted(paragraph, np.arange(paragraph[-1] + 1))]
        yield own.tolist()


def _sentences_in(pieces: Pieces, offsets: Ints) -> tuple[Ints, Ints]:
    """Each piece's sentences, numbered through all texts, and their offsets."""
    return take_spans(*(offsets[pieces.parent] + pieces.sentences.T))


def _by_sentence(
    name: str, texts: Sequence[Sentences], listed: Sequence[Floats | None], means: Floats, pieces: Pieces
) -> Floats:
    """The score of every sentence of every text. A text whose list does not fit it has the list's mean throughout."""
    by_sentence, unfit = [], []
    for row, (text, values) in enumerate(zip(texts, listed, strict=True)):
        own = np.full(len(text), means[row])
        if values is not None and len(values) > 1 and len(text):
            paragraph = text.paragraphs()
            if len(values) == paragraph[-1] + 1:
                own = values[paragraph]
            elif len(values) == len(text):
                own = values
            else:
                unfit.append((row, len(values), paragraph[-1] + 1))
        by_sentence.append(own)
    if unfit:
        (row, found, paragraphs), whole = unfit[0], pieces.whole
        system, segment = whole.pool.systems[whole.pool.system[row]], whole.pool.segment[row]
        log.warning(
            f"the scores {name} do not fit the paragraphs of {counted(len(unfit), 'text')}, so every paragraph "
            f"of such a text gets the text's mean score. In {whole.name_segment(segment)}, {system} has "
            f"{counted(paragraphs, 'paragraph')} and {found} scores."
        )
    return np.concatenate(by_sentence)


def _weighted_means(by_sentence: Floats, texts: Sequence[Sentences], pieces: Pieces) -> Floats:
    rows, offsets = _sentences_in(pieces, offsets_of(list(map(len, texts))))
    lengths = np.concatenate([np.subtract(text.ends, text.starts) for text in texts])[rows]
    values, piece, size = by_sentence[rows], group_of(offsets), len(offsets) - 1
    known = ~np.isnan(values)
    values, piece, lengths = values[known], piece[known], lengths[known]
    lowest, highest = np.full((2, size), np.nan)
    np.fmin.at(lowest, piece, values)
    np.fmax.at(highest, piece, values)
    means = np.bincount(piece, values * lengths, size) / np.bincount(piece, lengths, size).clip(1)
    return means.clip(lowest, highest)  # so that rounding does not part equal scores, and NaN where none is known
