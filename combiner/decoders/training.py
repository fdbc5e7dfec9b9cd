"""Training a decoder with BLEU as its dev score. `nbest` cannot import the metrics, so it is handed one."""

from collections.abc import Sequence
from typing import Any

from features.metrics import make_metric
from nbest.files.reading import FilePath
from nbest.nmt.model import RecurrentModel
from nbest.nmt.training import Bitext, train
from nbest.pool.texts import Texts


def train_decoder(
    corpus: Bitext, dev: Bitext, folder: FilePath, *, lowercase: bool = False, tokenize: str = "13a", **options: Any
) -> RecurrentModel:
    """`nbest.nmt.training.train`, stopping early on dev BLEU, which is lower-cased if the model is.

    `options` are its `scheme`, `target_vocabulary`, `settings`, `seed`, `threads` and `device`.
    """
    metric = make_metric("bleu", tokenize, lowercase)

    def dev_bleu(translations: Sequence[str]) -> float:
        return float(metric.score(metric.output_sums(Texts.of(translations), [dev.targets], jobs=1)))

    return train(corpus, dev, folder, dev_bleu, lowercase=lowercase, **options)
