"""`combiner train`: any kind of decoder, with BLEU as its dev score."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from combiner.decoders.joint import tune_joint
from features.metrics import make_metric
from features.metrics.bleu import warn_if_unspaced
from nbest.decoders import decoder_class, kind_of, model_files
from nbest.decoders.training import Bitext, Training, check_training
from nbest.errors import InputError, log, require_extra
from nbest.files.reading import FilePath
from nbest.pool.texts import Texts


def train_decoder(
    kind: str, corpus: Bitext, dev: Bitext, folder: FilePath, tokenize: str = "13a", **options: Any
) -> None:
    """`options` are fields of `Training`. Dev BLEU is lower-cased if the model is."""
    decoder, seed = decoder_class(kind), options.get("seed", 0)
    if decoder.extra:
        require_extra(decoder.extra)
    if options.get("target_vocab") and "--target-vocab" not in decoder.flags:
        raise InputError(f"a {kind} model has no use for --target-vocab", hint="Leave it out.")
    if model_files(folder) and kind_of(folder) != kind:
        raise InputError(f"holds a {kind_of(folder)} model", path=folder, hint="Choose another folder.")
    check_training(corpus, dev, seed)
    _warn_if_swapped(corpus, dev)
    warn_if_unspaced([dev.targets], tokenize)
    metric = make_metric("bleu", tokenize, options.get("lowercase", False))

    def dev_bleu(translations: Sequence[str]) -> float:
        return float(metric.score(metric.output_sums(Texts.of(translations), [dev.targets], jobs=1)))

    tune = partial(tune_joint, sources=dev.sources, references=[dev.targets], metric=metric, seed=seed)
    options["settings"] = options.get("settings") or decoder.settings()
    decoder.train(Training(corpus=corpus, dev=dev, dev_score=dev_bleu, tune=tune, **options), Path(folder))


def _warn_if_swapped(corpus: Bitext, dev: Bitext) -> None:
    sources, targets, dev_sources, dev_targets = (set(" ".join(side[:5000]).split()) for side in (*corpus, *dev))
    straight = len(sources & dev_sources) + len(targets & dev_targets)
    if len(sources & dev_targets) + len(targets & dev_sources) > 2 * straight:
        log.warning(
            "the dev set seems to translate in the other direction than the training set. "
            "Check that --dev-source is in the language of --source, and --dev-target in that of --target."
        )
