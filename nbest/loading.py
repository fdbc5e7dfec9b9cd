"""From files or lists of strings to a Corpus."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from nbest.arrays import offsets_of
from nbest.corpus import ALL_SYSTEMS, Corpus
from nbest.errors import InputError
from nbest.formats.labels import column_names
from nbest.naming import name_systems, split_name
from nbest.pool import TOTAL, Pool, SystemList
from nbest.text import FilePath, read_lines
from nbest.texts import Texts


@dataclass(frozen=True)
class ReadOptions:
    input_format: str | None = None
    nbest_size: int | None = None
    top_k: int | None = None
    encoding: str | None = None
    postprocess: Sequence[str] = ()
    allow_missing: bool = False
    duplicates: str = "best"


def _lines(given: Any) -> Any:
    return read_lines(given) if isinstance(given, str | PathLike) else given


def _system(given: Any) -> SystemList:
    if isinstance(given, SystemList):
        return given
    lines = _lines(given)
    if lines is given or "|||" not in lines[0]:
        return SystemList.of(lines)
    rows = [line.split("|||") for line in lines]
    groups: dict[str, int] = {}
    label = "F"
    for token in rows[0][2].split():
        if token[-1] in "=:":
            label = token[:-1]
        else:
            groups[label] = groups.get(label, 0) + 1
    names = [name for label, count in groups.items() for name in column_names(label, count)] + [TOTAL]
    values = np.array([[float(t) for t in f"{row[2]} {row[3]}".split() if t[-1] not in "=:"] for row in rows])
    offsets = offsets_of(np.bincount([int(row[0]) for row in rows]))
    return SystemList(Texts.of(r[1].strip() for r in rows), offsets, dict(zip(names, values.T.copy(), strict=True)))


def load_corpus(
    systems: Any,
    *,
    references: Any = (),
    sources: Any = None,
    docs: Any = None,
    scores: Any = (),
    metric_scores: Any = (),
    options: ReadOptions = ReadOptions(),
    rename: Any = None,
    jobs: int | None = None,
) -> Corpus:  # noqa: B008
    named = dict(systems) if isinstance(systems, Mapping) else name_systems(systems)
    names = rename(list(named)) if rename else list(named)
    lists = {name: _system(given) for name, given in zip(names, named.values(), strict=True)}
    texts = [_lines(reference) for reference in references or ()]
    if len({len(part.offsets) - 1 for part in lists.values()} | {len(text) for text in texts}) > 1:
        raise InputError("the files differ in length")
    if not isinstance(sources, Mapping):
        pairs = map(split_name, [sources] if isinstance(sources, str | PathLike) else sources or ())
        sources = {name or ALL_SYSTEMS: path for name, path in pairs}
    numbers: dict[str, int] = {}
    documents = None if docs is None else np.array([numbers.setdefault(d, len(numbers)) for d in _lines(docs)])
    return Corpus(Pool.merge(lists), tuple(names), texts, {k: _lines(v) for k, v in sources.items()}, documents)


def iter_corpus(systems: Any, **arguments: Any) -> Iterator[Corpus]:
    yield load_corpus(systems, **arguments)


def input_paths(
    systems: Any,
    *,
    references: Any = (),
    sources: Any = None,
    docs: Any = None,
    scores: Any = (),
    metric_scores: Any = (),
) -> list[FilePath]:
    """The files among `load_corpus`'s arguments, for `check_output`."""
    return [split_name(p)[1] for p in [*systems, *(references or ()), docs] if isinstance(p, str | PathLike)]
