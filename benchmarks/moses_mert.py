"""Moses's `extractor` and `mert`, run as a peer by the tuning benchmarks."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import Run, measure
from nbest.files.reading import iter_lines

HELP = "a folder that holds Moses's extractor and mert, built with threads"


@dataclass(frozen=True)
class Moses:
    programs: Path
    work: Path

    def extract(self, nbest: Path, reference: Path) -> Run:
        return measure([self.programs / "extractor", "-n", nbest, "-r", reference, "-S", "s", "-F", "f"], cwd=self.work)

    def mert(self, seed: int, threads: int) -> tuple[Run, float]:
        """Tune what was last extracted, from equal weights and 20 random points in [-1, 1]. Also gives dev BLEU."""
        size = int(next(iter_lines(self.work / "f")).split()[3])
        (self.work / "init.opt").write_text("".join(f"{value} " * size + "\n" for value in (1 / size, -1, 1)))
        settings = ["-d", size, "-n", 20, "-r", seed, "-S", "s", "-F", "f", "--threads", threads]
        run = measure([self.programs / "mert", *settings], cwd=self.work)
        return run, 100 * float(re.findall(r"Best point: .* => (\S+)", run.errors)[-1])

    def relabel(self, nbest: Path) -> Path:
        """An uncompressed copy under one new-style label, the only kind that `extractor` reads."""
        copy = self.work / "relabelled.nbest"
        with copy.open("w", encoding="utf-8") as file:
            for line in iter_lines(nbest):
                segment, text, features, total = (field.strip() for field in line.split("|||")[:4])
                values = " ".join(value for value in features.split() if value[-1] not in ":=")
                file.write(f"{segment} ||| {text} ||| F= {values} ||| {total}\n")
        return copy


@contextmanager
def find_moses(folder: Path | None) -> Iterator[Moses | None]:
    if folder is None or not all(shutil.which(folder / name) for name in ("extractor", "mert")):
        print(f"Skipped: Moses. Give --moses, {HELP}.\n")
        yield None
        return
    with tempfile.TemporaryDirectory() as work:
        yield Moses(folder.resolve(), Path(work))
