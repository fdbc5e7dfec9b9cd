"""The bytes of a file or pipe, unpacked if its content says that it is compressed."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import IO, Any, Literal, cast

from nbest.errors import InputError

_Compression = Literal["gz", "bz2", "xz", "zst"]
_MAGIC: dict[_Compression, bytes] = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\x00",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
_MAGIC_BYTES = 10


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, because a pipe cannot seek."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or cast(io.BufferedIOBase, self._rest).readinto1(buffer)


def iter_blocks(path: str | PathLike[str], size: int) -> Iterator[bytes]:
    """Blocks of about `size` bytes, which end at an LF where one is near."""
    with ExitStack() as stack:
        compression = None
        try:
            raw = _standard_input() if path == "-" else stack.enter_context(Path(path).open("rb"))
            head = raw.read(_MAGIC_BYTES)
            file: IO[bytes] = io.BufferedReader(_Rewound(head, raw))
            compression = next((name for name, magic in _MAGIC.items() if re.match(magic, head)), None)
            if compression:
                from xopen import xopen

                file = stack.enter_context(xopen(file, "rb", threads=0, format=compression))
            while block := file.read(size):
                yield block + file.readline(size)
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has exceptions of its own
            raise _unreadable(path, compression, error) from None


def _standard_input() -> IO[bytes]:
    if sys.stdin is None:
        raise OSError("it is closed")
    return sys.stdin.buffer


def _unreadable(path: str | PathLike[str], compression: str | None, error: Exception) -> InputError:
    if compression:
        problem = f"is a truncated or damaged .{compression} file ({error})"
        return InputError(problem, path=path, cure="Copy or compress it again.")
    if isinstance(error, IsADirectoryError):
        return InputError("is a folder", path=path, cure="Name the files in it.")
    return InputError(
        f"cannot be read ({getattr(error, 'strerror', None) or error})", path=path, cure="Check the path."
    )
