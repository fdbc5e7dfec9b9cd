import logging

import pytest

from nbest.loading import Inputs, ReadOptions, load_corpus


@pytest.fixture
def told(caplog):
    """The notices and warnings so far, one a line."""
    caplog.set_level(logging.INFO, "combiner")
    return lambda: "\n".join(message for message in caplog.messages if not message.startswith("compiling"))


@pytest.fixture
def read(write):
    """Load one system's file, and return its pool."""

    def read_pool(content, **options):
        return load_corpus(Inputs.of({"A": write("system", content)}), ReadOptions.of(**options)).pool

    return read_pool


@pytest.fixture
def lists():
    """A pool's texts, by segment."""
    return lambda pool: [list(pool.texts.take(slice(*pool.offsets[s : s + 2]))) for s in range(pool.n_segments)]


@pytest.fixture
def columns():
    """A one-system pool's columns as lists."""
    return lambda pool: {name: values.tolist() for (_, name), values in pool.columns.items()}


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Make small files cross the boundaries of chunks and blocks."""
    monkeypatch.setattr("nbest.files.reading.CHUNK_BYTES", 256)
    monkeypatch.setattr("nbest.loading.BLOCK_CANDIDATES", 12)
