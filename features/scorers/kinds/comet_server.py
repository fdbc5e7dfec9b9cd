"""Runs under COMET's own Python, and so imports nothing of ours: `python comet_server.py MODEL DEVICE THREADS`.

It answers each line of JSON with one: null with what the model reads, and a list of samples with their scores.
"""

import json
import os
import sys
from pathlib import Path

_BATCH = 16


def main(location: str, device: str, threads: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the libraries print is no answer
    sys.path = [folder for folder in sys.path if Path(folder) != Path(__file__).resolve().parent]  # our comet.py
    import comet
    import torch

    if int(threads):
        torch.set_num_threads(int(threads))
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    place = torch.device(device)
    hardware = {"gpus": 0} if place.type == "cpu" else {"gpus": 1, "devices": [place.index or 0]}
    model = comet.load_from_checkpoint(location if Path(location).is_absolute() else comet.download_model(location))
    inputs = model.hparams.get("input_segments") or (["src", "ref"] if model.requires_references() else ["src"])
    traits = {
        "needs_source": "src" in inputs,
        "needs_reference": model.requires_references(),
        "reads_references": "ref" in inputs,
    }
    settings = {"batch_size": _BATCH, "progress_bar": False, "num_workers": 0, "length_batching": False, **hardware}
    for samples in map(json.loads, sys.stdin):
        answer = traits if samples is None else model.predict(samples, **settings).scores
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
