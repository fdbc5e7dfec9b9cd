"""The one way a text file is opened. Only LF ends a line; no byte is guessed or replaced."""

import sys
from collections.abc import Iterator, Sequence
from os import PathLike

from xopen import xopen

from nbest.errors import InputError

FilePath = str | PathLike[str]
"""A path, or `-` for standard input."""


def iter_lines(path: FilePath, encoding: str | None = None) -> Iterator[str]:
    """Stream a file's lines, without their line ends."""
    try:
        with xopen(sys.stdin.buffer if path == "-" else path, "rb", threads=0) as file:
            for number, line in enumerate(file, 1):
                try:
                    yield line.decode(encoding or "utf-8").removesuffix("\n").removesuffix("\r")
                except UnicodeDecodeError:
                    raise InputError("not valid UTF-8", path=path, line=number, cure="Give --encoding.") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", path=path, cure="Check the path.") from None


def read_lines(path: FilePath, encoding: str | None = None) -> list[str]:
    """All of a file's lines, without their line ends."""
    return list(iter_lines(path, encoding))


def read_aligned(paths: Sequence[FilePath], encoding: str | None = None) -> list[list[str]]:
    """The lines of files that must have one line for each segment."""
    files = [read_lines(path, encoding) for path in paths]
    for path, lines in zip(paths, files, strict=True):
        if len(lines) != len(files[0]):
            raise InputError(
                f"has {len(lines)} lines, but {paths[0]} has {len(files[0])}",
                path=path,
                cure="Each file needs one line for each segment.",
            )
    return files
