"""Quality estimates, imported metrics and ratings, as their tools write them."""

from nbest.formats.scores.rows import METRIC, ScoreRows

__all__ = ["METRIC", "ScoreRows"]
