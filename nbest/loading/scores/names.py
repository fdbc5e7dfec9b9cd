"""Which of a folder's files, and which of a file's sheets, belong to which system."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from os.path import isfile, realpath
from pathlib import Path, PurePosixPath

from nbest.errors import InputError, listed, log
from nbest.loading.naming import exists

_EXTENSIONS = r"(\.[^\W\d].*)?"
"""An extension starts with a letter, so that `GPT-4.1.txt` is not taken for GPT-4's."""
_SAME_FILE = 1000
"""The fit of a label that is the system's path."""


@dataclass(frozen=True)
class SystemAliases:
    """The names and the path by which a score file may refer to a system."""

    names: Sequence[str]
    path: str | None = None


def find_file(folder: Path, system: str, systems: Mapping[str, SystemAliases], score: str) -> Path | None:
    """The file NAME.*, unless it fits a longer name: `hyp.v2.txt` is not for `hyp` beside `hyp.v2`."""
    try:
        files = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", path=folder, hint="Check the path.") from None
    others = [name for other, known in systems.items() if other != system for name in known.names]
    for name in systems[system].names:
        rivals = [other for other in others if len(other) >= len(name) and other != name]
        for flags in (re.NOFLAG, re.I):
            matches = [file for file in files if _is_named(file.name, name, flags)]
            matches = [file for file in matches if not any(_is_named(file.name, other) for other in rivals)]
            of_score = [file for file in matches if score.lower() in file.name[len(name) :].lower().split(".")]
            matches = of_score or matches
            matches = [file for file in matches if file.stem == name] or matches
            if len(matches) > 1:
                problem = f"has several files for {name}: {listed(file.name for file in matches)}"
                raise InputError(problem, path=folder, hint=f"Keep one, or name the right one {name}.{score}.")
            if matches:
                return matches[0]
    return None


def _is_named(file: str, name: str, flags: int = re.NOFLAG) -> bool:
    return bool(re.fullmatch(re.escape(name) + _EXTENSIONS, file, flags))


def match_labels(labels: Iterable[str], systems: Mapping[str, SystemAliases], origin: str) -> dict[str, str]:
    """Each system's label in a file, if it has one. A label goes to the system that it fits best."""
    fits = {(name, label): _fit(label, system) for label in labels for name, system in systems.items()}
    matched: dict[str, str] = {}
    for level in sorted(set(fits.values()) - {0}, reverse=True):
        free = [pair for pair, fit in fits.items() if fit == level]
        free = [(name, label) for name, label in free if name not in matched and label not in matched.values()]
        for name, label in free:
            rivals = [pair for pair in free if pair[0] == name or (pair[1] == label and level < _SAME_FILE)]
            if len(rivals) > 1:
                names, scored = (listed(dict.fromkeys(side)) for side in zip(*rivals, strict=True))
                hint = "Give each system as NAME=PATH, with the name that it has in this file."
                raise InputError(f"scores {scored}, which cannot be told apart for {names}", path=origin, hint=hint)
            matched[name] = label
            if level < _SAME_FILE and systems[name].path and isfile(label):  # noqa: PTH113 - Path can raise
                log.warning(
                    "%s: the scores of %s are taken for %s, although that is another file",
                    origin,
                    label,
                    systems[name].path,
                )
    return matched


def _fit(label: str, system: SystemAliases) -> int:
    """Higher for a surer match, and 0 for none."""
    if label in system.names:
        return _SAME_FILE + 1
    if system.path and (label == system.path or (exists(label) and realpath(label) == realpath(system.path))):
        return _SAME_FILE
    parts = PurePosixPath(label.replace("\\", "/")).parts[::-1] or ("",)
    path_parts = Path(realpath(system.path)).parts[::-1] if system.path else ()
    if shared := len(list(takewhile(bool, map(eq, parts, path_parts)))):
        return 10 + shared
    for level, flags in ((3, re.NOFLAG), (2, re.I)):
        if any(_is_named(parts[0], name, flags) for name in system.names):
            return level
    # WMT calls a system `Online-A` or `hyp.Online-A`, and its file `newstest2021.en-de.hyp.Online-A.de`.
    return int(any(name.endswith(f".{label}") or label == f"hyp.{name}" for name in system.names))
