"""Both IBM models in both directions, and the file that holds them: a NumPy .npz archive with no pickles."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from nbest.compute.arrays import Ints
from nbest.errors import InputError
from nbest.files.reading import FilePath
from nbest.files.schema import Schema, validate
from nbest.files.writing import replacing
from nbest.ibm.model import N_LINK_WEIGHTS, IbmModel, Pairs
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokens
from nbest.tokens.words import Tokenization, WordVocabulary, split_words

_WHAT = "file of alignment tables"


class TablesHeader(Schema):
    format_version: int = Field(default=1, ge=1)
    source: Tokenization
    target: Tokenization
    sentence_pairs: int
    log_likelihoods: dict[str, list[float]]
    """By direction: natural log for each emitted word of the training text, before each iteration and at the end."""


@dataclass(frozen=True, eq=False)
class Side:
    vocabulary: WordVocabulary
    tokenization: Tokenization

    def number(self, words: Texts, offsets: Ints) -> Tokens:
        return Tokens(self.vocabulary.ids(words), offsets)

    def read(self, lines: Texts | Iterable[str]) -> Tokens:
        return self.number(*self.tokenization.split(lines))


@dataclass(frozen=True, eq=False)
class Tables:
    header: TablesHeader
    source: Side
    target: Side
    forward: Mapping[int, IbmModel]
    """p(target | source), by model number. Both models have the same pairs."""
    backward: Mapping[int, IbmModel]
    """p(source | target)"""


def check_parallel(n_sources: int, n_targets: int) -> None:
    if n_sources != n_targets:
        raise InputError(f"{n_sources} source lines, but {n_targets} target lines", hint="Give the lines in pairs.")


def write_tables(path: FilePath, tables: Tables) -> None:
    def as_bytes(text: str) -> Ints:
        return np.frombuffer(text.encode(), np.uint8)

    arrays: dict[str, Any] = {
        "header": as_bytes(tables.header.model_dump_json()),
        "source_words": as_bytes("\n".join(tables.source.vocabulary.words)),
        "target_words": as_bytes("\n".join(tables.target.vocabulary.words)),
    }
    for name, models in (("forward", tables.forward), ("backward", tables.backward)):
        arrays |= {
            f"{name}_offsets": models[1].pairs.offsets,
            f"{name}_given": models[1].pairs.given,
            f"{name}_ibm1": models[1].translation,
            f"{name}_ibm2": models[2].translation,
            f"{name}_links": models[2].links,
        }
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def read_tables(path: FilePath) -> Tables:
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            header = validate(TablesHeader, json.loads(arrays["header"].tobytes()), _WHAT, path)
            source = Side(_vocabulary(arrays["source_words"]), header.source)
            target = Side(_vocabulary(arrays["target_words"]), header.target)
            forward = _models(arrays, "forward", len(source.vocabulary), len(target.vocabulary))
            backward = _models(arrays, "backward", len(target.vocabulary), len(source.vocabulary))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", path=path, hint="Check the path.") from None
    except (ValueError, TypeError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error):
        hint = "To make one, run: combiner align --source FILE --target FILE -o FILE.npz"
        raise InputError(f"not a {_WHAT}, or a damaged one", path=path, hint=hint) from None
    return Tables(header, source, target, forward, backward)


def _vocabulary(data: Ints) -> WordVocabulary:
    return WordVocabulary.collect(split_words(Texts.of([data.tobytes().decode()]))[0])[0]


def _models(arrays: Mapping[str, Any], name: str, n_given: int, n_emitted: int) -> dict[int, IbmModel]:
    def read(part: str, dtype: type, size: int, most: float) -> Any:
        """Kernels check no bounds, so every size and index is checked here."""
        values = arrays[f"{name}_{part}"].astype(dtype, casting="equiv", copy=False)
        if values.shape != (size,) or not ((values >= 0) & (values <= most)).all():
            raise ValueError(part)
        return values

    offsets = read("offsets", np.int64, n_emitted + 1, np.inf)
    if offsets[0] or (np.diff(offsets) < 0).any():
        raise ValueError("offsets")
    n_pairs = int(offsets[-1])
    pairs = Pairs(offsets, read("given", np.int32, n_pairs, n_given), n_given)
    links = read("links", np.float64, N_LINK_WEIGHTS, 1)
    if not links.all():
        raise ValueError("links")
    return {
        1: IbmModel(pairs, read("ibm1", np.float32, n_pairs, 1), np.ones(N_LINK_WEIGHTS)),
        2: IbmModel(pairs, read("ibm2", np.float32, n_pairs, 1), links),
    }
