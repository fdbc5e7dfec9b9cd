"""Moved to `nbest.files.reading`."""

from nbest.files.reading import iter_blocks

__all__ = ["iter_blocks"]
