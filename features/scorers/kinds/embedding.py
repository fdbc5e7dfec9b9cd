"""`embedding:MODEL`: cosines between the vectors of a sentence encoder, such as LaBSE."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from features.scorers.base import Item, Scorer, ScorerInput, sources_of
from features.scorers.cache import weights_identity
from nbest.compute.arrays import Floats, group_of, group_ranges
from nbest.errors import require_extra
from nbest.pool.pool import Corpus

_VECTORS_AT_ONCE = 1 << 14
_DECIMALS = 9
"""Two candidates agree with each other equally, and rounding errors must not pass for an estimate."""


class Embedding(Scorer):
    """The cache holds each text's vector, so pairs cost nothing more."""

    kind = "embedding"
    dtype = np.float32

    @cached_property
    def identity(self) -> str:
        return f"float32 {weights_identity(self.location)}"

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
        model = self._model
        from nbest.nmt.devices import computing

        with computing(self.jobs):
            return model.encode([text for (text,) in items], normalize_embeddings=True, show_progress_bar=False)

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
