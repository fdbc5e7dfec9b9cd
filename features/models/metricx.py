"""MetricX's network: mT5 for one decoder step, with the score read off one logit."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from features.models.pretrained import loading, placed
from nbest.compute.arrays import Floats, Ints
from nbest.nmt.batches import lengths_of, padded, run_batches, to_device
from nbest.nmt.devices import computing, pick_device

_TOKENIZER = "google/mt5-xl"
"""The published checkpoints come without one. All sizes of mT5 share it."""
_SCORE_TOKEN = 250089
_WORST = 25
_BATCH_TOKENS = {"cpu": 1024, "cuda": 8192}


class MetricXModel:
    def __init__(self, location: str, device: str = "auto") -> None:
        from transformers import MT5Config, MT5ForConditionalGeneration

        self.device = pick_device(device)
        with loading(location, self.device, "MetricX", "google/metricx-24-hybrid-large-v2p6"):
            # Read from the file, because MT5Config calls every model tied.
            stored = MT5Config.get_config_dict(location)[0]
            if stored.get("model_type") != "mt5" or stored["vocab_size"] <= _SCORE_TOKEN:
                raise ValueError("it is not an mT5 model")
            self._tokenizer = _load_tokenizer(location)
            config = MT5Config.from_dict(stored)
            config.tie_word_embeddings = tied = stored.get("tie_word_embeddings", False)
            network, report = MT5ForConditionalGeneration.from_pretrained(
                location, config=config, output_loading_info=True
            )
            if missing := sorted(key for key in report["missing_keys"] if "embed_tokens" not in key):
                raise ValueError(f"it lacks the weights {missing[0]}")
            network.encoder.embed_tokens = network.decoder.embed_tokens = network.shared
            self._network: Any = placed(network, self.device)
        self._scale = config.d_model**-0.5 if tied else 1.0

    def score(self, prompts: Sequence[str], most_tokens: int, threads: int | None = None) -> Floats:
        """(prompts, 2) the score, from 0 to 25 with lower as better, and whether the prompt was cut."""
        encoded = self._tokenizer(list(prompts), verbose=False)["input_ids"]
        sequences = [ids[:-1][: most_tokens - 1] for ids in encoded]  # it was trained without the end token
        lengths, scores = lengths_of(sequences), np.zeros(len(sequences))

        def score_batch(batch: Ints) -> Floats:
            return self._predict(padded([sequences[row] for row in batch]), lengths[batch])

        order = np.argsort(lengths, kind="stable")
        with computing(threads):
            for batch, values in run_batches(score_batch, order, lengths, _BATCH_TOKENS[self.device.type]):
                scores[batch] = values
        return np.column_stack([scores, lengths_of(encoded) > most_tokens])

    @torch.inference_mode()
    def _predict(self, ids: Ints, lengths: Ints) -> Floats:
        network, tokens = self._network, to_device(ids, self.device)
        mask = to_device(np.arange(ids.shape[1]) < lengths[:, None], self.device).long()
        states = network.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state
        step = network.decoder(
            input_ids=torch.zeros_like(tokens[:, :1]),
            encoder_hidden_states=states,
            encoder_attention_mask=mask,
            use_cache=False,
        ).last_hidden_state[:, 0]
        logits = step.float() @ network.lm_head.weight[_SCORE_TOKEN].float()
        return (self._scale * logits).clamp(0, _WORST).cpu().numpy()


def _load_tokenizer(location: str) -> Any:
    """As transformers 4.30 builds it for Google's code. Version 5 drops the piece for a final space."""
    from tokenizers import Regex, normalizers, pre_tokenizers
    from transformers import PreTrainedTokenizerFast, T5Tokenizer

    if (whole := Path(location, "tokenizer.json")).is_file():
        return PreTrainedTokenizerFast(tokenizer_file=str(whole))
    tokenizer = T5Tokenizer.from_pretrained(location if Path(location, "spiece.model").is_file() else _TOKENIZER)
    backend = tokenizer.backend_tokenizer
    steps = [backend.normalizer, normalizers.Replace(Regex(" {2,}"), " ")]
    backend.normalizer = normalizers.Sequence([step for step in steps if step is not None])
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer
