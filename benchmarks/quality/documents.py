"""`--split sentences` on documents whose sentences were joined by blanks, or by nothing in Chinese and Japanese.

The first table is the gain in BLEU over the system that is best on dev, computed on whole test documents. The second
compares the cuts with the true boundaries, on the rated tasks.
"""

import logging
import re
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

import combiner
from benchmarks.harness import parser_with_data, print_table
from combiner.documents.splitting import split_corpus
from features.metrics import make_metric
from nbest.files.reading import read_lines
from nbest.loading import Inputs, load_corpus
from nbest.pool.pool import GUESSED_CUT
from nbest.pool.texts import Texts

UNSPACED = {"zh": "zh", "ja": "char"}
"""The languages without spaces, and their tokenizers."""


@dataclass(frozen=True)
class Half:
    """The dev or test half of a task, by segment."""

    systems: dict[str, list[str]]
    references: list[list[str]]
    source: list[str]
    docs: list[str]
    languages: list[str]

    @classmethod
    def read(cls, folder: Path) -> "Half":
        source, docs = read_lines(folder / "source.txt"), folder / "docs.txt"
        return cls(
            {path.stem: read_lines(path) for path in sorted(folder.glob("systems/*.txt"))},
            [read_lines(path) for path in sorted(folder.glob("ref.*.txt"))],
            source,
            read_lines(docs) if docs.exists() else [str(line // 10) for line in range(len(source))],
            folder.parent.name.split("-")[-2:],
        )

    def grouped(self, lines: list[str]) -> list[list[str]]:
        offsets = accumulate((len(list(run)) for _, run in groupby(self.docs)), initial=0)
        return [lines[start:stop] for start, stop in pairwise(offsets)]

    def joined(self, lines: list[str], side: int = 1) -> list[str]:
        return [("" if self.languages[side] in UNSPACED else " ").join(group) for group in self.grouped(lines)]

    def as_segments(self) -> dict[str, Any]:
        return {"systems": self.systems, "sources": {"": self.source}, "docs": self.docs}

    def as_documents(self) -> dict[str, Any]:
        systems = {name: self.joined(lines) for name, lines in self.systems.items()}
        return {"systems": systems, "sources": {"": self.joined(self.source, 0)}}


def gains(task: Path, measured: str, whole: bool) -> list[float]:
    """With the true boundaries, with `split`, and if asked for with whole documents."""
    dev, test = Half.read(task / "dev"), Half.read(task / measured)
    tokenize = UNSPACED.get(dev.languages[1], "13a")
    bleu, references = make_metric("bleu", tokenize), list(map(test.joined, test.references))

    def score(documents: list[str]) -> float:
        return float(bleu.score(bleu.output_sums(Texts.of(documents), references)))

    known = combiner.tune(references=dev.references, tokenize=tokenize, **dev.as_segments()).model
    outputs = [test.joined(combiner.combine(model=known, **test.as_segments()).texts)]
    for split in ("sentences", None)[: 1 + whole]:
        joined = list(map(dev.joined, dev.references))
        model = combiner.tune(references=joined, tokenize=tokenize, split=split, **dev.as_documents()).model
        outputs.append(combiner.combine(model=model, **test.as_documents()).texts)
    baseline = score(test.joined(test.systems[known.best_system]))
    return [score(output) - baseline for output in outputs]


def count_cuts(half: Half, with_source: bool) -> list[int]:
    """The true boundaries, those that end in a full stop everywhere, those found, all cuts, and the wrong ones.

    A cut is wrong if it does not fall at the same boundary, or inside the same segment, in all texts where it is sure.
    """
    inputs = half.as_documents() if with_source else {"systems": half.as_documents()["systems"]}
    units = split_corpus(load_corpus(Inputs.of(**inputs)), "sentences", exact_source=with_source)
    pool, pieces, counts = units.pool, units.pieces, np.zeros(5, np.int64)
    sides = [half.grouped(half.systems[name]) for name in pool.systems] + [half.grouped(half.source)] * with_source
    texts = [list(pool.texts.take(rows)) for rows in pool.firsts.T] + list(units.sources.values())
    is_sure = np.vstack(
        [pieces.contexts[pool.firsts.T] != GUESSED_CUT, np.ones((int(with_source), pool.n_segments), bool)]
    )
    for document, (start, stop) in enumerate(pairwise(pieces.offsets)):
        places = []
        for side, cut in zip(sides, texts, strict=True):
            ends, cuts = (np.cumsum([len("".join(t.split())) for t in ts]) for ts in (side[document], cut[start:stop]))
            places.append(np.searchsorted(ends, cuts[:-1]) + np.searchsorted(ends, cuts[:-1], "right"))
        # An odd number stands for a true boundary, and an even one for the inside of a segment.
        by_cut = [
            set(column[sure]) for column, sure in zip(np.array(places).T, is_sure.T[start : stop - 1], strict=True)
        ]
        lines = zip(*(side[document][:-1] for side in sides), strict=True)
        stopped = sum(all(re.search(r"[.!?。！？।؟]\W*$", text) for text in line) for line in lines)
        found = sum(len(cut) == 1 and min(cut) % 2 for cut in by_cut)
        counts += [len(sides[0][document]) - 1, stopped, found, len(by_cut), sum(len(cut) > 1 for cut in by_cut)]
    return counts.tolist()


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--half", choices=("dev", "test"), default="test", help="choose settings on dev only")
    parser.add_argument("--tasks", default="wmt22-*", help="a pattern for the tasks of the first table")
    parser.add_argument("--rated", default="*", help="a pattern for the tasks of the second table")
    parser.add_argument("--whole", action="store_true", help="also choose whole documents")
    parser.add_argument("--exact-source", action="store_true", help="count the cuts that are made for a scorer")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    tasks = sorted(arguments.data.glob(f"systems/{arguments.tasks}"))
    if by_task := {task.name: gains(task, arguments.half, arguments.whole) for task in tasks}:
        by_task["mean"] = np.mean(list(by_task.values()), axis=0).tolist()
        rows = [[name, f"{g[1] / g[0]:.0%}", *(f"{gain:+.2f}" for gain in g)] for name, g in by_task.items()]
        print_table(["Task", "Recovered", "True boundaries", "--split", *["Whole documents"] * arguments.whole], rows)
    halves = sorted(arguments.data.glob(f"rated/{arguments.rated}/{arguments.half}"))
    if counts := {half.parent.name: count_cuts(Half.read(half), arguments.exact_source) for half in halves}:
        counts["all"] = np.sum(list(counts.values()), axis=0).tolist()
        header = ["Task", "True boundaries", "With a full stop in every text", "Found", "Cuts", "Wrong"]
        print_table(header, [[name, *row] for name, row in counts.items() if row[0]])


if __name__ == "__main__":
    main()
