"""Test sets as WMT XML or NIST SGML, whose segments are known by document and id and not by line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from nbest.errors import InputError, listed
from nbest.files.reading import FilePath, describe
from nbest.formats.rows import Rows
from nbest.pool.columns import Columns
from nbest.pool.texts import Texts

Key = tuple[str, str]
"""A document's id and a segment's id."""

Version = dict[Key, tuple[str, int]]
"""The source, a reference or a system's output: each segment's text and line, in the order of the file."""

SOURCE, REFERENCE, SYSTEM = "source", "reference", "system output"

PROLOG = rb"(?>\s++|<\?[^>]*+>|<!--.*?-->|<!doctype[^>\[]*+(?:\[.*?\]\s*+)?>)*"
"""What may stand before the root element."""

_WRAPPED = re.compile(r"(?<![ \t\n])[ \t]*+\n[ \t\n]*+")


@dataclass
class Markup:
    path: FilePath
    keys: dict[Key, int] = field(default_factory=dict)
    """Every segment of the file, and the line where it first stands."""
    versions: dict[str, dict[str, Version]] = field(default_factory=dict)
    """[role][name]"""

    def add(self, role: str, name: str, key: Key, text: str, line: int) -> None:
        version = self.versions.setdefault(role, {}).setdefault(name, {})
        if key in version:
            problem = f"{_describe(key)} of the {role} {name!r} is also on line {version[key][1]}"
            raise InputError(problem, path=self.path, line=line, hint="Give each document and segment its own id.")
        if "\n" in text:
            text = _WRAPPED.sub(" ", text.strip(" \t\n"))
        version[key] = text, line
        self.keys.setdefault(key, line)

    def require(self, role: str) -> dict[str, Version]:
        if role not in self.versions:
            held = f"only a {listed(self.versions)}" if self.versions else "no segment at all"
            raise InputError(f"holds no {role}: {held}", path=self.path, hint="Check that this is the right file.")
        return self.versions[role]


class SegmentOrder:
    """Numbers the segments as the first marked-up file has them, so that other files' documents may be in any order."""

    def __init__(self) -> None:
        self._first: Markup | None = None
        self._numbers: dict[Key, int] = {}

    def admit(self, markup: Markup) -> None:
        if self._first is None:
            self._first = markup
            self._numbers = {key: number for number, key in enumerate(markup.keys)}
        for key, line in markup.keys.items():
            if key not in self._numbers:
                problem = f"{_describe(key)} is not in {describe(self._first.path)}"
                raise InputError(problem, path=markup.path, line=line, hint="Use files of one test set.")

    @property
    def keys(self) -> Sequence[Key]:
        return list(self._numbers)

    def lines(self, version: Version) -> list[str]:
        """A text for each segment, blank where this version has none."""
        return [version[key][0] if key in version else "" for key in self._numbers]

    def rows(self, version: Version) -> Iterator[Rows]:
        texts, lines = zip(*version.values(), strict=True)
        segments = np.array([self._numbers[key] for key in version])
        yield Rows(Texts.of(texts), segments, np.array(lines), Columns(len(texts)))

    def name_segment(self, segment: int) -> str:
        return "/".join(self.keys[segment])


def _describe(key: Key) -> str:
    return f"segment {key[1]} of document {key[0]}"


def refuse_entities(path: FilePath, line: int) -> InputError:
    problem = "declares an XML entity, which is not supported"
    return InputError(problem, path=path, line=line, hint="Write out the text that it stands for.")
