"""Does a deeper list help? Default tuning on several systems' n-best lists, cut to each depth."""

import argparse
import logging
from pathlib import Path

from sacrebleu.metrics import BLEU

import combiner
from benchmarks.harness import print_table
from nbest.files.reading import read_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, help="a folder with dev/NAME.nbest and test/NAME.nbest")
    parser.add_argument("--dev-ref", required=True)
    parser.add_argument("--test-ref", help="leave it out to see only the cross-validated gain")
    parser.add_argument("--depths", type=int, nargs="+", default=[1, 10, 50])
    parser.add_argument("--lowercase", action="store_true")
    arguments = parser.parse_args()
    logging.getLogger("combiner").setLevel(logging.ERROR)
    dev, test = (sorted(arguments.lists.glob(f"{part}/*.nbest")) for part in ("dev", "test"))
    rows = []
    for depth in arguments.depths:
        tuning = combiner.tune(dev, [arguments.dev_ref], top_k=depth, lowercase=arguments.lowercase)
        gain = tuning.validation.gain
        rows.append([depth, tuning.model.settings.method, f"{gain.value:+.2f} ± {gain.margin:.2f}"])
        if arguments.test_ref:
            bleu = BLEU(lowercase=arguments.lowercase, references=[read_lines(arguments.test_ref)])
            best = combiner.combine([arguments.lists / "test" / f"{tuning.model.best_system}.nbest"], top_k=1)
            ours, theirs = (
                bleu.corpus_score(out.texts, None).score for out in (combiner.combine(test, tuning.model), best)
            )
            rows[-1] += [f"{ours:.2f}", f"{ours - theirs:+.2f}"]
    print_table(["Depth", "Method", "Expected gain", "Test BLEU", "Test gain"][: len(rows[0])], rows)


if __name__ == "__main__":
    main()
