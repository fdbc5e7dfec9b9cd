"""Dev BLEU of `tune-decoder` around a program that prints a real list's top ten, beside MERT on the whole list."""

import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import parser_with_data, print_table
from benchmarks.quality import reranking_decoder
from benchmarks.quality.tuning import summarize_seeds
from combiner.decoders.outside import tune_decoder
from combiner.model.weights import short_names
from combiner.tuning.tune import tune
from nbest.formats.moses.weights import write_weights


def row(folder: Path, seeds: range, scratch: Path) -> list[str]:
    nbest, references, init = folder / "nbest.gz", [folder / "ref.txt"], scratch / "init"
    settings = {"features": "given", "optimizer": "mert", "tokenize": "none"}
    whole = [tune([nbest], references, seed=seed, **settings) for seed in seeds]
    with init.open("w") as file:
        write_weights(file, dict.fromkeys(short_names(whole[0].model.weights, whole[0].model.systems).values(), 1.0))
    command = shlex.join([sys.executable, "-X", "utf8", reranking_decoder.__file__, "{weights}", str(nbest)])
    loops = [tune_decoder(command, references, init, tokenize="none", seed=seed).scores for seed in seeds]
    return [
        folder.name,
        f"{loops[0][0]:.2f}",
        summarize_seeds([max(scores) for scores in loops]),
        summarize_seeds([tuning.dev_score for tuning in whole]),
        f"{min(map(len, loops))} to {max(map(len, loops))}",
    ]


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        lists = sorted(arguments.data.glob("nbest/*/nbest.gz"))
        rows = [row(path.parent, range(arguments.seeds), Path(scratch)) for path in lists]
    print_table(["List", "Equal weights", "`tune-decoder`, top ten", "MERT on the whole list", "Decodings"], rows)


if __name__ == "__main__":
    main()
