"""Reading the inputs twice, although standard input, pipes and iterators can be read only once."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from logging import LogRecord
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbest.errors import InputError, log
from nbest.files.reading import CHUNK_BYTES, FilePath, describe, iter_blocks
from nbest.loading.inputs import Inputs, is_path
from nbest.loading.options import ReadOptions


@dataclass(frozen=True)
class _Copy(os.PathLike[str]):
    """Opens as the copy, and prints as what the user gave."""

    copy: Path
    original: FilePath

    def __fspath__(self) -> str:
        return str(self.copy)

    def __str__(self) -> str:
        return describe(self.original)


@contextmanager
def rereadable(inputs: Inputs, options: ReadOptions) -> Iterator[tuple[Inputs, ReadOptions]]:
    """The same inputs, with streams copied to temporary files and iterators to lists."""
    streams = [path for path in inputs.paths() if path == "-" or _is_stream(path)]
    with ExitStack() as stack:
        copies: dict[str, _Copy] = {}
        for path in {os.fspath(path): path for path in streams}.values():
            copies[os.fspath(path)] = copy = _Copy(Path(stack.enter_context(TemporaryDirectory()), "input"), path)
            _save(copy)

        def kept(given: Any) -> Any:
            if is_path(given):
                return copies.get(os.fspath(given), given)
            if isinstance(given, Iterator | list):
                return [list(item) if isinstance(item, Iterator) else item for item in given]
            return {key: kept(own) for key, own in given.items()} if isinstance(given, Mapping) else given

        if encoding := options.encoding:
            files = tuple((os.fspath(copies.get(file, file)), name) for file, name in encoding.files)
            options = replace(options, encoding=replace(encoding, files=files))
        inputs = replace(
            inputs,
            systems=kept(inputs.systems),
            references=list(map(kept, inputs.references)),
            sources=kept(inputs.sources),
            docs=kept(inputs.docs),
            scores=[replace(scores, given=kept(scores.given)) for scores in inputs.scores],
        )
        yield inputs, options


def _is_stream(path: FilePath) -> bool:
    # /dev/stdin may stand for a file, and yet share its position with every other opening of it.
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))  # noqa: PTH110, PTH112, PTH113
    return is_special or os.fspath(path).startswith(("/dev/fd/", "/dev/stdin"))


def _save(copy: _Copy) -> None:
    try:
        with copy.copy.open("wb") as file:
            file.writelines(iter_blocks(copy.original, CHUNK_BYTES))
    except OSError as error:
        problem = f"must be read twice, and cannot be copied to {copy.copy.parent} ({error.strerror})"
        raise InputError(problem, path=copy, cure="Give it as a file, or set TMPDIR to a folder with room.") from None


@contextmanager
def muted() -> Iterator[None]:
    """Drop this thread's notices and warnings, which the other reading gives."""
    thread = threading.get_ident()

    def of_another_thread(record: LogRecord) -> bool:
        return record.thread != thread

    log.addFilter(of_another_thread)
    try:
        yield
    finally:
        log.removeFilter(of_another_thread)
