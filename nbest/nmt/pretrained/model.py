"""Loading a pretrained network, and stepping it as a `Translator`."""

import hashlib
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.modeling_outputs import BaseModelOutput
from transformers.utils import logging as hub_logging

from nbest.errors import InputError
from nbest.nmt.batches import lengths_of, padded, to_device
from nbest.nmt.devices import fitting_on
from nbest.nmt.model import weights_checksum
from nbest.nmt.pretrained.pieces import PieceCoder
from nbest.nmt.search import parent_rows
from nbest.nmt.translator import NextTokenScorer, Pieces, Translator

_LONGEST_SOURCE = 512
_WRAPPING = ("mbart", "plbart")
"""These have no start symbol of their own: the decoder begins with the piece that ends a target."""
_HUB_HINT = "Check the name and the connection."


class PretrainedModel(Translator):
    def __init__(
        self,
        name: str,
        device: torch.device,
        prefix: str = "",
        source_language: str | None = None,
        target_language: str | None = None,
    ) -> None:
        self.name, self.device, self.prefix = Path(name).resolve().name, device, prefix
        with _loading(name):
            _check_kind(name, AutoConfig.from_pretrained(name, trust_remote_code=False))
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.pieces = PieceCoder(name, self.tokenizer, source_language, target_language)
            # Only eager attention returns its weights, which distortion and coverage need.
            network = AutoModelForSeq2SeqLM.from_pretrained(name, attn_implementation="eager", trust_remote_code=False)
        with fitting_on(device, self.name):
            self.network = network.to(device, torch.float32).eval()
        self.opening, self.end = _opening(name, network, self.pieces), self.pieces.end
        self.banned = self.pieces.banned(network.get_output_embeddings().out_features)
        positions = getattr(network.config, "max_position_embeddings", None)
        self.max_target_length = positions and positions - len(self.opening) + 1
        self.max_source_length = min(positions or _LONGEST_SOURCE, self.tokenizer.model_max_length)
        self.source_ending = self.pieces.source_ending
        self.target_key = self.pieces.target_vocabulary

    @cached_property
    def checksum(self) -> str:
        described = weights_checksum(self.network) + self.prefix + " ".join(self.pieces.languages)
        return hashlib.sha256(described.encode()).hexdigest()

    def encode_sources(self, lines: Sequence[str]) -> list[Pieces]:
        return self.pieces.encode_sources([self.prefix + line for line in lines])

    def encode_targets(self, lines: Sequence[str]) -> list[Pieces]:
        return self.pieces.encode_targets(lines)

    def decode_targets(self, targets: Sequence[Pieces]) -> list[str]:
        return self.pieces.decode_targets(targets)

    def begin(self, sources: Sequence[Pieces]) -> NextTokenScorer:
        return _PretrainedScorer(self.network, *self._encode(sources), self._open(len(sources)))

    def force(self, sources: Sequence[Pieces], owners: Tensor, targets: Tensor) -> tuple[Tensor, Tensor | None]:
        if self.max_target_length and targets.shape[1] > self.max_target_length:
            problem = f"a translation has {targets.shape[1]} pieces, and {self.name} reads {self.max_target_length}"
            hint = "Split long segments into sentences."
            raise InputError(problem, hint=hint)
        states, mask = self._encode(sources)
        result = self.network(
            encoder_outputs=BaseModelOutput(states[owners]),
            attention_mask=mask[owners],
            decoder_input_ids=torch.cat([self._open(len(targets)), targets[:, :-1]], 1),
            output_attentions=True,
            use_cache=False,
        )
        scored = slice(len(self.opening) - 1, None)  # the language code is given, and so is not scored
        scores = result.logits[:, scored].log_softmax(2).gather(2, targets[:, :, None])[:, :, 0]
        return scores, result.cross_attentions[-1][:, :, scored].mean(1)

    def _open(self, rows: int) -> Tensor:
        return torch.tensor([self.opening] * rows, device=self.device)

    def _encode(self, sources: Sequence[Pieces]) -> tuple[Tensor, Tensor]:
        ids = to_device(padded(sources), self.device)
        mask = torch.arange(ids.shape[1], device=self.device) < to_device(lengths_of(sources), self.device)[:, None]
        return self.network.get_encoder()(input_ids=ids, attention_mask=mask.long())[0], mask.long()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    hub_logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # transformers passes on whatever its file readers raise
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        hint = "Check that the folder has its weights and tokenizer." if Path(name).is_dir() else _HUB_HINT
        raise InputError(f"cannot be loaded as a sequence-to-sequence model ({reason})", path=name, hint=hint) from None


def _check_kind(name: str, config: Any) -> None:
    if not config.is_encoder_decoder:
        hint = "A decoder-only LLM's outputs can be a SYSTEM, and it can score them under [causal_lms]."
        raise InputError(f"is a {config.model_type} model, which has no encoder and decoder", path=name, hint=hint)
    if config.model_type == "fsmt":
        problem = "is an FSMT model, whose tokenizer cannot turn a translation into the decoder's pieces"
        raise InputError(problem, path=name, hint="Translate with transformers, and give the output as a SYSTEM.")


def _opening(name: str, network: Any, pieces: PieceCoder) -> Pieces:
    """What the decoder reads before the first piece."""
    language, settings = pieces.target_language, network.generation_config
    if language is not None and network.config.model_type in _WRAPPING:
        return [language] if pieces.language_last else [pieces.end, language]
    start = settings.bos_token_id if settings.decoder_start_token_id is None else settings.decoder_start_token_id
    if start is None:
        hint = "Set decoder_start_token_id in its generation_config.json."
        raise InputError("does not say which piece starts a translation", path=name, hint=hint)
    return [start] if language is None else [start, language]


class _PretrainedScorer:
    def __init__(self, network: Any, states: Tensor, mask: Tensor, opening: Tensor) -> None:
        self.network, self.states, self.mask = network, states, mask
        self.tokens = opening[:, None]
        """(segments, hypotheses, pieces) that the network has yet to read."""
        self.cache: Any = None
        # Newer versions of transformers have renamed it.
        self.cache_name = "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"

    def log_probabilities(self) -> Tensor:
        result = self.network(
            encoder_outputs=BaseModelOutput(self.states),
            attention_mask=self.mask,
            decoder_input_ids=self.tokens.flatten(0, 1),
            use_cache=True,
            **{self.cache_name: self.cache},
        )
        self.cache = result[self.cache_name]
        return result.logits[:, -1].log_softmax(1).view(*self.tokens.shape[:2], -1)

    def extend(self, segments: Tensor | None, parents: Tensor, tokens: Tensor) -> None:
        rows = parent_rows(segments, parents, self.tokens.shape[1])
        self.cache.self_attention_cache.reorder_cache(rows)
        if tokens.shape != self.tokens.shape[:2]:  # otherwise each row still has the same source
            self.cache.cross_attention_cache.reorder_cache(rows)
            self.states, self.mask = self.states[rows], self.mask[rows]
        self.tokens = tokens[:, :, None]
