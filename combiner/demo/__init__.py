"""A small synthetic sample, and the commands that `combiner demo` runs on it."""

import random
from pathlib import Path

from nbest.errors import InputError
from nbest.files.reading import read_lines
from nbest.files.writing import replacing, write_lines

SAMPLE = Path(__file__).parent / "sample"
_NOISE = 0.2


def copy_sample(folder: Path) -> None:
    """Copy `dev` and `test` into the folder. A file of the user's is never replaced."""
    copies = {path: folder / path.relative_to(SAMPLE) for path in sorted(SAMPLE.glob("*/**/*")) if path.is_file()}
    is_earlier_demo = all(copy.is_file() and copy.read_bytes() == path.read_bytes() for path, copy in copies.items())
    if folder.exists() and not is_earlier_demo and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("is in use", path=folder, hint="Name a new or an empty folder.")
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with replacing(copy) as partial:
            partial.write_bytes(path.read_bytes())


def write_estimates(folder: Path) -> None:
    """Synthetic quality estimates of the test lists: the share of words in common with the reference, plus noise."""
    references, rng = [set(line.split()) for line in read_lines(SAMPLE / "test/ref.txt")], random.Random(0)
    (folder / "test/qe").mkdir(exist_ok=True)
    for path in sorted(SAMPLE.glob("test/systems/*")):
        lines = (line.split(" ||| ") for line in read_lines(path))
        pairs = ((references[int(segment)], set(text.split())) for segment, text, *_ in lines)
        scores = (len(wanted & words) / len(wanted | words) + rng.gauss(0, _NOISE) for wanted, words in pairs)
        write_lines(folder / "test/qe" / f"{path.stem}.txt", (f"{score:.3f}" for score in scores))


def demo_commands() -> list[str]:
    """Command lines for a folder that holds the sample. A `*` is a pattern, as in a shell."""
    significance = "significance test/systems/* combined.txt --model model.json --ref test/ref.txt"
    return [
        "tune dev/systems/* --ref dev/ref.txt -o model.json",
        "combine test/systems/* --model model.json -o combined.txt --explain why.jsonl",
        significance,
        "combine test/systems/* --scores qe=test/qe -o untuned.txt",
        f"{significance} --explain why.jsonl --format html -o report.html",
    ]
