"""The translator that a run leaves: the folder `translator`, and translating raw text with it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from combiner.experiment.actions.decoding import BLOCK_LINES, open_for_pooling
from combiner.experiment.actions.rescoring import forced_features, used_scores
from combiner.experiment.config import Search
from combiner.model.model import Model
from combiner.rescoring.combine import Combiner
from nbest.compute.arrays import Floats, group_of
from nbest.decoders import open_decoder
from nbest.decoders.base import DecoderOptions
from nbest.decoders.mix import read_mix
from nbest.errors import InputError, listed, look_up
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, read_json
from nbest.files.writing import open_output
from nbest.formats.moses.lists import write_moses
from nbest.pool.pool import ALL_SYSTEMS, SystemList

FOLDER, RECORD_FILE = "translator", "translator.json"


class StoredDecoder(Schema):
    """All paths count from the translator's folder."""

    models: list[str]
    weights: str | None
    search: dict[str, int | float]

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        if unknown := sorted(self.search.keys() - Search.model_fields.keys()):
            raise ValueError(f"search has the unknown key {listed(unknown)}")
        if self.search.get("nbest", 0) < 1:
            raise ValueError("search needs an nbest of 1 or more")
        return self


class StoredSystem(Schema):
    decoders: dict[str, StoredDecoder]
    """By the name of its list. A system without a `model` has one."""
    model: str | None = None
    """Chooses among the lists."""
    forced: dict[str, str] = Field(default_factory=dict)
    """By name, the models that score every candidate."""
    joint: str | None = None
    """The weights by which the score of a joint beam is made from theirs."""

    @model_validator(mode="after")
    def _check_decoders(self) -> Self:
        if not self.decoders or (len(self.decoders) > 1 and not self.model):
            raise ValueError("a system needs one decoder, or several and a model")
        return self


class TranslatorRecord(Schema):
    format_version: int = Field(default=1, ge=1)
    best: str
    """The system that was best on dev."""
    systems: dict[str, StoredSystem]


def find_translator(folder: FilePath) -> Path | None:
    """The translator in the folder of a run, or the folder itself if it is one."""
    for place in (Path(folder), Path(folder, FOLDER)):
        if (place / RECORD_FILE).is_file():
            return place
    if Path(folder, "steps").is_dir():
        hint = "Run the same `combiner run` again. It keeps the models that are finished."
        raise InputError("is a run that has not written its translator", path=folder, hint=hint)
    return None


class CombinedTranslator:
    """Translates raw text with a system that `combiner run` built. It loads its models once."""

    def __init__(
        self, folder: FilePath, system: str | None = None, *, jobs: int | None = None, device: str = "auto"
    ) -> None:
        """`folder` is that of the run, or its `translator`. The default `system` is the one that was best on dev."""
        if (root := find_translator(folder)) is None:
            raise InputError(f"has no {RECORD_FILE}", path=folder, hint="Give the folder that `combiner run` wrote.")
        record = read_json(root / RECORD_FILE, TranslatorRecord, "translator from `combiner run`")
        self.systems, self.system = list(record.systems), system or record.best
        stored = look_up(record.systems, self.system, "--system")

        def locate(path: str) -> Path:
            if not (root / path).exists():
                raise InputError("is missing", path=root / path, hint="Copy the translator's whole folder again.")
            return root / path

        self._decoders = {}
        for name, entry in stored.decoders.items():
            models, weights = list(map(locate, entry.models)), locate(entry.weights) if entry.weights else None
            self._decoders[name] = *open_for_pooling(models, entry.search, weights, device, jobs), entry.search["nbest"]
        options = DecoderOptions(device=device, jobs=jobs)
        self._forced = {name: open_decoder([locate(model)], options) for name, model in stored.forced.items()}
        self._joint = read_mix(locate(stored.joint)) if stored.joint else None
        self._model = Model.load(locate(stored.model)) if stored.model else None
        self._combiner = Combiner(self._model, jobs=jobs, device=device) if self._model else None

    def translate(self, lines: Iterable[str]) -> list[str]:
        """A translation of each line."""
        return list(self.stream(lines))

    def stream(self, lines: Iterable[str]) -> Iterator[str]:
        """The same, lazily. It works on blocks of lines, so memory does not grow with their number."""
        if isinstance(lines, str):
            raise InputError("the text is one string", hint="Give a list of lines.")
        rest, done = iter(lines), 0
        while block := list(islice(rest, BLOCK_LINES)):
            for decoder, _, _ in self._decoders.values():
                decoder.lines_before = done
            yield from self._translate_block(block)
            done += len(block)

    def _translate_block(self, lines: Sequence[str]) -> Iterable[str]:
        if not any(line.strip() for line in lines):
            return [""] * len(lines)
        lists = {
            name: decoder.translate(lines, weights, int(nbest), features=self._combiner is not None)
            for name, (decoder, weights, nbest) in self._decoders.items()
        }
        if self._model is None or self._combiner is None:
            (only,) = lists.values()
            return only.texts.take(only.offsets[:-1])
        scores = used_scores(self._model, self._scores(lines, lists))
        with TemporaryDirectory() as scratch:  # as in the run, the combiner reads Moses's format
            files = {name: Path(scratch, f"{index}.nbest") for index, name in enumerate(lists)}
            for name, path in files.items():
                with open_output(path) as file:
                    write_moses(file, lists[name])
            return self._combiner.combine(files, sources={ALL_SYSTEMS: lines}, scores=scores).texts

    def _scores(self, lines: Sequence[str], lists: dict[str, SystemList]) -> dict[str, Floats]:
        sources = [lines[line] for candidates in lists.values() for line in group_of(candidates.offsets)]
        texts = [text for candidates in lists.values() for text in candidates.texts]
        forced = {name: np.array(model.forced_scores(sources, texts), float) for name, model in self._forced.items()}
        scores: dict[str, Floats] = {}
        start = 0
        for system, candidates in lists.items():
            rows = slice(start, start + len(candidates.texts))
            start = rows.stop
            scores |= forced_features(system, {name: values[:, rows] for name, values in forced.items()}, self._joint)
        return scores
