"""From many files, or lists of strings, to a Corpus: whole or in blocks."""

from collections.abc import Iterator

from nbest.loading.blocks import BlockReader
from nbest.loading.candidates import ENDLESS
from nbest.loading.inputs import Inputs
from nbest.loading.listings import open_listings
from nbest.loading.naming import Rename
from nbest.loading.options import ReadOptions
from nbest.loading.small import small_corpus
from nbest.pool.pool import Corpus

__all__ = ["Inputs", "ReadOptions", "iter_corpus", "load_corpus"]

BLOCK_CANDIDATES = 50_000
_DEFAULTS = ReadOptions()


def load_corpus(
    inputs: Inputs, options: ReadOptions = _DEFAULTS, jobs: int | None = None, rename: Rename | None = None
) -> Corpus:
    """Read and check a dev or test set.

    `rename` goes from the systems' names to those that the corpus shall have. Other arguments may use either.
    """
    return small_corpus(inputs, options, rename) or next(_open(inputs, options, jobs, rename).blocks(ENDLESS))


def iter_corpus(
    inputs: Inputs, options: ReadOptions = _DEFAULTS, jobs: int | None = None, rename: Rename | None = None
) -> Iterator[Corpus]:
    """As `load_corpus`, in blocks of whole documents. A fault late in a file is raised after earlier blocks."""
    small = small_corpus(inputs, options, rename)
    return iter([small]) if small else _open(inputs, options, jobs, rename).blocks(BLOCK_CANDIDATES)


def _open(inputs: Inputs, options: ReadOptions, jobs: int | None, rename: Rename | None) -> BlockReader:
    return BlockReader(open_listings(inputs, options, jobs, rename), options)
