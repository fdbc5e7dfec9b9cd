"""Training a decoder of our own: from raw parallel text to a model folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from nbest.decoders.base import prepare_sources
from nbest.decoders.training import Bitext, check_folder, check_training, data_checksum, make_folder
from nbest.errors import InputError, log
from nbest.files.reading import FilePath
from nbest.files.schema import read_json
from nbest.nmt.decoding import search_texts
from nbest.nmt.devices import computing, pick_device
from nbest.nmt.model import DATA_FILES, ModelRecord, Recipe, RecurrentModel
from nbest.nmt.scoring import cut_sources
from nbest.nmt.settings import CHECKPOINT_FILE, RECORD_FILE, NmtSettings, SearchSettings
from nbest.nmt.training.loop import Trainer, read_run_record
from nbest.nmt.translator import Pieces
from nbest.nmt.vocabulary import UNKNOWN, Vocabulary, build_target_vocabulary

DevScorer = Callable[[Sequence[str]], float]
"""Scores translations of the dev source; higher is better."""


def train(
    corpus: Bitext,
    dev: Bitext,
    folder: FilePath,
    dev_scorer: DevScorer,
    *,
    scheme: str | None = None,
    lowercase: bool = False,
    target_vocabulary: Vocabulary | None = None,
    settings: NmtSettings | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
) -> RecurrentModel:
    """Train into `folder`, and return the model with the weights that `dev_scorer` liked best.

    The same call again resumes a killed run, or loads a finished one. A folder that holds another run is refused.
    On one CPU with the same `threads`, a resumed run gives the bytes of an unbroken one.
    """
    check_training(corpus, dev, seed)
    folder, settings, place = Path(folder), settings or NmtSettings(), pick_device(device)
    data = data_checksum([*corpus, *dev], target_vocabulary.serialized if target_vocabulary else b"")
    recipe = Recipe(scheme=scheme, lowercase=lowercase, seed=seed, settings=settings, data=data)
    check_folder(folder, recipe, _earlier_recipe(folder), DATA_FILES)
    if (folder / RECORD_FILE).exists():
        log.info(f"{folder} already holds this model")
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
        return RecurrentModel.load(folder, place)

    sources, sizes = prepare_sources(corpus.sources, scheme, lowercase), settings.vocabulary
    source_vocabulary = Vocabulary.learn(sources, sizes.source_size, keep_marks=scheme is not None)
    target_vocabulary = target_vocabulary or build_target_vocabulary(corpus.targets, sizes.target_size, lowercase)
    model = RecurrentModel(folder.resolve().name, recipe, source_vocabulary, target_vocabulary, place)
    trainer = Trainer(model, *_usable_pairs(model, sources, corpus.targets))
    log.info(
        f"{len(trainer.sources):,} pairs, {len(source_vocabulary):,} source and {len(target_vocabulary):,} target "
        f"pieces, {sum(value.numel() for value in model.network.parameters()):,} weights, "
        f"{'bfloat16' if trainer.bfloat16 else 'float32'} on {place}"
    )
    make_folder(folder)
    with computing(threads):
        trainer.run(folder / CHECKPOINT_FILE, _dev_score(model, dev.sources, dev_scorer))
    model.save(folder)
    (folder / CHECKPOINT_FILE).unlink()
    return model


def _earlier_recipe(folder: Path) -> Recipe | None:
    if (folder / RECORD_FILE).exists():
        return read_json(folder / RECORD_FILE, ModelRecord, "translation model").recipe
    return read_run_record(folder / CHECKPOINT_FILE).recipe if (folder / CHECKPOINT_FILE).exists() else None


def _usable_pairs(
    model: RecurrentModel, sources: Sequence[str], targets: Sequence[str]
) -> tuple[list[Pieces], list[Pieces]]:
    longest = model.recipe.settings.training.max_length
    encoded = zip(model.encode_sources(sources), model.encode_targets(targets), strict=True)
    pairs = [pair for pair in encoded if all(1 < len(side) <= longest for side in pair)]
    if not pairs:
        raise InputError(f"every pair is blank or over {longest} pieces", hint="Raise training.max_length.")
    if len(pairs) < len(sources):
        log.warning(f"left out {len(sources) - len(pairs):,} pair(s) with a side blank or over {longest} pieces")
    if (unknown := sum(UNKNOWN in target for _, target in pairs)) > len(pairs) / 100:
        log.warning(
            f"{unknown:,} targets have characters that the target vocabulary lacks. "
            "Was it made from other text, or with --lowercase?"
        )
    return [source for source, _ in pairs], [target for _, target in pairs]


def _dev_score(model: RecurrentModel, lines: Sequence[str], scorer: DevScorer) -> Callable[[], float]:
    sources = model.encode_sources(prepare_sources(lines, model.scheme, model.lowercase))
    cut_sources(model, sources)
    wanted = np.flatnonzero([bool(line.strip()) for line in lines])
    quick = SearchSettings(beam=1, length_penalty=0)

    def score() -> float:
        return scorer([next(iter(texts)) for texts in search_texts([model], np.ones(1), [sources], wanted, quick)])

    return score
