"""Significance tests between systems: `compare` runs them, and a `Comparison` holds what they found."""

from combiner.significance.comparing import compare
from combiner.significance.comparison import Comparison

__all__ = ["Comparison", "compare"]
