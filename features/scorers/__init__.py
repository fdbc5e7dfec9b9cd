"""Scorers: networks and programs that score texts. They are slow, so their results are cached."""

from features.scorers.named import MBR, ScorerOptions, Scorers

__all__ = ["MBR", "ScorerOptions", "Scorers"]
