"""Preprocessing a file into one output for each scheme."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nbest.arabic.preprocessor import Preprocessor
from nbest.arabic.tokenization import has_arabic
from nbest.compute.progress import progress
from nbest.errors import InputError, log
from nbest.files.reading import Encodings, FilePath, describe, iter_lines
from nbest.files.writing import check_output, open_output

_PLACEHOLDER = "{scheme}"


def preprocess_file(
    preprocessor: Preprocessor,
    names: Sequence[str],
    source: FilePath,
    output: str | None,
    *,
    other_inputs: Iterable[FilePath | None] = (),
    encoding: Encodings | str | None = None,
    jobs: int | None = None,
) -> None:
    """Write `source` in the preprocessor's schemes, which `names` names in the same order.

    `output` is a pattern with {scheme} in it, or a file for one scheme, or a folder for several. On standard output
    several schemes are columns with tabs between.
    """
    lines = iter_lines(source, encoding)
    if any(scheme.base != "english" for scheme in preprocessor.schemes):
        lines = _expecting_arabic(lines, source)
    rows = preprocessor.stream(lines, jobs)
    if output is None or output == "-":
        with open_output(None) as file:
            for row in rows:
                print(*row, sep="\t", file=file, flush=source == "-")
        return
    inputs = [source, *preprocessor.user_files(), *other_inputs]
    with _output_paths(output, names) as paths, ExitStack() as stack, progress("Preprocessing") as advance:
        for path in paths:
            check_output(path, inputs)
        files = [stack.enter_context(open_output(path)) for path in paths]
        for number, row in enumerate(rows, 1):
            for file, text in zip(files, row, strict=True):
                file.write(text + "\n")
            if number % 1000 == 0:
                advance(1000, f"{number:,} lines")


@contextmanager
def _output_paths(output: str, names: Sequence[str]) -> Iterator[list[Path]]:
    """A path for each scheme. A folder made for them is removed again if nothing comes of it."""
    folder = Path(output)
    if _PLACEHOLDER in output or (len(names) == 1 and not folder.is_dir() and not output.endswith("/")):
        yield [Path(output.replace(_PLACEHOLDER, name)) for name in names]
        return
    is_new = not folder.exists()
    if not is_new and not folder.is_dir():
        hint = f"Name a folder, or put {_PLACEHOLDER} in the path."
        raise InputError("is a file, and each scheme needs its own", path=output, hint=hint)
    folder.mkdir(exist_ok=True)
    try:
        yield [folder / f"{name}.txt" for name in names]
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def _expecting_arabic(lines: Iterable[str], source: FilePath) -> Iterator[str]:
    """Pass lines on, with a warning at the end if they had letters and none was Arabic."""
    arabic = letters = False
    for line in lines:
        if not arabic:
            arabic, letters = has_arabic(line), letters or any(map(str.isalpha, line))
        yield line
    if letters and not arabic:
        log.warning(
            f"{describe(source)} has no Arabic letter. Check it and --encoding; for English, use --scheme english."
        )
