"""A small synthetic sample, and the commands that `combiner demo` runs on it."""

from pathlib import Path

from nbest.errors import InputError
from nbest.files.writing import replacing

SAMPLE = Path(__file__).parent / "sample"


def copy_sample(folder: Path) -> None:
    """Copy `dev` and `test` into the folder. A file of the user's is never replaced."""
    copies = {path: folder / path.relative_to(SAMPLE) for path in sorted(SAMPLE.glob("*/**/*")) if path.is_file()}
    is_earlier_demo = all(copy.is_file() and copy.read_bytes() == path.read_bytes() for path, copy in copies.items())
    if folder.exists() and not is_earlier_demo and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("is in use", path=folder, cure="Name a new or an empty folder.")
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with replacing(copy) as partial:
            partial.write_bytes(path.read_bytes())


def demo_commands() -> list[str]:
    """Command lines for a folder that holds the sample. A `*` is a pattern, as in a shell."""
    judge = "significance test/systems/* combined.txt --model model.json --ref test/ref.txt"
    return [
        "tune dev/systems/* --ref dev/ref.txt -o model.json",
        "combine test/systems/* --model model.json -o combined.txt --explain why.jsonl",
        judge,
        f"{judge} --explain why.jsonl --format html -o report.html",
    ]
