"""`command:COMMAND`: any program that reads JSON Lines and writes a number for each."""

import json
import math
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from features.scorers.base import Item, MisalignedError, Parts, Scorer, ScorerInput
from features.scorers.cache import fingerprint
from nbest.compute.arrays import Floats
from nbest.compute.programs import Program, split_command
from nbest.errors import counted
from nbest.files.reading import checksum

_PROTOCOL = "It must print one number for each line that it reads, and anything else on standard error."
_RESUMES = "The same command resumes from the cache."


class Command(Scorer):
    kind = "command"
    part_size = 10_000  # for a cluster: each part starts the program again

    def __init__(self, location: str, device: str = "auto", jobs: int | None = None) -> None:
        super().__init__(location, device, jobs)
        self._arguments = split_command(location, self.label)

    @property
    def spec(self) -> str:
        """A hash, because a command line may hold a secret."""
        return f"{self.kind}:{fingerprint(self._arguments).hex()[:8]}"

    @cached_property
    def identity(self) -> str:
        """The command line, and the files that it names. One that it was seen to write is a log, and does not count."""
        code, others = self._files()
        logs = self._cache.get([self._log_key(path) for path in others])
        read = code + [path for path, is_log in zip(others, logs, strict=True) if not is_log]
        return fingerprint(self._arguments, [checksum(path) for path in read if os.path.isfile(path)]).hex()  # noqa: PTH113

    def _files(self) -> tuple[list[Path], list[Path]]:
        """What may be the program and its script, and what the other arguments may name."""
        program, *rest = self._arguments
        paths = [Path(word.partition("=")[2] if word.startswith("-") else word) for word in rest]
        return [Path(shutil.which(program) or program), *paths[:1]], paths[1:]

    def _log_key(self, path: Path) -> bytes:
        return fingerprint("log", self._arguments, str(path.absolute()))

    def compute(self, items: Sequence[Item]) -> Floats:
        return np.concatenate([values for _, _, values in self.parts(items)])

    def parts(self, items: Sequence[Item]) -> Parts:
        """One run for all items. Input comes from a file, so the program may answer as it reads, or at the end."""
        sizes = {path: _size(path) for path in self._files()[1]}
        with tempfile.TemporaryFile() as requests:
            for item in items:
                record = {key: text for key, text in zip(ScorerInput._fields, item, strict=True) if text is not None}
                requests.write(json.dumps(record).encode() + b"\n")
            requests.seek(0)
            program = Program(self._arguments, self.label, requests)
        try:
            for done, scores in _scores(program, len(items)):
                self._note_logs(sizes)
                yield self.identity, items[done : done + len(scores)], np.array(scores)
        finally:
            program.stop()
            self._note_logs(sizes)

    def _note_logs(self, sizes: dict[Path, int]) -> None:
        for path in [path for path, size in sizes.items() if _size(path) > size]:
            del sizes[path]
            self._cache.put([self._log_key(path)], [b"1"])
            vars(self).pop("identity", None)


def _size(path: Path) -> int:
    return path.stat().st_size if os.path.isfile(path) else -1  # noqa: PTH113 (Path raises on a long name)


def _scores(program: Program, expected: int) -> Iterator[tuple[int, list[float]]]:
    """The numbers as they are printed, each batch with the count of those before it."""
    done = 0
    for lines in _lines(program):
        scores: list[float] = []
        for line in lines:
            if done + len(scores) == expected:
                if line.strip():
                    raise program.failure(f"printed more than {counted(expected, 'line')}", _PROTOCOL, MisalignedError)
            elif math.isfinite(score := _number(line)):
                scores.append(score)
            else:
                if scores:
                    yield done, scores
                text = line.decode(errors="replace")[:100]
                raise program.failure(f"printed {text!r} as line {done + len(scores) + 1}", _PROTOCOL)
        if scores:
            yield done, scores
        done += len(scores)
    ending = f"{program.ending()} after {done} of {counted(expected, 'line')}"
    if program.process.returncode:
        raise program.failure(ending, _RESUMES)
    if done < expected:
        raise program.failure(ending, _PROTOCOL, MisalignedError)


def _lines(program: Program) -> Iterator[list[bytes]]:
    """Whole lines, as soon as they come. What a dying program leaves unfinished may be half a number."""
    rest = b""
    while chunk := os.read(program.output.fileno(), 1 << 16):
        *lines, rest = (rest + chunk).split(b"\n")
        yield lines
    if rest and not program.process.wait():
        yield [rest]


def _number(line: bytes) -> float:
    try:
        return float(line)
    except ValueError:
        return math.nan
