"""Numbers about a candidate: metrics and rescoring features."""
