"""Files are written whole or not at all, and never over an input."""

import io
import os
import shutil
import stat
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, cast

from xopen import xopen

from nbest.errors import InputError
from nbest.files.reading import FilePath

_HELD_IN_MEMORY = 1 << 24
_MOST_LINKS = 40


def check_output(path: FilePath | None, inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse, before any work is done, a file that cannot be written or that is one of the inputs."""
    if path is None or path == "-":
        return
    target = Path(path)
    if target.is_dir():
        raise InputError("is a folder", path=path, hint="Name a file to write.")
    if not target.parent.is_dir():
        raise InputError("its folder does not exist", path=path, hint="Create the folder, or choose another path.")
    if target.is_file() and any(p is not None and Path(p).is_file() and target.samefile(p) for p in inputs):
        raise InputError("is also an input, and would be overwritten", path=path, hint="Choose another output path.")
    if _descriptor(target) is not None or (target.exists() and not target.is_file()):
        return
    try:
        with suppress(FileNotFoundError):
            if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
                raise InputError("is read-only", path=path, hint="Make it writable, or choose another path.")
        tempfile.TemporaryFile(dir=target.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot be written ({error.strerror})", path=path, hint="Choose another path.") from None


def _descriptor(path: Path) -> int | None:
    """The open file that a name such as /dev/stdout stands for. The shell opened it, and may be appending to it."""
    for _ in range(_MOST_LINKS):
        if path.name.isdigit() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def check_outputs(paths: Iterable[FilePath | None], inputs: Iterable[FilePath | None] = ()) -> None:
    """`check_output` for several files, which must also differ from one another. None is a file not asked for."""
    inputs, seen = list(inputs), set()
    for path in paths:
        check_output(path, inputs)
        if path is None:
            continue
        stream = 1 if path == "-" else _descriptor(Path(path))
        if stream is not None or Path(path).is_file() or not Path(path).exists():
            if (place := stream or Path(path).resolve()) in seen:
                name = "standard output" if stream == 1 else path
                raise InputError(f"two outputs would be written to {name}", hint="Give each its own file.")
            seen.add(place)


@contextmanager
def writing_to(path: FilePath | None) -> Iterator[None]:
    """Name this file in an error that names none, such as that of a full disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or ("standard output" if path in (None, "-") else str(path))
        raise


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block ends without an error."""
    check_output(path)
    target = Path(path)
    if (descriptor := _descriptor(target)) is not None:
        with open(descriptor, "wb", closefd=False) as stream, tempfile.NamedTemporaryFile() as held:
            yield Path(held.name)
            shutil.copyfileobj(held, stream)
        return
    if target.exists() and not target.is_file():  # a pipe or a device must not be renamed over
        yield target
        return
    target = target.resolve()
    partial = target.with_name(f".partial-{os.getpid()}-{threading.get_native_id()}-{target.name[-50:]}")
    try:
        if before := target.exists() and target.stat():
            partial.touch(0o600)
        yield partial
        if before:
            with suppress(OSError, AttributeError):  # only root may give a file away, and Windows has no owners
                os.chown(partial, -1, before.st_gid)
                os.chown(partial, before.st_uid, -1)
            partial.chmod(stat.S_IMODE(before.st_mode))
        partial.replace(target)
    except OSError as error:
        if error.filename is None or Path(error.filename) == partial:
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def open_output(path: FilePath | None) -> Iterator[TextIO]:
    """Write UTF-8 with LF line ends, compressed if the suffix says so. `None` and `-` are standard output."""
    if path is None or path == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        yield sys.stdout
        sys.stdout.flush()
        return
    with replacing(path) as partial, writing_to(path), xopen(partial, "wt", newline="\n", threads=0) as file:
        yield file


@contextmanager
def open_whole(path: FilePath | None) -> Iterator[TextIO]:
    """`open_output`, where standard output too gets nothing unless the block ends without an error."""
    with open_output(path) as file:
        if file is not sys.stdout:
            yield file
            return
        with tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY, "w+", encoding="utf-8", newline="\n") as held:
            yield cast(TextIO, held)
            held.seek(0)
            shutil.copyfileobj(held, file)


def write_lines(path: FilePath | None, lines: Iterable[str]) -> None:
    """Write each string as one line."""
    with open_output(path) as file:
        file.writelines(f"{line}\n" for line in lines)
