"""Training a decoder of our own."""

from nbest.nmt.training.run import Bitext, train

__all__ = ["Bitext", "train"]
