"""Source and candidates as line-aligned files, which is what outside scorers read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from nbest.errors import InputError, log
from nbest.files.reading import FilePath
from nbest.files.writing import check_output, open_output
from nbest.formats.writing import OneLine
from nbest.loading.candidates import Listing
from nbest.loading.inputs import Inputs
from nbest.loading.listings import open_listings
from nbest.loading.options import ReadOptions
from nbest.pool.pool import for_system


def write_parallel(folder: FilePath, inputs: Inputs, options: ReadOptions, jobs: int | None) -> None:
    """Write NAME.target, and NAME.source if there is a source, with a line for each candidate line of each system.

    Nothing is filtered, merged or reordered, so a scorer's output has the rows that `--scores` expects.
    """
    if folder == "-":
        raise InputError("parallel text is several files, and cannot go to standard output", hint="Give -o FOLDER.")
    inputs, folder = replace(inputs, docs=None, scores=[]), Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError("is not a folder", path=folder, hint="Name a folder for the parallel files.")
    opened = open_listings(inputs, options, jobs)
    texts = {name: stream.take(0, stream.count().lines) for name, stream in opened.sources.items()}
    folder.mkdir(parents=True, exist_ok=True)
    one_line = OneLine("parallel text")
    with ExitStack() as files:
        for name, listing in opened.systems.items():
            source = for_system(texts, name)
            sides = ["target"] if source is None else ["target", "source"]
            paths = [folder / f"{quote(name, safe=' #') if '/' in name else name}.{side}" for side in sides]
            for path in paths:
                check_output(path, inputs.paths())
            writers = [files.enter_context(open_output(path)) for path in paths]
            for lines in _pairs(listing, source):
                for file, line in zip(writers, lines, strict=False):
                    file.write(one_line(line).replace("\r", " ") + "\n")
    log.info("wrote a .target file%s for each system into %s", " and a .source file" if texts else "", folder)


def _pairs(listing: Listing, source: Sequence[str] | None) -> Iterator[tuple[str, str]]:
    last = -1
    for batch in listing.batches:
        for text, number, line in zip(batch.texts, batch.segment.tolist(), batch.line.tolist(), strict=True):
            segment = number // listing.block
            for step in listing.steps:
                text = step(text)
            if source is not None and segment >= len(source):
                if listing.first_id is None and not text.strip():  # blank lines at the very end
                    continue
                problem = f"is for segment {segment + 1}, but the source has {len(source)}"
                raise InputError(problem, path=listing.origin, line=line, hint=listing.hint or "Check the source.")
            last = max(last, segment)
            yield text, "" if source is None else source[segment]
    if source is not None and listing.first_id is None and any(line.strip() for line in source[last + 1 :]):
        problem = f"has {last + 1} segments, but the source has {len(source)}"
        raise InputError(problem, path=listing.origin, hint=listing.hint or "Check the source.")
