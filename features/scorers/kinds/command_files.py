"""The files and folders that a scorer's command line names. Its cached scores hold only while these stay the same."""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from features.scorers.cache import ScoreCache, fingerprint
from nbest.errors import log
from nbest.files.reading import checksum

_MOST_FILES = 20_000
_LARGEST_HASHED = 1 << 20


def named_paths(arguments: Sequence[str]) -> list[Path]:
    """Whatever may be a path: each word, its parts as in `model=ck` or `sh -c`, and the module of `python -m`."""
    program, *rest = arguments
    parts = [part.strip("'\"") for word in rest for part in re.split(r"[\s=,;]+", word)]
    modules = [name.replace(".", "/") for flag, name in pairwise(parts) if flag == "-m"]
    words = [shutil.which(program) or program, *rest, *(word.partition("=")[2] for word in rest), *parts]
    words += [module + suffix for module in modules for suffix in ("", ".py")]
    return list(dict.fromkeys(Path(word) for word in words if word.strip("/")))


class CommandFiles:
    """Their state before a run. A file that the program makes or appends to is a log, until someone else changes it."""

    def __init__(self, arguments: Sequence[str], cache: ScoreCache) -> None:
        # The program may open files that it does not name, and these differ from one working directory to the next.
        self._command, self._cache = [str(Path.cwd()), *arguments], cache
        paths = named_paths(arguments)
        self._states = {path: _state(path) for path in paths}
        notes = cache.get([self._log_key(path) for path in paths])
        self._logs = {path for path, note in zip(paths, notes, strict=True) if note and _continues(path, note.decode())}
        self._before = {path: (_size(path), _contents(path, _LARGEST_HASHED)) for path in paths}

    @property
    def identity(self) -> str:
        states = [(str(path), state) for path, state in self._states.items() if state and path not in self._logs]
        return fingerprint(self._command, states).hex()

    def note_logs(self, *, ended: bool = False) -> None:
        """Call this while the program runs, and with `ended` when it has ended."""
        grown = {
            path
            for path, (size, start) in self._before.items()
            if path not in self._logs and _size(path) > size and _continues(path, start)
        }
        self._logs |= grown
        if noted := self._logs if ended else grown:
            self._cache.put(map(self._log_key, noted), [_contents(path).encode() for path in noted])

    def _log_key(self, path: Path) -> bytes:
        return fingerprint("log", self._command, str(path))


def _size(path: Path) -> int:
    return path.stat().st_size if os.path.isfile(path) else 0  # noqa: PTH113 (Path raises on a long name)


def _contents(path: Path, size: int = -1) -> str:
    """The size and the checksum of a file, or of its start."""
    data = b""
    if _size(path):
        with suppress(OSError), path.open("rb") as file:
            data = file.read(size)
    return f"{len(data)} {hashlib.sha256(data).hexdigest()}"


def _continues(path: Path, earlier: str) -> bool:
    """Whether a file is now empty or absent, or begins with its earlier `_contents`."""
    return not _size(path) or _contents(path, int(earlier.split()[0])) == earlier


def _state(path: Path) -> str:
    """Empty if there is no such file or folder. A large file is known by its size and times, and is not read."""
    if os.path.isdir(path):  # noqa: PTH112
        files = sorted(islice(_files_in(path), _MOST_FILES + 1))
        if len(files) > _MOST_FILES:
            log.warning(f"the folder {path} has too many files to check for changes, so no score is reused")
            return uuid.uuid4().hex
        return fingerprint([(str(file), _state(file)) for file in files]).hex()
    if not os.path.isfile(path):  # noqa: PTH113
        return ""
    status = path.stat()
    if status.st_size <= _LARGEST_HASHED and os.access(path, os.R_OK):
        return checksum(path)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        yield from (Path(parent, name) for name in files if not name.endswith(".log"))
