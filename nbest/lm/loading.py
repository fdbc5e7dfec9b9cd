"""Opening a language model of any kind."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from nbest.compute.arrays import Ints
from nbest.errors import InputError, log
from nbest.files.reading import FilePath, iter_blocks
from nbest.lm.arpa import read_arpa
from nbest.lm.model import MARKERS, LanguageModel, LineScores
from nbest.pool.texts import Texts
from nbest.tokens.words import Tokenization

_KENLM_MAGIC = b"mmap lm"
_IRSTLM_MAGIC = (b"iARPA", b"qARPA", b"blmt", b"Qblmt")
_SRILM_MAGIC = b"SRILM_BINARY"


@dataclass(frozen=True, eq=False)
class KenlmModel:
    """A KenLM binary, read by the kenlm module."""

    model: Any
    tokenization: Tokenization

    def score_words(self, words: Texts, offsets: Ints) -> LineScores:
        sums = np.zeros((3, len(offsets) - 1))
        for line, (start, stop) in enumerate(pairwise(offsets.tolist())):
            text = " ".join(MARKERS[0] if word in MARKERS else word for word in words.take(slice(start, stop)))
            log10, _, unknown = np.array(list(self.model.full_scores(text))).T
            sums[:, line] = log10.sum(), unknown.sum(), log10 @ unknown
        return LineScores(log10=sums[0], words=np.diff(offsets), oovs=sums[1].astype(np.int64), oov_log10=sums[2])


def load_lm(path: FilePath, tokenize: str | None = None, lowercase: bool | None = None) -> LanguageModel:
    """An ARPA file or a KenLM binary. `tokenize` and `lowercase` say how its training text was prepared."""
    start = _first_bytes(path)
    if start.startswith(_IRSTLM_MAGIC):
        hint = "Convert it: compile-lm --text=yes FILE FILE.arpa"
        raise InputError("is in one of IRSTLM's own formats", path=path, hint=hint)
    if start.startswith(_SRILM_MAGIC):
        hint = "Convert it: ngram -order N -lm FILE -write-lm FILE.arpa"
        raise InputError("is an SRILM binary", path=path, hint=hint)
    model = _read_kenlm(path) if start.startswith(_KENLM_MAGIC) else read_arpa(path)
    stated = {key: value for key, value in (("tokenize", tokenize), ("lowercase", lowercase)) if value is not None}
    wanted = model.tokenization.model_copy(update=stated)
    if model.tokenization not in (Tokenization(), wanted):
        log.warning(f"{path} was trained with {model.tokenization}, but will be used with {wanted}")
    return replace(model, tokenization=wanted)


def _first_bytes(path: FilePath) -> bytes:
    if not Path(path).is_file():  # a pipe can be read only once
        return b""
    return next(iter_blocks(path, 32), b"").lstrip()


def _read_kenlm(path: FilePath) -> KenlmModel:
    if find_spec("kenlm") is None:
        hint = "Use the ARPA file that it was built from, or run: pip install kenlm"
        raise InputError("is a KenLM binary, which needs the kenlm module", path=path, hint=hint)
    import kenlm

    try:
        return KenlmModel(kenlm.Model(str(path)), Tokenization())
    except OSError as error:
        raise InputError(f"kenlm cannot load it ({error})", path=path, hint="Build the binary again.") from None
