"""`command:COMMAND`: any program that reads JSON Lines and writes a number for each."""

import json
import math
import os
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path

import numpy as np

from features.scorers.base import Item, Parts, Scorer, ScorerInput
from features.scorers.cache import fingerprint
from features.scorers.kinds.command_files import CommandFiles, named_paths
from nbest.compute.arrays import Floats
from nbest.compute.programs import Program, split_command
from nbest.errors import InputError, counted, log
from nbest.formats.scores.base import or_nan

_PROTOCOL = "It must print one number for each line that it reads, and anything else on standard error."
_RESUMES = "The same command resumes from the cache."
_FEWEST_CHECKED = 8
_TOLERANCE = 1e-4  # on a GPU, a score changes slightly with the rest of its batch


class MisalignedError(InputError):
    """A run gave the wrong number of values, so none of them is known to belong to its item."""


class Command(Scorer):
    """A program may skip a line, which shows only when it ends. So its numbers are provisional until then."""

    kind = "command"
    part_size = 10_000  # for a cluster: each part starts the program again
    if_missing = "The next run asks for these again."

    def __init__(self, location: str, device: str = "auto", jobs: int | None = None) -> None:
        super().__init__(location, device, jobs)
        self._arguments = split_command(location, self.label)

    @classmethod
    def paths(cls, location: str) -> list[Path]:
        return named_paths(split_command(location, f"{cls.kind}:{location}"))

    @property
    def spec(self) -> str:
        """A hash, because a command line may hold a secret."""
        return f"{self.kind}:{fingerprint(self._arguments).hex()[:8]}"

    @property
    def identity(self) -> str:
        """It is found anew each time, because each run of the program reads its files anew."""
        return CommandFiles(self._arguments, self._cache).identity

    def compute(self, items: Sequence[Item]) -> Floats:
        return np.concatenate([values for _, _, values in self.parts(items)])

    def parts(self, items: Sequence[Item]) -> Parts:
        files, digest = CommandFiles(self._arguments, self._cache), fingerprint(items).hex()

        def keys(start: int = 0, stop: int = len(items)) -> list[bytes]:
            run = "provisional", files.identity, digest
            return [fingerprint(run, line) for line in range(start, stop)]

        earlier = [float(value or 0) for value in takewhile(bool, self._cache.get(keys()))]
        start = _start_of_check(earlier)
        scores, agrees = earlier[:start], True
        if start:
            log.info(
                f"resuming after {counted(start, 'line')}. "
                "The next lines are scored again, to check that their scores are the same"
            )
        elif earlier:
            self._cache.drop(keys())
        try:
            with self.progress(items) as advance, closing(self._run(items[start:], files)) as batches:
                advance(start)
                for batch in batches:
                    lines = len(scores), len(scores) + len(batch)
                    before = earlier[slice(*lines)] if start else []
                    agrees = np.allclose(batch[: len(before)], before, _TOLERANCE, _TOLERANCE, equal_nan=True)
                    if not agrees:
                        break
                    self._cache.put(keys(*lines), [repr(score).encode() for score in batch])
                    scores += batch
                    advance(len(batch))
        except MisalignedError:
            self._cache.drop(keys())
            raise
        if agrees:
            yield files.identity, items, np.array(scores)
        self._cache.drop(keys())
        if not agrees:
            log.warning(
                f"{self.label} starts over, because its scores differ from those of its unfinished run, which may "
                "have skipped a line"
            )
            yield from self.parts(items)

    def _run(self, items: Sequence[Item], files: CommandFiles) -> Generator[list[float], None, None]:
        """Input comes from a file, so the program may answer as it reads, or at the end."""
        with tempfile.TemporaryFile() as requests:
            for item in items:
                record = {key: text for key, text in zip(ScorerInput._fields, item, strict=True) if text is not None}
                requests.write(json.dumps(record).encode() + b"\n")
            requests.seek(0)
            program = Program(self._arguments, self.label, requests)
        try:
            for scores in _scores(program, len(items)):
                files.note_logs()
                yield scores
        finally:
            program.stop()
            files.note_logs(ended=True)


def _start_of_check(scores: list[float]) -> int:
    """The line from which an unfinished run is scored again. A shift shows only where the score changes."""
    changes = np.flatnonzero(np.abs(np.diff(scores)) > _TOLERANCE * (1 + np.abs(scores[1:])))
    return max(0, min(int(changes[-1]), len(scores) - _FEWEST_CHECKED)) if len(changes) else 0


def _scores(program: Program, expected: int) -> Iterator[list[float]]:
    """The numbers as they are printed."""
    done = 0
    for lines in _lines(program):
        scores: list[float] = []
        for line in lines:
            if done + len(scores) == expected:
                if line.strip():
                    raise program.failure(f"printed more than {counted(expected, 'line')}", _PROTOCOL, MisalignedError)
            elif (score := _number(line)) is not None:
                scores.append(score)
            else:
                if scores:
                    yield scores
                text = line.decode(errors="replace")[:100]
                raise program.failure(f"printed {text!r} as line {done + len(scores) + 1}", _PROTOCOL)
        if scores:
            yield scores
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


def _number(line: bytes) -> float | None:
    """NaN for a missing score, as score files write one, and None for a line that is no score."""
    try:
        number = float(or_nan(line.decode()))
    except ValueError:
        return None
    return number if line.strip() and not math.isinf(number) else None
