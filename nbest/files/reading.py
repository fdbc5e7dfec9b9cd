"""The one way a text file is opened. No byte is guessed or replaced, and no Unicode separator ends a line."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from os import PathLike

import numpy as np

from nbest.errors import InputError, log
from nbest.files import limits
from nbest.files.compression import iter_blocks

FilePath = str | PathLike[str]
"""A path, or `-` for standard input."""

CHUNK_BYTES = 2 << 20

_BYTE_ORDER_MARKS = {  # UTF-32 first: its little-endian mark begins with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {b"PK\x03\x04": "a zip archive or an office document", b"%PDF-": "a PDF file", b"{\\rtf": "an RTF file"}
_CRS_BEFORE_LF = re.compile(rb"\r(?<!\r\r)\r*+\n")


def describe(path: FilePath) -> str:
    """The path as messages show it."""
    return "standard input" if path == "-" else str(path)


def iter_chunks(path: FilePath, encoding: str | None = None) -> Iterator[bytes]:
    """Stream a file as chunks of whole lines in valid UTF-8, each line ended by LF.

    `encoding` is that of a file which is neither UTF-8 nor marked as UTF-16 or UTF-32.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"expected the path of a file, found a {type(path).__name__}", cure="Check the arguments.")
    return _whole_lines(_as_utf8(iter_blocks(path, CHUNK_BYTES), path, encoding), path)


def count_lines(chunk: bytes) -> int:
    """The number of LFs, faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))


def split_lines(chunk: bytes) -> list[str]:
    """The lines of a chunk, without their line ends."""
    return chunk.decode().split("\n")[:-1]


def iter_lines(path: FilePath, encoding: str | None = None) -> Iterator[str]:
    """Stream a file's lines, without their line ends."""
    return chain.from_iterable(map(split_lines, iter_chunks(path, encoding)))


def read_lines(path: FilePath, encoding: str | None = None) -> list[str]:
    """All of a file's lines, without their line ends."""
    return list(iter_lines(path, encoding))


def _as_utf8(blocks: Iterator[bytes], path: FilePath, encoding: str | None) -> Iterator[bytes]:
    fallback = _codec_name(encoding or "utf-8")
    head, codec = _choose_codec(next(blocks, b""), path, fallback)
    decoder = codecs.getincrementaldecoder(codec or fallback)()
    lines = 0
    for block in chain([head], blocks, [None]):
        if codec is None and block and not block.isascii():  # ASCII reads the same either way, so it decides nothing
            codec = "utf-8" if _is_utf8(block) else fallback
            if codec != fallback:
                decoder = codecs.getincrementaldecoder(codec)()
        try:
            text = decoder.decode(block or b"", final=block is None)
            data = (block or b"") if codec == "utf-8" else text.encode()
        except UnicodeError as error:
            raise _undecodable(error, codec or fallback, encoding, path, lines) from None
        lines += count_lines(data)
        yield data


def _codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as hex
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        cure = "Give --encoding a name such as latin-1, cp1256, gb18030 or utf-16-le."
        raise InputError(f"unknown encoding {encoding!r}", cure=cure) from None


def _choose_codec(head: bytes, path: FilePath, fallback: str) -> tuple[bytes, str | None]:
    """The first block without its byte-order mark, and its codec: None if only later bytes can tell."""
    for mark, codec in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            log.info("%s: dropped a %s byte-order mark", describe(path), codec.upper())
            while head.startswith(mark):
                head = head[len(mark) :]
            return head, codec
    for magic, kind in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"is {kind}, not plain text", path=path, cure="Unpack it, or save it as UTF-8 text.")
    if fallback.startswith(("utf-16", "utf-32")):
        return head, fallback if b"\0" in head or not _is_utf8(head) else "utf-8"
    if b"\0" in head and (head.count(0) * 10 > len(head) or head.count(0) >= 2 * head.count(b"\n") > 2):
        cure = "If it is UTF-16 without a byte-order mark, give --encoding utf-16-le or utf-16-be."
        raise InputError("is full of NUL bytes, so is not UTF-8 text", path=path, cure=cure)
    return head, "utf-8" if fallback == "utf-8" else None


def _is_utf8(block: bytes) -> bool:
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(block).isascii() or block.isascii()
    except UnicodeError:
        return False


def _undecodable(error: UnicodeError, codec: str, encoding: str | None, path: FilePath, lines: int) -> InputError:
    found = ""
    if isinstance(error, UnicodeDecodeError):
        before = error.object[: error.start].decode(codec, "ignore")
        lines += before.count("\n") or (0 if lines else before.count("\r"))
        found = f" (byte 0x{error.object[error.start : error.start + 1].hex()})"
    if encoding is None:
        cure = "Name its encoding with --encoding, such as latin-1 or cp1256, or save it as UTF-8."
    else:
        cure = "Check --encoding, and that the whole file is in one encoding."
    return InputError(f"not valid {codec.upper()}{found}", path=path, line=lines + 1, cure=cure)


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
            raise InputError(problem, path=path, line=lines + 1, cure="Check that this is text, one segment a line.")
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
