"""Runs under COMET's own Python, and so imports nothing of ours: `python comet_server.py MODEL DEVICE THREADS`.

It answers each line of JSON with one: "version" with the revision and the precision, "traits" with what the model
reads, and a list of samples with a pair for each: its score, and whether it was cut.

It calls the model's `predict_step` itself. COMET's `predict` fails on Apple silicon without worker processes, and moves
the model back to the CPU after each call.
"""

import json
import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

_BATCH = {"cpu": 16, "cuda": 64}
_MOST_EMBEDDINGS = 8192


class Server:
    def __init__(self, location: str, device: str, threads: int) -> None:
        import torch

        if threads:
            torch.set_num_threads(threads)
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        self.location, self.device, self.on_gpu = location, device, device.startswith("cuda")
        self.batch_size = _BATCH["cuda" if self.on_gpu else "cpu"]

    @cached_property
    def checkpoint(self) -> str:
        if Path(self.location).is_absolute():
            return self.location
        import comet

        return comet.download_model(self.location)

    @cached_property
    def model(self) -> Any:
        import comet

        model = comet.load_from_checkpoint(self.checkpoint)
        model.get_sentence_embedding = Embeddings(model.get_sentence_embedding)
        return (model.half() if self.on_gpu else model).to(self.device).eval()

    def version(self) -> str:
        """A hub model's folder is named after its revision."""
        revision = "" if self.checkpoint == self.location else f"{self.location}@{Path(self.checkpoint).parts[-3]}"
        return f"{revision} {'float16' if self.on_gpu else 'float32'} with cuts"

    def traits(self) -> dict[str, bool]:
        return {
            "needs_source": "src" in self.inputs,
            "needs_reference": self.model.requires_references(),
            "reads_references": "ref" in self.inputs,
        }

    @property
    def inputs(self) -> list[str]:
        separate = ["mt", "src", "ref"] if self.model.requires_references() else ["mt", "src"]
        return self.model.hparams.get("input_segments") or separate

    def score(self, samples: list[dict[str, str]]) -> list[tuple[float, bool]]:
        import torch

        model = self.model
        scores: list[float] = []
        while batch := samples[len(scores) : len(scores) + self.batch_size]:
            try:
                with torch.no_grad():
                    prepared = model.transfer_batch_to_device(model.prepare_for_inference(batch), model.device, 0)
                    scores += model.predict_step(prepared)["scores"].tolist()
            except torch.cuda.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch_size = len(batch) // 2
        return list(zip(scores, map(self.is_cut, samples)))  # noqa: B905 (COMET also runs on Python 3.9)

    def is_cut(self, sample: dict[str, str]) -> bool:
        """Each text may have two tokens fewer than the encoder's positions. Some models also join the texts."""
        encoder = self.model.encoder
        texts = [sample[key] for key in self.inputs if key in sample]
        lengths = [len(ids) for ids in encoder.tokenizer(texts, verbose=False)["input_ids"]]
        joined = sum(lengths) + (len(texts) - 1) * (encoder.size_separator - 2)
        is_joined = "input_segments" in self.model.hparams
        return max(lengths) > encoder.max_positions - 2 or (is_joined and joined > encoder.max_positions)


class Embeddings:
    """Encodes each text once. COMET's own cache is keyed by a batch's abridged `repr`, and can confuse two batches."""

    def __init__(self, encode: Any) -> None:
        self.encode = encode
        self.known: dict[tuple[int, ...], Any] = {}

    def __call__(self, input_ids: Any, attention_mask: Any) -> Any:
        import torch

        if len(self.known) > _MOST_EMBEDDINGS:
            self.known.clear()
        lengths = attention_mask.sum(1).tolist()
        keys = [tuple(ids[: lengths[row]]) for row, ids in enumerate(input_ids.tolist())]
        if new := {key: row for row, key in enumerate(keys) if key not in self.known}:
            rows, width = list(new.values()), max(map(len, new))
            vectors = self.encode(input_ids[rows, :width], attention_mask[rows, :width])
            self.known.update((key, vectors[place].clone()) for place, key in enumerate(new))
        return torch.stack([self.known[key] for key in keys])


def main(location: str, device: str, threads: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the libraries print is no answer
    sys.path = [folder for folder in sys.path if Path(folder) != Path(__file__).resolve().parent]  # our comet.py
    server = Server(location, device, int(threads))
    for request in map(json.loads, sys.stdin):
        answer = getattr(server, request)() if isinstance(request, str) else server.score(request)
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
