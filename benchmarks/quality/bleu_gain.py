"""Test gain over the dev-best system on every task of systems/, for our modes and the peers'."""

import html
import logging
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sacrebleu.metrics import BLEU, CHRF

import combiner
from benchmarks.harness import parser_with_data, print_table
from nbest.files.reading import read_lines

_BRACKETS = ("()", "[]", "{}", "«»", "（）", "《》", "「」")
_PLAIN_MARKS = str.maketrans("“”„«»‘’‚–—", '"""""\'\'\'--')


class PlainBleu:
    """BLEU that is blind to the style of quotes, apostrophes and dashes, and to HTML escapes."""

    def __init__(self, tokenize: str, references: list[list[str]]) -> None:
        self._bleu = BLEU(tokenize=tokenize, references=list(map(self._plain, references)), force=True)

    def corpus_score(self, texts: list[str], references: None) -> Any:
        return self._bleu.corpus_score(self._plain(texts), references)

    @staticmethod
    def _plain(texts: list[str]) -> list[str]:
        return [html.unescape(text).translate(_PLAIN_MARKS) for text in texts]


@dataclass(frozen=True)
class Half:
    systems: dict[str, list[str]]
    references: list[list[str]]
    docs: list[str] | None

    @classmethod
    def read(cls, folder: Path, first: int | None = None) -> "Half":
        docs = folder / "docs.txt"
        return cls(
            {path.stem: read_lines(path)[:first] for path in sorted(folder.glob("systems/*.txt"))},
            [read_lines(path)[:first] for path in sorted(folder.glob("ref.*.txt"))],
            read_lines(docs)[:first] if docs.exists() else None,
        )


class Task:
    def __init__(self, folder: Path) -> None:
        self.folder, self.test = folder, Half.read(folder / "test")
        self.tokenize = "zh" if folder.name.endswith("-zh") else "13a"
        self.bleu = BLEU(tokenize=self.tokenize, references=self.test.references, force=True)
        self.chrf = CHRF(references=self.test.references)
        self.plain_bleu = PlainBleu(self.tokenize, self.test.references)
        self.ranking: list[str] = []
        self.seconds = 0.0

    def tuned(self, first: int | None = None, **settings: Any) -> tuple[list[str], str]:
        """The test output, and the system that was best on the dev segments that tuning saw."""
        dev, start = Half.read(self.folder / "dev", first), time.perf_counter()
        tuning = combiner.tune(dev.systems, dev.references, docs=dev.docs, tokenize=self.tokenize, **settings)
        if first is None and not settings:
            self.seconds = time.perf_counter() - start
            self.ranking = sorted(tuning.system_scores, key=lambda name: -tuning.system_scores[name])
        return combiner.combine(self.test.systems, tuning.model, docs=self.test.docs).texts, tuning.model.best_system

    def untuned_mbr(self) -> tuple[list[str], str]:
        from fastchrf import pairwise_chrf

        lists = [list(texts) for texts in zip(*self.test.systems.values(), strict=True)]
        utilities = [[sum(row) for row in matrix] for matrix in pairwise_chrf(lists, lists)]
        return [texts[sums.index(max(sums))] for texts, sums in zip(lists, utilities, strict=True)], self.ranking[0]

    def oracle(self) -> tuple[list[str], str]:
        oracle = combiner.find_oracle(self.test.systems, self.test.references, tokenize=self.tokenize)
        return list(oracle.texts), self.ranking[0]

    def gain(self, metric: BLEU | CHRF | PlainBleu, texts: list[str], baseline: str) -> float:
        return metric.corpus_score(texts, None).score - metric.corpus_score(self.test.systems[baseline], None).score


MODES: dict[str, Callable[[Task], tuple[list[str], str]]] = {
    "default": lambda task: task.tuned(),
    "--fuse": lambda task: task.tuned(fuse=True),
    "default, first 100 dev segments": lambda task: task.tuned(first=100),
    "plain MERT": lambda task: task.tuned(features="system,length,consensus", optimizer="mert"),
    "untuned MBR (fastchrf)": Task.untuned_mbr,
    "oracle": Task.oracle,
}


def is_unbalanced(text: str) -> bool:
    quotes = len(re.findall('["“”„]', text))
    return quotes % 2 == 1 or any(text.count(opening) != text.count(closing) for opening, closing in _BRACKETS)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--default-only", action="store_true", help="Leave out the other modes.")
    arguments = parser.parse_args()
    logging.getLogger("combiner").setLevel(logging.ERROR)
    tasks = [Task(folder) for folder in sorted((arguments.data / "systems").iterdir())]
    tasks.sort(key=lambda task: not task.folder.name.startswith("wmt"))
    names = [task.folder.name for task in tasks]
    n_wmt = sum(name.startswith("wmt") for name in names)
    outputs = {}
    for mode, run in list(MODES.items())[: 1 if arguments.default_only else None]:
        try:
            outputs[mode] = [run(task) for task in tasks]
        except ImportError as error:
            print(f"skipped {mode}: {error.name} is not installed\n")
    for metric, label in (("bleu", "BLEU"), ("chrf", "chrF"), ("plain_bleu", "Plain BLEU")):
        rows = []
        for mode, results in outputs.items():
            gains = [task.gain(getattr(task, metric), *result) for task, result in zip(tasks, results, strict=True)]
            rows.append([mode, *(f"{gain:+.2f}" for gain in [statistics.mean(gains[:n_wmt]), *gains])])
        print_table([f"{label} gain", "WMT mean", *names], rows)

    def unbalanced(texts: list[str]) -> int:
        return sum(map(is_unbalanced, texts))

    facts = {
        "test BLEU of the dev-best system": [
            f"{task.bleu.corpus_score(task.test.systems[task.ranking[0]], None).score:.2f}" for task in tasks
        ],
        "unbalanced: worst of the three best inputs": [
            max(unbalanced(task.test.systems[name]) for name in task.ranking[:3]) for task in tasks
        ],
        **{f"unbalanced: {mode}": [unbalanced(texts) for texts, _ in outputs[mode]] for mode in list(outputs)[:2]},
        "seconds to tune": [f"{task.seconds:.0f}" for task in tasks],
    }
    print_table(["", *names], [[name, *values] for name, values in facts.items()])


if __name__ == "__main__":
    main()
