"""Weights as the `[weight]` section of a moses.ini."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import TextIO

from nbest.errors import InputError
from nbest.files.reading import FilePath, read_lines
from nbest.formats.base import format_number, is_number
from nbest.formats.moses.labels import column_names, group_by_label

_EXAMPLE = "Write a name and its weights on each line, as in `LM0= 0.5` or `TranslationModel0= 0.2 0.2`."


def write_weights(file: TextIO, weights: Mapping[str, float], sparse: Collection[str] = ()) -> None:
    """Write a weight for each column, under the labels that `write_moses` gives the same columns."""
    file.write("[weight]\n")
    for label, columns in group_by_label(weights, sparse).items():
        file.write(f"{label}= {' '.join(format_number(weights[column]) for column in columns)}\n")


def read_weights(path: FilePath, columns: Iterable[str] = (), sparse: Collection[str] = ()) -> dict[str, float]:
    """The weight of each column, from a moses.ini or from a file of bare `name= value` or `name value` lines.

    Names that writing had to change come back as they are in `columns`. Other names come back as in the file.
    """
    values: dict[str, list[float]] = {}
    for number, line in _weight_lines(path):
        label, equals, rest = line.rpartition("=")
        label, *fields = [label.strip(), *rest.split()] if equals else line.split()
        if fields == ["UNTUNEABLE"]:
            continue
        fields = [field for field in fields if field != "UNTUNEABLECOMPONENT"]
        is_label = len(label.split()) == 1 and (equals or not is_number(label))
        if not (is_label and fields and all(is_number(field) and math.isfinite(float(field)) for field in fields)):
            raise InputError(f"expected weights, found {line[:60]!r}", path=path, line=number, hint=_EXAMPLE)
        values.setdefault(label, []).extend(map(float, fields))
    if not values:
        raise InputError("holds no weights", path=path, hint=f"It needs a [weight] section. {_EXAMPLE}")
    known = group_by_label(columns, sparse)
    weights: dict[str, float] = {}
    for label, numbers in values.items():
        fits = len(known.get(label, ())) == len(numbers)
        weights.update(zip(known[label] if fits else column_names(label, len(numbers)), numbers, strict=True))
    return weights


def _weight_lines(path: FilePath) -> list[tuple[int, str]]:
    """The numbered lines of the `[weight]` section, or of the whole file if it has no sections."""
    sections: dict[str, list[tuple[int, str]]] = {"": []}
    current = sections[""]
    for number, text in enumerate(read_lines(path), 1):
        line = re.sub(r"(^|\s)#.*", "", text).strip()
        if header := re.fullmatch(r"\[([^\[\]]+)\]", line):
            current = sections.setdefault(header[1].strip().lower(), [])
        elif line:
            current.append((number, line))
    return sections[""] if len(sections) == 1 else sections.get("weight", [])
