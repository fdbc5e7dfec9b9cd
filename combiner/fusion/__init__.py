"""Fusion: new candidates from spans of several systems, scored by the n-gram posterior."""
