"""Matching files of scores to the systems, segments and candidates that they score."""
