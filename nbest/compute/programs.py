"""Running a user's program, such as a scorer or a decoder, and reporting how it failed."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, cast

from nbest.errors import InputError

_LAST_BYTES, _LAST_LINES = 2000, 8
_WATCHDOG = """
import contextlib, sys
sys.stdin.read()
import psutil
program = psutil.Process(int(sys.argv[1]))
for process in [program, *program.children(recursive=True)]:
    with contextlib.suppress(psutil.Error):
        process.kill()
"""
"""Kills a program and all that it started once its own input closes, which happens even if we are killed outright."""


def split_command(command: str, label: str) -> list[str]:
    """Split as a shell does, but keep the backslashes of a Windows path. On Windows, a backslash escapes nothing."""
    if sys.platform == "win32":
        hidden = command.replace("\\", "\0")
    else:
        hidden = re.sub(r"(\\\\)|\\(?=\w)", lambda match: match[1] or "\0", command)
    try:
        return [word.replace("\0", "\\") for word in shlex.split(hidden)]
    except ValueError as error:
        raise InputError(f"cannot split {label} into words ({error})", hint="Check its quotes.") from None


class Program:
    """A running program, which ends with this object, or with this process."""

    def __init__(self, arguments: Sequence[str], label: str, stdin: IO | int, stdout: IO | None = None) -> None:
        """Without a file as `stdout`, read from `output`; standard error is then hidden, and quoted by `failure`."""
        self._label, self._errors = label, tempfile.TemporaryFile()  # noqa: SIM115
        stderr = None if stdout else self._errors
        try:
            self.process = subprocess.Popen(arguments, stdin=stdin, stdout=stdout or subprocess.PIPE, stderr=stderr)
        except OSError as error:
            self._errors.close()
            hint = "Check its path, and that it is executable. No shell is used."
            raise InputError(f"cannot start {arguments[0]} ({error.strerror})", hint=hint) from None
        self.output = cast(IO[bytes], self.process.stdout)
        watchdog = subprocess.Popen(
            [sys.executable, "-P", "-c", _WATCHDOG, str(self.process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.stop = weakref.finalize(self, _stop, self.process, watchdog, self._errors)

    def send(self, message: bytes) -> None:
        """Write to its standard input. If the program has died, the caller finds out when it reads the output."""
        with suppress(BrokenPipeError):
            (pipe := cast(IO[bytes], self.process.stdin)).write(message)
            pipe.flush()

    def ending(self) -> str:
        """Wait for the program to end, and return a phrase that says how it did."""
        status = self.process.wait()
        return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"

    def failure(self, problem: str, hint: str, kind: type[InputError] = InputError) -> InputError:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - _LAST_BYTES))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()[-_LAST_LINES:]
        words = "\n".join([" Its last words:", *lines]) if lines else ""
        return kind(f"{self._label} {problem}", hint=hint + words)


def _stop(process: subprocess.Popen, watchdog: subprocess.Popen, errors: IO[bytes]) -> None:
    with watchdog:  # leaving this closes its input, and waits for it
        if process.poll() is not None:
            watchdog.kill()
    with suppress(BrokenPipeError), process, errors:
        process.kill()
