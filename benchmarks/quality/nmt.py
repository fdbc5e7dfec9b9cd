"""Train with the defaults on Tatoeba, on one thread, and report lower-cased BLEU with beam 5."""

import tempfile
from pathlib import Path

import numpy as np
from sacrebleu import corpus_bleu

from benchmarks.harness import COMBINER, measure, parser_with_data, print_table
from nbest.files.reading import read_lines
from nbest.nmt.decoding import translate
from nbest.nmt.loading import load_model
from nbest.nmt.settings import SearchSettings, length_penalty
from nbest.pool.pool import TOTAL


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--model", type=Path, help="keep the model in this folder; a finished one is reused")
    options = parser.parse_args()
    corpus, search = options.data / "parallel" / "tatoeba", SearchSettings()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.model or Path(temporary)
        files = {"source": "train.ar", "target": "train.en", "dev-source": "dev.ar", "dev-target": "dev.en"}
        arguments = [f"--{flag}={corpus / name}" for flag, name in files.items()]
        training = measure([*COMBINER, "train", *arguments, "--lowercase", "--jobs=1", "--device=cpu", "-o", folder])
        model = load_model(folder, "cpu")
    print(f"The train command took {training.cpu_seconds / 60:.1f} CPU minutes.\n")
    rows = []
    for part in ("dev", "test"):
        lists = translate([model], read_lines(corpus / f"{part}.ar"), search, threads=1)
        bleu = corpus_bleu(list(lists.texts), [read_lines(corpus / f"{part}.en")], lowercase=True)
        searched = lists.columns[TOTAL] * length_penalty(lists.columns["length"], search.length_penalty)
        agreeing = np.mean(np.abs(searched - lists.columns["logprob"]) < 1e-4)
        rows.append([part, f"{bleu.score:.2f}", f"{bleu.ratio:.3f}", f"{agreeing:.1%}"])
    print_table(["Set", "BLEU", "Length ratio", "Search score within 1e-4 of the text's forced score"], rows)


if __name__ == "__main__":
    main()
