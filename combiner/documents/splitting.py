"""From a corpus of whole documents to a corpus of aligned units."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from combiner.documents.cuts import END, CutContext, Cuts, Document, find_cuts
from combiner.documents.scores import scores_of_pieces
from combiner.documents.sentences import Sentences
from combiner.rules.tiers import mark_failures
from nbest.compute.arrays import Bools, Ints, group_of, offsets_of, take_groups
from nbest.errors import check_choice, counted, log
from nbest.pool.pool import GUESSED_CUT, Corpus, Pieces, Pool, for_system
from nbest.pool.texts import Texts
from nbest.tokens.paragraphs import count_paragraphs

T = TypeVar("T")

PARAGRAPHS, SENTENCES = "paragraphs", "sentences"
_SAMPLED_SEGMENTS = 20
_DOCUMENT_SENTENCES = 5


def check_split(split: object) -> None:
    """None leaves the choice to a model, and False overrides it."""
    if split is not None and split is not False:
        check_choice((PARAGRAPHS, SENTENCES), split, "--split")


def suggest_split(corpus: Corpus) -> None:
    """Give a notice if a third of the first segments have several paragraphs, or many sentences."""
    pool = corpus.pool
    texts = list(pool.texts.take(pool.offsets[:-1][:_SAMPLED_SEGMENTS]))
    long = sum(count_paragraphs(text) > 1 or len(Sentences.of(text)) >= _DOCUMENT_SENTENCES for text in texts)
    if 3 * long >= len(texts):
        log.info("the segments look like whole documents. --split sentences usually gains much more on those.")


def split_blocks(blocks: Iterable[Corpus], split: str, exact_source: bool) -> Iterator[Corpus]:
    """`split_corpus` for each block, with the units numbered through. A notice at the end counts them."""
    first = texts = 0
    for block in blocks:
        units = replace(split_corpus(block, split, exact_source), first_segment=first)
        first, texts = first + units.pool.n_segments, texts + block.pool.n_segments
        yield units
    if first > texts:
        log.info(f"cut {counted(texts, 'text')} into {first:,} aligned units")
    else:
        hint = " Paragraphs are separated by blank lines. Try --split sentences." if split == PARAGRAPHS else ""
        log.warning(f"--split found no boundary of {split} that all texts share, so each stays whole.{hint}")


def split_corpus(whole: Corpus, split: str, exact_source: bool) -> Corpus:
    """A corpus whose segments are units. The units of one text are in one document, and failures are marked.

    Splicing needs only that the translations align. Scorers and rules compare a piece with its source, so they need
    `exact_source`, which gives up the cuts that are not sure in the source as well.
    """
    whole = mark_failures(whole)
    pool = whole.pool
    cut = _CutTexts(split == PARAGRAPHS, exact_source, [[] for _ in (*whole.references, *whole.sources)])
    texts = list(pool.texts)
    usable = [True] * len(pool) if pool.succeeded is None else pool.succeeded.tolist()
    for segment, (start, stop) in enumerate(pairwise(pool.offsets.tolist())):
        references = [lines[segment] for lines in whole.references]
        sources = [lines[segment] for lines in whole.sources.values()]
        cut.add(texts[start:stop], usable[start:stop], references, sources)
    offsets = offsets_of(cut.sizes)
    segment_of = group_of(offsets)
    units, parent = pool.take_segments(segment_of), take_groups(pool.offsets, segment_of)[0]
    cut_sources = dict(zip(whole.sources, cut.others[len(whole.references) :], strict=True))
    pieces = Pieces(
        whole,
        offsets,
        parent,
        Texts.of(cut.spaced),
        np.array(cut.sentences),
        _numbered(cut.contexts),
        _ends_as_source(units, cut.spaced, cut_sources, offsets),
    )
    scores, metrics = scores_of_pieces(pieces)
    corpus = replace(
        whole,
        pool=replace(units, texts=Texts.of(map(str.strip, cut.spaced)), scores=scores, succeeded=None),
        references=[list(map(str.strip, lines)) for lines in cut.others[: len(whole.references)]],
        sources={name: list(map(str.strip, lines)) for name, lines in cut_sources.items()},
        documents=segment_of if whole.documents is None else whole.documents[segment_of],
        metric_scores=metrics or None,
        labels=whole.labels and [whole.labels[segment] for segment in segment_of],
        origins=None,
        positions=None,
        paragraph_scores={},
        pieces=pieces,
    )
    return mark_failures(corpus)


@dataclass
class _CutTexts:
    """Collects the pieces in the order of a pool's rows."""

    by_paragraph: bool
    exact_source: bool
    others: list[list[str]]
    """[reference or source][unit] with their white space."""
    sizes: list[int] = field(default_factory=list)
    spaced: list[str] = field(default_factory=list)
    sentences: list[tuple[int, int]] = field(default_factory=list)
    contexts: list[CutContext] = field(default_factory=list)

    def add(self, candidates: list[str], usable: list[bool], references: list[str], sources: list[str]) -> None:
        """Cut one segment. Failed output and blank references have no say, and get blank pieces if there is a cut."""
        texts, n = [*candidates, *references, *sources], len(candidates)
        prepared = {text: Document(text) for text in set(texts)}
        documents = [prepared[text] for text in texts]
        groups = (
            [row for row in range(n) if usable[row] and texts[row].strip()],
            [row for row in range(n, n + len(references)) if texts[row].strip()],
            list(range(n + len(references), len(texts))),
        )
        cuts: list[Cuts] = [([0, len(text)], [END, END]) for text in texts]
        if groups[0] and all(map(str.strip, sources)):
            voters, translations, originals = ([documents[row] for row in group] for group in groups)
            found = find_cuts(voters, translations, originals, self.by_paragraph, self.exact_source)
            if (size := len(found[0][0])) > 2:
                by_row = dict(zip(chain(*groups), found, strict=True))
                blank: Cuts = [0] * size, [END, *[None] * (size - 2), END]
                cuts = [by_row.get(row, blank) for row in range(len(texts))]
        pieces = [[text[a:b] for a, b in pairwise(places)] for text, (places, _) in zip(texts, cuts, strict=True)]
        self.sizes.append(len(pieces[0]))
        self.spaced += _by_unit(pieces[:n])
        self.contexts += _by_unit([contexts[1:] for _, contexts in cuts[:n]])
        self.sentences += _by_unit([documents[row].sentences.within(cuts[row][0]) for row in range(n)])
        for lines, more in zip(self.others, pieces[n:], strict=True):
            lines += more


def _by_unit(by_candidate: Iterable[Iterable[T]]) -> Iterator[T]:
    return chain.from_iterable(zip(*by_candidate, strict=True))


def _numbered(contexts: Sequence[CutContext]) -> Ints:
    numbers: dict[CutContext, int] = {None: GUESSED_CUT}
    return np.array([numbers.setdefault(context, len(numbers)) for context in contexts])


def _ends_as_source(pool: Pool, spaced: Sequence[str], sources: Mapping[str, Sequence[str]], offsets: Ints) -> Bools:
    """Blank lines at the end of a whole text do not count."""

    def blank_lines(pieces: Sequence[str]) -> Ints:
        return np.array([piece[len(piece.rstrip()) :].count("\n") // 2 if "\n" in piece else 0 for piece in pieces])

    same = np.ones(len(pool), bool)
    if sources:
        own, by_source = blank_lines(spaced), {name: blank_lines(lines) for name, lines in sources.items()}
        for index, system in enumerate(pool.systems):
            if (wanted := for_system(by_source, system)) is not None:
                same &= (pool.system != index) | (own == wanted[pool.segment])
    return same | np.isin(pool.segment + 1, offsets)
