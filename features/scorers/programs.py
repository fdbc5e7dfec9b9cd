"""Scorers that are other programs: starting one, and quoting it when it fails."""

import os
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, cast

from nbest.errors import InputError

_LAST_BYTES, _LAST_LINES = 2000, 8


class Program:
    """A running program, which ends with this object. Its standard error is kept aside."""

    def __init__(self, arguments: Sequence[str], label: str, stdin: IO[bytes] | int) -> None:
        self._label, self._errors = label, tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self.process = subprocess.Popen(arguments, stdin=stdin, stdout=subprocess.PIPE, stderr=self._errors)
        except OSError as error:
            self._errors.close()
            cure = "Check its path, and that it is executable. No shell is used."
            raise InputError(f"cannot start {arguments[0]} ({error.strerror})", cure=cure) from None
        self.output = cast(IO[bytes], self.process.stdout)
        self.stop = weakref.finalize(self, _stop, self.process, self._errors)

    def send(self, message: bytes) -> None:
        """If the program has died, its output will tell."""
        with suppress(BrokenPipeError):
            (pipe := cast(IO[bytes], self.process.stdin)).write(message)
            pipe.flush()

    def ending(self) -> str:
        """Waits for it, and says how it ended."""
        status = self.process.wait()
        return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"

    def failure(self, problem: str, cure: str, kind: type[InputError] = InputError) -> InputError:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - _LAST_BYTES))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()[-_LAST_LINES:]
        words = "\n".join([" Its last words:", *lines]) if lines else ""
        return kind(f"{self._label} {problem}", cure=cure + words)


def _stop(process: subprocess.Popen, errors: IO[bytes]) -> None:
    with suppress(BrokenPipeError), process, errors:
        process.kill()
