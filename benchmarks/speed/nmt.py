"""Training and beam search beside Joey NMT: the same pieces, cells, widths, batch size and epochs, on one thread.

Joey NMT needs an environment of its own: ENV/bin/pip install joeynmt importlib_metadata, then --joey ENV/bin/python.
Times are CPU seconds of whole processes. Search is also given net of start-up, which is a run on one line.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from sacrebleu import corpus_bleu

from benchmarks.harness import COMBINER, measure, parser_with_data, print_table
from nbest.files.reading import read_lines
from nbest.files.writing import write_lines
from nbest.nmt.decoding import translate
from nbest.nmt.loading import load_model
from nbest.nmt.model import RecurrentModel
from nbest.nmt.settings import NmtSettings


def joey_config(work: Path, settings: NmtSettings) -> dict:
    width, training = settings.network.width, settings.training
    common = {"type": "recurrent", "rnn_type": settings.network.cell, "dropout": training.dropout}
    common["embeddings"] = {"embedding_dim": width, "scale": True}
    return {
        "name": "peer",
        "model_dir": str(work / "joey"),
        "use_cuda": False,
        "data": {
            "train": str(work / "train"),
            "dev": str(work / "dev"),
            "src": {"lang": "src", "level": "word"},
            "trg": {"lang": "trg", "level": "word"},
        },
        "training": {
            "epochs": training.epochs,
            "batch_type": "token",
            "batch_size": training.batch_tokens,
            "learning_rate": training.learning_rate,
            "scheduling": "warmupinversesquareroot",
            "learning_rate_warmup": 50,
            "label_smoothing": training.label_smoothing,
            "clip_grad_norm": training.clip_norm,
            "validation_freq": 10**9,
            "logging_freq": 10**9,
        },
        "testing": {
            "beam_size": 5,
            "beam_alpha": 1.0,
            "batch_size": 128,
            "load_model": str(work / "joey" / "latest.ckpt"),
        },
        "model": {
            "initializer": "xavier_uniform",
            "tied_softmax": True,
            "encoder": {**common, "hidden_size": width // 2, "num_layers": settings.network.encoder_layers},
            "decoder": {
                **common,
                "hidden_size": width,
                "num_layers": settings.network.decoder_layers,
                "attention": "luong",
                "input_feeding": False,
                "init_hidden": "bridge",
            },
        },
    }


def spelled(sequences: Sequence[Sequence[int]]) -> list[str]:
    """Our pieces as words that the peer splits on spaces."""
    return [" ".join(map(str, ids[:-1])) for ids in sequences]


def time_search(command: Sequence[object], lines: Sequence[str], work: Path) -> tuple[float, float, list[str]]:
    """CPU seconds in all and net of start-up, and the output."""
    write_lines(work / "one", lines[:1])
    write_lines(work / "all", lines)
    start_up, whole = measure(command, stdin=work / "one"), measure(command, stdin=work / "all")
    return whole.cpu_seconds, whole.cpu_seconds - start_up.cpu_seconds, whole.output.split("\n")[: len(lines)]


def run_joey(python: Path, model: RecurrentModel, corpus: Path, work: Path) -> tuple[float, float, float, list[str]]:
    for part in ("train", "dev"):
        write_lines(work / f"{part}.src", spelled(model.encode_sources(read_lines(corpus / f"{part}.ar"))))
        write_lines(work / f"{part}.trg", spelled(model.encode_targets(read_lines(corpus / f"{part}.en"))))
    config = work / "joey.yaml"
    config.write_text(json.dumps(joey_config(work, model.recipe.settings)))
    training = measure([python, "-m", "joeynmt", "train", config, "--skip-test"])
    print(*(line for line in training.errors.splitlines() if "Total params" in line), file=sys.stderr)
    *seconds, output = time_search([python, "-m", "joeynmt", "translate", config], read_lines(work / "dev.src"), work)
    texts = model.decode_targets([[int(word) for word in line.split() if word.isdigit()] for line in output])
    return training.cpu_seconds, *seconds, texts


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--joey", type=Path, help="the Python of an environment that has Joey NMT")
    parser.add_argument("--epochs", type=int, default=3)
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    corpus = options.data / "parallel" / "tatoeba"
    sources, references = read_lines(corpus / "dev.ar"), read_lines(corpus / "dev.en")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        # Both score dev once, at the end.
        (work / "ours.toml").write_text(
            f"[training]\nepochs = {options.epochs}\nmin_updates = 1\ncheckpoint_updates = {10**9}\n"
        )
        files = {"source": "train.ar", "target": "train.en", "dev-source": "dev.ar", "dev-target": "dev.en"}
        arguments = [f"--{flag}={corpus / name}" for flag, name in files.items()]
        arguments += ["--lowercase", "--device=cpu", "--config", work / "ours.toml", "-o", work / "ours"]
        training = measure([*COMBINER, "train", *arguments])
        print(training.errors.splitlines()[0], file=sys.stderr)
        search = time_search([*COMBINER, "translate", work / "ours", "--device=cpu"], sources, work)
        results = {"combiner": (training.cpu_seconds, *search)}
        model = load_model(work / "ours", "cpu")
        if options.joey:
            results["Joey NMT"] = run_joey(options.joey, model, corpus, work)
        else:
            print("skipped: Joey NMT (give --joey)")
        started = time.process_time()
        texts = [translate([model], [line], features=False, threads=1).texts[0] for line in sources]
        results["combiner, a sentence at a time"] = (None, None, time.process_time() - started, texts)
    ours = results["combiner"]
    print_table(
        ["Tool", f"Train {options.epochs} epochs", "Translate dev, beam 5", "Net of start-up", "Dev BLEU"],
        [
            [
                name,
                *(
                    f"{s:.1f} s ({s / our_seconds:.1f}x)" if s else ""
                    for s, our_seconds in zip(seconds, ours[:3], strict=True)
                ),
                f"{corpus_bleu(texts, [references], lowercase=True).score:.1f}",
            ]
            for name, (*seconds, texts) in results.items()
        ],
    )


if __name__ == "__main__":
    main()
