"""Scorers' values on disk, under keys that change with the model's weights and precision.

Each save is a transaction, so a killed run and concurrent runs leave the cache sound. A save does not wait for the
disk, which would hold up an LLM's requests, so a power cut during one may damage the file.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from features.models.resources import on_hub
from nbest.decoders import model_files
from nbest.errors import InputError, log, require_extra
from nbest.files.reading import checksum

BYPASS = "To bypass the cache, set COMBINER_CACHE=off"
_FILE = "scores-1.sqlite"  # the number is raised when the meaning of a value changes
_CREATE = "CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, value BLOB)"


def cache_folder() -> Path:
    if chosen := os.environ.get("COMBINER_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nbest-combiner"


def fingerprint(*parts: object) -> bytes:
    """A hash of strings, None, and lists of them."""
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).digest()


class ScoreCache:
    """If the file cannot be used, this warns once and then caches nothing."""

    def __init__(self) -> None:
        self._path, self._usable = cache_folder() / _FILE, os.environ.get("COMBINER_CACHE") != "off"

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        rows = self._execute("SELECT value FROM scores WHERE key = ?", zip(keys))
        return [row[0] if row else None for row in rows or [None] * len(keys)]

    def put(self, keys: Iterable[bytes], values: Iterable[bytes]) -> None:
        self._execute("INSERT OR REPLACE INTO scores VALUES (?, ?)", zip(keys, values, strict=True))

    def drop(self, keys: Iterable[bytes]) -> None:
        self._execute("DELETE FROM scores WHERE key = ?", zip(keys))

    def _execute(self, statement: str, rows: Iterable[tuple]) -> list[tuple | None]:
        """The statement's result for each row of parameters, or nothing if the cache cannot be used."""
        if not self._usable:
            return []
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute(_CREATE)
                database.execute("BEGIN")  # else each SELECT locks the file anew, which is slow over a network
                return [database.execute(statement, row).fetchone() for row in rows]
        except (OSError, sqlite3.Error) as error:
            self._usable = False
            log.warning(
                f"cannot use the cache {self._path} ({error}). Delete it, or set COMBINER_CACHE to another folder"
            )
            return []


def weights_identity(location: str, more_files: Iterable[Path] = ()) -> str:
    """Changes whenever the model does: the checksums of a folder's model and `more_files`, or a hub revision."""
    if files := model_files(location):
        return " ".join(map(checksum, [*files, *more_files]))
    if not on_hub(location, may_be_hub=True):
        problem = "holds no model" if Path(location).exists() else "does not exist"
        raise InputError(problem, path=location, hint="Name a model's folder, or its name on the Hugging Face hub.")
    require_extra("hf")
    from huggingface_hub import hf_hub_download

    try:
        return f"{location}@{Path(hf_hub_download(location, 'config.json')).parent.name}"
    except Exception as error:  # the hub client's errors have no common base across its versions
        raise InputError(
            f"{location!r} is not a folder, and the Hugging Face hub did not give a model of that name",
            hint="Check the name and the network connection, or name a folder that holds the model.",
        ) from error


def precision(device: str) -> str:
    """A CPU computes in float32, and a GPU in the type that the weights are stored in."""
    require_extra("hf")
    if device != "cpu":
        from nbest.nmt.devices import pick_device

        device = pick_device(device).type
    return "float32" if device == "cpu" else "as stored"
