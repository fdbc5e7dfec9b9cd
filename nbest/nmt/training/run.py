"""From raw parallel text to a model folder."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nbest.errors import InputError, listed, log
from nbest.files.reading import FilePath
from nbest.files.schema import read_json
from nbest.nmt.decoding import search_texts
from nbest.nmt.devices import pick_device
from nbest.nmt.folders import CHECKPOINT_FILE
from nbest.nmt.model import DATA_FILES, RECORD_FILE, ModelRecord, Recipe, RecurrentModel
from nbest.nmt.runtime import computing
from nbest.nmt.scoring import cut_sources
from nbest.nmt.settings import NmtSettings, SearchSettings
from nbest.nmt.training.loop import Trainer, read_run_record
from nbest.nmt.translator import Pieces, prepare_sources
from nbest.nmt.vocabulary import UNKNOWN, Vocabulary, build_target_vocabulary

DevScorer = Callable[[Sequence[str]], float]
"""Scores translations of the dev source; higher is better."""

_PARTIAL = ".partial-"
_LARGEST_SEED = 2**32 - 1


class Bitext(NamedTuple):
    """Raw text, a sentence a line."""

    sources: Sequence[str]
    targets: Sequence[str]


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
    _check_inputs(corpus, dev, seed)
    folder, settings, place = Path(folder), settings or NmtSettings(), pick_device(device)
    data = _checksum([*corpus, *dev], target_vocabulary)
    recipe = Recipe(scheme=scheme, lowercase=lowercase, seed=seed, settings=settings, data=data)
    _check_folder(folder, recipe)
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
    folder.mkdir(parents=True, exist_ok=True)
    for left_by_a_kill in folder.glob(f"{_PARTIAL}*"):
        left_by_a_kill.unlink()
    with computing(threads):
        trainer.run(folder / CHECKPOINT_FILE, _dev_score(model, dev.sources, dev_scorer))
    model.save(folder)
    (folder / CHECKPOINT_FILE).unlink()
    return model


def _check_inputs(corpus: Bitext, dev: Bitext, seed: int) -> None:
    for name, (sources, targets) in {"training": corpus, "dev": dev}.items():
        if len(sources) != len(targets):
            raise InputError(
                f"the {name} set has {len(sources)} source and {len(targets)} target lines",
                cure="Each side needs one line for each segment.",
            )
        if not any(source.strip() and target.strip() for source, target in zip(sources, targets, strict=True)):
            raise InputError(f"the {name} set has no pair with text on both sides", cure="Check its files.")
    if not 0 <= seed <= _LARGEST_SEED:
        raise InputError(f"the seed is {seed}", cure=f"Give one from 0 to {_LARGEST_SEED}.")


def _checksum(texts: Sequence[Sequence[str]], vocabulary: Vocabulary | None) -> str:
    digest = hashlib.sha256(vocabulary.serialized if vocabulary else b"")
    for lines in texts:
        for line in lines:
            digest.update(line.encode() + b"\n")
        digest.update(b"\xff")
    return digest.hexdigest()


def _check_folder(folder: Path, recipe: Recipe) -> None:
    cure = "Choose another folder, or delete this one."
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError("is a file", path=folder, cure="Name a folder for the model.")
    names = {path.name for path in folder.iterdir() if not path.name.startswith(_PARTIAL)}
    if RECORD_FILE in names:
        found = read_json(folder / RECORD_FILE, ModelRecord, "translation model").recipe
    elif CHECKPOINT_FILE in names:
        found = read_run_record(folder / CHECKPOINT_FILE).recipe
    elif taken := names & set(DATA_FILES):
        raise InputError(f"already holds {listed(sorted(taken))}", path=folder, cure=cure)
    else:
        return
    if changed := [key for key, value in recipe if value != getattr(found, key)]:
        raise InputError(f"holds a run that differs in: {listed(changed)}", path=folder, cure=cure)


def _usable_pairs(
    model: RecurrentModel, sources: Sequence[str], targets: Sequence[str]
) -> tuple[list[Pieces], list[Pieces]]:
    longest = model.recipe.settings.training.max_length
    encoded = zip(model.encode_sources(sources), model.encode_targets(targets), strict=True)
    pairs = [pair for pair in encoded if all(1 < len(side) <= longest for side in pair)]
    if not pairs:
        raise InputError(f"every pair is blank or over {longest} pieces", cure="Raise training.max_length.")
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
