"""Sentence log-probabilities from a Hugging Face causal language model."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from features.models.pretrained import loading, placed
from nbest.compute.arrays import Floats, Ints
from nbest.nmt.batches import lengths_of, padded, run_batches, to_device
from nbest.nmt.devices import computing, pick_device

_BATCH_TOKENS = {"cpu": 512, "cuda": 4096}
_LONGEST_WINDOW = 2048


class CausalModel:
    def __init__(self, location: str, device: str = "auto") -> None:
        self.device = pick_device(device)
        self.tokenizer, self.network = _load(location, self.device)
        self.end = self.tokenizer.eos_token_id
        self.start = self.end if self.tokenizer.bos_token_id is None else self.tokenizer.bos_token_id
        self.window = min(getattr(self.network.config, "max_position_embeddings", _LONGEST_WINDOW), _LONGEST_WINDOW)

    def score(self, texts: Sequence[str], threads: int | None = None) -> list[tuple[float, int]]:
        """Each text's natural log-probability after the start token, and its number of tokens. The end token counts."""
        encoded = self.tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False)
        sequences = [[self.start, *ids, self.end] for ids in encoded["input_ids"]]
        owners, windows, skips = zip(
            *((owner, *window) for owner, ids in enumerate(sequences) for window in _windows(ids, self.window)),
            strict=True,
        )
        lengths, skipped, sums = lengths_of(windows), np.array(skips), np.zeros(len(windows))

        def score_batch(batch: Ints) -> Floats:
            return self._sum_logprobs(padded([windows[row] for row in batch]), skipped[batch], lengths[batch] - 1)

        order = np.argsort(lengths, kind="stable")
        with computing(threads):
            for batch, values in run_batches(score_batch, order, lengths, _BATCH_TOKENS[self.device.type]):
                sums[batch] = values
        return list(zip(np.bincount(owners, sums).tolist(), (len(ids) - 1 for ids in sequences), strict=True))

    @torch.inference_mode()
    def _sum_logprobs(self, ids: Ints, first: Ints, stop: Ints) -> Floats:
        """Sum each row's predictions `first:stop`. Padding is on the right, where no real token can see it."""
        tokens = to_device(ids, self.device)
        context = tokens[:, :-1]
        logits = self.network(input_ids=context, attention_mask=torch.ones_like(context), use_cache=False).logits
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), tokens[:, 1:].flatten(), reduction="none"
        )
        steps = np.arange(context.shape[1])
        counted = (steps >= first[:, None]) & (steps < stop[:, None])
        return -np.where(counted, losses.view(context.shape).cpu().numpy(), 0).sum(1, dtype=np.float64)


def _windows(ids: list[int], size: int) -> Iterator[tuple[list[int], int]]:
    """Pieces that fit the model and overlap by half, each with the number of its predictions already counted."""
    counted = 1
    while counted < len(ids):
        start = max(0, counted - max(1, size // 2))
        yield ids[start : start + size], counted - start - 1
        counted = start + size


def _load(location: str, device: torch.device) -> tuple[Any, Any]:
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    with loading(location, device, "a causal language model", "distilbert/distilgpt2"):
        config = AutoConfig.from_pretrained(location, trust_remote_code=False)
        # transformers also loads BERT or half of BART as "causal", and their scores would mean nothing.
        if config.is_encoder_decoder or any("MaskedLM" in name for name in config.architectures or ()):
            raise ValueError("it is a masked or sequence-to-sequence model")
        tokenizer = AutoTokenizer.from_pretrained(location, trust_remote_code=False)
        if tokenizer.eos_token_id is None or not tokenizer("a", add_special_tokens=False)["input_ids"]:
            raise ValueError("its tokenizer is missing, or has no end token")
        return tokenizer, placed(AutoModelForCausalLM.from_pretrained(location, trust_remote_code=False), device)
