"""A short cut from a few strings in memory to a Corpus, without setting up streams.

One segment through a `Combiner` takes 3.0 ms of CPU with it and 4.9 ms without (1.4 and 3.2 ms if there is no model).
"""

from itertools import accumulate
from typing import Any

import numpy as np

from nbest.files import limits
from nbest.loading.checks.corpus import Checks
from nbest.loading.inputs import Inputs
from nbest.loading.memory import checked_strings, keeps_line_ends
from nbest.loading.naming import Rename, SystemNames
from nbest.loading.options import ReadOptions
from nbest.loading.postprocess.steps import postprocessed
from nbest.pool.columns import Columns
from nbest.pool.pool import ALL_SYSTEMS, Corpus, Pool, for_system
from nbest.pool.texts import Texts

MOST_SEGMENTS = 8


def small_corpus(inputs: Inputs, options: ReadOptions, rename: Rename | None) -> Corpus | None:
    """The same corpus as the streams would give, or None if the input is not simple or has a fault."""
    if not _is_simple(inputs, options):
        return None
    names = SystemNames(list(inputs.systems), rename)
    origins = {name: f"system {original}" for name, original in zip(names.final, inputs.systems, strict=True)}
    steps = names.resolve_keys(options.steps, "--postprocess")
    lists = {}
    for name, segments in zip(names.final, inputs.systems.values(), strict=True):
        lists[name] = _candidates(segments, origins[name], for_system(steps, name) or (), options)
    systems = tuple(sorted(lists))
    segments = list(zip(*(lists[name] for name in systems), strict=True))
    rows = [(text, i, rank) for each in segments for i, nbest in enumerate(each) for rank, text in enumerate(nbest)]
    texts, system, rank = zip(*rows, strict=True)
    offsets = np.array([0, *accumulate(sum(map(len, each)) for each in segments)], np.int64)
    pool = Pool(
        systems, Texts.of(texts), offsets, np.array(system, np.int32), np.array(rank, np.int32), Columns(len(rows))
    )
    labels = {system: f"the source of {system}" if system else "the source" for system in inputs.sources}
    sources = {system: checked_strings(lines, labels[system], "") for system, lines in inputs.sources.items()}
    corpus = Corpus(pool, tuple(lists), [], names.resolve_keys(sources, "--source"))
    Checks(origins, [], names.resolve_keys(labels, "--source")).look_at(corpus)
    return corpus


def _is_simple(inputs: Inputs, options: ReadOptions) -> bool:
    if inputs.references or inputs.scores or inputs.lower_is_better or inputs.docs is not None or inputs.by is not None:
        return False
    named_files = options.encoding and options.encoding.files
    if options.fields or options.where or options.keep_records or options.absent or named_files:
        return False
    streams: list[Any] = [*inputs.systems.values(), *inputs.sources.values()]
    if options.formats.keys() - {ALL_SYSTEMS} or not all(type(each) in (list, tuple) for each in streams):
        return False
    return (
        0 < len(streams[0]) <= MOST_SEGMENTS
        and all(len(each) == len(streams[0]) for each in streams)
        and all(_is_text(text) for source in inputs.sources.values() for text in source)  # type: ignore[union-attr]
        and all(_is_text(s) or (type(s) is list and s and all(map(_is_text, s))) for each in streams for s in each)
    )


def _is_text(value: object) -> bool:
    return isinstance(value, str) and len(value) <= limits.TEXT_BYTES // 4 and not value.startswith("\ufeff")


def _candidates(segments: Any, origin: str, steps: Any, options: ReadOptions) -> list[list[str]]:
    lists, keep = [], keeps_line_ends(segments, origin)
    for segment in segments:
        texts = checked_strings([segment] if isinstance(segment, str) else segment, origin, "", keep_line_ends=keep)
        processed = postprocessed(texts[: options.top_k], steps)
        lists.append(list(processed if options.duplicates == "keep" else dict.fromkeys(processed)))
    return lists
