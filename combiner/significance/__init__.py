"""Significance tests between systems: `compare` runs them, and a `Comparison` holds what they found."""

from combiner.significance.comparison import compare
from combiner.significance.results import Comparison

__all__ = ["Comparison", "compare"]
