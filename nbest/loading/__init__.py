"""From files or lists of strings to a Corpus, whole or in blocks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from nbest.errors import InputError, listed
from nbest.files.reading import FilePath
from nbest.formats.scores import METRIC, ScoreRows
from nbest.loading.blocks import Streams
from nbest.loading.candidates import ENDLESS, CandidateStream, Listing, Treatment
from nbest.loading.checks import Checks
from nbest.loading.counts import agree_on_segments
from nbest.loading.duplicates import DUPLICATE_RULES
from nbest.loading.inputs import Inputs, Lines, Scores, Sources, Systems
from nbest.loading.lines import LineStream
from nbest.loading.listings import open_listings
from nbest.loading.naming import Rename, SystemNames, require_distinct
from nbest.loading.opening import Opener
from nbest.loading.options import ReadOptions
from nbest.loading.postprocess import Step
from nbest.pool.pool import ALL_SYSTEMS, Corpus, Pool, SystemList

__all__ = ["ReadOptions", "input_paths", "iter_corpus", "load_corpus"]


BLOCK_CANDIDATES = 50_000
_DEFAULTS = ReadOptions()


def load_corpus(
    systems: Systems,
    *,
    references: Sequence[Lines] | None = (),
    sources: Sources = None,
    docs: Lines | None = None,
    scores: Scores = (),
    metric_scores: Scores = (),
    options: ReadOptions = _DEFAULTS,
    rename: Rename | None = None,
    jobs: int | None = None,
) -> Corpus:
    """Read and check a dev or test set. A string in place of a list, or in a list of files, is always a path.

    systems: `[NAME=]PATH` each, or by name a path, a string or list of strings for each segment, or a SystemList.
    references: each a path, or a string for each segment; a blank or None where it lacks one.
    sources: a path, `[SYSTEM=]FILE` each, or by system a path or sentences. `{"": sentences}` is for all systems.
    docs: a path, or a document id for each segment.
    scores: `FEATURE[:SYSTEM]=FILE` each, or by `FEATURE[:SYSTEM]` a path or a row for each candidate line.
    metric_scores: `SYSTEM=FILE` each, or by system a path or numbers. A system without them has NaN.
    rename: from the systems' names to those that the corpus shall have. Other arguments may use either.
    """
    inputs = Inputs.of(systems, references, sources, docs, scores, metric_scores)
    return next(_open(inputs, options, rename, jobs).blocks(ENDLESS))


def iter_corpus(
    systems: Systems,
    *,
    references: Sequence[Lines] | None = (),
    sources: Sources = None,
    docs: Lines | None = None,
    scores: Scores = (),
    metric_scores: Scores = (),
    options: ReadOptions = _DEFAULTS,
    rename: Rename | None = None,
    jobs: int | None = None,
) -> Iterator[Corpus]:
    """As `load_corpus`, in blocks of whole documents. A fault late in a file is raised after earlier blocks."""
    inputs = Inputs.of(systems, references, sources, docs, scores, metric_scores)
    return _open(inputs, options, rename, jobs).blocks(BLOCK_CANDIDATES)


def input_paths(
    systems: Systems,
    *,
    references: Sequence[Lines] | None = (),
    sources: Sources = None,
    docs: Lines | None = None,
    scores: Scores = (),
    metric_scores: Scores = (),
) -> list[FilePath]:
    """The files among `load_corpus`'s arguments, for `check_output`."""
    return Inputs.of(systems, references, sources, docs, scores, metric_scores).paths()


def _open(inputs: Inputs, options: ReadOptions, rename: Rename | None, jobs: int | None) -> Streams:
    opened = open_listings(inputs, options, jobs, rename)
    rule = DUPLICATE_RULES[options.duplicates]
    systems = {}
    for name, listing in opened.systems.items():
        treatment = Treatment(opened.scores[name], options.top_k, opened.steps_of(name), rule, options.allow_missing)
        systems[name] = CandidateStream(listing, treatment)
    return Streams(systems, opened.references, opened.sources, opened.documents)
