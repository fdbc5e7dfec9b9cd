"""Remake the sample that `combiner demo` ships.

combiner run scripts/sample.toml -o runs/sample
python scripts/refresh_demo.py runs/sample
"""

import sys
from pathlib import Path

import numpy as np

from combiner.demo import SAMPLE
from nbest.files.reading import read_lines
from nbest.files.writing import open_output, write_lines
from nbest.formats.moses.lists import write_moses
from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.pool.pool import TOTAL, SystemList

CANDIDATES = 2
COLUMNS = ("logprob", TOTAL)


def refresh(run: Path, sample: Path) -> None:
    """Cut the lists down so that the package stays small, and lower-case the reference, as the models' output is."""
    for part in ("dev", "test"):
        source, target = run / "lists" / part, sample / part
        reference = read_lines(source / "ref1.txt")
        (target / "systems").mkdir(parents=True, exist_ok=True)
        for old in (target / "systems").iterdir():
            old.unlink()
        write_lines(target / "ref.txt", map(str.lower, reference))
        for path in (source / "systems").iterdir():
            pool = load_corpus(Inputs.of({path.stem: path}), ReadOptions.of(top_k=CANDIDATES)).pool
            columns = {name: np.round(pool.columns[path.stem, name], 2) for name in COLUMNS}
            with open_output(target / "systems" / path.name) as file:
                write_moses(file, SystemList(pool.texts, pool.offsets, columns))


if __name__ == "__main__":
    refresh(Path(sys.argv[1]), SAMPLE)
