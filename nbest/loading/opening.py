"""Opening each input, whether a file in any format or strings in memory, as a stream of segments."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np

from nbest.compute.arrays import group_of
from nbest.errors import InputError, listed, log
from nbest.files.reading import FilePath, describe, split_lines
from nbest.formats.base import Format, OpenedFile, join_lines
from nbest.formats.markup.segments import REFERENCE, SOURCE, SYSTEM, Markup, SegmentOrder
from nbest.formats.rows import Rows
from nbest.formats.table import FORMATS, recognise
from nbest.loading.candidates import Listing
from nbest.loading.inputs import Lines, System, is_path
from nbest.loading.lines import LineStream
from nbest.loading.options import ReadOptions
from nbest.pool.columns import Columns
from nbest.pool.pool import SystemList

_TRANSPOSED = "Give a list of references, each with one string for each segment, not a list for each segment."
_ONE_EACH = "Give one string for each segment."


class Opener:
    def __init__(self, options: ReadOptions, jobs: int | None) -> None:
        self._options, self._jobs = options, jobs
        self._order = SegmentOrder()
        self._markup: dict[str, Markup] = {}

    def references(self, given: Lines, index: int) -> list[LineStream]:
        """A marked-up file may hold several."""
        opened = self._open_lines(given, f"references[{index}]", _TRANSPOSED)
        if isinstance(opened, LineStream):
            return [opened]
        versions = opened.require(REFERENCE)
        return [
            self._stream(opened, self._order.lines(version), name if len(versions) > 1 else "")
            for name, version in versions.items()
        ]

    def source(self, given: Lines, system: str) -> LineStream:
        opened = self._open_lines(given, f"the source of {system}" if system else "the source", _ONE_EACH)
        if isinstance(opened, LineStream):
            return opened
        return self._stream(opened, self._order.lines(opened.require(SOURCE)[""]))

    def documents(self, given: Lines) -> LineStream:
        if not is_path(given) and isinstance(given, Iterable):
            given = [str(document) for document in cast(Iterable[object], given)]
        opened = self._open_lines(given, "docs", "Give a document id for each segment.")
        if isinstance(opened, LineStream):
            return opened
        return self._stream(opened, [document for document, _ in self._order.keys])

    def systems(self, name: str, given: System, is_named: bool, format_name: str | None) -> dict[str, Listing]:
        """The system by its name, or all those of a marked-up file by theirs."""
        if not is_path(given):
            return {name: _listing_in_memory(f"system {name}", given)}
        opened = self._open(cast(FilePath, given), format_name)
        if isinstance(opened, Markup):
            return self._marked_up_systems(name, opened, is_named)
        return {name: _listing_of_file(name, *opened)}

    def _open_lines(self, given: Lines, label: str, cure: str) -> LineStream | Markup:
        if not is_path(given):
            return LineStream(label, iter([_strings(given, label, cure, blank=None)]), "segment", cure)
        opened = self._open(cast(FilePath, given), only_markup=True)
        if isinstance(opened, Markup):
            return opened
        file, _ = opened
        return LineStream(describe(file.path), (split_lines(chunk) for _, chunk in file.chunks()))

    def _open(
        self, path: FilePath, format_name: str | None = None, only_markup: bool = False
    ) -> Markup | tuple[OpenedFile, Format]:
        """A marked-up file is read at once, and only once, since it may have several roles."""
        if (key := os.fspath(path)) not in self._markup:
            file = OpenedFile(path, self._options.encoding, self._options.nbest_size, self._jobs)
            kind = FORMATS[format_name] if format_name else recognise(file, only_markup)
            if not kind.markup:
                return file, kind
            self._markup[key] = kind.read(file)
            self._order.admit(self._markup[key])
        return self._markup[key]

    def _stream(self, markup: Markup, lines: list[str], name: str = "") -> LineStream:
        return LineStream(describe(markup.path) + (f" ({name})" if name else ""), iter([lines]), "segment")

    def _marked_up_systems(self, name: str, markup: Markup, is_named: bool) -> dict[str, Listing]:
        versions = markup.require(SYSTEM)
        if len(versions) == 1:
            versions = {name: next(iter(versions.values()))}
        elif is_named:
            if name not in versions:
                problem = f"holds several systems, and none is named {name!r}"
                cure = f"Give the path alone for all of them, or NAME=PATH with one of: {listed(versions)}."
                raise InputError(problem, path=markup.path, cure=cure)
            versions = {name: versions[name]}
        return {
            system or name: Listing(
                describe(markup.path) + (f" ({system})" if len(versions) > 1 else ""),
                self._order.rows(version),
                first_id=0,
                segments=len(self._order.keys),
                name_segment=self._order.name_segment,
            )
            for system, version in versions.items()
        }


def _listing_of_file(name: str, file: OpenedFile, kind: Format) -> Listing:
    if kind.blocks and not file.nbest_size:
        problem = f"is in the {kind.name} format, which does not say where a segment ends"
        cure = "Give --nbest-size N, the lines for each segment (1 for one-best output), or --input-format plain."
        raise file.error(problem, None, cure)
    block = file.nbest_size if kind.blocks and file.nbest_size else 1
    cure = ""
    if kind.first_id is not None:
        cure = "Check that the files are of one test set."
    elif block > 1:
        cure = f"Check --nbest-size. If this file has one line for each segment, give --input-format {name}=plain."
    elif not file.nbest_size:
        cure = "Each file needs one line for each segment. For a list with N lines for each, give --nbest-size N."
    batches = _read_some(file, kind) if kind.first_id is not None else kind.read(file)
    origin = describe(file.path)
    return Listing(origin, batches, kind.first_id, block, scattered=kind.scattered, log_total=kind.log_total, cure=cure)


def _read_some(file: OpenedFile, kind: Format) -> Iterator[Rows]:
    batches = kind.read(file)
    if (first := next(batches, None)) is None:
        raise file.error(f"has no candidate in the {kind.name} format", None, "Check the file and --input-format.")
    yield first
    yield from batches


def _listing_in_memory(origin: str, given: Any) -> Listing:
    if not isinstance(given, SystemList):
        cure = "Give a path, or for each segment a string or a list of strings."
        if not isinstance(given, Iterable) or isinstance(given, Mapping | set | frozenset):
            raise InputError(f"is of type {type(given).__name__}", path=origin, cure=cure)
        segments = list(given)
        if all(isinstance(segment, str) for segment in segments):
            return Listing(origin, _rows_of(SystemList.of(_strings(segments, origin, cure))), unit="segment")
        given = SystemList.of([_strings([s] if isinstance(s, str) else s, origin, cure) for s in segments])
    return Listing(origin, _rows_of(given), first_id=0, segments=len(given.offsets) - 1)


def _rows_of(candidates: SystemList) -> Iterator[Rows]:
    if size := len(candidates.texts):
        columns = Columns.of(candidates.columns, size, candidates.sparse)
        yield Rows(candidates.texts, group_of(candidates.offsets), np.arange(size) + 1, columns, candidates.scores)


def _strings(given: Any, label: str, cure: str, blank: object = "") -> list[str]:
    """Each string as one line, as if read from a file. `blank` is a value that also stands for an empty one."""
    if not isinstance(given, Iterable) or isinstance(given, Mapping | set | frozenset):
        raise InputError(f"expected strings, found {given!r:.60}", path=label, cure=cure)
    lines = ["" if text is blank else text for text in given]
    for index, text in enumerate(lines):
        if not isinstance(text, str):
            raise InputError(f"item {index} is {text!r:.60}, not a string", path=label, cure=cure)
        if not text.isascii() and text.encode(errors="replace").decode() != text:
            problem = f"item {index} holds half of a surrogate pair"
            raise InputError(problem, path=label, cure="Decode the text properly.")
    if lines and lines[0].startswith("\ufeff"):
        log.info("%s: dropped a byte-order mark", label)
        lines[0] = lines[0][1:]
    return [join_lines(text.removesuffix("\n").removesuffix("\r") if text.endswith("\n") else text) for text in lines]
