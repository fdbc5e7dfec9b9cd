"""What several phrase tables gain over one, by how they are tuned. It uses only the dev set of parallel/tatoeba.

The first sentences of dev tune each decoder, and the last 400 are held out and scored.
"""

import logging
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.harness import parser_with_data, print_table
from combiner.decoders.joint import tune_joint
from combiner.decoders.training import train_decoder
from features.metrics import make_metric
from nbest.decoders import open_decoder
from nbest.decoders.base import DecoderOptions
from nbest.decoders.training import Bitext
from nbest.files.reading import read_lines
from nbest.phrase import options

SCHEMES = ("ST", "D2", "TB", "D3", "EN", "MR")
PRIVILEGED = ("ST", "TB", "EN")
HELD_OUT = 400
BLEU = make_metric("bleu", "13a", True)

# The number of tuning sentences, the optimizer, and what a table's log-probability loses where it lacks a pair.
VARIANTS = [(200, "mert", 2), (200, "xbleu", 2), (600, "mert", 2), (600, "xbleu", 2), (600, "xbleu", 8)]


def held_out_bleu(models: list[Path], privileged: str | None, dev: Bitext, n_tuning: int, optimizer: str) -> float:
    decoder = open_decoder(models, DecoderOptions(privileged=privileged))
    decoder.optimizer = optimizer
    mix = tune_joint(decoder, dev.sources[:n_tuning], [dev.targets[:n_tuning]], BLEU)
    outputs = decoder.translate(dev.sources[-HELD_OUT:], decoder.weights_from(mix)).texts
    return float(BLEU.score(BLEU.output_sums(outputs, [dev.targets[-HELD_OUT:]])))


def main() -> None:
    data = parser_with_data(__doc__).parse_args().data / "parallel/tatoeba"
    logging.disable(logging.INFO)
    train, dev = (Bitext(read_lines(data / f"{p}.ar"), read_lines(data / f"{p}.en")) for p in ("train", "dev"))
    rows = []
    with TemporaryDirectory() as scratch:
        models = {scheme: Path(scratch, scheme) for scheme in SCHEMES}
        for scheme, folder in models.items():
            first = Bitext(dev.sources[:200], dev.targets[:200])
            train_decoder("phrase", train, first, folder, scheme=scheme, lowercase=True)
        for n_tuning, optimizer, penalty in VARIANTS:
            options.MISSING_PENALTY = penalty
            tuning, every = (dev, n_tuning, optimizer), list(models.values())
            alone = mean(held_out_bleu([models[scheme]], None, *tuning) for scheme in PRIVILEGED)
            joint = mean(held_out_bleu(every, scheme, *tuning) for scheme in PRIVILEGED)
            multi_source = held_out_bleu(every, None, *tuning)
            rows.append([n_tuning, optimizer, penalty, *(f"{score:.2f}" for score in (alone, joint, multi_source))])
    print_table(["Tuning sentences", "Optimizer", "Penalty", "One table", "Privileged", "Multi-source"], rows)


if __name__ == "__main__":
    main()
