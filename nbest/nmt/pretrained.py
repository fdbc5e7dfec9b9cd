"""Hugging Face sequence-to-sequence models, under our own search and scoring."""

import hashlib
import inspect
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import logging as hub_logging

from nbest.errors import InputError
from nbest.nmt.batches import lengths_of, padded, to_device
from nbest.nmt.model import weights_checksum
from nbest.nmt.search import parent_rows
from nbest.nmt.translator import NextTokenScorer, Pieces, Translator

_LONGEST_SOURCE = 512


class PretrainedModel(Translator):
    def __init__(self, name: str, device: torch.device, prefix: str = "") -> None:
        self.name, self.device, self.prefix = Path(name).resolve().name, device, prefix
        hub_logging.disable_progress_bar()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            # Only eager attention returns its weights, which distortion and coverage need.
            network = AutoModelForSeq2SeqLM.from_pretrained(name, attn_implementation="eager")
        except (OSError, ValueError, ImportError) as error:
            raise InputError(
                f"cannot be loaded as a sequence-to-sequence model ({str(error).strip().splitlines()[0].rstrip('.')})",
                path=name,
                cure="Check the folder, or the name and the connection.",
            ) from None
        if hasattr(self.tokenizer, "src_lang"):
            raise InputError(
                "needs language codes, which are not supported",
                path=name,
                cure="Use a model for one language pair, or one that takes --prefix.",
            )
        self.network = network.to(device, torch.float32).eval()
        self.start, self.end = network.generation_config.decoder_start_token_id, self.tokenizer.eos_token_id
        # Some models have more outputs than their tokenizer has pieces.
        spare = range(len(self.tokenizer), network.get_output_embeddings().out_features)
        unwanted = set(self.tokenizer.all_special_ids) - {*self.encode_targets([""])[0]}
        self.banned = sorted({*unwanted, *spare})
        self.max_target_length = getattr(network.config, "max_position_embeddings", None)
        self.max_source_length = min(self.max_target_length or _LONGEST_SOURCE, self.tokenizer.model_max_length)
        self.target_key = self.tokenizer.get_vocab()

    @cached_property
    def checksum(self) -> str:
        return hashlib.sha256((weights_checksum(self.network) + self.prefix).encode()).hexdigest()

    def encode_sources(self, lines: Sequence[str]) -> list[Pieces]:
        return self.tokenizer([self.prefix + line for line in lines], verbose=False).input_ids

    def encode_targets(self, lines: Sequence[str]) -> list[Pieces]:
        return self.tokenizer(text_target=list(lines), verbose=False).input_ids

    def decode_targets(self, targets: Sequence[Pieces]) -> list[str]:
        texts = self.tokenizer.batch_decode(targets, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return [" ".join(text.split()) for text in texts]

    def begin(self, sources: Sequence[Pieces]) -> NextTokenScorer:
        return _PretrainedScorer(self.network, *self._encode(sources), self.start)

    def force(self, sources: Sequence[Pieces], owners: Tensor, targets: Tensor) -> tuple[Tensor, Tensor | None]:
        if self.max_target_length and targets.shape[1] > self.max_target_length:
            raise InputError(
                f"a translation has {targets.shape[1]} pieces, and {self.name} reads {self.max_target_length}",
                cure="Split long segments into sentences.",
            )
        states, mask = self._encode(sources)
        result = self.network(
            encoder_outputs=(states[owners],),
            attention_mask=mask[owners],
            decoder_input_ids=torch.nn.functional.pad(targets[:, :-1], (1, 0), value=self.start),
            output_attentions=True,
            use_cache=False,
        )
        scores = result.logits.log_softmax(2).gather(2, targets[:, :, None])[:, :, 0]
        return scores, result.cross_attentions[-1].mean(1)

    def _encode(self, sources: Sequence[Pieces]) -> tuple[Tensor, Tensor]:
        ids = to_device(padded(sources), self.device)
        mask = torch.arange(ids.shape[1], device=self.device) < to_device(lengths_of(sources), self.device)[:, None]
        return self.network.get_encoder()(input_ids=ids, attention_mask=mask.long())[0], mask.long()


class _PretrainedScorer:
    def __init__(self, network: Any, states: Tensor, mask: Tensor, start: int) -> None:
        self.network, self.states, self.mask = network, states, mask
        self.tokens = torch.full((len(states), 1), start, device=states.device)
        self.cache: Any = None
        # Newer versions of transformers have renamed it.
        self.cache_name = "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"

    def log_probabilities(self) -> Tensor:
        result = self.network(
            encoder_outputs=(self.states,),
            attention_mask=self.mask,
            decoder_input_ids=self.tokens.reshape(-1, 1),
            use_cache=True,
            **{self.cache_name: self.cache},
        )
        self.cache = result[self.cache_name]
        return result.logits[:, -1].log_softmax(1).view(*self.tokens.shape, -1)

    def extend(self, segments: Tensor | None, parents: Tensor, tokens: Tensor) -> None:
        rows = parent_rows(segments, parents, self.tokens.shape[1])
        self.cache.self_attention_cache.reorder_cache(rows)
        if tokens.shape != self.tokens.shape:  # otherwise each row still has the same source
            self.cache.cross_attention_cache.reorder_cache(rows)
            self.states, self.mask = self.states[rows], self.mask[rows]
        self.tokens = tokens
