"""Weights as the `[weight]` section of a moses.ini."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, compress
from os.path import isfile
from pathlib import Path
from typing import NamedTuple, TextIO

from nbest.errors import InputError, counted
from nbest.files.reading import FilePath, read_lines
from nbest.formats.base import Reporter, format_number, is_number
from nbest.formats.moses.labels import column_names, group_by_label

_EXAMPLE = "Write a name and its weights on each line, as in `LM0= 0.5` or `TranslationModel0= 0.2 0.2`."
_COMMENT = re.compile(r"(^|\s|^\[[^\]]*\]|[=\s][-+.0-9eE]*[0-9.])#.*")
"""A `#` inside a name starts no comment, since sparse features are named after words."""

_Section = list[tuple[int, str]]


def write_weights(file: TextIO, weights: Mapping[str, float], sparse: Collection[str] = ()) -> None:
    """Write a weight for each column, under the labels that `write_moses` gives the same columns."""
    file.write("[weight]\n")
    for label, columns in group_by_label(weights, sparse).items():
        file.write(f"{label}= {' '.join(format_number(weights[column]) for column in columns)}\n")


class WeightLine(NamedTuple):
    number: int
    label: str
    values: list[float]
    tuneable: list[bool]
    """For each value, whether the decoder prints that component in its lists."""


def read_weights(path: FilePath, columns: Iterable[str] = (), sparse: Collection[str] = ()) -> dict[str, float]:
    """The weight of each column, from a moses.ini or from a file of bare `name= value` or `name value` lines."""
    return MosesWeights(path).of_columns(columns, sparse)


class MosesWeights:
    """The weights that Moses would take from this file, and the lines that they stand on."""

    def __init__(self, path: FilePath) -> None:
        self.path, self.text = path, read_lines(path)
        sections = _sections(self.text)
        is_ini = len(sections) > 1
        masks = _tuneable_components(sections.get("feature", []))
        self.lines = _parse(path, sections.get("weight", []) if is_ini else sections[""], masks)
        if is_ini:  # in a bare file, as kbmira reads it, a repeated name gives the next component
            self.lines = _last_of_each(path, self.lines)
        if overwrites := sections.get("weight-overwrite"):
            problem = "has a [weight-overwrite], which overrules its [weight] section"
            raise InputError(problem, path=path, line=overwrites[0][0], hint="Move those weights to [weight].")
        self._values: dict[str, list[float]] = {}
        for line in self.lines:
            self._values.setdefault(line.label, []).extend(compress(line.values, line.tuneable))
        for number, name in sections.get("weight-file", [])[:1]:
            self._values |= {
                k: values for k, values in _weight_file(path, number, name).items() if k not in self._values
            }
        if not self._values:
            raise InputError("holds no weights", path=path, hint=f"It needs a [weight] section. {_EXAMPLE}")

    def of_columns(self, columns: Iterable[str], sparse: Collection[str]) -> dict[str, float]:
        """Names that writing had to change come back as they are in `columns`. Others come back as in the file."""
        known = group_by_label(columns, sparse)
        weights: dict[str, float] = {}
        for label, numbers in self._values.items():
            if numbers:
                fits = len(known.get(label, ())) == len(numbers)
                weights.update(zip(known[label] if fits else column_names(label, len(numbers)), numbers, strict=True))
        return weights


def _sections(text: Iterable[str]) -> dict[str, _Section]:
    """The lines before the first header are in the section ""."""
    sections: dict[str, _Section] = {"": []}
    current = sections[""]
    for number, line in enumerate(text, 1):
        line = _COMMENT.sub(r"\1", line).strip()
        if header := re.fullmatch(r"\[([^\[\]]+)\]", line):
            current = sections.setdefault(header[1].strip().lower(), [])
        elif line:
            current.append((number, line))
    return sections


def _parse(path: FilePath, section: _Section, masks: Mapping[str, list[bool]]) -> list[WeightLine]:
    lines = []
    for number, line in section:
        label, equals, rest = line.rpartition("=")
        label, *fields = [label.strip(), *rest.split()] if equals else line.split()
        if fields == ["UNTUNEABLE"]:
            continue
        fields = [field for field in fields if field != "UNTUNEABLECOMPONENT"]
        is_label = len(label.split()) == 1 and (equals or not is_number(label))
        if not (is_label and fields and all(is_number(field) and math.isfinite(float(field)) for field in fields)):
            raise InputError(f"expected weights, found {line[:60]!r}", path=path, line=number, hint=_EXAMPLE)
        tuneable = masks[label] if len(masks.get(label, ())) == len(fields) else [True] * len(fields)
        lines.append(WeightLine(number, label, [*map(float, fields)], tuneable))
    return lines


def _tuneable_components(features: _Section) -> dict[str, list[bool]]:
    """By the feature's name. Moses calls a feature without a name by its type and a count."""
    masks, unnamed = {}, Counter[str]()
    for _, line in features:
        kind, *words = line.partition("#")[0].split()
        settings = dict(word.partition("=")[::2] for word in words)
        name = settings.get("name", f"{kind}{unnamed[kind]}")
        unnamed[kind] += "name" not in settings
        if mask := settings.get("tuneable-components"):
            masks[name] = [word.lower() in ("1", "true", "yes", "y") for word in mask.split(",")]
    return masks


def _last_of_each(path: FilePath, lines: list[WeightLine]) -> list[WeightLine]:
    last = {line.label: line for line in lines}
    if overruled := [line for line in lines if last[line.label] is not line]:
        first, count = overruled[0], counted(len(overruled), "line")
        message = f"{first.label} comes again on line {last[first.label].number}, and as in Moses the last counts"
        Reporter(path).warn(f"{message}. This leaves {count} unused.", first.number)
    return list(last.values())


def _weight_file(ini: FilePath, line: int, name: str) -> dict[str, list[float]]:
    """The sparse weights. Moses looks for them from the working folder, but a copied moses.ini has them beside it."""
    name = name.partition("#")[0].strip()
    path = next(filter(isfile, [Path(name), Path(ini).parent / name]), None)
    if path is None:
        raise InputError(f"its [weight-file] {name} does not exist", path=ini, line=line, hint="Correct the path.")
    rows = chain.from_iterable(_sections(read_lines(path)).values())
    return {row.label: row.values for row in _parse(path, list(rows), {})}
