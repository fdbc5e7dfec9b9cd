"""`embedding:MODEL`: cosines between the vectors of a sentence encoder, such as LaBSE."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from features.scorers.base import Item, Scorer, ScorerInput, sources_of
from features.scorers.cache import weights_identity
from nbest.compute.arrays import Floats, group_of, group_ranges, offsets_of
from nbest.errors import counted, log, require_extra
from nbest.pool.pool import Corpus

_VECTORS_AT_ONCE = 1 << 14
_DECIMALS = 9
"""Two candidates agree with each other equally, and rounding errors must not pass for an estimate."""


class Embedding(Scorer):
    """The cache holds each text's vector, so pairs cost nothing more."""

    kind = "embedding"
    dtype = np.float32
    if_missing = ""

    @cached_property
    def identity(self) -> str:
        patterns = "modules.json", "config_sentence_transformers.json", "*[0-9]_*/**/*"  # its prompts, and its parts
        files = sorted(path for pattern in patterns for path in Path(self.location).glob(pattern) if path.is_file())
        return f"float32 in pieces {weights_identity(self.location, files)}"

    @cached_property
    def _model(self) -> Any:
        require_extra("embedding")
        from sentence_transformers import SentenceTransformer

        from features.models.pretrained import loading
        from nbest.nmt.devices import pick_device

        device = pick_device(self.device)
        with loading(self.location, device, "a sentence encoder", "sentence-transformers/LaBSE"):
            return SentenceTransformer(self.location, device=str(device), trust_remote_code=False).float()

    def compute(self, items: Sequence[Item]) -> Floats:
        """The encoder would cut a long text, so its vector is the mean of its pieces' vectors, weighted by length."""
        model = self._model
        from nbest.nmt.devices import computing

        split = [self._pieces(str(text)) for (text,) in items]
        if long := sum(len(pieces) > 1 for pieces in split):
            log.info(f"{self.label} takes {model.max_seq_length} tokens, and reads {counted(long, 'text')} in pieces")
        pieces = [piece for pieces in split for piece in pieces]
        with computing(self.jobs):
            vectors = model.encode(pieces, normalize_embeddings=True, show_progress_bar=False)
        sizes = np.array([max(len(piece), 1) for piece in pieces])
        return np.add.reduceat(vectors * sizes[:, None], offsets_of(list(map(len, split)))[:-1])

    def _pieces(self, text: str) -> list[str]:
        """The text, halved until each piece fits. It is split at a space, if one is near the middle."""
        model, middle = self._model, len(text) // 2
        if not middle or not math.isfinite(limit := model.max_seq_length or math.inf):
            return [text]
        prompt = model.prompts.get(model.default_prompt_name) or ""
        if len(model.tokenizer(prompt + text, verbose=False)["input_ids"]) <= limit:
            return [text]
        if (space := text.rfind(" ", middle // 2 + 1, middle + 1)) > 0:
            return self._pieces(text[:space]) + self._pieces(text[space + 1 :])
        return self._pieces(text[:middle]) + self._pieces(text[middle:])

    def _vectors(self, texts: Sequence[str | None]) -> Floats:
        vectors = self.values([(text,) for text in texts]).astype(np.float64)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)

    def score(self, requests: Sequence[ScorerInput]) -> Floats:
        """The cosine with the reference, or without one with the source."""
        self.require([request for request in requests if request.reference is None], source=True)
        cosines = []
        for start in range(0, len(requests), _VECTORS_AT_ONCE):
            some = requests[start : start + _VECTORS_AT_ONCE]
            texts = [text for source, hypothesis, ref in some for text in (hypothesis, source if ref is None else ref)]
            vectors = self._vectors(texts)
            cosines.append((vectors[::2] * vectors[1::2]).sum(axis=1))
        return np.concatenate(cosines)

    def features(self, corpus: Corpus) -> dict[str, Floats]:
        """The cosine with the source, if there is one, and the mean cosine with the segment's candidates."""
        pool, agreement = corpus.pool, []
        columns = {} if None in sources_of(corpus) else super().features(corpus)
        for first, stop in group_ranges(pool.offsets, _VECTORS_AT_ONCE):
            offsets = pool.offsets[first : stop + 1]
            vectors = self._vectors(list(pool.texts.take(slice(offsets[0], offsets[-1]))))
            means = np.add.reduceat(vectors, offsets[:-1] - offsets[0]) / np.diff(offsets)[:, None]
            agreement.append((vectors * means[group_of(offsets)]).sum(axis=1))
        return columns | {".agreement": np.concatenate(agreement).round(_DECIMALS)}
