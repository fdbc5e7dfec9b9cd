"""Opening each input, whether a file in any format or strings in memory, as a stream of segments."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from nbest.errors import InputError, listed
from nbest.files.reading import FilePath, describe, split_lines
from nbest.formats.base import Format, OpenedFile
from nbest.formats.fields import Selection
from nbest.formats.markup.segments import REFERENCE, SOURCE, SYSTEM, Markup, SegmentOrder
from nbest.formats.records.candidates import is_numbered_list
from nbest.formats.records.names import check_names
from nbest.formats.records.reader import RecordFile
from nbest.formats.rows import Rows
from nbest.formats.table import FORMATS, recognise
from nbest.loading.candidates import Listing
from nbest.loading.checks.ids import check_other_ids, settle_id_keys
from nbest.loading.ids import IdOrder, align
from nbest.loading.inputs import is_path
from nbest.loading.lines import LineStream, count_blank_tail
from nbest.loading.memory import checked_strings, listing_in_memory
from nbest.loading.options import ReadOptions
from nbest.loading.records import NOUNS, record_listings, record_streams, say_how_read

_HINTS = {
    "ref": "Give a list of references, each with one string for each segment, not a list for each segment.",
    "source": "Give one string for each segment.",
    "doc": "Give a document id for each segment.",
    "by": "Give a label for each segment.",
}


class _Unread(NamedTuple):
    file: OpenedFile
    kind: Format


class Opened(NamedTuple):
    role: str
    content: Any
    """A Markup, a RecordFile, a file yet to be read, or what was given in memory."""
    is_format_named: bool = False


class Opener:
    """First `open` every input, then `align` them, and then ask for their streams."""

    def __init__(self, options: ReadOptions, selection: Selection, jobs: int | None) -> None:
        self._options, self._selection, self._jobs = options, selection, jobs
        self._marked, self._allow_missing = SegmentOrder(), bool(options.allow_missing)
        self._shared: dict[str, Markup | RecordFile] = {}
        """Read only once, since such a file may have several roles."""
        self._opened: list[Opened] = []
        self.order = IdOrder()

    def open(self, path_or_data: Any, role: str, format_name: str | None) -> Opened:
        content = self._open_file(path_or_data, role, format_name) if is_path(path_or_data) else path_or_data
        self._opened.append(Opened(role, content, bool(format_name)))
        return self._opened[-1]

    def _open_file(self, path: FilePath, role: str, format_name: str | None) -> Markup | RecordFile | _Unread:
        key, options = os.fspath(path), self._options
        known = self._shared.get(key)
        # Only a system's file can be Sockeye's, so records are looked at again in that role, where that can be done.
        if known is None or (isinstance(known, RecordFile) and (format_name or role == "text") and os.path.isfile(key)):  # noqa: PTH113
            file = OpenedFile(path, options.encoding, options.nbest_size, self._jobs, self._selection, role)
            kind = FORMATS[format_name] if format_name else recognise(file)
            if not (kind.markup or kind.records):
                return _Unread(file, kind)
            if known is None:
                self._shared[key] = kind.read(file)
                if isinstance(content := self._shared[key], Markup):
                    self._marked.admit(content)
        return self._shared[key]

    def align(self) -> None:
        files = [(role, content) for role, content, _ in self._opened if isinstance(content, RecordFile)]
        roles = {file: {role for role, other in files if other is file} for _, file in files}
        for file in roles:
            if is_numbered_list(file):
                file.id_keys = ["id"]
            if sum(other is file for _, other in files) > 1:
                file.hold()  # a file with several roles cannot be streamed
        settle_id_keys(roles)
        sources = [file for role, file in files if role == "source"]
        others = [file for role, file in sorted(files, key=lambda pair: pair[0] != "text")]
        has_plain = len(files) < len(self._opened)
        self.order = align(sources, others, has_plain, self._allow_missing)
        if roles:
            check_other_ids(list(roles), self.order, has_plain, self._options.nbest_size or 1)

    def say_how_read(self) -> None:
        """Call this once every input has been asked for its streams."""
        for content in self._shared.values():
            if isinstance(content, RecordFile):
                say_how_read(content, self.order)

    def streams(self, opened: Opened, label: str) -> list[LineStream]:
        """One stream, or one for each reference in the file. Messages call strings in memory by `label`."""
        role, content, _ = opened
        if isinstance(content, RecordFile):
            is_system = any(other.role == "text" and other.content is content for other in self._opened)
            return record_streams(content, role, self.order, self._allow_missing, is_system)
        if isinstance(content, Markup):
            return self._marked_up_streams(content, role)
        if isinstance(content, _Unread):
            batches: Iterator[list[str]] = (split_lines(chunk) for _, chunk in content.file.chunks())
            if role == "by":  # WMT's documents files have the domain first
                separator = None if str(content.file.path).endswith(".docs") else "\t"
                batches = ([(line.split(separator) or [""])[0] for line in batch] for batch in batches)
            batches = _checked_names(content.file, batches, NOUNS[role]) if role in NOUNS else batches
            return [LineStream(describe(content.file.path), batches)]
        if role in ("doc", "by") and isinstance(content, Iterable):
            content = [str(name) for name in content]
        lines = checked_strings(content, label, _HINTS[role], blank=None)
        return [LineStream(label, iter([lines]), "segment", _HINTS[role])]

    def systems(self, name: str, opened: Opened, is_named: bool) -> dict[str, Listing]:
        """The listing under `name`. A file of several systems gives each under the name that it has there."""
        content, options = opened.content, self._options
        if isinstance(content, _Unread):
            return {name: _listing_of_file(name, *content)}
        if isinstance(content, Markup):
            return _choose(name, self._marked_up_systems(content), is_named, content.path)
        if isinstance(content, RecordFile):
            block = 1 if opened.is_format_named else options.nbest_size or 1
            return _choose(name, record_listings(content, self.order, options, block), is_named, content.file.path)
        return {name: listing_in_memory(f"system {name}", content, self._allow_missing)}

    def _marked_up_streams(self, markup: Markup, role: str) -> list[LineStream]:
        if role == "ref":
            texts = {name: self._marked.lines(version) for name, version in markup.require(REFERENCE).items()}
        elif role == "source":
            texts = {"": self._marked.lines(markup.require(SOURCE)[""])}
        else:
            texts = {"": [document for document, _ in self._marked.keys]}
        origins = {name: describe(markup.path, name if len(texts) > 1 else "") for name in texts}
        return [LineStream(origins[name], iter([lines]), "segment") for name, lines in texts.items()]

    def _marked_up_systems(self, markup: Markup) -> dict[str, Listing]:
        versions = markup.require(SYSTEM)
        return {
            system: Listing(
                describe(markup.path, system if len(versions) > 1 else ""),
                self._marked.rows(version),
                first_id=0,
                segments=len(self._marked.keys),
                name_segment=self._marked.name_segment,
            )
            for system, version in versions.items()
        }


def _checked_names(file: OpenedFile, batches: Iterator[list[str]], noun: str) -> Iterator[list[str]]:
    """Blank lines at the end are left to the count of lines."""
    line = 1
    for names in batches:
        check_names(file, enumerate(names[: len(names) - count_blank_tail(names)], line), noun)
        line += len(names)
        yield names


def _choose(name: str, listings: dict[str, Listing], is_named: bool, path: FilePath) -> dict[str, Listing]:
    if len(listings) == 1:
        return {name: next(iter(listings.values()))}
    if not is_named:
        return {system or name: listing for system, listing in listings.items()}
    if name not in listings:
        hint = f"Give the path alone for all of them, or NAME=PATH with one of: {listed(listings)}."
        raise InputError(f"holds several systems, and none is named {name!r}", path=path, hint=hint)
    return {name: listings[name]}


def _listing_of_file(name: str, file: OpenedFile, kind: Format) -> Listing:
    if kind.blocks and not file.nbest_size:
        problem = f"is in the {kind.name} format, which does not say where a segment ends"
        hint = "Give --nbest-size N, the lines for each segment (1 for one-best output), or --input-format plain."
        raise file.error(problem, None, hint)
    block = file.nbest_size if kind.blocks and file.nbest_size else 1
    hint = ""
    if kind.first_id is not None:
        hint = "Check that the files are of one test set."
    elif block > 1:
        hint = f"Check --nbest-size. If this file has one line for each segment, give --input-format {name}=plain."
    elif not file.nbest_size:
        hint = "Each file needs one line for each segment. For a list with N lines for each, give --nbest-size N."
    batches = _read_some(file, kind) if kind.first_id is not None else kind.read(file)
    origin = describe(file.path)
    return Listing(origin, batches, kind.first_id, block, log_total=kind.log_total, hint=hint)


def _read_some(file: OpenedFile, kind: Format) -> Iterator[Rows]:
    batches = kind.read(file)
    if (first := next(batches, None)) is None:
        raise file.error(f"has no candidate in the {kind.name} format", None, "Check the file and --input-format.")
    yield first
    yield from batches
