"""Scorers: networks and programs that are too slow to ask twice, behind one cache."""

from features.scorers.named import MBR, ScorerOptions, Scorers

__all__ = ["MBR", "ScorerOptions", "Scorers"]
