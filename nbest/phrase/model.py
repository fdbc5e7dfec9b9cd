"""A trained phrase-based model, and its folder: phrase.json, table.npz and lm.npz."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from nbest.arabic import SCHEMES
from nbest.compute.arrays import Ints
from nbest.decoders.mix import Weights
from nbest.errors import InputError
from nbest.files.reading import checksum
from nbest.files.schema import Schema, read_json
from nbest.files.writing import replacing
from nbest.formats.moses.labels import column_names
from nbest.lm.automaton import Automaton, Transitions, automaton_of
from nbest.lm.model import END, START, UNK
from nbest.phrase.settings import PhraseSettings
from nbest.phrase.table import N_SCORES, PhraseTable, unpack_words
from nbest.phrase.text import JOINER
from nbest.pool.texts import Texts
from nbest.tokens.words import UNKNOWN, WordVocabulary

RECORD_FILE, CHECKPOINT_FILE, TABLE_FILE, LM_FILE = "phrase.json", "phrase-training.json", "table.npz", "lm.npz"


class PhraseRecipe(Schema):
    """Everything that decides what training gives."""

    scheme: str | None
    lowercase: bool
    seed: int
    settings: PhraseSettings
    """Its files are named without their folders."""
    data: str
    """A checksum of the training and dev text, and of the files that the settings name."""


class PhraseRecord(Schema):
    format_version: int = Field(default=1, ge=1)
    recipe: PhraseRecipe
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each file that is finished."""
    weights: Weights = Field(default_factory=dict)
    dev_scores: list[float] = Field(default_factory=list)
    """BLEU in each round of tuning. The best is that of `weights`."""


class PhraseModel:
    def __init__(self, folder: Path, record: PhraseRecord) -> None:
        self.folder, self.record, self.name = folder, record, folder.resolve().name
        self.scheme, self.lowercase, self.settings = (
            record.recipe.scheme,
            record.recipe.lowercase,
            record.recipe.settings,
        )
        self.table = PhraseTable(**self._read(TABLE_FILE))
        self.source_vocabulary = unpack_words(self.table.source_words)
        self.target_vocabulary = unpack_words(self.table.target_words)

    @classmethod
    def load(cls, folder: Path) -> "PhraseModel":
        if not folder.is_dir():
            raise InputError("no such model folder", path=folder, hint="Check the path.")
        if not (folder / RECORD_FILE).is_file():
            hint = "Run the same `combiner train` to resume."
            raise InputError("its training has not finished", path=folder, hint=hint)
        model = cls(folder, read_record(folder / RECORD_FILE))
        if model.record.weights.keys() != initial_weights(model.table).keys():
            problem = f"needs the weights {', '.join(initial_weights(model.table))}"
            raise InputError(problem, path=folder / RECORD_FILE, hint="Restore the file, or retrain.")
        return model

    @cached_property
    def checksum(self) -> str:
        return hashlib.sha256(repr((self.scheme, self.record.files, self.record.weights)).encode()).hexdigest()

    @cached_property
    def _lm(self) -> tuple[Automaton, WordVocabulary]:
        arrays = self._read(LM_FILE)
        vocabulary = unpack_words(arrays.pop("words"))
        return automaton_of(Transitions(**arrays)), vocabulary

    @property
    def lm(self) -> Automaton:
        return self._lm[0]

    def lm_ids(self, words: list[str]) -> Ints:
        """A model from another toolkit knows the words without their joiners."""
        vocabulary = self._lm[1]
        ids = vocabulary.ids(Texts.of(words))
        missing = np.flatnonzero(ids == UNKNOWN)
        ids[missing] = vocabulary.ids(Texts.of(words[index].strip(JOINER) for index in missing))
        return np.where(np.isin(ids, (UNKNOWN, START, END)), UNK, ids).astype(np.int32)

    def _read(self, name: str) -> dict[str, Any]:
        """Kernels check no bounds, so nothing is read that training did not write."""
        if not is_intact(self.folder, name, self.record):
            problem = f"is missing, or not the file that {RECORD_FILE} lists"
            raise InputError(problem, path=self.folder / name, hint="Copy the whole model folder again, or retrain.")
        with np.load(self.folder / name, allow_pickle=False) as arrays:
            return dict(arrays)


def read_record(path: Path) -> PhraseRecord:
    record = read_json(path, PhraseRecord, "phrase-based model")
    if record.recipe.scheme not in (None, *SCHEMES):
        problem = f"has the unknown scheme {record.recipe.scheme!r}"
        raise InputError(problem, path=path, hint="Restore the file, or upgrade nbest-combiner.")
    return record


def is_intact(folder: Path, name: str, record: PhraseRecord) -> bool:
    return (folder / name).is_file() and checksum(folder / name) == record.files.get(name)


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def initial_weights(table: PhraseTable) -> Weights:
    """Where tuning starts. The order is that of the columns of an n-best list."""
    weights = {"lm": 0.5, "distortion": 0.2, "words": 0.8, "phrases": 0.0, "unknown": -1.0}
    weights |= dict.fromkeys(column_names("tm", N_SCORES), 0.2)
    return weights | dict.fromkeys(column_names("reordering", 6) if len(table.orientations) else (), 0.2)
