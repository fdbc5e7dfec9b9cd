"""Giving each system its outside scores, and telling features from metrics."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import pairwise
from os import PathLike
from pathlib import Path

from nbest.errors import InputError, counted, listed, log
from nbest.files.reading import FilePath, describe
from nbest.formats.base import OpenedFile
from nbest.formats.scores.base import ScoreQuery, Sheet, Sheets
from nbest.formats.scores.numbers import sheet_in_memory
from nbest.formats.scores.rows import ScoreRows, ScoreUse
from nbest.formats.scores.table import read_sheets
from nbest.loading.candidates import Listing
from nbest.loading.inputs import Inputs, ScoreArgument, is_path
from nbest.loading.naming import SystemNames, exists
from nbest.loading.options import ReadOptions
from nbest.loading.scores.ids import rows_for
from nbest.loading.scores.names import SystemAliases, find_file, match_labels

READS_REFERENCES = ".reads-references"
"""The file that marks a folder whose scores were made with references."""

SystemSheets = dict[str, tuple[Sheet, str]]
"""For each system, its sheet and the sheet's name in messages."""


def open_scores(
    inputs: Inputs, names: SystemNames, options: ReadOptions, listings: Mapping[str, Listing]
) -> dict[str, list[ScoreRows]]:
    if unknown := inputs.lower_is_better - {scores.name for scores in inputs.scores}:
        known = listed(dict.fromkeys(scores.name for scores in inputs.scores))
        hint = f"Use one of: {known}." if known else "It is for --scores NAME=PATH and --metric NAME=PATH."
        raise InputError(f"--lower-is-better names {min(unknown)!r}, which is no score or imported metric", hint=hint)
    finder = _Finder(inputs, names, options, listings)
    by_key: dict[tuple[str, bool], list[ScoreArgument]] = {}
    for scores in inputs.scores:
        by_key.setdefault((scores.name, scores.is_metric), []).append(scores)
    opened: dict[str, list[ScoreRows]] = {name: [] for name in listings}
    for (name, is_metric), arguments in by_key.items():
        sheets = finder.find_all(arguments)
        lower = name in inputs.lower_is_better or _is_lower_by_format(name, sheets)
        files = {}
        for system, (sheet, origin) in sheets.items():
            use = ScoreUse(name, is_metric, origin, lower, listings[system].steps)
            peers = [listings[other] for other in sheets if sheets[other][0].file is sheet.file]
            files[system] = rows_for(sheet, use, listings[system], peers, bool(options.allow_missing))
            opened[system].append(files[system])
        if not is_metric:
            _check_feature(arguments, sheets, files, [system for system in listings if system not in sheets])
    return opened


class _Finder:
    """Finds the sheets of the systems that are given, in files, folders and memory."""

    def __init__(self, inputs: Inputs, names: SystemNames, options: ReadOptions, listings: Mapping[str, Listing]):
        self._names, self._options, self._listing = names, options, next(iter(listings.values()))
        order = self._listing.order
        self._ids = None if order.ids is None else dict.fromkeys([*order.ids, *order.left_out])
        self._known = {name: SystemAliases([name]) for name in listings}
        for name, system in inputs.systems.items():
            with suppress(InputError):  # the name of a file with several systems is none of theirs
                final = names.resolve(name, "")
                self._known[final] = SystemAliases([final, name], str(system) if is_path(system) else None)

    def find_all(self, arguments: Iterable[ScoreArgument]) -> SystemSheets:
        sheets: SystemSheets = {}
        for scores in arguments:
            more = self._find(scores)
            if twice := more.keys() & sheets.keys():
                raise InputError(f"{_flag(scores)} is given twice for {min(twice)}", hint="Give it once.")
            sheets |= more
        return sheets

    def _find(self, scores: ScoreArgument) -> SystemSheets:
        location = scores.content
        if scores.system in self._options.absent:
            return {}
        systems = [self._names.resolve(scores.system, _flag(scores))] if scores.system else list(self._known)
        if not isinstance(location, str | PathLike):
            label = f"the scores {scores.name}:{systems[0]}"
            sheet = sheet_in_memory(location, label, self._options.paragraph_scores)
            return self._assign(scores, {"": sheet}, label, systems)
        if not os.path.isdir(location):  # noqa: PTH112 - Path raises on a name that is too long
            return self._read(scores, location, systems)
        folder = Path(location, scores.name) if os.path.isdir(Path(location, scores.name)) else Path(location)  # noqa: PTH112
        if not scores.is_metric and exists(folder / READS_REFERENCES):
            problem = "these scores were made with references, so they cannot be a feature"
            raise InputError(problem, path=folder, hint=f"Give --metric {scores.name}={location}.")
        files = {name: file for name in systems if (file := find_file(folder, name, self._known, scores.name))}
        if not files:
            hint = f"Name each file after its system, as in {systems[0]}.txt."
            raise InputError(f"has no file for {listed(systems)}", path=folder, hint=hint)
        return {name: self._read(scores, file, [name])[name] for name, file in files.items()}

    def _read(self, scores: ScoreArgument, path: FilePath, systems: list[str]) -> SystemSheets:
        file = OpenedFile(path, self._options.encoding, selection=self._listing.selection)
        if not file.head and len(systems) > 1:
            raise file.error("is empty", None, "Check that it was written whole.")
        called = [name for system in self._known.values() for name in system.names]
        sheets = read_sheets(file, ScoreQuery(scores.name, called, self._ids, self._options.paragraph_scores))
        return self._assign(scores, sheets, describe(path), systems)

    def _assign(self, scores: ScoreArgument, sheets: Sheets, origin: str, systems: list[str]) -> SystemSheets:
        labels = match_labels(filter(None, sheets), self._known, origin)
        if len(sheets) == len(systems) == 1 and not labels:
            if label := next(iter(sheets)):
                log.info("%s: the scores of %s are taken for %s", origin, label, systems[0])
            labels = {systems[0]: label}
        if "" in sheets and len(systems) > 1:
            hint = f"Give a folder with a file for each system, or {_flag(scores)}:SYSTEM=FILE"
            problem = f"{_flag(scores)} does not say which system it scores"
            raise InputError(problem, hint=f"{hint} for each of: {listed(systems)}.")
        if not labels.keys() & set(systems):
            hint = "Give each system as NAME=PATH, with the name that it has in this file."
            raise InputError(f"scores {listed(sheets)}, but not {listed(systems)}", path=origin, hint=hint)
        if skipped := [label for label in sheets if label not in labels.values() and not scores.system]:
            log.info(
                "%s: skipped the scores of %s that you did not list: %s",
                origin,
                counted(len(skipped), "system"),
                listed(skipped, 4),
            )
        return {
            name: (sheets[label], f"{origin} ({label})" if len(sheets) > 1 else origin)
            for name, label in labels.items()
            if name in systems
        }


def _flag(scores: ScoreArgument) -> str:
    return f"--metric {scores.name}" if scores.is_metric else f"--scores {scores.name}"


def _is_lower_by_format(name: str, sheets: SystemSheets) -> bool:
    origins = {sheet.lower_is_better: origin for sheet, origin in sheets.values()}
    if len(origins) > 1:
        problem = f"lower is better in the format of {origins[True]}, but {origins[False]} does not say so"
        raise InputError(problem, hint=f"Give --lower-is-better {name} if it holds for both, or files of one kind.")
    if True in origins:
        log.info("%s comes in a format that counts errors, so lower is better", name)
    return True in origins


def _check_feature(
    arguments: list[ScoreArgument], sheets: SystemSheets, files: Mapping[str, ScoreRows], lacking: list[str]
) -> None:
    """An outside score has one weight for all systems, so all need the same columns."""
    name = arguments[0].name
    if lacking:
        problem = f"the score {name} is given for {listed(sheets) or 'no system'}, but not for {listed(lacking)}"
        if all(scores.system for scores in arguments):
            raise InputError(problem, hint=f"Give --scores {name}:{lacking[0]}=FILE too.")
        log.warning("%s, where it counts as missing. Check the names.", problem)
    if origin := next((origin for sheet, origin in sheets.values() if sheet.saw_references), None):
        log.warning(
            "%s seems to be made with references. "
            "If so, give %s as a --metric, since a feature must not see the references.",
            origin,
            name,
        )
    for first, other in pairwise(files.values()):
        if other.columns != first.columns:
            problem = f"has rows of {len(other.columns)}, but {first.use.origin} has rows of {len(first.columns)}"
            raise InputError(problem, path=other.use.origin, hint=f"Give {name} the same columns for every system.")
