"""The one way a text file is opened. No byte is replaced, and no Unicode separator ends a line."""

import codecs
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from os.path import realpath
from pathlib import Path

import numpy as np
from xopen import xopen

from nbest.errors import InputError, log
from nbest.files import limits

FilePath = str | PathLike[str]
"""A path, or `-` for standard input."""

CHUNK_BYTES = 2 << 20

_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")  # UTF-32's mark begins with UTF-16's
_BINARY = {
    b"PK\x03\x04": "a workbook (.xlsx, .ods) or another zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"PAR1": "a Parquet file",
}
_CRS_BEFORE_LF = re.compile(rb"\r(?<!\r\r)\r*+\n")


class EncodingError(InputError):
    """A file is not text in the encoding in which it was read."""


@dataclass(frozen=True)
class Encodings:
    """The encodings that `--encoding` names."""

    default: str | None = None
    """The encoding of files that are not UTF-8 and have no byte-order mark."""
    files: tuple[tuple[str, str], ...] = ()
    """Pairs of a path and the encoding that it has, whatever it looks like."""

    @classmethod
    def of(cls, entries: "Encodings | str | Sequence[str] | None") -> "Encodings":
        """Parse `[FILE=]NAME` entries."""
        if isinstance(entries, Encodings):
            return entries
        names: dict[str, str] = {}
        for entry in [entries] if entries and isinstance(entries, str) else entries or ():
            file, _, name = entry.rpartition("=")
            if file in names:
                log.warning(f"--encoding is given twice, and only {entry} counts. For a single file, give FILE=NAME.")
            try:
                "a".encode(name)  # refuses codecs that are not for text, such as hex
            except (LookupError, ValueError):
                hint = "Give --encoding a name such as latin-1, cp1256, gb18030 or utf-16-le."
                raise InputError(f"unknown encoding {name!r}", hint=hint) from None
            names[file] = codecs.lookup(name).name.removesuffix("-sig")
        return cls(names.pop("", None), tuple(names.items()))

    def named_for(self, path: FilePath) -> str | None:
        """The encoding that was given for this very file, however its path is spelled."""
        return next((name for file, name in reversed(self.files) if realpath(file) == realpath(path)), None)

    def check(self, paths: Iterable[FilePath | None]) -> None:
        """Refuse a FILE that is none of these inputs, since its encoding would be ignored."""
        inputs = {realpath(path) for path in paths if path is not None}
        for file, _ in self.files:
            if realpath(file) not in inputs:
                hint = "Give an input's path as FILE."
                raise InputError(f"--encoding names {file}, which is not an input", hint=hint)


def describe(path: FilePath, part: str = "") -> str:
    """The path as messages show it. `part` names one of several systems or references in the file."""
    return ("standard input" if path == "-" else str(path)) + (f" ({part})" if part else "")


def uncompressed_name(name: str) -> str:
    """`a.txt` for `a.txt.gz`."""
    return re.sub(r"\.(gz|bz2|xz|zst)$", "", name)


def iter_chunks(path: FilePath, encoding: Encodings | str | None = None) -> Iterator[bytes]:
    """Stream a file as chunks of whole lines in valid UTF-8, each line ended by LF."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"expected the path of a file, found a {type(path).__name__}", hint="Check the arguments.")
    return _whole_lines(_as_utf8(iter_blocks(path, CHUNK_BYTES), path, Encodings.of(encoding)), path)


def count_lines(chunk: bytes) -> int:
    """The number of LFs, faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))


def split_lines(chunk: bytes) -> list[str]:
    """The lines of a chunk, without their line ends."""
    return chunk.decode().split("\n")[:-1]


def iter_lines(path: FilePath, encoding: Encodings | str | None = None) -> Iterator[str]:
    """Stream a file's lines, without their line ends."""
    return chain.from_iterable(map(split_lines, iter_chunks(path, encoding)))


def read_lines(path: FilePath, encoding: Encodings | str | None = None) -> list[str]:
    """All of a file's lines, without their line ends."""
    return list(iter_lines(path, encoding))


def iter_blocks(path: FilePath, size: int) -> Iterator[bytes]:
    """A file's bytes, unpacked, in blocks of about `size`, which end at an LF where one is near."""
    file = None
    try:
        file = xopen(sys.stdin.buffer if path == "-" else path, "rb", threads=0)
        with nullcontext() if path == "-" else file:
            while block := file.read(size):
                yield block + file.readline(size)
    except IsADirectoryError:
        raise InputError("is a folder", path=path, hint="Name the files in it.") from None
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has exceptions of its own
        reason = "it is closed" if path == "-" and not sys.stdin else getattr(error, "strerror", None) or error
        if file is None:
            raise InputError(f"cannot be read ({reason})", path=path, hint="Check the path.") from None
        hint = "Copy or compress it again, and check that its suffix fits its content."
        raise InputError(f"is truncated or damaged ({reason})", path=path, hint=hint) from None


def _as_utf8(blocks: Iterator[bytes], path: FilePath, encodings: Encodings) -> Iterator[bytes]:
    head = next(blocks, b"")
    if kind := next((name for start, name in _BINARY.items() if head.startswith(start) and b"\0" in head), None):
        hint = "Save the table as CSV (UTF-8), TSV or JSON Lines, or unpack the archive."
        raise InputError(f"is not text, but {kind}", path=path, hint=hint)
    marked = next((name for name in _MARKED if head.startswith("\ufeff".encode(name))), None)
    stated = encodings.named_for(path) or marked
    codec = stated or encodings.default or "utf-8"
    may_be_utf8 = not stated and codec != "utf-8"
    decoder = codecs.getincrementaldecoder(codec)()
    hint = f"Name its encoding with --encoding {path}=NAME, such as latin-1, cp1256 or utf-16-le, or save it as UTF-8."
    lines = 0
    for number, block in enumerate(chain([head], blocks, [b""])):
        wide = codec.startswith(("utf-16", "utf-32"))
        if may_be_utf8 and (wide or not block.isascii()):  # otherwise ASCII reads the same either way
            may_be_utf8 = False
            if not (wide and b"\0" in block) and _is_utf8(block):
                if not block.isascii():
                    cause = f"{describe(path)} is valid UTF-8, so is read as that and not as {codec}"
                    log.info(f"{cause}. If that is wrong, give --encoding {path}={codec}.")
                codec, decoder = "utf-8", codecs.getincrementaldecoder("utf-8")()
        try:
            text = decoder.decode(block, final=not block)
            data = block if codec == "utf-8" else text.encode()
        except UnicodeError as error:
            problem = f"not valid {codec.upper()}"
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(codec, "ignore")
                lines += before.count("\n") or (0 if lines else before.count("\r"))
                problem += f" (byte 0x{error.object[error.start : error.start + 1].hex()})"
            raise EncodingError(problem, path=path, line=lines + 1, hint=hint) from None
        if number == 0 and b"\0" in data[:1024]:  # UTF-16 without a mark can be valid UTF-8
            line = count_lines(data.partition(b"\0")[0]) + 1
            raise EncodingError("has a NUL byte, so is not text", path=path, line=line, hint=hint)
        if number == 0 and text.startswith("\ufeff"):
            log.info("%s: dropped a %s byte-order mark", describe(path), codec.upper())
            data = re.sub(rb"^(\xef\xbb\xbf)+", b"", data)
        lines += count_lines(data)
        yield data


def _is_utf8(block: bytes) -> bool:
    try:  # a block may end inside a character
        return not codecs.getincrementaldecoder("utf-8")().decode(block).isascii() or block.isascii()
    except UnicodeError:
        return False


def _whole_lines(blocks: Iterator[bytes], path: FilePath) -> Iterator[bytes]:
    """Cut at line ends. CR alone ends lines only in a file without LF, so such a file is held until its end."""
    chunk = b""  # yielded late, so that a last line without an end stays with the lines before it
    held: list[bytes] = []
    unended = lines = 0
    for block in blocks:
        first, last = block.find(b"\n"), block.rfind(b"\n") + 1
        if not last and not lines and b"\r" in block:
            unended = len(block) - block.rfind(b"\r") - 1
        else:
            unended += first if last else len(block)
        if unended > limits.LINE_BYTES:
            problem = f"is longer than the limit of {limits.LINE_BYTES >> 20} MiB"
            raise InputError(problem, path=path, line=lines + 1, hint="Check that this is text, one segment a line.")
        if last:
            if chunk:
                yield chunk
            chunk = b"".join([*held, block[:last]])
            chunk = _CRS_BEFORE_LF.sub(b"\n", chunk) if b"\r" in chunk else chunk
            held, unended = [], len(block) - last
            lines += count_lines(block)
        if last < len(block):
            held.append(block[last:])
    if rest := b"".join(held):
        chunk += (rest.rstrip(b"\r") if lines else rest.replace(b"\r", b"\n").removesuffix(b"\n")) + b"\n"
    if chunk:
        yield chunk


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
