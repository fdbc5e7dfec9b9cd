"""What every kind of decoder is given to train on, and the checks that all kinds share."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from nbest.decoders.mix import Mix
from nbest.errors import InputError, listed
from nbest.files.reading import FilePath
from nbest.files.schema import Schema

_LARGEST_SEED = 2**32 - 1
PARTIAL = ".partial-"
"""The start of the name of a file that is still being written."""


class Bitext(NamedTuple):
    """Raw text, a sentence a line."""

    sources: Sequence[str]
    targets: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Training:
    corpus: Bitext
    dev: Bitext
    settings: Any
    """An instance of the kind's `settings`."""
    scheme: str | None = None
    lowercase: bool = False
    target_vocab: FilePath | None = None
    seed: int = 0
    jobs: int | None = None
    device: str = "auto"
    dev_score: Callable[[Sequence[str]], float]
    """The BLEU of translations of the dev source. `nbest` cannot import the metrics, so this is handed down."""
    tune: Callable[[Any], Mix]
    """Runs Och's loop around a `Decoder`, on the dev set."""


def check_training(corpus: Bitext, dev: Bitext, seed: int) -> None:
    for name, (sources, targets) in {"training": corpus, "dev": dev}.items():
        if len(sources) != len(targets):
            raise InputError(
                f"the {name} set has {len(sources)} source and {len(targets)} target lines",
                hint="Each side needs one line for each segment.",
            )
        if not any(source.strip() and target.strip() for source, target in zip(sources, targets, strict=True)):
            raise InputError(f"the {name} set has no pair with text on both sides", hint="Check its files.")
    if not 0 <= seed <= _LARGEST_SEED:
        raise InputError(f"the seed is {seed}", hint=f"Give one from 0 to {_LARGEST_SEED}.")


def data_checksum(texts: Sequence[Sequence[str]], more: bytes = b"") -> str:
    digest = hashlib.sha256(more)
    for lines in texts:
        for line in lines:
            digest.update(line.encode() + b"\n")
        digest.update(b"\xff")
    return digest.hexdigest()


def check_folder(folder: Path, recipe: Schema, earlier: Schema | None, data_files: Sequence[str]) -> None:
    """Refuse a folder that holds a run with another recipe, or files that training would overwrite."""
    hint = "Choose another folder, or delete this one."
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file", path=folder, hint="Name a folder for the model.")
    if earlier is None:
        if taken := [name for name in data_files if (folder / name).exists()]:
            raise InputError(f"already holds {listed(sorted(taken))}", path=folder, hint=hint)
    elif changed := [key for key, value in recipe if value != getattr(earlier, key)]:
        raise InputError(f"holds a run that differs in: {listed(changed)}", path=folder, hint=hint)


def make_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for left_by_a_kill in folder.glob(f"{PARTIAL}*"):
        left_by_a_kill.unlink()


def settings_files(settings: Schema) -> dict[str, Path]:
    """The files that a decoder's settings name, by key."""
    return {key: value for key, value in settings if isinstance(value, Path)}


def with_paths_from(config: FilePath, settings: Schema) -> Schema:
    """The settings, with their files counted from the folder of the config that holds them."""
    folder = Path(config).absolute().parent
    return settings.model_copy(update={key: folder / path for key, path in settings_files(settings).items()})
